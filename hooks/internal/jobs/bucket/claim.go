package bucket

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

var bucketKind = composite.Namespaced("Bucket", "buckets")

// confirmOwner goes before a Secret is written. A binding can outlast its Bucket, and the namespace may then be another team's.
func confirmOwner(ctx context.Context, run jobs.Run[plan.Report], claim *v1alpha1.BucketClaim) error {
	if err := run.Confirm(ctx); err != nil || claim == nil {
		return err
	}
	live, err := kube.Find[metav1.PartialObjectMetadata](ctx, kube.Of(run.Client, bucketKind, claim.Namespace), claim.Name)
	if err == nil && (live == nil || live.UID != types.UID(claim.UID)) {
		return task.ParentChanged.Errorf("no keys are handed out, since Bucket %s/%s is gone", claim.Namespace, claim.Name)
	}
	return kube.Error(err, "reading Bucket "+claim.Namespace+"/"+claim.Name)
}

// confirmClaim is for a step of the deletion of a Bucket of a class. The frame has checked
// the binding, but it is the team's Bucket that must be gone or going. A step
// that acts on another policy than Retain also needs that Bucket to still have it.
func confirmClaim(ctx context.Context, run jobs.Run[task.NoReport], claim *v1alpha1.BucketClaim, policy v1alpha1.BucketDeletionPolicy) error {
	if claim == nil {
		return nil
	}
	if run.Client == nil {
		return task.InvalidInput.Errorf("only a Job can work for a Bucket of a class; remove claim from the input")
	}
	name := "Bucket " + claim.Namespace + "/" + claim.Name
	buckets := kube.Of(run.Client, bucketKind, claim.Namespace)
	live, err := kube.Find[v1alpha1.Bucket](ctx, buckets, claim.Name)
	if err != nil {
		return kube.Error(err, "reading "+name)
	}
	exists := live != nil && live.UID == types.UID(claim.UID)
	if exists && live.DeletionTimestamp == nil {
		return task.ParentChanged.Errorf("nothing is changed, since %s is not being deleted", name)
	}
	switch terminating, err := run.CRDTerminates(ctx, bucketKind.Plural); {
	case errors.Is(err, jobs.ErrKindGone):
		return plan.Kept.Errorf("%s was deleted together with its CRD", name)
	case err != nil:
		return kube.Error(err, "asking whether the CRD of Bucket is being deleted")
	case terminating && exists:
		// Nobody asked to end the keys, so their Secrets must stay too.
		options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan), Preconditions: metav1.NewUIDPreconditions(claim.UID)}
		if err := kube.IgnoreNotFound(buckets.Delete(ctx, claim.Name, options)); err != nil {
			return kube.Error(err, "orphaning the objects of "+name)
		}
		fallthrough
	case terminating:
		return plan.Kept.Errorf("%s is being deleted together with its CRD", name)
	}
	if policy != v1alpha1.BucketRetain && (!exists || composite.Orphans(live) || live.Spec.DeletionPolicy != policy) {
		return task.ParentChanged.Errorf("nothing is changed, since %s no longer asks for that", name)
	}
	return nil
}
