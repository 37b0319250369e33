package release

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
)

var claims = composite.Resource{APIVersion: "v1", Kind: "PersistentVolumeClaim", Plural: "persistentvolumeclaims"}

// keptBecause says why davit never deletes an object, or is empty.
func keptBecause(e entry, live *unstructured.Unstructured) string {
	switch {
	case slices.Contains([]string{namespaceKind, claims.Kind, "PersistentVolume"}, e.groupKind()):
		return "it can hold data"
	case live.GetAnnotations()["helm.sh/resource-policy"] == "keep":
		return "it has helm.sh/resource-policy: keep"
	}
	return ""
}

// operated tells whether an operator has acted on a custom resource, which can then stand for data. Any other is only configuration.
func operated(live *unstructured.Unstructured) bool {
	return live.Object["status"] != nil || len(live.GetFinalizers()) > 0
}

// ownsStorage tells a custom resource, such as a database, with which Kubernetes would delete claims or a StatefulSet.
func (c cluster) ownsStorage(ctx context.Context, e entry, live *unstructured.Unstructured) (bool, error) {
	if live == nil || !e.custom {
		return false, nil
	}
	owned := func(object metav1.PartialObjectMetadata) bool {
		return slices.ContainsFunc(object.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == live.GetUID() })
	}
	for _, kind := range []composite.Resource{claims, composite.StatefulSets} {
		objects, err := kube.List[metav1.PartialObjectMetadata](ctx, c.client, kind, e.Namespace, metav1.ListOptions{})
		if err != nil || slices.ContainsFunc(objects, owned) {
			return err == nil, kube.Error(err, "looking for the storage of "+e.String())
		}
	}
	return false, nil
}
