package task

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// missedAfter is how late a scheduled Job may appear.
const missedAfter = 2 * time.Minute

// Schedule reads the runs of a CronJob that Template.CronJob built. Its Jobs are no
// children, so the kind needs a related rule for their labels.
type Schedule struct {
	Template Template
	// Suffix is the one that the CronJob was built with.
	Suffix string
	// Since is when another Job last did the same work. Earlier runs are out of date.
	Since time.Time
	// Preface is the first sentence of a failure's message.
	Preface string
}

// Name is the CronJob's name.
func (s Schedule) Name(parent string) string { return cronJobName(parent, s.Suffix) }

func (s Schedule) cronJob(r *composite.Request) *composite.Observed {
	return r.Child(composite.CronJobs, r.Home(), s.Name(r.Parent.GetName()))
}

// Jobs returns the Jobs that the CronJob started, oldest first. They outlast it for a moment.
func (s Schedule) Jobs(r *composite.Request) []*composite.Observed {
	cronJob := s.cronJob(r)
	jobs := slices.DeleteFunc(r.AllRelated(composite.Jobs), func(job *composite.Observed) bool {
		kind, name, uid := job.Controller()
		started := cronJob != nil && uid == cronJob.UID() || cronJob == nil && name == s.Name(r.Parent.GetName())
		return job.Namespace != r.Home() || kind != composite.CronJobs.Kind || !started
	})
	slices.SortStableFunc(jobs, func(a, b *composite.Observed) int { return a.Created().Compare(b.Created()) })
	return jobs
}

// Judgement is what a schedule's runs show.
type Judgement struct {
	// Outcome is done unless a run has failed, was missed or hangs since the last good one.
	Outcome composite.Outcome
	// LastSuccess is no earlier than Since. Next is zero while nothing is scheduled.
	LastSuccess, Next time.Time
}

// Judge reads the runs. It keeps the latest failure in record, where that outlasts its Job.
func (s Schedule) Judge(r *composite.Request, record **v1alpha1.RunFailure) Judgement {
	cronJob := s.cronJob(r)
	if cronJob == nil {
		return Judgement{LastSuccess: s.Since}
	}
	runs := scheduledRuns{Schedule: s, r: r, cronJob: cronJob, record: record, good: s.Since}
	cronJob.DecodeStatus(&runs.status)
	runs.readJobs()
	next, recheck := runs.due()
	outcome := runs.unfinished
	if outcome.State != composite.IsStalled {
		outcome = runs.lastFailure().Until(cmp.Or(recheck, runs.unfinished.Recheck))
	}
	return Judgement{Outcome: outcome, LastSuccess: runs.good, Next: next}
}

// scheduledRuns is what a CronJob and its Jobs show.
type scheduledRuns struct {
	Schedule
	r       *composite.Request
	cronJob *composite.Observed
	status  batchv1.CronJobStatus
	record  **v1alpha1.RunFailure

	// good is when a run last succeeded, and ended when one last finished.
	good, ended time.Time
	// unfinished is the outcome of the Job that runs, if one does.
	unfinished composite.Outcome
	// failures are those of the Jobs that still exist.
	failures map[string]Failure
}

func (s *scheduledRuns) readJobs() {
	s.good, s.failures = later(s.good, timeOf(s.status.LastSuccessfulTime)), map[string]Failure{}
	for _, job := range s.Jobs(s.r) {
		state := s.Template.Inspect(job)
		s.ended = later(s.ended, state.FinishedAt)
		outOfDate := job.Created().Before(s.Since)
		switch {
		case state.Result == v1alpha1.RunSucceeded:
			s.good = later(s.good, state.FinishedAt)
		case state.Result == v1alpha1.RunRunning:
			s.readRunning(job, state, outOfDate)
		case !outOfDate:
			s.failures[job.Name] = state.Failure
			words := s.Template.Account.Words(s.r, state.Failure.Reason, job.Name)
			s.remember(state.FinishedAt, v1alpha1.RunFailure{Job: job.Name, Reason: state.Failure.Reason, Message: words})
		}
	}
}

func (s *scheduledRuns) readRunning(job *composite.Observed, state JobState, outOfDate bool) {
	// A pod that could not start with the earlier settings says nothing of the present ones. Its deadline ends it.
	state.Started = state.Started || outOfDate
	if outcome := s.Template.unfinished(s.r, job, state); outcome.State > s.unfinished.State {
		s.unfinished = outcome
		if outcome.Reason == v1alpha1.ReasonTimedOut {
			s.remember(s.Template.OverdueAt(job), v1alpha1.RunFailure{Job: job.Name, Reason: outcome.Reason})
		}
	}
}

func (s *scheduledRuns) remember(at time.Time, failure v1alpha1.RunFailure) {
	failure.Time = metav1.NewTime(at)
	RecordFailure(s.record, failure)
}

// due returns when the next run is due and when to look for its Job, and remembers a run that was missed.
func (s *scheduledRuns) due() (due, recheck time.Time) {
	started := timeOf(s.status.LastScheduleTime)
	idle := s.unfinished.Done() && len(s.status.Active) == 0
	if idle && started.After(later(s.good, s.ended)) {
		s.remember(started, v1alpha1.RunFailure{Reason: v1alpha1.ReasonScheduleMissed, Message: "Its Job was deleted."})
	}
	times := s.times()
	if times == nil {
		return due, recheck
	}
	// A run that a new schedule, or the end of a suspension, puts in the past was due at that change.
	due = later(times.Next(cmp.Or(started, s.cronJob.Created(), s.r.Now)), s.cronJob.Changed())
	// A run that was asked for since makes up for it, though not for the next.
	if s.good.After(due) {
		due = times.Next(s.good)
	}
	// A run cannot start while the one before it goes on.
	switch deadline := later(due, s.ended).Add(missedAfter); {
	case !idle:
	case s.r.Now.Before(deadline):
		recheck = deadline
	default:
		s.remember(due, v1alpha1.RunFailure{
			Reason: v1alpha1.ReasonScheduleMissed, Message: "No Job appeared: a quota or an admission policy may refuse it.",
		})
	}
	return due.UTC(), recheck
}

// times is the live CronJob's schedule, read with its controller's parser, or nil while it is suspended.
func (s *scheduledRuns) times() cron.Schedule {
	spec := struct {
		Schedule string `json:"schedule"`
		TimeZone string `json:"timeZone"`
		Suspend  bool   `json:"suspend"`
	}{TimeZone: "UTC"}
	s.cronJob.DecodeSpec(&spec)
	times, err := cron.ParseStandard("TZ=" + spec.TimeZone + " " + spec.Schedule)
	if err != nil || spec.Suspend || times.Next(s.r.Now).IsZero() {
		return nil
	}
	return times
}

func (s *scheduledRuns) lastFailure() (outcome composite.Outcome) {
	last := *s.record
	if last == nil {
		return outcome
	}
	// It is stored, since the proof of the later run goes with the CronJob.
	last.Resolved = last.Resolved || !last.Time.After(s.good)
	if last.Resolved {
		return outcome
	}
	failure, exists := s.failures[last.Job]
	switch {
	case last.Reason == v1alpha1.ReasonScheduleMissed:
		outcome = composite.Stalled(last.Reason, "The run was due at %s. %s Look with: %s describe cronjob/%s",
			last.Time.UTC().Format(time.RFC3339), last.Message, composite.Kubectl(s.r.Home()), s.cronJob.Name)
	case exists:
		outcome = withWords(failure.Outcome(s.r.Home(), last.Job), last.Message)
	default:
		failure = s.Template.failureWith(last.Reason)
		outcome = withWords(failure.say("Its Job "+last.Job+" has been deleted since."), last.Message)
	}
	outcome.Message = strings.TrimSpace(s.Preface + " " + outcome.Message)
	return outcome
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
