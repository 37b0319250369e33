package bucket

import (
	"cmp"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

const (
	cronJobSuffix = "bucket-verify"
	// retryEvery replaces a longer verifyEvery while the latest run has failed.
	retryEvery = 5 * time.Minute
)

// verifications are the CronJob's runs. Those from before the last good check are out of date.
func verifications(b *v1alpha1.Bucket, worker task.Template) task.Schedule {
	return task.Schedule{Template: worker, Suffix: cronJobSuffix, Since: lastCheck(b)}
}

// lastCheck is when a run last succeeded, or the zero time.
func lastCheck(b *v1alpha1.Bucket) time.Time {
	own := b.Status.Run.SucceededAt()
	if last := b.Status.LastCheck; last != nil && last.After(own) {
		return last.Time
	}
	return own
}

// verified returns the outcome of the latest verification, and brings status.lastCheck up to date.
func verified(r *composite.Request, b *v1alpha1.Bucket, worker task.Template) composite.Outcome {
	judged := task.Judgement{LastSuccess: lastCheck(b)}
	if b.Spec.VerifyEvery != "" && !b.Status.Run.SucceededAt().IsZero() {
		judged = verifications(b, worker).Judge(r, &b.Status.LastFailure)
	}
	b.Status.LastCheck = optionalTime(judged.LastSuccess)
	return judged.Outcome
}

// interval is verifyEvery, or 0 if that is absent or no duration.
func interval(spec v1alpha1.BucketSpec) time.Duration {
	every, _ := time.ParseDuration(spec.VerifyEvery)
	return every
}

// cronJob counts from its own creation, which spreads many Buckets over the interval.
func cronJob(r *composite.Request, b *v1alpha1.Bucket, worker task.Template, every time.Duration, suspend bool) *batchv1.CronJob {
	job := worker.CronJob(r, cronJobSuffix, "@every "+every.String(), uidLabels(b))
	job.Spec.Suspend = &suspend
	return job
}

// schedule is the stage of the CronJob. That first appears once the Bucket's own
// Job has succeeded, and rests whenever that Job runs or is being retried.
func schedule(r *composite.Request, b *v1alpha1.Bucket, worker task.Template, ensured, verified composite.Outcome) composite.Stage {
	stage := composite.Stage{Name: "schedule"}
	observed, every := ownChildren(r, composite.CronJobs), interval(b.Spec)
	due := ensured.Done() || r.Preview
	switch {
	case every == 0:
		stage.Drop = observed
	case due || len(observed) > 0:
		if !verified.Done() {
			every = min(every, retryEvery)
		}
		stage.Children = []composite.Object{cronJob(r, b, worker, every, !due)}
	}
	return stage
}

// pause is the gate that holds the Bucket's own Job until the CronJob rests. A
// verification with the earlier settings could otherwise write last.
func pause(r *composite.Request, b *v1alpha1.Bucket, worker task.Template, ensured composite.Outcome) composite.Stage {
	stage := composite.Stage{Name: "pause", Gate: true}
	if ensured.Done() {
		return stage
	}
	for _, observed := range ownChildren(r, composite.CronJobs) {
		var live batchv1.CronJobSpec
		observed.DecodeSpec(&live)
		if live.Suspend == nil || !*live.Suspend {
			stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for CronJob %s to stop.", observed.Name)
		}
	}
	for _, job := range verifications(b, worker).Jobs(r) {
		if working, until := atWork(r, worker, job); working && r.Now.Before(worker.OverdueAt(job)) {
			stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s to finish.", job.Name).Until(until)
		}
	}
	return stage
}

// atWork tells whether a Job may still write to the bucket, and when to ask again.
// One that cannot start is not at work: it must not hold back the spec that mends it.
func atWork(r *composite.Request, worker task.Template, job *composite.Observed) (bool, time.Time) {
	state := worker.Inspect(job)
	starting := state.Starting(r, job)
	return state.Result == v1alpha1.RunRunning && starting.State != composite.IsStalled, cmp.Or(starting.Recheck, worker.OverdueAt(job))
}
