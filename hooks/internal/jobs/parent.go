package jobs

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// confirmEvery is how often a step of a deletion asks again whether it is wanted.
const confirmEvery = 5 * time.Second

// whileConfirmed calls work if the API server agrees with the assignment. A step of a deletion is stopped
// when that changes. Any other worker is left to finish, since half of its work can be worse than all of it.
func (r Run[R]) whileConfirmed(ctx context.Context, work func(context.Context) error) error {
	if err := r.Confirm(ctx); err != nil {
		return err
	}
	if r.assignment == nil || r.assignment.Deletion == nil {
		return work(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(confirmEvery):
			}
			if err := r.Confirm(ctx); task.FailureOf(err) == task.ParentChanged {
				stop(err)
			}
		}
	}()
	err := work(ctx)
	if cause := context.Cause(ctx); err != nil && task.FailureOf(cause) == task.ParentChanged {
		return cause
	}
	return err
}

// Confirm fails with task.ParentChanged unless the live parent still wants this run. The frame calls it
// before the work. Call it again before a write that ties an object to the parent.
func (r Run[R]) Confirm(ctx context.Context) error {
	if r.assignment == nil {
		return nil
	}
	ref := r.assignment.Parent
	name := ref.Resource + "." + v1alpha1.Group + "/" + ref.Name
	var obstacle string
	err := retry.While(ctx, kube.Contention, kube.Passing, func(ctx context.Context) (err error) {
		obstacle, err = r.obstacle(ctx)
		return err
	})
	if obstacle != "" {
		return task.ParentChanged.Errorf("nothing is changed, since %s %s", name, obstacle)
	}
	return ownError(err, "reading "+name)
}

// obstacle completes a sentence about the parent that says why the run may not go on, or is empty.
func (r Run[R]) obstacle(ctx context.Context) (string, error) {
	ref, deletion := r.assignment.Parent, r.assignment.Deletion
	kind := composite.Resource{APIVersion: v1alpha1.APIVersion, Plural: ref.Resource}
	parents := kube.Of(r.Client, kind, ref.Namespace)
	parent, err := kube.Find[metav1.PartialObjectMetadata](ctx, parents, ref.Name)
	switch {
	case err != nil:
		return "", err
	case parent == nil:
		return "is gone", nil
	case parent.UID != ref.UID:
		return "was created again, and has yet to adopt this worker; run `davit adopt`", nil
	case deletion == nil && parent.DeletionTimestamp != nil:
		return "is being deleted", nil
	case deletion == nil:
		return "", nil
	case parent.DeletionTimestamp == nil:
		return "is not being deleted", nil
	case deletion.EvenIfOrphaning:
		return "", nil
	}

	// The witness is read second: the garbage collector orphans it before it takes its finalizer off the parent.
	witness, err := kube.Find[metav1.PartialObjectMetadata](ctx, kube.Of(r.Client, composite.ConfigMaps, r.Client.Namespace), deletion.Witness)
	if err != nil {
		return "", err
	}
	if composite.Orphans(parent) || witness != nil && composite.OwnershipOf(witness, ref.UID) == composite.Labelled {
		return "was deleted with --cascade=orphan", nil
	}
	if terminating, err := r.CRDTerminates(ctx, ref.Resource); !terminating {
		return "", err
	}
	// Nobody asked to delete what this resource runs, so its children must stay too.
	err = parents.Delete(ctx, ref.Name, metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationOrphan),
		Preconditions:     metav1.NewUIDPreconditions(string(ref.UID)),
	})
	if err != nil {
		return "", err
	}
	return "is being deleted together with its CRD", nil
}

// ErrKindGone is the error of CRDTerminates for a CRD that is deleted already.
var ErrKindGone = errors.New("the API server does not list its kind")

// CRDTerminates asks discovery, which needs no right: it drops the verb create while a CRD is being deleted.
func (r Run[R]) CRDTerminates(ctx context.Context, plural string) (bool, error) {
	served, err := kube.Get[metav1.APIResourceList](ctx, r.Client, "/apis", v1alpha1.APIVersion)
	if err != nil {
		return false, err
	}
	for _, resource := range served.APIResources {
		if resource.Name == plural {
			return !slices.Contains(resource.Verbs, "create"), nil
		}
	}
	return false, ErrKindGone
}
