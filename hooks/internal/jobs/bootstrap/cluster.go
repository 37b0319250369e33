// Package bootstrap holds the workers of ArgoCDBootstrap: they seed what
// outlives the resource, watch over it, and hand children over to Git or to the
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
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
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

// Workers are those of an ArgoCDBootstrap.
var Workers = []jobs.Worker{
	jobs.Implement(bootstrap.RecoverWorker, "Restore a backup before Argo CD first starts", recoverFromBackup),
	jobs.Implement(bootstrap.ComebackWorker, "Follow the restored Applications until they run again", onCluster(Cluster.FollowComeback)),
	jobs.Implement(bootstrap.SeedWorker, "Create Argo CD's settings, keys, projects and root Application", onCluster(Cluster.Seed)),
	jobs.Implement(bootstrap.WatchWorker, "Create again what a bootstrapped Argo CD has lost, and report on it", onCluster(Cluster.Watch)),
	jobs.Implement(bootstrap.HandOverWorker, "Hand Argo CD's objects over to Git or to the Argo CD operator", onCluster(Cluster.HandOver)),
	jobs.Implement(bootstrap.RetireWorker, "Delete the Argo CD that was handed over, in favour of the operator's", onCluster(Cluster.Retire)),
}

func onCluster[I any](work func(Cluster, context.Context, I) error) func(context.Context, jobs.Run[task.NoReport], I) error {
	return func(ctx context.Context, run jobs.Run[task.NoReport], in I) error {
		return work(clusterOf(run), ctx, in)
	}
}

func clusterOf(run jobs.Run[task.NoReport]) Cluster {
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
