package rollouts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/synctest"
)

func TestControllerStartsOnlyAfterTheCRDs(t *testing.T) {
	w := clusterWorld(t, `{}`)
	assert.Empty(t, synctest.OfKind(w.Settle().Children, "Deployment"))
	w.Finish(w.One("Job"), crds.InvalidCRD.Code)
	assert.Empty(t, synctest.OfKind(w.Settle().Children, "Deployment"))
	assert.Equal(t, v1alpha1.RolloutsFailure, phaseOf(w))

	w.SetSpec([]v1alpha1.CRDSource{{Inline: "corrected"}}, "crds")
	assert.Empty(t, containerOf(ready(w)).Args)
	assert.Equal(t, "argo-rollouts", w.One("Deployment").GetNamespace())
	assert.Equal(t, "argo-rollouts", w.One("ClusterRoleBinding").GetName(), "the Job's rights are gone")
}

func TestUserRolesAggregate(t *testing.T) {
	verbs := map[string][]string{}
	for _, child := range synctest.OfKind(ready(clusterWorld(t, `{}`)).Children, "ClusterRole") {
		role := synctest.As[rbacv1.ClusterRole](t, child)
		for _, into := range []string{"view", "edit", "admin"} {
			if role.Labels["rbac.authorization.k8s.io/aggregate-to-"+into] == "true" {
				require.Equal(t, "argo-rollouts-aggregate-to-"+into, role.Name)
				verbs[into] = role.Rules[0].Verbs
			}
		}
	}
	assert.Equal(t, []string{"get", "list", "watch"}, verbs["view"])
	assert.Contains(t, verbs["edit"], "patch")
	assert.Contains(t, verbs["admin"], "delete")
}

func TestDeletedNamespaceIsEnsuredAgain(t *testing.T) {
	w := ready(clusterWorld(t, `{}`))
	w.Related, w.Now = nil, w.Now.Add(time.Hour)
	w.Settle()
	run := synctest.As[v1alpha1.ClusterRolloutManager](t, w.Parent).Status.CRDRun
	assert.EqualValues(t, 2, run.Number)
}

func TestClusterManagerRefusesANamespacedScope(t *testing.T) {
	for _, spec := range []string{`{namespaceScoped: true}`, `{extraCommandArgs: [--namespaced]}`} {
		answer := clusterWorld(t, spec).Step()
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason())
		assert.Contains(t, answer.Message(), "a RolloutManager")
	}
}

func TestForeignClusterRoleIsLeftAlone(t *testing.T) {
	w := clusterWorld(t, `{}`)
	w.Related = append(w.Related, synctest.Parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: argo-rollouts-aggregate-to-view}}`))
	w.Settle()
	w.Finish(w.One("Job"), 0)
	answer := w.Settle()
	assert.Equal(t, v1alpha1.ReasonConflict, answer.Reason())
	assert.Empty(t, synctest.OfKind(answer.Children, "ClusterRole"))
}
