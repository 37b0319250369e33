package bucket

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

// newWorld has a Bucket with more lines in its spec.
func newWorld(t *testing.T, spec ...string) *synctest.World {
	return synctest.New(t, Controller(), `
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata: {name: harbor, namespace: registry}
spec:
  endpoint: http://minio.storage.svc:9000/
  credentials: {secretRef: {name: minio}}
  `+strings.Join(spec, "\n  "))
}

func readyWorld(t *testing.T, spec ...string) *synctest.World {
	w := newWorld(t, spec...)
	w.Settle()
	w.Finish(w.One("Job"), 0)
	require.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	return w
}

func jobsOf(w *synctest.World, name string) []*synctest.Object {
	var jobs []*synctest.Object
	for _, job := range synctest.OfKind(w.Children, "Job") {
		if job.GetLabels()[task.Label] == name {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// configMapOf returns a child, or nil.
func configMapOf(w *synctest.World, name string) *synctest.Object {
	for _, configMap := range synctest.OfKind(w.Children, "ConfigMap") {
		if configMap.GetName() == name {
			return configMap
		}
	}
	return nil
}

func connectionOf(w *synctest.World) *synctest.Object {
	return configMapOf(w, "harbor-bucket-connection")
}

func inputOf(w *synctest.World, job *synctest.Object) string {
	return synctest.As[batchv1.Job](w.T, job).Spec.Template.Annotations[task.InputAnnotation]
}

func cronSpec(w *synctest.World) batchv1.CronJobSpec {
	return synctest.As[batchv1.CronJob](w.T, w.One("CronJob")).Spec
}

// startVerification adds a Job such as the CronJob starts, an hour later.
func startVerification(w *synctest.World) *synctest.Object {
	w.Now = w.Now.Add(time.Hour)
	return w.Fire()
}

func TestEmptySettingsReachTheWorkerAndRunAgain(t *testing.T) {
	w := readyWorld(t)
	assert.NotContains(t, inputOf(w, w.One("Job")), "settings")
	for field, empty := range map[string]any{
		"lifecycle": []any{}, "tags": struct{}{}, "policy": "", "versioning": false, "quota": "", "encryption": struct{}{}, "cors": []any{},
	} {
		w.SetSpec(empty, field)
		assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason(), field)
		w.Finish(w.One("Job"), 0)
		w.Settle()
	}
	assert.Contains(t, inputOf(w, w.One("Job")), `"settings":{"versioning":false,"lifecycle":[],"policy":"","tags":{},"quota":"","encryption":{},"cors":[]}`)
}

func TestDeletionPolicyRunsNothingForABucketOfAnEarlierRelease(t *testing.T) {
	w := readyWorld(t)
	w.SetSpec("Delete", "deletionPolicy")
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
}

func TestCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		credentials v1alpha1.BucketCredentials
		variables   []string
	}{
		"keys": {v1alpha1.BucketCredentials{SecretRef: &v1alpha1.ObjectRef{Name: "s"}},
			[]string{BucketVariable, EndpointVariable, AccessKeyVariable, SecretKeyVariable}},
		"session": {v1alpha1.BucketCredentials{SecretRef: &v1alpha1.ObjectRef{Name: "s"}, SessionTokenKey: "token"},
			[]string{BucketVariable, EndpointVariable, AccessKeyVariable, SecretKeyVariable, SessionTokenVariable}},
		"identity": {v1alpha1.BucketCredentials{WorkloadIdentity: true}, []string{BucketVariable, EndpointVariable}},
	} {
		w := newWorld(t)
		w.SetSpec(c.credentials, "credentials")
		w.Settle()
		pod := synctest.As[batchv1.Job](t, w.One("Job")).Spec.Template.Spec
		var variables []string
		for _, variable := range pod.Containers[0].Env {
			if strings.HasPrefix(variable.Name, "MINIO_") {
				variables = append(variables, variable.Name)
			}
		}
		assert.Equal(t, c.variables, variables, name)
		assert.Equal(t, name == "identity", strings.Contains(inputOf(w, w.One("Job")), `"workloadIdentity":true`), name)
	}
}

func TestInvalidSpecKeepsTheChildren(t *testing.T) {
	for field, value := range map[string]any{
		"endpoint": "http://minio:99999", "policy": `{"Version": }`, "verifyEvery": "1d", "credentials": struct{}{},
		"access": []v1alpha1.BucketAccess{{Name: "Harbor"}},
	} {
		w := readyWorld(t, "verifyEvery: 1h")
		w.SetSpec(value, field)
		answer := w.Step()
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason())
		assert.Contains(t, answer.Message(), "spec."+field)
		assert.Len(t, answer.Children, 7)
	}
}

func TestUnsupportedNamesTheSetting(t *testing.T) {
	w := newWorld(t, "tags: {a: b}")
	w.Settle()
	report(w, "lastFailure: {reason: Unsupported, message: the server does not support spec.tags}")
	w.Finish(w.One("Job"), task.Unsupported.Code)
	answer := w.Settle()
	assert.Equal(t, v1alpha1.ReasonUnsupported, answer.Reason())
	assert.Contains(t, answer.Message(), "spec.tags")
	assert.Contains(t, wait(w, time.Minute).Message(), "spec.tags", "also while the retry runs")
}

func TestConnectionAppearsWhenReadyAndStays(t *testing.T) {
	w := newWorld(t)
	w.Settle()
	assert.Nil(t, connectionOf(w))
	w.Finish(w.One("Job"), 0)
	w.Settle()
	data := func() map[string]string { return synctest.As[corev1.ConfigMap](t, connectionOf(w)).Data }
	first := map[string]string{
		"BUCKET_NAME": "harbor", "BUCKET_HOST": "minio.storage.svc", "BUCKET_PORT": "9000", "BUCKET_REGION": "",
		"BUCKET_ENDPOINT": "http://minio.storage.svc:9000",
	}
	assert.Equal(t, first, data())

	w.SetSpec("https://s3.example.com", "endpoint")
	w.Settle()
	w.Finish(w.One("Job"), task.Unreachable.Code)
	w.Settle()
	assert.Equal(t, first, data(), "it points at the old server until the new one has the bucket")

	w.Now = w.Now.Add(time.Minute)
	w.Settle()
	w.Finish(w.One("Job"), 0)
	w.Settle()
	assert.Equal(t, "s3.example.com:443", data()["BUCKET_HOST"]+":"+data()["BUCKET_PORT"])
	assert.Empty(t, jobsOf(w, deleteTask))
}

func TestConnectionName(t *testing.T) {
	name := func(parent string) string {
		return connectionName(&v1alpha1.Bucket{ObjectMeta: metav1.ObjectMeta{Name: parent}})
	}
	assert.Equal(t, "www.example.com-bucket-connection", name("www.example.com"))
	assert.Len(t, name(strings.Repeat("a", 235)), 253)
	assert.Len(t, name(strings.Repeat("a", 236)), 63)
}

func TestSomeoneElsesConfigMapIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.Related = append(w.Related, synctest.Parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: harbor-bucket-connection, namespace: registry}}`))
	w.Settle()
	w.Finish(w.One("Job"), 0)
	answer := w.Settle()
	assert.Equal(t, v1alpha1.ReasonConflict, answer.Reason())
	assert.Nil(t, connectionOf(w))
}

func TestReadyFollowsTheLatestVerification(t *testing.T) {
	w := readyWorld(t, "verifyEvery: 24h")
	assert.Equal(t, "@every 24h0m0s", cronSpec(w).Schedule)

	job := startVerification(w)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason(), "a run in progress changes nothing")
	w.Finish(job, task.InvalidCredentials.Code)
	assert.Equal(t, v1alpha1.ReasonInvalidCredentials, w.Settle().Reason())
	assert.Equal(t, "@every 5m0s", cronSpec(w).Schedule)
	assert.NotNil(t, connectionOf(w))

	job = startVerification(w)
	assert.Equal(t, v1alpha1.ReasonInvalidCredentials, w.Settle().Reason())
	w.Now = w.Now.Add(2 * time.Minute)
	assert.Equal(t, v1alpha1.ReasonPodNotStarted, w.Settle().Reason())
	w.Finish(job, 0)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	assert.Equal(t, "@every 24h0m0s", cronSpec(w).Schedule)

	w.Finish(startVerification(w), task.AccessDenied.Code)
	w.Now = w.Now.Add(time.Minute)
	w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "now"})
	w.Settle()
	w.Finish(w.One("Job"), 0)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason(), "a later run of the Bucket's own Job counts")
}

func TestCronJobNeverRestoresOldSettings(t *testing.T) {
	assert.Empty(t, synctest.OfKind(newWorld(t, "verifyEvery: 1h").Settle().Children, "CronJob"))

	w := readyWorld(t, "verifyEvery: 1h", "anonymousAccess: download")
	assert.False(t, *cronSpec(w).Suspend)
	w.SetSpec("none", "anonymousAccess")
	w.Step()
	assert.True(t, *cronSpec(w).Suspend)
	assert.Contains(t, cronSpec(w).JobTemplate.Spec.Template.Annotations[task.InputAnnotation], `"none"`)

	w.SetSpec("", "verifyEvery")
	assert.Empty(t, synctest.OfKind(w.Step().Children, "CronJob"))
}

func TestNewSettingsWaitForARunningVerification(t *testing.T) {
	for name, end := range map[string]func(*synctest.World, *synctest.Object){
		"finished":     func(w *synctest.World, job *synctest.Object) { w.Finish(job, 0) },
		"never starts": func(w *synctest.World, _ *synctest.Object) { w.Now = w.Now.Add(2 * time.Minute) },
		"overdue": func(w *synctest.World, job *synctest.Object) {
			w.Start(job)
			w.Now = w.Now.Add(12 * time.Minute)
		},
	} {
		w := readyWorld(t, "verifyEvery: 1h", "anonymousAccess: download")
		w.SetSpec("none", "anonymousAccess")
		w.Step()
		assert.Contains(t, inputOf(w, w.One("Job")), "download", "not before the CronJob is seen suspended")
		job := startVerification(w)
		answer := w.Settle()
		assert.Contains(t, answer.Message(), job.GetName())
		assert.Positive(t, answer.ResyncAfterSeconds)
		assert.Contains(t, inputOf(w, w.One("Job")), "download")
		end(w, job)
		w.Settle()
		assert.Contains(t, inputOf(w, w.One("Job")), `"none"`, name)
	}
}
