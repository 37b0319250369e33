package operator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func (w world) relateInstall(name, dependsOn, ready string, generation int) {
	w.relate(`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: %s, generation: %d}, spec: {dependsOn: [%s]},
		status: {conditions: [{type: Ready, status: %q, observedGeneration: 1}]}}`, name, generation, dependsOn, ready)
}

func TestAnInstallWaitsForItsDependencies(t *testing.T) {
	for name, w := range map[string]world{"manifests": newRelease(t, ", dependsOn: [certs]"), "image": newWorld(t, ", dependsOn: [certs]")} {
		assert.Contains(t, w.Settle().Message(), "certs, which does not exist", name)
		for generation, ready := range map[int]string{1: "False", 2: "True"} {
			w.relateInstall("certs", "", ready, generation)
			assert.Equal(t, v1alpha1.ReasonDependencyNotReady, w.Settle().Reason(), name)
			assert.Empty(t, w.Children, name)
			w.unrelate("OperatorInstall")
		}
		w.relateInstall("certs", "", "True", 1)
		w.Settle()
		assert.Len(t, w.Unfinished(), 1, name)
	}
}

func TestADependencysTroubleHoldsUpgradesButNoRepair(t *testing.T) {
	w := released(t, "")
	w.relateInstall("certs", "", "True", 1)
	w.SetSpec([]string{"certs"}, "dependsOn")
	w.Settle()
	w.unrelate("OperatorInstall")
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())

	w.unrelate("Deployment")
	w.after(time.Minute)
	w.applyRelease("Deployment", rolledOut, false)
	w.SetSpec(true, "adopt")
	assert.Equal(t, v1alpha1.ReasonDependencyNotReady, w.Settle().Reason())
	assert.Empty(t, w.Unfinished())
}

func TestACycleIsNamedAndHoldsNoDeletion(t *testing.T) {
	w := newRelease(t, ", dependsOn: [a]")
	w.relateInstall("a", "b", "False", 1)
	w.relateInstall("b", "a, shop", "False", 1)
	answer := w.Settle()
	assert.True(t, answer.Stalled())
	assert.Contains(t, answer.Message(), "shop → a → b → shop")

	w.Delete()
	assert.Equal(t, v1alpha1.ReasonDeleting, w.Settle().Reason())
}

func TestDependentsHoldTheDeletion(t *testing.T) {
	for name, w := range map[string]world{"manifests": released(t, deleteAll), "image": installed(t, deleteAll)} {
		w.relateInstall("queue", "shop", "True", 1)
		w.Delete()
		answer := w.Settle()
		require.Equal(t, v1alpha1.ReasonDependentsRemain, answer.Reason(), name)
		assert.Contains(t, answer.Message(), "queue", name)
		assert.Empty(t, w.Unfinished(), name)

		w.unrelate("OperatorInstall")
		w.Settle()
		assert.NotNil(t, w.job("resources"), name)
	}
}
