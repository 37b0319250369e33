// Package adopt matches davit's resources with the children that their predecessors have left behind.
package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/cli/status"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/leftover"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// Adoption is a resource, with all that one of its predecessors has left.
type Adoption struct {
	// Parent names the resource for a person.
	Parent  string
	UID     types.UID
	Objects []leftover.Object
	// class is the resource's name if it is a BucketClass.
	class string
}

const classKind = "BucketClass"

// Plan finds the adoptions for the resources that a query selects. It writes nothing, and
// returns those that it could plan beside the faults of the others.
func Plan(ctx context.Context, client *kube.Client, query status.Query) (adoptions []Adoption, err error) {
	var errs []error
	matched := false
	taken := map[types.UID]bool{}
	for _, kind := range kinds.All() {
		outOfScope := query.Kind == nil && query.Namespace != "" && kind.Parent.Cluster
		if outOfScope || query.Kind != nil && query.Kind != kind {
			continue
		}
		p := planner{client: client, kind: kind, taken: taken}
		if !kind.Parent.Cluster {
			p.namespace = query.Namespace
		}
		parents, err := p.read(ctx)
		if err != nil {
			return nil, err
		}
		for _, parent := range parents {
			if query.Name != "" && parent.GetName() != query.Name || parent.GetDeletionTimestamp() != nil {
				continue
			}
			matched = true
			found, err := p.adoptionsOf(&parent)
			adoptions, errs = append(adoptions, found...), append(errs, err)
		}
	}
	if query.Name != "" && !matched {
		return nil, fmt.Errorf("there is no %s %s; list them with: kubectl get davit --all-namespaces", query.Kind.Parent.Kind, query.Name)
	}
	return adoptions, errors.Join(errs...)
}

// planner plans for the resources of one kind.
type planner struct {
	client    *kube.Client
	kind      *composite.Controller
	namespace string
	settings  *pod.Settings
	// left holds the leftovers by the UID of the parent that left them, and byName holds that UID for each.
	left   map[types.UID][]leftover.Object
	byName map[string]types.UID
	// taken are the UIDs whose leftovers some resource has been given, or that are those of live resources.
	taken map[types.UID]bool
}

// read fills the planner, and returns the kind's resources.
func (p *planner) read(ctx context.Context) ([]unstructured.Unstructured, error) {
	parents, err := kube.List[unstructured.Unstructured](ctx, p.client, p.kind.Parent, p.namespace, metav1.ListOptions{})
	if len(parents) == 0 {
		return nil, err
	}
	for _, parent := range parents {
		p.taken[parent.GetUID()] = true
	}
	// A release may have taken over what an OperatorInstall with an image has left.
	objects, err := leftover.Find(ctx, p.client, p.kind.Children, p.namespace, "!"+operator.ReleaseLabel)
	p.left, p.byName = map[types.UID][]leftover.Object{}, map[string]types.UID{}
	for _, object := range objects {
		p.left[object.Parent()], p.byName[object.String()] = append(p.left[object.Parent()], object), object.Parent()
	}
	// The names of a namespaced resource's children depend on no setting, and a tenant may not read them.
	p.settings = &pod.Settings{WorkerImage: "davit"}
	if err == nil && p.kind.Parent.Cluster {
		p.settings, err = cluster.Settings(ctx, p.client, p.kind)
	}
	return parents, err
}

// adoptionsOf takes a UID for that of a predecessor if the resource, given that UID, would name a child as one of its leftovers is named.
func (p *planner) adoptionsOf(parent *unstructured.Unstructured) (adoptions []Adoption, err error) {
	name := leftover.Object{Kind: p.kind.Parent, ObjectMeta: metav1.ObjectMeta{Namespace: parent.GetNamespace(), Name: parent.GetName()}}.String()
	candidates, err := p.candidates(parent)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, uid := range candidates {
		names, namespaces, err := p.childNames(parent, uid)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		// Anyone can put a UID on an object of their own.
		objects := slices.DeleteFunc(slices.Clone(p.left[uid]), func(o leftover.Object) bool {
			return o.Namespace != "" && !slices.Contains(namespaces, o.Namespace)
		})
		named := func(o leftover.Object) bool { return slices.Contains(names, o.String()) }
		if p.taken[uid] || !slices.ContainsFunc(objects, named) {
			continue
		}
		if i := slices.IndexFunc(objects, func(o leftover.Object) bool { return isWorkload(o) && !named(o) }); i >= 0 {
			return adoptions, fmt.Errorf("%s adopts nothing, since it would then delete %s, which was left with the rest. "+
				"If you no longer need that, delete it. Otherwise correct the spec", name, objects[i])
		}
		p.taken[uid] = true
		adoption := Adoption{Parent: name, UID: parent.GetUID(), Objects: objects}
		if p.kind.Parent.Kind == classKind {
			adoption.class = parent.GetName()
		}
		adoptions = append(adoptions, adoption)
	}
	return adoptions, nil
}

// candidates are the UIDs on objects that have the name of a child. The workers of a cluster-scoped
// resource have a hash of its UID in their names, so each UID in davit's namespace is one too.
func (p *planner) candidates(parent *unstructured.Unstructured) ([]types.UID, error) {
	if len(p.left) == 0 {
		return nil, nil
	}
	names, _, err := p.childNames(parent, parent.GetUID())
	candidates := map[types.UID]bool{}
	for _, name := range names {
		if uid, found := p.byName[name]; found {
			candidates[uid] = true
		}
	}
	if p.kind.Parent.Cluster {
		for uid, objects := range p.left {
			if slices.ContainsFunc(objects, func(o leftover.Object) bool { return o.Namespace == p.settings.Namespace }) {
				candidates[uid] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(candidates)), err
}

func (p *planner) childNames(parent *unstructured.Unstructured, uid types.UID) (names, namespaces []string, err error) {
	parent = parent.DeepCopy()
	parent.SetUID(uid)
	delete(parent.Object, "status")
	text, err := parent.MarshalJSON()
	if err != nil {
		return nil, nil, err
	}
	response, err := p.kind.Preview(text, p.settings, time.Now())
	if err != nil {
		return nil, nil, err
	}
	for _, text := range response.Children {
		var child metav1.PartialObjectMetadata
		if err := json.Unmarshal(text, &child); err != nil {
			return nil, nil, err
		}
		names = append(names, leftover.Object{Kind: composite.Resource{Kind: child.Kind}, ObjectMeta: child.ObjectMeta}.String())
	}
	return names, response.Namespaces, nil
}

func isWorkload(o leftover.Object) bool {
	return o.Kind == composite.Deployments || o.Kind == composite.StatefulSets
}
