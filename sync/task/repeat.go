package task

import (
	"cmp"
	"fmt"
	"time"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const (
	// maxRepeats is how often in a row a task is repeated for one cause before the parent stalls.
	maxRepeats = 3
	// settledAfter is how long a cause must stay away, beyond the pause, to count as a new one when it returns.
	settledAfter = 5 * time.Minute
	// maxCause bounds a cause, which is stored on the Job and in status.
	maxCause = 500
)

func (d *decision) whyRepeat(run *v1alpha1.Run) string {
	if run == nil || d.Repeat == nil {
		return ""
	}
	return cause(d.Repeat(run))
}

func cause(text string) string { return fmt.Sprintf("%.*s", maxCause, composite.Printable(text)) }

// repeat runs a task again that has succeeded. Even the first repeat pauses,
// since Metacontroller's caches may not show the last run's work yet.
func (d *decision) repeat(next v1alpha1.Run) {
	finished, repeats := d.run.Finished(), d.run.Repeats
	if d.run.Cause != d.why || !d.r.Now.Before(finished.Add(pauseAfter(repeats)+settledAfter)) {
		repeats = 0
	}
	next.Cause, next.Repeats = d.why, repeats+1

	at, cachesCurrent := finished.Add(pauseAfter(repeats)), finished.Add(firstRetry)
	switch {
	case d.r.Now.Before(cachesCurrent):
		d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing,
			"Job %s has finished. Waiting for its changes to become visible.", d.run.Job).Until(cachesCurrent)
	case d.r.Now.Before(at):
		d.next = &next
		d.stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "The next run is at %s.", at.UTC().Format(time.RFC3339)).Until(at)
	default:
		d.start(next)
	}
}

func pauseAfter(repeats int32) time.Duration {
	if repeats >= maxRepeats {
		return lastRetry
	}
	return backoff(repeats + 1)
}

// withCause says why the run that is due or under way is a repeat, and stalls if there were too many.
func (d *decision) withCause(outcome composite.Outcome) composite.Outcome {
	run := cmp.Or(d.next, d.latest())
	switch {
	case run.Repeats > maxRepeats:
		return composite.Stalled(v1alpha1.ReasonRepairUndone,
			"%s davit has repaired this several times in a row, and each time it came back. Stop whatever causes it. %s",
			run.Cause, outcome.Message).Until(outcome.Recheck)
	case run.Cause != "":
		outcome.Message = run.Cause + " " + outcome.Message
	}
	return outcome
}

func (d *decision) runPeriodically(next v1alpha1.Run) {
	if !d.periodOver(d.run) {
		d.stage.Outcome = composite.Outcome{}.Until(d.run.Finished().Add(d.Every))
		return
	}
	next.Cause, next.Repeats, next.Periodic = "", 0, true
	d.start(next)
}

func (d *decision) periodOver(run *v1alpha1.Run) bool {
	return d.Every > 0 && !d.r.Now.Before(run.Finished().Add(d.Every))
}

// periodic tells whether the run that is due, under way or just over has no other cause than Want.Every.
func (d *decision) periodic() bool {
	run := cmp.Or(d.next, d.latest())
	return d.Mode == Run && run.Periodic && run.Result != v1alpha1.RunFailed && d.why == "" && !d.outdated(run)
}
