package admin

import (
	"context"
	"strings"

	"github.com/davit-dev/davit/sync/task"
)

// minioIssuer gives each key a user if the credentials may create users, and is content with an access key otherwise.
type minioIssuer struct {
	users minioUsers
	keys  *minioKeys
	// seesUsers is set by List.
	seesUsers bool
}

func (m *minioIssuer) List(ctx context.Context) ([]string, error) {
	keys, err := m.keys.List(ctx)
	if err != nil {
		return nil, err
	}
	users, err := m.users.List(ctx)
	if task.FailureOf(err) == task.AccessDenied {
		return keys, nil
	}
	m.seesUsers = err == nil
	return append(keys, users...), err
}

func (m *minioIssuer) Issue(ctx context.Context, grant Grant) (Key, error) {
	if m.seesUsers {
		if key, err := m.users.Issue(ctx, grant); task.FailureOf(err) != task.AccessDenied {
			return key, err
		}
	}
	return m.keys.Issue(ctx, grant)
}

func (m *minioIssuer) Check(ctx context.Context, key Key, grant Grant) error {
	return m.issuerOf(key.ID).Check(ctx, key, grant)
}

func (m *minioIssuer) Revoke(ctx context.Context, id string) error {
	return m.issuerOf(id).Revoke(ctx, id)
}

// issuerOf relies on access keys being in upper case.
func (m *minioIssuer) issuerOf(id string) Issuer {
	if strings.HasPrefix(id, markPrefix) {
		return m.users
	}
	return m.keys
}
