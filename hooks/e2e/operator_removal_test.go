//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	viewer = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: CASE},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: default, namespace: CASE}]}`
)

func TestOperatorRebuildsALostRecord(t *testing.T) {
	t.Parallel()
	c, tenant := newOperatorCase(t), kubetest.Namespace(t)
	loseRecord := func() { kubetest.Kubectl(t, "-n", "davit-system", "delete", "configmap/"+c.name+"-release-record") }
	c.applyManifests(sleeper, viewer, "{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}")
	c.await(v1alpha1.ReasonReady)
	label := "labels: {davit.dev/release: " + c.name + "}"
	kubetest.Apply(t, c.name, "{apiVersion: v1, kind: Secret, metadata: {name: made-by-the-operator, "+label+"}}")
	_, err := kubetest.Try("{apiVersion: v1, kind: ConfigMap, metadata: {name: forged, finalizers: [example.com/hold], "+label+"}}",
		"apply", "-n", tenant, "--server-side", "--field-manager=davit/"+c.name, "-f", "-")
	require.NoError(t, err)
	t.Cleanup(func() {
		kubetest.Kubectl(t, "-n", tenant, "patch", "configmap/forged", "-p", `{"metadata":{"finalizers":null}}`)
	})

	loseRecord()
	c.applyManifests(sleeper, viewer)
	c.await(v1alpha1.ReasonReady)
	assert.False(t, c.has(c.name, "configmaps/old"), "an upgrade prunes")

	loseRecord()
	c.delete()
	c.awaitGone()
	assert.False(t, c.has(c.name, c.deploymentRef()))
	assert.False(t, c.has("", "clusterrolebindings/"+c.name))
	assert.True(t, c.has(c.name, "secrets/made-by-the-operator"))
}

func TestOperatorWhoseCRDsCameFromElsewhere(t *testing.T) {
	t.Parallel()
	// The test operator puts a finalizer on each Widget, and takes it off when that is deleted.
	start := func(t *testing.T, spec string) operatorCase {
		t.Helper()
		t.Parallel()
		c := newOperatorCase(t)
		kubetest.Apply(t, "", c.crd())
		c.applyManifestsWith(spec+fmt.Sprintf("images: [{name: operator, newName: %q}]", kubetest.OperatorImage()), webhookRelease)
		c.await(v1alpha1.ReasonReady)
		kubetest.Eventually(t, func() error {
			if len(c.widget().Finalizers) == 0 {
				return errors.New("the Widget has no finalizer")
			}
			return nil
		})
		c.delete()
		c.awaitGone()
		assert.False(t, c.has(c.name, c.deploymentRef()))
		return c
	}
	t.Run("Retain keeps what the operator has acted on", func(t *testing.T) {
		c := start(t, "")
		assert.True(t, c.has(c.name, c.widgetRef()))

		t.Log("A later install of this name does not prune it, in its first run or its second.")
		c.applyManifests(sleeper)
		assert.Contains(t, c.await(v1alpha1.ReasonReady), "not deleted: Widget "+c.name+"/one")
		_, err := installDavit("", "run", c.ref(), "--timeout=4m")
		require.NoError(t, err)
		assert.True(t, c.has(c.name, c.widgetRef()))
	})
	t.Run("Delete takes it while the operator runs", func(t *testing.T) {
		c := start(t, operatorDeleteAll+", ")
		assert.Empty(t, kubetest.List[metav1.PartialObjectMetadata](t, c.name, "widgets."+c.group, ""))
	})
}

// flood fills a namespace with more than a request may hold. In object, NAME and PADDING stand for a name and a long text.
func flood(t *testing.T, namespace, object string) {
	t.Helper()
	// JSON needs six bytes for each of these.
	padding := strings.Repeat("<", 240<<10)
	for i := range 25 {
		_, err := kubetest.Try(strings.NewReplacer("NAME", fmt.Sprint("flood-", i), "PADDING", padding).Replace(object), "create", "-n", namespace, "-f", "-")
		require.NoError(t, err)
	}
}

func TestOperatorIsRepairedWhateverTenantsLabel(t *testing.T) {
	t.Parallel()
	c, tenant := newOperatorCase(t), kubetest.Namespace(t)
	c.applyManifests(sleeper)
	c.await(v1alpha1.ReasonReady)
	flood(t, tenant, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: NAME, labels: {davit.dev/release: `+c.name+`}},
		spec: {replicas: 0, paused: true, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a, args: ["PADDING"]}]}}}}`)
	run := c.status().Install.Number
	kubetest.Kubectl(t, "-n", c.name, "delete", c.deploymentRef())
	c.awaitRunAfter(run)
	assert.EqualValues(t, 1, c.deployment().Status.ReadyReplicas)
	kubetest.Kubectl(t, "-n", tenant, "delete", "deployments", "--all")
}
