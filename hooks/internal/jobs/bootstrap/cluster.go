// Package bootstrap holds the workers of ArgoCDBootstrap: they seed what
// outlives the resource, watch over it, and release children to Git or to the
// Argo CD operator. They talk to the API server only.
package bootstrap

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/bootstrap"
)

const argoGroup = "argoproj.io"

var (
	configMaps   = corev1.SchemeGroupVersion.WithResource("configmaps")
	secrets      = corev1.SchemeGroupVersion.WithResource("secrets")
	pods         = corev1.SchemeGroupVersion.WithResource("pods")
	applications = schema.GroupVersionResource{Group: argoGroup, Version: "v1alpha1", Resource: "applications"}
	projects     = schema.GroupVersionResource{Group: argoGroup, Version: "v1alpha1", Resource: "appprojects"}

	creating = metav1.CreateOptions{FieldManager: worker.FieldManager}
	updating = metav1.UpdateOptions{FieldManager: worker.FieldManager}
	patching = metav1.PatchOptions{FieldManager: worker.FieldManager}
)

// Cluster is what the workers act on.
type Cluster struct {
	Client dynamic.Interface
	Log    *slog.Logger
	Now    func() time.Time
}

// find returns an object, or nil when it or its whole kind does not exist.
func (c Cluster) find(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*unstructured.Unstructured, error) {
	object, err := c.Client.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil //nolint:nilnil // Absence is an answer.
	}
	return object, worker.APIError(err, "reading "+resource.Resource+"/"+name)
}

// awaitRights makes a worker's first call.
func (c Cluster) awaitRights(ctx context.Context, namespace string) error {
	return worker.AwaitRights(ctx, func(ctx context.Context) error {
		_, err := c.find(ctx, configMaps, namespace, bootstrap.RecordConfigMap)
		return err
	})
}

// operatorInstance returns the name of an ArgoCD resource in the namespace, or
// "" when there is none or its CRD is absent.
func (c Cluster) operatorInstance(ctx context.Context, namespace string) (string, error) {
	// The stored version comes first: the other one needs the operator's webhook.
	for _, version := range []string{"v1beta1", "v1alpha1"} {
		resource := schema.GroupVersionResource{Group: argoGroup, Version: version, Resource: "argocds"}
		list, err := c.Client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return "", worker.APIError(err, "listing argocds."+argoGroup)
		}
		if len(list.Items) == 0 {
			break
		}
		return list.Items[0].GetName(), nil
	}
	return "", nil
}

func toUnstructured(typed any) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", typed, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

func fromUnstructured[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return nil, fmt.Errorf("decoding %s/%s: %w", object.GetKind(), object.GetName(), err)
	}
	return typed, nil
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// tracked tells whether Argo CD has applied an object from Git.
func tracked(object metav1.Object) bool {
	return object.GetAnnotations()[bootstrap.TrackingAnnotation] != "" ||
		slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == bootstrap.TrackingManager
		})
}
