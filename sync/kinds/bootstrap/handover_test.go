package bootstrap_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
)

func TestATrackedChildIsKeptAsGitMadeIt(t *testing.T) {
	for name, track := range map[string]func(*world){
		"by annotation": func(w *world) { w.track(server) },
		"by label": func(w *world) {
			w.Set(w.child(server), []map[string]string{{"manager": "argocd-controller"}}, "metadata", "managedFields")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := readyWorld(t)
			track(w)
			w.Set(w.child(server), 3, "spec", "replicas")
			w.Step()
			assert.EqualValues(t, 3, w.replicas(server))
		})
	}
}

func TestStewardsInstanceLabelIsNotTracking(t *testing.T) {
	w := newWorld(t)
	w.SetSpec("argocd", "commonLabels", "argocd.argoproj.io/instance")
	w.seed()
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	assert.Nil(t, w.status().Runs.HandOver)
}

// trackAndHandOver has the record written before the children go, as the worker does.
func (w *world) trackAndHandOver(ids ...string) synctest.Answer {
	w.record.HandedOver = append(w.record.HandedOver, ids...)
	w.wait(time.Minute)
	require.Subset(w.T, w.argoCD(), ids, "a child is kept while it is seen")
	w.record.HandedOver = w.record.HandedOver[:len(w.record.HandedOver)-len(ids)]
	w.release(ids...)
	return w.finish("release")
}

func TestHandOverToGitChildByChild(t *testing.T) {
	w := readyWorld(t)
	assert.Equal(t, v1alpha1.ReasonReady, w.trackAndHandOver(server).Reason())
	assert.True(t, w.watchInput().Recreate)

	released := w.others
	w.others = nil
	assert.Equal(t, v1alpha1.ReasonNoEndpoints, w.settle().Reason())
	assert.Nil(t, w.child(server), "never created again")
	w.others = released

	answer := w.trackAndHandOver(controller, redis, repoServer)
	assert.Equal(t, v1alpha1.ReasonHandedOver, answer.Reason())
	assert.Contains(t, answer.Message(), "ClusterRole/argocd-application-controller")
	assert.Equal(t, v1alpha1.SuccessorGit, w.status().HandedOverTo)
	assert.False(t, w.watchInput().Recreate)
	assert.Len(t, w.writingClusterRoles(), 1, "the release worker's rights are gone")
}

func TestALostRecordDoesNotUndoARelease(t *testing.T) {
	w := readyWorld(t)
	w.trackAndHandOver(server)
	w.record.HandedOver = nil
	w.wait(time.Minute)
	assert.Nil(t, w.child(server))
	assert.NotNil(t, w.running("release"), "it writes the record again")
}

func TestHandOverToTheOperator(t *testing.T) {
	w := readyWorld(t)
	repairRole := "Role/cluster-repair-" + composite.Hash(w.Parent.GetUID())
	w.SetSpec(map[string]any{"namespace": "operators", "podSelector": map[string]any{"matchLabels": map[string]string{"app": "operator"}}}, "operator")
	w.settle()
	assert.Nil(t, w.watchInput().Operator, "no repair before the hand-over")
	assert.Nil(t, w.child(repairRole))

	w.others = append(w.others, synctest.Parse(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: main-argocd-server, namespace: argocd,
		ownerReferences: [{kind: ArgoCD, name: main, uid: a, controller: true}]}}`))
	w.Remove(w.child(redis))
	w.Set(w.child(server), 3, "spec", "replicas")
	w.settle()
	assert.Nil(t, w.child(redis))
	assert.EqualValues(t, 3, w.replicas(server))
	assert.Empty(t, w.status().HandedOverTo)

	w.record.Operator = "main"
	w.release(w.argoCD()...)
	assert.Equal(t, v1alpha1.ReasonHandingOver, w.finish("release").Reason(), "the operator runs nothing yet")
	assert.Empty(t, w.argoCD())
	assert.NotNil(t, w.watchInput().Operator)
	assert.Equal(t, "operators", w.child(repairRole).GetNamespace())
}

func TestFinalizeWaitsForAChildThatGitTracks(t *testing.T) {
	w := readyWorld(t)
	w.Delete()
	w.settle()
	w.finish("release")
	w.record.HandedOver = []string{server}
	w.RollOut()
	assert.False(t, w.wait(time.Minute).Finalized)
	require.NotNil(t, w.child(server))

	w.release(server)
	assert.True(t, w.finish("release").Finalized)
}

func TestAStalledTaskDoesNotHoldUpARelease(t *testing.T) {
	w := readyWorld(t)
	w.SetSpec([]map[string]any{{"configMapRef": map[string]string{"name": "absent"}}}, "crds")
	require.Equal(t, v1alpha1.ReasonSourceUnavailable, w.settle().Reason())
	w.trackAndHandOver(server)
	assert.Equal(t, []string{server}, w.status().HandedOver)
}

func TestANewBootstrapSharesNoWorkerNameWithAnOrphanedOne(t *testing.T) {
	earlier, later := readyWorld(t), newWorld(t)
	later.Parent.SetUID("later")
	later.seed()
	later.rollOut()
	for _, child := range later.Children {
		if id := child.GetKind() + "/" + child.GetName(); earlier.child(id) != nil {
			assert.Contains(t, later.argoCD(), id)
		}
	}
}
