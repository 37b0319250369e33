//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// refusedTypos counts how many of three slips the API server refuses. The first two promote a release with no pause.
func refusedTypos() int {
	return len(slices.DeleteFunc([]string{
		`canary: {step: [{setWeight: 10}, {pause: {}}]}`,
		`blueGreen: {activeService: shop, autoPromotionEnable: false}`,
		`canary: {steps: [{setWeight: 20%}]}`,
	}, rolloutAccepted))
}

func rolloutAccepted(strategy string) bool {
	_, err := kubetest.Try(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: shop},
		spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}, strategy: {`+strategy+`}}}`, "apply", "-n", "default", "--dry-run=server", "-f", "-")
	return err == nil
}

func requireTyposRefused(t *testing.T) {
	t.Helper()
	kubetest.Eventually(t, func() error {
		if refused := refusedTypos(); refused != 3 || !rolloutAccepted(`canary: {steps: [{setWeight: 20}]}`) {
			return fmt.Errorf("%d typos are refused, or a good Rollout is", refused)
		}
		return nil
	})
}

// nextPatch is a version that davit does not know. The mirror serves the default version's CRDs for it.
// The image is the default one's too, since the cluster must be able to pull it.
func nextPatch(t *testing.T, program upstream.Program) (version, image string) {
	t.Helper()
	known := upstream.Version(program.Image)
	version = upstream.Minor(known) + ".99"
	require.NoError(t, inMirror("", "exec", "mirror", "--", "ln", "-sfn", known, "/files/"+program.Repository+"/"+version))
	return version, strings.TrimSuffix(program.Image, known) + version
}

func applicationAccepted(field string) bool {
	_, err := kubetest.Try(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop},
		spec: {project: default, destination: {}, source: {repoURL: a, `+field+`: v1}}}`, "apply", "-n", "default", "--dry-run=server", "-f", "-")
	return err == nil
}

// These tests change davit's server and delete CRDs, so they are not parallel.
func TestAVersionThatDavitDoesNotKnow(t *testing.T) {
	if os.Getenv("UNKNOWN_VERSIONS") == "" {
		t.Skip("load the default images of Argo CD and Argo Rollouts also under the patch number 99, and set UNKNOWN_VERSIONS")
	}
	deleteCRDsOf(t, upstream.ArgoCD)
	deleteCRDsOf(t, upstream.Rollouts)
	argoCD, argoCDImage := nextPatch(t, upstream.ArgoCD)
	rollouts, rolloutsImage := nextPatch(t, upstream.Rollouts)
	b, home := newBootstrap(t), kubetest.Namespace(t)
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", rolloutsCluster, "--ignore-not-found", "--cascade=foreground") })

	t.Log("with no download, neither starts")
	turnOn := turnDownloadsOff(t)
	b.apply("version: " + argoCD)
	kubetest.Apply(t, "", `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster}, spec: {namespace: `+home+`, version: `+rollouts+`}}`)
	for ref, namespace := range map[string]string{b.ref: b.name, rolloutsCluster: home} {
		assert.Contains(t, kubetest.AwaitMessage(t, "", ref, v1alpha1.ReasonCRDsUnavailable, "the download is turned off"), "crdMirror")
		assert.Empty(t, kubetest.Kubectl(t, "-n", namespace, "get", "deployments,statefulsets", "-o", "name"))
	}
	assert.NotContains(t, kubetest.Kubectl(t, "get", "crds", "-o", "name"), "/rollouts.argoproj.io")

	t.Log("a mirror is enough")
	turnOn()
	b.await(v1alpha1.ReasonReady)
	kubetest.AwaitReason(t, "", rolloutsCluster, v1alpha1.ReasonReady)
	requireTyposRefused(t)
	assert.True(t, applicationAccepted("targetRevision"))
	assert.False(t, applicationAccepted("targetRevison"))
	manager := kubetest.Get[v1alpha1.ClusterRolloutManager](t, "", rolloutsCluster).Status
	assert.Equal(t, []string{argoCDImage, rolloutsImage}, []string{b.status().Image, manager.Image})
	assert.Equal(t, upstream.Checksum(upstream.Rollouts.Path(upstream.Version(upstream.Rollouts.Image), upstream.Rollouts.CRDs[0])), manager.CRDs[0].SHA256)

	t.Log("a minor version whose CRDs cannot be had does not replace the one that runs")
	before := b.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.uid}")
	b.apply("version: v9.0.0")
	kubetest.AwaitMessage(t, "", b.ref, v1alpha1.ReasonCRDsUnavailable, "is that of "+argoCD)
	b.apply("version: " + argoCD)
	b.await(v1alpha1.ReasonReady)
	assert.Equal(t, before, b.kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.uid}"))
}

func TestRolloutsManagerIsNotReadyWithoutCRDs(t *testing.T) {
	deleteCRDsOf(t, upstream.Rollouts)
	kubetest.AwaitGone(t, "", "clusterroles/davit-rollouts-view")
	team := kubetest.Namespace(t)
	kubetest.Kubectl(t, "-n", team, "create", "rolebinding", "lead", "--clusterrole=admin", "--user=lead")
	kubetest.Apply(t, team, `{apiVersion: davit.dev/v1alpha1, kind: RolloutManager, metadata: {name: main}}`)
	t.Cleanup(func() { kubetest.Kubectl(t, "-n", team, "delete", rolloutsManager) })
	kubetest.AwaitMessage(t, team, rolloutsManager, v1alpha1.ReasonCRDsUnavailable, "rollouts.argoproj.io")

	t.Log("the command fails without a download, and with one also serves the namespace's admin")
	out, err := installDavit("", "crds", "ensure", "rollouts", "--crd-mirror=off")
	require.Error(t, err, out)
	assert.NotContains(t, kubetest.Kubectl(t, "get", "crds", "-o", "name"), "/rollouts.argoproj.io")
	rolloutsEnsureCRDs(t)
	kubetest.AwaitReason(t, team, rolloutsManager, v1alpha1.ReasonReady)
	requireTyposRefused(t)
	kubetest.Eventually(t, func() error {
		_, err := kubetest.Try("", "-n", team, "auth", "can-i", "create", "rollouts.argoproj.io", "--as=lead")
		return err
	})

	t.Log("it notices that the CRDs were deleted, and accepts those that someone else installs")
	deleteCRDsOf(t, upstream.Rollouts)
	kubetest.AwaitReason(t, team, rolloutsManager, v1alpha1.ReasonCRDsUnavailable)
	// The parallel tests have made sure of the CRDs before this one began.
	defer func() {
		deleteCRDsOf(t, upstream.Rollouts)
		rolloutsEnsureCRDs(t)
	}()
	file := upstream.Rollouts.Path(upstream.Version(upstream.Rollouts.Image), upstream.Rollouts.CRDs[0])
	kubetest.Kubectl(t, "apply", "--server-side", "-f", filepath.Join(os.Getenv("UPSTREAM_CRDS"), filepath.Dir(file)))
	kubetest.AwaitReason(t, team, rolloutsManager, v1alpha1.ReasonReady)
}
