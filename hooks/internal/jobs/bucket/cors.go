package bucket

import (
	"context"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/cors"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
)

func (b *bucket) cors(rules []v1alpha1.BucketCORSRule) setting {
	var want []cors.Rule
	for _, rule := range rules {
		want = append(want, cors.Rule{
			AllowedOrigin: rule.AllowedOrigins,
			AllowedMethod: rule.AllowedMethods,
			AllowedHeader: rule.AllowedHeaders,
			ExposeHeader:  rule.ExposeHeaders,
			MaxAgeSeconds: int(rule.MaxAgeSeconds),
		})
	}
	return setting{
		name: "cors", rights: "s3:GetBucketCORS, s3:PutBucketCORS",
		entry: plan.AppliedCORS,
		empty: len(want) == 0,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.client.GetBucketCors(ctx, b.name)
			if have == nil {
				return len(want) == 0, err
			}
			// The order of the rules counts, since the first that matches is used.
			return slices.EqualFunc(have.CORSRules, want, sameCORSRule), nil
		},
		write: func(ctx context.Context) error {
			if len(want) == 0 {
				return b.client.SetBucketCors(ctx, b.name, nil)
			}
			return b.client.SetBucketCors(ctx, b.name, cors.NewConfig(want))
		},
	}
}

func sameCORSRule(a, b cors.Rule) bool {
	return sameNames(a.AllowedOrigin, b.AllowedOrigin) && sameNames(a.AllowedMethod, b.AllowedMethod) &&
		sameNames(a.AllowedHeader, b.AllowedHeader) && sameNames(a.ExposeHeader, b.ExposeHeader) && a.MaxAgeSeconds == b.MaxAgeSeconds
}

// sameNames ignores order, case and repetition, which servers are free to change.
func sameNames(a, b []string) bool {
	set := func(names []string) []string {
		var lower []string
		for _, name := range names {
			lower = append(lower, strings.ToLower(name))
		}
		slices.Sort(lower)
		return slices.Compact(lower)
	}
	return slices.Equal(set(a), set(b))
}
