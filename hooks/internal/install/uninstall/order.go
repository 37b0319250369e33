package uninstall

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// resource is a custom resource that is to be deleted, reduced to what decides its turn.
type resource struct {
	crd *ownCRD
	// object has only metadata.
	object *unstructured.Unstructured
	// mentions are the texts in the spec of an object with finalizers. Some are names of other objects.
	mentions map[string]bool
}

func newResource(crd *ownCRD, object *unstructured.Unstructured) resource {
	r := resource{crd: crd, object: &unstructured.Unstructured{}, mentions: map[string]bool{}}
	r.object.SetKind(object.GetKind())
	r.object.SetNamespace(object.GetNamespace())
	r.object.SetName(object.GetName())
	r.object.SetUID(object.GetUID())
	r.object.SetOwnerReferences(object.GetOwnerReferences())
	r.object.SetFinalizers(object.GetFinalizers())
	r.object.SetDeletionTimestamp(object.GetDeletionTimestamp())
	if r.finalized() {
		r.mention(object.Object["spec"])
	}
	return r
}

func (r resource) finalized() bool { return len(r.object.GetFinalizers()) > 0 }

func (r resource) mention(value any) {
	switch value := value.(type) {
	case string:
		r.mentions[value] = true
	case []any:
		for _, item := range value {
			r.mention(item)
		}
	case map[string]any:
		for _, item := range value {
			r.mention(item)
		}
	}
}

// is tells whether an entry of uninstall.order means this CRD.
func (c ownCRD) is(entry string) bool {
	plural, group, _ := strings.Cut(c.Name, ".")
	return slices.ContainsFunc([]string{c.kind, c.kind + "." + group, plural, c.Name}, func(name string) bool { return strings.EqualFold(name, entry) })
}

// checkOrder refuses a misspelt entry, which would send its kind to the end, where its objects may never go.
func (u uninstaller) checkOrder(ctx context.Context) error {
	if len(u.Order) == 0 {
		return nil
	}
	unknown := slices.Clone(u.Order)
	var kinds []string
	for _, name := range u.CRDs {
		crd, _, err := u.judge(ctx, name)
		if err != nil {
			return err
		}
		if crd != nil {
			unknown, kinds = slices.DeleteFunc(unknown, crd.is), append(kinds, crd.kind)
		}
	}
	if len(unknown) > 0 {
		return task.InvalidInput.Errorf("spec.uninstall.order has %s, but the kinds whose CRDs davit installed are %s",
			strings.Join(unknown, ", "), strings.Join(kinds, ", "))
	}
	return nil
}

// due returns the resources whose turn it is: those of the first kind in the order that has any, or else those that no other needs.
func (u uninstaller) due(ctx context.Context, all []resource) ([]resource, error) {
	for _, entry := range u.Order {
		if listed := slices.DeleteFunc(slices.Clone(all), func(r resource) bool { return !r.crd.is(entry) }); len(listed) > 0 {
			return listed, nil
		}
	}
	severalKinds := slices.ContainsFunc(all, func(r resource) bool { return r.crd != all[0].crd })
	if !severalKinds || !slices.ContainsFunc(all, resource.finalized) {
		return all, nil
	}
	ownsWorkload := map[types.UID]bool{}
	for _, kind := range operator.WorkloadKinds() {
		err := each(ctx, kube.Of(u.client, kind, ""), metav1.ListOptions{}, func(workload *unstructured.Unstructured) error {
			for _, owner := range workload.GetOwnerReferences() {
				ownsWorkload[owner.UID] = true
			}
			return nil
		})
		if err != nil {
			return nil, kube.Error(err, "listing "+kind.Plural)
		}
	}
	return unneeded(all, ownsWorkload), nil
}

// unneeded returns the resources that the finalizers of no other resource may need. It holds back one
// that owns workloads, as an ArgoCD does, and one that another names, as an Application names its
// AppProject. A resource that another of them owns is deleted with that one.
func unneeded(all []resource, ownsWorkload map[types.UID]bool) []resource {
	roots := rootsOf(all)
	for i, r := range all {
		if ownsWorkload[r.object.GetUID()] {
			ownsWorkload[all[roots[i]].object.GetUID()] = true
		}
	}
	othersRemain := false
	namedBy := map[string][]int{}
	for i, r := range all {
		othersRemain = othersRemain || r.finalized() && !ownsWorkload[all[roots[i]].object.GetUID()]
		for name := range r.mentions {
			namedBy[name] = append(namedBy[name], i)
		}
	}
	var free, owners []resource
	for i, r := range all {
		if roots[i] != i {
			continue
		}
		owners = append(owners, r)
		named := slices.ContainsFunc(namedBy[r.object.GetName()], func(other int) bool {
			// An Application is deleted before the ArgoCD that serves it. If it also waited for that ArgoCD, neither would go.
			byWorkloadOwner := ownsWorkload[all[roots[other]].object.GetUID()] && !ownsWorkload[r.object.GetUID()]
			return roots[other] != i && all[other].crd != r.crd && !byWorkloadOwner
		})
		if !named && (!ownsWorkload[r.object.GetUID()] || !othersRemain) {
			free = append(free, r)
		}
	}
	leaving := func(r resource) bool { return r.object.GetDeletionTimestamp() != nil }
	if len(free) > 0 || slices.ContainsFunc(all, leaving) {
		return free
	}
	// They name each other in a circle. Those that own workloads can still go last.
	if others := slices.DeleteFunc(slices.Clone(owners), func(r resource) bool { return ownsWorkload[r.object.GetUID()] }); len(others) > 0 {
		return others
	}
	return owners
}

// rootsOf returns, for each resource, the index of its topmost controller among the resources, or its own.
func rootsOf(all []resource) []int {
	index := map[types.UID]int{}
	for i, r := range all {
		index[r.object.GetUID()] = i
	}
	roots := make([]int, len(all))
	for i := range all {
		roots[i] = i
		// Owners that form a circle have no top, and each is then its own root.
		for at, steps := i, 0; steps <= len(all); steps++ {
			controller := metav1.GetControllerOf(all[at].object)
			if controller == nil {
				roots[i] = at
				break
			}
			next, known := index[controller.UID]
			if !known {
				roots[i] = at
				break
			}
			at = next
		}
	}
	return roots
}
