package backup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
)

// firstRun is 02:00 in Zurich, after the world's start.
var firstRun = time.Date(2026, 1, 2, 1, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

func newSchedule(t *testing.T) world {
	t.Helper()
	w := newExport(t, `schedule: "0 2 * * *", timeZone: Europe/Zurich, storage: {backend: aws}`)
	require.Equal(t, []string{"key"}, w.succeed())
	return w
}

// fire does what the CronJob controller does at a time.
func (w world) fire(at time.Time) *synctest.Object {
	w.Now = at
	return w.Fire()
}

func (w world) end(job *synctest.Object, exitCode int32) {
	w.Now = w.Now.Add(10 * time.Second)
	w.Finish(job, exitCode)
}

func TestFailedRunIsUnreadyUntilOneSucceeds(t *testing.T) {
	w := newSchedule(t)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhasePending, "No backup has been made yet")
	assert.Equal(t, firstRun, w.status().NextRun.UTC())

	w.end(w.fire(firstRun), StorageFull.Code)
	w.shows(v1alpha1.ReasonStorageFull, v1alpha1.PhaseFailed, "logs job/nightly-schedule-")
	assert.Equal(t, firstRun.Add(day), w.status().NextRun.UTC())
	w.Related = nil
	w.shows(v1alpha1.ReasonStorageFull, v1alpha1.PhaseFailed, "deleted since")

	job := w.fire(firstRun.Add(day))
	w.Start(job)
	w.shows(v1alpha1.ReasonStorageFull, v1alpha1.PhaseFailed, "")
	w.end(job, 0)
	w.report(`{"lastBackup":{"name":"b","time":"2026-01-03T01:00:01Z"}}`)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "The last backup is b.")
	assert.Equal(t, v1alpha1.ReasonStorageFull, w.status().LastFailure.Reason)
}

func TestMissedRunIsUnreadyUntilOneSucceeds(t *testing.T) {
	w := newSchedule(t)
	w.Now = w.Now.Add(time.Duration(w.Ask().ResyncAfterSeconds) * time.Second)
	require.Equal(t, firstRun.Add(2*time.Minute), w.Now)
	w.shows(v1alpha1.ReasonScheduleMissed, v1alpha1.PhaseFailed, "due at 2026-01-02T01:00:00Z")

	w.runAgain("now")
	assert.Equal(t, []string{"key", "backup"}, w.succeed())
	assert.Equal(t, v1alpha1.ReasonReady, w.Ask().Reason())

	// The CronJob controller never comes back.
	w.Now = w.Now.Add(time.Duration(w.Ask().ResyncAfterSeconds) * time.Second)
	w.shows(v1alpha1.ReasonScheduleMissed, v1alpha1.PhaseFailed, "due at 2026-01-03T01:00:00Z")
}

func TestScheduledRunThatLeavesNoResult(t *testing.T) {
	w := newSchedule(t)
	w.fire(firstRun)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	w.Now = w.Now.Add(time.Duration(w.Ask().ResyncAfterSeconds) * time.Second)
	w.shows(v1alpha1.ReasonPodNotStarted, v1alpha1.PhaseFailed, "nightly-schedule-")
	w.Related = nil
	w.shows(v1alpha1.ReasonScheduleMissed, v1alpha1.PhaseFailed, "Its Job was deleted")
}

func TestJobOfAnotherOwnerIsIgnored(t *testing.T) {
	w := newSchedule(t)
	job := w.fire(firstRun)
	w.end(job, 0)
	forged := job.DeepCopy()
	forged.SetName("forged")
	forged.SetOwnerReferences(nil)
	w.end(forged, 1)
	w.Related = append(w.Related, forged)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
}

func TestSuspensionMissesNothing(t *testing.T) {
	w := newSchedule(t)
	w.SetSpec(true, "suspend")
	w.Settle()
	w.Now = firstRun.Add(3 * day).Add(time.Hour)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhasePending, "suspended")
	assert.Nil(t, w.status().NextRun)
	assert.Zero(t, w.Ask().ResyncAfterSeconds)

	w.SetSpec(false, "suspend")
	assert.Nil(t, w.status().LastFailure)
	w.Now = w.Now.Add(2 * time.Minute)
	assert.Equal(t, v1alpha1.ReasonScheduleMissed, w.Settle().Reason())
}

func TestChangesReachTheCronJobWhileTheStorageIsDown(t *testing.T) {
	w := newSchedule(t)
	w.SetSpec("http://down:9000", "storage", "endpoint")
	w.Finish(w.running(), 11)
	w.SetSpec(true, "suspend")
	w.SetSpec("sha256:abc", "version")
	w.SetSpec(3, "retention", "keepLast")
	w.Settle()
	spec := synctest.As[batchv1.CronJob](t, w.One("CronJob")).Spec
	input := inputOf[ExportInput](t, spec.JobTemplate.Spec.Template)
	assert.True(t, *spec.Suspend)
	assert.Equal(t, "davit@sha256:abc", spec.JobTemplate.Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t, "http://down:9000", input.Storage.Endpoint)
	assert.Equal(t, 3, input.KeepLast)

	w.SetSpec("", "schedule")
	assert.Empty(t, synctest.OfKind(w.Settle().Children, "CronJob"))
}

func TestOnlyTheAnnotationBacksUpBesideASchedule(t *testing.T) {
	w := newSchedule(t)
	w.runAgain("1")
	assert.Equal(t, []string{"key", "backup"}, w.succeed())
	w.SetSpec("other", "storage", "prefix")
	assert.Equal(t, []string{"key"}, w.succeed())
	delete(w.Parent.Object, "status")
	assert.Empty(t, w.succeed())
}

func TestScheduledJobThatNeverEndsStalls(t *testing.T) {
	w := newSchedule(t)
	w.Start(w.fire(firstRun))
	w.Now = w.Now.Add(time.Duration(w.Settle().ResyncAfterSeconds) * time.Second)
	require.Equal(t, firstRun.Add(backupDeadline+2*time.Minute), w.Now)
	w.shows(v1alpha1.ReasonTimedOut, v1alpha1.PhaseFailed, "delete job/nightly-schedule-")
	w.Related = nil
	w.shows(v1alpha1.ReasonTimedOut, v1alpha1.PhaseFailed, "deleted since")
}
