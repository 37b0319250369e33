package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/task"
)

// MinIO is MinIO's admin API.
type MinIO struct{ Client }

func (m MinIO) call(ctx context.Context, method, route string, query url.Values, body []byte) ([]byte, error) {
	answer, err := m.send(ctx, request{service: "s3", method: method, path: "/minio/admin/v3/" + route + "?" + query.Encode(), body: body})
	if err != nil || answer.ok() {
		return answer.body, err
	}
	// Only MinIO refuses in JSON. Other servers take the path for an object, and answer in XML.
	var refusal struct{ Code, Message string }
	if json.Unmarshal(answer.body, &refusal) != nil || refusal.Code == "" {
		if !answer.busy() {
			return nil, fmt.Errorf("%w (MinIO's admin API answers %d)", ErrNoAPI, answer.status)
		}
		refusal.Code = http.StatusText(answer.status)
	}
	return nil, minio.ErrorResponse{StatusCode: answer.status, Code: refusal.Code, Message: refusal.Message}
}

// Product is a make of server.
type Product int

// The servers that Identify knows.
const (
	OtherProduct Product = iota
	ProductMinIO
	ProductSeaweedFS
)

// Identify asks the admin API a small question. A proxy may hide that API or the header Server, so either is enough.
func (m MinIO) Identify(ctx context.Context, bucket string) (Product, error) {
	answer, err := m.send(ctx, request{service: "s3", method: http.MethodGet, path: "/minio/admin/v3/get-bucket-quota?bucket=" + bucket})
	var reply struct{ Code, Quota json.RawMessage }
	switch {
	case err != nil:
		return OtherProduct, err
	case strings.HasPrefix(answer.server, "MinIO"), json.Unmarshal(answer.body, &reply) == nil && len(reply.Code)+len(reply.Quota) > 0:
		return ProductMinIO, nil
	case strings.HasPrefix(answer.server, "SeaweedFS"):
		return ProductSeaweedFS, nil
	case answer.busy():
		return OtherProduct, minio.ErrorResponse{StatusCode: answer.status, Code: http.StatusText(answer.status)}
	}
	return OtherProduct, nil
}

// quota has the size twice, since MinIO renamed the field in 2023.
type quota struct {
	Size    uint64 `json:"size"`
	OldSize uint64 `json:"quota"`
	Type    string `json:"quotatype,omitempty"`
}

// Quota returns the most bytes that a bucket may hold, or 0 for no limit.
func (m MinIO) Quota(ctx context.Context, bucket string) (uint64, error) {
	body, err := m.call(ctx, http.MethodGet, "get-bucket-quota", url.Values{"bucket": {bucket}}, nil)
	if s3.Code(err) == "XMinioAdminNoSuchQuotaConfiguration" {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	var have quota
	if json.Unmarshal(body, &have) != nil {
		return 0, ErrNoAPI
	}
	return cmp.Or(have.Size, have.OldSize), nil
}

// SetQuota is the reverse of Quota.
func (m MinIO) SetQuota(ctx context.Context, bucket string, size uint64) error {
	body, err := json.Marshal(quota{Size: size, OldSize: size, Type: "hard"})
	if err == nil {
		_, err = m.call(ctx, http.MethodPut, "set-bucket-quota", url.Values{"bucket": {bucket}}, body)
	}
	return err
}

// minioKeys are access keys of the account that signs in, which may create them with no special right.
type minioKeys struct {
	MinIO
	holder Holder
	// restricted is set once List has found that the credentials have fewer rights than their account.
	restricted bool
}

type accessKey struct {
	AccessKey, Name string
	ImpliedPolicy   bool
}

// all returns the account's access keys, whoever made them.
func (m *minioKeys) all(ctx context.Context) ([]accessKey, error) {
	sealed, err := m.call(ctx, http.MethodGet, "list-service-accounts", nil, nil)
	if err != nil {
		return nil, s3.Error(err, "listing MinIO's access keys")
	}
	own, err := m.Credentials()
	if err != nil {
		return nil, err
	}
	var list struct{ Accounts []accessKey }
	if err := unseal(own.SecretAccessKey, sealed, &list); err != nil {
		return nil, fmt.Errorf("reading MinIO's list of access keys: %w", err)
	}
	return list.Accounts, nil
}

func (m *minioKeys) List(ctx context.Context) ([]string, error) {
	all, err := m.all(ctx)
	if err != nil {
		return nil, err
	}
	own, err := m.Credentials()
	if err != nil {
		return nil, err
	}
	var ids []string
	m.restricted = hasSessionPolicy(own.SessionToken)
	for _, key := range all {
		m.restricted = m.restricted || key.AccessKey == own.AccessKeyID && !key.ImpliedPolicy
		if m.holder.owns(key.Name) {
			ids = append(ids, key.AccessKey)
		}
	}
	return ids, nil
}

// newSecretKey is as long as MinIO allows.
func newSecretKey() string { return (rand.Text() + rand.Text())[:40] }

// hasSessionPolicy reads the token of temporary keys, which is a JWT on MinIO.
func hasSessionPolicy(token string) bool {
	_, payload, _ := strings.Cut(token, ".")
	payload, _, _ = strings.Cut(payload, ".")
	var claims struct{ SessionPolicy string }
	text, err := base64.RawURLEncoding.DecodeString(payload)
	return err == nil && json.Unmarshal(text, &claims) == nil && claims.SessionPolicy != ""
}

func (m *minioKeys) Issue(ctx context.Context, grant Grant) (Key, error) {
	if m.restricted {
		return Key{}, task.AccessDenied.Errorf("the credentials are keys with a policy of their own, and MinIO would not hold new keys to that policy; " +
			"for spec.access, use a user's own credentials, or an access key without a policy")
	}
	own, err := m.Credentials()
	if err != nil {
		return Key{}, err
	}
	// MinIO takes at most 20 characters.
	key := Key{AccessKey: rand.Text()[:20], SecretKey: newSecretKey()}
	key.ID = key.AccessKey
	body, err := seal(own.SecretAccessKey, struct {
		AccessKey   string `json:"accessKey"`
		SecretKey   string `json:"secretKey"`
		Name        string `json:"name"`
		Description string `json:"description"`
		Policy      policy `json:"policy"`
	}{key.AccessKey, key.SecretKey, m.holder.mark(), fmt.Sprintf("Bucket %.200s", m.holder.Resource), grant.minioPolicy(m.holder.Bucket)})
	if err == nil {
		_, err = m.call(ctx, http.MethodPut, "add-service-account", nil, body)
	}
	return key, s3.Error(err, "creating an access key (admin:CreateServiceAccount)")
}

func (m *minioKeys) Revoke(ctx context.Context, id string) error {
	_, err := m.call(ctx, http.MethodDelete, "delete-service-account", url.Values{"accessKey": {id}}, nil)
	return s3.Error(ignoreNotFound(err), "deleting access key "+id)
}
