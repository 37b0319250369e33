package composite

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// maxMessage keeps a message readable, and far below what the CRD refuses.
const maxMessage = 4096

// refusals are the reasons that admission can cause, unseen by sync.
var refusals = []v1alpha1.Reason{
	v1alpha1.ReasonChildMissing, v1alpha1.ReasonChildOutdated, v1alpha1.ReasonChildRemains, v1alpha1.ReasonPodNotStarted, v1alpha1.ReasonTimedOut,
}

func (w *walk) setConditions() {
	w.parent.status.Common().ObservedGeneration = w.Parent.GetGeneration()
	outcome := w.verdict.Outcome
	switch {
	case outcome.Done() && w.finalizing:
		outcome = Waiting(v1alpha1.ReasonDeleting, "%s", cmp.Or(w.plan.Ready, "Nothing is left to do before deletion."))
	case outcome.Done():
		outcome.Reason, outcome.Message = cmp.Or(w.plan.ReadyReason, v1alpha1.ReasonReady), oneLine(w.plan.Ready)
	case w.plan.Obstacle != "" && slices.Contains(refusals, outcome.Reason):
		outcome.Message = w.plan.Obstacle + " " + outcome.Message
	case w.plan.Note != "":
		outcome.Message = w.plan.Note + " " + outcome.Message
	}
	w.recordHistory(outcome)
	w.SetCondition(v1alpha1.ConditionReady, truth(outcome.Done()), outcome.Reason, outcome.Message)
	abnormal := func(condition string, state State) {
		message := ""
		if outcome.State == state {
			message = outcome.Message
		}
		w.SetCondition(condition, truth(outcome.State == state), outcome.Reason, message)
	}
	abnormal(v1alpha1.ConditionReconciling, IsWaiting)
	abnormal(v1alpha1.ConditionStalled, IsStalled)
}

// SetCondition sets a condition, and moves its time only when its status changes.
// Kinds call it for conditions of their own; the three shared ones follow from the plan.
func (r *Request) SetCondition(condition string, status metav1.ConditionStatus, reason v1alpha1.Reason, message string) {
	meta.SetStatusCondition(&r.parent.status.Common().Conditions, metav1.Condition{
		Type:               condition,
		Status:             status,
		Reason:             string(reason),
		Message:            shorten(Printable(message), maxMessage),
		ObservedGeneration: r.Parent.GetGeneration(),
		LastTransitionTime: metav1.Time{Time: r.Now},
	})
}

// RemoveCondition removes one of a kind's own conditions.
func (r *Request) RemoveCondition(condition string) {
	meta.RemoveStatusCondition(&r.parent.status.Common().Conditions, condition)
}

// unreadySince is when the parent last stopped being ready, or now if it still is.
func (r *Request) unreadySince() time.Time {
	ready := meta.FindStatusCondition(r.parent.status.Common().Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return r.Now
	}
	return ready.LastTransitionTime.Time
}

func truth(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
