package task

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// timedOut is a Job that passed its deadline. It has no exit code of its own.
var timedOut = Failure{
	Reason: v1alpha1.ReasonTimedOut, Remedy: ByUser,
	Fix: "The worker did not finish in time, or its pod never started. " + composite.StartCauses,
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
}

// jobStatus is the part of a Job's status that is read. Each time that it leaves out is dear to decode.
type jobStatus struct {
	Conditions              []jobCondition                  `json:"conditions"`
	Succeeded               int32                           `json:"succeeded"`
	Failed                  int32                           `json:"failed"`
	Ready                   int32                           `json:"ready"`
	Terminating             int32                           `json:"terminating"`
	UncountedTerminatedPods batchv1.UncountedTerminatedPods `json:"uncountedTerminatedPods"`
}

type jobCondition struct {
	Type               batchv1.JobConditionType `json:"type"`
	Status             corev1.ConditionStatus   `json:"status"`
	Reason             string                   `json:"reason"`
	Message            string                   `json:"message"`
	LastTransitionTime time.Time                `json:"lastTransitionTime"`
}

// Inspect reads a Job that runs this worker.
func (w Worker) Inspect(job *composite.Observed) JobState {
	var status jobStatus
	job.DecodeStatus(&status)
	state := JobState{Result: v1alpha1.RunRunning}
	// A running pod without probes is ready; one that waits for an image or a Secret is only active.
	state.Started = status.Succeeded+status.Failed > 0 || status.Ready > 0 || status.Terminating > 0 ||
		len(status.UncountedTerminatedPods.Succeeded)+len(status.UncountedTerminatedPods.Failed) > 0

	for _, condition := range status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case batchv1.JobComplete:
			state.Result = v1alpha1.RunSucceeded
		case batchv1.JobFailed:
			state.Result, state.Failure = v1alpha1.RunFailed, w.failureOf(condition)
		default:
			continue
		}
		state.Started = true
		state.FinishedAt = cmp.Or(condition.LastTransitionTime, job.Created()).UTC()
	}
	return state
}

func (w Worker) failureOf(condition jobCondition) Failure {
	if condition.Reason == batchv1.JobReasonDeadlineExceeded {
		return timedOut
	}
	code := int(WorkerFailed.Code)
	if match := exitCodePattern.FindStringSubmatch(condition.Message); match != nil {
		code, _ = strconv.Atoi(match[1])
	}
	return w.failure(func(f Failure) bool { return int(f.Code) == code })
}

func (w Worker) failure(matches func(Failure) bool) Failure {
	all := slices.Concat(w.Failures, sharedFailures, []Failure{timedOut})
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
	report := composite.Stalled
	if f.Remedy == ByWaiting {
		report = composite.Waiting
	}
	return report(f.Reason, "%s Look with: %s %s", f.Fix, composite.Kubectl(namespace), look)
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
	return composite.Stalled(v1alpha1.ReasonPodNotStarted, "The pod of Job %s has not started. %s Look with: %s describe job,pods %s",
		job.Name, composite.StartCauses, composite.Kubectl(job.Namespace), job.Name)
}
