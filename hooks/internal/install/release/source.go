package release

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// maxObjects keeps the record within a ConfigMap's size.
const maxObjects = 2000

// Source is the objects of a release, once Customize has changed them.
type Source struct {
	Documents []installcrds.Document
	// Chart is set if Helm has rendered them.
	Chart *Chart
}

// Chart is what a run must know of the Helm release.
type Chart struct {
	// Recorded says that Helm has revisions of the release, and that they are this resource's or are being adopted.
	Recorded bool
	// Earlier are the objects of those revisions that may still exist.
	Earlier []installcrds.Document
	// Hooks are Helm's to create and delete.
	Hooks []installcrds.Document
	// Repair says that the documents are those of the deployed revision, so that no hook runs.
	Repair bool
	// JobsFirst says that Jobs run as hooks before the objects are written. They may clear the way for them.
	JobsFirst bool
}

// Read returns the objects of spec.manifests.
func Read(ctx context.Context, client *kube.Client, input operator.ReleaseInput) (Source, error) {
	documents, err := installcrds.ReadRelease(ctx, client, &input.User, input.Sources, operator.InvalidRelease)
	if err == nil {
		documents, err = Customize(documents, input)
	}
	return Source{Documents: documents}, err
}

// Customize applies the input's patches, images, registry mirror and pull secrets. It needs no cluster.
func Customize(documents []installcrds.Document, input operator.ReleaseInput) ([]installcrds.Document, error) {
	if len(documents) > maxObjects {
		return nil, operator.InvalidRelease.Errorf("the release has more than %d objects", maxObjects)
	}
	for _, document := range documents {
		if err := checkDocument(document); err != nil {
			return nil, operator.InvalidRelease.Errorf("%s: %w", document.Where, err)
		}
	}
	documents, err := kustomize(documents, input.Patches, input.Images)
	if err != nil {
		return nil, operator.InvalidRelease.Errorf("%w", err)
	}
	for i, document := range documents {
		if err := checkDocument(document); err != nil {
			return nil, operator.InvalidRelease.Errorf("%s, once patched: %w", document.Where, err)
		}
		if phaseOfKind[document.GroupVersionKind().GroupKind().String()] != workloads {
			continue
		}
		manifest, err := unmarshal(document)
		if err == nil {
			useServerSettings(manifest, input)
			documents[i].JSON, err = json.Marshal(manifest.Object)
		}
		if err != nil {
			return nil, operator.InvalidRelease.Errorf("%s: %w", document.Where, err)
		}
	}
	return documents, nil
}

// CustomizePart is Customize for a part of a release, which not every patch concerns.
func CustomizePart(documents []installcrds.Document, input operator.ReleaseInput) ([]installcrds.Document, error) {
	input.Patches = slices.DeleteFunc(slices.Clone(input.Patches), func(patch v1alpha1.ReleasePatch) bool {
		_, err := kustomize(documents, []v1alpha1.ReleasePatch{patch}, nil)
		return err != nil
	})
	return Customize(documents, input)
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

func unmarshal(document installcrds.Document) (*unstructured.Unstructured, error) {
	manifest := &unstructured.Unstructured{}
	if manifest.UnmarshalJSON(document.JSON) != nil {
		// The decoder's own words quote the object.
		return nil, fmt.Errorf("%s %s has the apiVersion %q, which is not valid", document.Kind, document.Name, document.APIVersion)
	}
	return manifest, nil
}

// contents is a source, sorted by what a run does with it.
type contents struct {
	definitions []installcrds.Document
	manifests   []*unstructured.Unstructured
	leftOut     []string
}

// sort needs no cluster. Its errors are the release's fault.
func (s Source) sort() (found contents, err error) {
	var hookJobs []string
	for _, document := range s.Documents {
		if document.Kind == crdKind {
			found.definitions = append(found.definitions, document)
			continue
		}
		manifest, err := unmarshal(document)
		if err != nil {
			return found, fmt.Errorf("%s: %w", document.Where, err)
		}
		// A manifest that was exported from a cluster carries these.
		delete(manifest.Object, "status")
		for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
			unstructured.RemoveNestedField(manifest.Object, "metadata", field)
		}
		events := hookEvents(manifest)
		hook := fmt.Sprintf("%s %s (%s)", document.Kind, document.Name, strings.Join(events, ", "))
		switch kind := manifest.GroupVersionKind().GroupKind().String(); {
		case len(events) > 0 && !slices.ContainsFunc(events, installs):
			found.leftOut = append(found.leftOut, hook)
		case len(events) > 0 && (kind == jobKind || kind == podKind):
			hookJobs = append(hookJobs, hook)
		default:
			found.manifests = append(found.manifests, manifest)
		}
	}
	if len(hookJobs) > 0 {
		return found, fmt.Errorf("only Helm can run these hooks at the right time: %s. "+
			"Install the chart with spec.chart, or leave the hooks out with `helm template --no-hooks`", composite.Some(hookJobs, maxConflicts))
	}
	return found, nil
}

// hookEvents returns the events at which Helm would apply a hook, or nothing for another object.
func hookEvents(manifest *unstructured.Unstructured) []string {
	events, _, _ := unstructured.NestedString(manifest.Object, "metadata", "annotations", "helm.sh/hook")
	return strings.FieldsFunc(strings.ToLower(events), func(r rune) bool { return r == ',' || r == ' ' })
}

func installs(event string) bool { return strings.HasSuffix(event, "-install") || upgrades(event) }

func upgrades(event string) bool { return strings.HasSuffix(event, "-upgrade") }
