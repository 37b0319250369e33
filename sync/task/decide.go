package task

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const (
	firstRetry = 10 * time.Second
	lastRetry  = 5 * time.Minute
)

// decision is the state of one look at a task.
type decision struct {
	Task
	Want
	r *composite.Request
	// inputs and trigger are hashes of what is asked for now.
	inputs, trigger string
	jobs            []*composite.Observed
	stage           composite.Stage

	// recorded is the run in status, run the latest one, and job its Job if that still exists.
	recorded, run *v1alpha1.Run
	job           *composite.Observed
	state         JobState
	// why is the kind's reason to repeat the latest run, if it has one.
	why string
	// next is the run that this sync starts or waits to start, if there is one.
	next *v1alpha1.Run

	// answered is the name of the Job that was built, if one was.
	answered string
	// running is set while the task's rights are needed.
	running bool
	// replace drops the latest Job though it has not finished.
	replace bool
}

// triggered counts only a new value of the annotation: taking it away runs nothing.
func (d *decision) triggered(last *v1alpha1.Run) bool {
	return d.trigger != "" && d.trigger != last.Trigger && (!d.IgnoreRunAnnotation || last.Result == v1alpha1.RunFailed)
}

func (d *decision) outdated(last *v1alpha1.Run) bool {
	return last.Inputs != d.inputs || d.triggered(last)
}

func (d *decision) live() bool { return d.job != nil && d.run.Result == v1alpha1.RunRunning }

func (d *decision) latest() *v1alpha1.Run { return cmp.Or(d.run, &v1alpha1.Run{}) }

// upToDate tells whether the latest run has succeeded, and nothing calls for another.
func (d *decision) upToDate() bool {
	return d.latest().Result == v1alpha1.RunSucceeded && !d.outdated(d.run) && d.why == ""
}

func (d *decision) mayRun() bool {
	begun := d.run != nil && d.run.Result != v1alpha1.RunSucceeded
	requested := d.Mode == RunOnRequest && (begun || d.triggered(d.latest()))
	return d.Mode == Run || requested || d.upToDate()
}

func (d *decision) decide() {
	d.stage.Children = d.Template.Account.Children(d.r)
	last := d.latest()
	next := v1alpha1.Run{Number: last.Number + 1, Inputs: d.inputs, Trigger: cmp.Or(d.trigger, last.Trigger)}
	if !d.outdated(last) {
		next.Cause, next.Repeats = last.Cause, last.Repeats
	}
	leftToFinish := d.state.Started && !d.Replaceable

	switch live := d.live(); {
	case live && d.job.Terminating():
		d.running = true
		d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s to be deleted.", d.job.Name)
	case live && !d.state.Started && d.podChanged():
		d.replace = true
		d.start(next)
	case live && (!d.outdated(last) || leftToFinish):
		d.await()
	case d.outdated(last):
		d.replace = live
		d.start(next)
	case last.Result == v1alpha1.RunRunning:
		// Its Job was deleted in mid-run, so no result is known.
		next.Failures, next.Reason = last.Failures, last.Reason
		d.start(next)
	case last.Result == v1alpha1.RunFailed:
		d.retry(next)
	case d.why != "":
		d.repeat(next)
	case d.Mode == Run && d.Every > 0:
		d.runPeriodically(next)
	}
	d.stage.Run = d.progress()
}

func (d *decision) pause() {
	d.stage.Keep = observedOf(d.r, d.Template.Account.Children(d.r))
	d.stage.Outcome = d.Paused
	switch {
	case d.live() && d.state.Started:
		d.await()
	case d.live():
		d.replace = true
	}
	if d.running {
		// The grants stay as they are, since the spec that they would be made from may be the reason for the pause.
		d.stage.Children, d.stage.Keep = nil, append(d.stage.Keep, observedOf(d.r, d.grants(d.r))...)
	}
	if !d.Paused.Done() {
		d.stage.Run = d.progress()
	}
}

// deadline returns when the task is given up, or the zero time. It sets that time in status if it is not set.
func (d *decision) deadline() (at time.Time, passed bool) {
	limit := d.GiveUp
	if limit == nil || d.upToDate() {
		return at, false
	}
	if limit.UnlessStarted && d.hasHadAPod() {
		*limit.At = nil
		return at, false
	}
	if *limit.At == nil {
		*limit.At = new(metav1.NewTime(d.r.Now.Add(limit.After)))
	}
	at = (*limit.At).Time
	return at, !d.r.Now.Before(at)
}

// hasHadAPod tells whether the latest Job exists, has started and is not stuck past its deadline.
func (d *decision) hasHadAPod() bool {
	if d.job == nil || d.job.Terminating() {
		return false
	}
	return !d.live() || d.state.Started && d.r.Now.Before(d.Template.OverdueAt(d.job))
}

// progress says how far the run that the annotation asks for has come. A failed attempt ends it, though retries follow.
func (d *decision) progress() composite.RunProgress {
	switch last := d.latest(); {
	case d.trigger == "" || d.IgnoreRunAnnotation:
		return composite.RunServed
	case d.triggered(last):
		return composite.RunOwed
	case last.Failures > 0:
		return composite.RunFailed
	case last.Result == v1alpha1.RunRunning:
		return composite.RunOwed
	}
	return composite.RunServed
}

// finish says what becomes of the observed Jobs and rights.
func (d *decision) finish() composite.Stage {
	for _, job := range d.jobs {
		superseded := job != d.job || d.answered != ""
		switch {
		case job.Name == d.answered:
		case job == d.job && d.replace, superseded && records(d.recorded, job):
			d.stage.Drop = append(d.stage.Drop, job)
		default:
			d.stage.Keep = append(d.stage.Keep, job)
		}
	}
	if !d.running {
		d.stage.Drop = append(d.stage.Drop, observedOf(d.r, d.grants(d.r))...)
	}

	background := d.Background || d.periodic()
	d.stage.Gate, d.stage.Background = !background, background
	if d.Background {
		d.stage.Due = nil
	}
	outcome := &d.stage.Outcome
	switch {
	case outcome.Reason != v1alpha1.ReasonProgressing:
	case background:
		*outcome = composite.Outcome{}.Until(outcome.Recheck)
	case d.Deleting != "":
		outcome.Reason, outcome.Message = v1alpha1.ReasonDeleting, d.Deleting+" "+outcome.Message
	default:
		*outcome = d.withCause(*outcome)
	}
	return d.stage
}

// podHash covers what can keep a pod from starting, whether or not it is among the inputs.
func (d *decision) podHash() string {
	settings, worker := d.r.Settings, d.Template.Pod.Containers[0]
	return composite.Hash(d.Template.Pod.Overrides, cmp.Or(worker.Image, settings.WorkerImage), settings.PullSecrets, settings.OmitUserIDs,
		settings.WorkerResources)
}

func (d *decision) podChanged() bool {
	hash := d.job.Annotation(podAnnotation)
	return hash != "" && hash != d.podHash()
}

// await leaves the running Job as it is. One that is overdue loses its rights, and one that has given them up does not get them back.
func (d *decision) await() {
	outcome := d.Template.unfinished(d.r, d.job, d.state)
	gaveUp := read[SharedReport](d.r, d.Template.Account.Report).RightsEnded == d.job.Name
	if outcome.Reason != v1alpha1.ReasonTimedOut && !gaveUp {
		d.grant()
	}
	if !d.state.Started {
		d.stage.Due = d.jobOf(*d.run, d.job.Name)
	}
	// A retry in the background may run for long, and says nothing of the failure before it.
	if outcome.State == composite.IsWaiting && d.run.Reason != "" && d.run.Inputs == d.inputs && !d.Background {
		outcome = d.retrying(d.run.Reason, d.job.Name).Until(outcome.Recheck)
	}
	d.stage.Outcome = outcome
}

func (d *decision) retry(next v1alpha1.Run) {
	failure := d.Template.failureWith(d.run.Reason)
	if d.state.Result == v1alpha1.RunFailed {
		// Several exit codes can share a reason.
		failure = d.state.Failure
	}
	outcome := d.Template.outcome(d.r, failure, d.run.Job)
	if failure.Remedy == BySpec {
		d.stage.Outcome = outcome
		return
	}
	if at := d.run.Finished().Add(backoff(d.run.Failures)); d.r.Now.Before(at) {
		outcome.Message = "Retrying at " + at.UTC().Format(time.RFC3339) + ". " + outcome.Message
		d.stage.Outcome = outcome.Until(at)
		return
	}
	next.Failures, next.Reason = d.run.Failures, failure.Reason
	d.start(next)
}

// retrying keeps the last failure in view while the next run tries its luck.
func (d *decision) retrying(reason v1alpha1.Reason, job string) composite.Outcome {
	failure := d.Template.failureWith(reason)
	if d.state.Result == v1alpha1.RunFailed && d.state.Failure.Reason == reason {
		failure = d.state.Failure
	}
	outcome := d.Template.outcome(d.r, failure, job)
	outcome.Message = "Retrying now. " + outcome.Message
	return outcome
}

func (d *decision) start(run v1alpha1.Run) {
	d.next = &run
	name := composite.Name(d.r.Parent.GetName(), d.Name, run.Inputs, strconv.Itoa(int(run.Number)))
	// A Job that is refused needs no rights. They follow once it appears, and its worker waits for them.
	if !d.r.Missing(composite.Jobs, d.r.Home(), name) {
		d.grant()
	}
	d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s.", name)
	if run.Reason != "" {
		d.stage.Outcome = d.retrying(run.Reason, name)
	}
	d.stage.Due = d.jobOf(run, name)
	absent := func(child composite.Object) bool {
		observed := d.r.ChildOf(child)
		return observed == nil || observed.Terminating()
	}
	if d.r.Preview || !slices.ContainsFunc(d.stage.Children, absent) {
		d.answered = name
		d.stage.Children = append(d.stage.Children, d.stage.Due)
	}
}

func (d *decision) jobOf(run v1alpha1.Run, name string) *batchv1.Job {
	job := &batchv1.Job{
		ObjectMeta: composite.Meta(d.r.Home(), name, d.Labels, map[string]string{Label: d.Name}),
		Spec:       d.Template.jobSpec(d.r.Settings, d.assignment(d.r)),
	}
	job.Annotations = annotationsOf(run)
	job.Annotations[podAnnotation] = d.podHash()
	return job
}

func (d *decision) grant() {
	d.running = true
	d.stage.Children = append(d.stage.Children, d.grants(d.r)...)
}

// backoff doubles from firstRetry up to lastRetry.
func backoff(failures int32) time.Duration {
	return min(firstRetry<<min(max(failures-1, 0), 10), lastRetry)
}
