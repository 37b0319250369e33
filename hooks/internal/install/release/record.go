package release

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// These bound the memory of a search, since a tenant can label any number of large objects.
const (
	searchAtOnce = 8
	searchPage   = 10
)

// record lists every object that a run may have written, and that no run has deleted.
type record struct {
	Objects []entry `json:"objects"`
	// Incomplete says that the record was lost, and that the next run must search the cluster again.
	Incomplete bool `json:"incomplete,omitempty"`
	// Helm names the Helm release, if the objects are or were those of a chart.
	Helm string `json:"helm,omitempty"`
}

// inventory is the record, with what a search has added to it.
type inventory struct {
	record
	// failure is set if the record is lost, and a kind of Kubernetes' own could not be searched.
	failure error
}

// inventory searches the cluster if the record is missing, damaged or incomplete, or if
// that is asked for. namespaces are those that the release is known to use.
func (c cluster) inventory(ctx context.Context, search bool, namespaces []string) (all inventory, err error) {
	if all.record, err = c.store.Read(ctx); err != nil && !errors.Is(err, kube.ErrDamaged) {
		return all, err
	}
	recorded := all.Objects
	if lost := all.Incomplete || len(recorded) == 0; lost || search {
		found, err := c.search(ctx)
		if err != nil {
			return all, err
		}
		for _, e := range found.Objects {
			if !slices.ContainsFunc(recorded, func(known entry) bool { return known.ref == e.ref }) {
				e.doubtful = e.Namespace != "" && !slices.Contains(namespaces, e.Namespace)
				all.Objects = append(all.Objects, e)
			}
		}
		all.Incomplete = found.Incomplete
		if lost {
			all.failure = found.failure
		}
	}
	for i, e := range all.Objects {
		if all.Objects[i].custom, err = c.isCustom(ctx, e.ref); err != nil {
			return all, err
		}
	}
	return all, nil
}

// search finds the release's objects by their label. Operators copy labels to the objects
// that they make, so it takes only those that the release's own field manager has written.
// It passes over an API that fails, since that may have nothing to do with the release.
func (c cluster) search(ctx context.Context) (found inventory, err error) {
	groups, err := kube.Get[metav1.APIGroupList](ctx, c.client, "/apis")
	if err != nil {
		return found, kube.Error(err, "reading the API groups")
	}
	var mutex sync.Mutex
	passOver := func(group string, err error) {
		if err == nil {
			return
		}
		c.log.Warn("the search for objects of the release is incomplete", "error", err)
		mutex.Lock()
		defer mutex.Unlock()
		found.Incomplete = true
		if !strings.Contains(group, ".") || group == composite.Roles.Group() {
			found.failure = err
		}
	}
	var searches errgroup.Group
	searches.SetLimit(searchAtOnce)
	options := metav1.ListOptions{LabelSelector: operator.ReleaseLabel + "=" + c.name, Limit: searchPage}
	for _, kind := range c.allKinds(ctx, groups.Groups, passOver) {
		searches.Go(func() error {
			err := kube.Each(ctx, kube.Of(c.client, kind, ""), options, func(live *unstructured.Unstructured) error {
				mutex.Lock()
				defer mutex.Unlock()
				if r := (ref{Group: kind.Group(), Kind: kind.Kind, Namespace: live.GetNamespace(), Name: live.GetName()}); c.wrote(live) {
					found.Objects = append(found.Objects, entry{ref: r, Phase: phaseOf(r), UID: live.GetUID(), Found: true})
				}
				return nil
			})
			passOver(kind.Group(), kube.Error(kube.IgnoreNotFound(err), "listing "+kind.Plural))
			return ctx.Err()
		})
	}
	err = searches.Wait()
	slices.SortFunc(found.Objects, func(a, b entry) int { return strings.Compare(a.String(), b.String()) })
	return found, err
}

// allKinds returns each kind that a release can hold, in one version.
func (c cluster) allKinds(ctx context.Context, groups []metav1.APIGroup, passOver func(group string, err error)) (kinds []composite.Resource) {
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range groups {
		for _, version := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	seen := map[schema.GroupKind]bool{}
	for _, version := range versions {
		resources, err := c.resourcesOf(ctx, version)
		passOver(version.Group, err)
		for _, served := range resources {
			applicable := slices.Contains(served.Verbs, "patch") && slices.Contains(served.Verbs, "list") && served.Kind != "Event" && served.Kind != crdKind
			if kind := version.WithKind(served.Kind).GroupKind(); applicable && !seen[kind] {
				kinds, seen[kind] = append(kinds, kindOf(version, served)), true
			}
		}
	}
	return kinds
}

// recordProgress stores the release's objects, and others that must not be forgotten.
// Doubtful ones are left out, since a tenant could make more of them than a ConfigMap holds.
func (p *Plan) recordProgress(ctx context.Context) error {
	others, incomplete := slices.Concat(p.stale, p.retained), p.incomplete || slices.ContainsFunc(p.stale, isDoubtful)
	next := record{Incomplete: incomplete, Helm: cmp.Or(p.recordedHelm, p.helm.Name)}
	for _, o := range p.objects {
		next.Objects = append(next.Objects, o.entry)
	}
	next.Objects = append(next.Objects, slices.DeleteFunc(others, isDoubtful)...)
	return p.store.Update(ctx, func(stored *record) { *stored = next })
}

func isDoubtful(e entry) bool { return e.doubtful }
