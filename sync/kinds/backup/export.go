package backup

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

var (
	exports = composite.Namespaced("ArgoCDExport", "argocdexports")

	workerKinds = []composite.Resource{composite.ConfigMaps, composite.ServiceAccounts, composite.Roles, composite.RoleBindings, composite.Jobs}
)

// ExportController serves ArgoCDExport.
func ExportController() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.ArgoCDExport]{
		Parent:   exports,
		Children: append(slices.Clone(workerKinds), composite.CronJobs),
		Status:   func(e *v1alpha1.ArgoCDExport) composite.Status { return &e.Status },
		Related: func(e *v1alpha1.ArgoCDExport, _ *pod.Settings) []composite.Rule {
			if e.Spec.Schedule == "" {
				return nil
			}
			return []composite.Rule{composite.Jobs.Labelled(e.Namespace, scheduledLabels(e.Name))}
		},
		Sync:    syncExport,
		Expired: task.Expired,
	})
}

// export is an ArgoCDExport with its spec understood.
type export struct {
	*v1alpha1.ArgoCDExport
	r         *composite.Request
	storage   storage
	retention Retention
	// schedule is nil for an export that runs once.
	schedule *schedule
	report   ExportReport
	// account is the one that all Jobs of the export run as, so that a cloud needs to trust only one.
	account task.Account
}

func syncExport(r *composite.Request, parent *v1alpha1.ArgoCDExport) composite.Plan {
	e := export{ArgoCDExport: parent, r: r, storage: storageOf(parent.Spec.Storage, parent.Name)}
	e.account = e.newAccount()
	e.report = e.readReport()
	var scheduleErrors, retentionErrors field.ErrorList
	e.schedule, scheduleErrors = parseSchedule(parent.Spec, r.Now)
	e.retention, retentionErrors = parseRetention(parent.Spec.Retention)
	var plan composite.Plan
	storageErrors := e.storage.validate(field.NewPath("spec", "storage"))
	extrasErrors := validateFilters(field.NewPath("spec", "extras"), parent.Spec.Extras)
	if err := pod.Error(scheduleErrors, retentionErrors, storageErrors, extrasErrors, pod.Validate(parent.Spec.Pod)); err != nil {
		plan = composite.Invalid(err)
	} else {
		e.recordBackups()
		e.judgeLosses()
		plan = composite.Plan{Stages: e.stages(), Ready: e.readyMessage()}
		// A run that is under way may well be complete.
		if !slices.ContainsFunc(plan.Stages, func(s composite.Stage) bool { return !s.Outcome.Done() }) {
			plan.Stages = append(plan.Stages, composite.Stage{Name: "complete", Outcome: e.completeness()})
		}
	}
	e.warn(v1alpha1.ConditionBackupHeld, v1alpha1.ReasonApplicationsLost, e.heldMessage())
	plan.Conclude = func(verdict composite.Verdict) {
		e.Status.Phase = phaseOf(verdict)
		if verdict.Done() && e.schedule != nil && e.Status.LastBackup == nil {
			e.Status.Phase = v1alpha1.PhasePending
		}
	}
	return plan
}

func (e export) stages() []composite.Stage {
	var stages []composite.Stage
	if e.storage.backend == Local {
		stages = append(stages, e.claimTask().Stage(e.r, &e.Status.ClaimRun, task.Want{}))
	}
	stages = append(stages, e.keyTask().Stage(e.r, &e.Status.KeyRun, task.Want{}), e.backupStage())
	for _, run := range []*v1alpha1.Run{e.Status.ClaimRun, e.Status.KeyRun, e.Status.Run} {
		if run != nil && run.Result == v1alpha1.RunFailed && run.FinishedAt != nil {
			words := e.account.Words(e.r, run.Reason, run.Job)
			task.RecordFailure(&e.Status.LastFailure, v1alpha1.RunFailure{Time: *run.FinishedAt, Job: run.Job, Reason: run.Reason, Message: words})
		}
	}

	e.Status.NextRun = nil
	if e.schedule == nil {
		// At once, even while another stage holds the rest back.
		return slices.Insert(stages, 0, composite.Stage{Name: "unschedule", Drop: e.r.Children(composite.CronJobs)})
	}
	cronJob := e.cronJob()
	scheduled := composite.Stage{Name: "schedule", Children: []composite.Object{cronJob}, Outcome: e.scheduleOutcome()}
	if e.r.ChildOf(cronJob) == nil {
		return append(stages, scheduled)
	}
	// Once it exists the CronJob waits for nothing: suspend must reach it while the storage is down.
	if slices.ContainsFunc(stages, func(s composite.Stage) bool { return !s.Outcome.Done() }) {
		// What that stage says is newer, or is the cause.
		scheduled.Outcome = composite.Outcome{Recheck: scheduled.Outcome.Recheck}
	}
	return slices.Insert(stages, 0, scheduled)
}

// backupStage is the one backup of an export with no schedule, or one that davit.dev/run asks for.
func (e export) backupStage() composite.Stage {
	var want task.Want
	switch {
	case e.Spec.Suspend && e.Annotations[v1alpha1.RunAnnotation] == "":
		want.Mode = task.Pause
	case e.Spec.Suspend || e.schedule != nil:
		want.Mode = task.RunOnRequest
	}
	if e.schedule == nil {
		want.Paused = composite.Waiting(v1alpha1.ReasonSuspended, "No backup is made while spec.suspend is set.")
	}
	return e.backupTask().Stage(e.r, &e.Status.Run, want)
}

func (e export) readyMessage() string {
	message := "The backup is made."
	if last := e.Status.LastBackup; last != nil {
		message = fmt.Sprintf("The last backup is %s.", last.Name)
		for _, note := range last.Notes {
			message += " " + note
		}
	} else if e.schedule != nil {
		message = "No backup has been made yet."
	}
	if reported := e.report.LastBackup; reported != nil && e.inFuture(reported) {
		message += fmt.Sprintf(" %s is dated in the future, so it does not count as the latest backup: check the clock of the node that made it.", reported.Name)
	}
	if held := e.heldMessage(); held != "" {
		message = held + " " + message
	}
	if lost := meta.FindStatusCondition(e.Status.Conditions, v1alpha1.ConditionBackupLost); lost != nil {
		message = lost.Message + " " + message
	}
	if e.schedule != nil && e.Spec.Suspend {
		message = "The schedule is suspended. " + message
	}
	message += fmt.Sprintf(" Keep a copy of %s from Secret %s outside the cluster: no backup opens without it.", KeyEntry, e.keySecret())
	if e.storage.backend == Local {
		message += fmt.Sprintf(" The backups are on PersistentVolumeClaim %s, so they are lost if the cluster is.", e.storage.ClaimName)
	}
	return message
}

func (e export) keySecret() string {
	if e.report.KeyApart {
		return KeySecret(e.storage.SecretName)
	}
	return e.storage.SecretName
}
