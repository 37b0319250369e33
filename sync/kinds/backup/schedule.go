package backup

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

type schedule struct{ text, zoneName string }

// zonePattern is the API server's own rule, which is stricter than the time package.
var zonePattern = regexp.MustCompile(`^[A-Za-z][-+_A-Za-z0-9]{0,13}(/[A-Za-z][-+_A-Za-z0-9]{0,13})*$`)

// parseSchedule uses the parser of the CronJob controller. It returns nil for no schedule.
func parseSchedule(spec v1alpha1.ArgoCDExportSpec, now time.Time) (*schedule, field.ErrorList) {
	s := &schedule{text: strings.TrimSpace(spec.Schedule), zoneName: cmp.Or(spec.TimeZone, "Etc/UTC")}
	zone, err := time.LoadLocation(s.zoneName)
	if err != nil || !zonePattern.MatchString(s.zoneName) || strings.EqualFold(s.zoneName, "Local") {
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
	times, err := cron.ParseStandard(s.text)
	if err != nil {
		return invalid(`must be minute, hour, day of month, month and day of week, such as "0 2 * * *": ` + err.Error())
	}
	if times.Next(now.In(zone)).IsZero() {
		return invalid("names a date that does not exist, so no backup would ever run")
	}
	return s, nil
}

// scheduleOutcome is done unless a run has failed or was missed since the last good one.
func (e export) scheduleOutcome() composite.Outcome {
	schedule := task.Schedule{
		Template: e.backupTemplate(""),
		Suffix:   cronJobSuffix,
		Since:    e.Status.Run.SucceededAt(),
		Preface:  "A scheduled backup failed. To try again now, give the annotation " + v1alpha1.RunAnnotation + " a new value.",
	}
	// status.lastFailure also holds the failures of the export's own Jobs, which their stages judge.
	failure := e.Status.LastFailure
	if failure != nil && failure.Job != "" && !strings.HasPrefix(failure.Job, schedule.Name(e.Name)+"-") {
		failure = nil
	}
	judged := schedule.Judge(e.r, &failure)
	if failure != nil {
		task.RecordFailure(&e.Status.LastFailure, *failure)
	}
	if !judged.Next.IsZero() {
		e.Status.NextRun = &metav1.Time{Time: judged.Next}
	}
	return judged.Outcome
}
