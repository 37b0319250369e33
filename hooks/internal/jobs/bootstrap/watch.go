package bootstrap

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

const (
	followEvery = 3 * time.Second
	// Left alone, Argo CD would take up to three minutes to notice a newly registered key.
	refreshEvery = 15 * time.Second
	refreshPatch = `{"metadata":{"annotations":{"` + refreshAnnotation + `":"normal"}}}`
)

// Watch creates again what is missing, notices the operator and repairs its
// deadlock, and records the root Application's state. With FollowSeconds it goes
// on recording until the root is synced; running out of time is no failure.
func (c Cluster) Watch(ctx context.Context, in bootstrap.WatchInput) error {
	store := recordStore{c, in.Namespace, in.Owner}
	record, err := store.read(ctx)
	if err != nil {
		return err
	}
	// A CronJob that was orphaned must not work against its successor.
	if record.Owner != "" && record.Owner != in.Owner {
		return task.Conflict.Errorf("namespace %s belongs to another ArgoCDBootstrap, with UID %s", in.Namespace, record.Owner)
	}
	over, err := store.operatorTookOver(ctx)
	switch {
	case err != nil:
		return err
	case over && in.Operator != nil:
		err = c.repairDeadlock(ctx, store, *in.Operator)
	case !over && in.Recreate:
		err = c.recreate(ctx, store, in.SeedInput, record)
	}
	if err == nil && !over && in.Takeover != "" && !record.Takeover.Complete {
		err = c.followTakeover(ctx, store, in)
	}
	if err != nil || over || in.FollowSeconds == 0 || !in.Recreate {
		_, reportErr := c.reportRoot(ctx, store, in)
		return errors.Join(err, reportErr)
	}
	return c.follow(ctx, store, in)
}

// recreate tries every object, so that one that fails does not keep the others away.
func (c Cluster) recreate(ctx context.Context, store recordStore, in bootstrap.SeedInput, earlier bootstrap.Record) error {
	files, err := readMounted(in)
	failures := []error{err}
	for _, s := range seeds(in, files, earlier) {
		if s.object != nil {
			_, err := c.ensure(ctx, in.Namespace, s, s.rotates)
			failures = append(failures, err)
		}
	}
	live, err := c.readLive(ctx, in)
	if err == nil {
		err = store.update(ctx, live.writeTo)
	}
	return errors.Join(append(failures, err)...)
}

func (c Cluster) follow(ctx context.Context, store recordStore, in bootstrap.WatchInput) error {
	// The status may come from a backup, or from before a change of credentials.
	if err := c.refreshRoot(ctx, in); err != nil {
		return err
	}
	refreshed := c.Now()
	_, err := retry.Until(ctx, followUntil(in), followEvery, func() (bool, error) {
		state, err := c.reportRoot(ctx, store, in)
		if err != nil || state.Synced() || !state.Exists {
			return true, err
		}
		if over, err := store.operatorTookOver(ctx); over || err != nil {
			return true, err
		}
		if state.Error == "" || state.Sync != "" || c.Now().Sub(refreshed) < refreshEvery {
			return false, nil
		}
		refreshed = c.Now()
		return false, c.refreshRoot(ctx, in)
	})
	return err
}

func followUntil(in bootstrap.WatchInput) time.Time {
	return time.Now().Add(time.Duration(in.FollowSeconds) * time.Second)
}

func (c Cluster) refreshRoot(ctx context.Context, in bootstrap.WatchInput) error {
	_, err := c.Client.Resource(applications).Namespace(in.Namespace).Patch(ctx, in.Root, types.MergePatchType, []byte(refreshPatch), patching)
	return kube.Error(kube.IgnoreNotFound(err), "refreshing Application "+in.Root)
}

// syncAgain leaves a failure to the next watch, since Ready must not depend on Git.
func (c Cluster) syncAgain(ctx context.Context, app *application) {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]string{"resourceVersion": app.ResourceVersion}, "operation": app.nextSync()})
	if err == nil {
		_, err = c.Client.Resource(applications).Namespace(app.Namespace).Patch(ctx, app.Name, types.MergePatchType, patch, patching)
	}
	c.Log.InfoContext(ctx, "syncing again, since Argo CD has given up", "application", app.Name, "error", err)
}

func (c Cluster) reportRoot(ctx context.Context, store recordStore, in bootstrap.WatchInput) (bootstrap.RootState, error) {
	var state bootstrap.RootState
	object, err := c.find(ctx, applications, in.Namespace, in.Root)
	if err != nil {
		return state, err
	}
	if object != nil {
		app, err := kube.As[application](object)
		if err != nil {
			return state, err
		}
		if in.FollowSeconds == 0 && app.gaveUp() {
			c.syncAgain(ctx, app)
		}
		state = app.state()
		if in.FollowSeconds > 0 && app.Annotations[refreshAnnotation] != "" && state.Synced() {
			state = bootstrap.RootState{Exists: true}
		}
	}
	state.Generation = in.Generation
	return state, store.update(ctx, func(record *bootstrap.Record) {
		state := withCause(state, record.Root)
		if record.Root != state {
			c.Log.InfoContext(ctx, "the root Application", "exists", state.Exists, "sync", state.Sync, "error", state.Error)
		}
		record.Root = state
	})
}
