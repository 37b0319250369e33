package release

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

var secrets = composite.Resource{APIVersion: "v1", Kind: secretKind, Plural: "secrets"}

// useHelm makes the release that of a chart.
func (c *cluster) useHelm(namespace, name string, chart *Chart) {
	c.manager, c.helm, c.helmRecorded = operator.HelmFieldManager, types.NamespacedName{Namespace: namespace, Name: name}, chart.Recorded
}

// markForHelm gives an object the marks by which the helm command knows it as the release's.
func (c cluster) markForHelm(o *object) {
	if o.Phase == namespaces {
		return
	}
	labels, annotations := installcrds.HelmMarks(c.helm, holdsData(o.ref))
	for key, value := range labels {
		mapAt(o.manifest.Object, "metadata", "labels")[key] = value
	}
	for key, value := range annotations {
		mapAt(o.manifest.Object, "metadata", "annotations")[key] = value
	}
}

func (c cluster) hasHelmMarks(live *unstructured.Unstructured) bool {
	return c.helm.Name != "" && installcrds.HelmReleaseOf(live) == c.helm
}

func (c cluster) inHelmRelease(live *unstructured.Unstructured) bool {
	return c.helmRecorded && c.hasHelmMarks(live)
}

// withEarlier adds the objects of Helm's revisions to a record, which lacks them at an adoption.
func (c cluster) withEarlier(ctx context.Context, entries []entry, earlier []installcrds.Document) ([]entry, error) {
	for _, document := range earlier {
		if document.Kind == crdKind {
			continue
		}
		e := entry{ref: c.refOf(document)}
		kind, err := c.discoverAnyVersion(ctx, e.ref)
		if ignoreUnanswered(err) != nil {
			return nil, err
		}
		if kind != nil && kind.Cluster {
			e.Namespace = ""
		}
		if kind == nil || slices.ContainsFunc(entries, func(known entry) bool { return known.ref == e.ref }) {
			continue
		}
		e.Phase = phaseOf(e.ref)
		if e.custom, err = c.isCustom(ctx, e.ref); err != nil {
			return nil, err
		}
		if manifest, err := unmarshal(document); err == nil && e.groupKind() == jobKind {
			e.Applied = jobDigests(manifest)[0] // Helm has run it.
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// refOf takes a document's kind for a namespaced one.
func (c cluster) refOf(document installcrds.Document) ref {
	return ref{
		Group:     document.GroupVersionKind().Group,
		Kind:      document.Kind,
		Namespace: cmp.Or(document.Namespace, c.helm.Namespace),
		Name:      document.Name,
	}
}

// isHook tells an object that one of the chart's hooks names.
func (p *Plan) isHook(r ref) bool {
	return p.chart != nil && slices.ContainsFunc(p.chart.Hooks, func(document installcrds.Document) bool {
		hook := p.refOf(document)
		return hook.groupKind() == r.groupKind() && hook.Name == r.Name && (r.Namespace == "" || hook.Namespace == r.Namespace)
	})
}

// Exists tells whether the operator is installed already, in whichever way. Its workloads decide that, if it has any.
func (p *Plan) Exists() bool {
	telling := slices.DeleteFunc(slices.Clone(p.objects), func(o *object) bool { return !o.followed() })
	if len(telling) == 0 {
		telling = slices.DeleteFunc(slices.Clone(p.objects), func(o *object) bool { return o.Phase == namespaces || o.UID == "" && !p.input.Adopt })
	}
	return slices.ContainsFunc(telling, func(o *object) bool { return o.live != nil }) || slices.ContainsFunc(p.stale, entry.followed)
}

// forgetHelm deletes the revisions of a Helm release that the resource no longer has. `helm uninstall` would delete its objects.
func (c cluster) forgetHelm(ctx context.Context, namespace, recorded string) error {
	if recorded == "" || recorded == c.helm.Name {
		return nil
	}
	options := metav1.ListOptions{LabelSelector: "owner=helm,name=" + recorded, Limit: 1}
	revisions, err := kube.List[metav1.PartialObjectMetadata](ctx, c.client, secrets, namespace, options)
	ours := func(revision metav1.PartialObjectMetadata) bool {
		return revision.Labels[operator.ReleaseLabel] == c.name
	}
	if slices.ContainsFunc(revisions, ours) {
		for _, revision := range revisions {
			err = cmp.Or(err, kube.IgnoreNotFound(kube.Of(c.client, secrets, namespace).Delete(ctx, revision.Name, metav1.DeleteOptions{})))
		}
	}
	return kube.Error(err, "deleting the revisions of the Helm release "+recorded)
}
