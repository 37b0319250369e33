package argocd

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/fielddiff"
)

// Diff compares what two versions of an object ask for. It ignores status, and the metadata that a backup leaves out.
// The fields of a Secret have no values, and credentials in other objects are hidden.
func Diff(kind *Kind, before, after *unstructured.Unstructured) []fielddiff.Field {
	changes := fielddiff.Between(desired(before), desired(after))
	if kind == Secret {
		for i := range changes {
			changes[i].Old, changes[i].New = nil, nil
		}
	}
	return changes
}

func desired(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	for _, field := range []string{"apiVersion", "kind", "status", "operation"} {
		delete(fields, field)
	}
	metadata, _ := fields["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	annotations = maps.Clone(annotations)
	// It repeats the whole object.
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	fields["metadata"] = map[string]any{"labels": labels, "annotations": annotations, "finalizers": metadata["finalizers"]}
	shown, _ := hide("", fields).(map[string]any)
	return shown
}
