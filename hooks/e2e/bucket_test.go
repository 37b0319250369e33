//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// bucketCase is one Bucket in a namespace of its own. Its bucket has the namespace's name.
type bucketCase struct {
	testing.TB
	minio     kubetest.MinIO
	namespace string
}

const bucketRef = "buckets.davit.dev/app"

func newBucketCase(t testing.TB, minio kubetest.MinIO) bucketCase {
	c := bucketCase{t, minio, kubetest.Namespace(t)}
	c.setCredentials(kubetest.MinIOAccessKey, kubetest.MinIOSecretKey+"\n")
	return c
}

func (c bucketCase) setCredentials(user, password string) {
	kubetest.Apply(c, c.namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: minio}, stringData: {accesskey: %s, secretkey: %q}}`,
		user, password))
}

// apply applies the Bucket with more lines in its spec.
func (c bucketCase) apply(spec ...string) {
	kubetest.Apply(c, c.namespace, fmt.Sprintf(`
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata: {name: app}
spec:
  endpoint: %s/
  credentials: {secretRef: {name: minio}}
  bucketName: %s
  %s`, c.minio.Endpoint(), c.namespace, strings.Join(spec, "\n  ")))
}

func (c bucketCase) ready(spec ...string) {
	c.Helper()
	c.apply(spec...)
	c.await(v1alpha1.ReasonReady)
}

func (c bucketCase) await(reason v1alpha1.Reason) string {
	c.Helper()
	return kubetest.AwaitReason(c, c.namespace, bucketRef, reason)
}

func (c bucketCase) kubectl(args ...string) string {
	c.Helper()
	return kubetest.Kubectl(c, append([]string{"-n", c.namespace}, args...)...)
}

func (c bucketCase) status() v1alpha1.BucketStatus {
	return kubetest.Get[v1alpha1.Bucket](c, c.namespace, bucketRef).Status
}

func (c bucketCase) patch(spec string) {
	c.kubectl("patch", bucketRef, "--type=merge", "-p", `{"spec":`+spec+`}`)
}

// path is the bucket as mc names it.
func (c bucketCase) path() string { return "s3/" + c.namespace }

func (c bucketCase) mc(args ...string) string {
	c.Helper()
	out, err := c.minio.MC("data", args...)
	require.NoError(c, err)
	return out
}

func (c bucketCase) exists() bool { return strings.Contains(c.mc("ls", "s3"), c.namespace+"/") }

// requireNoFailedJob sees earlier runs too, since a CronJob keeps its latest failed Job.
func (c bucketCase) requireNoFailedJob() {
	c.Helper()
	jobs := kubetest.List[batchv1.Job](c, c.namespace, "jobs", "davit.dev/bucket-uid")
	require.NotEmpty(c, jobs)
	for _, job := range jobs {
		require.Zero(c, job.Status.Failed, job.Name)
	}
}

// startBucketServer starts MinIO, and returns what runs a case against it.
func startBucketServer(t *testing.T) func(string, func(*testing.T, bucketCase)) {
	minio := kubetest.StartMinIO(t, kubetest.Namespace(t))
	return func(name string, test func(*testing.T, bucketCase)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBucketCase(t, minio))
		})
	}
}

func TestBucket(t *testing.T) {
	run := startBucketServer(t)
	run("from apply to delete", testBucketLife)
	run("settings", testBucketSettings)
	run("verifyEvery", testBucketVerification)
	run("two teams order one bucket", testBucketOfTwoTeams)

	run("a bucket that was made by hand needs adopt", func(t *testing.T, c bucketCase) {
		c.mc("mb", c.path())
		c.mc("ilm", "rule", "add", "--expire-days=99", c.path())
		spec := []string{"lifecycle: [{expireDays: 1}]", "access: [{name: app, role: ReadWrite}]"}
		c.apply(spec...)
		kubetest.AwaitMessage(t, c.namespace, bucketRef, v1alpha1.ReasonConflict, "set spec.adopt")
		assert.Contains(t, c.mc("ilm", "rule", "ls", "--json", c.path()), `"Days":99`)
		assert.NotContains(t, c.kubectl("get", "secrets"), "app-app-keys")
		c.ready(append(spec, "adopt: true")...)
		assert.Contains(t, c.mc("ilm", "rule", "ls", "--json", c.path()), `"Days":1}`)
	})
	run("a loss shows although an application has created the bucket again", func(_ *testing.T, c bucketCase) {
		c.ready()
		c.mc("rb", c.path())
		c.mc("mb", c.path())
		c.put()
		c.kubectl("annotate", bucketRef, v1alpha1.RunAnnotation+"=now")
		c.await(v1alpha1.ReasonBucketRecreated)
	})
	run("wrong credentials are shown and can be mended", func(t *testing.T, c bucketCase) {
		c.setCredentials(kubetest.MinIOAccessKey, "wrong")
		c.apply()
		c.await(v1alpha1.ReasonInvalidCredentials)
		assert.Regexp(t, `app +False +InvalidCredentials`, c.kubectl("get", "buckets.davit.dev"))
		assert.NotContains(t, c.kubectl("get", "configmaps"), "app-bucket-connection")
		c.setCredentials(kubetest.MinIOAccessKey, kubetest.MinIOSecretKey)
		c.await(v1alpha1.ReasonReady)
	})
	run("a proxy in pod.env is not the way to the API server", func(_ *testing.T, c bucketCase) {
		c.ready("pod: {env: [{name: HTTPS_PROXY, value: 'http://127.0.0.1:1'}]}")
	})
	run("a late server needs nobody's help", func(_ *testing.T, c bucketCase) {
		late := c
		late.minio.Namespace = c.namespace
		late.apply()
		c.await(v1alpha1.ReasonUnreachable)
		kubetest.Apply(c, c.namespace, fmt.Sprintf(
			`{apiVersion: v1, kind: Service, metadata: {name: minio}, spec: {type: ExternalName, externalName: minio.%s.svc.cluster.local}}`, c.minio.Namespace))
		c.await(v1alpha1.ReasonReady)
	})
	run("a lock that the server refuses can be taken back", func(t *testing.T, c bucketCase) {
		c.ready()
		c.apply("versioning: true", "objectLock: {}")
		assert.Contains(t, c.await(v1alpha1.ReasonUnsupported), "spec.objectLock")
		c.ready("versioning: true")
	})
	run("a ConfigMap of someone else is left alone", func(t *testing.T, c bucketCase) {
		c.kubectl("create", "configmap", "app-bucket-connection", "--from-literal=mine=yes")
		c.apply()
		c.await(v1alpha1.ReasonConflict)
		theirs := kubetest.Get[corev1.ConfigMap](t, c.namespace, "configmaps/app-bucket-connection")
		assert.Equal(t, map[string]string{"mine": "yes"}, theirs.Data)
		assert.Empty(t, theirs.OwnerReferences)
		c.kubectl("delete", "configmap", theirs.Name)
		c.await(v1alpha1.ReasonReady)
	})
}

func testBucketLife(t *testing.T, c bucketCase) {
	// The application is there first, waits for the ConfigMap, and finds its bucket through it.
	kubetest.Apply(t, c.namespace, bucketMCJob("application", c.minio, `ls, "s3/$(BUCKET_NAME)"`,
		"envFrom: [{configMapRef: {name: app-bucket-connection}}]"))
	c.ready()
	c.kubectl("wait", "--for=condition=Complete", "job/application", "--timeout="+kubetest.Patience.String())
	assert.Contains(t, c.mc("tag", "list", c.path()), string(kubetest.Get[kubetest.Parent](t, c.namespace, bucketRef).UID))
	jobs := kubetest.List[batchv1.Job](t, c.namespace, "jobs", "job-type=minio-init")
	require.Len(t, jobs, 1)
	kubetest.RequireQuiet(t, c.namespace, bucketRef)

	c.kubectl("delete", bucketRef)
	kubetest.AwaitGone(t, c.namespace, "jobs/"+jobs[0].Name)
	kubetest.AwaitGone(t, c.namespace, "configmaps/app-bucket-connection")
	assert.True(t, c.exists())
}

// bucketMCJob is a bare Job that runs mc, with one more line in its container.
func bucketMCJob(name string, minio kubetest.MinIO, args, line string) string {
	return fmt.Sprintf(`
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: config, emptyDir: {}}]
      containers:
      - name: mc
        image: %s
        imagePullPolicy: IfNotPresent
        command: [mc, --config-dir, /config, %s]
        env: [{name: MC_HOST_s3, value: %q}]
        volumeMounts: [{name: config, mountPath: /config}]
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        %s`, name, kubetest.MinIOImage(), args,
		strings.Replace(minio.Endpoint(), "//", "//"+kubetest.MinIOAccessKey+":"+kubetest.MinIOSecretKey+"@", 1), line)
}

func testBucketSettings(t *testing.T, c bucketCase) {
	c.ready("versioning: true", "objectLock: {mode: Governance, days: 2}", "lifecycle: [{prefix: $(HOME)/, expireDays: 7}]",
		"anonymousAccess: download", "tags: {team: finance}", "verifyEvery: 24h")
	assert.Contains(t, c.mc("version", "info", c.path()), "enabled")
	assert.Contains(t, c.mc("retention", "info", "--default", c.path()), "GOVERNANCE")
	assert.Contains(t, c.mc("ilm", "rule", "ls", c.path()), "$(HOME)/")
	assert.Contains(t, c.mc("anonymous", "get-json", c.path()), "s3:GetObject")
	assert.Contains(t, c.mc("tag", "list", c.path()), "finance")
	kubetest.RequireQuiet(t, c.namespace, bucketRef)

	c.ready("versioning: true", "objectLock: {}", "lifecycle: []", "tags: {}")
	_, err := c.minio.MC("", "ilm", "rule", "ls", c.path())
	require.ErrorContains(t, err, "does not exist")
	assert.Contains(t, c.mc("anonymous", "get", c.path()), "private", "what has left the spec is taken back")
	tags := c.mc("tag", "list", c.path())
	assert.NotContains(t, tags, "finance")
	assert.Contains(t, tags, "davit.dev/owner")
	kubetest.AwaitGone(t, c.namespace, "cronjobs/app-bucket-verify")

	c.patch(`{"lifecycle":[{"abortUploadsDays":1}]}`)
	assert.Contains(t, c.await(v1alpha1.ReasonUnsupported), "spec.lifecycle")
}

func testBucketVerification(t *testing.T, c bucketCase) {
	c.ready("verifyEvery: 1m", "tags: {team: finance}", "deletionPolicy: Delete")
	c.mc("rb", c.path())
	_, command, _ := strings.Cut(c.await(v1alpha1.ReasonBucketRecreated), "run: kubectl ")
	assert.Contains(t, c.mc("tag", "list", c.path()), "finance")
	lost := c.status().LastLoss.Time
	c.mc("tag", "set", c.path(), "davit.dev/owner="+string(kubetest.Get[kubetest.Parent](t, c.namespace, bucketRef).UID))
	kubetest.Eventually(t, func() error {
		if repaired := c.status().LastRepair; !repaired.After(lost.Time) {
			return fmt.Errorf("the last repair was at %s", repaired)
		}
		return nil
	})
	assert.Contains(t, c.mc("tag", "list", c.path()), "finance")
	c.await(v1alpha1.ReasonBucketRecreated)
	kubetest.Kubectl(t, strings.Fields(command)...)
	c.await(v1alpha1.ReasonReady)
	c.requireNoFailedJob()

	c.setCredentials(kubetest.MinIOAccessKey, "wrong")
	assert.Contains(t, c.await(v1alpha1.ReasonInvalidCredentials), "app-bucket-verify-")
	c.kubectl("get", "configmap/app-bucket-connection")
	c.setCredentials(kubetest.MinIOAccessKey, kubetest.MinIOSecretKey)
	c.await(v1alpha1.ReasonReady)

	c.delete()
	c.awaitGone()
	assert.False(t, c.exists())
}

func testBucketOfTwoTeams(t *testing.T, first bucketCase) {
	first.ready("anonymousAccess: none", "deletionPolicy: Delete")
	second := newBucketCase(t, first.minio)
	order := func(more string) {
		kubetest.Apply(t, second.namespace, fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: app},
			spec: {endpoint: %q, credentials: {secretRef: {name: minio}}, bucketName: %s, %s}}`, first.minio.Endpoint(), first.namespace, more))
	}
	owner := "Bucket " + first.namespace + "/app created"

	order("anonymousAccess: download, lifecycle: [{expireDays: 1}]")
	kubetest.AwaitMessage(t, second.namespace, bucketRef, v1alpha1.ReasonConflict, owner)
	assert.Contains(t, first.mc("anonymous", "get", first.path()), "private")
	_, err := first.minio.MC("", "ilm", "rule", "ls", first.path())
	require.ErrorContains(t, err, "does not exist")

	order("")
	assert.Contains(t, second.await(v1alpha1.ReasonReady), owner)
	second.requireNoFailedJob()
	order("adopt: true, tags: {team: second}, deletionPolicy: Delete")
	assert.Contains(t, second.await(v1alpha1.ReasonReady), "will not delete it")
	assert.Contains(t, first.mc("tag", "list", first.path()), "second")
	kubetest.RequireQuiet(t, second.namespace, bucketRef)
	second.delete()
	second.awaitGone()
	assert.True(t, first.exists())
}
