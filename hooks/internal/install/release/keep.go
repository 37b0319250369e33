package release

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
)

var claims = composite.Resource{APIVersion: "v1", Kind: "PersistentVolumeClaim", Plural: "persistentvolumeclaims"}

// HoldsData tells the kinds that davit never deletes.
func HoldsData(kind schema.GroupKind) bool {
	return slices.Contains([]string{namespaceKind, claims.Kind, "PersistentVolume", crdKind + ".apiextensions.k8s.io"}, kind.String())
}

func holdsData(r ref) bool { return HoldsData(schema.GroupKind{Group: r.Group, Kind: r.Kind}) }

// isHookSecret tells a Secret that a chart generates in a hook. Helm never prunes one, and it can hold the only copy of a key.
func isHookSecret(e entry, live *unstructured.Unstructured) bool {
	return e.groupKind() == secretKind && len(hookEvents(live)) > 0
}

// keptBecause says why davit never deletes an object, or is empty.
func keptBecause(e entry, live *unstructured.Unstructured) string {
	switch {
	case holdsData(e.ref):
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
