package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/task"
)

// minioUsers gives each key a user of its own, since any access key of an account can delete
// all others. The user's policy has the same name. It is made first and deleted last, so the policies show all keys.
type minioUsers struct {
	MinIO
	holder Holder
}

func (m minioUsers) List(ctx context.Context) ([]string, error) {
	body, err := m.call(ctx, http.MethodGet, "list-canned-policies", nil, nil)
	if err != nil {
		return nil, s3.Error(err, "listing MinIO's policies (admin:ListUserPolicies)")
	}
	var policies map[string]json.RawMessage
	if json.Unmarshal(body, &policies) != nil {
		return nil, ErrNoAPI
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(policies)), func(name string) bool { return !m.holder.owns(name) }), nil
}

func (m minioUsers) Issue(ctx context.Context, grant Grant) (Key, error) {
	name := m.holder.userName()
	key := Key{ID: name, AccessKey: name, SecretKey: newSecretKey()}
	own, err := m.Credentials()
	if err != nil {
		return Key{}, err
	}
	rights, err := grant.minioPolicy(m.holder.Bucket).document()
	if err != nil {
		return Key{}, err
	}
	user, err := seal(own.SecretAccessKey, map[string]string{"secretKey": key.SecretKey, "status": "enabled"})
	if err != nil {
		return Key{}, err
	}
	if _, err := m.call(ctx, http.MethodPut, "add-canned-policy", url.Values{"name": {name}}, []byte(rights)); err != nil {
		return Key{}, s3.Error(err, "creating a policy (admin:CreatePolicy)")
	}
	if _, err := m.call(ctx, http.MethodPut, "add-user", url.Values{"accessKey": {name}}, user); err != nil {
		err = s3.Error(err, "creating a user (admin:CreateUser)")
		if task.FailureOf(err) == task.AccessDenied {
			// Revoke would stop at the user, which these credentials may not delete either.
			err = errors.Join(err, m.deletePolicy(ctx, name))
		}
		return Key{}, err
	}
	_, err = m.call(ctx, http.MethodPut, "set-user-or-group-policy", url.Values{"policyName": {name}, "userOrGroup": {name}, "isGroup": {"false"}}, nil)
	return key, s3.Error(err, "giving a user its policy (admin:AttachUserOrGroupPolicy)")
}

func (m minioUsers) Revoke(ctx context.Context, name string) error {
	if _, err := m.call(ctx, http.MethodDelete, "remove-user", url.Values{"accessKey": {name}}, nil); ignoreNotFound(err) != nil {
		return s3.Error(err, "deleting user "+name+" (admin:DeleteUser)")
	}
	return m.deletePolicy(ctx, name)
}

func (m minioUsers) deletePolicy(ctx context.Context, name string) error {
	if _, err := m.call(ctx, http.MethodDelete, "remove-canned-policy", url.Values{"name": {name}}, nil); ignoreNotFound(err) != nil {
		return fmt.Errorf("%w: %w", ErrRemains, s3.Error(err, "deleting policy "+name+" (admin:DeletePolicy)"))
	}
	return nil
}

func ignoreNotFound(err error) error {
	if refusal, _ := errors.AsType[minio.ErrorResponse](err); refusal.StatusCode == http.StatusNotFound {
		return nil
	}
	return err
}
