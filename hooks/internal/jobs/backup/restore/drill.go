package restore

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	// drillAnnotation marks the Applications and ApplicationSets that a later drill may change.
	drillAnnotation = v1alpha1.Group + "/drill"
	// nowhere is the server of a drill's Applications. No Argo CD knows it, and its name can never be resolved.
	nowhere = "https://drill.invalid"
)

// inService tells an object that a drill must leave alone. One that a set generates is judged by its set.
func inService(kind *argocd.Kind, live *unstructured.Unstructured) bool {
	return kind.AnyNamespace && live.GetAnnotations()[drillAnnotation] == "" && metav1.GetControllerOf(live) == nil
}

// detach makes an object a copy that reaches nothing of the original's, whoever syncs or deletes it, and
// that the tools which manage the original do not claim. A drill restores no Secret at all.
func detach(kind *argocd.Kind, object *unstructured.Unstructured, instanceLabels []string) {
	object.SetFinalizers(nil)
	object.SetLabels(keepLive(object.GetLabels(), nil, slices.Concat(trackingLabels, instanceLabels)))
	object.SetAnnotations(keepLive(object.GetAnnotations(), nil, trackingAnnotations))
	if kind.AnyNamespace {
		object.SetAnnotations(pod.Merge(object.GetAnnotations(), map[string]string{drillAnnotation: "true"}))
	}
	spec, _ := object.Object["spec"].(map[string]any)
	switch kind {
	case argocd.ConfigMap:
		data, _ := object.Object["data"].(map[string]any)
		maps.DeleteFunc(data, func(entry string, value any) bool { return argocd.HoldsCredential(entry, fmt.Sprint(value)) })
	case argocd.AppProject:
		delete(object.Object, "status")
		delete(spec, "destinations")
		for _, role := range rolesOf(object) {
			delete(role, "jwtTokens")
		}
	case argocd.Application:
		strand(spec)
	case argocd.ApplicationSet:
		delete(spec, "templatePatch")
		eachTemplate(spec, func(template map[string]any) {
			unstructured.RemoveNestedField(template, "metadata", "finalizers")
			templated, _ := template["spec"].(map[string]any)
			strand(templated)
		})
		// Otherwise the set gives its Applications the finalizer. It fails only for a spec that the API server refuses.
		_ = unstructured.SetNestedField(object.Object, true, "spec", "syncPolicy", "preserveResourcesOnDeletion")
	}
}

// strand takes from an Application's spec the cluster that it deploys to, and the branch that it pushes to.
func strand(spec map[string]any) {
	delete(spec, "sourceHydrator")
	if destination, ok := spec["destination"].(map[string]any); ok {
		delete(destination, "name")
		destination["server"] = nowhere
	}
}
