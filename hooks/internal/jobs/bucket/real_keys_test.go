//go:build cluster

package bucket

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/signer"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// application is a client with nothing but a Secret.
type application struct {
	t      *testing.T
	client *minio.Client
	keys   s3.Credentials
}

func (c *team) application(name string) application {
	data := c.secret(name).Data
	keys := s3.Credentials{AccessKey: string(data["AWS_ACCESS_KEY_ID"]), SecretKey: string(data["AWS_SECRET_ACCESS_KEY"])}
	client, err := s3.NewClient(s3.Config{Endpoint: string(data["AWS_ENDPOINT_URL"]), Region: string(data["AWS_REGION"]), Credentials: keys, Tries: 3})
	require.NoError(c.t, err)
	return application{c.t, client, keys}
}

func (a application) put(bucket, name string, size int) error {
	_, err := a.client.PutObject(a.t.Context(), bucket, name, bytes.NewReader(make([]byte, size)), int64(size), minio.PutObjectOptions{PartSize: 5 << 20, DisableContentSha256: true})
	return err
}

func (a application) get(bucket, name string) error {
	body, _, _, err := minio.Core{Client: a.client}.GetObject(a.t.Context(), bucket, name, minio.GetObjectOptions{})
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	return err
}

func (a application) list(bucket, prefix string) error {
	for object := range a.client.ListObjectsIter(a.t.Context(), bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		return object.Err
	}
	return nil
}

func (a application) abort(bucket, name string) error {
	core := minio.Core{Client: a.client}
	id, err := core.NewMultipartUpload(a.t.Context(), bucket, name, minio.PutObjectOptions{})
	if err == nil {
		_, err = core.ListObjectParts(a.t.Context(), bucket, name, id, 0, 10)
	}
	return errors.Join(err, core.AbortMultipartUpload(a.t.Context(), bucket, name, id))
}

func (a application) copy(fromBucket, from, toBucket, to string) error {
	_, err := a.client.CopyObject(a.t.Context(), minio.CopyDestOptions{Bucket: toBucket, Object: to}, minio.CopySrcOptions{Bucket: fromBucket, Object: from})
	return err
}

func (a application) deleteMany(bucket string, object minio.ObjectInfo) error {
	results, err := a.client.RemoveObjectsWithIter(a.t.Context(), bucket, slices.Values([]minio.ObjectInfo{object}), minio.RemoveObjectsOptions{})
	if err != nil {
		return err
	}
	for result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}

// send makes a request that no client library would, and returns the status.
func (a application) send(method, path string) int {
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.client.EndpointURL().String()+"/"+path, nil)
	require.NoError(a.t, err)
	request.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
	response, err := http.DefaultClient.Do(signer.SignV4(*request, a.keys.AccessKey, a.keys.SecretKey, "", defaultRegion))
	require.NoError(a.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// confinesKeys goes by the server's version, which the worker does not.
func (s *server) confinesKeys(t *testing.T) bool {
	if s.name == "MinIO" {
		return true
	}
	out, err := exec.CommandContext(t.Context(), "weed", "version").Output()
	require.NoError(t, err)
	return string(regexp.MustCompile(`\d\.\d\d`).Find(out)) >= "4.32"
}

func (s *server) testKeysOfABackupProgram(t *testing.T) {
	s.use(t, "vault")
	c := startTeam(t, writer())
	c.input.Settings = v1alpha1.BucketSettings{Versioning: new(true), ObjectLock: &v1alpha1.BucketObjectLock{}}
	c.input.Settings.Encryption = &v1alpha1.BucketEncryption{Algorithm: "AES256"}
	c.input.Cluster.AllowUnconfinedKeys = s.name == "MinIO" || !s.confinesKeys(t)
	require.NoError(t, c.run())
	require.NoError(t, c.run())
	assert.Empty(t, s.mc(t, "ls", "--incomplete", "s/vault"))
	assert.Empty(t, s.mc(t, "ls", "--versions", "s/vault"), "trying the keys leaves nothing behind")

	ctx, client := t.Context(), c.application("writer").client
	versioning, err := client.GetBucketVersioning(ctx, "vault")
	require.NoError(t, err)
	assert.True(t, versioning.Enabled())
	_, _, _, _, err = client.GetObjectLockConfig(ctx, "vault")
	require.NoError(t, err)
	options := minio.PutObjectOptions{SendContentMd5: true, Mode: minio.Governance, RetainUntilDate: time.Now().Add(time.Hour).UTC()}
	_, err = client.PutObject(ctx, "vault", "backup", strings.NewReader("data"), 4, options)
	require.NoError(t, err)
	_, until, err := client.GetObjectRetention(ctx, "vault", "backup", "")
	require.NoError(t, err)
	assert.True(t, until.After(time.Now()))
	_, err = client.GetObjectAttributes(ctx, "vault", "backup", minio.ObjectAttributesOptions{})
	require.NoError(t, err)
}

// testKeysOfAClass has two teams whose Buckets share one account. That has the rights which the docs list.
func (s *server) testKeysOfAClass(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/bucketclass.md")
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "class.json")
	require.NoError(t, os.WriteFile(file, regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1], 0o600))
	s.mc(t, "admin", "policy", "create", "s", "class", file)
	s.mc(t, "admin", "user", "add", "s", "class", "a-password")
	s.mc(t, "admin", "policy", "attach", "s", "class", "--user", "class")
	var teams []*team
	for _, name := range []string{"prod-shop", "prod-blog"} {
		point(t, s.client.EndpointURL().String(), name, "class", "a-password")
		c := startCluster(t, "prod", name)
		c.input.Claim = &v1alpha1.BucketClaim{Namespace: "team", ObjectRef: v1alpha1.ObjectRef{Name: "app"}, UID: c.input.Owner}
		c.input.Settings.Quota = new("1Gi")
		c.Put(teamsBucket(c.input.Owner))
		require.NoError(t, c.run())
		teams = append(teams, c)
	}
	shop, blog := teams[0].application("writer"), teams[1].application("writer")
	require.NoError(t, shop.put("prod-shop", "file", 4))
	assert.Equal(t, "AccessDenied", s3.Code(blog.get("prod-shop", "file")))
	s.mc(t, "alias", "set", "blog", s.client.EndpointURL().String(), blog.keys.AccessKey, blog.keys.SecretKey, "--api", "S3v4")
	// This one deletes another access key of the same account. For a user, it does nothing, and says nothing.
	_, _ = s.tryMC(t, "admin", "user", "svcacct", "rm", "blog", shop.keys.AccessKey)
	for _, command := range []string{"user rm blog ", "user svcacct add blog ", "user info blog "} {
		_, err := s.tryMC(t, strings.Fields("admin "+command+shop.keys.AccessKey)...)
		require.Error(t, err, command)
	}
	_, err = s.tryMC(t, "admin", "accesskey", "create", "blog")
	require.Error(t, err)

	teams[1].input.Cluster.Access, teams[1].input.Cluster.Removed = nil, []string{"writer"}
	require.NoError(t, teams[1].run())
	assert.Equal(t, "InvalidAccessKeyId", s3.Code(blog.list("prod-blog", "")))
	assert.NotContains(t, s.mc(t, "admin", "policy", "ls", "s"), blog.keys.AccessKey)
	require.NoError(t, shop.get("prod-shop", "file"))
}

// testKeysAndVersions shows that keys are refused exactly where they could destroy a version.
func (s *server) testKeysAndVersions(t *testing.T) {
	for name, c := range map[string]struct {
		lock    *v1alpha1.BucketObjectLock
		exposed bool
	}{
		"unlocked":   {nil, true},
		"lockable":   {&v1alpha1.BucketObjectLock{}, true},
		"governance": {&v1alpha1.BucketObjectLock{Mode: "Governance", Days: 1}, true},
		"compliance": {&v1alpha1.BucketObjectLock{Mode: "Compliance", Days: 1}, false},
	} {
		s.use(t, name)
		team := startTeam(t, writer())
		team.input.Settings = v1alpha1.BucketSettings{Versioning: new(true), ObjectLock: c.lock}
		if c.exposed {
			requireUnsupported(t, "access", team.run())
			assert.Empty(t, team.Object("team/secrets/writer"))
			team.input.Cluster.AllowUnconfinedKeys = true
		}
		require.NoError(t, team.run())

		s.put(t, name, "file")
		ctx, client := t.Context(), team.application("writer").client
		old, err := client.StatObject(ctx, name, "file", minio.StatObjectOptions{})
		require.NoError(t, err)
		overwrite := minio.PutObjectOptions{SendContentMd5: true, Internal: minio.AdvancedPutOptions{SourceVersionID: old.VersionID}}
		_, _ = client.PutObject(ctx, name, "file", strings.NewReader("lost"), 4, overwrite)
		_ = client.RemoveObject(ctx, name, "file", minio.RemoveObjectOptions{ForceDelete: true})
		left, _ := s.tryMC(t, "cat", "--version-id", old.VersionID, "s/"+name+"/file")
		assert.Equal(t, c.exposed, left != "data", name)
	}

	s.use(t, "suspended")
	team := startTeam(t, writer())
	require.NoError(t, team.run())
	s.put(t, "suspended", "before")
	team.input.Settings.Versioning = new(true)
	requireUnsupported(t, "access", team.run())
	require.NoError(t, team.application("writer").get("suspended", "before"), "keys that were issued go on working")
	team.input.Settings.Versioning = new(false)
	require.NoError(t, team.run(), "no version was made")
	s.mc(t, "version", "enable", "s/suspended")
	s.put(t, "suspended", "versioned")
	requireUnsupported(t, "access", team.run())
}

// testKeysOfOneAccount has applications that must not be able to delete each other's keys.
func (s *server) testKeysOfOneAccount(t *testing.T) {
	s.use(t, "apart")
	c := startTeam(t, writer(), reader())
	require.NoError(t, c.run())
	write, read := c.application("writer"), c.application("reader")
	s.mc(t, "alias", "set", "reader", s.client.EndpointURL().String(), read.keys.AccessKey, read.keys.SecretKey, "--api", "S3v4")
	_, _ = s.tryMC(t, "admin", "user", "svcacct", "rm", "reader", write.keys.AccessKey)
	require.NoError(t, write.list("apart", ""))

	t.Log("credentials that cannot revoke those keys")
	s.addUser(t, "modest", "a-password", "apart", "s3:*")
	point(t, s.endpoint, "apart", "modest", "a-password")
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.Equal(t, write.keys, c.application("writer").keys)
	s.mc(t, "admin", "user", "rm", "s", write.keys.AccessKey)
	s.mc(t, "admin", "user", "rm", "s", read.keys.AccessKey)

	t.Log("an account that may create no users has room for one application")
	err := c.run()
	requireUnsupported(t, "access", err)
	require.ErrorContains(t, err, "Secret reader")
	c.input.Cluster.Access = []plan.Application{writer()}
	for range 3 {
		c.input.Cluster.Access[0].Revision++
		require.NoError(t, c.run())
	}
	c.input.Cluster.Access = append(c.input.Cluster.Access, reader())
	c.input.Cluster.AllowUnconfinedKeys = true
	require.NoError(t, c.run())
	require.NoError(t, c.application("reader").list("apart", "reports/"))
}

// testKeysOfAnAccountThatLosesRights has an access key and a user, of which the same credentials then see only the first.
func (s *server) testKeysOfAnAccountThatLosesRights(t *testing.T) {
	s.addUser(t, "demoted", "a-password", "demoted", "s3:*")
	point(t, s.endpoint, "demoted", "demoted", "a-password")
	c := startTeam(t, writer())
	require.NoError(t, c.run())
	s.mc(t, "admin", "policy", "attach", "s", "consoleAdmin", "--user=demoted")
	c.input.Cluster.Access, c.input.Cluster.AllowUnconfinedKeys = []plan.Application{writer(), reader()}, true
	require.NoError(t, c.run())

	s.mc(t, "admin", "policy", "detach", "s", "consoleAdmin", "--user=demoted")
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
	requireFailure(t, plan.KeysOutOfReach, c.run())
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())

	s.mc(t, "admin", "policy", "attach", "s", "consoleAdmin", "--user=demoted")
	require.NoError(t, c.revokeAll())
	for _, name := range []string{"writer", "reader"} {
		assert.Equal(t, "InvalidAccessKeyId", s3.Code(c.application(name).list("demoted", "reports/")), name)
	}
}

// testKeysThatAreNotListed has the server's own answers for a key that it has, and for one that it has not.
func (s *server) testKeysThatAreNotListed(t *testing.T) {
	s.use(t, "unlisted")
	c := startTeam(t, writer())
	c.input.Cluster.AllowUnconfinedKeys = true
	require.NoError(t, c.run())
	own := c.UID
	c.UID = "a-namespace-that-sees-none"
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
	c.UID = own
	require.NoError(t, c.revokeAll())
	require.Len(t, c.report().Record.Keys, 1)
	require.NoError(t, c.revokeAll(), "keys that are gone hold nothing up")
}

// testKeysOfTheLastRelease has keys that would be refused today, for both reasons.
func (s *server) testKeysOfTheLastRelease(t *testing.T) {
	s.use(t, "earlier")
	sum := sha256.Sum256([]byte("team/app/earlier"))
	for key, name := range map[string]string{"EARLIER": fmt.Sprintf("davit-%x", sum[:10]), "ANOTHER": "another"} {
		s.mc(t, "admin", "user", "svcacct", "add", "s", rootUser, "--access-key="+key, "--secret-key=a-password", "--name="+name)
	}
	c := startTeam(t, writer())
	c.Put(`{apiVersion: v1, kind: Secret, data: {AWS_ACCESS_KEY_ID: RUFSTElFUg==, AWS_SECRET_ACCESS_KEY: YS1wYXNzd29yZA==}, metadata: {name: writer,
		namespace: team, annotations: {davit.dev/bucket: app, davit.dev/keys: '{"id":"EARLIER","terms":{"role":"ReadWrite"}}'}}}`)
	c.input.Settings.Versioning = new(true)
	require.NoError(t, c.run())
	earlier := c.application("writer")
	assert.Equal(t, "EARLIER", earlier.keys.AccessKey)

	c.input.Cluster.Access[0].Revision, c.input.Cluster.Access[0].OverlapSeconds = 1, 0
	requireUnsupported(t, "access", c.run())
	require.NoError(t, earlier.put("earlier", "file", 4))
	c.input.Cluster.AllowUnconfinedKeys = true
	require.NoError(t, c.run())
	assert.Equal(t, "InvalidAccessKeyId", s3.Code(earlier.get("earlier", "file")))
	require.NoError(t, c.application("writer").get("earlier", "file"))
}

func (s *server) testKeysBeyondTheirAccount(t *testing.T) {
	bucketRights := []string{"s3:ListBucket", "s3:CreateBucket", "s3:GetBucketTagging", "s3:PutBucketTagging", "s3:GetBucketVersioning"}
	for user, missing := range map[string]string{"lister": "s3:GetObject, s3:PutObject, s3:DeleteObject on", "appender": "lacks s3:DeleteObject on"} {
		rights := bucketRights
		if user == "appender" {
			rights = append(rights, "s3:GetObject", "s3:PutObject")
		}
		s.addUser(t, user, "a-password", user, rights...)
		point(t, s.endpoint, user, user, "a-password")
		c := startTeam(t, writer())
		err := c.run()
		requireFailure(t, task.AccessDenied, err)
		require.ErrorContains(t, err, missing)
		assert.Empty(t, c.Object("team/secrets/writer"))
	}

	file := filepath.Join(t.TempDir(), "policy.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["s3:*"],"Resource":["arn:aws:s3:::narrow"]}]}`), 0o600))
	s.mc(t, "admin", "user", "svcacct", "add", "s", rootUser, "--access-key=narrow", "--secret-key=a-password", "--policy="+file)
	point(t, s.endpoint, "narrow", "narrow", "a-password")
	require.ErrorContains(t, startTeam(t, writer()).run(), "keys with a policy of their own")
	s.mc(t, "admin", "user", "svcacct", "add", "s", rootUser, "--access-key=wide", "--secret-key=a-password")
	point(t, s.endpoint, "wide", "wide", "a-password")
	require.NoError(t, startTeam(t, writer()).run())
}

func (s *server) testKeys(t *testing.T) {
	s.mc(t, "mb", "s/keys-of-others")
	s.put(t, "keys-of-others", "file")
	s.use(t, "keys")
	s.checkKeys(t, "keys", "keys-of-others")
}

// testTeamAccount uses the policy that the docs give.
func (s *server) testTeamAccount(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/bucket-access.md")
	require.NoError(t, err)
	policy := regexp.MustCompile(`(?s)team-a.json <<'EOF'\n(.*?)EOF`).FindSubmatch(page)
	require.NotNil(t, policy)
	file := filepath.Join(t.TempDir(), "team-a.json")
	require.NoError(t, os.WriteFile(file, policy[1], 0o600))
	s.mc(t, "admin", "policy", "create", "s", "team-a", file)
	s.mc(t, "admin", "user", "add", "s", "team-a", "team-a-password")
	s.mc(t, "admin", "policy", "attach", "s", "team-a", "--user", "team-a")

	point(t, s.endpoint, "team-b-uploads", "team-a", "team-a-password")
	requireFailure(t, task.AccessDenied, ensure(t, plan.Input{Owner: owner}))
	t.Setenv(plan.BucketVariable, "team-a-second")
	require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: public}))
	requireFailure(t, task.AccessDenied, ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Quota: new("1Gi")}}))
	require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: clearedSettings()}))
	s.put(t, "team-a-second", "file")
	t.Setenv(plan.BucketVariable, "team-a-uploads")
	s.checkKeys(t, "team-a-uploads", "team-a-second")
	require.NoError(t, remove(t, plan.Input{Owner: owner, DeleteObjects: true}))
}

// checkKeys takes keys through their life. The bucket other has an object "file".
func (s *server) checkKeys(t *testing.T, own, other string) {
	// The proxy turns the early refusal of an upload into an error of its own.
	t.Setenv(plan.EndpointVariable, s.client.EndpointURL().String())
	inbox := plan.Application{Secret: "inbox", Role: v1alpha1.BucketReadWrite, Prefix: "inbox/"}
	c := startTeam(t, writer(), reader(), inbox)
	c.input.Settings.Versioning = new(true)
	if s.name == "MinIO" || !s.confinesKeys(t) {
		requireUnsupported(t, "access", c.run())
		assert.Empty(t, c.Object("team/secrets/writer"))
		assert.NotEmpty(t, c.Object("team/secrets/reader"), "it is the account's only key, and cannot write")
		c.input.Cluster.AllowUnconfinedKeys = true
	}
	require.NoError(t, c.run())
	// Neither a policy nor its end may lift what confines the keys.
	for _, c.input.Settings.AnonymousAccess = range []v1alpha1.BucketAnonymousAccess{v1alpha1.AnonymousDownload, ""} {
		require.NoError(t, c.run())
	}
	c.Writes()
	require.NoError(t, c.run())
	assert.Empty(t, c.Writes())

	ctx, write, read, limited := t.Context(), c.application("writer"), c.application("reader"), c.application("inbox")
	for _, name := range []string{"private", "reports/may", "reports-private"} {
		require.NoError(t, write.put(own, name, 4))
	}
	for what, err := range map[string]error{
		"upload in parts":       write.put(own, "large", 6<<20),
		"read":                  write.get(own, "private"),
		"list":                  write.list(own, ""),
		"delete":                write.client.RemoveObject(ctx, own, "large", minio.RemoveObjectOptions{}),
		"abort an upload":       limited.abort(own, "inbox/unfinished"),
		"copy":                  write.copy(own, "private", own, "copied"),
		"delete many":           write.deleteMany(own, minio.ObjectInfo{Key: "copied"}),
		"read in the prefix":    read.get(own, "reports/may"),
		"list the prefix":       read.list(own, "reports/"),
		"upload to the prefix":  limited.put(own, "inbox/large", 6<<20),
		"list below the prefix": limited.list(own, "inbox/la"),
	} {
		assert.NoError(t, err, what)
	}
	for what, err := range map[string]error{
		"read another bucket":      write.get(other, "file"),
		"write another bucket":     write.put(other, "new", 0),
		"list another bucket":      write.list(other, ""),
		"create a bucket":          write.client.MakeBucket(ctx, own+"-more", minio.MakeBucketOptions{}),
		"delete the bucket":        write.client.RemoveBucket(ctx, own),
		"open the bucket":          write.client.SetBucketPolicy(ctx, own, strings.Replace(downloadPolicy, "%s", own, 1)),
		"change versioning":        write.client.EnableVersioning(ctx, own),
		"erase the owner":          write.client.RemoveBucketTagging(ctx, own),
		"write when read-only":     read.put(own, "reports/june", 0),
		"delete when read-only":    read.client.RemoveObject(ctx, own, "reports/may", minio.RemoveObjectOptions{}),
		"read outside the prefix":  read.get(own, "reports-private"),
		"list outside the prefix":  read.list(own, ""),
		"write outside the prefix": limited.put(own, "reports/june", 0),
	} {
		assert.Equal(t, "AccessDenied", s3.Code(err), "%s: %v", what, err)
	}
	if s.confinesKeys(t) {
		object, err := write.client.StatObject(ctx, own, "private", minio.StatObjectOptions{})
		require.NoError(t, err)
		require.NotEmpty(t, object.VersionID)
		for what, err := range map[string]error{
			"copy from another bucket":     write.copy(other, "file", own, "copied"),
			"copy from outside the prefix": limited.copy(own, "private", own, "inbox/copied"),
			"destroy a version":            write.client.RemoveObject(ctx, own, "private", minio.RemoveObjectOptions{VersionID: object.VersionID}),
			"destroy many versions":        write.deleteMany(own, minio.ObjectInfo{Key: "private", VersionID: object.VersionID}),
		} {
			assert.Equal(t, "AccessDenied", s3.Code(err), "%s: %v", what, err)
		}
		for _, setting := range []string{"tagging", "lifecycle", "policy"} {
			assert.Equal(t, http.StatusForbidden, write.send(http.MethodDelete, own+"?"+setting+"=&prefix=x"), setting)
		}
	}
	s.checkNoAdminRights(t, write)

	c.input.Cluster.Access[0].Revision++
	require.NoError(t, c.run())
	rotated := c.application("writer")
	require.NotEqual(t, write.keys, rotated.keys)
	require.NoError(t, write.put(own, "by-the-old-keys", 4))

	c.input.Cluster.Access[0].OverlapSeconds = 0
	c.Remove("team/secrets/reader")
	require.NoError(t, c.run())
	requireDead := func(a application) {
		t.Helper()
		require.Equal(t, "InvalidAccessKeyId", s3.Code(a.get(own, "reports/may")))
	}
	requireDead(write)
	requireDead(read)
	require.NoError(t, rotated.get(own, "private"))
	require.NoError(t, c.application("reader").get(own, "reports/may"))

	require.NoError(t, c.revokeAll())
	for _, name := range []string{"writer", "reader", "inbox"} {
		requireDead(c.application(name))
	}
}

// checkNoAdminRights tries to get more keys with an application's.
func (s *server) checkNoAdminRights(t *testing.T, a application) {
	t.Run("no admin API", func(t *testing.T) {
		t.Setenv(plan.AccessKeyVariable, a.keys.AccessKey)
		t.Setenv(plan.SecretKeyVariable, a.keys.SecretKey)
		c := startTeam(t, writer())
		runAs(t, "team/second", plan.FirstRun)
		c.input.Adopt = true
		err := c.run()
		requireFailure(t, task.AccessDenied, err)
		assert.Regexp(t, "a policy of their own|admin:CreateServiceAccount|iam:ListUsers", err.Error())
		if s.name == "MinIO" {
			s.mc(t, "alias", "set", "app", s.client.EndpointURL().String(), a.keys.AccessKey, a.keys.SecretKey, "--api", "S3v4")
			for _, command := range []string{"user ls app", "accesskey create app", "policy ls app"} {
				out, _ := s.tryMC(t, append([]string{"admin"}, strings.Fields(command)...)...)
				assert.Contains(t, out, "Access Denied", command)
			}
		}
	})
}
