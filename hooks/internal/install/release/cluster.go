package release

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/dynamic"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// cluster is the API server, as one release sees it.
type cluster struct {
	client *kube.Client
	log    *slog.Logger
	// name is the value of the release's label, and manager the name under which it is applied.
	name, manager string
	// helm is the Helm release of a chart. helmRecorded says that the objects with its marks are the release's.
	helm         types.NamespacedName
	helmRecorded bool
	store        kube.Record[record]
	served       map[schema.GroupVersion][]metav1.APIResource
	// customKinds remembers the answers of isCustom.
	customKinds map[string]bool
	schemas     map[schema.GroupVersion]managedfields.TypeConverter
}

func newCluster(client *kube.Client, install string, at crds.ConfigMap, log *slog.Logger) cluster {
	name := operator.ReleaseName(install)
	return cluster{
		client:      client,
		log:         log,
		name:        name,
		manager:     operator.FieldManager(install),
		store:       kube.Record[record]{Client: client, Namespace: at.Namespace, Name: at.Name, Entry: "record.json"},
		served:      map[schema.GroupVersion][]metav1.APIResource{},
		customKinds: map[string]bool{},
		schemas:     map[schema.GroupVersion]managedfields.TypeConverter{},
	}
}

// owns tells whether the release applied an object. Its label may have been edited away since.
func (c cluster) owns(e entry, live *unstructured.Unstructured) bool {
	if label := live.GetLabels()[operator.ReleaseLabel]; label != "" {
		return label == c.name
	}
	return e.UID != "" && e.UID == live.GetUID() || c.wrote(live) || c.inHelmRelease(live)
}

func (c cluster) wrote(live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(fields metav1.ManagedFieldsEntry) bool {
		return fields.Manager == c.ownManager() || fields.Manager == operator.HelmFieldManager && c.inHelmRelease(live)
	})
}

// ownManager is the manager of manifests, which no other release has.
func (c cluster) ownManager() string { return operator.FieldManagerPrefix + c.name }

// resourcesOf asks for one version of one group, so an APIService that is down, as the release's own can be, matters only for that.
func (c cluster) resourcesOf(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	if _, known := c.served[version]; !known {
		list, err := kube.Get[metav1.APIResourceList](ctx, c.client, kube.Path(composite.Resource{APIVersion: version.String()}, ""))
		if err != nil {
			return nil, kube.Error(kube.IgnoreNotFound(err), "reading the kinds of "+version.String())
		}
		c.served[version] = slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	}
	return c.served[version], nil
}

func kindOf(version schema.GroupVersion, served metav1.APIResource) composite.Resource {
	return composite.Resource{APIVersion: version.String(), Kind: served.Kind, Plural: served.Name, Cluster: !served.Namespaced}
}

// discover returns nil for a kind that is not served.
func (c cluster) discover(ctx context.Context, kind schema.GroupVersionKind) (*composite.Resource, error) {
	resources, err := c.resourcesOf(ctx, kind.GroupVersion())
	for _, served := range resources {
		if served.Kind == kind.Kind {
			return new(kindOf(kind.GroupVersion(), served)), nil
		}
	}
	return nil, err
}

// discoverAnyVersion returns a recorded object's kind in a version that is served now, or nil.
func (c cluster) discoverAnyVersion(ctx context.Context, r ref) (*composite.Resource, error) {
	versions := []metav1.GroupVersionForDiscovery{{Version: "v1"}}
	if r.Group != "" {
		group, err := kube.Get[metav1.APIGroup](ctx, c.client, "/apis", r.Group)
		if err != nil {
			return nil, kube.Error(kube.IgnoreNotFound(err), "reading the versions of "+r.Group)
		}
		versions = group.Versions
	}
	for _, version := range versions {
		if kind, err := c.discover(ctx, schema.GroupVersionKind{Group: r.Group, Version: version.Version, Kind: r.Kind}); kind != nil || err != nil {
			return kind, err
		}
	}
	return nil, nil
}

// find reads a recorded object. It returns nil if the object or its kind is gone.
func (c cluster) find(ctx context.Context, r ref) (*unstructured.Unstructured, dynamic.ResourceInterface, error) {
	kind, err := c.discoverAnyVersion(ctx, r)
	if kind == nil {
		return nil, nil, err
	}
	client := kube.Of(c.client, *kind, r.Namespace)
	live, err := kube.Find[unstructured.Unstructured](ctx, client, r.Name)
	return live, client, kube.Error(err, "reading "+r.String())
}

// isCustom tells a kind that Kubernetes does not bring itself. Its groups that end in k8s.io can be either.
func (c cluster) isCustom(ctx context.Context, r ref) (bool, error) {
	if !strings.HasSuffix(r.Group, ".k8s.io") {
		return strings.Contains(r.Group, "."), nil
	}
	if custom, known := c.customKinds[r.groupKind()]; known {
		return custom, nil
	}
	kind, err := c.discoverAnyVersion(ctx, r)
	if kind == nil {
		// Only an extension's API can be down.
		return true, ignoreUnanswered(err)
	}
	crd, err := kube.Find[metav1.PartialObjectMetadata](ctx, c.client.Resource(installcrds.Resource), kind.Plural+"."+r.Group)
	c.customKinds[r.groupKind()] = crd != nil
	return crd != nil, kube.Error(err, "looking for the CRD of "+r.Kind)
}
