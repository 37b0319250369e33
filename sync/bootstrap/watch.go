package bootstrap

import (
	"slices"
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
	worker := task.Worker{Command: WatchWorker, Input: in, Pod: spec, Deadline: workerDeadline, Failures: watchFailures()}

	stages := []composite.Stage{{Name: "watch-account", Children: account.Children(b.Request)}}
	if in.Restore && !b.spec.Suspend {
		stages = append(stages, b.followStage(worker, in))
	} else {
		b.status.Runs.Follow = nil
	}
	schedule := "*/" + strings.TrimSuffix(b.spec.WatchEvery, "m") + " * * * *"
	cronJob := worker.CronJob(b.Request, b.own("watch"), schedule, pod.Merge(b.workerLabels(), watchSelector(b.parent)))
	return append(stages, composite.Stage{Name: "watch", Children: []composite.Object{cronJob}, Outcome: b.lastWatch()})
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

// watchJobs returns the CronJob's Jobs.
func (b *bootstrap) watchJobs() []*composite.Observed {
	return slices.DeleteFunc(b.AllRelated(composite.Jobs), func(job *composite.Observed) bool {
		return job.Namespace != b.Home() || job.Label(watchLabel) != string(b.Parent.GetUID())
	})
}

// lastWatch reports a watch that does not start, or one that failed and that no later run has made up for.
func (b *bootstrap) lastWatch() composite.Outcome {
	var outcome composite.Outcome
	var recheck time.Time
	latest := finishedAt(b.status.Runs.Seed)
	for _, job := range b.watchJobs() {
		switch state := inspectWatch(job); {
		case state.Result == v1alpha1.RunRunning:
			starting := state.Starting(b.Request, job)
			if starting.State == composite.IsStalled {
				return starting
			}
			recheck = starting.Recheck
		case state.FinishedAt.After(latest):
			latest, outcome = state.FinishedAt, composite.Outcome{}
			if state.Result == v1alpha1.RunFailed {
				outcome = state.Failure.Outcome(job.Namespace, job.Name)
			}
		}
	}
	return outcome.Until(recheck)
}

// crdLostSince tells whether a worker has missed a CRD after a run. The watch has
// no right to create one, so its failure repeats the tasks that do.
func (b *bootstrap) crdLostSince(run *v1alpha1.Run) bool {
	since := finishedAt(run)
	if since.IsZero() {
		return false
	}
	missed := func(other *v1alpha1.Run) bool {
		return finishedAt(other).After(since) && other.Reason == CRDMissing.Reason
	}
	return missed(b.status.Runs.Seed) || missed(b.status.Runs.Follow) || slices.ContainsFunc(b.watchJobs(), func(job *composite.Observed) bool {
		state := inspectWatch(job)
		return state.Failure == CRDMissing && state.FinishedAt.After(since)
	})
}

func watchFailures() []task.Failure { return []task.Failure{CRDMissing, RepairFailed} }

func inspectWatch(job *composite.Observed) task.JobState {
	return task.Worker{Failures: watchFailures()}.Inspect(job)
}

// finishedAt is the zero time for a run that has not finished, or none.
func finishedAt(run *v1alpha1.Run) time.Time {
	if run == nil || run.FinishedAt == nil {
		return time.Time{}
	}
	return run.FinishedAt.Time
}
