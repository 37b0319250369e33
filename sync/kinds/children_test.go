package kinds_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/synctest"
)

func TestARefusedUpdateOfACronJobStallsTheExport(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.ready().Refuses = ofKind("CronJob")
		w.SetSpec(true, "suspend")
		assert.EqualValues(t, "Progressing", w.Step().Reason())
		answer, took := w.follow()
		assert.EqualValues(t, "ChildOutdated", answer.Reason())
		assert.Contains(t, answer.Message(), "CronJob ns/a-schedule (spec.suspend)")
		assert.Equal(t, time.Minute, took)

		w.Refuses = nil
		assert.Contains(t, w.Settle().Message(), "The schedule is suspended")
	}, "ArgoCDExport")
}

func TestARefusedRemovalOfRulesStallsTheManager(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.ready().Refuses = ofKind("Role")
		w.SetSpec(nil, "extraRules")
		answer, _ := w.follow()
		assert.Contains(t, answer.Message(), "Role ns/argo-rollouts (rules)")
	}, "RolloutManager")
}

func TestAFieldThatIsNoLongerAskedForMustGo(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.SetSpec("a", "additionalMetadata", "labels", "team")
		w.ready().Refuses = ofKind("ServiceAccount")
		w.SetSpec(nil, "additionalMetadata")
		w.Converge()
		answer, _ := w.follow()
		assert.Contains(t, answer.Message(), "ServiceAccount ns/argo-rollouts (metadata.labels.team)")
	}, "RolloutManager")
}

func TestEveryChildIsComparedWithWhatWasAsked(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		for i := range w.ready().Children {
			child := w.Children[i]
			if child.GetKind() == "Job" {
				continue
			}
			before := child.DeepCopy()
			w.Set(child, "someone", "metadata", "labels", "app.kubernetes.io/managed-by")
			unstructured.RemoveNestedField(child.Object, "metadata", "annotations", "davit.dev/spec-hash")
			assert.EqualValues(t, "Progressing", w.Ask().Reason(), synctest.Key(child))
			child.Object = before.Object
		}
	})
}

func TestAnEditedInputOfAScheduledWorkerIsADifference(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.ready().Refuses = ofKind("CronJob")
		w.Set(w.One("CronJob"), "{}", "spec", "jobTemplate", "spec", "template", "metadata", "annotations", "davit.dev/input")
		answer, _ := w.follow()
		assert.EqualValues(t, "ChildOutdated", answer.Reason())
	}, scheduled...)
}

func TestWhatOthersAddOrAdmissionRewritesIsNoDifference(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		for _, child := range w.ready().Children {
			w.Set(child, "theirs", "metadata", "labels", "added")
			for _, path := range [][]string{{"spec", "template", "spec", "containers"}, {"spec", "jobTemplate", "spec", "template", "spec", "containers"}} {
				if containers, found, _ := unstructured.NestedFieldNoCopy(child.Object, path...); found {
					containers.([]any)[0].(map[string]any)["image"] = "mirror.example.com/rewritten"
				}
			}
		}
		assert.EqualValues(t, "Ready", w.Ask().Reason())
	})
}

func TestAChildThatDoesNotGoStallsItsParent(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		cronJob := w.ready().One("CronJob")
		w.Refuses = ofKind("CronJob")
		w.SetSpec("", map[string]string{"Bucket": "verifyEvery", "ArgoCDExport": "schedule"}[w.Parent.GetKind()])
		w.Converge()
		answer, _ := w.follow()
		assert.EqualValues(t, "ChildRemains", answer.Reason())
		assert.Contains(t, answer.Message(), named(cronJob))
	}, "Bucket", "ArgoCDExport")
}

func TestNothingRefersToAnAccountOrRoleThatIsNotOurs(t *testing.T) {
	for refused, dependents := range map[string][]string{
		"ServiceAccount": {"RoleBinding", "ClusterRoleBinding", "Job", "CronJob", "Deployment", "StatefulSet"},
		"Role":           {"RoleBinding"},
	} {
		each(t, func(t *testing.T, w world) {
			w.Refuses = ofKind(refused)
			w.Converge()
			answer, _ := w.follow()
			assert.EqualValues(t, "ChildMissing", answer.Reason())
			assert.False(t, slices.ContainsFunc(answer.Children, ofKind(dependents...)), "without its %s", refused)
		}, "RolloutManager", "ClusterRolloutManager", "ArgoCDExport", "ArgoCDRestore", "ArgoCDBootstrap", "OperatorInstall")
	}
}

func TestOneCommandAdoptsAllThatWasLeft(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Refuses = func(*synctest.Object) bool { return true }
		answer, _ := w.follow()
		assert.Contains(t, answer.Message(), "kubectl -n ns get --ignore-not-found -o yaml serviceaccount/a-export role/a-export rolebinding/a-export "+
			"configmap/a-export-report role/a-export-key rolebinding/a-export-key cronjob/a-schedule | "+
			"kubectl -n ns label --overwrite -f - controller-uid="+string(w.Parent.GetUID()))
	}, "ArgoCDExport")
}

func TestEachChildHasItsOwnGrace(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Refuses = ofKind("RoleBinding")
		w.Settle()
		w.Now = w.Now.Add(59 * time.Second)
		w.Refuses = ofKind("Job")
		w.Settle()
		assert.EqualValues(t, "Progressing", w.wait(2*time.Second).Reason())
		answer, took := w.follow()
		assert.Contains(t, answer.Message(), "Asked for Job ns/a-")
		assert.Equal(t, 58*time.Second, took)
	}, "ArgoCDExport", "ArgoCDRestore")
}

func TestALongQueueCostsAManagerNoWriteOfStatus(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Step()
		first := synctest.As[json.RawMessage](t, w.Parent)
		require.False(t, w.has("Deployment"), "it waits for its account")
		w.Now = w.Now.Add(59 * time.Second)
		for range 2 {
			w.Step()
			assert.JSONEq(t, string(first), string(synctest.As[json.RawMessage](t, w.Parent)))
		}
		assert.True(t, w.has("Deployment"))
	}, "RolloutManager")
}

func TestARefusedChildOfAWorkloadsStageIsReportedAfterTwoMinutes(t *testing.T) {
	for _, kind := range []string{"ServiceAccount", "RoleBinding", "Service", "Deployment"} {
		each(t, func(t *testing.T, w world) {
			w.Refuses = ofKind(kind)
			answer, took := w.follow()
			assert.Contains(t, answer.Message(), "Asked for "+kind+" ns/")
			assert.Equal(t, 2*time.Minute, took, kind)
		}, "RolloutManager")
	}
}

func TestARefusedChildIsAskedForAgainWithinAMinute(t *testing.T) {
	each(t, func(t *testing.T, w world) {
		w.Refuses = func(*synctest.Object) bool { return true }
		answer, _ := w.follow()
		require.EqualValues(t, "ChildMissing", answer.Reason())
		assert.Positive(t, answer.ResyncAfterSeconds)
		assert.Less(t, answer.ResyncAfterSeconds, 60.0)
	})
}

func TestADeletionOfUnknownKindKeepsTheData(t *testing.T) {
	for name, c := range map[string]struct {
		after                       time.Duration
		foreground, children, keeps bool
	}{
		"seen late, with nothing left":       {after: time.Hour, keeps: true},
		"seen late, in the background":       {after: time.Hour, children: true},
		"seen late, still in the foreground": {after: time.Hour, foreground: true},
		"seen at once, after the foreground": {after: 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, w world) {
				w.ready().Set(w.Parent, []map[string]string{{"name": "widgets.example.com", "origin": "Source"}}, "status", "crds")
				w.Delete()
				w.Now = w.Now.Add(c.after)
				if !c.children {
					w.Children = nil
				}
				if c.foreground {
					w.Parent.SetFinalizers([]string{"foregroundDeletion"})
				}
				first := w.Step()
				require.Equal(t, c.keeps, first.Finalized, first.Message())
				if c.keeps {
					assert.Contains(t, first.Message(), "retained")
					return
				}
				// What davit saw first still counts when the signs are gone.
				w.Parent.SetFinalizers(nil)
				w.Children = nil
				assert.False(t, w.wait(2*time.Minute).Finalized)
			}, "Bucket", "OperatorInstall")
		})
	}
}
