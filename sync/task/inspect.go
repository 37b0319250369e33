package task

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const (
	// overdueAfter is how long after its deadline a Job may take to end.
	overdueAfter = 2 * time.Minute

	// sidecarCause looks the same from a Job's status as a pod that does not start: it is active, and not ready.
	sidecarCause = "Or the worker has finished, and an injected sidecar keeps its pod alive: turn injection off with spec.pod."
)

// timedOut is a Job that passed its deadline. It has no exit code of its own.
var timedOut = Failure{
	Reason: v1alpha1.ReasonTimedOut, Remedy: ByUser,
	Fix: "The worker did not finish in time, or its pod never started. " + composite.StartCauses + " " + sidecarCause,
}

// The Job controller gives the exit code only in its message.
var exitCodePattern = regexp.MustCompile(`exit code (\d+)`)

// JobState is what an observed Job says of its run.
type JobState struct {
	Result v1alpha1.RunResult
	// Started tells whether a container of the Job has run.
	Started    bool
	FinishedAt time.Time
	// Failure is set for a failed Job.
	Failure Failure
	// ExitCode is set for a Job that its worker's exit has failed.
	ExitCode int
}

// Inspect reads a Job that runs this worker.
func (t Template) Inspect(job *composite.Observed) JobState {
	var status batchv1.JobStatus
	job.DecodeStatus(&status)
	state := JobState{Result: v1alpha1.RunRunning}
	// A running pod without probes is ready; one that waits for an image or a Secret is only active.
	uncounted := ptr.Deref(status.UncountedTerminatedPods, batchv1.UncountedTerminatedPods{})
	state.Started = status.Succeeded+status.Failed+ptr.Deref(status.Ready, 0)+ptr.Deref(status.Terminating, 0) > 0 ||
		len(uncounted.Succeeded)+len(uncounted.Failed) > 0

	for _, condition := range status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case batchv1.JobComplete:
			state.Result = v1alpha1.RunSucceeded
		case batchv1.JobFailed:
			state.Result, state.Failure, state.ExitCode = v1alpha1.RunFailed, t.failureOf(condition), exitCode(condition)
		default:
			continue
		}
		state.Started = true
		state.FinishedAt = cmp.Or(condition.LastTransitionTime.Time, job.Created()).UTC()
	}
	return state
}

func (t Template) failureOf(condition batchv1.JobCondition) Failure {
	if condition.Reason == batchv1.JobReasonDeadlineExceeded {
		return timedOut
	}
	code := cmp.Or(exitCode(condition), int(WorkerFailed.Code))
	return t.failure(func(f Failure) bool { return int(f.Code) == code })
}

func exitCode(condition batchv1.JobCondition) (code int) {
	if match := exitCodePattern.FindStringSubmatch(condition.Message); match != nil {
		code, _ = strconv.Atoi(match[1])
	}
	return code
}

func (t Template) failureWith(reason v1alpha1.Reason) Failure {
	return t.failure(func(f Failure) bool { return f.Reason == reason })
}

func (t Template) failure(matches func(Failure) bool) Failure {
	all := slices.Concat(t.Call.failures, []Failure{timedOut})
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return WorkerFailed
}

// Outcome reports a Job's failure, with the command that shows the worker's own words.
func (f Failure) Outcome(namespace, job string) composite.Outcome {
	look := "logs job/" + job
	if f.Reason == v1alpha1.ReasonTimedOut {
		look = "describe job/" + job
	}
	return f.say("Look with: " + composite.Kubectl(namespace) + " " + look)
}

func (f Failure) say(more string) composite.Outcome {
	if f.Remedy == ByWaiting {
		return composite.Waiting(f.Reason, "%s %s", f.Fix, more)
	}
	return composite.Stalled(f.Reason, "%s %s", f.Fix, more)
}

// OverdueAt is when a Job should have ended at the latest. One whose pod is on a dead node never does.
func (t Template) OverdueAt(job *composite.Observed) time.Time {
	deadline := t.Deadline
	if deadline == 0 {
		var spec struct {
			Seconds int64 `json:"activeDeadlineSeconds"`
		}
		job.DecodeSpec(&spec)
		deadline = time.Duration(spec.Seconds) * time.Second
	}
	return job.Created().Add(deadline + overdueAfter)
}

// unfinished is the outcome of a Job that has not ended: it waits, and stalls when no pod starts or the Job is overdue.
func (t Template) unfinished(r *composite.Request, job *composite.Observed, state JobState) composite.Outcome {
	outcome, overdue := state.Starting(r, job), t.OverdueAt(job)
	switch {
	case job.Created().IsZero():
		return outcome
	case r.Now.Before(overdue):
		return outcome.Until(cmp.Or(outcome.Recheck, overdue))
	}
	return composite.Stalled(v1alpha1.ReasonTimedOut,
		"Job %s is past its deadline and has not ended, so no other run can start. Its node may be down. Delete it with: %s delete job/%[1]s",
		job.Name, composite.Kubectl(job.Namespace))
}

// Starting is the outcome of an unfinished Job: it waits, and stalls when no pod starts.
func (s JobState) Starting(r *composite.Request, job *composite.Observed) composite.Outcome {
	outcome := composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for Job %s.", job.Name)
	if s.Started || job.Created().IsZero() {
		return outcome
	}
	if deadline := job.Created().Add(composite.StartGrace); r.Now.Before(deadline) {
		return outcome.Until(deadline)
	}
	return composite.Stalled(v1alpha1.ReasonPodNotStarted, "The pod of Job %s has not started. %s %s Look with: %s describe job,pods %s",
		job.Name, composite.StartCauses, sidecarCause, composite.Kubectl(job.Namespace), job.Name)
}
