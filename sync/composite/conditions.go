package composite

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// maxMessage keeps a message readable, and far below what the CRD refuses.
const maxMessage = 4096

func (r *Request) setConditions(outcome Outcome, ready string) {
	r.parent.status.Common().ObservedGeneration = r.Parent.GetGeneration()
	switch {
	case outcome.Done() && r.finalizing:
		outcome = Waiting(v1alpha1.ReasonDeleting, "%s", cmp.Or(ready, "Nothing is left to do before deletion."))
	case outcome.Done():
		outcome.Reason, outcome.Message = v1alpha1.ReasonReady, ready
	}
	r.SetCondition(v1alpha1.ConditionReady, truth(outcome.Done()), outcome.Reason, outcome.Message)
	abnormal := func(condition string, state State) {
		message := ""
		if outcome.State == state {
			message = outcome.Message
		}
		r.SetCondition(condition, truth(outcome.State == state), outcome.Reason, message)
	}
	abnormal(v1alpha1.ConditionReconciling, IsWaiting)
	abnormal(v1alpha1.ConditionStalled, IsStalled)
}

// SetCondition sets a condition, and moves its time only when its status changes.
// Kinds call it for conditions of their own; the three shared ones follow from the plan.
func (r *Request) SetCondition(condition string, status metav1.ConditionStatus, reason v1alpha1.Reason, message string) {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	meta.SetStatusCondition(&r.parent.status.Common().Conditions, metav1.Condition{
		Type:               condition,
		Status:             status,
		Reason:             string(reason),
		Message:            strings.ToValidUTF8(message, ""),
		ObservedGeneration: r.Parent.GetGeneration(),
		LastTransitionTime: metav1.Time{Time: r.Now},
	})
}

// unanswered tells whether no answer for this parent has been stored yet.
func (r *Request) unanswered() bool {
	return meta.FindStatusCondition(r.parent.status.Common().Conditions, v1alpha1.ConditionReady) == nil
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
