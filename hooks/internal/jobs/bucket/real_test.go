//go:build cluster

package bucket

import (
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func TestMinIO(t *testing.T) {
	s := startMinIO(t, "MINIO_KMS_SECRET_KEY=tests:"+strings.Repeat("A", 43)+"=")
	s.testAnyServer(t)
	t.Run("credentials", s.testMinIOCredentials)
	t.Run("keys of a team's account", s.testTeamAccount)
	t.Run("keys beyond their account", s.testKeysBeyondTheirAccount)
	t.Run("keys of a class", s.testKeysOfAClass)
	t.Run("keys and versions", s.testKeysAndVersions)
	t.Run("keys of one account", s.testKeysOfOneAccount)
	t.Run("keys of an account that loses rights", s.testKeysOfAnAccountThatLosesRights)
	t.Run("keys of the last release", s.testKeysOfTheLastRelease)
	t.Run("policy with addresses", s.testPolicyAddresses)
}

func TestSeaweedFS(t *testing.T) {
	startSeaweedFS(t, "WEED_S3_SSE_KEK="+strings.Repeat("a", 64)).testAnyServer(t)
}

// 4.18 makes up a key for AES256, and 4.44 does not. Either way, the result must tell whether writes work.
func TestSeaweedFSWithoutAKey(t *testing.T) {
	s := startSeaweedFS(t)
	// The S3 API answers before the server has a volume to write to.
	s.mc(t, "mb", "s/started")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := s.client.Client.PutObject(t.Context(), "started", "file", strings.NewReader("data"), 4, minio.PutObjectOptions{})
		assert.NoError(c, err)
	}, time.Minute, 200*time.Millisecond)
	for name, algorithm := range map[string]string{"aes": "AES256", "kms": "aws:kms"} {
		s.use(t, name)
		c := startTeam(t, reader())
		c.input.Settings.Encryption = &v1alpha1.BucketEncryption{Algorithm: algorithm}
		err := c.run()
		s.put(t, name, "file")
		assert.Empty(t, s.mc(t, "ls", "--incomplete", "s/"+name))
		if err == nil {
			assert.Contains(t, s.mc(t, "stat", "s/"+name+"/file"), algorithm)
			continue
		}
		requireUnsupported(t, "encryption", err)
		assert.Empty(t, c.Object("team/secrets/reader"), "no application may start")
	}
}

func TestMinIOInARegion(t *testing.T) {
	s := startMinIO(t, "MINIO_SITE_REGION=eu-north-1")
	t.Run("keys that are not listed", s.testKeysThatAreNotListed)
	s.use(t, "regional")
	err := ensure(t, plan.Input{Region: "us-west-2"})
	requireFailure(t, task.WrongRegion, err)
	require.ErrorContains(t, err, "eu-north-1")
	require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: everySetting()}))
	require.NoError(t, ensure(t, plan.Input{Region: "eu-north-1"}))
	require.NoError(t, remove(t, plan.Input{Owner: owner}))
}

func (s *server) testAnyServer(t *testing.T) {
	t.Run("settings", s.testSettings)
	t.Run("policy", s.testPolicy)
	t.Run("abortUploadsDays", s.testAbortUploads)
	t.Run("objectLock added later", s.testLateLock)
	t.Run("quota, encryption and cors", s.testNewerSettings)
	t.Run("two Buckets", s.testTwoBuckets)
	t.Run("keys", s.testKeys)
	t.Run("keys that are not listed", s.testKeysThatAreNotListed)
	t.Run("keys of a backup program", s.testKeysOfABackupProgram)
	t.Run("a revert", s.testRevert)
	t.Run("a policy that denies", s.testDeny)
	t.Run("race", s.testRace)
	t.Run("deletion", s.testDeletion)
	t.Run("deletion of locked objects", s.testLockedDeletion)
	t.Run("wrong credentials", func(t *testing.T) {
		for _, region := range []string{"", "us-east-1"} {
			point(t, s.endpoint, "wrong", rootUser, "wrong")
			requireFailure(t, task.InvalidCredentials, ensure(t, plan.Input{Region: region}))
			point(t, s.endpoint, "wrong", "nobody", rootPassword)
			requireFailure(t, task.InvalidCredentials, ensure(t, plan.Input{Region: region}))
		}
	})
}

// settle applies settings, and checks that applying them again writes nothing.
func (s *server) settle(t *testing.T, settings v1alpha1.BucketSettings) {
	t.Helper()
	require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: settings}))
	before := s.writes.Load()
	require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: settings}))
	assert.Equal(t, before, s.writes.Load(), "writes by a second run")
}

func (s *server) anonymously(t *testing.T, path string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.endpoint+path, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func (s *server) testSettings(t *testing.T) {
	s.use(t, "settings")
	settings := everySetting()
	settings.ObjectLock = nil
	s.settle(t, settings)
	s.put(t, "settings", "file")
	assert.Contains(t, s.mc(t, "version", "info", "s/settings"), `"status":"Enabled"`)
	rules := s.mc(t, "ilm", "rule", "ls", "s/settings")
	for _, part := range []string{`"Days":7`, `"Prefix":"tmp/"`, `"NoncurrentDays":30`} {
		assert.Contains(t, rules, part)
	}
	assert.Contains(t, s.mc(t, "tag", "list", "s/settings"), `{"davit.dev/owner":"`+owner+`","empty":"","team":"a b"}`)
	assert.Contains(t, s.mc(t, "anonymous", "get-json", "s/settings"), "s3:GetObject")
	assert.Equal(t, http.StatusOK, s.anonymously(t, "/settings/file"))
	assert.Equal(t, http.StatusForbidden, s.anonymously(t, "/settings/"))

	s.settle(t, clearedSettings())
	assert.Contains(t, s.mc(t, "version", "info", "s/settings"), `"status":"Suspended"`)
	rules, _ = s.tryMC(t, "ilm", "rule", "ls", "s/settings")
	assert.Contains(t, rules, "NoSuchLifecycleConfiguration")
	assert.Contains(t, s.mc(t, "tag", "list", "s/settings"), `{"davit.dev/owner":"`+owner+`"}`)
	assert.Contains(t, s.mc(t, "anonymous", "get", "s/settings"), `"permission":"private"`)
	assert.Equal(t, http.StatusForbidden, s.anonymously(t, "/settings/file"))
}

func (s *server) testPolicy(t *testing.T) {
	s.use(t, "policy")
	s.settle(t, v1alpha1.BucketSettings{Policy: new(`{"Version": "2012-10-17", "Statement": [
		{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::policy/public/*"}]}`)})
	assert.Contains(t, s.mc(t, "anonymous", "get-json", "s/policy"), "policy/public/*")
	requireFailure(t, task.InvalidInput, ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Policy: new(`{"Statement": 1}`)}}))
	s.settle(t, v1alpha1.BucketSettings{AnonymousAccess: v1alpha1.AnonymousNone})
	assert.Contains(t, s.mc(t, "anonymous", "get", "s/policy"), `"permission":"private"`)
}

func (s *server) testRevert(t *testing.T) {
	s.use(t, "revert")
	c := startTeam(t)
	c.input.Settings = everySetting()
	c.input.Settings.ObjectLock = nil
	if s.name == "MinIO" {
		c.input.Settings.Quota = new("1Mi")
	}
	require.NoError(t, c.run())
	s.put(t, "revert", "file")
	require.Equal(t, http.StatusOK, s.anonymously(t, "/revert/file"))

	c.input.Settings = v1alpha1.BucketSettings{}
	require.NoError(t, c.run())
	assert.Equal(t, http.StatusForbidden, s.anonymously(t, "/revert/file"))
	for command, was := range map[string]string{"ilm rule ls": "tmp/", "tag list": "a b", "quota info": "1048576"} {
		shown, _ := s.tryMC(t, append(strings.Fields(command), "s/revert")...)
		assert.NotContains(t, shown, was)
	}
	assert.Contains(t, s.mc(t, "version", "info", "s/revert"), `"status":"Enabled"`)
}

func (s *server) testDeny(t *testing.T) {
	s.use(t, "deny")
	apply := func(effect, principal string) error {
		return ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Policy: new(`{"Version": "2012-10-17", "Statement": [
			{"Effect": "` + effect + `", "Principal": ` + principal + `, "Action": "s3:DeleteObject", "Resource": "arn:aws:s3:::deny/*"}]}`)}})
	}
	requireUnsupported(t, "policy", apply("Deny", `{"AWS": ["intern"]}`))
	requireUnsupported(t, "policy", apply("Allow", `{"AWS": "arn:aws:iam:::user/intern"}`))
	if s.name == "MinIO" {
		requireUnsupported(t, "policy", apply("Deny", `"*"`))
		return
	}
	require.NoError(t, apply("Deny", `"*"`))
	s.put(t, "deny", "file")
	assert.ErrorContains(t, s.client.RemoveObject(t.Context(), "deny", "file", minio.RemoveObjectOptions{}), "Access Denied")
}

func (s *server) testPolicyAddresses(t *testing.T) {
	s.use(t, "addresses")
	s.settle(t, v1alpha1.BucketSettings{Policy: new(`{"Version": "2012-10-17", "Statement": [
		{"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::addresses/*", "Condition": {
			"IpAddress": {"aws:SourceIp": "192.0.2.7"}, "NotIpAddress": {"aws:SourceIp": ["198.51.100.9/24", "2001:DB8::1/64"]}}}]}`)})
}

func (s *server) testNewerSettings(t *testing.T) {
	s.use(t, "newer")
	s.settle(t, v1alpha1.BucketSettings{})
	cors := v1alpha1.BucketSettings{CORS: []v1alpha1.BucketCORSRule{
		{AllowedOrigins: []string{"https://app.example.com"}, AllowedMethods: []string{"PUT", "GET"}, ExposeHeaders: []string{"ETag"}, MaxAgeSeconds: 60},
	}}
	quota := v1alpha1.BucketSettings{Quota: new("1Ki")}
	if s.name == "MinIO" {
		requireUnsupported(t, "cors", ensure(t, plan.Input{Settings: cors}))
		s.settle(t, quota)
		assert.Contains(t, s.mc(t, "quota", "info", "s/newer"), `"quota":1024`)
		_, err := s.client.Client.PutObject(t.Context(), "newer", "large", strings.NewReader(strings.Repeat("a", 2048)), 2048, minio.PutObjectOptions{})
		require.ErrorContains(t, err, "quota")
		err = ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Encryption: &v1alpha1.BucketEncryption{Algorithm: "aws:kms"}}})
		require.ErrorContains(t, err, "needs spec.encryption.kmsKeyID")
		s.settle(t, v1alpha1.BucketSettings{Encryption: &v1alpha1.BucketEncryption{Algorithm: "aws:kms", KMSKeyID: "tests"}})
		assert.Contains(t, s.mc(t, "encrypt", "info", "s/newer"), "tests")
	} else {
		requireUnsupported(t, "quota", ensure(t, plan.Input{Settings: quota}))
		s.settle(t, cors)
		assert.Contains(t, s.mc(t, "cors", "get", "s/newer"), "https://app.example.com")
	}
	s.settle(t, v1alpha1.BucketSettings{Encryption: &v1alpha1.BucketEncryption{Algorithm: "AES256"}})
	s.put(t, "newer", "file")
	assert.Contains(t, s.mc(t, "stat", "s/newer/file"), "AES256")

	s.settle(t, v1alpha1.BucketSettings{Quota: new(""), Encryption: &v1alpha1.BucketEncryption{}, CORS: []v1alpha1.BucketCORSRule{}})
	for command, was := range map[string]string{"quota info": "1024", "encrypt info": "AES256", "cors get": "app.example.com"} {
		shown, _ := s.tryMC(t, append(strings.Fields(command), "s/newer")...)
		assert.NotContains(t, shown, was)
	}
}

func (s *server) testTwoBuckets(t *testing.T) {
	s.use(t, "uploads-of-two")
	runAs(t, "team-a/uploads", plan.FirstRun)
	require.NoError(t, ensure(t, plan.Input{Owner: owner}))
	s.put(t, "uploads-of-two", "private")

	runAs(t, "team-b/uploads", plan.FirstRun)
	before := s.writes.Load()
	err := ensure(t, plan.Input{Owner: "other", Settings: v1alpha1.BucketSettings{AnonymousAccess: v1alpha1.AnonymousDownload}})
	requireFailure(t, task.Conflict, err)
	require.ErrorContains(t, err, "team-a/uploads")
	assert.Equal(t, before, s.writes.Load())
	assert.Equal(t, http.StatusForbidden, s.anonymously(t, "/uploads-of-two/private"))
}

func (s *server) testAbortUploads(t *testing.T) {
	s.use(t, "uploads")
	for _, rule := range []v1alpha1.BucketLifecycleRule{{AbortUploadsDays: 2}, {AbortUploadsDays: 2, ExpireDays: 9}} {
		settings := v1alpha1.BucketSettings{Lifecycle: []v1alpha1.BucketLifecycleRule{rule}}
		if s.name == "MinIO" {
			requireUnsupported(t, "lifecycle", ensure(t, plan.Input{Settings: settings}))
			continue
		}
		s.settle(t, settings)
		assert.Contains(t, s.mc(t, "ilm", "rule", "ls", "s/uploads"), `"DaysAfterInitiation":2`)
	}
}

func (s *server) testLateLock(t *testing.T) {
	s.use(t, "late-lock")
	s.settle(t, v1alpha1.BucketSettings{})
	if s.name == "MinIO" {
		requireUnsupported(t, "objectLock", ensure(t, plan.Input{Settings: everySetting()}))
		return
	}
	s.settle(t, everySetting())
	assert.Contains(t, s.mc(t, "retention", "info", "--default", "s/late-lock"), "GOVERNANCE")
}

func (s *server) testRace(t *testing.T) {
	s.use(t, "race")
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() { assert.NoError(t, ensure(t, plan.Input{Owner: owner})) })
	}
	runs.Wait()
	assert.Contains(t, s.mc(t, "tag", "list", "s/race"), owner)
}

func (s *server) testDeletion(t *testing.T) {
	ifEmpty, all := plan.Input{Owner: owner}, plan.Input{Owner: owner, DeleteObjects: true}
	for name, fill := range map[string]func(name string){
		"objects": func(name string) {
			for _, key := range []string{"a", "dir/b", "dir/deep/c +%&<ü>", "folder/"} {
				s.put(t, name, key)
			}
		},
		"versions": func(name string) {
			s.put(t, name, "before")
			s.mc(t, "version", "enable", "s/"+name)
			s.put(t, name, "dir/a")
			s.put(t, name, "dir/a")
			s.mc(t, "rm", "s/"+name+"/dir/a", "s/"+name+"/before")
		},
		"unfinished": func(name string) {
			_, err := s.client.NewMultipartUpload(t.Context(), name, "dir/big +ü", minio.PutObjectOptions{})
			require.NoError(t, err)
		},
	} {
		s.use(t, name)
		require.NoError(t, ensure(t, ifEmpty))
		fill(name)
		requireFailure(t, plan.NotEmpty, remove(t, ifEmpty))
		requireFailure(t, plan.OtherOwner, remove(t, plan.Input{Owner: "other", DeleteObjects: true}))
		require.True(t, s.has(t, name))
		require.NoError(t, remove(t, all), name)
		assert.False(t, s.has(t, name))
	}

	s.use(t, "empty")
	require.NoError(t, ensure(t, ifEmpty))
	require.NoError(t, remove(t, ifEmpty))
	assert.False(t, s.has(t, "empty"))

	s.mc(t, "mb", "s/empty")
	require.NoError(t, ensure(t, all))
	requireFailure(t, plan.Untagged, remove(t, all))
	assert.True(t, s.has(t, "empty"))
}

func (s *server) testLockedDeletion(t *testing.T) {
	s.use(t, "locked")
	s.settle(t, everySetting())
	retention := s.mc(t, "retention", "info", "--default", "s/locked")
	assert.Contains(t, retention, "GOVERNANCE")
	assert.Contains(t, retention, "3DAYS")
	s.put(t, "locked", "file")
	requireFailure(t, plan.Locked, remove(t, plan.Input{Owner: owner, DeleteObjects: true}))
	assert.Contains(t, s.mc(t, "ls", "s/locked"), "file")

	s.settle(t, v1alpha1.BucketSettings{Versioning: new(true), ObjectLock: &v1alpha1.BucketObjectLock{}})
	retention, _ = s.tryMC(t, "retention", "info", "--default", "s/locked")
	assert.NotContains(t, retention, "GOVERNANCE")
}

func (s *server) testMinIOCredentials(t *testing.T) {
	s.mc(t, "mb", "s/given")
	s.addUser(t, "limited", "limited-password", "given", "s3:ListBucket", "s3:GetObject")
	point(t, s.endpoint, "given", "limited\n", "limited-password\n")
	require.NoError(t, ensure(t, plan.Input{Owner: owner}))
	requireFailure(t, task.AccessDenied, ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Versioning: new(true)}}))
	t.Setenv(plan.BucketVariable, "not-given")
	requireFailure(t, task.AccessDenied, ensure(t, plan.Input{}))

	s.addUser(t, "keeper", "keeper-password", "kept", "s3:CreateBucket", "s3:List*", "s3:Get*", "s3:Put*")
	identity, err := credentials.NewSTSAssumeRole(s.endpoint, credentials.STSAssumeRoleOptions{AccessKey: "keeper", SecretKey: "keeper-password"})
	require.NoError(t, err)
	session, err := identity.GetWithContext(nil)
	require.NoError(t, err)
	point(t, s.endpoint, "kept", session.AccessKeyID, session.SecretAccessKey)
	requireFailure(t, task.InvalidCredentials, ensure(t, plan.Input{Owner: owner}))
	t.Setenv(plan.SessionTokenVariable, session.SessionToken+"\n")
	require.NoError(t, ensure(t, plan.Input{Owner: owner}))
	s.put(t, "kept", "file")
	requireFailure(t, task.AccessDenied, remove(t, plan.Input{Owner: owner, DeleteObjects: true}))
}

func TestMinIOWithoutAKeyServiceAndWithAConsole(t *testing.T) {
	console := "127.0.0.1:" + freePort(t)
	s := startMinIO(t, "MINIO_BROWSER=on", "MINIO_CONSOLE_ADDRESS="+console)
	s.use(t, "photos")
	requireUnsupported(t, "encryption", ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Encryption: &v1alpha1.BucketEncryption{Algorithm: "AES256"}}}))
	// The console starts after the S3 API.
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", console)
		require.NoError(c, err)
		assert.NoError(c, connection.Close())
	}, time.Minute, 100*time.Millisecond)
	for _, region := range []string{"", "us-east-1"} {
		point(t, "http://"+console, "photos", rootUser, rootPassword)
		err := ensure(t, plan.Input{Region: region})
		requireFailure(t, task.InvalidInput, err)
		assert.ErrorContains(t, err, "web console")
	}
}
