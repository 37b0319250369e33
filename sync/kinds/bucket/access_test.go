package bucket

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

const twoEntries = "access: [{name: app, role: ReadWrite}, {name: scanner, role: ReadOnly, prefix: reports/, overlap: 10m}]"

func statusOf(w *synctest.World) v1alpha1.BucketStatus {
	return synctest.As[v1alpha1.BucketStatus](w.T, w.Parent.Object["status"])
}

func running(w *synctest.World) *synctest.Object {
	w.Settle()
	require.Len(w.T, w.Unfinished(), 1)
	return w.Unfinished()[0]
}

func clusterInputOf(w *synctest.World, job *synctest.Object) *ClusterInput {
	return synctest.As[Input](w.T, json.RawMessage(inputOf(w, job))).Cluster
}

func hasToken(w *synctest.World, job *synctest.Object) bool {
	return *synctest.As[batchv1.Job](w.T, job).Spec.Template.Spec.AutomountServiceAccountToken
}

// issue ends the running Job as its worker would, with a receipt for each Secret.
func issue(w *synctest.World, oldKeysValidUntil time.Time) synctest.Answer {
	job := running(w)
	w.Related = nil
	for _, application := range clusterInputOf(w, job).Access {
		receipt := synctest.Parse(w.T, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: registry, name: `+application.Secret+`}}`)
		w.Set(receipt, string(synctest.As[json.RawMessage](w.T, Receipt{IssuedAt: w.Now, OldKeysValidUntil: oldKeysValidUntil})), "data", ReceiptKey)
		w.Related = append(w.Related, receipt)
	}
	w.Finish(job, 0)
	return w.Settle()
}

func keyedWorld(t *testing.T, spec ...string) *synctest.World {
	w := newWorld(t, append(spec, twoEntries)...)
	require.Equal(t, v1alpha1.ReasonReady, issue(w, time.Time{}).Reason())
	return w
}

func TestOneJobMakesTheBucketAndItsKeys(t *testing.T) {
	w := keyedWorld(t)
	assert.True(t, hasToken(w, w.One("Job")))
	assert.Equal(t, []Application{
		{Secret: "harbor-app-keys", Role: v1alpha1.BucketReadWrite, OverlapSeconds: 3600},
		{Secret: "harbor-scanner-keys", Role: v1alpha1.BucketReadOnly, Prefix: "reports/", OverlapSeconds: 600},
	}, clusterInputOf(w, w.One("Job")).Access)
	for _, rule := range synctest.As[rbacv1.Role](t, w.One("Role")).Rules {
		assert.True(t, len(rule.ResourceNames) > 0 || slices.Equal(rule.Verbs, []string{"create"}), "%v", rule)
	}
	assert.Equal(t, "harbor-app-keys", statusOf(w).Access[0].SecretName)
	assert.Zero(t, w.Settle().ResyncAfterSeconds)
}

func TestAccessIsAddedToAVerifiedBucket(t *testing.T) {
	w := readyWorld(t, "verifyEvery: 1h")
	w.SetSpec([]v1alpha1.BucketAccess{{Name: "app", Role: v1alpha1.BucketReadOnly}}, "access")
	require.Equal(t, v1alpha1.ReasonReady, issue(w, time.Time{}).Reason())
	assert.Equal(t, w.One("ServiceAccount").GetName(), cronSpec(w).JobTemplate.Spec.Template.Spec.ServiceAccountName)
	assert.False(t, *cronSpec(w).Suspend)
}

func TestLostSecretRunsTheJobAgain(t *testing.T) {
	w := keyedWorld(t)
	w.Related = w.Related[1:]
	assert.Equal(t, v1alpha1.ReasonProgressing, wait(w, time.Minute).Reason())
	assert.Equal(t, v1alpha1.ReasonReady, issue(w, time.Time{}).Reason())
}

func TestOldKeysAreRevokedAtTheStatedTime(t *testing.T) {
	w := keyedWorld(t)
	w.SetSpec([]v1alpha1.BucketAccess{{Name: "app", Role: v1alpha1.BucketReadWrite, Revision: 1}}, "access")
	answer := issue(w, w.Now.Add(time.Hour))
	assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
	assert.Contains(t, answer.Message(), "Secret harbor-app-keys before 2026-01-01T13:00:00Z")
	assert.InDelta(t, 3600, answer.ResyncAfterSeconds, 0)

	wait(w, time.Hour-time.Second)
	assert.Empty(t, w.Unfinished())
	wait(w, time.Second)
	w.Start(running(w))
	assert.Greater(t, wait(w, time.Second).ResyncAfterSeconds, 60.0, "a deadline that has passed asks for no more syncs")
	answer = issue(w, time.Time{})
	assert.NotContains(t, answer.Message(), "Restart")
	assert.Zero(t, answer.ResyncAfterSeconds)
}

func TestRemovedEntriesStayUntilARunHasRevokedThem(t *testing.T) {
	w := keyedWorld(t)
	w.SetSpec([]any{}, "access")
	w.Finish(running(w), task.Unreachable.Code)
	wait(w, time.Minute)
	input := clusterInputOf(w, running(w))
	assert.Equal(t, []string{"harbor-app-keys", "harbor-scanner-keys"}, input.Removed)
	assert.True(t, input.Issued)
	assert.Equal(t, input.Removed, synctest.As[rbacv1.Role](t, w.One("Role")).Rules[1].ResourceNames)

	assert.Equal(t, v1alpha1.ReasonReady, issue(w, time.Time{}).Reason())
	assert.Empty(t, statusOf(w).Access)
	assert.NotContains(t, string(w.Request()), `"secrets"`, "the rights to Secrets have ended")
	w.Delete()
	assert.True(t, w.Ask().Finalized)
}

// beginRevocation deletes the Bucket, and returns the Job that revokes its keys.
func beginRevocation(w *synctest.World) *synctest.Object {
	w.Delete()
	w.Settle()
	require.Len(w.T, jobsOf(w, revokeTask), 1)
	require.Empty(w.T, jobsOf(w, deleteTask))
	return jobsOf(w, revokeTask)[0]
}

func TestDeletionRevokesTheKeys(t *testing.T) {
	t.Run("of a retained bucket", func(t *testing.T) {
		w := keyedWorld(t, "verifyEvery: 1h")
		job := beginRevocation(w)
		assert.Empty(t, synctest.OfKind(w.Children, "CronJob"), "it would issue new ones")
		w.Finish(job, 0)
		assert.True(t, w.Ask().Finalized)
		assert.Equal(t, "The bucket is retained. Its keys are revoked.", w.Ask().Message())
	})
	t.Run("before the bucket is deleted", func(t *testing.T) {
		w := keyedWorld(t, "deletionPolicy: Delete")
		w.Finish(beginRevocation(w), 0)
		w.Finish(running(w), 0)
		assert.Equal(t, "The bucket is deleted. Its keys are revoked.", w.Ask().Message())
	})
	t.Run("after a Job that may still issue some", func(t *testing.T) {
		w := newWorld(t, twoEntries)
		job := running(w)
		w.Start(job)
		w.Delete()
		w.Settle()
		assert.False(t, wait(w, giveUpAfter+time.Minute).Finalized)
		assert.Empty(t, jobsOf(w, revokeTask))
		w.Finish(job, 0)
		assert.Equal(t, revokeTask, running(w).GetLabels()[task.Label])
	})
	t.Run("but not when it orphans", func(t *testing.T) {
		w := keyedWorld(t)
		w.Delete()
		w.Parent.SetFinalizers([]string{metav1.FinalizerOrphanDependents})
		assert.True(t, w.Ask().Finalized)
	})
	t.Run("and keeps the bucket when it may have orphaned", func(t *testing.T) {
		w := keyedWorld(t, "deletionPolicy: Delete")
		w.Delete()
		w.Children, w.Now = nil, w.Now.Add(time.Hour)
		w.Settle()
		w.Finish(running(w), 0)
		assert.True(t, w.Ask().Finalized)
		assert.Contains(t, w.Ask().Message(), "The bucket is retained")
	})
	t.Run("unless the server never issued any", func(t *testing.T) {
		w := newWorld(t, twoEntries)
		w.Finish(running(w), task.Unsupported.Code)
		w.Finish(beginRevocation(w), task.Unsupported.Code)
		assert.True(t, w.Ask().Finalized)
	})
}

func TestKeysThatCannotBeRevokedHoldTheDeletionUntilItIsAllowed(t *testing.T) {
	for _, policy := range []string{"Retain", "Delete"} {
		w := keyedWorld(t, "deletionPolicy: "+policy)
		beginRevocation(w)
		for range 10 {
			w.Finish(running(w), task.Unreachable.Code)
			answer := w.Settle()
			require.Contains(t, answer.Message(), "buckets.davit.dev/harbor the annotation davit.dev/allow-deletion=true")
			require.False(t, wait(w, time.Duration(answer.ResyncAfterSeconds)*time.Second).Finalized)
		}

		w.Parent.SetAnnotations(map[string]string{v1alpha1.AllowDeletionAnnotation: "true"})
		start, answer := w.Now, w.Settle()
		for ; !answer.Finalized; answer = wait(w, time.Duration(answer.ResyncAfterSeconds)*time.Second) {
			w.Finish(running(w), task.Unreachable.Code)
			answer = w.Settle()
			require.Contains(t, answer.Message(), "they stay valid")
			require.Positive(t, answer.ResyncAfterSeconds)
		}
		assert.Equal(t, giveUpAfter, w.Now.Sub(start))
		assert.Regexp(t, "The bucket is retained.* could not be revoked", answer.Message())
	}
}

func TestARevocationWhosePodCannotStartHoldsTheDeletion(t *testing.T) {
	w := keyedWorld(t)
	beginRevocation(w)
	for range 3 {
		require.False(t, wait(w, giveUpAfter).Finalized)
	}
}

func TestWithoutAJobOnlyTheEndOfTheNamespaceLeavesKeysValid(t *testing.T) {
	for cause, spec := range map[string]string{"a quota on Jobs": "http://minio:9000", "an invalid spec": "http://minio:99999"} {
		w := keyedWorld(t)
		namespace := synctest.Parse(t, `{apiVersion: v1, kind: Namespace, metadata: {name: registry}}`)
		w.Related = append(w.Related, namespace)
		w.SetSpec(spec, "endpoint")
		w.Delete()
		later := func() synctest.Answer {
			w.Now = w.Now.Add(giveUpAfter)
			w.Children = slices.DeleteFunc(w.Children, func(child *synctest.Object) bool { return child.GetKind() == "Job" })
			return w.Step()
		}
		for range 3 {
			require.False(t, later().Finalized, cause)
		}
		namespace.SetDeletionTimestamp(new(metav1.NewTime(w.Now)))
		assert.Contains(t, later().Message(), "they stay valid", cause)
		assert.True(t, later().Finalized, cause)
	}
}

func TestKeysThatOnlyTheRecordKnowsHoldTheDeletion(t *testing.T) {
	for _, failure := range []task.Failure{task.Unreachable, task.AccessDenied} {
		w := readyWorld(t)
		w.Parent.Object["status"].(map[string]any)["record"] = map[string]any{"endpoint": "http://minio:9000", "applied": []any{AppliedAccess}}
		w.Finish(beginRevocation(w), failure.Code)
		for range 3 {
			require.False(t, wait(w, giveUpAfter).Finalized, failure.Reason)
		}
	}
}

func TestARevocationMustFindTheKeysThatTheRecordLacks(t *testing.T) {
	const here = `endpoint: "http://minio.storage.svc:9000"`
	for name, c := range map[string]struct {
		record         string
		refused, doubt bool
	}{
		"no record says where they are":         {"", false, true},
		"they are on another server":            {`endpoint: "http://earlier", keysOf: uid`, false, true},
		"a run could not reach them":            {here, true, true},
		"the worker can ask for them":           {here + ", keysOf: uid, keys: {user: key}", true, false},
		"those of an earlier release are ended": {here + ", keysOf: uid, earlierKeys: true", false, false},
		"the record was restored":               {here + ", keysOf: earlier, keys: {user: key}", true, true},
		"a copy of the Bucket never had any":    {here, false, false},
	} {
		w := keyedWorld(t)
		report(w, "record: {"+strings.Replace(c.record, "uid", string(w.Parent.GetUID()), 1)+"}")
		if c.refused {
			w.SetSpec("of-another-account", "credentials", "secretRef", "name")
			w.Finish(running(w), KeysOutOfReach.Code)
			require.Equal(t, v1alpha1.ReasonKeysOutOfReach, w.Settle().Reason())
		}
		assert.Equal(t, c.doubt, typedInputOf(w, beginRevocation(w)).KeysInDoubt, name)
	}
}

func TestARevocationMustFindTheKeysOfAnEarlierRelease(t *testing.T) {
	w := keyedWorld(t)
	delete(w.Parent.Object["status"].(map[string]any), "record")
	w.Settle()
	assert.Contains(t, inputText(beginRevocation(w)), `"keysInDoubt":true`)
}

func inputText(job *synctest.Object) string {
	text, _, _ := unstructured.NestedString(job.Object, "spec", "template", "metadata", "annotations", task.InputAnnotation)
	return text
}
