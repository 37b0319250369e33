package bucket

import (
	"context"
	"maps"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/tags"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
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

// fit lets davit's lesser tags give way where the spec uses all others.
func fit(all map[string]string) {
	for _, key := range []string{appliedTag, tenantTag, clusterTag, ownerNameTag} {
		if len(all) > maxTags {
			delete(all, key)
		}
	}
}

func (b *bucket) tags(want map[string]v1alpha1.BucketTagValue) setting {
	return b.tagsKeeping(want, func(string) bool { return false })
}

// tagsKeeping sets some tags, and removes all others but davit's, AWS's and those to keep.
func (b *bucket) tagsKeeping(want map[string]v1alpha1.BucketTagValue, keep func(key string) bool) setting {
	var merged map[string]string
	return setting{
		name: "tags", rights: "s3:GetBucketTagging, s3:PutBucketTagging",
		entry: plan.AppliedTag,
		empty: len(want) == 0,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.readTags(ctx)
			merged = map[string]string{}
			for key, value := range want {
				if !strings.HasPrefix(key, ownTags) {
					merged[key] = string(value)
				}
			}
			for key, value := range have {
				// AWS refuses a write that drops one of its own tags.
				if strings.HasPrefix(key, ownTags) || strings.HasPrefix(key, "aws:") || keep(key) {
					merged[key] = value
				}
			}
			fit(merged)
			return maps.Equal(have, merged), err
		},
		write: func(ctx context.Context) error { return b.writeTags(ctx, merged) },
	}
}
