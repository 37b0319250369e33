package bootstrap

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

// recoveryName is stored in the names of Jobs, and so keeps the word of the field restoreFrom.
const recoveryName = "restore"

// recoveryFixes replace those of an ArgoCDRestore, which speak of its fields.
var recoveryFixes = map[v1alpha1.Reason]string{
	v1alpha1.ReasonKeyMissing:      "Create the Secret of restoreFrom.storage.secretName in davit's namespace, with the backups' key as backup.key.",
	v1alpha1.ReasonBackupNotFound:  "Correct restoreFrom. To start a new Argo CD while the bucket holds no backup, create the bucket and set restoreFrom.allowEmpty.",
	v1alpha1.ReasonBackupAmbiguous: "Name the backup in restoreFrom.backup.",
	v1alpha1.ReasonObjectsRejected: "The API server refused some of the backup's objects. Remove the cause, then give the annotation davit.dev/run a new value. To go on without these objects, remove restoreFrom.",
}

func recoveryFailures() []task.Failure {
	failures := slices.Clone(backup.RestoreWorker.Failures)
	for i, failure := range failures {
		failures[i].Fix = cmp.Or(recoveryFixes[failure.Reason], failure.Fix)
	}
	return failures
}

// recoveryStage goes before the seed, which then finds the old keys and settings and leaves them as they are.
// The worker has the last word on whether Argo CD has run here: sync sees only that it runs now.
func (b *bootstrap) recoveryStage() composite.Stage {
	from, record := b.spec.RestoreFrom, &b.status.Runs.Recover
	if from == nil && *record == nil && len(task.Jobs(b.Request, recoveryName)) == 0 {
		return composite.Stage{Name: recoveryName}
	}
	var want task.Want
	if from == nil || b.controllerRuns() {
		want.Mode = task.Pause
	}
	return b.recoveryTask(ptr.Deref(from, v1alpha1.RestoreFrom{})).Stage(b.Request, record, want)
}

func (b *bootstrap) controllerRuns() bool {
	p := b.controllerPart()
	live := b.Child(p.Resource, p.namespace, p.name)
	if live == nil {
		return b.given[p]
	}
	var spec appsv1.StatefulSetSpec
	live.DecodeSpec(&spec)
	return spec.Replicas == nil || *spec.Replicas > 0
}

func (b *bootstrap) recoveryTask(from v1alpha1.RestoreFrom) task.Task {
	template, access, storage := backup.EmbeddedRestore(from.Storage, b.workerLabels(), pod.ForWorkers(b.spec.Pod))
	account := b.account(recoveryName)
	account.Existing = from.ServiceAccountName
	in := RecoverInput{
		Owner:      b.Parent.GetUID(),
		AllowEmpty: from.AllowEmpty,
		Restore: backup.RestoreInput{
			Namespace: b.spec.Namespace,
			Access:    access,
			Root:      b.spec.RootApplication,
			Backup:    from.Backup,
			Record:    RestoreRecordConfigMap,
			Spec:      composite.Hash(storage, from.Backup),
		},
	}
	if value := b.parent.Annotations[v1alpha1.RunAnnotation]; value != "" {
		in.Restore.Trigger = composite.Hash(value)
	}
	template.Call, template.Account = RecoverWorker.Call(in), account
	// A namespace that was lost and made again is recovered again.
	var namespace types.UID
	if live := b.Related(composite.Namespaces, "", b.spec.Namespace); live != nil {
		namespace = live.UID()
	}
	inputs := []any{namespace, in.Restore.Spec, from.ServiceAccountName}
	if from.AllowEmpty {
		inputs = append(inputs, from.AllowEmpty)
	}
	const write = "get list create update"
	return task.Task{
		Name:     recoveryName,
		Template: template,
		Inputs:   inputs,
		Labels:   b.workerLabels(),
		WhileRunning: []task.Grant{
			{Namespace: b.spec.Namespace, Rules: []rbacv1.PolicyRule{
				backup.IdentityRule(b.spec.Namespace),
				rbac.Rule("", "configmaps secrets", write),
				rbac.Rule(argoGroup, "appprojects", write),
				rbac.Rule(argoGroup, "argocds", "list"),
			}},
			{Name: "davit:" + account.Name, Rules: []rbacv1.PolicyRule{
				rbac.Rule("", "namespaces", "create"),
				rbac.Rule(argoGroup, "applications applicationsets", write),
				rbac.Rule(rbacv1.GroupName, "clusterrolebindings", "create"),
				rbac.Rule(rbacv1.GroupName, "clusterroles", "bind", backup.SharedRole),
			}},
		},
		IgnoreRunAnnotation: true,
	}
}

// recoveryNote returns what the message of Ready must add about restoreFrom, or "".
func (b *bootstrap) recoveryNote() string {
	switch restored := b.stored.Recovery.Result; {
	case b.spec.RestoreFrom == nil:
		return ""
	case restored == nil:
		return " " + b.unusedNote()
	case !restored.Verified || len(restored.Notes) > 0:
		return fmt.Sprintf(" It was restored from %s. Read status.restored: it has notes, or the backup could not be verified.", restored.Backup)
	default:
		return fmt.Sprintf(" It was restored from %s.", restored.Backup)
	}
}

func (b *bootstrap) unusedNote() string {
	if b.record.EmptyStorage {
		return "restoreFrom was not used, since its storage held no backup."
	}
	return "restoreFrom was not used, since Argo CD had run here before."
}
