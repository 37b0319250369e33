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
	"github.com/davit-dev/davit/sync/task"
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
		switch has, err := b.hasKey(ctx, id, b.record.Keys[id]); {
		case err != nil:
			return err
		case has:
			return plan.KeysOutOfReach.Errorf("the server still has %s, but does not list it for these credentials", id)
		}
		delete(b.record.Keys, id)
	}
	return nil
}

// checkList fails if a deletion cannot believe that the server lists all keys that there are to revoke.
func (b *bucket) checkList(ctx context.Context, listed []string) error {
	switch {
	case len(listed) == 0 && b.input.KeysInDoubt:
		return plan.KeysOutOfReach.Errorf("%s lists none of the keys for these credentials", b.endpoint())
	case b.record.KeysOf != b.input.Owner, slices.ContainsFunc(listed, func(id string) bool { return b.record.Keys[id] != "" }):
		return nil
	}
	return b.checkServer(ctx, b.record.Keys)
}

// checkSecretsServer goes before any change, since a new tag would pass for the old one.
func (b *bucket) checkSecretsServer(ctx context.Context) error {
	if b.cluster == nil || b.input.Cluster == nil {
		return nil
	}
	held, err := (&access.Keys{Cluster: b.cluster, Input: *b.input.Cluster}).Held(ctx)
	if err != nil {
		return err
	}
	return b.checkServer(ctx, held)
}

// checkServer fails if neither the bucket's tag nor one of the access keys, by their IDs, shows that this server issued them.
// A wiped server looks like another one that has taken over the address, and then the keys still work on the first.
func (b *bucket) checkServer(ctx context.Context, accessKeys map[string]string) error {
	if len(accessKeys) == 0 {
		return nil
	}
	if tagged, err := b.stillTagged(ctx); tagged || err != nil {
		return err
	}
	for id, accessKey := range accessKeys {
		if has, err := b.hasKey(ctx, id, accessKey); has || err != nil {
			return err
		}
	}
	return plan.KeysOutOfReach.Errorf("nothing is changed, since %s shows neither the keys nor the bucket's tags, as a wiped or another server would", b.endpoint())
}

// stillTagged tells whether the bucket has the tag that it had. The record has none for the bucket of another Bucket.
func (b *bucket) stillTagged(ctx context.Context) (bool, error) {
	if found, err := b.exists(ctx); !found && task.FailureOf(err) != task.AccessDenied {
		return false, err
	}
	tags, err := b.readTags(ctx)
	found := claimantOf(tags)
	return found.id() != "" && (b.record.Tag == "" || b.record.Tag == found.id() || found.uid == b.input.Owner), b.passingTagError(ctx, err)
}

// hasKey does without the key's other half, which only a Secret has. The refusal still tells whether the key exists.
func (b *bucket) hasKey(ctx context.Context, id, accessKey string) (bool, error) {
	client, err := b.clientOf(admin.Key{AccessKey: accessKey, SecretKey: "unknown"})
	if err == nil {
		_, err = client.ListBuckets(ctx)
	}
	switch code := s3.Code(err); {
	case code == minio.InvalidAccessKeyID, code == minio.SignatureDoesNotMatch:
		return code == minio.SignatureDoesNotMatch, nil
	case err == nil:
		return false, plan.KeysOutOfReach.Errorf("%s accepts any key", b.endpoint())
	}
	return false, s3.Error(err, "asking whether the server still has "+id)
}
