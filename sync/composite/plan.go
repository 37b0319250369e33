package composite

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// Plan is a kind's answer: its stages, in order.
//
// A stage is answered once all before it are done. One that was reached, as an
// observed child of it shows, stays answered when an earlier stage turns unready,
// unless that one is a Gate. Observed children that no stage names are kept while
// any stage is held back, and all through finalize; otherwise they are deleted.
type Plan struct {
	Stages []Stage
	// Namespaces that a cluster-scoped parent may have children in, beside davit's own.
	Namespaces []string
	// Ready is the message of the Ready condition once all stages are done.
	Ready string
	// ReadyReason, if set, is that condition's reason in place of Ready.
	ReadyReason v1alpha1.Reason
	// Note goes before the message for as long as a stage is not done.
	Note string
	// Obstacle, if set, names something that the kind suspects of refusing children or pods. It
	// goes before the message when one does not appear, change or go.
	Obstacle string
	// Conclude, if set, is called last, to fill status fields that follow from the verdict.
	Conclude func(Verdict)

	refusal *Outcome
}

// Refuse is the plan for a parent that cannot be served: it stalls and keeps every child.
func Refuse(reason v1alpha1.Reason, format string, args ...any) Plan {
	outcome := Stalled(reason, format, args...)
	return Plan{refusal: &outcome}
}

// Invalid refuses a spec. The error names the field and the fix.
func Invalid(err error) Plan { return Refuse(v1alpha1.ReasonInvalidSpec, "%v", err) }

// RefusalError is what Preview gives for a parent that sync would refuse.
type RefusalError struct{ Outcome Outcome }

func (e *RefusalError) Error() string { return e.Outcome.Message }

// Stage is a set of children that are answered together, except that a binding or a pod
// waits for its role and its account. It is done when all of them are observed as they
// were asked for, its Deployments and StatefulSets are rolled out, and its own Outcome is done.
type Stage struct {
	Name     string
	Children []Object
	// Keep are observed children to answer as they are.
	Keep []*Observed
	// Drop are observed children to delete. Ready waits for that, but later stages do not; see Remove.
	Drop    []*Observed
	Outcome Outcome
	// Gate holds all later stages as they are until this one is done.
	Gate bool
	// Background keeps Ready true while the stage's children come and go, unless one is overdue.
	Background bool
	// Hint is added to the message when a workload of this stage does not become ready.
	Hint string
	// Run says how far the stage has come with the present value of davit.dev/run.
	Run RunProgress
	// Due is the Job that the stage waits for, while no pod of it has started. It may not exist yet.
	Due *batchv1.Job
}

// RunProgress is how far a stage has come with the run that the user asked for.
type RunProgress int

// The progress of a run.
const (
	// RunServed also holds for a stage that has nothing to run.
	RunServed RunProgress = iota
	RunOwed
	// RunFailed ends the request, since later stages cannot serve it.
	RunFailed
)

// Remove is a stage that deletes children and waits until they are gone.
func Remove(name string, children ...*Observed) Stage {
	stage := Stage{Name: name, Gate: true}
	for _, child := range children {
		if child != nil {
			stage.Drop = append(stage.Drop, child)
		}
	}
	if len(stage.Drop) > 0 {
		stage.Outcome = Waiting(v1alpha1.ReasonDeleting, "Waiting for %s to be deleted.", stage.Drop[0])
	}
	return stage
}

// State is how far a stage, or a parent, has come.
type State int

// The states. The zero Outcome is done.
const (
	IsDone State = iota
	IsWaiting
	IsStalled
)

// Outcome is a state with its explanation.
type Outcome struct {
	State   State
	Reason  v1alpha1.Reason
	Message string
	// Recheck is when the outcome changes with no event, if it does.
	Recheck time.Time
}

// Waiting is the outcome of a stage that needs time.
func Waiting(reason v1alpha1.Reason, format string, args ...any) Outcome {
	return Outcome{State: IsWaiting, Reason: reason, Message: oneLine(fmt.Sprintf(format, args...))}
}

// Stalled is the outcome of a stage that needs the user. The message names the fix.
func Stalled(reason v1alpha1.Reason, format string, args ...any) Outcome {
	return Outcome{State: IsStalled, Reason: reason, Message: oneLine(fmt.Sprintf(format, args...))}
}

// Until returns the outcome with a time at which to sync again.
func (o Outcome) Until(recheck time.Time) Outcome {
	o.Recheck = recheck
	return o
}

// NoLaterThan is Until, unless the outcome has an earlier time. The zero time changes nothing.
func (o Outcome) NoLaterThan(recheck time.Time) Outcome { return o.or(Outcome{}.Until(recheck)) }

// Done tells whether nothing is left to wait for.
func (o Outcome) Done() bool { return o.State == IsDone }

// or returns the graver outcome, the receiver if they are level, with the earlier recheck.
func (o Outcome) or(other Outcome) Outcome {
	recheck := o.Recheck
	if recheck.IsZero() || !other.Recheck.IsZero() && other.Recheck.Before(recheck) {
		recheck = other.Recheck
	}
	if other.State > o.State {
		o = other
	}
	return o.Until(recheck)
}

// Verdict is the outcome of a whole plan.
type Verdict struct {
	Outcome
	// Stage is the name of the stage that the outcome comes from; empty when all
	// are done or the parent is refused.
	Stage string
}
