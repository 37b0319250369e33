// Package leftover finds and adopts the children that a parent has left behind, because it was
// deleted with --cascade=orphan or was restored with a new UID. It talks to the API server.
package leftover

import (
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
)

// Object has a parent's label, and no controller.
type Object struct {
	Kind composite.Resource
	metav1.ObjectMeta
}

func (o Object) String() string {
	return o.Kind.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// Parent is the UID in the object's label.
func (o Object) Parent() types.UID { return types.UID(o.Labels[composite.OwnerLabel]) }

// Find lists the objects of some kinds that match a selector, in one namespace or, if that is empty, in all.
func Find(ctx context.Context, client dynamic.Interface, kinds []composite.Resource, namespace, selector string) (found []Object, err error) {
	options := metav1.ListOptions{LabelSelector: composite.OwnerLabel + "," + selector}
	for _, kind := range kinds {
		objects, err := kube.List[metav1.PartialObjectMetadata](ctx, client, kind, namespace, options)
		if err != nil {
			return nil, kube.Error(err, "listing "+kind.Plural)
		}
		for _, object := range objects {
			if metav1.GetControllerOf(&object) == nil && object.DeletionTimestamp == nil {
				found = append(found, Object{Kind: kind, ObjectMeta: object.ObjectMeta})
			}
		}
	}
	return found, nil
}

// Adopt gives the object a parent's label. Metacontroller then makes it a child, and deletes it if the
// parent does not need it. A Job is deleted at once, or its result would pass for one of the new parent's.
func (o Object) Adopt(ctx context.Context, client dynamic.Interface, parent types.UID) error {
	objects := kube.Of(client, o.Kind, o.Namespace)
	if o.Kind == composite.Jobs {
		options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &metav1.Preconditions{UID: &o.UID}}
		return kube.Error(kube.IgnoreNotFound(objects.Delete(ctx, o.Name, options)), "deleting "+o.String())
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {UID: o.UID, Labels: map[string]string{composite.OwnerLabel: string(parent)}}})
	if err == nil {
		_, err = objects.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	}
	return kube.Error(kube.IgnoreNotFound(err), "labelling "+o.String())
}
