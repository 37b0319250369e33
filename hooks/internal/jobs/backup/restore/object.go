package restore

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
)

// Tracking metadata says which tool manages a live object, so the backup has no say in it.
var (
	trackingLabels = []string{
		"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "argocd.argoproj.io/instance",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
	}
	trackingAnnotations = []string{
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
		"kubectl.kubernetes.io/last-applied-configuration",
	}
)

// clean drops what belonged to the object's former life. Of the metadata it keeps
// what `argocd admin export` writes, whoever wrote the backup.
func clean(kind *argocd.Kind, object *unstructured.Unstructured) {
	metadata, _ := object.Object["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(field string, _ any) bool {
		return !slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers"}, field)
	})
	argocd.Unpause(kind, object)
	// These two are left by a deletion that was under way.
	removeFinalizers(object, func(name string) bool { return name == "orphan" || name == "foregroundDeletion" })

	if kind == argocd.Application {
		delete(object.Object, "operation")
		// The rest of the status describes the old cluster. With its record of the last
		// sync, Argo CD would take the revision as deployed and skip the automated sync.
		status, _ := object.Object["status"].(map[string]any)
		maps.DeleteFunc(status, func(field string, _ any) bool { return field != "history" })
		if len(status) == 0 {
			delete(object.Object, "status")
		}
	}
}

// suspend keeps Argo CD from syncing by itself.
func suspend(kind *argocd.Kind, object *unstructured.Unstructured) {
	switch kind {
	case argocd.Application:
		unstructured.RemoveNestedField(object.Object, "spec", "syncPolicy", "automated")
	case argocd.ApplicationSet:
		eachTemplate(object.Object["spec"], func(template map[string]any) {
			unstructured.RemoveNestedField(template, "spec", "syncPolicy", "automated")
		})
		// RollingSync starts syncs whatever the template says.
		unstructured.RemoveNestedField(object.Object, "spec", "strategy")
	}
}

// eachTemplate finds the template of the set, and those of its generators at any depth.
func eachTemplate(value any, visit func(template map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		if template, ok := value["template"].(map[string]any); ok {
			visit(template)
		}
		for _, field := range value {
			eachTemplate(field, visit)
		}
	case []any:
		for _, item := range value {
			eachTemplate(item, visit)
		}
	}
}

func isArgoCDs(finalizer string) bool { return strings.Contains(finalizer, "argocd.argoproj.io") }

// removeFinalizers reports whether it removed any.
func removeFinalizers(object *unstructured.Unstructured, remove func(string) bool) bool {
	before := object.GetFinalizers()
	after := slices.DeleteFunc(slices.Clone(before), remove)
	if len(after) == 0 {
		after = nil
	}
	object.SetFinalizers(after)
	return len(after) != len(before)
}

// merge returns the live object with the backup's content. Its owners, its status
// and a running operation stay, since they describe the present.
func merge(live, saved *unstructured.Unstructured, instanceLabels []string) *unstructured.Unstructured {
	merged := live.DeepCopy()
	for _, field := range []string{"spec", "data", "binaryData", "type", "immutable"} {
		if value, ok := saved.Object[field]; ok {
			merged.Object[field] = runtime.DeepCopyJSONValue(value)
		} else if field != "type" {
			delete(merged.Object, field)
		}
	}
	merged.SetLabels(keepLive(saved.GetLabels(), live.GetLabels(), slices.Concat(trackingLabels, instanceLabels)))
	merged.SetAnnotations(keepLive(saved.GetAnnotations(), live.GetAnnotations(), trackingAnnotations))
	merged.SetFinalizers(saved.GetFinalizers())
	return merged
}

func keepLive(saved, live map[string]string, keys []string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, saved)
	for _, key := range keys {
		if value, ok := live[key]; ok {
			merged[key] = value
		} else {
			delete(merged, key)
		}
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}
