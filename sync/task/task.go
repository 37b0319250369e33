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
)

const (
	firstRetry = 10 * time.Second
	lastRetry  = 5 * time.Minute
)

// Task is a worker that runs until it has succeeded once with the current inputs.
type Task struct {
	// Name is one short word, unique within the kind. It is part of the Jobs' names.
	Name   string
	Worker Worker
	// Inputs are the settings whose change runs the task again. Nothing of the
	// server's belongs here: an upgrade of davit must not repeat a finished Job.
	Inputs []any
	// Labels go on the Job; those of its pod are in Worker.
	Labels map[string]string

	// Account, if set, is made and observed before the first Job.
	Account *Account
	// WhileRunning are further grants to that account, which exist only during a run.
	WhileRunning []Grant
	// Needs are other children to make and observe before the first Job, such as a report.
	Needs []composite.Object

	// ReadOnly lets a running Job be replaced. One that writes is left to finish.
	ReadOnly bool
	// IgnoreRunAnnotation keeps davit.dev/run from repeating the task once it has succeeded.
	IgnoreRunAnnotation bool
	// Undone repeats a task that has succeeded: sync sees that its work is not, or no longer, there.
	Undone bool
}

// Stage decides which Job should exist, and is a gate. It reads the observed record
// of the latest run and brings it up to date from the observed Jobs alone, so the
// record is true whether or not the stage is reached.
func (t Task) Stage(r *composite.Request, record **v1alpha1.Run) composite.Stage {
	d := decision{Task: t, r: r, stage: composite.Stage{Name: t.Name, Gate: true}, inputs: composite.Hash(r.Parent.GetUID(), t.Inputs)}
	if t.Account != nil {
		d.stage.Children = t.Account.Children(r)
		d.Worker.Pod.ServiceAccount = t.Account.ServiceAccount()
	}
	d.stage.Children = append(d.stage.Children, t.Needs...)

	recorded := *record
	d.observe(recorded)
	*record = d.run
	d.decide()

	for _, job := range Jobs(r, t.Name) {
		superseded := job != d.job || d.answered != ""
		switch {
		case job.Name == d.answered:
		case job == d.job && d.replace, superseded && records(recorded, job):
			d.stage.Drop = append(d.stage.Drop, job)
		default:
			d.stage.Keep = append(d.stage.Keep, job)
		}
	}
	if !d.running && t.Account != nil {
		for _, grant := range t.Account.grants(r, t.WhileRunning) {
			if observed := r.ChildOf(grant); observed != nil {
				d.stage.Drop = append(d.stage.Drop, observed)
			}
		}
	}
	return d.stage
}

// records tells whether the stored status has caught up with a Job, which until
// then is the only proof of its run.
func records(recorded *v1alpha1.Run, job *composite.Observed) bool {
	return recorded != nil && (numberOf(job) < recorded.Number || numberOf(job) == recorded.Number && recorded.Result != v1alpha1.RunRunning)
}

// Jobs returns the observed Jobs of a task.
func Jobs(r *composite.Request, task string) []*composite.Observed {
	return slices.DeleteFunc(r.Children(composite.Jobs), func(job *composite.Observed) bool {
		return job.Namespace != r.Home() || job.Label(Label) != task
	})
}

// decision is the state of one call of Stage.
type decision struct {
	Task
	r      *composite.Request
	inputs string
	stage  composite.Stage

	// run is the latest run, and job its Job if that still exists.
	run   *v1alpha1.Run
	job   *composite.Observed
	state JobState

	// answered is the name of the Job that was built, if one was.
	answered string
	running  bool
	// replace drops the latest Job though it has not finished.
	replace bool
}

func (d *decision) observe(recorded *v1alpha1.Run) {
	d.run = recorded
	jobs := Jobs(d.r, d.Name)
	if len(jobs) == 0 {
		return
	}
	// Two Jobs get one number when the spec changes before Metacontroller's cache shows the first.
	rank := func(job *composite.Observed) int64 {
		if job.Annotation(inputsAnnotation) == d.inputs {
			return 2*int64(numberOf(job)) + 1
		}
		return 2 * int64(numberOf(job))
	}
	job := slices.MaxFunc(jobs, func(a, b *composite.Observed) int { return cmp.Compare(rank(a), rank(b)) })
	if recorded != nil && numberOf(job) < recorded.Number {
		return
	}
	d.job, d.state = job, d.Worker.Inspect(job)
	d.run = &v1alpha1.Run{
		Job:      job.Name,
		Number:   numberOf(job),
		Inputs:   job.Annotation(inputsAnnotation),
		Trigger:  job.Annotation(triggerAnnotation),
		Result:   d.state.Result,
		Failures: count(job.Annotation(failuresAnnotation)),
	}
	switch d.state.Result {
	case v1alpha1.RunRunning:
		// As its pod ends, a Job looks for a moment as it did before the pod started.
		d.state.Started = d.state.Started || recorded != nil && recorded.Job == job.Name && recorded.Started
		d.run.Started = d.state.Started
		if d.run.Failures > 0 {
			d.run.Reason = d.failureFor(v1alpha1.Reason(job.Annotation(reasonAnnotation))).Reason
		}
		return
	case v1alpha1.RunFailed:
		d.run.Failures++
		d.run.Reason = d.state.Failure.Reason
	case v1alpha1.RunSucceeded:
		d.run.Failures = 0
	}
	if !d.state.FinishedAt.IsZero() {
		d.run.FinishedAt = &metav1.Time{Time: d.state.FinishedAt}
	}
}

func (d *decision) decide() {
	last := cmp.Or(d.run, &v1alpha1.Run{})
	next := v1alpha1.Run{Number: last.Number + 1, Inputs: d.inputs, Trigger: last.Trigger}
	// Only a new value counts: taking the annotation away runs nothing.
	if value := d.r.Parent.GetAnnotations()[v1alpha1.RunAnnotation]; value != "" {
		next.Trigger = composite.Hash(value)
	}
	triggered := next.Trigger != last.Trigger && (!d.IgnoreRunAnnotation || last.Result == v1alpha1.RunFailed)
	outdated := d.run == nil || last.Inputs != d.inputs || triggered
	live := last.Result == v1alpha1.RunRunning && d.job != nil

	switch {
	case live && d.job.Terminating():
		d.running = true
		d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s to be deleted.", d.job.Name)
	case live && !d.state.Started && d.podChanged():
		d.replace = true
		d.start(next)
	case live && (!outdated || d.state.Started && !d.ReadOnly):
		d.await()
	case outdated:
		d.replace = live
		d.start(next)
	case last.Result == v1alpha1.RunRunning:
		// Its Job was deleted in mid-run, so no result is known.
		next.Failures, next.Reason = last.Failures, last.Reason
		d.start(next)
	case last.Result == v1alpha1.RunFailed:
		d.retry(next)
	case d.Undone:
		d.repeat(next)
	}
}

// repeat pauses first, since Metacontroller's caches may not show the last run's work yet.
func (d *decision) repeat(next v1alpha1.Run) {
	if d.run.FinishedAt != nil {
		if at := d.run.FinishedAt.Add(firstRetry); d.r.Now.Before(at) {
			d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for the work of Job %s to show.", d.run.Job).Until(at)
			return
		}
	}
	d.start(next)
}

// podHash covers what can keep a pod from starting, whether or not it is among the inputs.
func (d *decision) podHash() string {
	settings, worker := d.r.Settings, d.Worker.Pod.Containers[0]
	return composite.Hash(d.Worker.Pod.Overrides, cmp.Or(worker.Image, settings.WorkerImage), settings.PullSecrets, settings.OmitUserIDs)
}

func (d *decision) podChanged() bool {
	hash := d.job.Annotation(podAnnotation)
	return hash != "" && hash != d.podHash()
}

// await leaves the running Job as it is.
func (d *decision) await() {
	d.running = true
	d.grant()
	d.stage.Outcome = d.state.Starting(d.r, d.job)
	if d.stage.Outcome.State == composite.IsWaiting && d.run.Reason != "" && d.run.Inputs == d.inputs {
		d.stage.Outcome = d.retrying(d.run.Reason, d.job.Name).Until(d.stage.Outcome.Recheck)
	}
}

func (d *decision) retry(next v1alpha1.Run) {
	failure := d.failureFor(d.run.Reason)
	outcome := failure.Outcome(d.r.Home(), d.run.Job)
	if failure.Remedy == BySpec {
		d.stage.Outcome = outcome
		return
	}
	if d.run.FinishedAt != nil {
		if at := d.run.FinishedAt.Add(backoff(d.run.Failures)); d.r.Now.Before(at) {
			outcome.Message = "Retrying at " + at.UTC().Format(time.RFC3339) + ". " + outcome.Message
			d.stage.Outcome = outcome.Until(at)
			return
		}
	}
	next.Failures, next.Reason = d.run.Failures, failure.Reason
	d.start(next)
}

// retrying keeps the last failure in view while the next run tries its luck.
func (d *decision) retrying(reason v1alpha1.Reason, job string) composite.Outcome {
	outcome := d.failureFor(reason).Outcome(d.r.Home(), job)
	outcome.Message = "Retrying now. " + outcome.Message
	return outcome
}

func (d *decision) start(run v1alpha1.Run) {
	name := composite.Name(d.r.Parent.GetName(), d.Name, run.Inputs, strconv.Itoa(int(run.Number)))
	d.running = true
	d.grant()
	d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s.", name)
	if run.Reason != "" {
		d.stage.Outcome = d.retrying(run.Reason, name)
	}
	absent := func(child composite.Object) bool {
		observed := d.r.ChildOf(child)
		return observed == nil || observed.Terminating()
	}
	if !d.r.Preview && slices.ContainsFunc(d.stage.Children, absent) {
		return
	}

	job := &batchv1.Job{
		ObjectMeta: composite.Meta(d.r.Home(), name, d.Labels, map[string]string{Label: d.Name}),
		Spec:       d.Worker.JobSpec(d.r.Settings),
	}
	job.Annotations = map[string]string{numberAnnotation: strconv.Itoa(int(run.Number)), inputsAnnotation: run.Inputs, podAnnotation: d.podHash()}
	if run.Trigger != "" {
		job.Annotations[triggerAnnotation] = run.Trigger
	}
	if run.Failures > 0 {
		job.Annotations[failuresAnnotation] = strconv.Itoa(int(run.Failures))
		job.Annotations[reasonAnnotation] = string(run.Reason)
	}
	d.answered = name
	d.stage.Children = append(d.stage.Children, job)
}

func (d *decision) grant() {
	if d.Account != nil {
		d.stage.Children = append(d.stage.Children, d.Account.grants(d.r, d.WhileRunning)...)
	}
}

func (d *decision) failureFor(reason v1alpha1.Reason) Failure {
	if d.state.Result == v1alpha1.RunFailed && d.state.Failure.Reason == reason {
		return d.state.Failure
	}
	return d.Worker.failure(func(f Failure) bool { return f.Reason == reason })
}

// backoff doubles from firstRetry up to lastRetry.
func backoff(failures int32) time.Duration {
	return min(firstRetry<<min(max(failures-1, 0), 10), lastRetry)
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
