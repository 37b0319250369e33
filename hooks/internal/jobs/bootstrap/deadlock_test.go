package bootstrap

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

func (c *fakeCluster) addPod(name, app string, age time.Duration) {
	c.add(pods, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: operators, labels: {app: %s}, creationTimestamp: %q}}`,
		name, app, time.Now().Add(-age).UTC().Format(time.RFC3339)))
}

// deadlocked has two of Argo CD's ConfigMaps, two old operator pods and a young bystander.
func deadlocked(t *testing.T) (*fakeCluster, bootstrap.WatchInput) {
	t.Helper()
	c, in := seeded(t)
	for _, name := range []string{"argocd-cm", "argocd-rbac-cm", "argocd-cmd-params-cm", "argocd-gpg-keys-cm"} {
		c.remove(configMaps, name)
	}
	c.addOperatorInstance()
	c.addPod("a", "operator", 11*time.Minute)
	c.addPod("b", "operator", time.Hour)
	c.addPod("bystander", "other", time.Minute)
	require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in}))
	c.writes()
	return c, bootstrap.WatchInput{SeedInput: in, Operator: &v1alpha1.ArgoCDOperator{
		Namespace: "operators", PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{"app": "operator"}},
	}}
}

func TestDeadlockIsRepaired(t *testing.T) {
	c, in := deadlocked(t)
	key := c.entry("argocd-secret", "server.secretkey")
	require.NoError(t, c.Watch(t.Context(), in))
	repair := c.record().Repair
	require.NotNil(t, repair)
	assert.Equal(t, []string{
		"create secrets/" + repair.SecretCopy, "delete secrets/argocd-secret", "delete pods/a", "delete pods/b", "update configmaps/davit-bootstrap",
	}, c.writes())
	assert.Equal(t, key, c.entry(repair.SecretCopy, "server.secretkey"))
	assert.Equal(t, []string{"a", "b"}, repair.Pods)
}

func TestNeighboursOfTheDeadlockAreLeftAlone(t *testing.T) {
	for name, change := range map[string]func(*fakeCluster, *bootstrap.WatchInput){
		"three ConfigMaps": func(c *fakeCluster, _ *bootstrap.WatchInput) {
			c.add(configMaps, `{apiVersion: v1, kind: ConfigMap, metadata: {name: third, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}}`)
		},
		"one young pod":       func(c *fakeCluster, _ *bootstrap.WatchInput) { c.addPod("c", "operator", 9*time.Minute) },
		"no pod":              func(_ *fakeCluster, in *bootstrap.WatchInput) { in.Operator.Namespace = "empty" },
		"no operator in spec": func(_ *fakeCluster, in *bootstrap.WatchInput) { in.Operator = nil },
		"ArgoCD is gone":      func(c *fakeCluster, _ *bootstrap.WatchInput) { c.remove(argoCDs, "main") },
	} {
		t.Run(name, func(t *testing.T) {
			c, in := deadlocked(t)
			change(c, &in)
			require.NoError(t, c.Watch(t.Context(), in))
			assert.Empty(t, c.writes())
		})
	}
}

func TestAnEmptySelectorDeletesNothing(t *testing.T) {
	c, in := deadlocked(t)
	in.Operator.PodSelector = metav1.LabelSelector{}
	assert.Equal(t, task.InvalidInput, task.FailureOf(c.Watch(t.Context(), in)))
	assert.Empty(t, c.writes())
}

func TestASecretWithAnOwnerStays(t *testing.T) {
	c, in := deadlocked(t)
	c.set(secrets, "argocd-secret", []any{map[string]any{"kind": "ArgoCD", "name": "main"}}, "metadata", "ownerReferences")
	require.NoError(t, c.Watch(t.Context(), in))
	assert.Equal(t, []string{"delete pods/a", "delete pods/b", "update configmaps/davit-bootstrap"}, c.writes())
}

func TestASecretWithoutACopyStays(t *testing.T) {
	c, in := deadlocked(t)
	c.refuse("create", "secrets", errors.New("quota"))
	assert.Equal(t, bootstrap.RepairFailed, task.FailureOf(c.Watch(t.Context(), in)))
	assert.NotEmpty(t, c.entry("argocd-secret", "server.secretkey"))
	assert.Empty(t, c.record().Repair.Pods)
}

func TestEveryPodIsAttempted(t *testing.T) {
	c, in := deadlocked(t)
	c.refuse("delete", "pods", errors.New("refused"))
	assert.Equal(t, bootstrap.RepairFailed, task.FailureOf(c.Watch(t.Context(), in)))
	assert.Equal(t, "deleting pod a: refused\ndeleting pod b: refused", c.record().Repair.Error)
}
