package bucket

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

func typedInputOf(w *synctest.World, job *synctest.Object) Input {
	return synctest.As[Input](w.T, json.RawMessage(inputOf(w, job)))
}

func TestABucketOfAnEarlierReleaseCarriesOn(t *testing.T) {
	const endpoint = "http://minio.storage.svc:9000"
	for name, c := range map[string]struct {
		spec, origin string
		want         v1alpha1.BucketRecord
	}{
		"it managed a bucket that was made by hand": {"anonymousAccess: download", "Unknown",
			v1alpha1.BucketRecord{Endpoint: endpoint, Manages: true, Applied: []string{"policy"}}},
		"it only used one":                {"", "Unknown", v1alpha1.BucketRecord{Endpoint: endpoint}},
		"it agreed with another's bucket": {"anonymousAccess: download", "AnotherBucket", v1alpha1.BucketRecord{}},
	} {
		w := readyWorld(t, c.spec)
		assert.Zero(t, *statusOf(w).Record, "a Bucket of this release has only what its worker reports")
		unstructured.RemoveNestedField(w.Parent.Object, "status", "record")
		w.Set(w.Parent, c.origin, "status", "origin")
		assert.Equal(t, v1alpha1.ReasonReady, w.Ask().Reason(), name)

		// Nothing syncs the Bucket between the upgrade and its next change.
		w.SetSpec("", "anonymousAccess")
		w.SetSpec(true, "versioning")
		assert.Equal(t, c.want, typedInputOf(w, running(w)).Record, name)
	}
}

func TestABucketThatWasMadeByHandNamesAdopt(t *testing.T) {
	w := newWorld(t, "anonymousAccess: download")
	job := running(w)
	report(w, "creator: {origin: Unknown}")
	w.Finish(job, task.Conflict.Code)
	assert.Regexp(t, "no tag shows that this resource created it.*set spec.adopt", w.Settle().Message())
}

func TestANewClusterNameRunsTheJob(t *testing.T) {
	w := readyWorld(t)
	w.Settings.ClusterName = "prod"
	assert.Equal(t, "prod", typedInputOf(w, running(w)).ClusterName)
}

func TestKeysThatOnlyTheRecordKnowsOfAreRevoked(t *testing.T) {
	w := readyWorld(t)
	report(w, "record: {applied: [access]}")
	beginRevocation(w)
}

func TestTheSpareFollowsTheDeletionPolicy(t *testing.T) {
	w := readyWorld(t, "caBundle: {configMapRef: {name: ca}}")
	report(w, "record: {manages: true}")
	follow := func(policy, record string) *Spare {
		w.SetSpec(policy, "deletionPolicy")
		wait(w, time.Hour)
		job := running(w)
		report(w, "record: "+record)
		w.Finish(job, 0)
		require.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
		return typedInputOf(w, job).Spare
	}
	assert.Equal(t, &Spare{Secret: "harbor-bucket-spare", Bucket: "harbor"}, follow("Delete", "{spare: true}"))
	assert.True(t, follow("Retain", "{}").Unwanted)
	follow("Delete", "{spare: true}")

	pod := synctest.As[batchv1.Job](t, beginDeletion(w)).Spec.Template.Spec
	assert.Contains(t, string(synctest.As[json.RawMessage](t, pod.Containers[0].Env)), `"key":"secretkey","optional":true`)
	assert.True(t, *pod.Volumes[0].ConfigMap.Optional)
	assert.Equal(t, "harbor-bucket-spare", pod.Volumes[1].Secret.SecretName)
}

func TestADeletionWithNoJobDoesNotBlameTheServer(t *testing.T) {
	w := keyedWorld(t, "deletionPolicy: Delete")
	w.Parent.SetAnnotations(map[string]string{v1alpha1.AllowDeletionAnnotation: "true"})
	beginRevocation(w)
	assert.Contains(t, wait(w, giveUpAfter).Message(), "no Job could run")
}
