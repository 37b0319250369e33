package bucket

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

func occasionOf(w *synctest.World, spec batchv1.JobSpec) Occasion {
	return synctest.As[Input](w.T, json.RawMessage(spec.Template.Annotations[task.InputAnnotation])).Occasion
}

func TestOnlyABucketThatWasThereCanBeLost(t *testing.T) {
	w := readyWorld(t, "verifyEvery: 1h")
	next := func() Occasion { return occasionOf(w, synctest.As[batchv1.Job](t, running(w)).Spec) }
	assert.Equal(t, Verification, occasionOf(w, cronSpec(w).JobTemplate.Spec))
	w.SetSpec(true, "versioning")
	assert.Equal(t, LaterRun, next())
	w.SetSpec("https://s3.example.com", "endpoint")
	assert.Equal(t, FirstRun, next())
}

func TestLossShowsUntilItIsSeen(t *testing.T) {
	for _, code := range []int32{Recreated.Code, RecreatedAndFailed.Code} {
		w := readyWorld(t, "verifyEvery: 1h")
		w.Finish(startVerification(w), code)
		w.Settle()
		w.Related = nil
		w.Finish(startVerification(w), 0)
		answer := w.Settle()
		assert.True(t, answer.Stalled())
		assert.Equal(t, v1alpha1.ReasonBucketRecreated, answer.Reason())
		assert.Contains(t, answer.Message(), "annotate --overwrite buckets.davit.dev/harbor davit.dev/loss-seen=2026-01-01T13:00:00Z")
		assert.EqualValues(t, "True", answer.Condition(v1alpha1.BucketConditionRecreated).Status)
		assert.False(t, *cronSpec(w).Suspend)

		w.Parent.SetAnnotations(map[string]string{v1alpha1.BucketLossSeenAnnotation: "2026-01-01T13:00:00Z"})
		answer = w.Settle()
		assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
		assert.Empty(t, answer.Condition(v1alpha1.BucketConditionRecreated))

		w.Finish(startVerification(w), Recreated.Code)
		assert.Equal(t, v1alpha1.ReasonBucketRecreated, w.Settle().Reason(), "a second loss is news again")
		w.Parent.SetAnnotations(map[string]string{v1alpha1.BucketLossSeenAnnotation: "2026-01-01T15:00:00Z"})
		w.Settle()
		w.Parent.SetAnnotations(nil)
		assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason(), "the annotation need not stay")
	}
}

func TestLastCheckAndLastRepair(t *testing.T) {
	w := readyWorld(t, "verifyEvery: 1h")
	assert.True(t, w.Now.Equal(statusOf(w).LastCheck.Time))
	assert.Nil(t, statusOf(w).LastRepair)

	w.Finish(startVerification(w), Repaired.Code)
	repaired := w.Now
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	w.Related = nil
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason(), "its Job looks failed, and may be cleared away")

	w.Finish(startVerification(w), 0)
	checked := w.Now
	w.Finish(startVerification(w), task.Unreachable.Code)
	w.Settle()
	assert.True(t, checked.Equal(statusOf(w).LastCheck.Time))
	assert.True(t, repaired.Equal(statusOf(w).LastRepair.Time))
}

func TestOwnerIsNamedByOneRunWithAToken(t *testing.T) {
	for code, reason := range map[int32]v1alpha1.Reason{OwnedByAnother.Code: v1alpha1.ReasonConflict, Shared.Code: v1alpha1.ReasonReady} {
		w := newWorld(t)
		job := running(w)
		assert.False(t, hasToken(w, job))
		w.Finish(job, code)
		assert.NotEqual(t, v1alpha1.ReasonReady, w.Settle().Reason())

		wait(w, time.Minute)
		job = running(w)
		assert.True(t, hasToken(w, job))
		assert.NotContains(t, string(w.Request()), `"secrets"`)
		w.Set(w.One("ConfigMap"), `{"owner":"team-a/uploads"}`, "data", task.ReportKey)
		w.Finish(job, code)
		answer := w.Settle()
		assert.Equal(t, reason, answer.Reason())
		assert.Contains(t, answer.Message(), "Bucket team-a/uploads created")
		assert.Empty(t, synctest.OfKind(w.Children, "ServiceAccount"))
		assert.Contains(t, wait(w, time.Hour).Message(), "Bucket team-a/uploads created")

		w.SetSpec(true, "adopt")
		job = running(w)
		assert.False(t, hasToken(w, job))
		assert.Contains(t, inputOf(w, job), `"adopt":true`)
		w.Finish(job, 0)
		assert.NotContains(t, w.Settle().Message(), "team-a")
	}
}

func TestPolicyThatCannotDeleteIsSaidAtOnce(t *testing.T) {
	for code, why := range map[int32]string{ServerLacksTags.Code: "the server has no bucket tags", UnknownOrigin.Code: "no tag shows"} {
		w := newWorld(t)
		w.Finish(running(w), code)
		assert.Len(t, synctest.OfKind(w.Step().Children, "Job"), 1, "the Job is the only proof until status is stored")
		assert.NotContains(t, w.Settle().Message(), "deletionPolicy")
		assert.Empty(t, synctest.OfKind(w.Children, "Job"), "no Job that looks failed stays")

		w.SetSpec("Delete", "deletionPolicy")
		answer := wait(w, time.Hour)
		assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
		assert.Contains(t, answer.Message(), "deletionPolicy Delete will not delete it: "+why)
	}
}
