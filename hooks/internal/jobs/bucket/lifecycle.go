package bucket

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/lifecycle"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/bucket"
)

func (b *bucket) lifecycle(rules []v1alpha1.BucketLifecycleRule) setting {
	want := lifecycle.NewConfiguration()
	for i, rule := range rules {
		want.Rules = append(want.Rules, lifecycle.Rule{
			ID:                             fmt.Sprintf("davit-%d", i+1),
			Status:                         minio.Enabled,
			RuleFilter:                     lifecycle.Filter{Prefix: rule.Prefix},
			Expiration:                     lifecycle.Expiration{Days: lifecycle.ExpirationDays(rule.ExpireDays)},
			NoncurrentVersionExpiration:    lifecycle.NoncurrentVersionExpiration{NoncurrentDays: lifecycle.ExpirationDays(rule.ExpireOldVersionsDays)},
			AbortIncompleteMultipartUpload: lifecycle.AbortIncompleteMultipartUpload{DaysAfterInitiation: lifecycle.ExpirationDays(rule.AbortUploadsDays)},
		})
	}
	return setting{
		name: "lifecycle", rights: "s3:GetLifecycleConfiguration, s3:PutLifecycleConfiguration", unsupported: plan.LifecycleUnsupported,
		empty: len(rules) == 0,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.client.GetBucketLifecycle(ctx, b.name)
			if s3.Code(err) == "NoSuchLifecycleConfiguration" {
				return len(rules) == 0, nil
			}
			if err != nil {
				return false, err
			}
			haveEffects, err := effects(have)
			if err != nil {
				return false, err
			}
			wantEffects, err := effects(want)
			if err == nil && !slices.Equal(haveEffects, wantEffects) {
				b.log.Info("the lifecycle rules differ", "server", haveEffects, "wanted", wantEffects)
			}
			return slices.Equal(haveEffects, wantEffects), err
		},
		write: func(ctx context.Context) error {
			err := b.client.SetBucketLifecycle(ctx, b.name, want)
			// The rules are well-formed, so a server that cannot parse them lacks a part.
			if code := s3.Code(err); code == minio.MalformedXML || code == minio.InvalidArgument {
				return plan.LifecycleUnsupported.Errorf("%s", err.Error())
			}
			return err
		},
	}
}

// effects says what the rules do, without what servers are free to change:
// their names, their order, and where the prefix stands.
func effects(config *lifecycle.Configuration) ([]string, error) {
	var all []string
	for _, rule := range config.Rules {
		if rule.Prefix != "" {
			rule.RuleFilter.Prefix = rule.Prefix
		}
		rule.ID, rule.Prefix = "", ""
		text, err := json.Marshal(rule)
		if err != nil {
			return nil, fmt.Errorf("encoding a rule: %w", err)
		}
		all = append(all, string(text))
	}
	slices.Sort(all)
	return all, nil
}
