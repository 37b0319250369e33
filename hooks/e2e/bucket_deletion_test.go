//go:build e2e

package e2e

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func (c bucketCase) delete(flags ...string) {
	c.kubectl(append([]string{"delete", bucketRef, "--wait=false"}, flags...)...)
}

func (c bucketCase) awaitGone() {
	c.Helper()
	kubetest.AwaitGone(c, c.namespace, bucketRef)
}

// deleteWithOtherCredentials sees the deletion wait until credentials can see the keys, and then end them.
func (c bucketCase) deleteWithOtherCredentials() {
	application := c.startClient("app", "app")
	c.mc("admin", "user", "add", "s3", c.namespace, "a-password")
	c.mc("admin", "policy", "attach", "s3", "readwrite", "--user="+c.namespace)
	c.setCredentials(c.namespace, "a-password")
	c.delete("--cascade=foreground")
	assert.Contains(c, c.await(v1alpha1.ReasonKeysOutOfReach), v1alpha1.AllowDeletionAnnotation)
	c.setCredentials(kubetest.MinIOAccessKey, kubetest.MinIOSecretKey)
	c.awaitGone()
	require.NoError(c, application.isDead())
}

// route puts a server behind the Service minio of the Bucket's own namespace.
func (c bucketCase) route(to kubetest.MinIO) {
	address := kubetest.Kubectl(c, "-n", to.Namespace, "get", "pods", "-l", "app=minio", "-o", "jsonpath={.items[0].status.podIP}")
	kubetest.Apply(c, c.namespace, `
{apiVersion: v1, kind: Service, metadata: {name: minio}, spec: {ports: [{port: 9000}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: minio, labels: {kubernetes.io/service-name: minio}}
addressType: IPv4
ports: [{name: "", port: 9000}]
endpoints: [{addresses: [`+address+`]}]`)
}

func (c bucketCase) put() { c.mc("pipe", "--part-size=5MiB", c.path()+"/file") }

func (c bucketCase) requireData() {
	c.Helper()
	require.Equal(c, "data", c.mc("cat", c.path()+"/file"))
}

// awaitLong is for what takes longer than kubetest.Patience by design.
func (c bucketCase) awaitLong(namespace, ref string) {
	c.Helper()
	kubetest.Within(c, 15*time.Minute, func() error {
		if _, err := kubetest.Find[kubetest.Parent](namespace, ref); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s still exists", ref), err)
		}
		return nil
	})
}

func TestBucketDeletion(t *testing.T) {
	run := startBucketServer(t)
	run("a deleted namespace retains the bucket and goes", func(t *testing.T, c bucketCase) {
		c.ready("deletionPolicy: Delete", "verifyEvery: 1h")
		c.put()
		kubetest.Kubectl(t, "delete", "namespace", c.namespace, "--wait=false")
		assert.Contains(t, c.await(v1alpha1.ReasonChildMissing), "the bucket is retained")
		c.awaitLong("", "namespaces/"+c.namespace)
		c.requireData()
	})
	run("keys hold a deletion whose Job is refused, until the namespace may go", func(t *testing.T, c bucketCase) {
		c.ready(readWrite)
		c.kubectl("create", "quota", "no-jobs", "--hard=count/jobs.batch=0")
		c.delete()
		kubetest.AwaitMessage(t, c.namespace, bucketRef, v1alpha1.ReasonChildMissing, v1alpha1.AllowDeletionAnnotation)
		assert.Nil(t, c.status().Deletion.RevokeBy)
		kubetest.Kubectl(t, "annotate", "namespace", c.namespace, v1alpha1.AllowDeletionAnnotation+"=true")
		kubetest.Kubectl(t, "delete", "namespace", c.namespace, "--wait=false")
		kubetest.AwaitMessage(t, c.namespace, bucketRef, v1alpha1.ReasonChildMissing, "they stay valid")
		c.awaitLong("", "namespaces/"+c.namespace)
	})
	for _, cascade := range []string{"background", "foreground"} {
		run("together with its Secret in the "+cascade, func(t *testing.T, c bucketCase) {
			c.ready("deletionPolicy: Delete", "access: [{name: app, role: ReadWrite}]")
			application := c.startClient("app", "app")
			require.NoError(t, application.roundTrip())
			_, err := kubetest.Try("", "delete", "namespace", c.namespace)
			require.ErrorContains(t, err, "kubectl -n "+c.namespace+" delete "+bucketRef)

			c.kubectl("delete", "secret/minio", bucketRef, "--cascade="+cascade, "--timeout="+kubetest.Patience.String())
			require.NoError(t, application.isDead())
			assert.False(t, c.exists())
			kubetest.AwaitGone(t, c.namespace, "secrets/app-bucket-spare")
			kubetest.Kubectl(t, "delete", "namespace", c.namespace, "--dry-run=server")
		})
	}
	run("together with its Secret, after a late Delete", func(t *testing.T, c bucketCase) {
		c.ready()
		c.ready("deletionPolicy: Delete")
		c.kubectl("delete", "secret/minio", bucketRef, "--timeout="+kubetest.Patience.String())
		assert.False(t, c.exists())
	})
	run("Delete empties 20,000 objects in little memory", testBucketOfManyObjects)
	run("Delete in the foreground, with old versions", func(t *testing.T, c bucketCase) {
		c.ready("deletionPolicy: Delete", "versioning: true", "verifyEvery: 1h")
		c.put()
		c.put()
		c.delete("--cascade=foreground")
		c.awaitGone()
		assert.False(t, c.exists())
	})
	run("DeleteIfEmpty waits until the bucket is empty", func(t *testing.T, c bucketCase) {
		c.ready("deletionPolicy: DeleteIfEmpty")
		c.put()
		c.delete()
		c.await(v1alpha1.ReasonBucketNotEmpty)
		c.requireData()
		c.mc("rm", c.path()+"/file")
		c.awaitGone()
		assert.False(t, c.exists())
	})
	run("a lock stalls until Retain", func(_ *testing.T, c bucketCase) {
		c.ready("deletionPolicy: Delete", "versioning: true", "objectLock: {mode: Governance, days: 1}")
		c.put()
		c.delete()
		c.await(v1alpha1.ReasonBucketLocked)
		c.patch(`{"deletionPolicy":"Retain"}`)
		c.awaitGone()
		c.requireData()
	})
	run("a bucket that was there before is retained", func(t *testing.T, c bucketCase) {
		c.mc("mb", c.path())
		c.put()
		c.ready("deletionPolicy: Delete", "tags: {a: b}", "adopt: true")
		c.delete()
		assert.Contains(t, c.await(v1alpha1.ReasonBucketRetained), "no tag")
		c.awaitGone()
		c.requireData()
	})
	run("a bucket of an earlier Bucket is retained", func(t *testing.T, c bucketCase) {
		c.ready()
		c.put()
		c.delete()
		c.awaitGone()
		c.ready("deletionPolicy: Delete", "tags: {a: b}")
		c.delete()
		assert.Contains(t, c.await(v1alpha1.ReasonBucketRetained), "another Bucket")
		c.awaitGone()
		c.requireData()
	})
	run("a new endpoint deletes nothing at the old one", func(t *testing.T, c bucketCase) {
		c.ready("deletionPolicy: Delete")
		c.put()
		moved := c
		moved.minio = kubetest.StartMinIO(t, kubetest.Namespace(t))
		moved.ready("deletionPolicy: Delete")
		require.True(t, moved.exists())
		c.delete()
		c.awaitGone()
		assert.False(t, moved.exists())
		c.requireData()
	})
	run("keys are not left behind by credentials that cannot see them", func(t *testing.T, c bucketCase) {
		c.ready(readWrite)
		c.deleteWithOtherCredentials()
	})
	run("keys are not left on an earlier server, or on one that is down", func(t *testing.T, c bucketCase) {
		c.minio = kubetest.StartMinIO(t, kubetest.Namespace(t))
		c.ready(readWrite)
		application := c.startClient("app", "app")
		moved := c
		moved.minio = kubetest.StartMinIO(t, kubetest.Namespace(t))
		moved.apply(readWrite)
		assert.Contains(t, c.await(v1alpha1.ReasonKeysOutOfReach), "has keys of "+c.minio.Endpoint())
		assert.False(t, moved.exists())
		require.NoError(t, application.roundTrip())

		c.patch(`{"endpoint":"` + strings.Replace(c.minio.Endpoint(), ".svc", "", 1) + `"}`)
		c.await(v1alpha1.ReasonReady)
		require.NoError(t, application.roundTrip())

		route := func(app string) {
			kubetest.Kubectl(t, "-n", c.minio.Namespace, "patch", "service/minio", "-p", `{"spec":{"selector":{"app":"`+app+`"}}}`)
		}
		route("none")
		c.delete()
		assert.Contains(t, c.await(v1alpha1.ReasonUnreachable), v1alpha1.AllowDeletionAnnotation)
		route("minio")
		c.awaitGone()
		require.NoError(t, application.isDead())
	})
	run("keys are not left on a server whose address another one takes", func(t *testing.T, c bucketCase) {
		first, second := c.minio, kubetest.StartMinIO(t, kubetest.Namespace(t))
		c.minio = kubetest.MinIO{Namespace: c.namespace}
		c.route(first)
		c.ready(readWrite)
		c.route(second)
		c.patch(`{"tags":{"a":"b"}}`)
		assert.Contains(t, c.await(v1alpha1.ReasonKeysOutOfReach), "delete the keys' Secrets")
		assert.False(t, bucketCase{t, second, c.namespace}.exists())

		t.Log("the user takes the first server for gone")
		c.kubectl("delete", "secret/app-app-keys")
		assert.Contains(t, c.await(v1alpha1.ReasonBucketRecreated), "revoke the old keys")
		application := c.startClient("app", "app")
		require.NoError(t, application.roundTrip())

		t.Log("a deletion that meets the third")
		c.route(kubetest.StartMinIO(t, kubetest.Namespace(t)))
		c.delete()
		assert.Contains(t, c.await(v1alpha1.ReasonKeysOutOfReach), v1alpha1.AllowDeletionAnnotation)
		c.route(second)
		c.awaitGone()
		require.NoError(t, application.isDead())
	})
	run("orphaning deletes only the copy of the credentials", func(t *testing.T, c bucketCase) {
		c.ready("deletionPolicy: Delete", readWrite)
		c.put()
		c.kubectl("get", "secret/app-bucket-spare")
		c.delete("--cascade=orphan")
		c.awaitGone()
		c.requireData()
		require.NoError(t, c.startClient("app", "app").roundTrip())
		c.kubectl("get", "configmap/app-bucket-connection", "serviceaccount/app-bucket-worker")
		assert.NotContains(t, c.kubectl("get", "secrets", "-o", "name"), "app-bucket-spare")
		kubetest.AwaitGone(t, c.namespace, "rolebindings/app-bucket-cleanup")
	})

	// This one runs before the parallel ones above, and alone.
	t.Run("orphaning while Metacontroller is down deletes nothing", func(t *testing.T) {
		if metacontroller == nil {
			t.Skip("Metacontroller runs in the cluster")
		}
		c := newBucketCase(t, kubetest.StartMinIO(t, kubetest.Namespace(t)))
		c.ready("deletionPolicy: Delete")
		c.put()
		whileDown := func() {
			metacontroller.Kill()
			defer func() {
				var err error
				metacontroller, err = kubetest.StartMetacontroller()
				require.NoError(t, err)
			}()
			// That leaves the Job as the only sign.
			c.kubectl("delete", "configmap/app-bucket-connection")
			c.delete("--cascade=orphan")
			kubetest.Eventually(t, func() error {
				if finalizers := kubetest.Get[kubetest.Parent](t, c.namespace, bucketRef).Finalizers; len(finalizers) > 1 {
					return fmt.Errorf("the garbage collector is not done: %v", finalizers)
				}
				return nil
			})
		}
		whileDown()
		c.awaitGone()
		c.requireData()
	})
}

func testBucketOfManyObjects(t *testing.T, c bucketCase) {
	const objects, perArchive = 20_000, 2_000
	c.ready("deletionPolicy: Delete", "pod: {resources: {limits: {memory: 48Mi}}}")
	// MinIO unpacks an archive that is uploaded with the attributes below. It is a
	// small one, since some runtimes cut off a long stdin.
	var archive strings.Builder
	packed := gzip.NewWriter(&archive)
	writer := tar.NewWriter(packed)
	for i := range perArchive {
		require.NoError(t, writer.WriteHeader(&tar.Header{Name: fmt.Sprint(i), Mode: 0o600}))
	}
	require.NoError(t, errors.Join(writer.Close(), packed.Close()))
	file := "/data/" + c.namespace + ".tar.gz"
	kubetest.Upload(t, c.minio.Namespace, "deployment/minio", file, archive.String())
	for folder := range objects / perArchive {
		c.mc("cp", "--disable-multipart", "--attr",
			fmt.Sprintf("X-Amz-Meta-Snowball-Auto-Extract=true;X-Amz-Meta-Minio-Snowball-Prefix=%d", folder), file, c.path())
	}
	require.Equal(t, objects, strings.Count(c.mc("ls", "--recursive", c.path()), "\n"))

	c.delete()
	c.awaitLong(c.namespace, bucketRef)
	assert.False(t, c.exists())
}
