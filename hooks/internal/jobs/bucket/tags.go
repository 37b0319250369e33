package bucket

import (
	"context"
	"maps"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/tags"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// maxTags is S3's limit for a bucket.
const maxTags = 50

func (b *bucket) readTags(ctx context.Context) (map[string]string, error) {
	// AWS may go on showing the earlier tags, and a write based on those would erase the owner's.
	if b.onAWS && b.writtenTags != nil {
		return maps.Clone(b.writtenTags), nil
	}
	set, err := b.client.GetBucketTagging(ctx, b.name)
	switch code := s3.Code(err); {
	// The second is older Ceph's.
	case code == minio.NoSuchTagSet, code == "NoSuchTagSetError":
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
	if err := b.client.SetBucketTagging(ctx, b.name, set); err != nil {
		return err
	}
	b.writtenTags = all
	return nil
}

// fit lets the owner's name give way where the spec uses all other tags.
func fit(all map[string]string) {
	if len(all) > maxTags {
		delete(all, ownerNameTag)
	}
}

func (b *bucket) tags(want map[string]v1alpha1.BucketTagValue) setting {
	var merged map[string]string
	return setting{
		name: "tags", rights: "s3:GetBucketTagging, s3:PutBucketTagging",
		empty: len(want) == 0,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.readTags(ctx)
			merged = map[string]string{}
			for key, value := range want {
				merged[key] = string(value)
			}
			delete(merged, ownerTag)
			delete(merged, ownerNameTag)
			for key, value := range have {
				// AWS refuses a write that drops one of its own tags.
				if key == ownerTag || key == ownerNameTag || strings.HasPrefix(key, "aws:") {
					merged[key] = value
				}
			}
			fit(merged)
			return maps.Equal(have, merged), err
		},
		write: func(ctx context.Context) error { return b.writeTags(ctx, merged) },
	}
}
