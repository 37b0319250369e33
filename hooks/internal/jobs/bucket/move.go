package bucket

import (
	"context"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/access"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// A new endpoint is another address of the same server, or another server. Only the first lists the Bucket's keys.

// hasKeysElsewhere tells whether keys were last seen under another endpoint.
func (b *bucket) hasKeysElsewhere(record v1alpha1.BucketRecord) bool {
	return record.Endpoint != "" && record.Endpoint != b.endpoint() && slices.Contains(record.Applied, plan.AppliedAccess)
}

// checkMove refuses another server for as long as a Secret holds keys of the earlier one, which nothing could revoke afterwards.
func (b *bucket) checkMove(ctx context.Context, earlier v1alpha1.BucketRecord) error {
	if !b.hasKeysElsewhere(earlier) || b.cluster == nil || b.input.Cluster == nil {
		return nil
	}
	// The keys are to be found by the marks that they got then.
	asBefore := *b
	asBefore.record = earlier
	_, ids, err := asBefore.issuer(ctx)
	if failure := task.FailureOf(err); err != nil && failure != task.Unsupported && failure != task.AccessDenied {
		return err
	}
	keys := access.Keys{Cluster: b.cluster, Input: *b.input.Cluster, Live: ids}
	unlisted, err := keys.Unlisted(ctx)
	if len(unlisted) == 0 {
		return err
	}
	return task.Conflict.Errorf("nothing is changed, since Secret %s would leave valid keys at %s. "+
		"Set the endpoint back, and remove spec.access before you move. If that server is gone, delete the Secret",
		strings.Join(unlisted, " and "), earlier.Endpoint)
}
