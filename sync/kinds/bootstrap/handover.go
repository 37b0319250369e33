package bootstrap

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// handOver says who has each of Argo CD's parts.
type handOver struct {
	// ours are the children that stay davit's, and leaving those that wait for their release.
	ours, leaving []*composite.Observed
	// given holds the parts that must not be answered: they are leaving, or have left.
	given map[part]bool
	// unrecorded is set while the record lacks something that the release worker has to write.
	unrecorded bool
	successor  v1alpha1.Successor
}

// readRecord returns the record twice: only if it is this parent's, and whoever's it is.
func (b *bootstrap) readRecord() (own, stored Record) {
	configMap := b.Related(composite.ConfigMaps, b.spec.Namespace, RecordConfigMap)
	if configMap == nil || json.Unmarshal([]byte(configMap.Data(RecordKey)), &stored) != nil {
		return Record{}, Record{}
	}
	if stored.Owner != b.Parent.GetUID() {
		return Record{}, stored
	}
	return stored, stored
}

func (b *bootstrap) readHandOver() handOver {
	c := handOver{given: map[part]bool{}}
	if b.record.Operator != "" || b.operatorAtWork() {
		c.successor, c.unrecorded = v1alpha1.SuccessorOperator, b.record.Operator == ""
	}
	// Without a controller here, an object that is tracked is another Argo CD's.
	syncing := b.Related(composite.StatefulSets, b.spec.Namespace, string(controller)) != nil
	running := false
	for _, p := range b.parts {
		child := b.Child(p.Resource, p.namespace, p.name)
		other := b.Related(p.Resource, p.namespace, p.name)
		recorded := slices.Contains(b.record.Released, p.child().String())
		var taken bool
		if child != nil {
			taken = tracked(child)
		} else if other != nil {
			taken = released(other) || syncing && tracked(other)
		}
		// An ApplicationSet controller that Git brought by itself is nothing to release.
		neverOurs := p.optional() && child == nil && other != nil && !released(other)
		c.unrecorded = c.unrecorded || taken && !recorded && !neverOurs
		c.given[p] = taken || recorded || c.successor == v1alpha1.SuccessorOperator
		running = running || p.workload() && !p.optional() && !c.given[p]
		switch {
		case child == nil:
		case c.given[p]:
			c.leaving = append(c.leaving, child)
		default:
			c.ours = append(c.ours, child)
		}
	}
	if !running {
		c.successor = cmp.Or(c.successor, v1alpha1.SuccessorGit)
	}
	return c
}

func (c handOver) releaseDue() bool { return c.unrecorded || len(c.leaving) > 0 }

// operatorAtWork sees the operator minutes before the watch would: its accounts are
// among the first things that it makes. The ArgoCD resource itself cannot be a
// related object, since a rule for a CRD that is absent blocks the sync.
func (b *bootstrap) operatorAtWork() bool {
	return slices.ContainsFunc(b.AllRelated(composite.ServiceAccounts), func(account *composite.Observed) bool {
		kind, _, _ := account.Controller()
		return kind == "ArgoCD" && account.Namespace == b.spec.Namespace
	})
}

func tracked(object *composite.Observed) bool {
	return object.Annotation(TrackingAnnotation) != "" || object.WrittenBy(TrackingManager)
}

func released(object *composite.Observed) bool {
	return object.Annotation(ReleasedAnnotation) != "" && object.Label(composite.OwnerLabel) == ""
}

// stillOurs leaves out the objects that are given away, and an ApplicationSet controller that davit does not run.
func (b *bootstrap) stillOurs(objects ...composite.Object) []composite.Object {
	sets := b.runsSets()
	return slices.DeleteFunc(objects, func(object composite.Object) bool {
		p := part{composite.ResourceOf(object), object.GetNamespace(), object.GetName()}
		// A controller that Git has taken over may still use davit's account and rights.
		inUse := b.given[b.setControllerPart()] && b.ChildOf(object) != nil
		return b.given[p] || p.optional() && !sets && !inUse
	})
}

// rival returns another bootstrap with a better claim to the namespace: the one
// that the record names, or else the oldest.
func (b *bootstrap) rival() *composite.Observed {
	if b.record.Owner != "" {
		return nil
	}
	var oldest *composite.Observed
	for _, other := range b.AllRelated(bootstraps) {
		var parent v1alpha1.ArgoCDBootstrap
		other.Decode(&parent)
		if other.UID() == b.Parent.GetUID() || withDefaults(parent.Spec).Namespace != b.spec.Namespace {
			continue
		}
		if other.UID() == b.stored.Owner {
			return other
		}
		age := cmp.Or(other.Created().Compare(b.Parent.GetCreationTimestamp().Time), cmp.Compare(other.Name, b.Parent.GetName()))
		if age < 0 && (oldest == nil || other.Created().Before(oldest.Created())) {
			oldest = other
		}
	}
	return oldest
}

// otherArgoCD returns a workload of an Argo CD that was there first and that no
// bootstrap made. Once this one has begun, such workloads are Git's doing.
func (b *bootstrap) otherArgoCD() *composite.Observed {
	if b.record.Owner != "" || len(b.ours)+len(b.leaving) > 0 || b.successor == v1alpha1.SuccessorOperator {
		return nil
	}
	for _, workload := range b.AllRelated(composite.StatefulSets, composite.Deployments) {
		core := slices.ContainsFunc([]component{controller, repoServer, server}, func(c component) bool {
			return workload.Name == string(c) || c.runsAs(workload)
		})
		if core && workload.Annotation(ReleasedAnnotation) == "" && workload.Label(composite.OwnerLabel) == "" {
			return workload
		}
	}
	return nil
}
