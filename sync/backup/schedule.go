package backup

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// missedAfter is how late a scheduled Job may appear.
const missedAfter = 2 * time.Minute

type schedule struct {
	text, zoneName string
	times          cron.Schedule
	zone           *time.Location
}

// zonePattern is the API server's own rule, which is stricter than the time package.
var zonePattern = regexp.MustCompile(`^[A-Za-z][-+_A-Za-z0-9]{0,13}(/[A-Za-z][-+_A-Za-z0-9]{0,13})*$`)

// zones holds those that were asked for, since loading one reads and parses its whole history.
var zones sync.Map

// zoneNamed returns nil for a name that a CronJob cannot have.
func zoneNamed(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	if !zonePattern.MatchString(name) || strings.EqualFold(name, "Local") {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}

// parseSchedule uses the parser of the CronJob controller. It returns nil for no schedule.
func parseSchedule(spec v1alpha1.ArgoCDExportSpec, now time.Time) (*schedule, field.ErrorList) {
	s := &schedule{text: strings.TrimSpace(spec.Schedule), zoneName: cmp.Or(spec.TimeZone, "Etc/UTC")}
	if s.zone = zoneNamed(s.zoneName); s.zone == nil {
		return nil, field.ErrorList{field.Invalid(field.NewPath("spec", "timeZone"), spec.TimeZone, "must be a name from the tz database, such as Europe/Zurich")}
	}
	invalid := func(detail string) (*schedule, field.ErrorList) {
		return nil, field.ErrorList{field.Invalid(field.NewPath("spec", "schedule"), spec.Schedule, detail)}
	}
	switch {
	case spec.Schedule == "":
		return nil, nil
	case strings.Contains(s.text, "TZ"):
		return invalid("must not name a time zone: set spec.timeZone")
	}
	var err error
	if s.times, err = cron.ParseStandard(s.text); err != nil {
		return invalid(`must be minute, hour, day of month, month and day of week, such as "0 2 * * *": ` + err.Error())
	}
	if s.after(now).IsZero() {
		return invalid("names a day that never comes")
	}
	return s, nil
}

func (s *schedule) after(t time.Time) time.Time { return s.times.Next(t.In(s.zone)).UTC() }

// scheduledRuns is what the CronJob and its Jobs show.
type scheduledRuns struct {
	status batchv1.CronJobStatus
	// good is when a backup last succeeded, and ended when a Job last finished.
	good, ended time.Time
	running     *composite.Observed
	failed      *composite.Observed
	failure     task.JobState
}

func (e export) scheduledRuns(cronJob *composite.Observed) scheduledRuns {
	var runs scheduledRuns
	cronJob.DecodeStatus(&runs.status)
	runs.good = timeOf(runs.status.LastSuccessfulTime)
	if run := e.Status.Run; run != nil && run.Result == v1alpha1.RunSucceeded {
		runs.good = later(runs.good, timeOf(run.FinishedAt))
	}
	for _, job := range e.r.AllRelated(composite.Jobs) {
		if _, _, owner := job.Controller(); owner != cronJob.UID() || job.Namespace != e.Namespace {
			continue
		}
		state := task.Worker{Failures: exportFailures}.Inspect(job)
		runs.ended = later(runs.ended, state.FinishedAt)
		switch {
		case state.Result == v1alpha1.RunRunning:
			runs.running = job
		case state.Result == v1alpha1.RunSucceeded:
			runs.good = later(runs.good, state.FinishedAt)
		case runs.failed == nil || state.FinishedAt.After(runs.failure.FinishedAt):
			runs.failed, runs.failure = job, state
		}
	}
	return runs
}

// scheduleOutcome is done unless a run has failed or was missed since the last good one.
func (e export) scheduleOutcome(cronJob *composite.Observed) composite.Outcome {
	runs := e.scheduledRuns(cronJob)
	if runs.failed != nil {
		e.recordFailure(v1alpha1.BackupFailure{Time: metav1.NewTime(runs.failure.FinishedAt), Job: runs.failed.Name, Reason: runs.failure.Failure.Reason})
	}
	recheck := e.watchSchedule(cronJob, runs)
	if runs.running != nil {
		starting := task.Worker{}.Inspect(runs.running).Starting(e.r, runs.running)
		if starting.State == composite.IsStalled {
			return starting
		}
		// On a dead node the pod never ends, so its Job never fails and blocks every later run.
		overdue := cmp.Or(runs.running.Created(), e.r.Now).Add(backupDeadline + missedAfter)
		if !e.r.Now.Before(overdue) {
			e.recordFailure(v1alpha1.BackupFailure{Time: metav1.NewTime(overdue), Job: runs.running.Name, Reason: v1alpha1.ReasonTimedOut})
			return composite.Stalled(v1alpha1.ReasonTimedOut,
				"Job %s is past its deadline and has not ended, so no scheduled backup can start. Its node may be down. Delete it with: %s delete job/%[1]s",
				runs.running.Name, composite.Kubectl(e.Namespace))
		}
		recheck = cmp.Or(starting.Recheck, overdue)
	}

	var outcome composite.Outcome
	switch last := e.Status.LastFailure; {
	case last != nil && last.Reason == v1alpha1.ReasonScheduleMissed && last.Time.After(runs.good):
		outcome = composite.Stalled(last.Reason, "It was due at %s. %s Look with: %s describe cronjob/%s",
			last.Time.UTC().Format(time.RFC3339), last.Message, composite.Kubectl(e.Namespace), cronJob.Name)
	case runs.failed != nil && runs.failure.FinishedAt.After(runs.good):
		outcome = runs.failure.Failure.Outcome(e.Namespace, runs.failed.Name)
	case last != nil && strings.HasPrefix(last.Job, cronJob.Name+"-") && last.Time.After(runs.good):
		outcome = composite.Stalled(last.Reason, "Its Job %s has been deleted since.", last.Job)
	default:
		return outcome.Until(recheck)
	}
	outcome.Message = "A scheduled backup failed; a new value in the annotation " + v1alpha1.RunAnnotation + " tries again now. " + outcome.Message
	return e.report.explain(outcome).Until(recheck)
}

// watchSchedule sets the next run, records a missed one, and returns when to look again.
func (e export) watchSchedule(cronJob *composite.Observed, runs scheduledRuns) time.Time {
	started := timeOf(runs.status.LastScheduleTime)
	idle := runs.running == nil && len(runs.status.Active) == 0
	missed := func(due time.Time, why string) {
		e.recordFailure(v1alpha1.BackupFailure{Time: metav1.NewTime(due), Reason: v1alpha1.ReasonScheduleMissed, Message: why})
	}
	if idle && started.After(later(runs.good, runs.ended)) {
		missed(started, "Its Job was deleted.")
	}
	announced := timeOf(e.Status.NextRun)
	if e.Status.NextRun = nil; e.Spec.Suspend {
		return time.Time{}
	}

	due := e.schedule.after(cmp.Or(started, cronJob.Created(), e.r.Now))
	// A run that a new schedule, or the end of a suspension, puts in the past is due now.
	switch {
	case due.After(e.r.Now):
	case e.Status.ObservedGeneration > 0 && e.Status.ObservedGeneration != e.Generation:
		due = e.r.Now
	case !announced.After(e.r.Now):
		due = later(due, announced)
	}
	// A backup that was asked for since makes up for it, though not for the next.
	if runs.good.After(due) {
		due = e.schedule.after(runs.good)
	}
	e.Status.NextRun = &metav1.Time{Time: due}
	if !idle {
		return time.Time{}
	}
	// A run cannot start while the one before it goes on.
	if deadline := later(due, runs.ended).Add(missedAfter); e.r.Now.Before(deadline) {
		return deadline
	}
	missed(due, "No Job appeared: a quota or an admission policy may refuse it.")
	return time.Time{}
}

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
