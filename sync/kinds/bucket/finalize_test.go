package bucket

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

func wait(w *synctest.World, d time.Duration) synctest.Answer {
	w.Now = w.Now.Add(d)
	if answer := w.Ask(); answer.Finalized {
		return answer
	}
	return w.Settle()
}

// beginDeletion deletes the Bucket, and returns the Job that deletes its bucket.
func beginDeletion(w *synctest.World) *synctest.Object {
	w.Delete()
	w.Settle()
	require.Len(w.T, jobsOf(w, deleteTask), 1)
	return jobsOf(w, deleteTask)[0]
}

func TestRetainAnswersAtOnce(t *testing.T) {
	for _, spec := range []string{"", "deletionPolicy: Retain", "deletionPolicy: FromANewerDavit"} {
		w := newWorld(t, spec)
		w.Settle()
		w.Delete()
		assert.True(t, w.Ask().Finalized, spec)
	}
}

func TestDeletion(t *testing.T) {
	for policy, want := range map[string]string{"DeleteIfEmpty": "", "Delete": `,"deleteObjects":true`} {
		w := readyWorld(t, "deletionPolicy: "+policy, "versioning: true")
		job := beginDeletion(w)
		assert.JSONEq(t, `{"report":"harbor-bucket-report","resource":"registry/harbor","owner":"`+string(w.Parent.GetUID())+`"`+want+`}`, inputOf(w, job))
		w.Start(job)
		assert.False(t, wait(w, time.Hour).Finalized, "a Job that runs has all the time that it needs")
		w.Finish(job, 0)
		assert.True(t, w.Ask().Finalized)
	}
}

func TestOrphaningDeletesNothing(t *testing.T) {
	w := readyWorld(t, "deletionPolicy: Delete")
	w.Delete()
	w.Parent.SetFinalizers([]string{metav1.FinalizerOrphanDependents})
	assert.True(t, w.Ask().Finalized)

	for _, kind := range []string{"ConfigMap", "Job", "CronJob"} {
		w := readyWorld(t, "deletionPolicy: Delete", "verifyEvery: 1h")
		w.Delete()
		left := w.Disown(synctest.OfKind(w.Children, kind)[0])
		w.Children, w.Related = nil, []*synctest.Object{left}
		assert.True(t, w.Ask().Finalized, kind)

		left.SetLabels(map[string]string{"controller-uid": "an-earlier-bucket"})
		assert.False(t, w.Ask().Finalized, kind)
	}
}

func TestDeletionWaitsForWhatCouldCreateTheBucketAgain(t *testing.T) {
	t.Run("the first Job", func(t *testing.T) {
		w := newWorld(t, "deletionPolicy: Delete")
		w.Settle()
		job := w.One("Job")
		w.Start(job)
		w.Delete()
		w.Settle()
		assert.Contains(t, wait(w, giveUpAfter+time.Minute).Message(), job.GetName())
		assert.Empty(t, jobsOf(w, deleteTask))
		w.Finish(job, task.Unreachable.Code)
		wait(w, time.Minute)
		assert.Len(t, jobsOf(w, deleteTask), 1)
		assert.Equal(t, []*synctest.Object{job}, jobsOf(w, ensureTask), "it is not retried")
	})
	t.Run("a Job whose pod never starts", func(t *testing.T) {
		w := newWorld(t, "deletionPolicy: Delete")
		w.Settle()
		w.Delete()
		w.Settle()
		wait(w, 2*time.Minute)
		assert.Equal(t, jobsOf(w, deleteTask), synctest.OfKind(w.Children, "Job"))
		assert.Len(t, jobsOf(w, deleteTask), 1)
	})
	t.Run("the CronJob", func(t *testing.T) {
		w := readyWorld(t, "deletionPolicy: Delete", "verifyEvery: 1h")
		job := startVerification(w)
		w.Start(job)
		w.Delete()
		w.Settle()
		wait(w, time.Minute)
		assert.True(t, *cronSpec(w).Suspend)
		w.Finish(job, 0)
		assert.Empty(t, synctest.OfKind(w.Step().Children, "CronJob"))
		assert.Empty(t, jobsOf(w, deleteTask), "not before the CronJob is gone")
		w.Settle()
		assert.Len(t, jobsOf(w, deleteTask), 1)
	})
}

func TestRefusedDeletionStallsUntilRetain(t *testing.T) {
	for _, failure := range []task.Failure{NotEmpty, Locked, task.AccessDenied} {
		w := readyWorld(t, "deletionPolicy: Delete")
		beginDeletion(w)
		for range 4 {
			w.Finish(jobsOf(w, deleteTask)[0], failure.Code)
			answer := w.Settle()
			assert.True(t, answer.Stalled())
			assert.Equal(t, failure.Reason, answer.Reason())
			assert.Contains(t, answer.Message(), "set spec.deletionPolicy to Retain")
			require.False(t, wait(w, 2*giveUpAfter).Finalized)
		}
		w.SetSpec("Retain", "deletionPolicy")
		assert.True(t, w.Ask().Finalized)
	}
}

func TestGentlerPolicyStopsARunningDeletion(t *testing.T) {
	w := readyWorld(t, "deletionPolicy: Delete")
	w.Start(beginDeletion(w))
	w.Settle()
	w.SetSpec("DeleteIfEmpty", "deletionPolicy")
	w.Step()
	require.Len(t, jobsOf(w, deleteTask), 1)
	assert.NotContains(t, inputOf(w, jobsOf(w, deleteTask)[0]), "deleteObjects")
}

func TestBucketOfSomeoneElseIsRetainedWithTheReason(t *testing.T) {
	for _, failure := range []task.Failure{Untagged, OtherOwner} {
		w := readyWorld(t, "deletionPolicy: Delete")
		w.Finish(beginDeletion(w), failure.Code)
		answer := w.Settle()
		assert.Equal(t, v1alpha1.ReasonBucketRetained, answer.Reason())
		assert.Contains(t, answer.Message(), failure.Fix)
		assert.InDelta(t, retainedShownFor.Seconds(), answer.ResyncAfterSeconds, 0)
		assert.True(t, wait(w, retainedShownFor).Finalized)
	}
}

func TestFinalizerGoesWhenTheJobCannotRun(t *testing.T) {
	// follow syncs only when asked to, as Metacontroller would with no event, and returns how long that took.
	follow := func(w *synctest.World, step func() synctest.Answer) time.Duration {
		start := w.Now
		for answer := step(); !answer.Finalized; answer = step() {
			require.Positive(w.T, answer.ResyncAfterSeconds, answer.Message())
			require.Contains(w.T, answer.Message(), "the bucket is retained")
			w.Now = w.Now.Add(time.Duration(answer.ResyncAfterSeconds) * time.Second)
		}
		return w.Now.Sub(start)
	}
	terminating := func(w *synctest.World) func() synctest.Answer {
		return func() synctest.Answer {
			w.Children = nil
			return w.Step()
		}
	}
	t.Run("namespace is being deleted", func(t *testing.T) {
		w := readyWorld(t, "deletionPolicy: Delete")
		w.Delete()
		assert.Equal(t, giveUpAfter, follow(w, terminating(w)))
	})
	t.Run("namespace is deleted after a refusal", func(t *testing.T) {
		w := readyWorld(t, "deletionPolicy: DeleteIfEmpty")
		w.Finish(beginDeletion(w), NotEmpty.Code)
		w.Settle()
		assert.Equal(t, giveUpAfter, follow(w, terminating(w)))
	})
	t.Run("pod never starts", func(t *testing.T) {
		w := readyWorld(t, "deletionPolicy: Delete")
		w.Delete()
		assert.Equal(t, giveUpAfter, follow(w, func() synctest.Answer { return wait(w, 0) }))
	})
	t.Run("a pod on a dead node never ends", func(t *testing.T) {
		first := newWorld(t, "deletionPolicy: Delete")
		first.Settle()
		first.Start(first.One("Job"))
		first.Delete()
		deleting := readyWorld(t, "deletionPolicy: Delete")
		deleting.Start(beginDeletion(deleting))
		for w, overdue := range map[*synctest.World]time.Duration{first: 12 * time.Minute, deleting: 6*time.Hour + 2*time.Minute} {
			require.InDelta(t, overdue.Seconds(), w.Settle().ResyncAfterSeconds, 0)
			w.Now = w.Now.Add(overdue)
			assert.Equal(t, giveUpAfter, follow(w, func() synctest.Answer { return wait(w, 0) }))
		}
		assert.Empty(t, jobsOf(first, deleteTask))
	})
	t.Run("spec cannot be served", func(t *testing.T) {
		w := readyWorld(t, "deletionPolicy: Delete")
		w.SetSpec("http://minio:99999", "endpoint")
		w.Delete()
		assert.Equal(t, giveUpAfter, follow(w, w.Step))
	})
}

// withSpare has a Bucket whose worker has copied the credentials.
func withSpare(t *testing.T) *synctest.World {
	w := readyWorld(t, "deletionPolicy: Delete")
	w.Parent.Object["status"].(map[string]any)["record"] = map[string]any{"spare": true}
	w.Now = w.Now.Add(time.Hour)
	return w
}

func TestTheCopyOfTheCredentialsGoesWithTheBucket(t *testing.T) {
	orphan := func(w *synctest.World) {
		w.Delete()
		w.Related = []*synctest.Object{w.Disown(w.One("Job"))}
		w.Children = nil
	}
	t.Run("after --cascade=orphan", func(t *testing.T) {
		w := withSpare(t)
		orphan(w)
		job := running(w)
		assert.JSONEq(t, `{"report":"harbor-bucket-cleanup","secret":"harbor-bucket-spare","bucket":"harbor"}`, inputOf(w, job))
		for _, child := range w.Children {
			assert.Contains(t, child.GetName(), "cleanup", "no orphan becomes a child again")
		}
		w.Related = nil
		w.Finish(job, 0)
		assert.True(t, w.Ask().Finalized, "the bucket stays, even if the orphans were cleared meanwhile")
	})
	t.Run("after a late Retain", func(t *testing.T) {
		w := withSpare(t)
		w.SetSpec("Retain", "deletionPolicy")
		w.Delete()
		w.Settle()
		require.Len(t, jobsOf(w, cleanupTask), 1)
	})
	t.Run("but Retain stops a deletion at once", func(t *testing.T) {
		w := withSpare(t)
		w.Start(beginDeletion(w))
		w.Settle()
		w.SetSpec("Retain", "deletionPolicy")
		assert.True(t, w.Ask().Finalized)
	})
	t.Run("unless no Job can run", func(t *testing.T) {
		w := withSpare(t)
		orphan(w)
		w.Settle()
		answer := wait(w, giveUpAfter)
		assert.True(t, answer.Finalized)
		assert.Contains(t, answer.Message(), "No Job could delete Secret harbor-bucket-spare")
	})
}

func TestAnOrphanThatTheCacheStillShowsIsNotAnswered(t *testing.T) {
	w := withSpare(t)
	w.Delete()
	w.Related = []*synctest.Object{w.Disown(w.One("Job"))}
	_, err := w.Controller.Sync(w.Request(), w.Settings, w.Now)
	require.ErrorContains(t, err, "the cache still shows it as a child")
}
