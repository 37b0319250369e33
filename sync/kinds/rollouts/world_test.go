package rollouts

import (
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
)

func managerWorld(t require.TestingT, spec string) *synctest.World {
	w := synctest.New(t, managerController(),
		`{apiVersion: davit.dev/v1alpha1, kind: RolloutManager, metadata: {namespace: shop, name: main}, spec: `+spec+`}`)
	w.Related = append(w.Related, synctest.Parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+voucher+`}}`))
	return w
}

func clusterWorld(t *testing.T, spec string) *synctest.World {
	w := synctest.New(t, clusterManagerController(),
		`{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster}, spec: `+spec+`}`)
	w.Related = append(w.Related, synctest.Parse(t, `{apiVersion: v1, kind: Namespace, metadata: {name: argo-rollouts}}`))
	return w
}

// ready takes a world to Ready, finishing its Job if it has one.
func ready(w *synctest.World) *synctest.World {
	w.Settle()
	for _, job := range synctest.OfKind(w.Children, "Job") {
		w.Finish(job, 0)
	}
	w.Settle()
	w.RollOut()
	answer := w.Settle()
	require.Equal(w.T, v1alpha1.ReasonReady, answer.Reason(), answer.Message())
	return w
}

func deploymentOf(w *synctest.World) appsv1.Deployment {
	return synctest.As[appsv1.Deployment](w.T, w.One("Deployment"))
}

func containerOf(w *synctest.World) corev1.Container {
	return deploymentOf(w).Spec.Template.Spec.Containers[0]
}

func phaseOf(w *synctest.World) v1alpha1.RolloutsPhase {
	return synctest.As[v1alpha1.RolloutManager](w.T, w.Parent).Status.Phase
}

func keysOf(objects []*synctest.Object) []string {
	var keys []string
	for _, object := range objects {
		keys = append(keys, synctest.Key(object))
	}
	return keys
}
