//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func (b bootstrapped) awaitRootRetries(count int) {
	b.t.Helper()
	kubetest.Within(b.t, 2*kubetest.Patience, func() error {
		state := b.kubectl("get", "applications.argoproj.io/root", "-o", "jsonpath={.status.operationState.retryCount} {.status.operationState.phase}")
		if retries, _ := strconv.Atoi(strings.Split(state, " ")[0]); retries < count || !strings.HasSuffix(state, "Running") {
			return fmt.Errorf("the root's sync is at: %s", state)
		}
		return nil
	})
}

func TestBootstrapRootNeverGivesUp(t *testing.T) {
	t.Parallel()
	b := newBootstrap(t)
	b.start("watchEvery: 30m")
	inMissingNamespace := func(name string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: " + b.name + "-" + name + "}}"
	}

	t.Log("it takes a commit that mends the failing one")
	b.git.commit("manifests/apps/late.yaml", inMissingNamespace("typo"))
	b.refresh("root")
	b.awaitRootRetries(1)
	b.git.commit("manifests/apps/late.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: mended, namespace: "+b.git.namespace+"}}")
	b.awaitConfigMap("mended")
	b.kubectl("wait", "applications.argoproj.io/root", "--for=jsonpath={.status.operationState.phase}=Succeeded", "--timeout=240s")

	t.Log("after Argo CD has given up, the watch starts the sync again")
	b.git.commit("manifests/apps/late.yaml", inMissingNamespace("late"))
	b.refresh("root")
	b.awaitRootRetries(6)
	b.kubectl("wait", "applications.argoproj.io/root", "--for=jsonpath={.status.operationState.phase}=Failed", "--timeout=480s")
	kubetest.Kubectl(t, "create", "namespace", b.name+"-late")
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "namespace", b.name+"-late") })
	b.watch()
	kubetest.Kubectl(t, "-n", b.name+"-late", "wait", "--for=create", "configmap/late", "--timeout=240s")
}

func TestBootstrapRecoversStrictTLSAndTokens(t *testing.T) {
	t.Parallel()
	b := newBootstrap(t)
	restoreFrom, backUp := b.withBackups()
	b.start(restoreFrom)
	password := b.adminPassword()

	chain, key, err := cert.GenerateSelfSignedCertKey("argocd-repo-server", nil, nil)
	require.NoError(t, err)
	b.kubectl("create", "secret", "generic", "argocd-repo-server-tls",
		"--from-literal=tls.crt="+string(chain), "--from-literal=ca.crt="+string(chain), "--from-literal=tls.key="+string(key))
	b.kubectl("patch", "configmap/argocd-cmd-params-cm", "-p", `{"data":{"controller.repo.server.strict.tls":"true","server.repo.server.strict.tls":"true"}}`)
	b.watch()
	b.kubectl("wait", bootstrapWorkloads[0], `--for=jsonpath={.spec.template.metadata.annotations.davit\.dev/tls}`, "--timeout=240s")
	b.await(v1alpha1.ReasonReady)
	b.requireDeploysACommit("strict")

	b.login(password)
	argocd := func(args ...string) string {
		out, err := b.argocd(args...)
		require.NoError(t, err)
		return strings.TrimSpace(out)
	}
	argocd("proj", "create", "team")
	argocd("proj", "role", "create", "team", "ci")
	token := argocd("proj", "role", "create-token", "team", "ci", "--token-only")
	useToken := func() error {
		_, err := b.argocd("proj", "get", "team", "--server=argocd-server", "--auth-token="+token)
		return err
	}
	kubetest.Eventually(t, useToken)
	b.awaitHealthy("root", "demo")
	backUp()

	t.Log("a deleted project comes back with a token that works, and no restart")
	b.kubectl("delete", "appprojects.argoproj.io/team")
	require.Error(t, useToken())
	backupRestore(t, b.name, "from: {exportName: nightly}, include: [{kind: AppProject, names: [team]}]", v1alpha1.ReasonReady)
	kubetest.Eventually(t, useToken)

	t.Log("after a recovery, the settings and the certificates come from the backup alone")
	b.wipe()
	kubetest.Kubectl(t, "-n", b.git.namespace, "delete", "deployment/demo")
	b.apply(restoreFrom)
	kubetest.Kubectl(t, "wait", b.ref, "--for=condition=Recovered", "--timeout=480s")
	b.await(v1alpha1.ReasonReady)
	assert.Equal(t, "true\n", b.kubectl("exec", bootstrapWorkloads[0], "--", "sh", "-c", "echo $ARGOCD_APPLICATION_CONTROLLER_REPO_SERVER_STRICT_TLS"))
	b.requireDeploysACommit("recovered")
	kubetest.Eventually(t, useToken)
}
