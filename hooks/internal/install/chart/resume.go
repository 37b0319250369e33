package chart

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
)

// interruptedWhile begins the description of a revision that a killed run left pending.
const interruptedWhile = "Interrupted while "

// interrupted tells a revision that failed because its run was killed or stopped, and not because of a hook.
func interrupted(revision *releasev1.Release) bool {
	description := revision.Info.Description
	return strings.HasPrefix(description, interruptedWhile) || strings.Contains(description, context.Canceled.Error())
}

// hooksDone tells whether all hooks before the objects have succeeded in the try that this one resumes.
func (r *run) hooksDone() bool {
	before, _ := r.next.operation.events()
	return r.next.resumes && r.history.last().Labels[hooksDoneLabel] == string(before)
}

// continues tells that hooks of the last try are left out. What they have stored, such as a key, fits only that try's objects.
func (r *run) continues() bool {
	return r.hooksDone() || r.next.resumes && interrupted(r.history.last())
}

// notYetRun copies hooks, in their order.
func notYetRun(hooks []*releasev1.Hook) (copies []*releasev1.Hook) {
	for _, hook := range hooks {
		fresh := *hook
		fresh.Events, fresh.LastRun = slices.Clone(hook.Events), releasev1.HookExecution{}
		copies = append(copies, &fresh)
	}
	return copies
}

func leaveOut(hook *releasev1.Hook, event releasev1.HookEvent) {
	hook.Events = slices.DeleteFunc(hook.Events, func(other releasev1.HookEvent) bool { return other == event })
}

// leaveOutFinishedHooks also serves a first install that goes on with another spec. That repeats only the hooks that an upgrade would.
func (r *run) leaveOutFinishedHooks() {
	before, _ := r.next.operation.events()
	installed := r.next.operation == install && r.history.preInstalled()
	for _, hook := range r.next.Hooks {
		if r.hooksDone() || installed && !slices.Contains(hook.Events, releasev1.HookPreUpgrade) {
			leaveOut(hook, before)
		}
	}
}

// awaitInterruptedHooks lets the Jobs of a run that was killed end, since Helm would delete one in
// the middle of a migration. The Jobs and Pods of that run which have succeeded do not run again.
func (r *run) awaitInterruptedHooks(ctx context.Context) error {
	if !r.next.resumes {
		return nil
	}
	last := r.history.last()
	before, after := r.next.operation.events()
	for i, hook := range last.Hooks {
		succeeded, err := r.awaitHook(ctx, hook)
		switch {
		case err != nil:
			return err
		case !succeeded || !interrupted(last):
		case slices.Contains(hook.Events, before):
			leaveOut(r.next.Hooks[i], before)
		default:
			leaveOut(r.next.Hooks[i], after)
		}
	}
	return nil
}

// awaitHook is false for a hook that is no Job or Pod.
func (r *run) awaitHook(ctx context.Context, hook *releasev1.Hook) (succeeded bool, err error) {
	succeeded = runs(hook.Kind) && hook.LastRun.Phase == releasev1.HookPhaseSucceeded
	if succeeded || hook.Kind != composite.Jobs.Kind || hook.LastRun.StartedAt.IsZero() {
		return succeeded, nil
	}
	documents, _, err := hookDocuments([]*releasev1.Hook{hook})
	if err != nil || len(documents) == 0 {
		return false, err
	}
	jobs := kube.Of(r.client, composite.Jobs, cmp.Or(documents[0].Namespace, r.namespace))
	_, err = retry.Until(ctx, hook.LastRun.StartedAt.Add(r.hookTimeout), time.Second, func() (bool, error) {
		job, err := kube.Find[batchv1.Job](ctx, jobs, hook.Name)
		succeeded = job != nil && job.Status.CompletionTime != nil
		failed := job != nil && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed })
		return job == nil || succeeded || failed, kube.Error(err, "reading Job "+hook.Name)
	})
	return succeeded, err
}
