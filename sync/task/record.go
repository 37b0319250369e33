package task

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// A Job carries all that status says of its run, since status can be lost.
const (
	// Label holds the name of a Job's task.
	Label = v1alpha1.Group + "/task"

	numberAnnotation   = v1alpha1.Group + "/run-number"
	inputsAnnotation   = v1alpha1.Group + "/inputs"
	podAnnotation      = v1alpha1.Group + "/pod"
	triggerAnnotation  = v1alpha1.Group + "/trigger"
	failuresAnnotation = v1alpha1.Group + "/earlier-failures"
	reasonAnnotation   = v1alpha1.Group + "/earlier-reason"
	causeAnnotation    = v1alpha1.Group + "/cause"
	repeatsAnnotation  = v1alpha1.Group + "/repeats"
	periodicAnnotation = v1alpha1.Group + "/periodic"
)

// cacheLag is how long Metacontroller may go on acting on a spec that has been replaced.
const cacheLag = 10 * time.Second

// observe finds the latest run, in the stored record or in the Jobs.
func (t Task) observe(r *composite.Request, recorded *v1alpha1.Run, want Want) *decision {
	d := &decision{
		Task:     t,
		Want:     want,
		r:        r,
		recorded: recorded,
		run:      recorded,
		jobs:     Jobs(r, t.Name),
		inputs:   composite.Hash(r.Parent.GetUID(), t.Inputs),
		stage:    composite.Stage{Name: t.Name},
	}
	if value := r.Parent.GetAnnotations()[v1alpha1.RunAnnotation]; value != "" {
		d.trigger = composite.Hash(value)
	}
	if jobs := slices.DeleteFunc(slices.Clone(d.jobs), func(job *composite.Observed) bool { return !d.counts(job) }); len(jobs) > 0 {
		d.readLatest(jobs)
	}
	d.why = d.whyRepeat(d.run)
	return d
}

func (d *decision) readLatest(jobs []*composite.Observed) {
	// Two Jobs get one number when the spec changes before Metacontroller's cache shows the first.
	rank := func(job *composite.Observed) int64 {
		if job.Annotation(inputsAnnotation) == d.inputs {
			return 2*int64(numberOf(job)) + 1
		}
		return 2 * int64(numberOf(job))
	}
	d.job = slices.MaxFunc(jobs, func(a, b *composite.Observed) int { return cmp.Compare(rank(a), rank(b)) })
	d.state = d.Template.Inspect(d.job)
	d.run = d.runOfJob()
}

// counts tells whether a Job may change the record. Whoever can write Jobs can forge one, and
// must not reopen a run that has ended: that would grant its rights again, and repeat its work.
func (d *decision) counts(job *composite.Observed) bool {
	recorded, number := d.recorded, numberOf(job)
	switch {
	case recorded == nil:
		return true
	case number < recorded.Number:
		return false
	case recorded.Result == v1alpha1.RunRunning:
		return true
	case job.Name == recorded.Job:
		state := d.Template.Inspect(job)
		return state.Result == recorded.Result && state.Failure.Reason == recorded.Reason
	}
	retried := recorded.Result == v1alpha1.RunFailed && d.Template.failureWith(recorded.Reason).Remedy != BySpec
	// The spec may have changed and changed back since the record was stored. Such a Job is as old as that last change.
	otherSpec := d.r.Parent.GetGeneration() > 1 && job.Annotation(inputsAnnotation) != recorded.Inputs &&
		job.Created().Before(d.r.Changed().Add(cacheLag))
	// Only administrators can write Jobs in davit's namespace, and there a repeat may have been due a moment ago.
	trusted := d.r.Parent.GetNamespace() == ""
	repeated := d.whyRepeat(recorded) != "" || d.periodOver(recorded)
	return retried || repeated || d.outdated(recorded) || otherSpec || trusted
}

// annotationsOf is the reverse of runOfJob.
func annotationsOf(run v1alpha1.Run) map[string]string {
	annotations := map[string]string{numberAnnotation: strconv.Itoa(int(run.Number)), inputsAnnotation: run.Inputs}
	if run.Trigger != "" {
		annotations[triggerAnnotation] = run.Trigger
	}
	if run.Failures > 0 {
		annotations[failuresAnnotation] = strconv.Itoa(int(run.Failures))
		annotations[reasonAnnotation] = string(run.Reason)
	}
	if run.Repeats > 0 {
		annotations[repeatsAnnotation] = strconv.Itoa(int(run.Repeats))
		annotations[causeAnnotation] = run.Cause
	}
	if run.Periodic {
		annotations[periodicAnnotation] = "true"
	}
	return annotations
}

func (d *decision) runOfJob() *v1alpha1.Run {
	job := d.job
	run := &v1alpha1.Run{
		Job:      job.Name,
		Number:   numberOf(job),
		Inputs:   job.Annotation(inputsAnnotation),
		Trigger:  job.Annotation(triggerAnnotation),
		Result:   d.state.Result,
		Failures: count(job.Annotation(failuresAnnotation)),
		Cause:    cause(job.Annotation(causeAnnotation)),
		Repeats:  count(job.Annotation(repeatsAnnotation)),
		Periodic: job.Annotation(periodicAnnotation) != "",
	}
	sameJob := d.recorded != nil && d.recorded.Job == job.Name
	switch {
	case sameJob && d.recorded.Result != v1alpha1.RunRunning:
		return d.recorded
	case d.state.Result == v1alpha1.RunRunning:
		// As its pod ends, a Job looks for a moment as it did before the pod started.
		d.state.Started = d.state.Started || sameJob && d.recorded.Started
		run.Started = d.state.Started
		if run.Failures > 0 {
			run.Reason = d.Template.failureWith(v1alpha1.Reason(job.Annotation(reasonAnnotation))).Reason
		}
	case d.state.Result == v1alpha1.RunFailed:
		run.Failures++
		run.Reason = d.state.Failure.Reason
	default:
		run.Failures = 0
	}
	if !d.state.FinishedAt.IsZero() {
		run.FinishedAt = &metav1.Time{Time: d.state.FinishedAt}
	}
	return run
}

// ranLocally returns the record of the run that is due, if `davit run --local` has done its work.
func (d *decision) ranLocally() *v1alpha1.Run {
	done := strings.Split(d.r.Parent.GetAnnotations()[v1alpha1.RanLocallyAnnotation], ",")
	if d.stage.Due == nil || !d.r.Kind().Cluster || !slices.Contains(done, d.stage.Due.Name) {
		return nil
	}
	run := *cmp.Or(d.next, d.run)
	run.Job, run.Result, run.FinishedAt = d.stage.Due.Name, v1alpha1.RunSucceeded, &metav1.Time{Time: d.r.Now}
	run.Failures, run.Reason = 0, ""
	return &run
}

// records tells whether the stored status has caught up with a Job, which until
// then is the only proof of its run.
func records(recorded *v1alpha1.Run, job *composite.Observed) bool {
	return recorded != nil && (numberOf(job) < recorded.Number || numberOf(job) == recorded.Number && recorded.Result != v1alpha1.RunRunning)
}

func numberOf(job *composite.Observed) int32 { return count(job.Annotation(numberAnnotation)) }

// count reads a counter, with room left to add to it. Text that is none counts as 0.
func count(text string) int32 {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0
	}
	return int32(n)
}
