package bucket

import (
	"cmp"
	"fmt"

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
	v1alpha1.ReasonUnreachable: "its server could not be reached.",
	"":                         "no Job could run, as when the namespace is being deleted or the Secret of the credentials is gone.",
}

// waitsForRevocation tells whether a deletion waits for as long as a Job can try. Otherwise it tries for a limited time.
func waitsForRevocation(b *v1alpha1.Bucket) bool {
	return everIssued(b) && !ofClass(b) && b.Annotations[v1alpha1.AllowDeletionAnnotation] != "true"
}

// revokeKeys begins once no Job is at work that could issue more keys.
func revokeKeys(r *composite.Request, b *v1alpha1.Bucket, stopped composite.Stage, busy bool) revocation {
	deletion := b.Status.Deletion
	limit := task.GiveUp{After: giveUpLimit(b), UnlessStarted: waitsForRevocation(b), At: &deletion.RevokeBy}
	revoked := deletionStage(r, b, revoke(r, b), &deletion.Revocation, limit, busy)
	last := cmp.Or(deletion.Revocation, &v1alpha1.Run{})
	refused := last.Reason == v1alpha1.ReasonUnsupported || last.Reason == v1alpha1.ReasonAccessDenied
	switch {
	case last.Result == v1alpha1.RunSucceeded:
		return revocation{result: " Its keys are revoked."}
	case last.Reason == Kept.Reason:
		return revocation{pending: &composite.Plan{Ready: Kept.Fix}}
	case refused && !everIssued(b):
		return revocation{}
	case busy:
		return revocation{pending: &composite.Plan{Stages: []composite.Stage{stopped}}}
	case revoked.Outcome.Done():
		return revocation{
			result:   " Its keys could not be revoked, and still work.",
			obstacle: obstacles[last.Reason],
		}
	}
	note := fmt.Sprintf("To give up after five more minutes, and leave the keys valid, run: %s annotate buckets.davit.dev/%s %s=true",
		composite.Kubectl(b.Namespace), b.Name, v1alpha1.AllowDeletionAnnotation)
	if deletion.RevokeBy != nil {
		note = fmt.Sprintf("Unless the keys are revoked by %s, they stay valid and the deletion goes on.", timestamp(deletion.RevokeBy.Time))
	}
	return revocation{pending: &composite.Plan{Stages: after(stopped, revoked), Note: note}}
}
