package bucket

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// ownerTag holds the UID of the Bucket that created the bucket. It decides who may delete it.
	ownerTag = v1alpha1.Group + "/owner"
	// ownerNameTag holds that Bucket's namespace/name. It decides who may configure it.
	ownerNameTag = v1alpha1.Group + "/owner-name"
)

// claim tags a bucket that this run created. Where the server does not allow
// that, the bucket is usable all the same, and will never be deleted.
func (b *bucket) claim(ctx context.Context) error {
	if b.input.Owner == "" {
		return nil
	}
	all, err := b.readTags(ctx)
	if err == nil && all[ownerTag] == "" {
		err = b.mark(ctx, all)
	}
	err = s3.Error(err, "tagging the bucket as ours (s3:GetBucketTagging, s3:PutBucketTagging)")
	switch {
	case err == nil, passing(err):
		return err
	case s3.Code(err) == minio.NoSuchBucket:
		return fmt.Errorf("%w: %w", err, errTryAgain)
	}
	b.log.Warn("the bucket has no proof of ownership, so no deletionPolicy will delete it", "error", err)
	return nil
}

// mark adds this Bucket's UID and name to the bucket's tags.
func (b *bucket) mark(ctx context.Context, have map[string]string) error {
	want := maps.Clone(have)
	want[ownerTag] = b.input.Owner
	if b.input.Resource != "" {
		want[ownerNameTag] = b.input.Resource
	}
	if fit(want); maps.Equal(have, want) {
		return nil
	}
	return b.writeTags(ctx, want)
}

// readOrigin finds out who created the bucket. Tags that cannot be read leave that unknown.
func (b *bucket) readOrigin(ctx context.Context) error {
	if b.input.Owner == "" {
		return nil
	}
	all, err := b.readTags(ctx)
	if err == nil && all[ownerTag] == "" && b.input.Occasion == plan.FirstRun && !b.created {
		// Another Bucket's worker may be between creating the bucket and tagging it.
		if err = retry.Pause(ctx, 2*firstPause); err == nil {
			all, err = b.readTags(ctx)
		}
	}
	switch uid, name := all[ownerTag], all[ownerNameTag]; {
	case lacksFeature(err):
		b.creator = &plan.Creator{Origin: v1alpha1.BucketWithoutTags}
	case err != nil && (passing(s3.Error(err, "")) || ctx.Err() != nil):
		return s3.Error(err, "reading who created the bucket")
	case uid == b.input.Owner:
		b.creator = &plan.Creator{}
		// The first release wrote no name, and a user who hands a bucket over sets only the UID.
		if err := b.mark(ctx, all); err != nil {
			b.log.Warn("the bucket's tags do not name this Bucket", "error", err)
		}
	case uid == "", name != "" && name == b.input.Resource:
		b.creator = &plan.Creator{Origin: v1alpha1.BucketOfUnknownOrigin}
	default:
		b.creator = &plan.Creator{Origin: v1alpha1.BucketOfAnother, Owner: cmp.Or(name, "with UID "+uid)}
		b.log.Info("another Bucket created the bucket", "owner", b.creator.Owner)
	}
	return nil
}

// mayChange refuses a change to a bucket that another Bucket created.
func (b *bucket) mayChange(field string) error {
	if b.creator == nil || b.creator.Origin != v1alpha1.BucketOfAnother || b.input.Adopt {
		return nil
	}
	return task.Conflict.Errorf("spec.%s is not applied, since Bucket %s created the bucket", field, b.creator.Owner)
}
