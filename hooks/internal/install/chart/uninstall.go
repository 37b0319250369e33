package chart

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// Removal is the plan to uninstall a chart.
type Removal struct {
	*helm
	input operator.UninstallInput
	chart release.Chart
}

// PlanRemoval reads the Helm release. It writes nothing.
func PlanRemoval(ctx context.Context, client *kube.Client, input operator.UninstallInput, log *slog.Logger) (*Removal, error) {
	h, err := connect(ctx, client, input.User, input.Namespace, input.Helm.ReleaseName, input.Helm.HookTimeoutSeconds, log)
	if err != nil {
		return nil, err
	}
	r := &Removal{helm: h, input: input}
	// A release that the resource has never adopted is someone else's.
	if !h.owned() {
		return r, nil
	}
	r.chart.Recorded = true
	if r.chart.Earlier, err = h.earlierObjects(); err != nil {
		return nil, err
	}
	last := h.history.last()
	if input.Helm.SkipHooks {
		return r, nil
	}
	h.cluster.hooks = last.Hooks
	// These hooks have passed in an earlier try, which may have deleted the rights that they need.
	if last.Labels[hooksDoneLabel] == string(releasev1.HookPreDelete) {
		for _, hook := range last.Hooks {
			hook.Events = slices.DeleteFunc(hook.Events, func(event releasev1.HookEvent) bool { return event == releasev1.HookPreDelete })
		}
	}
	return r, nil
}

func (r *Removal) objects(ctx context.Context) (*release.Removal, error) {
	return release.PlanRemoval(ctx, r.client, r.input, &r.chart, r.log)
}

// Steps lists the hooks, and what goes and what stays between them.
func (r *Removal) Steps(ctx context.Context) ([]release.Step, error) {
	objects, err := r.objects(ctx)
	if err != nil {
		return nil, err
	}
	hooks := r.cluster.hooks
	return slices.Concat(hookSteps(hooks, releasev1.HookPreDelete), objects.Steps, hookSteps(hooks, releasev1.HookPostDelete)), nil
}

// Do has Helm run the hooks, and delete the revisions once the objects are gone.
func (r *Removal) Do(ctx context.Context) error {
	remove := func() error {
		objects, err := r.objects(ctx)
		if err != nil {
			return err
		}
		return objects.Do(ctx)
	}
	if !r.owned() {
		return remove()
	}
	last := r.history.last()
	var removeErr error
	r.cluster.remove = func() error {
		last.Labels = pod.Merge(last.Labels, map[string]string{hooksDoneLabel: string(releasev1.HookPreDelete)})
		if removeErr = r.store(last); removeErr == nil {
			removeErr = remove()
		}
		return removeErr
	}
	call := action.NewUninstall(r.config)
	call.WaitStrategy, call.Timeout, call.DisableHooks = helmkube.HookOnlyStrategy, r.hookTimeout, r.input.Helm.SkipHooks
	if _, err := call.Run(r.name); err != nil {
		return cmp.Or(removeErr, r.hookError(ctx, err, operator.DeleteHookFailed))
	}
	return nil
}
