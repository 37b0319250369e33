package operator_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/synctest"
)

// uninstall lets every Job succeed, and returns the stages that status went through.
func (w world) uninstall() []v1alpha1.OperatorStage {
	w.t.Helper()
	var stages []v1alpha1.OperatorStage
	for range 40 {
		if w.Step().Finalized {
			return slices.Compact(stages)
		}
		stages = append(stages, w.status().Stage)
		w.RollOut()
		for _, job := range synctest.OfKind(w.Children, "Job") {
			w.Finish(job, 0)
		}
	}
	require.Fail(w.t, "the deletion does not end", "%v", stages)
	return nil
}

func TestUninstallOrder(t *testing.T) {
	w := installed(t, deleteAll+", clusterRules: "+nodeRule)
	all := w.kinds("operator")
	w.Delete()
	w.Settle()
	assert.Equal(t, all, w.kinds("operator"))
	assert.Equal(t, []string{ownCRD.Name}, inputOf[operator.UninstallInput](w, "resources").CRDs)
	for _, role := range synctest.OfKind(w.Children, "ClusterRole") {
		for _, rule := range synctest.As[rbacv1.ClusterRole](t, role).Rules {
			if slices.Contains(rule.Verbs, "delete") && len(rule.ResourceNames) == 0 {
				assert.Equal(t, []string{"widgets"}, rule.Resources)
			}
		}
	}

	w.finish("resources", 0, crds.Report{})
	w.Settle()
	assert.Equal(t, all, w.kinds("operator"), "the operator stays until a worker has confirmed the deletion")
	w.report("pods", operator.UninstallReport{Confirmed: true})
	w.Settle()
	assert.Equal(t, []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "ServiceAccount"}, w.kinds("operator"))
	assert.Equal(t, v1alpha1.OperatorStageDeletingDeployment, w.status().Stage)

	w.finish("pods", 0, crds.Report{})
	for _, left := range [][]string{{"ClusterRole", "Role", "ServiceAccount"}, {"ServiceAccount"}, nil} {
		w.Step()
		assert.Equal(t, left, w.kinds("operator"))
		assert.Nil(t, w.job("definitions"))
	}
	assert.False(t, w.Settle().Finalized)
	w.finish("definitions", 0, crds.Report{})
	assert.True(t, w.Ask().Finalized)
}

func TestUninstallEnds(t *testing.T) {
	const (
		resources  = v1alpha1.OperatorStageDeletingCustomResources
		deployment = v1alpha1.OperatorStageDeletingDeployment
		bindings   = v1alpha1.OperatorStageDeletingBindings
		roles      = v1alpha1.OperatorStageDeletingRoles
		account    = v1alpha1.OperatorStageDeletingServiceAccount
		crd        = v1alpha1.OperatorStageDeletingCRDs
	)
	type stages = []v1alpha1.OperatorStage
	everything := stages{resources, deployment, bindings, roles, account, crd}
	for name, test := range map[string]struct {
		spec   string
		change func(world)
		want   stages
	}{
		"Retain":                {"", func(world) {}, stages{deployment, bindings, roles, account}},
		"Retain, children gone": {"", func(w world) { w.Children = nil }, nil},
		"Delete":                {deleteAll, func(world) {}, everything},
		"Delete, children gone": {deleteAll, func(w world) { w.Children = nil }, everything},
		"Retain, a tenant's object stuck": {"", func(w world) {
			w.Children = []*synctest.Object{synctest.Parse(w.t, `{apiVersion: v1, kind: ServiceAccount,
				metadata: {namespace: tenant, name: x, finalizers: [example.com/hold], deletionTimestamp: "2026-01-01T00:00:00Z"}}`)}
		}, nil},
		"Delete, status lost":        {deleteAll, func(w world) { delete(w.Parent.Object, "status") }, everything},
		"Delete, source gone":        {deleteAll, func(w world) { w.unrelate("ConfigMap") }, everything},
		"Delete, spec turned bad":    {deleteAll, func(w world) { w.SetSpec("c", "pod", "labels", "a b") }, everything},
		"Delete, namespace gone too": {deleteAll, func(w world) { w.Children = nil; w.unrelate("Namespace") }, stages{resources, crd}},
	} {
		t.Run(name, func(t *testing.T) {
			w := installed(t, test.spec)
			test.change(w)
			w.Delete()
			assert.Equal(t, test.want, w.uninstall())
		})
	}
}

func TestInstallThatNeverSucceededNeedsNoJob(t *testing.T) {
	w := newWorld(t, deleteAll)
	w.Settle()
	w.Delete()
	assert.True(t, w.Ask().Finalized)
}

func TestRunningCRDJobIsAwaited(t *testing.T) {
	w := newWorld(t, deleteAll)
	w.Settle()
	w.Start(w.job("crds"))
	w.Delete()
	assert.False(t, w.Settle().Finalized)

	w.finish("crds", 0, crds.Report{CRDs: []v1alpha1.CRDStatus{ownCRD}})
	w.Settle()
	assert.True(t, inputOf[operator.UninstallInput](w, "resources").Unserved)
	assert.Empty(t, w.kinds("operator"))
}

func TestRetainEndsAStalledDeletion(t *testing.T) {
	w := installed(t, deleteAll)
	w.Delete()
	w.Settle()
	w.finish("resources", operator.CustomResourcesRemain.Code, saying(v1alpha1.ReasonCustomResourcesRemain, "Widget a/b"))
	w.Settle()
	w.Now = w.Now.Add(time.Minute)
	answer := w.Settle()
	assert.True(t, answer.Stalled(), "also while the retry runs")
	assert.Contains(t, answer.Message(), "Widget a/b")
	w.Start(w.job("resources"))

	w.SetSpec("Retain", "uninstall", "customResources")
	w.Step()
	assert.Nil(t, w.job("resources"))
	assert.NotContains(t, w.kinds("worker"), "ClusterRoleBinding")
	assert.Contains(t, w.uninstall(), v1alpha1.OperatorStageDeletingCRDs)
}

func TestForegroundBringsBackWhatRan(t *testing.T) {
	w := installed(t, deleteAll)
	w.editSource("refused")
	w.SetSpec("shop:v2", "image")
	w.Settle()
	w.Delete()
	w.Parent.SetFinalizers([]string{"foregroundDeletion"})
	w.Children = nil
	assert.False(t, w.Settle().Finalized)
	assert.Empty(t, w.Children)

	w.Parent.SetFinalizers(nil)
	w.Settle()
	assert.Equal(t, "shop:v1", w.deployment().Spec.Template.Spec.Containers[0].Image)
	assert.Nil(t, w.job("resources"))
	w.RollOut()
	w.Settle()
	assert.False(t, inputOf[operator.UninstallInput](w, "resources").Unserved)
}

func TestOperatorIsNotBroughtBackOverAnothersObject(t *testing.T) {
	w := installed(t, deleteAll)
	w.Delete()
	w.Children = nil
	w.relate("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: shop-operator}}")
	w.Settle()
	assert.Empty(t, w.kinds("operator"))
	assert.True(t, inputOf[operator.UninstallInput](w, "resources").Unserved)
}

func TestOrphaningDeletesNothing(t *testing.T) {
	w := installed(t, deleteAll)
	w.Delete()
	w.Parent.SetFinalizers([]string{"orphan"})
	assert.True(t, w.Ask().Finalized)

	w.Parent.SetFinalizers(nil)
	w.Children = nil
	w.relate("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: davit-system, name: x, labels: {controller-uid: %s}}}", w.Parent.GetUID())
	assert.True(t, w.Ask().Finalized)
}
