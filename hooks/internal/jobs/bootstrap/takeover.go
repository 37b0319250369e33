package bootstrap

import (
	"context"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// followTakeover records the state of the Application that takes Argo CD over: once, or for FollowSeconds until it is synced.
func (c Cluster) followTakeover(ctx context.Context, store recordStore, in bootstrap.WatchInput) error {
	_, err := retry.Until(ctx, followUntil(in), followEvery, func() (bool, error) {
		seen := bootstrap.Takeover{Application: in.Takeover}
		app, err := kube.Find[application](ctx, c.Client.Resource(applications).Namespace(in.Namespace), in.Takeover)
		if err != nil {
			return false, kube.Error(err, "reading Application "+in.Takeover)
		}
		if app != nil {
			seen.State = app.takeoverState()
			// Replacing davit's workloads can cost the Application all of its retries.
			if in.FollowSeconds == 0 && app.gaveUp() {
				c.syncAgain(ctx, app)
			}
		}
		// While davit still runs a workload, more is to come.
		seen.Complete = seen.State.Synced() && !in.Recreate
		return app == nil || seen.Complete || in.Recreate, store.update(ctx, func(record *bootstrap.Record) {
			if !record.Takeover.Complete {
				seen.State = withCause(seen.State, record.Takeover.State)
				record.Takeover = seen
			}
		})
	})
	return err
}

// takeoverState also asks whether the sync works. If the CRDs match Git already, Argo CD
// calls the Application Synced although each of its syncs fails on the largest of them.
func (a *application) takeoverState() bootstrap.RootState {
	state := a.state()
	if !state.Synced() {
		return state
	}
	operation := a.Status.OperationState
	serverSide := slices.Contains(a.Spec.SyncPolicy.SyncOptions, "ServerSideApply=true")
	switch {
	case strings.Contains(operation.Message, bootstrap.TooLarge) && !serverSide:
		state.Sync, state.Error = "OutOfSync", shorten(operation.Message)
	case a.Status.betweenRetries():
		state.Sync, state.Error = "OutOfSync", shorten(operation.Message)
	case operation.Phase == "Running":
		state.Sync, state.Detail = "OutOfSync", shorten(operation.Message)
	}
	return state
}
