package release

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// maxObjects keeps the record within a ConfigMap's size.
const maxObjects = 2000

// contents is what the sources hold, after patches and images.
type contents struct {
	definitions []installcrds.Document
	manifests   []*unstructured.Unstructured
	leftOut     []string
}

// prepare needs no cluster. Its errors are the release's fault.
func prepare(documents []installcrds.Document, input operator.ReleaseInput) (contents, error) {
	var found contents
	if len(documents) > maxObjects {
		return found, fmt.Errorf("the sources hold more than %d objects", maxObjects)
	}
	for _, document := range documents {
		if err := checkDocument(document); err != nil {
			return found, fmt.Errorf("%s: %w", document.Where, err)
		}
	}
	documents, err := kustomize(documents, input.Patches, input.Images)
	if err != nil {
		return found, err
	}
	for _, document := range documents {
		if err := checkDocument(document); err != nil {
			return found, fmt.Errorf("%s, once patched: %w", document.Where, err)
		}
		if document.Kind == crdKind {
			found.definitions = append(found.definitions, document)
			continue
		}
		manifest, err := decode(document)
		if err != nil {
			return found, fmt.Errorf("%s: %w", document.Where, err)
		}
		if events := hookEvents(manifest); len(events) > 0 && !slices.ContainsFunc(events, installs) {
			found.leftOut = append(found.leftOut, fmt.Sprintf("%s %s (%s)", document.Kind, document.Name, strings.Join(events, ", ")))
			continue
		}
		useServerSettings(manifest, input)
		found.manifests = append(found.manifests, manifest)
	}
	return found, nil
}

func checkDocument(document installcrds.Document) error {
	switch {
	case document.Kind == "Kustomization" && strings.HasPrefix(document.APIVersion, "kustomize.config.k8s.io/"):
		return fmt.Errorf("it is a kustomization; give the output of `kustomize build` instead")
	case document.Name == "":
		return fmt.Errorf("the %s has no metadata.name", document.Kind)
	case isSecret(document) && json.Unmarshal(document.JSON, &corev1.Secret{}) != nil:
		return fmt.Errorf("the Secret %s is malformed: each value must be text, and in data it must be base64", document.Name)
	}
	return nil
}

func isSecret(document installcrds.Document) bool {
	return document.Kind == secretKind && document.APIVersion == "v1"
}

func decode(document installcrds.Document) (*unstructured.Unstructured, error) {
	manifest := &unstructured.Unstructured{}
	if manifest.UnmarshalJSON(document.JSON) != nil {
		// The decoder's own words quote the object.
		return nil, fmt.Errorf("%s %s has the apiVersion %q, which is not valid", document.Kind, document.Name, document.APIVersion)
	}
	// A manifest that was exported from a cluster carries these.
	delete(manifest.Object, "status")
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
		unstructured.RemoveNestedField(manifest.Object, "metadata", field)
	}
	if isSecret(document) {
		foldStringData(manifest.Object)
	}
	return manifest, nil
}

// foldStringData moves stringData into data, since the API server tracks the owners only of the latter.
func foldStringData(secret map[string]any) {
	texts, _ := secret["stringData"].(map[string]any)
	for key, value := range texts {
		text, _ := value.(string)
		mapAt(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(secret, "stringData")
}

// mapAt returns the map at a path, and makes it if it is absent or null.
func mapAt(object map[string]any, path ...string) map[string]any {
	for _, key := range path {
		inner, ok := object[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	return object
}

// hookEvents returns the events at which Helm would apply a hook, or nothing for another object.
func hookEvents(manifest *unstructured.Unstructured) []string {
	events, _, _ := unstructured.NestedString(manifest.Object, "metadata", "annotations", "helm.sh/hook")
	return strings.FieldsFunc(strings.ToLower(events), func(r rune) bool { return r == ',' || r == ' ' })
}

func installs(event string) bool {
	return strings.HasSuffix(event, "-install") || strings.HasSuffix(event, "-upgrade")
}

// identify gives each manifest its namespace, its label, its client and its phase.
func (p *Plan) identify(ctx context.Context, manifests []*unstructured.Unstructured) error {
	home := &unstructured.Unstructured{}
	home.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(namespaceKind))
	home.SetName(p.input.Namespace)

	for _, manifest := range append(manifests, home) {
		o, err := p.newObject(ctx, manifest)
		if err != nil {
			return err
		}
		o.implied = manifest == home
		switch twin := p.object(o.ref); {
		case twin == nil:
			p.objects = append(p.objects, o)
		case !o.implied && !reflect.DeepEqual(twin.manifest, o.manifest):
			return operator.InvalidRelease.Errorf("the sources hold two different objects %s; keep one of them", o.ref)
		}
	}
	if err := p.delayOwnResources(ctx); err != nil {
		return err
	}
	// Kubernetes deletes a token Secret whose account does not exist yet.
	isAccount := func(o *object) bool { return o.groupKind() == composite.ServiceAccounts.Kind }
	accounts := slices.DeleteFunc(slices.Clone(p.objects), func(o *object) bool { return !isAccount(o) })
	p.objects = append(accounts, slices.DeleteFunc(p.objects, isAccount)...)
	return nil
}

// delayOwnResources treats a custom resource that a webhook of the release names as if its CRD were in the release.
// Any other stays configuration, since the pods may need it in order to start, as they do a Certificate.
func (p *Plan) delayOwnResources(ctx context.Context) error {
	var rules []map[string]any
	for _, o := range p.writtenIn(webhooks) {
		for _, webhook := range mapsAt(o.manifest.Object, "webhooks") {
			rules = append(rules, mapsAt(webhook, "rules")...)
		}
	}
	for _, o := range p.writtenIn(configuration) {
		named := slices.ContainsFunc(rules, func(rule map[string]any) bool {
			groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
			resources, _, _ := unstructured.NestedStringSlice(rule, "resources")
			return slices.Contains(groups, o.Group) && (slices.Contains(resources, o.plural) || slices.Contains(resources, "*"))
		})
		if !named {
			continue
		}
		custom, err := p.isCustom(ctx, o.ref)
		if err != nil {
			return err
		}
		if custom {
			o.Phase = customResources
		}
	}
	return nil
}

func (p *Plan) object(wanted ref) *object {
	if i := slices.IndexFunc(p.objects, func(o *object) bool { return o.ref == wanted }); i >= 0 {
		return p.objects[i]
	}
	return nil
}

func (p *Plan) newObject(ctx context.Context, manifest *unstructured.Unstructured) (*object, error) {
	gvk := manifest.GroupVersionKind()
	o := &object{manifest: manifest}
	o.ref = ref{Group: gvk.Group, Kind: gvk.Kind, Name: manifest.GetName()}
	o.Phase = phaseOf(o.ref, manifest)

	var kind *composite.Resource
	if crd := p.crdOf(o.ref); crd != nil {
		o.Phase, kind = customResources, crd.Serves(gvk.Version)
	} else {
		var err error
		if kind, err = p.discover(ctx, gvk); err != nil {
			return nil, err
		}
	}
	if kind == nil {
		return nil, operator.InvalidRelease.Errorf("%s: the cluster does not serve that kind in %s. "+
			"If another operator brings it, install that one and name it in spec.dependsOn", o.ref, manifest.GetAPIVersion())
	}
	o.plural = kind.Plural
	o.resource = p.client.Resource(gvk.GroupVersion().WithResource(kind.Plural))
	if !kind.Cluster {
		o.Namespace = cmp.Or(manifest.GetNamespace(), p.input.Namespace)
	}
	manifest.SetNamespace(o.Namespace)
	// A Namespace can be shared, and so belongs to no release.
	if o.Phase != namespaces {
		mapAt(manifest.Object, "metadata", "labels")[operator.ReleaseLabel] = p.name
	}
	if o.groupKind() == jobKind {
		o.digest = composite.Hash(manifest.Object)
	}
	return o, nil
}

// crdOf returns the release's CRD for an object's kind, or nil.
func (p *Plan) crdOf(r ref) *installcrds.Change {
	if i := slices.IndexFunc(p.crds, func(c installcrds.Change) bool { return c.Defines(r.Group, r.Kind) }); i >= 0 {
		return &p.crds[i]
	}
	return nil
}
