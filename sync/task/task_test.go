package task_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

type chore struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Text string `json:"text"`
	} `json:"spec"`
	Status struct {
		v1alpha1.Status
		Run *v1alpha1.Run `json:"run,omitempty"`
	} `json:"status"`
}

var permanent = task.Failure{Code: 29, Reason: v1alpha1.ReasonInvalidSpec, Fix: "Change the spec.", Remedy: task.BySpec}

func world(t *testing.T, adjust func(*task.Task, *task.Want)) *synctest.World {
	t.Helper()
	return synctest.New(t, composite.New(composite.Definition[*chore]{
		Parent: composite.ClusterScoped("Chore", "chores"),
		Children: []composite.Resource{
			composite.Jobs, composite.ServiceAccounts, composite.ConfigMaps, composite.Roles, composite.RoleBindings,
			composite.ClusterRoles, composite.ClusterRoleBindings,
		},
		Status: func(c *chore) composite.Status { return &c.Status },
		Sync: func(r *composite.Request, c *chore) composite.Plan {
			work := task.Task{Name: "work", Inputs: []any{c.Spec}, Template: task.Template{
				Call:     task.Worker[any, task.NoReport]{Command: "work", Failures: []task.Failure{permanent}}.Call(c.Spec),
				Account:  task.Account{Name: "c-work", Report: "c-report"},
				Deadline: time.Minute,
				Pod:      pod.Spec{Containers: []corev1.Container{{Name: "worker"}}},
			}}
			var want task.Want
			if adjust != nil {
				adjust(&work, &want)
			}
			return composite.Plan{Stages: []composite.Stage{work.Stage(r, &c.Status.Run, want)}, Ready: "Done."}
		},
	}), `{apiVersion: davit.dev/v1alpha1, kind: Chore, metadata: {name: c}, spec: {text: a}}`)
}

// finish settles, ends the only Job with an exit code, settles again and returns the Job's name.
func finish(w *synctest.World, code int32) string {
	w.Settle()
	job := w.One("Job")
	w.Finish(job, code)
	w.Settle()
	return job.GetName()
}

func TestAFinishedTaskNeverRunsAgainByItself(t *testing.T) {
	for name, event := range map[string]func(*synctest.World){
		"its Job is deleted":           func(w *synctest.World) { w.Remove(w.One("Job")) },
		"status is lost":               func(w *synctest.World) { delete(w.Parent.Object, "status") },
		"davit is upgraded":            func(w *synctest.World) { w.Settings.WorkerImage = "davit:next" },
		"the run annotation goes away": func(w *synctest.World) { w.Parent.SetAnnotations(nil) },
		"a year passes":                func(w *synctest.World) { w.Now = w.Now.AddDate(1, 0, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t, nil)
			w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "1"})
			first := finish(w, 0)
			event(w)
			answer := w.Settle()
			assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
			for _, job := range synctest.OfKind(answer.Children, "Job") {
				assert.Equal(t, first, job.GetName())
			}
		})
	}
}

func TestEveryChangeRunsAgain(t *testing.T) {
	w := world(t, nil)
	jobs := map[string]bool{finish(w, 0): true}
	for _, text := range []string{"b", "a"} {
		w.SetSpec(text, "text")
		assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason())
		jobs[finish(w, 0)] = true
	}
	w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "now"})
	jobs[finish(w, 0)] = true
	assert.Len(t, jobs, 4)
}

func TestAFinishedJobIsDroppedOnlyOnceStatusRecordsIt(t *testing.T) {
	w := world(t, nil)
	w.Settle()
	w.Finish(w.One("Job"), 0)
	w.SetSpec("b", "text")
	assert.Len(t, synctest.OfKind(w.Step().Children, "Job"), 2)
	assert.Len(t, synctest.OfKind(w.Step().Children, "Job"), 1)
}

func TestAChangeDuringARun(t *testing.T) {
	for name, c := range map[string]struct{ started, replaceable, replaced bool }{
		"a writer is left to finish":         {started: true},
		"one that never started is replaced": {replaced: true},
		"a replaceable one is replaced":      {started: true, replaceable: true, replaced: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t, func(work *task.Task, _ *task.Want) { work.Replaceable = c.replaceable })
			w.Settle()
			first := w.One("Job")
			if c.started {
				w.Start(first)
			}
			w.SetSpec("b", "text")
			w.Settle()
			assert.Equal(t, c.replaced, w.One("Job").GetName() != first.GetName())
			if !c.replaced {
				finish(w, 0)
				assert.Equal(t, v1alpha1.ReasonProgressing, w.Ask().Reason(), "the old spec's success is not the new one's")
				assert.NotEqual(t, first.GetName(), w.One("Job").GetName())
			}
		})
	}
}

func TestMendingThePodReplacesOnlyAJobThatNeverStarted(t *testing.T) {
	for name, mend := range map[string]func(*synctest.World, *v1alpha1.Pod){
		"a toleration":  func(_ *synctest.World, p *v1alpha1.Pod) { p.Tolerations = []corev1.Toleration{{Operator: "Exists"}} },
		"davit's image": func(w *synctest.World, _ *v1alpha1.Pod) { w.Settings.WorkerImage = "davit:pullable" },
		"a pull Secret": func(w *synctest.World, _ *v1alpha1.Pod) { w.Settings.PullSecrets = []string{"registry"} },
	} {
		for _, started := range []bool{false, true} {
			var overrides v1alpha1.Pod
			w := world(t, func(work *task.Task, _ *task.Want) { work.Template.Pod.Overrides = overrides })
			w.Settle()
			first := w.One("Job")
			if started {
				w.Start(first)
			}
			mend(w, &overrides)
			w.Settle()
			assert.Equal(t, started, w.One("Job").GetName() == first.GetName(), name)
		}
	}
}

func TestRetriesBackOffToACapAndKeepTheReasonInView(t *testing.T) {
	w := world(t, nil)
	for _, seconds := range []float64{10, 20, 40, 80, 160, 300, 300} {
		failed := finish(w, task.InvalidCredentials.Code)
		answer := w.Ask()
		assert.True(t, answer.Stalled())
		assert.Contains(t, answer.Message(), "kubectl -n davit-system logs job/"+failed)
		require.InDelta(t, seconds, answer.ResyncAfterSeconds, 0)

		w.Now = w.Now.Add(time.Duration(seconds) * time.Second)
		assert.Equal(t, v1alpha1.ReasonInvalidCredentials, w.Step().Reason())
		assert.Equal(t, v1alpha1.ReasonInvalidCredentials, w.Settle().Reason())
		require.NotEqual(t, failed, w.One("Job").GetName())
	}
	finish(w, 0)
	assert.Equal(t, v1alpha1.ReasonReady, w.Ask().Reason())
}

func TestExitCodesBecomeReasons(t *testing.T) {
	for code, want := range map[int32]struct {
		reason           v1alpha1.Reason
		stalled, retried bool
	}{
		task.Unreachable.Code:  {v1alpha1.ReasonUnreachable, false, true},
		task.AccessDenied.Code: {v1alpha1.ReasonAccessDenied, true, true},
		permanent.Code:         {v1alpha1.ReasonInvalidSpec, true, false},
		137:                    {v1alpha1.ReasonWorkerFailed, false, true},
	} {
		w := world(t, nil)
		failed := finish(w, code)
		answer := w.Ask()
		assert.Equal(t, want.reason, answer.Reason())
		assert.Equal(t, want.stalled, answer.Stalled(), want.reason)
		assert.Equal(t, want.retried, answer.ResyncAfterSeconds > 0, want.reason)

		w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: "now"})
		w.Settle()
		assert.NotEqual(t, failed, w.One("Job").GetName(), "the annotation runs it again at once")
	}
}

func TestAPodThatNeverStartsIsReported(t *testing.T) {
	w := world(t, nil)
	wait := w.Settle().ResyncAfterSeconds
	require.InDelta(t, 90, wait, 0)
	w.Now = w.Now.Add(90 * time.Second)
	answer := w.Step()
	assert.Equal(t, v1alpha1.ReasonPodNotStarted, answer.Reason())
	assert.Contains(t, answer.Message(), "missing Secret")
	w.Start(w.One("Job"))
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason())
	w.Set(w.One("Job"), batchv1.JobStatus{Active: 1, Ready: new(int32(0))}, "status")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason(), "a pod that is ending did start")
}

func TestAJobDeletedInMidRunRunsAgain(t *testing.T) {
	w := world(t, nil)
	w.Settle()
	w.Children = nil
	w.Settle()
	assert.True(t, strings.HasSuffix(w.One("Job").GetName(), "-2"))
}

func TestWideRightsExistOnlyDuringARun(t *testing.T) {
	w := world(t, func(work *task.Task, _ *task.Want) {
		work.WhileRunning = []task.Grant{{Rules: []rbacv1.PolicyRule{{Verbs: []string{"create"}}}}}
	})
	assert.Empty(t, synctest.OfKind(w.Step().Children, "Job"), "the Job waits for its binding")
	for _, code := range []int32{task.Unreachable.Code, 0} {
		w.Settle()
		assert.Len(t, synctest.OfKind(w.Children, "ClusterRoleBinding"), 1)
		assert.Equal(t, "c-work", synctest.As[batchv1.Job](t, w.One("Job")).Spec.Template.Spec.ServiceAccountName)
		finish(w, code)
		assert.Empty(t, synctest.OfKind(w.Children, "ClusterRoleBinding"))
		assert.Empty(t, synctest.OfKind(w.Children, "ClusterRole"))
		w.Now = w.Now.Add(time.Hour)
	}
}

func TestAJobForgedInAnotherNamespaceCountsForNothing(t *testing.T) {
	w := world(t, nil)
	w.Settle()
	forged := w.One("Job").DeepCopy()
	forged.SetNamespace("tenant")
	w.Finish(forged, 0)
	w.Children = append(w.Children, forged)
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason())
}

func TestTextReachesTheWorkerOnlyAsAFile(t *testing.T) {
	w := world(t, nil)
	w.SetSpec("$(SECRET) \"quoted\"\n../x", "text")
	w.Settle()
	template := synctest.As[batchv1.Job](t, w.One("Job")).Spec.Template
	assert.JSONEq(t, `{"report":"c-report","text":"$(SECRET) \"quoted\"\n../x"}`, template.Annotations[task.InputAnnotation])
	assert.Equal(t, []string{"job", "work"}, template.Spec.Containers[0].Args)
	assert.Equal(t, []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: "205MiB"}}, template.Spec.Containers[0].Env)
}

func TestErrorsCarryTheirFailure(t *testing.T) {
	assert.Equal(t, task.NameTaken, task.FailureOf(fmt.Errorf("creating: %w", task.NameTaken.Errorf("taken"))))
	assert.Equal(t, task.WorkerFailed, task.FailureOf(errors.New("plain")))
}

func TestRightsThatAWorkerHasGivenUpDoNotComeBack(t *testing.T) {
	for ended, bindings := range map[bool]int{true: 0, false: 1} {
		w := world(t, nil)
		w.Settle()
		job := w.One("Job")
		w.Start(job)
		if ended {
			w.Set(w.One("ConfigMap"), `{"rightsEnded":"`+job.GetName()+`"}`, "data", task.ReportKey)
		}
		w.Remove(w.One("ClusterRoleBinding"))
		assert.Len(t, synctest.OfKind(w.Settle().Children, "ClusterRoleBinding"), bindings)
	}
}

func TestWorkThatRanLocallyCountsAsARun(t *testing.T) {
	for name, reach := range map[string]func(*synctest.World){
		"the Job does not exist": func(*synctest.World) {},
		"the Job has no pod":     func(w *synctest.World) { w.Settle() },
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t, nil)
			reach(w)
			response, err := w.Controller.Sync(w.Request(), w.Settings, w.Now)
			require.NoError(t, err)
			w.Parent.SetAnnotations(map[string]string{v1alpha1.RanLocallyAnnotation: "another," + response.Due.Name})
			assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
			assert.Empty(t, synctest.OfKind(w.Children, "Job"))

			w.SetSpec("b", "text")
			assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason(), "it stands for that one run")
			w.Start(w.One("Job"))
			response, err = w.Controller.Sync(w.Request(), w.Settings, w.Now)
			require.NoError(t, err)
			assert.Nil(t, response.Due, "a Job that has started does its own work")
		})
	}
}
