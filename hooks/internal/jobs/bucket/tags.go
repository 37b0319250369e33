package bucket

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/tags"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// ownerTag holds the UID of the Bucket that created the bucket.
const ownerTag = v1alpha1.Group + "/owner"

func (b *bucket) readTags(ctx context.Context) (map[string]string, error) {
	set, err := b.client.GetBucketTagging(ctx, b.name)
	switch {
	case s3.Code(err) == minio.NoSuchTagSet:
		return map[string]string{}, nil
	case err != nil:
		return nil, err
	}
	return set.ToMap(), nil
}

func (b *bucket) writeTags(ctx context.Context, all map[string]string) error {
	if len(all) == 0 {
		return b.client.RemoveBucketTagging(ctx, b.name)
	}
	set, err := tags.MapToBucketTags(all)
	if err != nil {
		return task.InvalidInput.Errorf("%w", err)
	}
	return b.client.SetBucketTagging(ctx, b.name, set)
}

// claim tags a bucket that this run created. Where the server does not allow
// that, the bucket is usable all the same, and will never be deleted.
func (b *bucket) claim(ctx context.Context) error {
	if b.input.Owner == "" {
		return nil
	}
	all, err := b.readTags(ctx)
	if err == nil && all[ownerTag] == "" {
		all[ownerTag] = b.input.Owner
		err = b.writeTags(ctx, all)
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

func (b *bucket) tags(want map[string]v1alpha1.BucketTagValue) setting {
	var merged map[string]string
	return setting{
		name: "tags", rights: "s3:GetBucketTagging, s3:PutBucketTagging", unsupported: plan.TagsUnsupported,
		empty: len(want) == 0,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.readTags(ctx)
			merged = map[string]string{}
			for key, value := range want {
				merged[key] = string(value)
			}
			delete(merged, ownerTag)
			for key, value := range have {
				// AWS refuses a write that drops one of its own tags.
				if key == ownerTag || strings.HasPrefix(key, "aws:") {
					merged[key] = value
				}
			}
			return maps.Equal(have, merged), err
		},
		write: func(ctx context.Context) error { return b.writeTags(ctx, merged) },
	}
}
