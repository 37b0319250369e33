//go:build e2e

package e2e

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

// addChartSet commits an ApplicationSet in an early wave. Its Helm application deploys ConfigMap blue beside the Git server.
func (b bootstrapped) addChartSet(file string) {
	b.git.commit("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	b.git.commit("chart/templates/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.colour }}\n")
	b.git.commit(file, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: colours, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
spec:
  generators: [{list: {elements: [{colour: blue}]}}]
  template:
    metadata: {name: "{{colour}}"}
    spec:
      project: default
      source: {repoURL: %q, path: chart, targetRevision: HEAD, helm: {values: "colour: {{colour}}"}}
      destination: {server: "https://kubernetes.default.svc", namespace: %s}
      syncPolicy: {automated: {}}
`, b.git.url(), b.git.namespace))
}

func (b bootstrapped) awaitConfigMap(name string) {
	b.t.Helper()
	kubetest.Kubectl(b.t, "-n", b.git.namespace, "wait", "--for=create", "configmap/"+name, "--timeout=240s")
}

func (b bootstrapped) awaitHealthy(applications ...string) {
	b.t.Helper()
	for _, name := range applications {
		for _, state := range []string{"create", "jsonpath={.status.sync.status}=Synced", "jsonpath={.status.health.status}=Healthy"} {
			b.kubectl("wait", "applications.argoproj.io/"+name, "--for="+state, "--timeout=240s")
		}
	}
}

func (b bootstrapped) refresh(application string) {
	b.kubectl("annotate", "--overwrite", "applications.argoproj.io/"+application, "argocd.argoproj.io/refresh=normal")
}

// windowsKey registers a new key with the Git server, and stores it with CRLF in a Secret that it names.
func (b bootstrapped) windowsKey() string {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(b.t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(b.t, err)
	public, err := ssh.NewPublicKey(key.Public())
	require.NoError(b.t, err)
	b.git.register(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))))
	b.addSecretForDavit(b.name, "sshPrivateKey="+strings.ReplaceAll(string(pem.EncodeToMemory(block)), "\n", "\r\n"))
	return b.name
}

func (b bootstrapped) addSecretForDavit(name string, entries ...string) {
	args := []string{"-n", "davit-system", "create", "secret", "generic", name}
	for _, entry := range entries {
		args = append(args, "--from-literal="+entry)
	}
	kubetest.Kubectl(b.t, args...)
	b.t.Cleanup(func() { kubetest.Kubectl(b.t, "-n", "davit-system", "delete", "secret", name) })
}

func TestBootstrapServesARealRepository(t *testing.T) {
	b := newBootstrap(t)
	b.addChartSet("manifests/apps/sets/colours.yaml")
	b.git.run("git clone -q /srv/cluster /srv/second")
	second := strings.Replace(b.git.url(), "/srv/cluster", "/srv/second", 1)
	b.git.commit("manifests/apps/second.yaml", fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: second}, spec: {project: default,
  source: {repoURL: %q, path: chart, targetRevision: HEAD, helm: {values: "colour: second"}}, syncPolicy: {automated: {}},
  destination: {server: "https://kubernetes.default.svc", namespace: %s}}}`, second, b.git.namespace))
	key := b.windowsKey()
	apply := func(sets bool) {
		kubetest.Apply(t, "", fmt.Sprintf(`
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata: {name: %[1]s}
spec:
  namespace: %[1]s
  repository: {url: %[2]q, knownHosts: %[3]q, secretRef: {name: %[4]s}, recurse: true}
  repositories: [{url: %[5]q, secretRef: {name: %[4]s}}]
  applicationSet: {enabled: %[6]t}
  extraConfig: {ui.bannercontent: hello}
  cmdParams: {server.insecure: "true"}
  pod: {env: [{name: KEY, valueFrom: {secretKeyRef: {name: argocd-secret, key: server.secretkey}}}]}
`, b.name, b.git.url(), b.git.knownHosts, key, second, sets))
	}

	t.Log("without its controller the set blocks the later wave, and status says so")
	apply(false)
	b.await(v1alpha1.ReasonReady)
	kubetest.Eventually(t, func() error {
		if message := b.awaitSynced(v1alpha1.ReasonOutOfSync); !strings.Contains(message, "waiting for healthy state of argoproj.io/ApplicationSet/colours") {
			return fmt.Errorf("Synced says: %s", message)
		}
		return nil
	})

	apply(true)
	b.await(v1alpha1.ReasonReady)
	b.awaitSynced(v1alpha1.ReasonSynced)
	b.awaitHealthy("root", "demo", "blue", "second")
	b.awaitConfigMap("blue")
	b.awaitConfigMap("second")
	settings := b.kubectl("exec", "deployment/argocd-server", "--", "sh", "-c", "echo $ARGOCD_SERVER_INSECURE")
	assert.Equal(t, "true\n", settings)
	assert.Equal(t, "hello", b.kubectl("get", "configmap/argocd-cm", "-o", "jsonpath={.data.ui\\.bannercontent}"))
	assert.Contains(t, kubetest.Kubectl(t, "-n", b.git.namespace, "get", "configmap/blue", "-o", "yaml"), "installation-id: "+b.name)
	assert.NotContains(t, strings.ToLower(b.kubectl("logs", "deployment/argocd-applicationset-controller")), "forbidden")
	kubetest.Kubectl(t, "wait", b.ref, "--for=condition=Validated", "--timeout=10s")
	b.requireQuiet()

	t.Run("and then Argo CD manages itself", func(t *testing.T) {
		b.t, b.git.t = t, t
		b.manageItself()
	})
}

// manageItself follows manifests/argocd/self-managed, at first without the option that it needs.
func (b bootstrapped) manageItself() {
	manifests := os.Getenv("ARGOCD_MANIFESTS")
	if manifests == "" {
		b.t.Skip("ARGOCD_MANIFESTS does not name Argo CD's install.yaml")
	}
	example := func(file string) string {
		return strings.NewReplacer(
			"namespace: argocd\n", "namespace: "+b.name+"\n",
			"ssh://git@git.example.com/platform/cluster.git", b.git.url(),
			"git.example.com ssh-ed25519 AAAA…\n", b.git.knownHosts,
			"https://raw.githubusercontent.com/argoproj/argo-cd/"+upstream.Version(upstream.ArgoCD.Image)+"/manifests/", "",
		).Replace(readFile(b.t, "../../manifests/argocd/self-managed/"+file))
	}
	b.git.commit("argocd/install.yaml", readFile(b.t, manifests))
	b.git.commit("argocd/kustomization.yaml", example("kustomization.yaml"))
	b.git.commit("manifests/apps/argocd.yaml", strings.Replace(example("application.yaml"), "syncOptions: [ServerSideApply=true]", "retry: {limit: 1}", 1))
	b.refresh("root")
	kubetest.AwaitMessage(b.t, "", b.ref, v1alpha1.ReasonHandOverIncomplete, "Add ServerSideApply=true")

	b.kubectl("wait", "applications.argoproj.io/argocd", "--for=jsonpath={.status.operationState.phase}=Failed", "--timeout=240s")
	b.git.commit("manifests/apps/argocd.yaml", example("application.yaml"))
	b.refresh("root")
	// Argo CD tries a failed sync again only for a new commit, and looks for one every three minutes.
	b.kubectl("wait", "applications.argoproj.io/argocd", "--for=jsonpath={.spec.syncPolicy.syncOptions[0]}", "--timeout=240s")
	b.refresh("argocd")
	b.await(v1alpha1.ReasonHandedOver)

	b.git.commit("demo/after.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: after}}")
	b.refresh("demo")
	b.awaitConfigMap("after")
	b.awaitHealthy("root", "demo", "blue", "second")
}
