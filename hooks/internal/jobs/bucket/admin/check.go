package admin

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/task"
)

// denies sends a request with a key. The request is made so that it fails or does nothing even where it is allowed.
func (c Client) denies(ctx context.Context, key Key, r request) (bool, error) {
	c.Credentials = func() (credentials.Value, error) {
		return credentials.Value{AccessKeyID: key.AccessKey, SecretAccessKey: key.SecretKey}, nil
	}
	r.service = "s3"
	answer, err := c.send(ctx, r)
	if err == nil && answer.busy() {
		err = minio.ErrorResponse{StatusCode: answer.status, Code: http.StatusText(answer.status)}
	}
	// A batch of deletions has its refusals inside a success.
	return bytes.Contains(answer.body, []byte("<Code>AccessDenied</Code>")), s3.Error(err, "trying the rights of the keys")
}

// TrialPrefix begins the names that trials use.
const TrialPrefix = "davit-check-"

// AbsentObject is a name that the keys may use, and that nothing has.
func (g Grant) AbsentObject() string { return g.Prefix + TrialPrefix + rand.Text() }

// checkVersions needs no request. A key that writes can overwrite a version by naming its ID, and delete all
// versions with the header X-Minio-Force-Delete. No condition of a policy can be relied on to see either.
func checkVersions(grant Grant) error {
	if grant.Write {
		return ErrDestroysVersions
	}
	return nil
}

// Check has no rights to try: a user has exactly those of its policy.
func (minioUsers) Check(_ context.Context, _ Key, grant Grant) error { return checkVersions(grant) }

// Check lists the account's keys anew, since another Bucket may have added one meanwhile.
func (m *minioKeys) Check(ctx context.Context, key Key, grant Grant) error {
	if err := m.checkRights(ctx, key, grant); err != nil {
		return err
	}
	all, err := m.all(ctx)
	isEarlier := func(have accessKey) bool { return have.AccessKey == key.ID && have.Name == m.holder.earlierMark() }
	isOther := func(have accessKey) bool {
		return have.AccessKey != key.ID && !slices.Contains(key.Replaces, have.AccessKey)
	}
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(all, isEarlier):
		// A key of an earlier release keeps the terms that it was issued under.
		return nil
	case slices.ContainsFunc(all, isOther):
		return ErrSharesAccount
	}
	return checkVersions(grant)
}

// checkRights finds the rights that a key lacks, which are those that its account lacks.
func (m *minioKeys) checkRights(ctx context.Context, key Key, grant Grant) error {
	tries := []struct{ method, right string }{{http.MethodGet, "s3:GetObject"}, {http.MethodPut, "s3:PutObject"}, {http.MethodDelete, "s3:DeleteObject"}}
	if !grant.Write {
		tries = tries[:1]
	}
	path := s3utils.EncodePath("/" + m.holder.Bucket + "/" + grant.AbsentObject())
	var missing []string
	for _, try := range tries {
		// With this header, MinIO checks the right and then does nothing.
		denied, err := m.denies(ctx, key, request{method: try.method, path: path, header: map[string]string{"X-Minio-Source-Replication-Check": "true"}})
		if err != nil {
			return err
		}
		if denied {
			missing = append(missing, try.right)
		}
	}
	if len(missing) > 0 {
		return task.AccessDenied.Errorf("keys have no more rights than their account, which lacks %s on %s", strings.Join(missing, ", "), grant.objects(m.holder.Bucket))
	}
	return nil
}

// Check finds the ways in which SeaweedFS lets a key that writes do more.
func (i *iamKeys) Check(ctx context.Context, key Key, grant Grant) error {
	if !i.seaweedFS() || !grant.Write {
		return nil
	}
	bucket, object := "/"+i.holder.Bucket, grant.AbsentObject()
	version, err := xml.Marshal(struct {
		XMLName xml.Name `xml:"Delete"`
		Key     string   `xml:"Object>Key"`
		Version string   `xml:"Object>VersionId"`
	}{Key: object, Version: "none"})
	if err != nil {
		return err
	}
	elsewhere := map[string]string{"X-Amz-Copy-Source": "/" + TrialPrefix + strings.ToLower(rand.Text()) + "/none"}
	for _, try := range []struct {
		request
		otherwise error
	}{
		{request{method: http.MethodPut, path: s3utils.EncodePath(bucket + "/" + object), header: elsewhere}, fmt.Errorf("%w: they can copy from any bucket", ErrUnconfined)},
		{request{method: http.MethodPost, path: bucket + "?delete=", body: version}, fmt.Errorf("%w: they can destroy old versions", ErrUnconfined)},
		// This is last: a server that fails the others ignores the Guard's condition, and would then deny all writes.
		{request{method: http.MethodPut, path: bucket + "?versioning=&prefix=" + s3utils.EncodePath(object), body: []byte("<")}, ErrNeedsGuard},
	} {
		denied, err := i.client.denies(ctx, key, try.request)
		if err != nil {
			return err
		}
		if !denied {
			return try.otherwise
		}
	}
	return nil
}

// GuardID is the Sid of the Guard.
const GuardID = "DavitKeysChangeNoSettings"

// Guard is a statement for a bucket's policy on SeaweedFS. That server takes a request about the bucket for one
// about an object if it has the parameter prefix. Only a bucket's policy sees that parameter, and a user's does not.
func Guard(bucket string) any {
	guard := deny(bucket+"/*", "s3:Put*", "s3:Delete*", "s3:Create*", "s3:Upload*", "s3:Complete*", "s3:Abort*")
	guard.Sid, guard.Principal, guard.Condition = GuardID, "*", condition{"StringLike": {"s3:prefix": {"?*"}}}
	return guard
}
