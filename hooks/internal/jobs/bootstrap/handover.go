package bootstrap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// Argo CD may be in the middle of its sync, and Metacontroller may write a
// child once more from its cache, so a pass that handed something over is repeated.
const handOverAgainAfter = 2 * time.Second

// HandOver lets go of the children that Git tracks, or of all when the operator has taken over.
func (c Cluster) HandOver(ctx context.Context, in bootstrap.PartsInput) error {
	return retry.Forever(ctx, handOverAgainAfter, func(ctx context.Context) (bool, error) {
		var busy bool
		// The rights come from two bindings, and either may be the late one.
		err := kube.AwaitRights(ctx, func(ctx context.Context) (err error) {
			busy, err = c.handOverOnce(ctx, in)
			return err
		})
		return !busy, err
	})
}

func (c Cluster) handOverOnce(ctx context.Context, in bootstrap.PartsInput) (busy bool, err error) {
	store := recordStore{c, in.Namespace, in.Owner}
	all, err := store.operatorTookOver(ctx)
	if err != nil {
		return false, err
	}
	record, err := store.read(ctx)
	if err != nil {
		return false, err
	}
	if all {
		// A refusal must not hold up the hand-over. Retire tries again, and fails if it is refused too.
		if err := c.passInstallationID(ctx, in.Namespace, record.InstallationID); err != nil {
			c.Log.WarnContext(ctx, "the operator has not got the installation id", "error", err)
		}
	}
	var names []string
	held := map[bootstrap.Child]*unstructured.Unstructured{}
	for _, child := range in.Children {
		resource, namespace := locate(child, in.Namespace)
		object, err := c.find(ctx, resource, namespace, child.Name)
		if err != nil {
			return false, err
		}
		if object == nil {
			continue
		}
		ours := composite.OwnershipOf(object, in.Owner).Ours()
		recorded := record.Owner == in.Owner && slices.Contains(record.HandedOver, child.String())
		// A mark on an object that is ours again is a leftover: the user had it adopted.
		marked := !ours && object.GetAnnotations()[bootstrap.HandedOverAnnotation] != ""
		if recorded || marked || tracked(object) || all && ours {
			names = append(names, child.String())
			if ours {
				held[child] = object
			}
		}
	}
	if len(names) == 0 {
		return false, nil
	}
	// The record comes first: without it, sync would create a child again as soon as it loses sight of it.
	if err := store.update(ctx, func(record *bootstrap.Record) {
		record.HandedOver = slices.Compact(slices.Sorted(slices.Values(append(record.HandedOver, names...))))
	}); err != nil {
		return false, err
	}
	var failures []error
	for _, child := range in.Children {
		if object := held[child]; object != nil {
			failures = append(failures, c.disown(ctx, child, object, in))
		}
	}
	return len(held) > 0, errors.Join(failures...)
}

// disown removes label and owner reference in one patch: with either one left, Metacontroller would act on it.
func (c Cluster) disown(ctx context.Context, child bootstrap.Child, object *unstructured.Unstructured, in bootstrap.PartsInput) error {
	var change struct {
		Metadata struct {
			ResourceVersion string                  `json:"resourceVersion"`
			Labels          map[string]*string      `json:"labels"`
			Annotations     map[string]*string      `json:"annotations"`
			OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
		} `json:"metadata"`
	}
	change.Metadata.ResourceVersion = object.GetResourceVersion()
	change.Metadata.Labels = map[string]*string{composite.OwnerLabel: nil}
	change.Metadata.Annotations = map[string]*string{
		bootstrap.HandedOverAnnotation:                     new("true"),
		"metacontroller.k8s.io/last-applied-configuration": nil,
	}
	for _, owner := range object.GetOwnerReferences() {
		if owner.UID != in.Owner {
			change.Metadata.OwnerReferences = append(change.Metadata.OwnerReferences, owner)
		}
	}
	patch, err := json.Marshal(change)
	if err != nil {
		return fmt.Errorf("encoding the patch of %s: %w", child, err)
	}
	c.Log.InfoContext(ctx, "releasing", "child", child.String())
	resource, namespace := locate(child, in.Namespace)
	_, err = c.Client.Resource(resource).Namespace(namespace).Patch(ctx, child.Name, types.MergePatchType, patch, patching)
	if apierrors.IsConflict(err) {
		return nil // The next pass reads it again.
	}
	return kube.Error(kube.IgnoreNotFound(err), "releasing "+child.String())
}

func locate(child bootstrap.Child, namespace string) (schema.GroupVersionResource, string) {
	if child.ClusterWide {
		namespace = ""
	}
	return schema.GroupVersionResource{Group: child.Group, Version: "v1", Resource: child.Resource}, namespace
}
