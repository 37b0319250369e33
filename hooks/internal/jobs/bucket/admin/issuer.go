package admin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
)

var (
	// ErrNoAPI says that the server lacks the API that was called.
	ErrNoAPI = errors.New("the server lacks this API")
	// ErrRemains says that a key is revoked, but that its user or its policy is still on the server.
	ErrRemains = errors.New("the keys are revoked, but their user or its policy remains")
	// ErrUnconfined says that the server lets a key do more than its Grant.
	ErrUnconfined = errors.New("the server cannot keep keys to their role")
	// ErrNeedsGuard says that a key can change the bucket's settings, unless the bucket's policy has the Guard.
	ErrNeedsGuard = fmt.Errorf("%w: they can change the bucket's settings", ErrUnconfined)
	// ErrDestroysVersions says that a key can destroy old versions, except those under a lock in the mode Compliance.
	ErrDestroysVersions = fmt.Errorf("%w: MinIO lets keys that write destroy old versions", ErrUnconfined)
	// ErrSharesAccount says that a key can delete others, which are of the same account.
	ErrSharesAccount = fmt.Errorf("%w: MinIO lets them delete the other access keys of their account", ErrUnconfined)
)

// Key is a pair of keys whose rights never change.
type Key struct {
	// ID is how the Issuer lists and revokes it.
	ID                   string
	AccessKey, SecretKey string
	// Replaces holds the IDs of the same application's earlier keys.
	Replaces []string
}

// Issuer keeps the keys of one Holder. Each is marked on the server from its first
// moment, so List also finds those of a run that was killed.
type Issuer interface {
	// List returns the IDs of the holder's keys.
	List(ctx context.Context) ([]string, error)
	Issue(ctx context.Context, grant Grant) (Key, error)
	// Check tries, without changing anything, whatever this server is known to get wrong about a key's rights.
	Check(ctx context.Context, key Key, grant Grant) error
	// Revoke succeeds for a key that is gone already.
	Revoke(ctx context.Context, id string) error
}

// Discover returns the Issuer that the server has, and its List. The error is ErrNoAPI if there is none.
func Discover(ctx context.Context, client Client, onAWS bool, holder Holder) (Issuer, []string, error) {
	var issuer Issuer
	switch {
	case onAWS && otherPartition.MatchString(client.Endpoint+" "+client.Region):
		return nil, nil, fmt.Errorf("%w (davit does not know the IAM API of AWS's China and GovCloud regions)", ErrNoAPI)
	case onAWS:
		client.Endpoint, client.Region = "https://iam.amazonaws.com", "us-east-1"
	default:
		users := minioUsers{MinIO{client}, holder}
		issuer = users
		if !holder.Apart {
			issuer = &minioIssuer{users: users, keys: &minioKeys{MinIO: MinIO{client}, holder: holder}}
		}
		if ids, err := issuer.List(ctx); !errors.Is(err, ErrNoAPI) {
			return issuer, ids, err
		}
	}
	issuer = &iamKeys{client: client, holder: holder, onAWS: onAWS}
	ids, err := issuer.List(ctx)
	return issuer, ids, err
}

// otherPartition finds the regions whose accounts iam.amazonaws.com does not know.
var otherPartition = regexp.MustCompile(`\b(us-gov|cn)-[a-z]+-\d`)
