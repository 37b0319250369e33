//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

// BenchmarkBucketReady times a Bucket from its creation to Ready, in turns with a
// bare Job that runs `mc mb`, and reports the medians. Run it with -benchtime=5x.
func BenchmarkBucketReady(b *testing.B) {
	b.Run("plain", func(b *testing.B) { benchmarkBucket(b, false, "") })
	b.Run("access", func(b *testing.B) { benchmarkBucket(b, false, readWrite) })
	b.Run("class", func(b *testing.B) { benchmarkBucket(b, true, readWrite) })
}

func benchmarkBucket(b *testing.B, ofClass bool, more string) {
	c := newBucketCase(b, kubetest.StartMinIO(b, kubetest.Namespace(b)))
	server := fmt.Sprintf("endpoint: %q, credentials: {secretRef: {name: minio}}", c.minio.Endpoint())
	if ofClass {
		team := newClassCase(b, c.minio.Endpoint(), "").team()
		c.namespace, server = team.namespace, "className: "+team.class
	}
	var buckets, jobs []float64
	round := func(name string) {
		buckets = append(buckets, c.secondsUntil("buckets.davit.dev", "Ready", fmt.Sprintf(
			`{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: davit-%s}, spec: {%s, %s}}`, name, server, more)))
		jobs = append(jobs, c.secondsUntil("jobs", "Complete", bucketMCJob("bare-"+name, c.minio, "mb, s3/bare-"+name, "")))
	}
	round("warm-up") // pulls the images
	buckets, jobs = nil, nil
	for b.Loop() {
		round(fmt.Sprint(len(jobs)))
	}
	b.Logf("Bucket: %.2f s; bare Job: %.2f s", buckets, jobs)
	median := func(seconds []float64) float64 { return slices.Sorted(slices.Values(seconds))[len(seconds)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(buckets), "bucket-s")
	b.ReportMetric(median(jobs), "job-s")
	b.ReportMetric(median(buckets)/median(jobs), "ratio")
}

// secondsUntil creates an object and watches it until a condition is true.
func (c bucketCase) secondsUntil(resource, condition, manifest string) float64 {
	ctx, cancel := context.WithTimeout(c.Context(), kubetest.Patience)
	defer cancel()
	var object unstructured.Unstructured
	require.NoError(c, yaml.Unmarshal([]byte(manifest), &object))
	client, err := kubetest.Resource(c.namespace, resource)
	require.NoError(c, err)

	start := time.Now()
	created, err := client.Create(ctx, &object, metav1.CreateOptions{})
	require.NoError(c, err)
	watch, err := client.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + created.GetName(), ResourceVersion: created.GetResourceVersion()})
	require.NoError(c, err)
	defer watch.Stop()
	for event := range watch.ResultChan() {
		text, err := yaml.Marshal(event.Object)
		require.NoError(c, err)
		var seen kubetest.Parent
		if yaml.Unmarshal(text, &seen) == nil && slices.ContainsFunc(seen.Status.Conditions, func(have metav1.Condition) bool {
			return have.Type == condition && have.Status == metav1.ConditionTrue
		}) {
			return time.Since(start).Seconds()
		}
	}
	require.Fail(c, "the watch ended", "%s/%s never became %s", resource, created.GetName(), condition)
	return 0
}
