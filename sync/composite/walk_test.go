package composite_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
)

type thing struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            v1alpha1.Status `json:"status"`
}

// world serves a kind whose sync and finalize both answer with plan.
func world(t *testing.T, plan func(*composite.Request) composite.Plan) *synctest.World {
	t.Helper()
	answer := func(r *composite.Request, _ *thing) composite.Plan { return plan(r) }
	return synctest.New(t, composite.New(composite.Definition[*thing]{
		Parent:   composite.Namespaced("Thing", "things"),
		Children: []composite.Resource{composite.ConfigMaps, composite.Deployments, composite.Services, composite.RoleBindings, composite.NetworkPolicies, composite.ClusterRoles},
		Status:   func(p *thing) composite.Status { return &p.Status },
		Sync:     answer, Finalize: answer,
	}), `{apiVersion: davit.dev/v1alpha1, kind: Thing, metadata: {name: a, namespace: ns}}`)
}

func stages(list ...composite.Stage) composite.Plan {
	return composite.Plan{Stages: list, Ready: "All is well."}
}

func stage(children ...composite.Object) composite.Stage { return composite.Stage{Children: children} }

func configMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: composite.Meta("ns", name), Data: map[string]string{"key": value}}
}

func deployment(image string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: composite.Meta("ns", "app"), Spec: appsv1.DeploymentSpec{
		Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}},
	}}
}

func names(answer synctest.Answer) []string {
	var found []string
	for _, child := range answer.Children {
		found = append(found, child.GetName())
	}
	return found
}

// labelled adds the label that Metacontroller puts on every child.
func labelled(w *synctest.World, answer synctest.Answer) synctest.Answer {
	for _, child := range answer.Children {
		w.Set(child, w.Parent.GetUID(), "metadata", "labels", composite.OwnerLabel)
	}
	return answer
}

func value(t *testing.T, w *synctest.World) string {
	t.Helper()
	return synctest.As[corev1.ConfigMap](t, w.One("ConfigMap")).Data["key"]
}

func TestAStageWaitsForTheOneBefore(t *testing.T) {
	w := world(t, func(*composite.Request) composite.Plan {
		return stages(stage(deployment("v1")), stage(configMap("later", "1")))
	})
	assert.Equal(t, []string{"app"}, names(w.Settle()))
	w.RollOut()
	answer := w.Settle()
	assert.Equal(t, []string{"app", "later"}, names(answer))
	assert.Equal(t, "All is well.", answer.Message())
	assert.Zero(t, answer.ResyncAfterSeconds)
}

func TestAReachedStageStaysAnsweredUnlessAGateHoldsIt(t *testing.T) {
	for gate, want := range map[bool]string{false: "v2", true: "v1"} {
		version := "v1"
		w := world(t, func(*composite.Request) composite.Plan {
			return stages(composite.Stage{Children: []composite.Object{deployment(version)}, Gate: gate}, stage(configMap("later", version)))
		})
		w.Settle()
		w.RollOut()
		w.Settle()

		version = "v2"
		assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason())
		assert.Equal(t, want, value(t, w), "gate: %v", gate)
		w.RollOut()
		w.Settle()
		assert.Equal(t, "v2", value(t, w))
	}
}

func TestAnUnnamedChildGoesOnlyWhenNoStageIsHeldBack(t *testing.T) {
	plan := stages(stage(configMap("old", "1")))
	w := world(t, func(*composite.Request) composite.Plan { return plan })
	w.Settle()
	plan = stages(stage(deployment("v1")), stage(configMap("new", "1")))
	assert.ElementsMatch(t, []string{"app", "old"}, names(w.Settle()))
	w.RollOut()
	assert.ElementsMatch(t, []string{"app", "new"}, names(w.Settle()))
}

func TestAChildOfAnUnknownKindIsKept(t *testing.T) {
	w := world(t, func(*composite.Request) composite.Plan { return stages() })
	w.Children = append(w.Children, synctest.Parse(t, `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: newer, namespace: ns}, spec: {maxUnavailable: 1}}`))
	assert.Equal(t, []string{"newer"}, names(w.Settle()))
}

func TestARefusalKeepsEveryChildUnchanged(t *testing.T) {
	plan := stages(stage(deployment("v1"), configMap("c", "1")))
	w := world(t, func(*composite.Request) composite.Plan { return plan })
	before := labelled(w, w.Settle())
	plan = composite.Invalid(errors.New("spec.x: remove it"))
	after := w.Settle()
	assert.True(t, after.Stalled())
	assert.Equal(t, v1alpha1.ReasonInvalidSpec, after.Reason())
	assert.ElementsMatch(t, before.Children, after.Children)

	_, err := w.Controller.Preview(synctest.As[json.RawMessage](t, w.Parent), w.Settings, w.Now)
	assert.EqualError(t, err, "spec.x: remove it")
}

func TestAMissingChildIsReportedAfterAMinute(t *testing.T) {
	w := world(t, func(*composite.Request) composite.Plan { return stages(stage(configMap("c", "1"))) })
	assert.InDelta(t, 60, w.Step().ResyncAfterSeconds, 0)
	w.Children, w.Now = nil, w.Now.Add(time.Minute)
	answer := w.Step()
	assert.Equal(t, v1alpha1.ReasonChildMissing, answer.Reason())
	assert.Contains(t, answer.Message(), "ConfigMap ns/c")
	assert.Equal(t, v1alpha1.ReasonReady, w.Step().Reason())

	w.Children, w.Now = nil, w.Now.Add(time.Hour)
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason(), "a child deleted later gets its own minute")
}

func TestANewWorkloadCostsOneWriteOfStatus(t *testing.T) {
	w := world(t, func(*composite.Request) composite.Plan { return stages(stage(configMap("c", "1"), deployment("v1"))) })
	first := w.Step()
	assert.Equal(t, "Waiting for Deployment ns/app to roll out.", first.Message())
	w.Now = w.Now.Add(time.Second)
	assert.Equal(t, first.Status, w.Step().Status)
}

func TestANewWorkloadThatNeverAppearsIsReported(t *testing.T) {
	w := world(t, func(*composite.Request) composite.Plan { return stages(stage(deployment("v1"))) })
	for range 2 {
		assert.InDelta(t, 60, w.Step().ResyncAfterSeconds, 0)
		w.Children, w.Now = nil, w.Now.Add(time.Minute)
	}
	answer := w.Step()
	assert.Equal(t, v1alpha1.ReasonChildMissing, answer.Reason())
	assert.Contains(t, answer.Message(), "Deployment ns/app")
}

func TestSomeoneElsesObjectIsNeverAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		metadata, message string
		answered          bool
	}{
		"ownerless":   {"", "configmap/c deployment/app | kubectl -n ns label --overwrite -f - controller-uid=11111111-", false},
		"owned":       {"ownerReferences: [{controller: true, kind: Operator, name: up, uid: other}]", "belongs to Operator up", false},
		"terminating": {"deletionTimestamp: '2026-01-01T00:00:00Z'", "to be deleted", false},
		"labelled but owned": {
			"labels: {controller-uid: 11111111-2222-3333-4444-555555555555}, ownerReferences: [{controller: true, kind: Operator, name: up, uid: other}]",
			"belongs to Operator up", false,
		},
		"ours, not yet a child": {"ownerReferences: [{controller: true, kind: Thing, name: a, uid: 11111111-2222-3333-4444-555555555555}]", "to roll out", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t, func(*composite.Request) composite.Plan { return stages(stage(configMap("c", "1"), deployment("v1"))) })
			w.Related = append(w.Related, synctest.Parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app, namespace: ns, `+c.metadata+`}}`))
			answer := w.Ask()
			assert.Contains(t, answer.Message(), c.message)
			assert.Equal(t, c.answered, len(answer.Children) > 0)
		})
	}
}

func TestReadyMeansThisSpecIsRolledOut(t *testing.T) {
	image := "v1"
	w := world(t, func(*composite.Request) composite.Plan { return stages(stage(deployment(image))) })
	w.Step()
	w.RollOut()
	ready := w.Settle().Condition(v1alpha1.ConditionReady)
	require.Equal(t, metav1.ConditionTrue, ready.Status)
	w.Now = w.Now.Add(time.Hour)
	assert.Equal(t, ready, w.Step().Condition(v1alpha1.ConditionReady), "the transition time stands")

	image = "v2"
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason(), "the change is not applied")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason(), "its controller has not seen it")
	status := appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1}
	w.Set(w.One("Deployment"), status, "status")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason(), "only the old pod is up")
	w.Now = w.Now.Add(composite.StartGrace)
	assert.Equal(t, v1alpha1.ReasonPodNotStarted, w.Step().Reason())

	status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: "True", Message: "exceeded quota"}}
	w.Set(w.One("Deployment"), status, "status")
	answer := w.Step()
	assert.True(t, answer.Stalled())
	assert.Contains(t, answer.Message(), "exceeded quota")
}

func TestFinalizeRemovesInOrder(t *testing.T) {
	w := world(t, func(r *composite.Request) composite.Plan {
		if r.Parent.GetDeletionTimestamp() == nil {
			return stages(stage(deployment("v1"), configMap("c", "1")))
		}
		return stages(composite.Remove("workload", r.Children(composite.Deployments)...), composite.Remove("rest", r.Children(composite.ConfigMaps)...))
	})
	w.Settle()
	w.Delete()
	assert.Equal(t, []string{"c"}, names(w.Step()))
	assert.False(t, w.Step().Finalized)
	assert.True(t, w.Step().Finalized)
}

func TestLeavingAShardIsNoDeletion(t *testing.T) {
	plan := stages(stage(configMap("c", "1")))
	w := world(t, func(*composite.Request) composite.Plan { return plan })
	before := labelled(w, w.Settle())
	plan = stages(stage(configMap("destroyer", "1")))
	request := strings.Replace(string(w.Request()), `"finalizing":false`, `"finalizing":true,"controller":{"spec":{"parentResource":{"labelSelector":{}}}}`, 1)
	response, err := w.Controller.Finalize([]byte(request), w.Settings, w.Now)
	require.NoError(t, err)
	answer := synctest.As[synctest.Answer](t, response)
	assert.True(t, answer.Finalized)
	assert.Equal(t, before.Children, answer.Children)
}

func TestChildrenAreConfined(t *testing.T) {
	for want, child := range map[string]composite.Object{
		"not a declared child":            &corev1.Secret{ObjectMeta: composite.Meta("ns", "s")},
		"ConfigMap other/c is outside":    &corev1.ConfigMap{ObjectMeta: composite.Meta("other", "c")},
		"ClusterRole wide is outside the": &rbacv1.ClusterRole{ObjectMeta: composite.Meta("", "wide")},
	} {
		w := world(t, func(*composite.Request) composite.Plan {
			return composite.Plan{Stages: []composite.Stage{stage(child)}, Namespaces: []string{"other"}}
		})
		_, err := w.Controller.Sync(w.Request(), w.Settings, w.Now)
		assert.ErrorContains(t, err, want)
	}
}
