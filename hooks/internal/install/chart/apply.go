package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// apply writes a plan that has passed its checks. For an install or an upgrade, Helm stores the revision and runs the hooks around that.
func (r *run) apply(ctx context.Context, plan *release.Plan) (err error) {
	if last := r.history.last(); r.recorded() && (!r.owned() || last.Info.Status == common.StatusFailed) {
		// This adopts the release, and stores that a revision which was left pending has failed.
		last.Labels = pod.Merge(last.Labels, map[string]string{operator.ReleaseLabel: operator.ReleaseName(r.user.Name)})
		if last.Manifest, err = keepingData(last.Manifest); err != nil {
			return err
		}
		if err := r.store(last); err != nil {
			return err
		}
	}
	if err := plan.Prepare(ctx); err != nil {
		return err
	}
	if r.next.operation == repair {
		return plan.Write(ctx)
	}
	before, _ := r.next.operation.events()
	hooksComeFirst := len(hooksOf(r.next.Hooks, before)) > 0
	if err := r.awaitInterruptedHooks(ctx); err != nil {
		return err
	}

	var writeErr error
	r.cluster.hooks, r.history.creating = r.next.Hooks, r.complete
	r.cluster.write = func() error {
		if hooksComeFirst {
			plan.AfterHooks()
			r.next.Labels[hooksDoneLabel] = string(before)
			writeErr = r.store(r.next.Release)
		}
		if writeErr == nil {
			writeErr = plan.Write(ctx)
		}
		r.getter.Reset()
		// Helm stores the error in the revision, and `helm history` shows it.
		return r.values.hideIn(writeErr)
	}
	r.getter.Reset()
	// Rendering again would cost time, and generate other keys than those that were checked. So Helm gets
	// a chart with no templates, and complete puts the rendered objects and hooks into its revision.
	hollow := &chartv2.Chart{Metadata: &chartv2.Metadata{Name: r.next.Chart.Name(), Version: r.next.Chart.Metadata.Version}}
	_, err = r.callHelm(ctx, r.next.operation, hollow, nil, action.DryRunNone)
	if err != nil {
		return cmp.Or(writeErr, r.hookError(ctx, err, operator.HookFailed))
	}
	return nil
}

// complete fills in the revision that Helm is about to store.
func (r *run) complete(created *releasev1.Release) {
	rendered := r.next.Release
	created.Chart, created.Config, created.Info.Notes = rendered.Chart, rendered.Config, rendered.Info.Notes
	created.Manifest, created.Hooks = rendered.Manifest, rendered.Hooks
	created.Labels = pod.Merge(created.Labels, map[string]string{
		operator.ReleaseLabel: operator.ReleaseName(r.user.Name),
		revisionLabel:         strconv.Itoa(created.Version),
		operationLabel:        string(r.next.operation),
		customizedLabel:       r.customization(rendered.Manifest),
		archiveLabel:          r.archiveHash(),
		hooksDoneLabel:        "",
	})
	if r.next.resumes {
		created.Labels[hooksDoneLabel] = r.history.last().Labels[hooksDoneLabel]
	}
	maps.DeleteFunc(created.Labels, func(_, value string) bool { return value == "" })
	r.next.Release = created
}

func (h *helm) store(revision *releasev1.Release) error {
	return kube.Error(h.config.Releases.Update(revision), fmt.Sprintf("storing revision %d of the Helm release %s", revision.Version, h.name))
}

// hookError explains an error of Helm's, which can only come from a hook or from storing the revision.
func (h *helm) hookError(ctx context.Context, err error, failure task.Failure) error {
	hook := h.cluster.failed
	switch {
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), err)
	case hook != nil:
		what := "has failed"
		if errors.Is(err, context.DeadlineExceeded) {
			what = fmt.Sprintf("has not ended within spec.chart.hookTimeoutSeconds (%s)", h.hookTimeout)
		}
		return failure.Errorf("the hook %s %s (look with: %s logs %s/%s): %w",
			describe(hook), what, composite.Kubectl(hook.Namespace), strings.ToLower(hook.Mapping.GroupVersionKind.Kind), hook.Name, err)
	case h.cluster.refused != nil && h.cluster.refused.Mapping.GroupVersionKind.Kind == secrets.Kind:
		return failure.Errorf("the hook %s is refused. The API server's error is not shown, since it could quote the Secret's values",
			describe(h.cluster.refused))
	case h.cluster.refused != nil:
		return failure.Errorf("the hook %s is refused: %w", describe(h.cluster.refused), err)
	}
	return kube.Error(err, "running Helm")
}

// installCRDsFirst writes those of crds/ that are missing before the chart is rendered, as Helm always does.
func (r *run) installCRDsFirst(ctx context.Context) error {
	definitions, err := release.CustomizePart(r.next.source.Documents, r.input)
	if err != nil {
		return err
	}
	installer := installcrds.Installer{Client: r.client, User: &r.user, Adopt: r.input.Adopt, Log: r.log}
	changes, err := installer.Check(ctx, slices.DeleteFunc(definitions, func(document installcrds.Document) bool { return !isCRD(document) }))
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(changes, func(change installcrds.Change) bool { return change.Action != installcrds.Create })
	if _, err := installer.Apply(ctx, missing); err != nil {
		return err
	}
	return r.decide(ctx)
}

func hooksOf(hooks []*releasev1.Hook, event releasev1.HookEvent) []*releasev1.Hook {
	return slices.DeleteFunc(slices.Clone(hooks), func(hook *releasev1.Hook) bool { return !slices.Contains(hook.Events, event) })
}

// hookSteps lists the hooks of an event, in the order in which Helm runs them.
func hookSteps(hooks []*releasev1.Hook, event releasev1.HookEvent) (steps []release.Step) {
	hooks = hooksOf(hooks, event)
	slices.SortStableFunc(hooks, func(a, b *releasev1.Hook) int { return cmp.Or(a.Weight-b.Weight, strings.Compare(a.Name, b.Name)) })
	for _, hook := range hooks {
		steps = append(steps, release.Step{Action: release.Hook, Object: hook.Kind + " " + hook.Name, Note: string(event)})
	}
	return steps
}
