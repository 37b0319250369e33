package backup

import (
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

func (e export) newAccount() *task.Account {
	return &task.Account{
		Name: ExportAccount(e.Name), Labels: exportLabels(e.Name), Existing: e.Spec.Pod.ServiceAccountName,
		Grants: []task.Grant{{Namespace: e.Namespace, Rules: append(exportRules(e.Namespace), e.report.configMap.Rule())}},
	}
}

func (e export) pod(container string) pod.Spec {
	spec := workerPod(container, exportLabels(e.Name), e.Spec.Pod)
	spec.Containers[0].Image, spec.Containers[0].ImagePullPolicy = e.r.Settings.Worker(e.Spec.Image, e.Spec.Version, e.Spec.ImagePullPolicy)
	spec.ServiceAccount = e.account.ServiceAccount()
	return spec
}

func (e export) scope() Scope { return Scope{Namespace: e.Namespace, Report: e.report.configMap.Name} }

// task counts what shapes the pod as inputs too, so that one which cannot start is replaced once that is mended.
func (e export) task(name string, worker task.Worker, inputs ...any) task.Task {
	worker.Failures, worker.Report = exportFailures, &e.report.configMap
	return task.Task{
		Name: name, Worker: worker, Labels: exportLabels(e.Name), Account: e.account,
		Inputs: append(inputs, e.Spec.Image, e.Spec.Version, e.Spec.ImagePullPolicy, pod.Inputs(e.Spec.Pod)),
	}
}

// setupTask may be replaced in mid-run, since its one write is atomic.
func (e export) setupTask(name string, spec pod.Spec, input any, rules []rbacv1.PolicyRule, inputs ...any) task.Task {
	t := e.task(name, task.Worker{Command: "export-" + name, Input: input, Pod: spec, Deadline: setupDeadline}, inputs...)
	t.WhileRunning = []task.Grant{{Name: composite.Name(e.Name, "export", name), Namespace: e.Namespace, Rules: rules}}
	t.ReadOnly = true
	return t
}

// claimTask is apart from keyTask because that must mount the claim to look for backups.
func (e export) claimTask() task.Task {
	input := ClaimInput{Scope: e.scope(), Name: e.storage.ClaimName, Spec: e.storage.claim()}
	return e.setupTask("claim", e.pod("claim"), input, claimRules(input.Name), input.Name, e.storage.PVC)
}

func (e export) keyTask() task.Task {
	spec := e.pod("key")
	// A Secret that must hold credentials is somebody else's to create.
	create := e.Spec.Storage.SecretName == "" && (e.storage.backend == Local || e.storage.WorkloadIdentity)
	input := KeyInput{Scope: e.scope(), Access: e.storage.mount(&spec, false), CreateSecret: create}
	return e.setupTask("key", spec, input, keyRules(input.SecretName, create), storageInputs(e.storage.BackupStorage), create)
}

func (e export) worker(run string) task.Worker {
	spec := e.pod("argocd-export")
	input := ExportInput{
		Scope: e.scope(), Access: e.storage.mountWithSecret(&spec, false), Export: e.Name, Run: run, Account: spec.ServiceAccount,
		ApplicationNamespaces: e.Spec.ApplicationNamespaces, KeepLast: e.retention.keepLast, MaxAge: e.retention.maxAge,
		Released: e.released(), Extras: e.Spec.Extras,
	}
	return task.Worker{Command: "export", Input: input, Pod: spec, Deadline: backupDeadline, Failures: exportFailures, Report: &e.report.configMap}
}

func (e export) backupTask() task.Task {
	run := composite.Hash(e.UID, e.Generation, e.Annotations[v1alpha1.RunAnnotation])
	return e.task("backup", e.worker(run), e.backupInputs()...)
}

func (e export) cronJob() *batchv1.CronJob {
	cronJob := e.worker("").CronJob(e.r, cronJobSuffix, e.schedule.text, scheduledLabels(e.Name))
	cronJob.Spec.TimeZone, cronJob.Spec.Suspend = &e.schedule.zoneName, &e.Spec.Suspend
	return cronJob
}
