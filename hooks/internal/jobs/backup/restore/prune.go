package restore

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
)

// prune deletes what the backup lacks, in the reverse order of a restore.
func (w *writer) prune(ctx context.Context) error {
	for _, kind := range slices.Backward(argocd.Kinds) {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(inFlight)
		for _, ref := range w.surplus {
			if ref.Kind == kind {
				group.Go(func() error { return w.count(ref, prune, nil, w.remove(ctx, ref)) })
			}
		}
		// An Application that could not be removed still needs its project and its Secrets.
		if err := group.Wait(); err != nil || w.result.Rejected > 0 {
			return err
		}
	}
	return nil
}

var errDisarmed = errors.New("something keeps putting back its finalizers or its deletionOrder, so deleting it could delete its workloads")

// remove deletes an object only in a version that was seen disarmed.
func (w *writer) remove(ctx context.Context, ref argocd.Ref) error {
	again := func(err error) bool { return kube.Raced(err) || errors.Is(err, errDisarmed) }
	err := retry.While(ctx, kube.Contention, again, func(ctx context.Context) error {
		live, err := w.client.Get(ctx, ref)
		if err != nil {
			return err
		}
		if armed := disarm(ref.Kind, live); !armed || w.input.DryRun {
			return w.client.Delete(ctx, ref.Kind, live)
		}
		if err := w.client.Update(ctx, ref.Kind, live); err != nil {
			return err
		}
		return errDisarmed
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// disarm takes away what would make Argo CD delete workloads along with the object, and reports whether there was any.
func disarm(kind *argocd.Kind, object *unstructured.Unstructured) bool {
	if !kind.AnyNamespace {
		return false // A project's finalizer only makes it wait for its Applications.
	}
	// With this, the controller deletes the Applications of a terminating set itself, even when they are to be orphaned.
	_, ordered, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "strategy", "deletionOrder")
	unstructured.RemoveNestedField(object.Object, "spec", "strategy", "deletionOrder")
	return removeFinalizers(object, isArgoCDs) || ordered
}
