package bucket

import (
	"context"
	"maps"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/access"
	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/hooks/internal/s3"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
)

// checkReach fails if the server still has a key of the record, but does not list it. The credentials are then of another
// account, or have lost a right, neither of which sync can see. It takes the keys that are gone out of the record.
func (b *bucket) checkReach(ctx context.Context, listed []string) error {
	if b.record.KeysOf != b.input.Owner {
		// A record that was restored with its namespace can be of a cluster that still uses its keys.
		b.record.Keys, b.record.KeysOf = nil, ""
	}
	for _, id := range slices.Sorted(maps.Keys(b.record.Keys)) {
		if slices.Contains(listed, id) {
			continue
		}
		// Only a Secret has the other half, and that may be gone. Without it, the refusal still tells whether the key exists.
		err := b.present(ctx, admin.Key{AccessKey: b.record.Keys[id], SecretKey: "unknown"})
		switch code := s3.Code(err); {
		case code == minio.InvalidAccessKeyID:
			delete(b.record.Keys, id)
		case code == minio.SignatureDoesNotMatch, err == nil:
			return plan.KeysOutOfReach.Errorf("the server still has %s, but does not list it for these credentials", id)
		default:
			return s3.Error(err, "asking whether the server still has "+id)
		}
	}
	return nil
}

// checkServer fails if neither the bucket's tag nor a key shows that the server is the one that issued the Secrets' keys.
// A wiped server looks like another one that has taken over the address, and then the keys still work on the first.
// It goes before any change, since a new tag would pass for the old one.
func (b *bucket) checkServer(ctx context.Context) error {
	if b.cluster == nil || b.input.Cluster == nil || !b.existedBefore() {
		return nil
	}
	held, err := (&access.Keys{Cluster: b.cluster, Input: *b.input.Cluster}).Held(ctx)
	if len(held) == 0 {
		return err
	}
	if tagged, err := b.stillTagged(ctx); tagged || err != nil {
		return err
	}
	for _, key := range held {
		switch err := s3.Error(b.present(ctx, key), "trying the keys"); {
		case passing(err):
			return err
		case s3.Code(err) != minio.InvalidAccessKeyID:
			return ctx.Err()
		}
	}
	return plan.KeysOutOfReach.Errorf("nothing is changed, since %s has neither the keys nor the bucket's tags: it was wiped, or is another server", b.endpoint())
}

// checkNoneLeft is for a deletion that finds no key to revoke. It fails unless the server can be believed.
func (b *bucket) checkNoneLeft(ctx context.Context) error {
	if b.input.KeysInDoubt {
		return plan.KeysOutOfReach.Errorf("%s lists none of the keys for these credentials", b.endpoint())
	}
	if len(b.record.Keys) == 0 || b.record.KeysOf != b.input.Owner {
		return nil
	}
	if tagged, err := b.stillTagged(ctx); tagged || err != nil {
		return err
	}
	return plan.KeysOutOfReach.Errorf("%s shows neither the keys nor the bucket's tags", b.endpoint())
}

// stillTagged tells whether the bucket has the tag that it had.
func (b *bucket) stillTagged(ctx context.Context) (bool, error) {
	tags, err := b.readTags(ctx)
	found := claimantOf(tags)
	return found.id() != "" && (found.id() == b.record.Tag || found.uid == b.input.Owner), b.passingTagError(ctx, err)
}

// present makes a request that needs no bucket, whose answer tells whether the server has the key.
func (b *bucket) present(ctx context.Context, key admin.Key) error {
	client, err := b.clientOf(key)
	if err == nil {
		_, err = client.ListBuckets(ctx)
	}
	return err
}
