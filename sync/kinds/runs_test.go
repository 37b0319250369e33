package kinds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

var (
	scheduled = []string{"Bucket", "ArgoCDExport", "ArgoCDBootstrap"}
	withJobs  = []string{"Bucket", "ClusterRolloutManager", "ArgoCDExport", "ArgoCDRestore", "ArgoCDBootstrap", "OperatorInstall"}
)

func (w world) fire() *synctest.Object {
	w.Now = w.Now.Add(time.Minute)
	return w.Fire()
}

func TestAFailureOutlastsItsJob(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		job := w.ready().fire()
		w.Finish(job, task.AccessDenied.Code)
		require.EqualValues(t, "AccessDenied", w.Settle().Reason())

		w.Related = slices.DeleteFunc(w.Related, ofKind("Job"))
		answer := w.Settle()
		assert.EqualValues(t, "AccessDenied", answer.Reason())
		assert.Contains(t, answer.Message(), "Its Job "+job.GetName()+" has been deleted since.")

		w.Finish(w.fire(), 0)
		assert.EqualValues(t, "Ready", w.Settle().Reason())

		w.Remove(w.One("CronJob"))
		w.Related = slices.DeleteFunc(w.Related, ofKind("Job"))
		assert.EqualValues(t, "Ready", w.wait(time.Second).Reason(), "nor does it return with a new CronJob")
	}, scheduled...)
}

func TestAScheduledJobOnADeadNodeTimesOut(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		job := w.ready().fire()
		w.Start(job)
		answer, _ := w.follow()
		assert.EqualValues(t, "TimedOut", answer.Reason())
		assert.Contains(t, answer.Message(), "delete job/"+job.GetName())
	}, scheduled...)
}

func TestAScheduledRunThatNeverComesIsMissed(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		answer, _ := w.ready().follow()
		assert.EqualValues(t, "ScheduleMissed", answer.Reason())
	}, scheduled...)
}

func TestAJobCannotReopenARunThatHasEnded(t *testing.T) {
	for name, forge := range map[string]func(world, *synctest.Object){
		"a suspended copy": func(world, *synctest.Object) {},
		"a failed copy":    func(w world, job *synctest.Object) { w.Finish(job, 1) },
		"a later number": func(w world, job *synctest.Object) {
			job.SetName("later")
			w.Set(job, "7", "metadata", "annotations", "davit.dev/run-number")
		},
		"other inputs": func(w world, job *synctest.Object) {
			job.SetName("other")
			w.Set(job, "7", "metadata", "annotations", "davit.dev/run-number")
			w.Set(job, "other", "metadata", "annotations", "davit.dev/inputs")
		},
	} {
		for code, reason := range map[int32]string{0: "Ready", 49: "ObjectsRejected"} {
			t.Run(name+"/"+reason, func(t *testing.T) {
				each(t, func(t *testing.T, w world) {
					job := w.running()
					w.Finish(job, code)
					before := w.Settle()
					require.EqualValues(t, reason, before.Reason())
					delete(job.Object, "status")
					forge(w, job)
					for range 3 {
						w.Now = w.Now.Add(time.Minute)
						assert.JSONEq(t, string(before.Status), string(w.Step().Status))
						assert.False(t, w.hasRunRights())
					}
				}, "ArgoCDRestore")
			})
		}
	}
}

func TestAJobCannotPassForThatOfAnEarlierSpec(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.ready().SetSpec("30 * * * *", "schedule")
		before := w.wait(time.Minute)
		job := w.One("Job")
		delete(job.Object, "status")
		job.SetName("other")
		job.SetCreationTimestamp(metav1.NewTime(w.Now))
		w.Set(job, "other", "metadata", "annotations", "davit.dev/inputs")
		assert.JSONEq(t, string(before.Status), string(w.Settle().Status))
		assert.Len(t, synctest.OfKind(w.Children, "Role"), 1, "only the schedule's own")
	}, "ArgoCDExport")
}

func TestAJobThatIsRefusedHasNoRights(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Refuses = ofKind("Job")
		answer, _ := w.follow()
		require.EqualValues(t, "ChildMissing", answer.Reason())
		assert.False(t, w.hasRunRights())
		w.Refuses = nil
		w.running()
		assert.True(t, w.hasRunRights())
	}, "ArgoCDRestore")
}

func TestRightsEndWithTheRunWhateverElseIsWrong(t *testing.T) {
	grants := func(w world) []string {
		var names []string
		for _, child := range w.Children {
			if strings.HasSuffix(child.GetKind(), "Role") || strings.HasSuffix(child.GetKind(), "Binding") {
				names = append(names, synctest.Key(child))
			}
		}
		return names
	}
	for name, trouble := range map[string]func(world){
		"the spec is refused":   func(w world) { w.SetSpec("", "pod", "labels", "not a label") },
		"what it needs is gone": func(w world) { w.Related = slices.DeleteFunc(w.Related, ofKind("ArgoCDExport")) },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, w world) {
				job := w.running()
				w.Start(job)
				during := grants(w)
				trouble(w)
				w.Settle()
				assert.ElementsMatch(t, during, grants(w), "a run keeps its rights")
				w.Finish(job, 1)
				w.Settle()
				assert.Len(t, grants(w), len(during)-2)
			}, withJobs[1:]...)
		})
	}
}

func TestAJobOnADeadNodeLosesItsRights(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Start(w.running())
		require.True(t, w.hasRunRights())
		answer, _ := w.follow()
		assert.EqualValues(t, "TimedOut", answer.Reason())
		assert.False(t, w.hasRunRights())
	}, "ArgoCDRestore")

	each(t, func(t *testing.T, w world) {
		w.Start(w.running())
		w.SetSpec("", "pod", "labels", "not a label")
		w.wait(time.Duration(w.Settle().ResyncAfterSeconds) * time.Second)
		assert.False(t, w.hasRunRights(), "also while the spec is refused")
	}, "ArgoCDRestore")
}

func TestAPodThatASidecarKeepsAliveIsAmongTheCauses(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Set(w.running(), batchv1.JobStatus{Active: 1, Ready: new(int32(0))}, "status")
		answer, _ := w.follow()
		assert.Contains(t, answer.Message(), "injected sidecar")
	}, withJobs...)
}

func TestARunIsHandledOnceItHasEnded(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.ready().annotate("first")
		for w.Settle(); w.status("lastHandledRun").Str == ""; w.Settle() {
			w.Finish(w.running(), 0)
		}
		assert.EqualValues(t, "Ready", w.Settle().Reason(), "no Job of the run is left")
		w.Converge()

		w.annotate("second")
		job := w.running()
		assert.Equal(t, "first", w.status("lastHandledRun").Str)
		w.Finish(job, task.AccessDenied.Code)
		assert.EqualValues(t, "AccessDenied", w.Step().Reason())
		assert.Equal(t, "second", w.status("lastHandledRun").Str)
	}, withJobs...)

	each(t, func(t *testing.T, w world) {
		w.ready().annotate("nothing to run")
		w.Step()
		assert.Equal(t, "nothing to run", w.status("lastHandledRun").Str)
	}, "RolloutManager")
}

func TestHistoryKeepsRepairsAndFailures(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		lost := w.ready().Children[slices.IndexFunc(w.Children, ofKind("ConfigMap", "Service"))]
		w.Remove(lost)
		w.Now = w.Now.Add(time.Second)
		w.ready()
		assert.Equal(t, `["Ready","Repairing","Ready"]`, w.status("history.#.reason").Raw)
		assert.Equal(t, named(lost)+" is missing, and is created again.", w.status("history.1.message").Str)
		assert.Equal(t, w.Now, w.status("history.1.time").Time())
	})

	each(t, func(t *testing.T, w world) {
		for round := range 12 {
			w.annotate(fmt.Sprint(round))
			w.Finish(w.running(), []int32{task.AccessDenied.Code, 0}[round%2])
			for range 3 {
				history, conditions := w.status("history").Raw, w.status("conditions").Raw
				w.Step()
				assert.True(t, history == w.status("history").Raw || conditions != w.status("conditions").Raw, "history costs no write of its own")
			}
		}
		assert.EqualValues(t, 10, w.status("history.#").Int())
		assert.Equal(t, "AccessDenied", w.status("history.8.reason").Str)
	}, "ArgoCDRestore")
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const hostile = "x\x1b[2J\r\u202e"
	requireEscaped := func(t *testing.T, w world) {
		t.Helper()
		answer := w.Settle()
		assert.Contains(t, answer.Message(), `x\x1b[2J`)
		for _, text := range []string{answer.Message(), w.status("history|@reverse|0.message").Str, w.status("lastFailure.message").Str} {
			assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), "%q", text)
		}
	}
	each(t, func(t *testing.T, w world) {
		w.SetSpec("@"+hostile+"!", "schedule")
		requireEscaped(t, w)
	}, "ArgoCDExport")
	each(t, func(t *testing.T, w world) {
		w.Finish(w.running(), task.AccessDenied.Code)
		w.Set(w.One("ConfigMap"), `{"lastFailure":{"reason":"AccessDenied","message":"x\u001b[2J\u0007"}}`, "data", task.ReportKey)
		requireEscaped(t, w)
	}, "ArgoCDExport", "ArgoCDRestore", "OperatorInstall")
	each(t, func(t *testing.T, w world) {
		theirs := synctest.Parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: ns, name: argo-rollouts}}`)
		theirs.SetOwnerReferences([]metav1.OwnerReference{{Kind: "Thing", Name: hostile + "\nfake line", UID: "1", Controller: new(true)}})
		w.Related = append(w.Related, theirs)
		requireEscaped(t, w)
		assert.NotContains(t, w.Settle().Message(), "\n")
	}, "RolloutManager")
}
