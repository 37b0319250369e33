package operator

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

const (
	releaseTask     = "release"
	releaseDeadline = 15 * time.Minute
	// maxNamed is how many objects of one sort the Ready message names.
	maxNamed = 8
)

func (in install) isRelease() bool { return in.spec.IsRelease() }

func (in install) fieldManager() string {
	if in.spec.Chart != nil {
		return HelmFieldManager
	}
	return FieldManager(in.r.Parent.GetName())
}

// readReport copies what the worker last reported into status, where it outlasts the report.
func (in install) readReport() {
	report := ReleaseWorker.Read(in.r, in.workerName(releaseTask))
	in.status.CRDs = report.Statuses(in.status.CRDs)
	if report.Release != nil {
		in.status.Release = report.Release
	}
}

func (in install) syncRelease() composite.Plan {
	apply := in.applyStage()
	apply.Name = string(v1alpha1.OperatorStageRelease)
	if in.spec.Suspend {
		return in.suspended(apply)
	}
	return in.plan(in.releaseMessage(),
		in.dependenciesStage(),
		apply,
		composite.Stage{Name: string(v1alpha1.OperatorStageWorkloads), Outcome: in.workloadsOutcome()},
	)
}

// applyStage runs the worker when the spec changes, when a workload was deleted or edited, and when verifyEvery is due.
func (in install) applyStage() composite.Stage {
	sources, missing := crds.Pin(in.r, "manifests", in.spec.Manifests)
	if in.spec.Chart != nil {
		sources, missing = crds.Pin(in.r, "chart.valuesFrom", valuesSources(in.spec.Chart))
	}
	every, _ := time.ParseDuration(in.spec.VerifyEvery) // none if it is not set
	want := task.Want{Repeat: in.damage, Every: every}
	switch {
	case in.spec.Suspend:
		want.Mode, in.status.LastSuspension = task.Pause, in.r.Parent.GetGeneration()
	case !missing.Done():
		want.Mode, want.Paused = task.Pause, missing
	}
	return in.releaseTask(sources).Stage(in.r, &in.status.Install, want)
}

// ReleaseInputOf is the worker's input for a spec.
func ReleaseInputOf(user crds.User, spec v1alpha1.OperatorInstallSpec, sources []crds.Source, settings *pod.Settings) ReleaseInput {
	input := ReleaseInput{
		User:                  user,
		Namespace:             spec.Namespace,
		Chart:                 chartOf(user.Name, spec),
		Patches:               spec.Patches,
		Images:                spec.Images,
		Adopt:                 spec.Adopt,
		MigrateStoredVersions: spec.MigrateStoredVersions,
		Record:                RecordOf(settings.Namespace, user.Name),
	}
	if spec.Chart == nil {
		input.Sources = sources
	}
	if spec.UseRegistryMirror {
		input.RegistryMirror = settings.RegistryMirror
	}
	if spec.UsePullSecrets {
		input.PullSecrets = settings.PullSecrets
	}
	return input
}

func (in install) releaseTask(sources []crds.Source) task.Task {
	input := ReleaseInputOf(crds.UserOf(in.r), in.spec, sources, in.r.Settings)
	if len(in.leftovers()) > 0 {
		input.Leftovers = in.workerLabels()
	}
	inputs := []any{sources, in.spec.Patches, in.spec.Images, in.spec.UseRegistryMirror, in.spec.UsePullSecrets, in.spec.Adopt}
	if in.spec.Chart != nil {
		inputs = append(inputs, chartInputs(in.spec.Chart)...)
	}
	if in.spec.MigrateStoredVersions {
		inputs = append(inputs, "migrateStoredVersions")
	}
	// Anything may have been edited by hand meanwhile.
	if in.status.LastSuspension > 0 && !in.spec.Suspend {
		inputs = append(inputs, in.status.LastSuspension)
	}
	return task.Task{
		Name:   releaseTask,
		Labels: in.workerLabels(),
		Inputs: inputs,
		Template: task.Template{
			Call:     ReleaseWorker.Call(input),
			Account:  in.workerAccount(releaseTask),
			Deadline: releaseDeadline + in.timeForHooks(),
			Pod: pod.Spec{
				Overrides:  pod.ForInstallers(in.spec.Pod),
				Containers: []corev1.Container{{Name: "worker", Resources: pod.Requests("100m", "128Mi")}},
			},
		},
		// A release can hold any kind and grant any right, and only the worker ever reads it.
		WhileRunning: []task.Grant{{Rules: []rbacv1.PolicyRule{rbac.Rule("*", "*", "*")}}},
	}
}

func (in install) releaseMessage() string {
	release := in.status.Release
	if release == nil {
		return ""
	}
	message := fmt.Sprintf("The release is applied (objects: %d), and its workloads are rolled out.", release.Objects)
	if chart := in.chart(); chart != nil {
		message += fmt.Sprintf(" It is revision %d of the Helm release %s.", release.Revision, chart.ReleaseName)
	}
	for _, note := range []struct {
		text  string
		names []string
	}{
		{"Stopped, with 0 replicas", in.stoppedWorkloads()},
		{"Helm hooks that are left out", release.LeftOut},
		{"No longer in the release, and not deleted", release.Retained},
		{"Entries of Secrets that keep their values from before the adoption", release.KeptEntries},
	} {
		if len(note.names) > 0 {
			message += " " + note.text + ": " + composite.Some(note.names, maxNamed) + "."
		}
	}
	if differing := crds.Differing(in.status.CRDs); len(differing) > 0 {
		message += " These CRDs were installed by someone else, differ from the release and are left as they are: " +
			composite.Some(differing, maxNamed) + ". To take them over, set spec.adopt to true."
	}
	return message + crds.KeptNote(in.status.CRDs)
}
