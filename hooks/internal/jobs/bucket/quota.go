package bucket

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func (b *bucket) quota(text string) (setting, error) {
	size, err := resource.ParseQuantity(cmp.Or(text, "0"))
	if err != nil || size.Sign() < 0 {
		return setting{}, task.InvalidInput.Errorf("quota is %q; write a size such as 50Gi", text)
	}
	client, err := b.adminClient()
	server, want := admin.MinIO{Client: client}, uint64(size.Value())
	return setting{
		name: "quota", rights: "admin:GetBucketQuota, admin:SetBucketQuota",
		advice: " (only MinIO does)",
		entry:  plan.AppliedQuota,
		empty:  want == 0,
		holds: func(ctx context.Context) (bool, error) {
			// There the admin API's path would be an object in someone else's bucket.
			if b.onAWS {
				return false, admin.ErrNoAPI
			}
			have, err := server.Quota(ctx, b.name)
			return have == want, err
		},
		write: func(ctx context.Context) error { return server.SetQuota(ctx, b.name, want) },
	}, err
}
