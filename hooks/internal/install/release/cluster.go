package release

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// record lists every object that a run may have written, and that no run has deleted.
type record struct {
	Objects []entry `json:"objects"`
}

// cluster is the API server, as one release sees it.
type cluster struct {
	client *kube.Client
	log    *slog.Logger
	// name is the value of the release's label, and manager the name under which it is applied.
	name, manager string
	store         kube.Record[record]
	served        map[schema.GroupVersion][]metav1.APIResource
}

func newCluster(client *kube.Client, install string, at crds.ConfigMap, log *slog.Logger) cluster {
	name := operator.ReleaseName(install)
	return cluster{
		client:  client,
		log:     log,
		name:    name,
		manager: operator.FieldManager(install),
		store:   kube.Record[record]{Client: client, Namespace: at.Namespace, Name: at.Name, Entry: "record.json"},
		served:  map[schema.GroupVersion][]metav1.APIResource{},
	}
}

func (c cluster) recorded(ctx context.Context) ([]entry, error) {
	stored, err := c.store.Read(ctx)
	if errors.Is(err, kube.ErrDamaged) {
		return nil, task.InvalidInput.Errorf("%s is damaged. Restore it, or delete it; what it listed is then not pruned", c.store)
	}
	return stored.Objects, err
}

// owns tells whether the release applied an object. Its label may have been edited away since.
func (c cluster) owns(e entry, live *unstructured.Unstructured) bool {
	if label := live.GetLabels()[operator.ReleaseLabel]; label != "" {
		return label == c.name
	}
	applied := func(fields metav1.ManagedFieldsEntry) bool { return fields.Manager == c.manager }
	return e.UID != "" && e.UID == live.GetUID() || slices.ContainsFunc(live.GetManagedFields(), applied)
}

// discover returns nil for a kind that is not served. It asks for one group at a time,
// so an APIService that is down, as the release's own can be, does not matter.
func (c cluster) discover(ctx context.Context, kind schema.GroupVersionKind) (*composite.Resource, error) {
	version := kind.GroupVersion()
	resource := composite.Resource{APIVersion: version.String(), Kind: kind.Kind}
	if _, known := c.served[version]; !known {
		list, err := kube.Get[metav1.APIResourceList](ctx, c.client, kube.Path(resource, ""))
		if err != nil {
			return nil, kube.Error(kube.IgnoreNotFound(err), "reading the kinds of "+version.String())
		}
		c.served[version] = list.APIResources
	}
	for _, served := range c.served[version] {
		if served.Kind == kind.Kind && !strings.Contains(served.Name, "/") {
			resource.Plural, resource.Cluster = served.Name, !served.Namespaced
			return &resource, nil
		}
	}
	return nil, nil
}

// find reads a recorded object in any version that is served now. It returns nil if the object or its kind is gone.
func (c cluster) find(ctx context.Context, r ref) (*unstructured.Unstructured, dynamic.ResourceInterface, error) {
	versions := []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	if r.Group != "" {
		group, err := kube.Get[metav1.APIGroup](ctx, c.client, "/apis", r.Group)
		if err != nil {
			return nil, nil, kube.Error(kube.IgnoreNotFound(err), "reading the versions of "+r.Group)
		}
		versions = group.Versions
	}
	for _, version := range versions {
		kind, err := c.discover(ctx, schema.GroupVersionKind{Group: r.Group, Version: version.Version, Kind: r.Kind})
		if err != nil {
			return nil, nil, err
		}
		if kind != nil {
			client := kube.Of(c.client, *kind, r.Namespace)
			live, err := kube.Find[unstructured.Unstructured](ctx, client, r.Name)
			return live, client, kube.Error(err, "reading "+r.String())
		}
	}
	return nil, nil, nil
}
