package bootstrap

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// phase is how far the hand-over of Argo CD has come.
type phase int

const (
	// withDavit lasts while davit runs one of Argo CD's main workloads. Git may have taken others.
	withDavit phase = iota
	// goingToGit begins once Git has all of them, and lasts until the Application that applied them is synced.
	goingToGit
	withGit
	// withOperator begins when an ArgoCD resource appears, and never ends.
	withOperator
)

// handOver says who has each of Argo CD's parts.
type handOver struct {
	// ours are the children that stay davit's, and leaving those that wait to be handed over.
	ours, leaving []*composite.Observed
	// given holds the parts that must not be answered: they are leaving, or have left.
	given map[part]bool
	// unrecorded is set while the record lacks something that the hand-over worker has to write.
	unrecorded bool
	phase      phase
	// gitSync is done unless the Application that takes Argo CD over fails, or is still to be synced.
	gitSync composite.Outcome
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

func (b *bootstrap) readHandOver() {
	b.given = map[part]bool{}
	if b.record.Operator != "" || b.operatorAtWork() {
		b.phase, b.unrecorded = withOperator, b.record.Operator == ""
	}
	// Unless a controller runs here or has run, an object that is tracked is another Argo CD's.
	syncing := b.Related(composite.StatefulSets, b.spec.Namespace, string(controller)) != nil || len(b.record.HandedOver) > 0
	running := false
	for _, p := range b.parts {
		child := b.Child(p.Resource, p.namespace, p.name)
		other := b.Related(p.Resource, p.namespace, p.name)
		recorded := slices.Contains(b.record.HandedOver, p.child().String())
		var taken bool
		if child != nil {
			taken = tracked(child)
		} else if other != nil {
			taken = handedOver(other) || syncing && tracked(other)
		}
		// An ApplicationSet controller that Git brought by itself was never davit's to hand over.
		neverOurs := p.optional() && child == nil && other != nil && !handedOver(other)
		b.unrecorded = b.unrecorded || taken && !recorded && !neverOurs
		b.given[p] = taken || recorded || b.phase == withOperator
		running = running || p.workload() && !p.optional() && !b.given[p]
		switch {
		case child == nil:
		case b.given[p]:
			b.leaving = append(b.leaving, child)
		default:
			b.ours = append(b.ours, child)
		}
	}
	if !running && b.phase == withDavit {
		b.phase = withGit
	}
	b.gitSync = b.gitOutcome()
	if b.phase == withGit && !b.gitSync.Done() {
		b.phase = goingToGit
	}
}

func (h handOver) handOverDue() bool { return h.unrecorded || len(h.leaving) > 0 }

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

func handedOver(object *composite.Observed) bool {
	return object.Annotation(HandedOverAnnotation) != "" && object.Label(composite.OwnerLabel) == ""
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
	if b.record.Owner != "" || len(b.ours)+len(b.leaving) > 0 || b.phase == withOperator {
		return nil
	}
	for _, workload := range b.AllRelated(composite.StatefulSets, composite.Deployments) {
		core := slices.ContainsFunc([]component{controller, repoServer, server}, func(c component) bool {
			return workload.Name == string(c) || c.runsAs(workload)
		})
		if core && workload.Annotation(HandedOverAnnotation) == "" && workload.Label(composite.OwnerLabel) == "" {
			return workload
		}
	}
	return nil
}
