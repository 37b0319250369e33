package bucket

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/lifecycle"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// rulePrefix begins the IDs of davit's rules.
const rulePrefix = "davit-"

const lifecycleRights = "s3:GetLifecycleConfiguration, s3:PutLifecycleConfiguration"

func (b *bucket) readLifecycle(ctx context.Context) (*lifecycle.Configuration, error) {
	have, err := b.client.GetBucketLifecycle(ctx, b.name)
	// Garage says it with an empty 404, which the client reads as NoSuchBucket. The bucket was there a moment ago.
	if code := s3.Code(err); code == "NoSuchLifecycleConfiguration" || code == minio.NoSuchBucket {
		return lifecycle.NewConfiguration(), nil
	}
	return have, err
}

// withoutOwnRules removes davit's rules, and keeps those that others have added.
func (b *bucket) withoutOwnRules() setting {
	var others *lifecycle.Configuration
	return setting{
		name: "lifecycle", rights: lifecycleRights,
		entry: plan.AppliedLifecycle,
		empty: true,
		holds: func(ctx context.Context) (_ bool, err error) {
			if others, err = b.readLifecycle(ctx); err != nil {
				return false, err
			}
			all := len(others.Rules)
			others.Rules = slices.DeleteFunc(others.Rules, func(rule lifecycle.Rule) bool { return strings.HasPrefix(rule.ID, rulePrefix) })
			return len(others.Rules) == all, nil
		},
		write: func(ctx context.Context) error { return b.client.SetBucketLifecycle(ctx, b.name, others) },
	}
}

func (b *bucket) lifecycle(rules []v1alpha1.BucketLifecycleRule) setting {
	want := lifecycle.NewConfiguration()
	for i, rule := range rules {
		want.Rules = append(want.Rules, lifecycle.Rule{
			ID:                             fmt.Sprint(rulePrefix, i+1),
			Status:                         minio.Enabled,
			RuleFilter:                     lifecycle.Filter{Prefix: rule.Prefix},
			Expiration:                     lifecycle.Expiration{Days: lifecycle.ExpirationDays(rule.ExpireDays)},
			NoncurrentVersionExpiration:    lifecycle.NoncurrentVersionExpiration{NoncurrentDays: lifecycle.ExpirationDays(rule.ExpireOldVersionsDays)},
			AbortIncompleteMultipartUpload: lifecycle.AbortIncompleteMultipartUpload{DaysAfterInitiation: lifecycle.ExpirationDays(rule.AbortUploadsDays)},
		})
	}
	return setting{
		name: "lifecycle", rights: lifecycleRights,
		entry:  plan.AppliedLifecycle,
		advice: ", or not all of its rules (MinIO lacks abortUploadsDays)",
		empty:  len(rules) == 0,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.readLifecycle(ctx)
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
				return task.Unsupported.Errorf("%s", err.Error())
			}
			return err
		},
	}
}

// effects says what the rules do, without what servers are free to change: their
// names, their order, where the prefix stands, and how actions are spread over rules.
func effects(config *lifecycle.Configuration) ([]string, error) {
	// Implied rules say nothing beside the others.
	var all, implied []lifecycle.Rule
	for _, rule := range config.Rules {
		if rule.Prefix != "" {
			rule.RuleFilter.Prefix = rule.Prefix
		}
		rule.ID, rule.Prefix = "", ""
		all, implied = append(all, actions(rule)...), append(implied, scope(rule))
		if rule.Expiration.Days > 0 {
			// Expiry also removes delete markers that hide nothing. Backblaze B2 shows that as a second rule.
			markers := scope(rule)
			markers.Expiration.DeleteMarker = true
			implied = append(implied, markers)
		}
	}
	texts, err := encode(all)
	if err != nil {
		return nil, err
	}
	needless, err := encode(implied)
	return slices.DeleteFunc(texts, func(text string) bool { return slices.Contains(needless, text) }), err
}

// scope is a rule without its actions.
func scope(rule lifecycle.Rule) lifecycle.Rule {
	return lifecycle.Rule{Status: rule.Status, RuleFilter: rule.RuleFilter}
}

// actions splits a rule into one for each action that a spec can have, and one for all others.
func actions(rule lifecycle.Rule) []lifecycle.Rule {
	expire, expireOld, abort, others := scope(rule), scope(rule), scope(rule), rule
	expire.Expiration, others.Expiration = rule.Expiration, lifecycle.Expiration{}
	expireOld.NoncurrentVersionExpiration, others.NoncurrentVersionExpiration = rule.NoncurrentVersionExpiration, lifecycle.NoncurrentVersionExpiration{}
	abort.AbortIncompleteMultipartUpload, others.AbortIncompleteMultipartUpload = rule.AbortIncompleteMultipartUpload, lifecycle.AbortIncompleteMultipartUpload{}
	return []lifecycle.Rule{expire, expireOld, abort, others}
}

// encode returns the rules as a sorted set of texts.
func encode(rules []lifecycle.Rule) ([]string, error) {
	var texts []string
	for _, rule := range rules {
		text, err := json.Marshal(rule)
		if err != nil {
			return nil, fmt.Errorf("encoding a rule: %w", err)
		}
		texts = append(texts, string(text))
	}
	slices.Sort(texts)
	return slices.Compact(texts), nil
}
