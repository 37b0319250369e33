package bootstrap

import (
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// followFor leaves a person time to register the deploy key. After it, Argo CD's own polling takes over.
	followFor = 15 * time.Minute

	// watchLabel finds the CronJob's Jobs, which are not children.
	watchLabel = v1alpha1.Group + "/watch"
)

func watchSelector(parent *v1alpha1.ArgoCDBootstrap) map[string]string {
	return map[string]string{watchLabel: string(parent.UID)}
}

// watchStages are the CronJob, and while davit runs the controller, the Job that follows the root's sync.
func (b *bootstrap) watchStages() []composite.Stage {
	spec, seed := b.seedPod()
	in := WatchInput{SeedInput: seed, Generation: b.Parent.GetGeneration(), Restore: b.successor == ""}
	if !in.Restore {
		spec, in.SeedInput = b.workerPod(), SeedInput{Owner: seed.Owner, Namespace: seed.Namespace, Root: seed.Root}
	}
	// Users may delete the sources once they have been copied.
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			volume.Secret.Optional = new(true)
		} else if volume.ConfigMap != nil {
			volume.ConfigMap.Optional = new(true)
		}
	}
	account := b.account("watch")
	if b.successor == v1alpha1.SuccessorOperator && b.spec.Operator != nil {
		in.Operator = b.spec.Operator
		account.Grants = []task.Grant{{
			Name: b.account("repair").Name, Namespace: in.Operator.Namespace, Rules: []rbacv1.PolicyRule{rule("", "pods", "list delete")},
		}}
	}
	account.Grants = append(account.Grants, task.Grant{Namespace: in.Namespace, Rules: b.watchRules(in)})
	spec.ServiceAccount = account.Name
	worker := task.Worker{Command: WatchWorker, Input: in, Pod: spec, Deadline: workerDeadline, Failures: []task.Failure{CRDMissing, RepairFailed}}

	stages := []composite.Stage{{Name: "watch-account", Children: account.Children(b.Request)}}
	if in.Restore && !b.spec.Suspend {
		stages = append(stages, b.followStage(worker, in))
	}
	schedule := "*/" + strings.TrimSuffix(b.spec.WatchEvery, "m") + " * * * *"
	cronJob := worker.CronJob(b.Request, "argocd-watch", schedule, pod.Merge(b.workerLabels(), watchSelector(b.parent)))
	return append(stages, composite.Stage{Name: "watch", Children: []composite.Object{cronJob}, Outcome: b.lastWatch(worker)})
}

// followStage does not wait for its Job: Ready must not depend on Git.
func (b *bootstrap) followStage(worker task.Worker, in WatchInput) composite.Stage {
	in.FollowSeconds = int(followFor.Seconds())
	worker.Input, worker.Deadline = in, followFor+workerDeadline
	var seeded int32
	if run := b.status.Runs.Seed; run != nil {
		seeded = run.Number
	}
	stage := task.Task{
		Name: "follow", Worker: worker, Inputs: []any{in.Generation, seeded}, Labels: b.workerLabels(),
		ReadOnly: true, IgnoreRunAnnotation: true,
	}.Stage(b.Request, &b.status.Runs.Follow)
	stage.Gate = false
	// A retry that has started may run for long, and says nothing of the failure before it.
	if run := b.status.Runs.Follow; stage.Outcome.Reason == v1alpha1.ReasonProgressing ||
		run != nil && run.Result == v1alpha1.RunRunning && stage.Outcome.Reason != v1alpha1.ReasonPodNotStarted {
		stage.Outcome = composite.Outcome{}.Until(stage.Outcome.Recheck)
	}
	return stage
}

// lastWatch reports a watch that does not start, or one that failed and that no later run has made up for.
func (b *bootstrap) lastWatch(worker task.Worker) composite.Outcome {
	var outcome composite.Outcome
	var latest, recheck time.Time
	if run := b.status.Runs.Seed; run != nil && run.FinishedAt != nil {
		latest = run.FinishedAt.Time
	}
	for _, job := range b.AllRelated(composite.Jobs) {
		if job.Namespace != b.Home() || job.Label(watchLabel) != string(b.Parent.GetUID()) {
			continue
		}
		switch state := worker.Inspect(job); {
		case state.Result == v1alpha1.RunRunning:
			starting := state.Starting(b.Request, job)
			if recheck = starting.Recheck; starting.State == composite.IsStalled {
				return starting
			}
		case state.FinishedAt.After(latest):
			if latest, outcome = state.FinishedAt, (composite.Outcome{}); state.Result == v1alpha1.RunFailed {
				outcome = state.Failure.Outcome(job.Namespace, job.Name)
			}
		}
	}
	return outcome.Until(recheck)
}
