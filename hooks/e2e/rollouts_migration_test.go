//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

const rolloutsUpstreamCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rolloutmanagers.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: RolloutManager, plural: rolloutmanagers}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// rolloutsRunUpstream starts the program of argo-rollouts-manager, and returns what stops it.
func rolloutsRunUpstream(t *testing.T, namespace string, namespaced bool) func() {
	t.Helper()
	const crd = "crd/rolloutmanagers.argoproj.io"
	if _, err := kubetest.Try("", "get", crd); err != nil {
		kubetest.Apply(t, "", rolloutsUpstreamCRD)
		t.Cleanup(func() { kubetest.Kubectl(t, "delete", crd) })
	}
	kubetest.Kubectl(t, "wait", "--for=condition=Established", crd)
	cmd := exec.CommandContext(t.Context(), "rollouts-manager", "--metrics-bind-address=0", "--health-probe-bind-address=0")
	cmd.Env = append(os.Environ(),
		fmt.Sprint("NAMESPACE_SCOPED_ARGO_ROLLOUTS=", namespaced), "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES="+namespace,
		// Upstream's default is a version that no other test needs the cluster to have.
		"ARGO_ROLLOUTS_IMAGE="+upstream.Rollouts.Image,
		// Any file will do for the plugin that upstream would download.
		"OPENSHIFT_ROUTE_PLUGIN_LOCATION=file:///bin/rollouts-controller", "HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY=", "no_proxy=")
	require.NoError(t, cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()         // a killed process always reports an error
	})
	t.Cleanup(stop)
	return stop
}

// TestRolloutsMigration follows docs/rolloutmanager-migration.md.
func TestRolloutsMigration(t *testing.T) {
	if _, err := exec.LookPath("rollouts-manager"); err != nil {
		t.Skip("the program of argoproj-labs/argo-rollouts-manager is not on PATH as rollouts-manager")
	}
	rolloutsEnsureCRDs(t)
	t.Run("namespaced", func(t *testing.T) { rolloutsMigrate(t, true) })
	t.Run("cluster-wide", func(t *testing.T) { rolloutsMigrate(t, false) })
}

func rolloutsMigrate(t *testing.T, namespaced bool) {
	const (
		secretRef = "secrets/argo-rollouts-notification-secret"
		// Upstream sorts env by name, which breaks this reference.
		fields = `additionalMetadata: {labels: {team: a}}, networkPolicy: {enabled: true}, env: [{name: Z, value: z}, {name: A, value: $(Z)}]`
	)
	namespace := kubetest.Namespace(t)
	stop := rolloutsRunUpstream(t, namespace, namespaced)
	kubetest.Apply(t, namespace, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: RolloutManager, metadata: {name: main}, spec: {namespaceScoped: %t, %s}}`, namespaced, fields))
	kubetest.Kubectl(t, "wait", "-n", namespace, "rolloutmanagers.argoproj.io/main", "--for=jsonpath={.status.phase}=Available", "--timeout=4m")
	kubetest.Kubectl(t, "patch", "-n", namespace, secretRef, "-p", `{"stringData":{"slack-token":"kept"}}`)
	before := kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment)

	stop()
	kubetest.Kubectl(t, "delete", "-n", namespace, "rolloutmanagers.argoproj.io/main", "--cascade=orphan")
	kubetest.Kubectl(t, "delete", "-n", namespace, "configmap/argo-rollouts-config")
	secret := kubetest.Get[corev1.Secret](t, namespace, secretRef)
	require.Equal(t, "kept", string(secret.Data["slack-token"]))

	scope, ref, header := namespace, rolloutsManager, `kind: RolloutManager, metadata: {name: main}, spec: {`
	if !namespaced {
		scope, ref, header = "", rolloutsCluster, `kind: ClusterRolloutManager, metadata: {name: cluster}, spec: {namespace: `+namespace+`, `
	}
	apply := func(fields string) { kubetest.Apply(t, scope, `{apiVersion: davit.dev/v1alpha1, `+header+fields+`}}`) }
	apply(fields)
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "--namespace="+scope, ref, "--ignore-not-found") })
	// The managers of earlier tests may take a moment to go.
	paste(t, kubetest.AwaitMessage(t, scope, ref, v1alpha1.ReasonConflict, "adopt it"))

	var after appsv1.Deployment
	kubetest.Eventually(t, func() error {
		after = kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment)
		require.Positive(t, after.Status.AvailableReplicas, "a controller is up throughout")
		return kubetest.Get[kubetest.Parent](t, scope, ref).Shows(v1alpha1.ReasonReady)
	})
	after = kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment)
	assert.Equal(t, before.UID, after.UID)
	assert.Equal(t, before.Spec.Selector, after.Spec.Selector)
	assert.Equal(t, []corev1.EnvVar{{Name: "Z", Value: "z"}, {Name: "A", Value: "$(Z)"}}, after.Spec.Template.Spec.Containers[0].Env)
	kubetest.RequireQuiet(t, scope, ref, namespace)
	rolloutsPromote(t, namespace, namespace)

	if kubetest.Strategy() == "server-side-apply" {
		owners, err := json.Marshal(slices.DeleteFunc(after.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
			return e.Operation != metav1.ManagedFieldsOperationApply
		}))
		require.NoError(t, err)
		kubetest.Kubectl(t, "patch", "-n", namespace, rolloutsDeployment, "--type=merge", "-p", `{"metadata":{"managedFields":`+string(owners)+`}}`)
	}
	apply(`imagePullPolicy: Always`)
	kubetest.AwaitReason(t, scope, ref, v1alpha1.ReasonReady)
	template := kubetest.Get[appsv1.Deployment](t, namespace, rolloutsDeployment).Spec.Template
	assert.Empty(t, template.Spec.Containers[0].Env)
	assert.Equal(t, "a", template.Labels["team"], "the selector still needs it")

	kubetest.Kubectl(t, "delete", "--namespace="+scope, ref)
	kubetest.AwaitGone(t, namespace, rolloutsDeployment)
	assert.Equal(t, secret, kubetest.Get[corev1.Secret](t, namespace, secretRef))
	if namespaced {
		// Upstream makes these for either scope.
		kubetest.Kubectl(t, "delete", "clusterrole", "argo-rollouts-aggregate-to-view", "argo-rollouts-aggregate-to-edit", "argo-rollouts-aggregate-to-admin")
	}
}
