//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	classSize = 500
	// classBatch is how many Buckets are timed together.
	classBatch = 10
)

// BenchmarkBucketClass times ten Buckets with keys that take a class to 50, and ten that take it to 500. Each time is
// given beside that of ten bare Jobs. The other Buckets run no pod. Run it with -benchtime=1x.
func BenchmarkBucketClass(b *testing.B) {
	minio := kubetest.StartMinIO(b, kubetest.Namespace(b))
	class := newClassCase(b, minio.Endpoint(), "")
	class.team().timeBatch(minio, 1) // pulls the images
	var relative []float64
	for b.Loop() {
		have := 1
		for _, size := range []int{50, classSize} {
			class.fill(size - classBatch - have)
			buckets, jobs := class.team().timeBatch(minio, classBatch)
			fmt.Printf("at %d: %.2f s for each Bucket, %.2f s for each bare Job\n", size, buckets, jobs)
			have, relative = size, append(relative, buckets/jobs)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(relative[1]/relative[0], "ratio")

	late := class.team()
	late.order("")
	fmt.Println(kubetest.AwaitMessage(b, late.namespace, bucketRef, v1alpha1.ReasonRefusedByClass, "serves 500 Buckets"))
	// A binding that goes while its Bucket exists runs no Job.
	kubetest.Kubectl(b, "delete", "--cascade=orphan", class.ref())
	kubetest.Kubectl(b, "delete", "bucketbindings.davit.dev", "--all")
}

// each applies one manifest for each of count names.
func (t classTeam) each(count int, manifest func(name string) string) {
	var all []string
	for i := range count {
		all = append(all, manifest(fmt.Sprint("bucket-", i)))
	}
	_, err := kubetest.Try(strings.Join(all, "\n---\n"), "create", "--validate=false", "-n", t.namespace, "-f", "-")
	require.NoError(t, err)
}

func (t classTeam) awaitEach(count int) {
	for i := range count {
		kubetest.AwaitReason(t, t.namespace, fmt.Sprint("buckets.davit.dev/bucket-", i), v1alpha1.ReasonReady)
	}
}

// timeBatch returns the seconds for each Bucket, and for each bare Job.
func (t classTeam) timeBatch(minio kubetest.MinIO, count int) (buckets, jobs float64) {
	start := time.Now()
	t.each(count, func(name string) string { return t.manifest(name, readWrite) })
	t.awaitEach(count)
	buckets, start = time.Since(start).Seconds()/float64(count), time.Now()
	t.each(count, func(name string) string { return bucketMCJob(name, minio, "mb, s3/"+t.namespace+name, "") })
	t.kubectl("wait", "--for=condition=Complete", "jobs", "--all", "--timeout="+kubetest.Patience.String())
	return buckets, time.Since(start).Seconds() / float64(count)
}

// fill adds Ready Buckets. A quota keeps their pods from starting, and the benchmark does what their workers would do in the cluster.
func (c classCase) fill(count int) {
	kubetest.Kubectl(c, "-n", "davit-system", "create", "quota", c.name, "--hard=pods=0")
	defer kubetest.Kubectl(c, "-n", "davit-system", "delete", "quota", c.name)
	jobs, err := kubetest.Resource("davit-system", "jobs")
	require.NoError(c, err)
	for ; count > 0; count -= 50 {
		team, some := c.team(), min(count, 50)
		team.each(some, func(name string) string {
			return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s-app-keys}, data: {receipt.json: "{}"}}`, name)
		})
		team.each(some, func(name string) string { return team.manifest(name, readWrite) })
		for i := range some {
			kubetest.Eventually(c, func() error {
				binding, err := kubetest.Find[v1alpha1.BucketBinding]("", fmt.Sprintf("bucketbindings.davit.dev/%s.bucket-%d", team.namespace, i))
				if err != nil || binding.Status.Run == nil {
					return fmt.Errorf("Bucket %d has no Job: %w", i, err)
				}
				done := fmt.Appendf(nil, `{"status": {"completionTime": %q, "succeeded": 1, "conditions": [
					{"type": %q, "status": "True"}, {"type": %q, "status": "True"}]}}`,
					time.Now().UTC().Format(time.RFC3339), batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
				_, err = jobs.Patch(c.Context(), binding.Status.Run.Job, types.MergePatchType, done, metav1.PatchOptions{}, "status")
				return err
			})
		}
		team.awaitEach(some)
		fmt.Println(count-some, "Buckets are left to add at", time.Now().Format(time.TimeOnly))
	}
}
