package bucket

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// revocation is how far revoking the keys has come.
type revocation struct {
	// pending is the plan for as long as it goes on.
	pending *composite.Plan
	// result is a sentence for the last message.
	result string
	// obstacle says why no Job got through to the server, if none did. Then none is tried for the bucket either.
	obstacle string
}

// obstacles are by the reason of the last run. A Job that never started has none.
var obstacles = map[v1alpha1.Reason]string{
	v1alpha1.ReasonUnreachable:    "its server could not be reached.",
	v1alpha1.ReasonKeysOutOfReach: "it is on another server or account.",
	"":                            "no Job could run, as when the namespace is being deleted or the Secret of the credentials is gone.",
}

// keysInDoubt tells whether the spec's server and account have yet to show that they know the keys.
func keysInDoubt(b *v1alpha1.Bucket) bool {
	refused := b.Status.Run != nil && b.Status.Run.Reason == v1alpha1.ReasonKeysOutOfReach
	record := recordOf(b)
	if record.Endpoint != endpoint(b) {
		return refused || everIssued(b)
	}
	// Once the record has the keys, the worker asks for each.
	return record.KeysOf != string(b.UID) && (refused || everIssued(b) && record.EarlierKeys)
}

func mayLeaveKeys(b *v1alpha1.Bucket) bool {
	return b.Annotations[v1alpha1.AllowDeletionAnnotation] == "true"
}

// revokeKeys begins once no Job is at work that could issue more keys.
func revokeKeys(r *composite.Request, b *v1alpha1.Bucket, stopped composite.Stage, busy bool) revocation {
	deletion := b.Status.Deletion
	// In a namespace that is being deleted no Job can run again. Admission asks for consent before that.
	namespace := r.Related(composite.Namespaces, "", b.Namespace)
	// The record also knows of keys that status has not yet shown, or has lost.
	issued := everIssued(b) || slices.Contains(recordOf(b).Applied, AppliedAccess)
	waits := issued && !mayLeaveKeys(b) && (namespace == nil || !namespace.Terminating())
	limit := task.GiveUp{After: giveUpLimit(b), At: &deletion.RevokeBy}
	revoked := deletionStage(r, b, revoke(r, b), &deletion.Revocation, limit, busy || waits)
	last := cmp.Or(deletion.Revocation, &v1alpha1.Run{})
	refused := last.Reason == v1alpha1.ReasonUnsupported || last.Reason == v1alpha1.ReasonAccessDenied
	switch {
	case last.Result == v1alpha1.RunSucceeded:
		return revocation{result: " Its keys are revoked."}
	case last.Reason == Kept.Reason:
		return revocation{pending: &composite.Plan{Ready: Kept.Fix}}
	case refused && !issued:
		return revocation{}
	case busy:
		return revocation{pending: &composite.Plan{Stages: []composite.Stage{stopped}}}
	case revoked.Outcome.Done():
		return revocation{
			result:   " Its keys could not be revoked, and still work.",
			obstacle: obstacles[last.Reason],
		}
	}
	note := fmt.Sprintf("To let the deletion go on and leave the keys valid, give %s the annotation %s=true.", parentRef(b), v1alpha1.AllowDeletionAnnotation)
	if deletion.RevokeBy != nil {
		note = fmt.Sprintf("Unless the keys are revoked by %s, they stay valid and the deletion goes on.", timestamp(deletion.RevokeBy.Time))
	}
	return revocation{pending: &composite.Plan{Stages: after(stopped, revoked), Note: note}}
}
