package bucket

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// giveUpAfter is how long a deletion whose Job cannot run holds the finalizer.
	giveUpAfter = 5 * time.Minute
	// retainedShownFor is how long status says why a bucket is retained, before the resource goes.
	retainedShownFor = 30 * time.Second
)

// giveUpLimit is longer for a binding, which holds no namespace and no credentials that someone is waiting to delete.
func giveUpLimit(b *v1alpha1.Bucket) time.Duration {
	if ofClass(b) && !mayLeaveKeys(b) {
		return 30 * 24 * time.Hour
	}
	return giveUpAfter
}

// deletes tells whether the resource is being deleted, and asks that its bucket is too.
func deletes(b *v1alpha1.Bucket) bool { return b.DeletionTimestamp != nil && asksForDeletion(b) }

func asksForDeletion(b *v1alpha1.Bucket) bool {
	return b.Spec.DeletionPolicy == v1alpha1.BucketDelete || b.Spec.DeletionPolicy == v1alpha1.BucketDeleteIfEmpty
}

// revokes tells whether the resource is being deleted, and may have keys.
func revokes(b *v1alpha1.Bucket) bool { return b.DeletionTimestamp != nil && mayHaveKeys(b) }

func finalize(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
	const retained = "The bucket is retained."
	const mayBeOrphaning = "The bucket is retained: the resource was deleted while davit or Metacontroller was down, so davit cannot tell whether --cascade=orphan was used."
	readReport(r, b)
	if !deletes(b) && !revokes(b) && !recordOf(b).Spare {
		return composite.Plan{Ready: retained}
	}
	// Remember how the resource was deleted. The signs of that are in its children, and the Jobs that follow are children too.
	cascade := r.Cascade()
	if b.Status.Deletion == nil {
		b.Status.Deletion = &v1alpha1.BucketDeletion{Since: metav1.NewTime(r.Now), MayBeOrphaning: cascade == composite.CascadeUnknown}
	}
	if cascade == composite.CascadeOrphan {
		b.Status.Deletion.Orphaning = true
	}
	switch {
	case b.Status.Deletion.Orphaning:
		return deleteSpare(r, b, "The bucket is retained: the resource was deleted with --cascade=orphan.")
	case !deletes(b) && !revokes(b):
		return deleteSpare(r, b, retained)
	case b.Status.Deletion.MayBeOrphaning && !revokes(b):
		return deleteSpare(r, b, mayBeOrphaning)
	}
	stopped, busy := stop(r, b)

	var keys revocation
	if revokes(b) {
		keys = revokeKeys(r, b, stopped, busy)
	}
	var plan composite.Plan
	switch {
	case keys.pending != nil:
		return *keys.pending
	case !deletes(b):
		plan.Ready = retained
	case b.Status.Deletion.MayBeOrphaning:
		plan.Ready = mayBeOrphaning
	case keys.obstacle != "":
		plan.Ready = "The bucket is retained: " + keys.obstacle
	default:
		plan = deleteBucket(r, b, stopped, busy)
	}
	plan.Ready += keys.result
	return plan
}

// deletionStage runs a task of the deletion, unless the spec shows no way to the server. The time
// to give up does not count while the task waits, as it does for an earlier Job that is at work.
func deletionStage(r *composite.Request, b *v1alpha1.Bucket, t task.Task, record **v1alpha1.Run, limit task.GiveUp, waits bool) composite.Stage {
	var want task.Want
	if waits {
		*limit.At = nil
	} else {
		want.GiveUp = &limit
	}
	if err := pod.Error(validateConnection(b.Spec), pod.Validate(b.Spec.Pod)); err != nil {
		want.Mode, want.Paused = task.Pause, composite.Stalled(v1alpha1.ReasonInvalidSpec, "%v", err)
	}
	return t.Stage(r, record, want)
}

// after puts a task's stage behind the stop. Its deadline goes first, since the stop can hold the stage back.
func after(stopped, stage composite.Stage) []composite.Stage {
	return []composite.Stage{{Name: "deadline", Outcome: composite.Outcome{}.Until(stage.Outcome.Recheck)}, stopped, stage}
}

func deleteBucket(r *composite.Request, b *v1alpha1.Bucket, stopped composite.Stage, busy bool) composite.Plan {
	deletion := b.Status.Deletion
	limit := task.GiveUp{After: giveUpLimit(b), UnlessStarted: true, At: &deletion.GiveUpAt}
	deleted := deletionStage(r, b, remove(r, b), &deletion.Run, limit, busy)
	note := "To keep the bucket and end the deletion, set spec.deletionPolicy to Retain."
	switch {
	case deleted.Outcome.Done() && deletion.Run.SucceededAt().IsZero():
		return composite.Plan{Ready: "The bucket is retained: the Job that deletes it could not run."}
	case deleted.Outcome.Done():
		return composite.Plan{Ready: "The bucket is deleted."}
	case deleted.Outcome.Reason == v1alpha1.ReasonBucketRetained && deletion.Run.FinishedAt != nil:
		return retain(r, deleted.Outcome.Message, deletion.Run.FinishedAt.Add(retainedShownFor))
	case deletion.GiveUpAt != nil:
		note = fmt.Sprintf("Unless the Job that deletes the bucket starts by %s, the bucket is retained.", timestamp(deletion.GiveUpAt.Time))
	}
	return composite.Plan{Stages: after(stopped, deleted), Note: note}
}

// stop is the stage that ends all that could create the bucket or keys again, and tells
// whether a Job is still at work. Such a Job is left to finish: once it is
// deleted, nothing shows whether its pod still runs. One that is overdue holds
// the deletion too, but the finalizer only if there are keys.
func stop(r *composite.Request, b *v1alpha1.Bucket) (stage composite.Stage, busy bool) {
	worker, cronJobs := ensureTemplate(r, b, Verification), ownChildren(r, composite.CronJobs)
	own := task.Jobs(r, ensureTask)
	var stuck []*composite.Observed
	for _, job := range slices.Concat(own, verifications(b, worker).Jobs(r)) {
		if working, until := atWork(r, worker, job); working {
			stage = composite.Stage{Name: "stop", Gate: true}
			stage.Outcome = composite.Waiting(v1alpha1.ReasonDeleting, "Waiting for Job %s to finish.", job.Name)
			if busy = r.Now.Before(worker.OverdueAt(job)); busy {
				stage.Outcome.Recheck = until
			}
			if len(cronJobs) > 0 && validate(b.Spec) == nil {
				stage.Children = []composite.Object{cronJob(r, b, worker, max(interval(b.Spec), time.Minute), true)}
			}
			return stage, busy
		}
		if slices.Contains(own, job) && worker.Inspect(job).Result == v1alpha1.RunRunning {
			stuck = append(stuck, job)
		}
	}
	return composite.Remove("stop", slices.Concat(cronJobs, stuck)...), false
}

// retain lets the resource go once status has shown the reason for a while.
func retain(r *composite.Request, why string, until time.Time) composite.Plan {
	if !r.Now.Before(until) {
		return composite.Plan{Ready: why}
	}
	return composite.Plan{Stages: []composite.Stage{
		{Name: "notice", Outcome: composite.Waiting(v1alpha1.ReasonBucketRetained, "%s", why).Until(until)},
	}}
}
