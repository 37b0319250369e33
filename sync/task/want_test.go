package task_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

// wanting is a world whose task follows a Want that the test can change.
func wanting(t *testing.T, want *task.Want) *synctest.World {
	t.Helper()
	return world(t, func(_ *task.Task, given *task.Want) { *given = *want })
}

// untilNextJob syncs only when an answer asks for it, and returns how long the next Job took to appear.
func untilNextJob(w *synctest.World) time.Duration {
	start := w.Now
	for answer := w.Settle(); len(w.Unfinished()) == 0; answer = w.Settle() {
		require.Positive(w.T, answer.ResyncAfterSeconds, answer.Message())
		w.Now = w.Now.Add(time.Duration(answer.ResyncAfterSeconds) * time.Second)
	}
	return w.Now.Sub(start)
}

func TestRepeatsBackOffAndThenStall(t *testing.T) {
	for name, loseStatus := range map[string]bool{"with status": false, "from the Jobs alone": true} {
		t.Run(name, func(t *testing.T) {
			want := task.Want{Repeat: task.Because("It is gone.")}
			w := wanting(t, &want)
			finish(w, 0)
			for i, pause := range []time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second, 5 * time.Minute, 5 * time.Minute} {
				if loseStatus {
					delete(w.Parent.Object, "status")
				}
				require.Equal(t, pause, untilNextJob(w))
				answer := w.Ask()
				assert.Contains(t, answer.Message(), "It is gone.")
				assert.Equal(t, i >= 3, answer.Reason() == v1alpha1.ReasonRepairUndone && answer.Stalled(), "repeat %d", i+1)
				finish(w, 0)
				assert.Equal(t, i >= 3, w.Ask().Stalled(), "a cache that lags behind repeat %d", i+1)
			}
			want.Repeat = nil
			assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
		})
	}
}

func TestTheCountOfRepeatsStartsAgain(t *testing.T) {
	for name, c := range map[string]struct {
		event func(*synctest.World, *task.Want)
		pause time.Duration
	}{
		"for another cause":  {func(_ *synctest.World, want *task.Want) { want.Repeat = task.Because("Another.") }, 10 * time.Second},
		"after a quiet time": {func(w *synctest.World, _ *task.Want) { w.Now = w.Now.Add(10 * time.Minute) }, 0},
		"with new settings":  {func(w *synctest.World, _ *task.Want) { w.SetSpec("b", "text") }, 0},
		"when the user asks": {func(w *synctest.World, _ *task.Want) {
			w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "1"})
		}, 0},
	} {
		want := task.Want{Repeat: task.Because("It is gone.")}
		w := wanting(t, &want)
		for range 4 {
			untilNextJob(w)
			finish(w, 0)
		}
		c.event(w, &want)
		assert.Equal(t, c.pause, untilNextJob(w), name)
		assert.Equal(t, v1alpha1.ReasonProgressing, w.Ask().Reason(), name)
	}
}

func TestAPeriodicRunKeepsReadyUnlessItFails(t *testing.T) {
	w := wanting(t, &task.Want{Every: time.Hour})
	finish(w, 0)
	for range 5 {
		require.Equal(t, time.Hour, untilNextJob(w))
		assert.Equal(t, v1alpha1.ReasonReady, w.Ask().Reason())
		finish(w, 0)
	}
	untilNextJob(w)
	finish(w, task.AccessDenied.Code)
	untilNextJob(w)
	assert.Equal(t, v1alpha1.ReasonAccessDenied, w.Ask().Reason())
}

func TestWhichRunsEachModeStarts(t *testing.T) {
	events := map[string]func(*synctest.World){
		"nothing":    func(w *synctest.World) { finish(w, 0) },
		"new inputs": func(w *synctest.World) { finish(w, 0); w.SetSpec("b", "text") },
		"a retry":    func(w *synctest.World) { finish(w, 1); w.Now = w.Now.Add(time.Minute) },
		"a request": func(w *synctest.World) {
			finish(w, 0)
			w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "1"})
		},
	}
	for mode, starts := range map[task.Mode][]string{
		task.Run: {"new inputs", "a retry", "a request"}, task.RunOnRequest: {"a retry", "a request"}, task.Pause: nil,
	} {
		var started []string
		for name, event := range events {
			want := task.Want{Paused: composite.Waiting(v1alpha1.ReasonSuspended, "Paused.")}
			w := wanting(t, &want)
			event(w)
			want.Mode = mode
			switch answer := w.Settle(); {
			case len(w.Unfinished()) > 0:
				started = append(started, name)
			case name == "nothing":
				assert.Equal(t, v1alpha1.ReasonReady, answer.Reason(), "a task that is up to date is done")
			default:
				assert.Equal(t, v1alpha1.ReasonSuspended, answer.Reason(), name)
			}
		}
		assert.ElementsMatch(t, starts, started, "mode %d", mode)
	}
}

func TestGivingUp(t *testing.T) {
	for _, unlessStarted := range []bool{false, true} {
		for _, started := range []bool{false, true} {
			var at *metav1.Time
			w := wanting(t, &task.Want{GiveUp: &task.GiveUp{After: 30 * time.Second, UnlessStarted: unlessStarted, At: &at}})
			require.InDelta(t, 30, w.Settle().ResyncAfterSeconds, 0)
			if started {
				w.Start(w.One("Job"))
			}
			w.Now = w.Now.Add(30 * time.Second)
			assert.Equal(t, !started || !unlessStarted, w.Settle().Reason() == v1alpha1.ReasonReady)
		}
	}
}
