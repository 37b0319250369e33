package bucket

import (
	"context"
	"maps"
	"slices"

	"github.com/minio/minio-go/v7"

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
		client, err := b.clientOf(admin.Key{AccessKey: b.record.Keys[id], SecretKey: "unknown"})
		if err == nil {
			_, err = client.ListBuckets(ctx)
		}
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
