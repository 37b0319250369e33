package bucket

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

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

// report does what a worker does: it changes the fields that it has news of.
func report(w *synctest.World, fields string) {
	configMap := configMapOf(w, "harbor-bucket-report")
	merged := map[string]any{}
	if stored := synctest.As[corev1.ConfigMap](w.T, configMap).Data[task.ReportKey]; stored != "" {
		require.NoError(w.T, json.Unmarshal([]byte(stored), &merged))
	}
	require.NoError(w.T, yaml.Unmarshal([]byte("{"+fields+"}"), &merged))
	w.Set(configMap, string(synctest.As[json.RawMessage](w.T, merged)), "data", task.ReportKey)
}

func TestLossShowsUntilItIsSeen(t *testing.T) {
	for _, code := range []int32{0, task.AccessDenied.Code} {
		w := readyWorld(t, "verifyEvery: 1h")
		report(w, `lastLoss: "2026-01-01T13:00:00Z"`)
		w.Finish(startVerification(w), code)
		w.Settle()
		w.Related = nil
		w.Remove(configMapOf(w, "harbor-bucket-report"))
		w.Finish(startVerification(w), 0)
		answer := w.Settle()
		assert.True(t, answer.Stalled())
		assert.Equal(t, v1alpha1.ReasonBucketRecreated, answer.Reason())
		assert.Contains(t, answer.Message(), "annotate --overwrite buckets.davit.dev/harbor davit.dev/loss-seen=2026-01-01T13:00:00Z")
		assert.EqualValues(t, "True", answer.Condition(v1alpha1.BucketConditionRecreated).Status)
		assert.False(t, *cronSpec(w).Suspend)

		w.Parent.SetAnnotations(map[string]string{v1alpha1.LossSeenAnnotation: "2026-01-01T13:00:00Z"})
		answer = w.Settle()
		assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
		assert.Empty(t, answer.Condition(v1alpha1.BucketConditionRecreated))

		report(w, `lastLoss: "2026-01-01T15:00:00Z"`)
		assert.Equal(t, v1alpha1.ReasonBucketRecreated, w.Settle().Reason(), "a second loss is news again")
		w.Parent.SetAnnotations(map[string]string{v1alpha1.LossSeenAnnotation: "2026-01-01T15:00:00Z"})
		w.Settle()
		w.Parent.SetAnnotations(nil)
		assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason(), "the annotation need not stay")
	}
}

func TestLastCheckAndLastRepair(t *testing.T) {
	w := readyWorld(t, "verifyEvery: 1h")
	assert.True(t, w.Now.Equal(statusOf(w).LastCheck.Time))
	assert.Nil(t, statusOf(w).LastRepair)

	w.Finish(startVerification(w), 0)
	repaired := w.Now
	report(w, `lastRepair: "2026-01-01T13:00:00Z"`)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())

	w.Finish(startVerification(w), 0)
	checked := w.Now
	w.Finish(startVerification(w), task.Unreachable.Code)
	w.Settle()
	assert.True(t, checked.Equal(statusOf(w).LastCheck.Time))
	assert.True(t, repaired.Equal(statusOf(w).LastRepair.Time))
}

// The release b703f93 ended a repair with the exit code 101, and its CronJob keeps that Job.
func TestARepairFromBeforeTheUpgradeIsNoFailure(t *testing.T) {
	w := readyWorld(t, "verifyEvery: 1h")
	job := startVerification(w)
	w.Now = w.Now.Add(3 * time.Second)
	w.Finish(job, 101)
	w.Set(w.Parent, timestamp(w.Now), "status", "lastCheck")
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
}

func TestALossThatOnlyAJobFromBeforeTheUpgradeKnowsOfShows(t *testing.T) {
	for _, code := range []int32{94, 100} {
		for _, own := range []bool{true, false} {
			w := readyWorld(t, "verifyEvery: 1h")
			if own {
				w.SetSpec(true, "versioning")
				w.Finish(running(w), code)
			} else {
				w.Finish(startVerification(w), code)
			}
			w.Settle()
			require.NotNil(t, statusOf(w).LastLoss)
			assert.True(t, w.Now.Equal(statusOf(w).LastLoss.Time.Time))

			w.Parent.SetAnnotations(map[string]string{v1alpha1.LossSeenAnnotation: timestamp(w.Now)})
			w.Settle()
			w.Parent.SetAnnotations(nil)
			assert.Empty(t, w.Settle().Condition(v1alpha1.BucketConditionRecreated))
		}
	}
}

// The release b703f93 ended a run that found someone else's bucket with the exit code 103, and recorded a success.
func TestASuccessFromBeforeTheUpgradeDoesNotRunAgain(t *testing.T) {
	w := newWorld(t)
	job := running(w)
	w.Finish(job, 103)
	w.Set(w.Parent, string(v1alpha1.RunSucceeded), "status", "run", "result")
	w.Set(w.Parent, timestamp(w.Now), "status", "run", "finishedAt")
	w.Settle()
	assert.Equal(t, v1alpha1.ReasonReady, wait(w, time.Minute).Reason())
	assert.EqualValues(t, 1, statusOf(w).Run.Number)
}

func TestTheFirstRunNamesTheOwner(t *testing.T) {
	for code, reason := range map[int32]v1alpha1.Reason{task.Conflict.Code: v1alpha1.ReasonConflict, 0: v1alpha1.ReasonReady} {
		w := newWorld(t)
		job := running(w)
		report(w, "creator: {origin: AnotherBucket, owner: team-a/uploads}")
		w.Finish(job, code)
		answer := w.Settle()
		assert.Equal(t, reason, answer.Reason())
		assert.Contains(t, answer.Message(), "Bucket team-a/uploads created")
		assert.Equal(t, job, w.One("Job"))

		w.Remove(configMapOf(w, "harbor-bucket-report"))
		assert.Contains(t, wait(w, time.Hour).Message(), "Bucket team-a/uploads created", "status outlasts the report")

		w.SetSpec(true, "adopt")
		job = running(w)
		assert.Contains(t, inputOf(w, job), `"adopt":true`)
		report(w, "creator: {}")
		w.Finish(job, 0)
		assert.NotContains(t, w.Settle().Message(), "team-a")
	}
}

func TestAForgedReportCannotBreakStatus(t *testing.T) {
	w := readyWorld(t)
	before := w.Settle()
	for _, fields := range []string{
		"creator: {origin: Mars}", "creator: {owner: " + strings.Repeat("a", 400) + "}", `lastLoss: "0001-01-01T00:00:00Z"`,
		`lastLoss: "0000-01-01T00:00:00+23:00"`, `lastLoss: null, lastRepair: "9999-12-31T23:59:59-23:00"`,
	} {
		report(w, fields)
		assert.JSONEq(t, string(before.Status), string(w.Settle().Status), fields)
	}
}

func TestAPlainBucketsWorkerMayOnlyReportAndReadItsOwn(t *testing.T) {
	w := readyWorld(t)
	assert.True(t, hasToken(w, w.One("Job")))
	var rights []string
	for _, rule := range synctest.As[rbacv1.Role](t, w.One("Role")).Rules {
		rights = append(rights, fmt.Sprint(rule.Verbs, rule.Resources, rule.ResourceNames))
	}
	assert.Equal(t, []string{"[get] [namespaces] [registry]", "[get patch] [configmaps] [harbor-bucket-report]", "[get] [buckets] [harbor]"}, rights)
}

func TestPolicyThatCannotDeleteIsSaidAtOnce(t *testing.T) {
	for origin, why := range map[string]string{"ServerLacksTags": "the server has no bucket tags", "Unknown": "no tag shows"} {
		w := readyWorld(t)
		report(w, "creator: {origin: "+origin+"}")
		assert.NotContains(t, w.Settle().Message(), "deletionPolicy")

		w.SetSpec("Delete", "deletionPolicy")
		answer := wait(w, time.Hour)
		assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
		assert.Contains(t, answer.Message(), "deletionPolicy Delete will not delete it: "+why)
	}
}
