package backup

import (
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	setupDeadline  = 10 * time.Minute
	backupDeadline = time.Hour

	cronJobSuffix = "schedule"
)

func labels(application, parent string) map[string]string {
	return map[string]string{"app.kubernetes.io/name": application, "davit.dev/parent": composite.Name(parent)}
}

func exportLabels(name string) map[string]string { return labels("argocd-export", name) }

func scheduledLabels(name string) map[string]string {
	return pod.Merge(exportLabels(name), map[string]string{"app.kubernetes.io/component": "schedule"})
}

func (e export) newAccount() task.Account {
	return task.Account{
		Name:     composite.Name(e.Name, "export"),
		Labels:   exportLabels(e.Name),
		Existing: e.Spec.Pod.ServiceAccountName,
		Report:   composite.Name(e.Name, "export-report"),
		Rules:    exportRules(e.Namespace),
	}
}

func (e export) pod(container string) pod.Spec {
	spec := workerPod(container, exportLabels(e.Name), e.Spec.Pod)
	spec.Containers[0].Image, spec.Containers[0].ImagePullPolicy = e.r.Settings.Worker(e.Spec.Image, e.Spec.Version, e.Spec.ImagePullPolicy)
	return spec
}

// task counts what shapes the pod as inputs too, so that one which cannot start is replaced once that is mended.
func (e export) task(name string, template task.Template, inputs ...any) task.Task {
	return task.Task{
		Name:     name,
		Template: template,
		Labels:   exportLabels(e.Name),
		Inputs:   append(inputs, e.Spec.Image, e.Spec.Version, e.Spec.ImagePullPolicy, pod.Inputs(e.Spec.Pod)),
	}
}

// setupTask may be replaced in mid-run, since its one write is atomic.
func (e export) setupTask(name string, spec pod.Spec, call task.Call, rules []rbacv1.PolicyRule, inputs ...any) task.Task {
	t := e.task(name, task.Template{Call: call, Account: e.account, Pod: spec, Deadline: setupDeadline}, inputs...)
	t.WhileRunning = []task.Grant{{Name: composite.Name(e.Name, "export", name), Namespace: e.Namespace, Rules: rules}}
	t.Replaceable = true
	return t
}

// claimTask is apart from keyTask because that must mount the claim to look for backups.
func (e export) claimTask() task.Task {
	input := ClaimInput{Namespace: e.Namespace, Name: e.storage.ClaimName, Spec: e.storage.claim()}
	return e.setupTask("claim", e.pod("claim"), ClaimWorker.Call(input), claimRules(input.Name), input.Name, e.storage.PVC)
}

func (e export) keyTask() task.Task {
	spec := e.pod("key")
	// A Secret that must hold credentials is somebody else's to create.
	create := e.Spec.Storage.SecretName == "" && (e.storage.backend == Local || e.storage.WorkloadIdentity)
	input := KeyInput{Namespace: e.Namespace, Access: e.storage.mount(&spec, false), CreateSecret: create}
	return e.setupTask("key", spec, KeyWorker.Call(input), keyRules(input), storageInputs(e.storage.BackupStorage), create)
}

func (e export) backupTemplate(run string) task.Template {
	spec := e.pod("argocd-export")
	input := ExportInput{
		Namespace:             e.Namespace,
		Access:                e.storage.mountWithSecret(&spec, false),
		Export:                e.Name,
		Run:                   run,
		StorageID:             e.storage.id(),
		Schedule:              strings.TrimSpace(e.Spec.Schedule),
		TimeZone:              e.Spec.TimeZone,
		ExcludeNamespaces:     e.Spec.ExcludeNamespaces,
		ApplicationNamespaces: e.Spec.ApplicationNamespaces,
		Retention:             e.retention,
		Unheld:                e.unheld(),
		Extras:                e.Spec.Extras,
	}
	return task.Template{Call: ExportWorker.Call(input), Account: e.account, Pod: spec, Deadline: backupDeadline}
}

func (e export) backupTask() task.Task {
	run := composite.Hash(e.UID, e.Generation, e.Annotations[v1alpha1.RunAnnotation])
	return e.task("backup", e.backupTemplate(run), e.backupInputs()...)
}

func (e export) cronJob() *batchv1.CronJob {
	cronJob := e.backupTemplate("").CronJob(e.r, cronJobSuffix, e.schedule.text, scheduledLabels(e.Name))
	cronJob.Spec.TimeZone, cronJob.Spec.Suspend = &e.schedule.zoneName, &e.Spec.Suspend
	return cronJob
}
