package bootstrap_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/synctest"
)

func (w *world) other(id string) *synctest.Object {
	return w.others[slices.IndexFunc(w.others, func(o *synctest.Object) bool { return o.GetKind()+"/"+o.GetName() == id })]
}

func (w *world) giveToGit(ids ...string) synctest.Answer {
	for _, id := range ids {
		w.track(id)
	}
	return w.trackAndHandOver(ids...)
}

func TestGitHasTakenOverOnlyOnceItsApplicationIsSynced(t *testing.T) {
	w := readyWorld(t)
	assert.Contains(t, w.giveToGit(server).Message(), "only partly done: Git has "+server)
	assert.Equal(t, v1alpha1.ReasonHandingOver, w.giveToGit(controller, redis, repoServer, setController).Reason())
	assert.NotNil(t, w.child("Role/argocd-applicationset-controller"), "Git's workload needs it")
	require.NotNil(t, w.running("takeover"))

	w.record.Takeover = bootstrap.Takeover{Application: "argocd", State: bootstrap.RootState{
		Exists: true, Sync: "OutOfSync", Error: "metadata.annotations: Too long",
	}}
	answer := w.settle()
	assert.Equal(t, v1alpha1.ReasonHandOverIncomplete, answer.Reason())
	assert.Contains(t, answer.Message(), "ServerSideApply=true")
	assert.Empty(t, w.status().HandedOverTo)

	w.record.Takeover.Complete = true
	w.Set(w.other(server), 0, "status", "availableReplicas")
	assert.Equal(t, v1alpha1.ReasonHandingOver, w.settle().Reason(), "Git's server does not start")
	w.Set(w.other(server), 1, "status", "availableReplicas")
	assert.Equal(t, v1alpha1.ReasonHandedOver, w.settle().Reason())
	assert.Equal(t, v1alpha1.SuccessorGit, w.status().HandedOverTo)

	w.record.Takeover = bootstrap.Takeover{}
	assert.Equal(t, v1alpha1.ReasonHandedOver, w.settle().Reason(), "as the first release left it")
	assert.Nil(t, w.running("takeover"))
}

func TestReadyFollowsTheWorkloadsThatGitHas(t *testing.T) {
	w := readyWorld(t)
	w.giveToGit(repoServer)
	w.Set(w.other(repoServer), 0, "status", "availableReplicas")
	assert.Equal(t, v1alpha1.ReasonHandingOver, w.settle().Reason(), "one of several does not start")

	w.Set(w.other(repoServer), 1, "status", "availableReplicas")
	w.record.Takeover.Complete = true
	require.Equal(t, v1alpha1.ReasonHandedOver, w.giveToGit(controller, redis, server, setController).Reason())
	w.others = nil
	assert.Contains(t, w.settle().Message(), "has no application controller")
}

func operatorWorld(t *testing.T, instance string) *world {
	w := readyWorld(t)
	w.record.Operator, w.record.Retire = instance, true
	w.settle()
	w.release(w.argoCD()...)
	require.Equal(t, v1alpha1.ReasonHandingOver, w.finish("release").Reason())
	require.Nil(t, w.running("retire"), "davit's Argo CD is the only one")
	return w
}

func (w *world) operatorsController(ready int) *synctest.Object {
	return synctest.Parse(w.T, fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s-application-controller, namespace: argocd,
		labels: {app.kubernetes.io/part-of: argocd, app.kubernetes.io/component: application-controller},
		ownerReferences: [{kind: ArgoCD, controller: true}]}, status: {replicas: 1, updatedReplicas: 1, readyReplicas: %d}}`, w.record.Operator, ready))
}

func TestDavitsArgoCDGoesOnceTheOperatorsRuns(t *testing.T) {
	w := operatorWorld(t, "main")
	left := slices.Clip(w.others)
	w.others = append(left, w.operatorsController(0))
	w.settle()
	assert.Nil(t, w.running("retire"))

	w.others, w.record.Retire = append(left, w.operatorsController(1)), false
	assert.Contains(t, w.settle().Message(), "delete this resource and create it again", "a hand-over of the first release")
	assert.Nil(t, w.running("retire"))

	w.record.Retire = true
	assert.NotEqual(t, v1alpha1.ReasonHandedOver, w.settle().Reason())
	w.others = []*synctest.Object{w.operatorsController(1)}
	assert.Equal(t, v1alpha1.ReasonHandedOver, w.finish("retire").Reason())
	assert.Empty(t, w.writingClusterRoles())
}

// The Job's first deletions take away the reason for which it began, often before its pod is seen to run.
func TestARemovalOfDavitsArgoCDThatHasBegunIsFinished(t *testing.T) {
	w := operatorWorld(t, "argocd")
	w.Set(w.other(server), []map[string]any{{"name": "argocd-server", "command": []string{"argocd-server"}}}, "spec", "template", "spec", "containers")
	w.settle()
	workloads := slices.Concat(synctest.OfKind(w.others, "StatefulSet"), synctest.OfKind(w.others, "Deployment"))
	w.others = slices.DeleteFunc(w.others, func(object *synctest.Object) bool { return slices.Contains(workloads, object) })
	require.NotEmpty(t, w.others)
	w.settle()
	require.NotNil(t, w.running("retire"))

	w.Finish(w.running("retire"), 1)
	w.wait(time.Minute)
	assert.NotNil(t, w.running("retire"), "a retry")
}

func TestDavitsArgoCDMakesWayForOneOfTheSameName(t *testing.T) {
	w := operatorWorld(t, "argocd")
	w.Set(w.other(server), []map[string]any{{"name": "argocd-server", "command": []string{"argocd-server"}}}, "spec", "template", "spec", "containers")
	w.settle()
	w.others = nil
	w.Finish(w.running("retire"), 1)
	w.wait(time.Minute)
	assert.Equal(t, v1alpha1.ReasonHandingOver, w.finish("retire").Reason(), "the retry wakes the operator")
	assert.Empty(t, w.status().HandedOverTo)

	w.others = append(w.others, w.operatorsController(1))
	assert.Equal(t, v1alpha1.ReasonHandedOver, w.settle().Reason())
	assert.Equal(t, v1alpha1.SuccessorOperator, w.status().HandedOverTo)
}
