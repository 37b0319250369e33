package release

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// foldStringData moves stringData into data, since the API server tracks the owners only of the latter.
func foldStringData(secret map[string]any) {
	texts, _ := secret["stringData"].(map[string]any)
	for key, value := range texts {
		text, _ := value.(string)
		mapAt(secret, "data")[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(secret, "stringData")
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
		case o.implied, len(hookEvents(manifest)) > 0:
			// A chart repeats an object as a hook, so that its other hooks can use it.
		case p.chart != nil, len(hookEvents(twin.manifest)) > 0:
			*twin = *o
		case !reflect.DeepEqual(twin.manifest, o.manifest):
			return operator.InvalidRelease.Errorf("the sources hold two different objects %s; keep one of them", o.ref)
		}
	}
	p.delayOwnResources()
	slices.SortStableFunc(p.objects, inWritingOrder)
	return nil
}

// inWritingOrder sorts the objects of a phase. Kubernetes' own kinds have the same order in every release. So of two
// releases that share objects and run together, one gets the first of them, and the other stops there.
func inWritingOrder(a, b *object) int {
	rank := func(o *object) int {
		switch {
		case o.limits():
			return 0
		case o.groupKind() == composite.ServiceAccounts.Kind:
			return 1 // Kubernetes deletes a token Secret whose account does not exist yet.
		case !o.custom:
			return 2
		}
		return 3
	}
	if a.custom && b.custom {
		return 0 // One may need another, so they keep the vendor's order.
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(a.String(), b.String()))
}

// delayOwnResources treats a custom resource that a webhook of the release names as if its CRD were in the release.
// Any other stays configuration, since the pods may need it in order to start, as they do a Certificate.
func (p *Plan) delayOwnResources() {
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
		if named && o.custom {
			o.Phase = customResources
		}
	}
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
	o.Phase = phaseOf(o.ref)

	var kind *composite.Resource
	if crd := p.crdOf(o.ref); crd != nil {
		o.Phase, o.custom, kind = customResources, true, crd.Serves(gvk.Version)
	} else {
		var err error
		if kind, err = p.discover(ctx, gvk); err != nil {
			return nil, err
		}
		if o.custom, err = p.isCustom(ctx, o.ref); err != nil {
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
		o.digests = jobDigests(manifest)
	}
	if p.chart != nil {
		p.markForHelm(o)
	} else {
		dropNulls(manifest.Object)
	}
	if o.groupKind() == secretKind {
		foldStringData(manifest.Object)
	}
	return o, nil
}

// dropNulls makes a null mean that the field is absent, as kubectl does. Server-side apply would read it as 0 or "".
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, inner any) bool { return inner == nil })
		for _, inner := range value {
			dropNulls(inner)
		}
	case []any:
		for _, inner := range value {
			dropNulls(inner)
		}
	}
}

// crdOf returns the release's CRD for an object's kind, or nil.
func (p *Plan) crdOf(r ref) *installcrds.Change {
	if i := slices.IndexFunc(p.crds, func(c installcrds.Change) bool { return c.Defines(r.Group, r.Kind) }); i >= 0 {
		return &p.crds[i]
	}
	return nil
}
