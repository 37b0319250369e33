package bucket

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/sync/task"
)

// document is a bucket's policy, or a statement of it.
type document = map[string]any

// asList reads a part of a policy that may be one value or a list of them.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// parsePolicy returns no statements for a text that is no policy. The server then refuses that.
func parsePolicy(text string) (policy document, statements []any) {
	if json.Unmarshal([]byte(text), &policy) != nil || policy == nil {
		return document{"Version": "2012-10-17"}, nil
	}
	return policy, asList(policy["Statement"])
}

// principals returns whom a statement is about. It is nil for everyone.
func principals(statement document) (named []any) {
	if statement["Principal"] == nil {
		return asList(statement["NotPrincipal"])
	}
	if byKind, ok := statement["Principal"].(document); ok {
		for _, names := range byKind {
			named = append(named, asList(names)...)
		}
	} else {
		named = asList(statement["Principal"])
	}
	return slices.DeleteFunc(named, func(name any) bool { return name == "*" })
}

// fullARN has an account, without which SeaweedFS matches no user.
var fullARN = regexp.MustCompile(`^arn:aws:[a-z]+::[^:]+:`)

// checkEnforced refuses a policy with a statement that the server would store, and then ignore.
func (b *bucket) checkEnforced(ctx context.Context, text string) error {
	_, statements := parsePolicy(text)
	for i, entry := range statements {
		statement, _ := entry.(document)
		named := principals(statement)
		if len(named) == 0 && statement["Effect"] != "Deny" {
			continue
		}
		product, err := b.product(ctx)
		partial := func(name any) bool { return !fullARN.MatchString(fmt.Sprint(name)) }
		switch {
		case err != nil:
			return err
		case product == admin.ProductMinIO:
			return task.Unsupported.Errorf("statement %d denies something or names a user, and MinIO applies a bucket's policy only to anonymous requests", i+1)
		case product == admin.ProductSeaweedFS && slices.ContainsFunc(named, partial):
			return task.Unsupported.Errorf("statement %d names a user in a way that SeaweedFS ignores; write arn:aws:iam::000000000000:user/NAME", i+1)
		}
	}
	return nil
}

// withoutGuard takes admin.Guard out of a policy, and tells whether it was there. The guard belongs to the keys, and is no setting.
func withoutGuard(text string) (string, bool) {
	policy, all := parsePolicy(text)
	others := slices.DeleteFunc(slices.Clone(all), func(entry any) bool {
		statement, _ := entry.(document)
		return statement["Sid"] == admin.GuardID
	})
	if len(others) == len(all) {
		return text, false
	}
	if policy["Statement"] = others; len(others) == 0 {
		return "", true
	}
	rest, err := json.Marshal(policy)
	return string(rest), err == nil
}

func (b *bucket) writePolicy(ctx context.Context, text string, guarded bool) error {
	if guarded {
		policy, statements := parsePolicy(text)
		policy["Statement"] = append(statements, admin.Guard(b.name))
		whole, err := json.Marshal(policy)
		if err != nil {
			return err
		}
		text = string(whole)
	}
	if text == "" {
		if err := b.disarmPolicy(ctx); err != nil {
			return err
		}
	}
	return b.client.SetBucketPolicy(ctx, b.name, text)
}

// inertPolicy allows nothing, and denies only an object that nobody has.
const inertPolicy = `{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Principal":"*",` +
	`"Action":["s3:GetObject"],"Resource":["arn:aws:s3:::%s/%s"]}]}`

// disarmPolicy goes before deleting a policy. SeaweedFS 4.18 goes on applying the last one that it was given to its IAM users.
func (b *bucket) disarmPolicy(ctx context.Context) error {
	if product, err := b.product(ctx); product != admin.ProductSeaweedFS {
		return err
	}
	return b.client.SetBucketPolicy(ctx, b.name, fmt.Sprintf(inertPolicy, b.name, admin.Grant{}.AbsentObject()))
}
