// Package access keeps each application's Secret and the keys on the server in step.
//
// The Secrets say which keys should exist, and the server lists which do. Every run revokes
// what no Secret holds. That one rule covers a removed entry, a lost Secret, the end of a
// rotation, and a run that was killed between issuing a key and storing it.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// maxLeftPerSecret bounds the users that cannot be deleted, beyond which no more are made.
const maxLeftPerSecret = 10

// Keys is one pass over the applications of a Bucket.
type Keys struct {
	Cluster dynamic.Interface
	Input   plan.ClusterInput
	// Owner is the Bucket's UID.
	Owner types.UID
	// ConfirmOwner fails if the Bucket is gone or going. Kubernetes would then delete a Secret that names it as its owner.
	ConfirmOwner func(context.Context) error
	// Connection is the entries that each Secret has beside the keys.
	Connection map[string]string

	Issuer admin.Issuer
	// Live is what the Issuer listed. It is kept up to date.
	Live []string
	// Known holds the access key for each ID that a Secret has held, until that is revoked.
	Known map[string]string
	// Try lists the bucket with a key. Await repeats that until a new key has reached all of the server.
	Try, Await func(ctx context.Context, key admin.Key, prefix string) error
	// Works is like Try, and tells the server's refusal from an error.
	Works func(ctx context.Context, key admin.Key, prefix string) (bool, error)
	// Check follows Try or Await, and fails if the key can do less or more than it should.
	Check func(context.Context, admin.Key, admin.Grant) error

	Now func() time.Time
	Log *slog.Logger
	// Changed is set once a Secret was written.
	Changed bool

	secrets []*secret
}

// Sync ends the keys that no Secret holds and, once they have all ended, deletes the Secrets of removed applications.
// If it may, it then gives each application keys that work. A key or an application that fails does not stop the others.
func (k *Keys) Sync(ctx context.Context, mayIssue bool) error {
	// All are read first: a Secret that cannot be read must not pass for a lost one.
	k.secrets = nil
	for _, application := range k.Input.Access {
		secret, err := k.read(ctx, application)
		if err != nil {
			return err
		}
		k.secrets = append(k.secrets, secret)
		if id := secret.record.ID; slices.Contains(k.Live, id) && secret.key().AccessKey != "" {
			k.Known[id] = cmp.Or(k.Known[id], secret.key().AccessKey)
		}
	}
	listed := slices.Clone(k.Live)
	failed := k.revokeUnheld(ctx)
	// A run that can neither finish a user nor delete it would otherwise leave one more each time.
	pilingUp := len(failed) > maxLeftPerSecret*len(k.secrets)
	if !slices.ContainsFunc(failed, func(err error) bool { return !errors.Is(err, admin.ErrRemains) }) {
		for _, name := range k.Input.Removed {
			failed = append(failed, k.deleteSecret(ctx, name, listed))
		}
	}
	if !mayIssue || pilingUp {
		return errors.Join(failed...)
	}
	if err := k.checkUnlisted(ctx, listed); err != nil {
		return errors.Join(err, errors.Join(failed...))
	}
	return errors.Join(append(k.issue(ctx), failed...)...)
}

// FollowMove is for the Secrets that name another endpoint than the Connection, and tells whether there are any. It fails
// unless their keys work here, which shows that the server is the same. On another one, nothing could revoke them.
func (k *Keys) FollowMove(ctx context.Context) (moved bool, _ error) {
	for _, name := range k.Input.Secrets() {
		s, err := k.read(ctx, plan.Application{Secret: name})
		if err != nil {
			return false, err
		}
		if s.record.ID == "" || s.endpoint() == "" || s.endpoint() == k.Connection[plan.EndpointEntry] {
			continue
		}
		works, err := k.Works(ctx, s.key(), s.record.Terms.Prefix)
		if err != nil {
			return false, err
		}
		if !works {
			return false, plan.KeysOutOfReach.Errorf("nothing is changed, since Secret %s has keys of %.300s", name, s.endpoint())
		}
		moved = true
	}
	return moved, nil
}

// Held returns the present access keys of the Secrets by their IDs, also of those that are to be removed.
func (k *Keys) Held(ctx context.Context) (map[string]string, error) {
	held := map[string]string{}
	for _, name := range k.Input.Secrets() {
		s, err := k.read(ctx, plan.Application{Secret: name})
		if err != nil {
			return nil, err
		}
		if s.record.ID != "" && s.key().AccessKey != "" {
			held[s.record.ID] = s.key().AccessKey
		}
	}
	return held, nil
}

// checkUnlisted fails if a Secret has keys that work and that the Issuer does not list.
// With keys of two accounts, no credentials could revoke them all.
func (k *Keys) checkUnlisted(ctx context.Context, listed []string) error {
	for _, name := range k.Input.Secrets() {
		s, err := k.read(ctx, plan.Application{Secret: name})
		if err == nil && !slices.Contains(listed, s.record.ID) {
			err = k.checkEnded(ctx, s)
		}
		if err != nil {
			return fmt.Errorf("trying the keys in Secret %s: %w", name, err)
		}
	}
	return nil
}

func (k *Keys) issue(ctx context.Context) (failed []error) {
	var served []*secret
	for _, secret := range k.secrets {
		if err := k.serve(ctx, secret); err != nil {
			failed = append(failed, err)
		} else {
			served = append(served, secret)
		}
	}
	// Keys that were replaced with no overlap are due already.
	failed = append(failed, k.revokeUnheld(ctx)...)
	for _, secret := range served {
		failed = append(failed, k.writeReceipt(ctx, secret))
	}
	return failed
}

// revokeUnheld tries each key once in a pass. What it cannot revoke fails the run, and is listed again by the next.
func (k *Keys) revokeUnheld(ctx context.Context) (failed []error) {
	now := k.Now()
	for _, id := range slices.Clone(k.Live) {
		if slices.ContainsFunc(k.secrets, func(s *secret) bool { return s.holds(id, now) }) {
			continue
		}
		k.Live = slices.DeleteFunc(k.Live, func(live string) bool { return live == id })
		if err := k.Issuer.Revoke(ctx, id); err != nil {
			failed = append(failed, err)
			continue
		}
		delete(k.Known, id)
		k.Log.Info("revoked keys", "id", id)
	}
	return failed
}

func (k *Keys) serve(ctx context.Context, s *secret) error {
	if s.foreign {
		return task.Conflict.Errorf("Secret %s exists, is not this Bucket's, and is left alone. Delete it, or rename the entry of spec.access", s.Secret)
	}
	usable, err := k.usable(ctx, s)
	if err != nil {
		return fmt.Errorf("trying the keys in Secret %s: %w", s.Secret, err)
	}
	if usable {
		return k.write(ctx, s, s.key(), s.record)
	}
	key, err := k.Issuer.Issue(ctx, s.grant())
	if err != nil {
		return err
	}
	key.Replaces = s.record.ids()
	// A pod may start the moment that the Secret changes.
	if err = k.Await(ctx, key, s.Prefix); err == nil {
		err = k.Check(ctx, key, s.grant())
	}
	if err != nil {
		return errors.Join(fmt.Errorf("trying new keys for Secret %s: %w", s.Secret, err), k.Issuer.Revoke(ctx, key.ID))
	}
	// A write that fails may have happened all the same, so the next run decides about the key.
	if err := k.write(ctx, s, key, s.rotated(key.ID, k.Now())); err != nil {
		return err
	}
	k.Live, k.Known[key.ID] = append(k.Live, key.ID), key.AccessKey
	k.Log.Info("issued keys", "id", key.ID, "secret", s.Secret)
	return nil
}

// usable tells whether the Secret has keys that are as the spec asks, and that the server accepts.
func (k *Keys) usable(ctx context.Context, s *secret) (bool, error) {
	if !slices.Contains(k.Live, s.record.ID) || s.record.Terms != termsOf(s.Application) {
		return false, nil
	}
	err := k.Try(ctx, s.key(), s.Prefix)
	if task.FailureOf(err) == task.InvalidCredentials {
		return false, nil
	}
	if err == nil {
		err = k.Check(ctx, s.key(), s.grant())
	}
	return err == nil, err
}

// checkEnded is for keys that the server does not list. If they still work, they are of another
// account or cluster. Replacing them would leave them valid, with nothing that remembers them.
func (k *Keys) checkEnded(ctx context.Context, s *secret) error {
	if s.record.ID == "" {
		return nil
	}
	if works, err := k.Works(ctx, s.key(), s.record.Terms.Prefix); !works {
		return err
	}
	return plan.KeysOutOfReach.Errorf("they still work, but are of another account or cluster. "+
		"If you revoke %s on the server yourself, or another cluster uses it, delete the Secret to go on", s.record.ID)
}
