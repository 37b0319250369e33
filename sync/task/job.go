package task

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// Template is what the Jobs of a task, or of a CronJob, are made from.
type Template struct {
	Call    Call
	Account Account
	// Pod has the worker as its first container, which needs no command. Its image
	// defaults to davit's own, and its user to that image's.
	Pod pod.Spec
	// Deadline ends a run, counted from the Job's start.
	Deadline time.Duration
}

// jobSpec builds a Job that runs the worker once. Retries are sync's, which can pause between them and say why.
func (t Template) jobSpec(settings *pod.Settings, assignment Assignment) batchv1.JobSpec {
	spec := t.Pod
	spec.Worker, spec.ServiceAccount = true, t.Account.ServiceAccount()
	spec.Containers, spec.Volumes = slices.Clone(spec.Containers), slices.Clone(spec.Volumes)
	container := &spec.Containers[0]
	container.VolumeMounts = slices.Clone(container.VolumeMounts)
	container.Command, container.Args = []string{"/davit"}, []string{"job", t.Call.command}
	if container.Image == "" {
		container.Image, container.ImagePullPolicy = settings.Worker("", "", "")
	}
	if spec.User == 0 {
		spec.User = pod.WorkerUser
	}
	spec.Annotations = pod.Merge(spec.Annotations, map[string]string{
		InputAnnotation:      t.Call.document(t.Account.Report),
		AssignmentAnnotation: string(mustMarshal(assignment)),
	})
	// A sidecar that never exits would keep the Job from finishing.
	spec.DefaultLabels = pod.Merge(map[string]string{"sidecar.istio.io/inject": "false"}, spec.DefaultLabels)
	spec.DefaultAnnotations = pod.Merge(map[string]string{"linkerd.io/inject": "disabled"}, spec.DefaultAnnotations)
	// The agent of EKS Pod Identity listens on the node, where no proxy can reach it.
	spec.NoProxy = slices.Concat(spec.NoProxy, []string{"169.254.170.23", "fd00:ec2::23"})
	spec.Mount("davit-task", inputDir, corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{
		pod.FieldFile(inputFile, "metadata.annotations['"+InputAnnotation+"']"),
		pod.FieldFile(assignmentFile, "metadata.annotations['"+AssignmentAnnotation+"']"),
		pod.FieldFile(jobNameFile, "metadata.labels['"+batchv1.JobNameLabel+"']"),
	}}})

	template := settings.Template(spec)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return batchv1.JobSpec{
		BackoffLimit:          new(int32(0)),
		ActiveDeadlineSeconds: new(int64(t.Deadline.Seconds())),
		PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{
			{
				Action:          batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget}},
			},
			{
				Action: batchv1.PodFailurePolicyActionFailJob,
				OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{
					ContainerName: &container.Name, Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: t.exitCodes(),
				},
			},
		}},
		Template: template,
	}
}

// CronJob runs the worker on a schedule, one run at a time. Its Jobs get the same
// labels, and are not children: Schedule reads them.
func (t Template) CronJob(r *composite.Request, suffix, schedule string, labels map[string]string) *batchv1.CronJob {
	meta := composite.Meta(r.Home(), cronJobName(r.Parent.GetName(), suffix), labels)
	cronJob := &batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{
		Schedule:                   schedule,
		ConcurrencyPolicy:          batchv1.ForbidConcurrent,
		SuccessfulJobsHistoryLimit: new(int32(1)),
		FailedJobsHistoryLimit:     new(int32(1)),
		JobTemplate:                batchv1.JobTemplateSpec{Spec: t.jobSpec(r.Settings, Assignment{Parent: parentOf(r)})},
	}}
	cronJob.Spec.JobTemplate.Labels = meta.Labels
	return cronJob
}

// cronJobName needs the suffix: a CronJob with its parent's name claims the parent's own Jobs.
func cronJobName(parent, suffix string) string { return composite.NameWithin(52, parent, suffix) }

func (t Template) exitCodes() []int32 {
	var codes []int32
	for _, failure := range t.Call.failures {
		codes = append(codes, failure.Code)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}
