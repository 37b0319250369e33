package rollouts

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
)

// sibling is another RolloutManager beside w's, created this much later. Each sees the other.
func sibling(w *synctest.World, name string, later time.Duration) *synctest.World {
	other := managerWorld(w.T, `{}`)
	other.Parent.SetName(name)
	other.Parent.SetUID(types.UID(name))
	other.Parent.SetCreationTimestamp(metav1.NewTime(w.Now.Add(later)))
	other.Related = append(other.Related, w.Parent, other.Parent)
	w.Related = append(w.Related, w.Parent, other.Parent)
	return other
}

// showDeployment makes the Deployment of owner a related object of w.
func showDeployment(w, owner *synctest.World) {
	deployment := owner.One("Deployment").DeepCopy()
	deployment.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner.Parent, owner.Parent.GroupVersionKind())})
	w.Related = append(w.Related, deployment)
}

func requireYields(t *testing.T, w *synctest.World, to string) {
	t.Helper()
	answer := w.Step()
	require.Equal(t, v1alpha1.ReasonConflict, answer.Reason())
	require.True(t, answer.Stalled())
	require.Contains(t, answer.Message(), to)
	require.Empty(t, answer.Children)
}

func TestYoungerManagerWaitsForTheOlder(t *testing.T) {
	older := managerWorld(t, `{}`)
	younger := sibling(older, "a", time.Second)
	requireYields(t, younger, "RolloutManager shop/main")
	ready(older)
	younger.Related = younger.Related[:1]
	ready(younger)
}

func TestTieGoesToTheFirstName(t *testing.T) {
	second := managerWorld(t, `{}`)
	second.Settle()
	second.Remove(second.One("Deployment")) // it was refused, and the other names must be freed
	first := sibling(second, "a", 0)
	requireYields(t, second, "RolloutManager shop/a")
	ready(first)
}

func TestTieNeverDisturbsTheRunningManager(t *testing.T) {
	running := ready(managerWorld(t, `{}`))
	late := sibling(running, "a", 0)
	assert.Equal(t, v1alpha1.ReasonReady, running.Step().Reason())

	late.Settle()
	late.Remove(late.One("Deployment")) // it got the other names, but not this one
	showDeployment(late, running)
	requireYields(t, late, "RolloutManager shop/main")

	running.Remove(running.One("Deployment"))
	late.Related = late.Related[:3]
	requireYields(t, late, "RolloutManager shop/main")
	ready(running)
}

func TestClusterManagerAndManagerYieldByAge(t *testing.T) {
	for _, later := range []time.Duration{-time.Second, 0, time.Second} {
		cluster := clusterWorld(t, `{}`)
		manager := sibling(cluster, "main", later)
		if later >= 0 {
			requireYields(t, manager, "ClusterRolloutManager cluster")
			ready(cluster)
		} else {
			requireYields(t, cluster, "RolloutManager shop/main")
			ready(manager)
		}
	}
}

func TestARefusedManagerNeverDisplacesTheClusterManager(t *testing.T) {
	for name, refuse := range map[string]func(cluster *synctest.World) *synctest.World{
		"it came second": func(cluster *synctest.World) *synctest.World { return sibling(cluster, "main", time.Second) },
		"it came first, with a spec that is not valid": func(cluster *synctest.World) *synctest.World {
			manager := sibling(cluster, "main", -time.Second)
			manager.SetSpec(false, "namespaceScoped")
			return manager
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := clusterWorld(t, `{}`)
			manager := refuse(first)
			manager.Settle()
			ready(first)
			manager.SetSpec(true, "namespaceScoped")
			requireYields(t, manager, "ClusterRolloutManager cluster")

			manager.Related = manager.Related[:1]
			ready(manager)
			second := clusterWorld(t, `{}`)
			second.Parent.SetCreationTimestamp(metav1.NewTime(second.Now.Add(time.Hour)))
			second.Related, manager.Related = append(second.Related, manager.Parent), []*synctest.Object{second.Parent}
			ready(second)
			requireYields(t, manager, "ClusterRolloutManager cluster")
		})
	}
}

func TestTheClusterManagerIsNotReadyWhileAWorkerIsLeftOver(t *testing.T) {
	earlier := clusterWorld(t, `{}`)
	earlier.Parent.SetUID("earlier")
	earlier.Settle()
	w := ready(clusterWorld(t, `{}`))
	w.Related = append(w.Related, earlier.Disown(earlier.One("ServiceAccount")))
	assert.Contains(t, w.Settle().Message(), "davit adopt clusterrolloutmanagers.davit.dev/cluster")
}

const foreignDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: argo-rollouts}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: theirs, team: old}
    matchExpressions: [{key: tier, operator: Exists}]
  template:
    metadata:
      labels: {app.kubernetes.io/name: theirs, team: old, tier: a, other: b}
`

func TestForeignDeploymentIsLeftAlone(t *testing.T) {
	w := managerWorld(t, `{}`)
	w.Related = append(w.Related, synctest.Parse(t, foreignDeployment))
	requireYields(t, w, "serviceaccount/argo-rollouts role/argo-rollouts service/argo-rollouts-metrics rolebinding/argo-rollouts deployment/argo-rollouts"+
		" | kubectl -n shop label --overwrite -f - controller-uid="+string(w.Parent.GetUID()))

	w.Related[1].SetOwnerReferences([]metav1.OwnerReference{{Kind: "RolloutManager", Name: "upstream", UID: "1", Controller: new(true)}})
	requireYields(t, w, "--cascade=orphan")
}

func TestAdoptedDeploymentKeepsItsSelector(t *testing.T) {
	w := managerWorld(t, `{additionalMetadata: {labels: {team: new}}}`)
	w.Children = append(w.Children, synctest.Parse(t, foreignDeployment))
	before := deploymentOf(w).Spec.Selector
	spec := deploymentOf(ready(w)).Spec
	assert.Equal(t, before, spec.Selector)
	assert.Equal(t, map[string]string{nameLabel: "theirs", "team": "old", "tier": "a"}, spec.Template.Labels)
	assert.Equal(t, map[string]string{nameLabel: "theirs"}, synctest.As[corev1.Service](t, w.One("Service")).Spec.Selector)
}

func TestAConflictOverAFixedNameIsNamed(t *testing.T) {
	const spec = `{ha: {enabled: true}, networkPolicy: {}, plugins: {step: [{name: a/b, location: "file:///b"}]}}`
	for _, w := range []*synctest.World{ready(managerWorld(t, spec)), ready(clusterWorld(t, spec))} {
		customization, err := w.Controller.Customize(w.Request(), w.Settings)
		require.NoError(t, err)
		children, related := w.Children, w.Related
		for _, child := range children {
			if child.GetNamespace() == w.Settings.Namespace {
				continue // the CRD Job's, whose names are derived
			}
			if w.Parent.GetKind() == "RolloutManager" && child.GetKind() != "Deployment" {
				continue // left to the admission guard, since each rule has a price
			}
			t.Run(fmt.Sprint(w.Parent.GetKind(), "/", child.GetKind(), "/", child.GetName()), func(t *testing.T) {
				kind := w.Controller.Children[slices.IndexFunc(w.Controller.Children, func(r composite.Resource) bool { return r.Kind == child.GetKind() })]
				assert.True(t, slices.ContainsFunc(customization.Rules, func(rule composite.Rule) bool {
					return rule.Resource == kind.Plural && rule.Namespace == child.GetNamespace() && slices.Contains(rule.Names, child.GetName())
				}), "no rule names it")
				theirs := child.DeepCopy()
				w.Children, w.Related = slices.Clone(children), append(slices.Clone(related), theirs)
				w.Remove(child)
				w.Disown(theirs).SetLabels(nil)
				answer := w.Ask()
				assert.Equal(t, v1alpha1.ReasonConflict, answer.Reason())
				assert.ElementsMatch(t, keysOf(w.Children), keysOf(answer.Children))
			})
		}
	}
}

func TestBindingThatAnUpdateCannotMendIsReplaced(t *testing.T) {
	for kind, w := range map[string]*synctest.World{"RoleBinding": managerWorld(t, `{}`), "ClusterRoleBinding": clusterWorld(t, `{}`)} {
		want := synctest.As[rbacv1.RoleBinding](t, ready(w).One(kind))
		for field, value := range map[string]any{
			"subjects": append(want.Subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: "guest"}),
			"roleRef":  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "admin"},
		} {
			w.Set(w.One(kind), value, field)
			assert.Empty(t, synctest.OfKind(w.Step().Children, kind), field)
			got := synctest.As[rbacv1.RoleBinding](t, ready(w).One(kind))
			assert.Equal(t, want.Subjects, got.Subjects)
			assert.Equal(t, want.RoleRef, got.RoleRef)
		}
	}
}
