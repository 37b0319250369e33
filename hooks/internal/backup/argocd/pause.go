package argocd

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	// SkipAnnotation keeps Argo CD's controller away from an Application.
	SkipAnnotation = "argocd.argoproj.io/skip-reconcile"
	// Paused is davit's value for it. Argo CD reads it as true, and it differs from what people write.
	Paused = "T"
)

// pausePath is where the annotation goes. A set passes it on to its Applications.
func pausePath(kind *Kind) []string {
	if kind == ApplicationSet {
		return []string{"spec", "template", "metadata", "annotations", SkipAnnotation}
	}
	return []string{"metadata", "annotations", SkipAnnotation}
}

// IsPaused tells whether an Application or a set waits for its turn in a recovery.
func IsPaused(kind *Kind, object *unstructured.Unstructured) bool {
	value, _, _ := unstructured.NestedString(object.Object, pausePath(kind)...)
	return value == Paused
}

// Unpause takes davit's annotation away, and leaves a user's.
func Unpause(kind *Kind, object *unstructured.Unstructured) {
	if kind.AnyNamespace && IsPaused(kind, object) {
		unstructured.RemoveNestedField(object.Object, pausePath(kind)...)
	}
}

// UnpausePatch is the merge patch that does the same.
func UnpausePatch(kind *Kind) []byte { return nested(nil, pausePath(kind), "") }

// Pause makes an object wait until the Application that has it in Git applies it. The annotation is written as if that
// Application had applied it earlier, both client-side and server-side, so its next sync finds it to be surplus and removes it.
// The API server takes the managed fields only from an update.
func Pause(kind *Kind, object *unstructured.Unstructured) error {
	path := pausePath(kind)
	applied := kind.New(object.GetNamespace(), object.GetName())
	if text := object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; text != "" {
		_ = json.Unmarshal([]byte(text), &applied.Object) // One that cannot be read is replaced.
	}
	for _, in := range []*unstructured.Unstructured{object, applied} {
		if err := setThroughNulls(in.Object, path, Paused); err != nil {
			return err
		}
	}
	text, err := applied.MarshalJSON()
	object.SetAnnotations(pod.Merge(object.GetAnnotations(), map[string]string{corev1.LastAppliedConfigAnnotation: string(text)}))
	object.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: bootstrap.TrackingManager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: kind.APIVersion,
		FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: nested(struct{}{}, path, "f:")},
	}})
	return err
}

// setThroughNulls also takes a key with no value, such as a bare `annotations:` in Git, for a map.
func setThroughNulls(object map[string]any, path []string, value string) error {
	for i := range path {
		if field, found, _ := unstructured.NestedFieldNoCopy(object, path[:i+1]...); found && field == nil {
			unstructured.RemoveNestedField(object, path[:i+1]...)
		}
	}
	return unstructured.SetNestedField(object, value, path...)
}

func nested(value any, path []string, prefix string) []byte {
	for _, key := range slices.Backward(path) {
		value = map[string]any{prefix + key: value}
	}
	text, _ := json.Marshal(value) // It holds only maps.
	return text
}
