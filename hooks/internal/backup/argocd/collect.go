package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// Collector reads the objects that a backup holds.
type Collector struct {
	Client *Client
	// Namespace is Argo CD's. Those that it serves are searched for Applications and ApplicationSets,
	// unless an entry of Excluded matches, and so are those in Named.
	Namespace       string
	Named, Excluded []string
	// SharedHome, if set, is the namespace whose shared account the client may act as.
	SharedHome string
	// Extras pick more ConfigMaps and Secrets.
	Extras Filters
	// MayBeWiped accepts a namespace that has no argocd-cm.
	MayBeWiped bool
	// Add gets each object as a backup has it. An extra is one that `argocd admin import` does not know.
	Add func(object *unstructured.Unstructured, extra bool) error

	// Others and what matches Patterns were searched. Unsaved should have been, and may not be read.
	Others, Patterns, Unsaved []string
	// SkippedKinds have no CRD.
	SkippedKinds []string
	// Notes say what was left out.
	Notes []string

	// needed holds the ConfigMaps and Secrets that something refers to and that were not yet seen, each with what refers to it.
	needed map[Ref]string
}

// Collect reads all objects in the order of a backup. The extras come last, when all that refers to them has been seen.
func (c *Collector) Collect(ctx context.Context) error {
	c.needed = map[Ref]string{}
	c.needNamedExtras()
	if err := c.settings(ctx); err != nil {
		return err
	}
	if err := c.findNamespaces(ctx); err != nil {
		return err
	}
	for _, kind := range []*Kind{Secret, AppProject, Application, ApplicationSet} {
		if err := c.all(ctx, kind); err != nil {
			return err
		}
	}
	for _, kind := range []*Kind{ConfigMap, Secret} {
		if err := c.extras(ctx, kind); err != nil {
			return err
		}
	}
	c.noteUnsavedReferences()
	return nil
}

func (c *Collector) settings(ctx context.Context) error {
	for _, name := range backup.Settings {
		configMap, err := c.Client.Get(ctx, Ref{ConfigMap, c.Namespace, name})
		switch {
		case apierrors.IsNotFound(err) && name == MainSettings && !c.MayBeWiped:
			return backup.ArgoCDNotFound.Errorf("namespace %s has no ConfigMap %s", c.Namespace, name)
		case apierrors.IsNotFound(err):
			continue
		case err != nil:
			return kube.Error(err, "reading ConfigMap "+name)
		}
		if err := c.add(ConfigMap, configMap, false); err != nil {
			return err
		}
	}
	return nil
}

func (c *Collector) all(ctx context.Context, kind *Kind) error {
	namespaces := []string{c.Namespace}
	switch {
	case kind.AnyNamespace && len(c.Patterns) > 0:
		namespaces = append(namespaces, metav1.NamespaceAll)
	case kind.AnyNamespace:
		namespaces = append(namespaces, c.Others...)
	}
	seen := false
	for _, namespace := range namespaces {
		err := c.Client.List(ctx, kind, namespace, func(object *unstructured.Unstructured) error {
			seen = true
			if !imported(kind, object) || namespace == metav1.NamespaceAll && !c.wanted(object.GetNamespace()) {
				return nil
			}
			return c.add(kind, object, false)
		})
		if apierrors.IsNotFound(err) && !seen {
			c.SkippedKinds = append(c.SkippedKinds, kind.Name)
			return nil
		}
		if err != nil {
			return kube.Error(err, fmt.Sprintf("listing %ss in namespace %s", kind.Name, cmp.Or(namespace, "*")))
		}
	}
	return nil
}

// imported tells whether `argocd admin export` and `import` know an object.
func imported(kind *Kind, object *unstructured.Unstructured) bool {
	switch kind {
	case ConfigMap:
		return slices.Contains(backup.Settings, object.GetName())
	case Secret:
		return OwnsSecret(object)
	}
	return true
}

// add follows an object's references, and leaves of its metadata what `argocd admin export` leaves.
func (c *Collector) add(kind *Kind, object *unstructured.Unstructured, extra bool) error {
	c.follow(kind, object)
	Unpause(kind, object)

	metadata, _ := object.Object["metadata"].(map[string]any)
	for field, value := range metadata {
		switch {
		case field == "name", field == "labels", field == "annotations", field == "finalizers":
		case field == "namespace" && value != c.Namespace:
		default:
			delete(metadata, field)
		}
	}
	// The items of a list of a built-in kind have neither.
	object.Object["apiVersion"], object.Object["kind"] = kind.APIVersion, kind.Name
	return c.Add(object, extra)
}
