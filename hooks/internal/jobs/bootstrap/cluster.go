// Package bootstrap holds the workers of ArgoCDBootstrap: they seed what
// outlives the resource, watch over it, and release children to Git or to the
// Argo CD operator. They talk to the API server only.
package bootstrap

import (
	"context"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

const argoGroup = "argoproj.io"

var (
	configMaps   = corev1.SchemeGroupVersion.WithResource("configmaps")
	secrets      = corev1.SchemeGroupVersion.WithResource("secrets")
	pods         = corev1.SchemeGroupVersion.WithResource("pods")
	applications = schema.GroupVersionResource{Group: argoGroup, Version: "v1alpha1", Resource: "applications"}
	projects     = schema.GroupVersionResource{Group: argoGroup, Version: "v1alpha1", Resource: "appprojects"}

	creating = metav1.CreateOptions{FieldManager: kube.FieldManager}
	updating = metav1.UpdateOptions{FieldManager: kube.FieldManager}
	patching = metav1.PatchOptions{FieldManager: kube.FieldManager}
)

// Cluster is what the workers act on.
type Cluster struct {
	Client dynamic.Interface
	Log    *slog.Logger
	Now    func() time.Time
}

// Seed is `davit job bootstrap-seed`.
func Seed(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, in bootstrap.SeedInput) error { return begin(run, in.Report).Seed(ctx, in) })
}

// Watch is `davit job bootstrap-watch`.
func Watch(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, in bootstrap.WatchInput) error { return begin(run, in.Report).Watch(ctx, in) })
}

// Release is `davit job bootstrap-release`.
func Release(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, in bootstrap.ReleaseInput) error { return begin(run, in.Report).Release(ctx, in) })
}

// Retire is `davit job bootstrap-retire`.
func Retire(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, in bootstrap.ReleaseInput) error { return begin(run, in.Report).Retire(ctx, in) })
}

func begin(run *jobs.Run, report *crds.ConfigMap) Cluster {
	run.ReportTo = report
	return Cluster{Client: run.Client, Log: run.Log, Now: time.Now}
}

// find returns an object, or nil when it or its whole kind does not exist.
func (c Cluster) find(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*unstructured.Unstructured, error) {
	object, err := kube.Find[unstructured.Unstructured](ctx, c.Client.Resource(resource).Namespace(namespace), name)
	return object, kube.Error(err, "reading "+resource.Resource+"/"+name)
}

// operatorInstance returns an ArgoCD resource in the namespace, or
// nil when there is none or its CRD is absent.
func (c Cluster) operatorInstance(ctx context.Context, namespace string) (*unstructured.Unstructured, error) {
	// The stored version comes first: the other one needs the operator's webhook.
	for _, version := range []string{"v1beta1", "v1alpha1"} {
		resource := schema.GroupVersionResource{Group: argoGroup, Version: version, Resource: "argocds"}
		list, err := c.Client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, kube.Error(err, "listing argocds."+argoGroup)
		}
		if len(list.Items) == 0 {
			break
		}
		return &list.Items[0], nil
	}
	return nil, nil //nolint:nilnil // There is none.
}

// tracked tells whether Argo CD has applied an object from Git.
func tracked(object metav1.Object) bool {
	return object.GetAnnotations()[bootstrap.TrackingAnnotation] != "" ||
		slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == bootstrap.TrackingManager
		})
}
