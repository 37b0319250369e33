package bucket

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// downloadPolicy leaves out s3:ListBucket, so that names stay private.
const downloadPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":"*",` +
	`"Action":["s3:GetObject"],"Resource":["arn:aws:s3:::%s/*"]}]}`

func (b *bucket) policy(settings v1alpha1.BucketSettings) (setting, error) {
	name, want := "anonymousAccess", ""
	switch access := settings.AnonymousAccess; {
	case settings.Policy != nil && access != "":
		return setting{}, task.InvalidInput.Errorf("set policy or anonymousAccess, not both")
	case settings.Policy != nil:
		name, want = "policy", strings.TrimSpace(*settings.Policy)
	case access == v1alpha1.AnonymousDownload:
		want = fmt.Sprintf(downloadPolicy, b.name)
	case access != v1alpha1.AnonymousNone:
		return setting{}, task.InvalidInput.Errorf("anonymousAccess is %q; use none or download", access)
	}
	if want != "" && !json.Valid([]byte(want)) {
		return setting{}, task.InvalidInput.Errorf("policy is not a JSON document")
	}
	var written, guarded bool
	return setting{
		name:   name,
		rights: "s3:GetBucketPolicy, s3:PutBucketPolicy, s3:DeleteBucketPolicy; on AWS, a public policy also needs Block Public Access turned off",
		entry:  plan.AppliedPolicy,
		empty:  want == "",
		holds: func(ctx context.Context) (bool, error) {
			if err := b.checkEnforced(ctx, want); err != nil {
				return false, err
			}
			have, err := b.client.GetBucketPolicy(ctx, b.name)
			have, guarded = withoutGuard(have)
			if written {
				// Servers rewrite a policy in more ways than samePolicy knows, such as an account's number into its ARN.
				return (have == "") == (want == ""), err
			}
			return samePolicy(have, want), err
		},
		write: func(ctx context.Context) error {
			err := b.writePolicy(ctx, want, guarded)
			written = err == nil
			return err
		},
	}, nil
}

// samePolicy compares two documents by meaning: no server returns the text that it was given.
func samePolicy(a, b string) bool {
	var first, second any
	if json.Unmarshal([]byte(a), &first) != nil || json.Unmarshal([]byte(b), &second) != nil {
		return a == b
	}
	return canonical(first) == canonical(second)
}

// canonical spells a part of a policy in one way. There every list is a set, a
// list of one is the same as its entry, and a scalar is the same as its text.
func canonical(value any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			parts = append(parts, canonical(entry))
		}
		slices.Sort(parts)
		if parts = slices.Compact(parts); len(parts) == 1 {
			return parts[0]
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		for key, entry := range value {
			if entry == "" && (key == "Sid" || strings.EqualFold(key, "Id")) {
				continue
			}
			if entry == "*" && key == "Principal" {
				entry = map[string]any{"AWS": "*"}
			}
			if strings.EqualFold(key, "aws:SourceIp") {
				entry = networks(entry)
			}
			parts = append(parts, fmt.Sprintf("%q:%s", key, canonical(entry)))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	}
	return fmt.Sprintf("%q", fmt.Sprint(value))
}

// networks spells addresses as MinIO stores them: with a prefix length, and without host bits.
func networks(value any) any {
	switch value := value.(type) {
	case []any:
		var all []any
		for _, entry := range value {
			all = append(all, networks(entry))
		}
		return all
	case string:
		if address, err := netip.ParseAddr(value); err == nil {
			return netip.PrefixFrom(address, address.BitLen()).String()
		}
		if network, err := netip.ParsePrefix(value); err == nil {
			return network.Masked().String()
		}
	}
	return value
}
