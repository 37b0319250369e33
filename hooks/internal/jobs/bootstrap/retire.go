package bootstrap

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

const (
	// retiredAnnotation on the ArgoCD resource wakes the operator, which watches only objects that it made.
	retiredAnnotation = v1alpha1.Group + "/retired"
	// operatorCacheLag lets the operator see the deletions before it is woken.
	operatorCacheLag = 2 * time.Second
)

// Retire deletes what davit has handed over and nobody has taken, so that only the operator's Argo CD is left.
func (c Cluster) Retire(ctx context.Context, in bootstrap.PartsInput) error {
	store := recordStore{c, in.Namespace, in.Owner}
	var instance *unstructured.Unstructured
	err := kube.AwaitRights(ctx, func(ctx context.Context) (err error) {
		instance, err = c.operatorInstance(ctx, in.Namespace)
		return err
	})
	if err != nil {
		return err
	}
	if instance == nil || instance.GetDeletionTimestamp() != nil {
		c.Log.WarnContext(ctx, "the ArgoCD resource is gone, so davit's Argo CD stays")
		return nil
	}
	record, err := store.read(ctx)
	if err != nil {
		return err
	}
	if err := c.passInstallationID(ctx, in.Namespace, record.InstallationID); err != nil {
		return err
	}
	var gone []string
	for _, child := range in.Children {
		deleted, err := c.deleteLeftover(ctx, child, in.Namespace)
		if err != nil {
			return err
		}
		if deleted {
			gone = append(gone, child.String())
		}
	}
	if err := retry.Pause(ctx, operatorCacheLag); err != nil {
		return err
	}
	wake := map[string]any{"metadata": map[string]any{"annotations": map[string]string{retiredAnnotation: c.Now().UTC().Format(time.RFC3339)}}}
	if err := c.patchInstance(ctx, instance, wake); err != nil {
		return err
	}
	return store.update(ctx, func(record *bootstrap.Record) {
		record.HandedOver = slices.DeleteFunc(record.HandedOver, func(name string) bool { return slices.Contains(gone, name) })
	})
}

// deleteLeftover reports whether nothing of davit's is left under a child's name.
func (c Cluster) deleteLeftover(ctx context.Context, child bootstrap.Child, home string) (bool, error) {
	resource, namespace := locate(child, home)
	object, err := c.find(ctx, resource, namespace, child.Name)
	switch {
	case err != nil:
		return false, err
	case object == nil || object.GetAnnotations()[bootstrap.HandedOverAnnotation] == "":
		return true, nil
	case tracked(object) || metav1.GetControllerOf(object) != nil || object.GetLabels()[composite.OwnerLabel] != "":
		return false, nil
	}
	c.Log.InfoContext(ctx, "deleting", "child", child.String())
	err = c.Client.Resource(resource).Namespace(namespace).Delete(ctx, child.Name, *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
	return true, kube.Error(kube.IgnoreNotFound(err), "deleting "+child.String())
}

// passInstallationID gives the id to the operator, which rewrites argocd-cm. Without it, the
// operator's Argo CD would not know the objects that davit's has deployed.
func (c Cluster) passInstallationID(ctx context.Context, namespace, id string) error {
	instance, err := c.operatorInstance(ctx, namespace)
	if instance == nil || err != nil {
		return err
	}
	if own, _, _ := unstructured.NestedString(instance.Object, "spec", installationIDEntry); own != "" || id == "" {
		return nil
	}
	return c.patchInstance(ctx, instance, map[string]any{"spec": map[string]string{installationIDEntry: id}})
}

func (c Cluster) patchInstance(ctx context.Context, instance *unstructured.Unstructured, change map[string]any) error {
	patch, err := json.Marshal(change)
	if err != nil {
		return fmt.Errorf("encoding a change of ArgoCD %s: %w", instance.GetName(), err)
	}
	resource := instance.GroupVersionKind().GroupVersion().WithResource("argocds")
	_, err = c.Client.Resource(resource).Namespace(instance.GetNamespace()).Patch(ctx, instance.GetName(), types.MergePatchType, patch, patching)
	return kube.Error(err, "changing ArgoCD "+instance.GetName())
}
