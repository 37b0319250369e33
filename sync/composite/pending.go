package composite

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	// pendingGrace is how long a child may take to appear, to change or to go before that is reported.
	pendingGrace = time.Minute
	// pendingRetry is how often a refused write is tried again. Metacontroller's own pauses grow to 17 minutes.
	pendingRetry = 30 * time.Second
	// quietStart is how long the children of a workload's stage may take before their grace
	// starts. Recording and clearing it cost two writes of status, which nearly all parents are
	// spared so, even those that wait for their second sync behind a thousand others.
	quietStart = time.Minute
	// maxPending bounds status. A tenant can label any number of objects as children.
	maxPending = 32
)

// pending is a child that is not yet as the answer wants it.
type pending struct {
	key   objectKey
	state v1alpha1.PendingState
	// field is where an outdated child differs.
	field string
}

// await gives each child its own grace, and stalls on those that are past it.
func (w *walk) await(children []pending) Outcome {
	var outcome Outcome
	var late []pending
	for _, child := range children {
		if deadline := w.pendingSince(child).Add(pendingGrace); w.Now.Before(deadline) {
			outcome = outcome.or(Waiting(v1alpha1.ReasonProgressing, "%s", waitingMessages[child.state]).Until(deadline))
		} else {
			late = append(late, child)
		}
	}
	if len(late) == 0 {
		return outcome
	}
	return w.stalledOn(late).Until(w.Now.Add(pendingRetry))
}

var waitingMessages = map[v1alpha1.PendingState]string{
	v1alpha1.PendingCreation: "Creating the children.",
	v1alpha1.PendingUpdate:   "Updating the children.",
	v1alpha1.PendingDeletion: "Deleting the children that are no longer needed.",
}

// pendingSince notes a child for status, and returns since when it has been pending.
func (w *walk) pendingSince(child pending) time.Time {
	entry := v1alpha1.PendingChild{Child: child.key.String(), State: child.state, Since: metav1.NewTime(w.Now)}
	same := func(other v1alpha1.PendingChild) bool {
		return other.Child == entry.Child && other.State == entry.State
	}
	status := w.parent.status.Common()
	if i := slices.IndexFunc(status.Pending, same); i >= 0 {
		entry.Since = status.Pending[i].Since
	} else if len(status.Pending) == 0 && status.MissingSince != nil && child.state == v1alpha1.PendingCreation {
		// The first release stored one time for all children.
		entry.Since = *status.MissingSince
	}
	if len(w.pending) < maxPending && !slices.ContainsFunc(w.pending, same) {
		w.pending = append(w.pending, entry)
	}
	return entry.Since.Time
}

// Missing tells whether a child that was asked for is past its grace, and has not appeared.
func (r *Request) Missing(resource Resource, namespace, name string) bool {
	child := objectKey{resource.group(), namespace, name}.String()
	return slices.ContainsFunc(r.parent.status.Common().Pending, func(p v1alpha1.PendingChild) bool {
		return p.Child == child && p.State == v1alpha1.PendingCreation && !r.Now.Before(p.Since.Add(pendingGrace))
	})
}

func (w *walk) recordPending() {
	status := w.parent.status.Common()
	status.Pending, status.MissingSince = w.pending, nil
	for _, entry := range w.pending {
		if entry.State == v1alpha1.PendingCreation && (status.MissingSince == nil || entry.Since.Before(status.MissingSince)) {
			status.MissingSince = &entry.Since
		}
	}
}

// stalledOn names the late children that have the state of the first.
func (w *walk) stalledOn(late []pending) Outcome {
	var names []string
	for _, child := range late {
		if child.state == late[0].state {
			names = append(names, child.String())
		}
	}
	list, look := strings.Join(names, ", "), Kubectl(w.Parent.GetNamespace())+" describe "+w.Ref()
	switch late[0].state {
	case v1alpha1.PendingUpdate:
		return Stalled(v1alpha1.ReasonChildOutdated,
			"davit asked for a change to %s, which did not happen. An admission policy or a quota may refuse it, "+
				"or something else keeps changing it back. Look with: %s", list, look)
	case v1alpha1.PendingDeletion:
		return Stalled(v1alpha1.ReasonChildRemains,
			"davit asked to delete %s, which is still there. An admission policy may refuse that, or a finalizer may hold it. Look with: %s", list, look)
	}
	const causes = "A quota or an admission policy may refuse it, its namespace may be gone, or another object has its name."
	adopt := w.adoptCommand(late[0].key.namespace)
	if adopt == "" || late[0].key.group == Jobs.group() || w.plan.Obstacle != "" {
		return Stalled(v1alpha1.ReasonChildMissing, "Asked for %s, which did not appear. %s Look with: %s", list, causes, look)
	}
	return Stalled(v1alpha1.ReasonChildMissing,
		"Asked for %s, which did not appear. %s The events of `%s` show a refusal. "+
			"After a restore by a tool such as Velero, run `%s`. To adopt other objects of these names, run: %s",
		list, causes, look, w.davitAdopt(), adopt)
}

func (p pending) String() string {
	if p.field == "" {
		return p.key.String()
	}
	return p.key.String() + " (" + p.field + ")"
}

// repair says what Metacontroller is about to put right.
func (p pending) repair() string {
	if p.state == v1alpha1.PendingUpdate {
		return p.String() + " differs from what davit asked for, and is updated."
	}
	return p.String() + " is missing, and is created again."
}
