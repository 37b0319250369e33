package bucket

import (
	"cmp"
	"slices"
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

func cronJobName(b *v1alpha1.Bucket) string { return composite.NameWithin(52, b.Name, cronJobSuffix) }

// interval is verifyEvery, or 0 if that is absent or no duration.
func interval(spec v1alpha1.BucketSpec) time.Duration {
	every, _ := time.ParseDuration(spec.VerifyEvery)
	return every
}

// cronJob counts from its own creation, which spreads many Buckets over the interval.
func cronJob(r *composite.Request, b *v1alpha1.Bucket, worker task.Worker, every time.Duration, suspend bool) *batchv1.CronJob {
	job := worker.CronJob(r, cronJobSuffix, "@every "+every.String(), uidLabels(b))
	job.Spec.Suspend = &suspend
	return job
}

// schedule is the stage of the CronJob. That first appears once the Bucket's own
// Job has succeeded, and rests whenever that Job runs or is being retried.
func schedule(r *composite.Request, b *v1alpha1.Bucket, worker task.Worker, ensured, verified composite.Outcome) composite.Stage {
	stage := composite.Stage{Name: "schedule"}
	observed, every := r.Children(composite.CronJobs), interval(b.Spec)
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
func pause(r *composite.Request, b *v1alpha1.Bucket, worker task.Worker, ensured composite.Outcome) composite.Stage {
	stage := composite.Stage{Name: "pause", Gate: true}
	if ensured.Done() {
		return stage
	}
	for _, observed := range r.Children(composite.CronJobs) {
		var live batchv1.CronJob
		if observed.Decode(&live); live.Spec.Suspend == nil || !*live.Spec.Suspend {
			stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for CronJob %s to stop.", observed.Name)
		}
	}
	for _, job := range verifyJobs(r, b) {
		state, overdue := worker.Inspect(job), overdueAt(job, worker)
		// A Job that cannot start must not hold back the spec that mends it.
		if starting := state.Starting(r, job); state.Result == v1alpha1.RunRunning && starting.State != composite.IsStalled && r.Now.Before(overdue) {
			stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s to finish.", job.Name).Until(cmp.Or(starting.Recheck, overdue))
		}
	}
	return stage
}

// verifyJobs are the Jobs that the CronJob started, oldest first.
func verifyJobs(r *composite.Request, b *v1alpha1.Bucket) []*composite.Observed {
	jobs := slices.DeleteFunc(r.AllRelated(composite.Jobs), func(job *composite.Observed) bool {
		kind, name, _ := job.Controller()
		return job.Namespace != b.Namespace || job.Label(uidLabel) != string(b.UID) || kind != "CronJob" || name != cronJobName(b)
	})
	slices.SortStableFunc(jobs, func(a, b *composite.Observed) int { return a.Created().Compare(b.Created()) })
	return jobs
}

// lastVerification is the outcome of the CronJob's latest finished run. Runs from
// before the Bucket's own Job succeeded are out of date, and do not count.
func lastVerification(r *composite.Request, b *v1alpha1.Bucket, worker task.Worker) composite.Outcome {
	var outcome composite.Outcome
	run := b.Status.Run
	if b.Spec.VerifyEvery == "" || run == nil || run.FinishedAt == nil {
		return outcome
	}
	for _, job := range verifyJobs(r, b) {
		if job.Created().Before(run.FinishedAt.Time) {
			continue
		}
		switch state := worker.Inspect(job); state.Result {
		case v1alpha1.RunSucceeded:
			outcome = composite.Outcome{}
		case v1alpha1.RunFailed:
			outcome = state.Failure.Outcome(b.Namespace, job.Name)
		case v1alpha1.RunRunning:
			if starting := state.Starting(r, job); starting.State == composite.IsStalled {
				outcome = starting
			} else {
				outcome = outcome.Until(starting.Recheck)
			}
		}
	}
	return outcome
}
