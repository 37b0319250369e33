package backup

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// RestoreController serves ArgoCDRestore.
func RestoreController() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.ArgoCDRestore]{
		Parent:       composite.Namespaced("ArgoCDRestore", "argocdrestores"),
		Children:     workerKinds,
		RelatedKinds: []composite.Resource{exports},
		Status:       func(p *v1alpha1.ArgoCDRestore) composite.Status { return &p.Status },
		Related: func(p *v1alpha1.ArgoCDRestore, _ *pod.Settings) []composite.Rule {
			if p.Spec.From.ExportName == "" {
				return nil
			}
			return []composite.Rule{exports.Named(p.Namespace, p.Spec.From.ExportName)}
		},
		Sync: func(r *composite.Request, p *v1alpha1.ArgoCDRestore) composite.Plan {
			plan := syncRestore(r, p)
			plan.Conclude = func(verdict composite.Verdict) { p.Status.Phase = phaseOf(verdict) }
			return plan
		},
		Expired: task.Expired,
	})
}

func syncRestore(r *composite.Request, p *v1alpha1.ArgoCDRestore) composite.Plan {
	if err := pod.Error(validateSource(p.Spec.From), validateSelection(p.Spec), pod.Validate(p.Spec.Pod)); err != nil {
		return composite.Invalid(err)
	}
	// The CRD requires a time, so a forged result without one would keep status from being stored.
	if restored := RestoreWorker.Read(r, restoreReport(p)).Restored; restored != nil && !restored.Time.IsZero() {
		p.Status.Result = restored
	}
	source, found := sourceOf(r, p)
	var want task.Want
	if !found && !r.Preview {
		want.Mode = task.Pause
		want.Paused = composite.Waiting(v1alpha1.ReasonExportNotFound,
			"There is no ArgoCDExport %s in this namespace. Create it, or create this restore again with from.storage.", p.Spec.From.ExportName)
	}
	stage := restoreTask(p, source).Stage(r, &p.Status.Run, want)
	if result := p.Status.Result; result != nil && result.AlreadyRestored && stage.Outcome.Done() {
		stage.Outcome = composite.Stalled(v1alpha1.ReasonAlreadyRestored,
			"Nothing was restored now: a restore with this name and spec ran at %s, from %s. To restore, use `davit restore`, or repeat this one with `davit run argocdrestores/%s -n %s`.",
			result.Time.UTC().Format(time.RFC3339), result.Backup, p.Name, p.Namespace)
	}
	return composite.Plan{Stages: []composite.Stage{stage}, Ready: restoredMessage(p)}
}

func validateSource(from v1alpha1.RestoreSource) field.ErrorList {
	path := field.NewPath("spec", "from")
	if (from.ExportName == "") == (from.Storage == nil) {
		return field.ErrorList{field.Required(path, "set exactly one of exportName and storage")}
	}
	if from.Storage == nil {
		return nil
	}
	path = path.Child("storage")
	source := storageOf(*from.Storage, "")
	errs := source.validate(path)
	if from.Storage.SecretName == "" {
		errs = append(errs, field.Required(path.Child("secretName"), "name the Secret that holds backup.key"))
	}
	if source.backend == Local && source.ClaimName == "" {
		errs = append(errs, field.Required(path.Child("claimName"), "name the claim that holds the backups"))
	}
	return errs
}

// sourceOf returns the default storage of an export that it does not find.
func sourceOf(r *composite.Request, p *v1alpha1.ArgoCDRestore) (source storage, found bool) {
	if p.Spec.From.Storage != nil {
		return storageOf(*p.Spec.From.Storage, ""), true
	}
	var export struct {
		Spec struct {
			Storage v1alpha1.BackupStorage `json:"storage"`
		} `json:"spec"`
	}
	observed := r.Related(exports, p.Namespace, p.Spec.From.ExportName)
	if observed != nil {
		observed.Decode(&export)
	}
	return storageOf(export.Spec.Storage, p.Spec.From.ExportName), observed != nil
}

func restoreReport(p *v1alpha1.ArgoCDRestore) string { return composite.Name(p.Name, "restore-report") }

func restoreTask(p *v1alpha1.ArgoCDRestore, source storage) task.Task {
	labels := labels("argocd-restore", p.Name)
	account := task.Account{
		Name:     composite.Name(p.Name, "restore"),
		Labels:   labels,
		Existing: p.Spec.Pod.ServiceAccountName,
		Report:   restoreReport(p),
		Role:     restoreReport(p),
	}
	spec := workerPod("argocd-restore", labels, p.Spec.Pod)
	input := RestoreInput{
		Namespace:   p.Namespace,
		Access:      source.mountWithSecret(&spec, true),
		Export:      p.Spec.From.ExportName,
		Credentials: p.Spec.RestoreCredentials,
		Backup:      p.Spec.Backup,
		DryRun:      p.Spec.DryRun,
		Prune:       p.Spec.Prune,
		SuspendSync: p.Spec.SuspendSync,
		Drill:       p.Spec.Drill,
		Selection:   selectionOf(p.Spec),
		Record:      composite.Name(p.Name, "restore-record"),
		Spec:        composite.Hash(restoreInputs(p.Spec)...),
	}
	if value := p.Annotations[v1alpha1.RunAnnotation]; value != "" {
		input.Trigger = composite.Hash(value)
	}
	input.Request = composite.Hash(p.UID, input.Trigger)
	return task.Task{
		Name:         "restore",
		Template:     task.Template{Call: RestoreWorker.Call(input), Account: account, Pod: spec, Deadline: backupDeadline},
		Inputs:       []any{input.Spec},
		Labels:       labels,
		WhileRunning: []task.Grant{{Namespace: p.Namespace, Rules: restoreRules(p.Namespace, p.Spec.Prune)}},
	}
}

func restoredMessage(p *v1alpha1.ArgoCDRestore) string {
	result := p.Status.Result
	if result == nil {
		return "The restore has finished."
	}
	message := fmt.Sprintf("Restored %s: %d created, %d updated, %d unchanged, %d pruned.",
		result.Backup, result.Created, result.Updated, result.Unchanged, result.Pruned)
	if p.Spec.DryRun {
		message = fmt.Sprintf("Nothing was changed by this dry run of %s. It would create %d, update %d, leave %d unchanged and prune %d; see status.result.changes.",
			result.Backup, result.Created, result.Updated, result.Unchanged, result.Pruned)
	}
	if !result.Verified {
		message += " The backup is unverified: it has no manifest."
	}
	if len(result.Notes) > 0 {
		message += " " + strings.Join(result.Notes, " ")
	}
	return message
}
