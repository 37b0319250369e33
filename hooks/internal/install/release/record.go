package release

import (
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

// searchAtOnce is how many kinds are listed at the same time.
const searchAtOnce = 8

// record lists every object that a run may have written, and that no run has deleted.
type record struct {
	Objects []entry `json:"objects"`
	// Incomplete says that the record was lost, and that the next run must search the cluster again.
	Incomplete bool `json:"incomplete,omitempty"`
}

// inventory returns the record, completed by a search of the cluster if it is missing, damaged or
// incomplete, or if that is asked for. namespaces are those that the release is known to use.
func (c cluster) inventory(ctx context.Context, search bool, namespaces []string) (record, error) {
	stored, err := c.store.Read(ctx)
	if err != nil && !errors.Is(err, kube.ErrDamaged) {
		return stored, err
	}
	if search || stored.Incomplete || len(stored.Objects) == 0 {
		found, err := c.search(ctx)
		if err != nil {
			return stored, err
		}
		recorded := len(stored.Objects)
		for _, e := range found.Objects {
			if !slices.ContainsFunc(stored.Objects[:recorded], func(known entry) bool { return known.ref == e.ref }) {
				e.doubtful = e.Namespace != "" && !slices.Contains(namespaces, e.Namespace)
				stored.Objects = append(stored.Objects, e)
			}
		}
		stored.Incomplete = found.Incomplete
	}
	for i, e := range stored.Objects {
		if stored.Objects[i].custom, err = c.isCustom(ctx, e.ref); err != nil {
			return stored, err
		}
	}
	return stored, nil
}

// search finds the release's objects by their label. Operators copy labels to the objects
// that they make, so it takes only those that the release's own field manager has written.
func (c cluster) search(ctx context.Context) (found record, err error) {
	kinds, allServed, err := c.allKinds(ctx)
	if err != nil {
		return found, err
	}
	found.Incomplete = !allServed
	var mutex sync.Mutex
	var group errgroup.Group
	group.SetLimit(searchAtOnce)
	for _, kind := range kinds {
		group.Go(func() error {
			objects, err := kube.List[unstructured.Unstructured](ctx, c.client, kind, "", metav1.ListOptions{LabelSelector: operator.ReleaseLabel + "=" + c.name})
			mutex.Lock()
			defer mutex.Unlock()
			for _, live := range objects {
				if c.wrote(&live) {
					r := ref{Group: kind.Group(), Kind: kind.Kind, Namespace: live.GetNamespace(), Name: live.GetName()}
					found.Objects = append(found.Objects, entry{ref: r, Phase: phaseOf(r, &live), UID: live.GetUID()})
				}
			}
			found.Incomplete = found.Incomplete || unanswered(err)
			return kube.Error(kube.IgnoreNotFound(ignoreUnanswered(err)), "searching the "+kind.Plural+" for objects of the release")
		})
	}
	err = group.Wait()
	slices.SortFunc(found.Objects, func(a, b entry) int { return strings.Compare(a.String(), b.String()) })
	return found, err
}

// allKinds returns each kind that a release can hold in one version, and whether every API has answered.
func (c cluster) allKinds(ctx context.Context) (kinds []composite.Resource, allServed bool, err error) {
	groups, err := kube.Get[metav1.APIGroupList](ctx, c.client, "/apis")
	if err != nil {
		return nil, false, kube.Error(err, "reading the API groups")
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range groups.Groups {
		for _, version := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	allServed = true
	seen := map[schema.GroupKind]bool{}
	for _, version := range versions {
		resources, err := c.resourcesOf(ctx, version)
		if err := ignoreUnanswered(err); err != nil {
			return nil, false, err
		}
		allServed = allServed && err == nil
		for _, served := range resources {
			applicable := slices.Contains(served.Verbs, "patch") && slices.Contains(served.Verbs, "list") && served.Kind != "Event" && served.Kind != crdKind
			if kind := version.WithKind(served.Kind).GroupKind(); applicable && !seen[kind] {
				kinds, seen[kind] = append(kinds, kindOf(version, served)), true
			}
		}
	}
	return kinds, allServed, nil
}

// record stores the release's objects, and others that must not be forgotten.
// Doubtful ones are left out, since a tenant could make more of them than a ConfigMap holds.
func (p *Plan) record(ctx context.Context, others []entry, incomplete bool) error {
	next := record{Incomplete: incomplete}
	for _, o := range p.objects {
		next.Objects = append(next.Objects, o.entry)
	}
	next.Objects = append(next.Objects, slices.DeleteFunc(slices.Clone(others), isDoubtful)...)
	return p.store.Update(ctx, func(stored *record) { *stored = next })
}

func isDoubtful(e entry) bool { return e.doubtful }
