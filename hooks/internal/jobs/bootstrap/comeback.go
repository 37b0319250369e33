package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/order"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

const (
	// restAfter is how long a run goes on looking after an Application last came back. From then on, each run looks once.
	restAfter = 30 * time.Minute
	// shownMissing are named in the condition.
	shownMissing = 8
	// maxRefreshed bounds the work that a look gives Argo CD.
	maxRefreshed = 20
)

func (c Cluster) pending(namespace string) kube.Record[order.Pending] {
	return kube.Record[order.Pending]{Client: c.Client, Namespace: namespace, Name: bootstrap.PendingConfigMap, Entry: order.PendingEntry}
}

// FollowComeback records which restored Applications run again. It ends the pauses that no parent will end, and
// repeats a sync that failed before something else came back, which may be what it lacked.
func (c Cluster) FollowComeback(ctx context.Context, in bootstrap.ComebackInput) error {
	deadline := time.Now().Add(time.Duration(in.FollowSeconds) * time.Second)
	_, err := retry.Until(ctx, deadline, followEvery, func() (rest bool, err error) {
		began := time.Now()
		err = kube.AwaitRights(ctx, func(ctx context.Context) (err error) {
			rest, err = c.lookAtComeback(ctx, recordStore{c, in.Namespace, in.Owner})
			return err
		})
		if rest || err != nil {
			return rest, err
		}
		// Listing thousands of Applications must not keep the API server busy.
		return false, retry.Pause(ctx, 3*time.Since(began))
	})
	return err
}

func (c Cluster) lookAtComeback(ctx context.Context, store recordStore) (rest bool, err error) {
	report := func(change func(*bootstrap.Comeback)) error {
		return store.update(ctx, func(record *bootstrap.Record) {
			record.Recovery.Comeback = cmp.Or(record.Recovery.Comeback, &bootstrap.Comeback{})
			change(record.Recovery.Comeback)
		})
	}
	pending, err := c.pending(store.namespace).Read(ctx)
	if err != nil && !errors.Is(err, kube.ErrDamaged) {
		return false, err
	}
	plan, err := pending.Plan()
	if err != nil {
		return true, report(func(back *bootstrap.Comeback) {
			back.Ended, back.Words = true, "davit no longer follows them, since ConfigMap "+bootstrap.PendingConfigMap+" was deleted."
		})
	}
	live, err := c.liveApplications(ctx)
	if err != nil {
		return false, err
	}
	look := plan.Look(live, pending.Progress, !pending.Progress.IsZero() && c.Now().Sub(pending.Progress) > restAfter)
	if err := c.help(ctx, look, live); err != nil {
		return false, err
	}
	if look.Progress || len(look.Release) > 0 || pending.Progress.IsZero() {
		pending.Progress = c.Now()
		pending.Pack(look.Left)
		if err := c.pending(store.namespace).Update(ctx, func(stored *order.Pending) { *stored = pending }); err != nil {
			return false, err
		}
	}

	rest = c.Now().Sub(pending.Progress) > restAfter
	ended := len(look.Left) == 0 || rest && len(look.Missing) == 0 && !look.Waiting
	words := strings.Join(look.Missing[:min(len(look.Missing), shownMissing)], " ")
	if more := len(look.Missing) - shownMissing; more > 0 {
		words += fmt.Sprintf(" There are %d more.", more)
	}
	if ended {
		// Recovered is recorded first, and Ended last: it makes sync delete this Job.
		if err := report(func(back *bootstrap.Comeback) { back.Missing, back.Words = 0, "" }); err != nil {
			return false, err
		}
		err := c.Client.Resource(configMaps).Namespace(store.namespace).Delete(ctx, bootstrap.PendingConfigMap, metav1.DeleteOptions{})
		if kube.IgnoreNotFound(err) != nil {
			return false, kube.Error(err, "deleting ConfigMap "+bootstrap.PendingConfigMap)
		}
	}
	return ended || rest, report(func(back *bootstrap.Comeback) { back.Missing, back.Words, back.Ended = len(look.Missing), words, ended })
}

func resourceOf(kind *argocd.Kind) schema.GroupVersionResource {
	return applications.GroupVersion().WithResource(kind.Resource)
}

func (c Cluster) liveApplications(ctx context.Context) (map[argocd.Ref]order.Live, error) {
	live := map[argocd.Ref]order.Live{}
	for _, kind := range []*argocd.Kind{argocd.Application, argocd.ApplicationSet} {
		err := kube.Each(ctx, c.Client.Resource(resourceOf(kind)), metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
			unstructured.RemoveNestedField(object.Object, "status", "history")
			text, err := object.MarshalJSON()
			state := argocd.ReadState(text)
			state.Status.Resources = slices.Clip(slices.DeleteFunc(state.Status.Resources, func(r argocd.Resource) bool { return r.Group != argoGroup }))
			live[argocd.Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}] = order.Live{State: state, Paused: argocd.IsPaused(kind, object)}
			return err
		})
		if kube.IgnoreNotFound(err) != nil {
			return nil, kube.Error(err, "listing "+kind.Name+"s")
		}
	}
	return live, nil
}

// help starts a sync only on the version that was looked at. If that has changed, the next look decides again.
func (c Cluster) help(ctx context.Context, look order.Look, live map[argocd.Ref]order.Live) error {
	var failures []error
	patch := func(ref argocd.Ref, doing string, patch []byte) {
		_, err := c.Client.Resource(resourceOf(ref.Kind)).Namespace(ref.Namespace).Patch(ctx, ref.Name, types.MergePatchType, patch, patching)
		if err == nil {
			c.Log.InfoContext(ctx, doing, "object", ref.String())
		} else if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			failures = append(failures, kube.Error(err, doing+" "+ref.String()))
		}
	}
	for _, ref := range look.Release {
		patch(ref, "starting", argocd.UnpausePatch(ref.Kind))
	}
	for ref, operation := range look.Sync {
		patch(ref, "syncing", fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"operation":%s}`, live[ref].Metadata.ResourceVersion, operation))
	}
	// Argo CD misses some changes of health, such as a CRD's, until its next poll minutes later.
	for _, ref := range look.Settling[:min(len(look.Settling), maxRefreshed)] {
		if app := live[ref]; app.Metadata.Annotations[refreshAnnotation] == "" && c.Now().Sub(app.Status.ReconciledAt.Time) > refreshEvery {
			patch(ref, "refreshing", []byte(refreshPatch))
		}
	}
	return errors.Join(failures...)
}
