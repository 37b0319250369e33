//go:build cluster

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/kinds"
)

// installObjects gives the JSON of each object in a stream, by kind and name.
func installObjects(t *testing.T, text string) map[string]string {
	t.Helper()
	docs, err := manifest.Read("-", strings.NewReader(text))
	require.NoError(t, err)
	objects := map[string]string{}
	for _, doc := range docs {
		require.NoError(t, doc.Duplicates())
		// kustomize gives a namespace to cluster-scoped kinds that it does not know, and the API server drops it.
		if strings.HasSuffix(doc.Kind, "Controller") || strings.HasPrefix(doc.Kind, "ValidatingAdmissionPolicy") {
			doc.JSON = []byte(strings.Replace(string(doc.JSON), `,"namespace":"`+doc.Namespace+`"},"spec"`, `},"spec"`, 1))
		}
		objects[doc.Kind+"/"+doc.Name] = string(doc.JSON)
	}
	return objects
}

func installRequireSame(t *testing.T, want, have map[string]string) {
	t.Helper()
	require.Len(t, have, len(want))
	for name, object := range want {
		require.Contains(t, have, name)
		assert.JSONEq(t, object, have[name], name)
	}
}

func installTemplate(t *testing.T, values string) map[string]string {
	t.Helper()
	out, err := installHelm(values, "template", "davit", installChart, "--namespace=platform", "--values=-")
	require.NoError(t, err)
	return installObjects(t, out)
}

func TestInstallMethodsGiveTheSameObjects(t *testing.T) {
	const image = "example.com/davit:v1.2.3"
	overlay := func(namespace string) map[string]string {
		dir := t.TempDir()
		base, err := filepath.Abs("../../manifests")
		require.NoError(t, err)
		base, err = filepath.Rel(dir, base)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(
			"resources: ["+base+"]\nnamespace: "+namespace+"\nimages: [{name: davit, newName: example.com/davit, newTag: v1.2.3}]\n"), 0o600))
		return installObjects(t, kubetest.Kubectl(t, "kustomize", dir))
	}

	moved := overlay("platform")
	delete(moved, "Namespace/platform")
	installRequireSame(t, moved, installTemplate(t, "image: {repository: example.com/davit, tag: v1.2.3}"))

	out := t.TempDir()
	dist := exec.CommandContext(t.Context(), "go", "run", "./hooks/tools/dist", "--platforms=", "--version=v1.2.3", "--image="+image, "--out="+out)
	dist.Dir, dist.Stderr = "../..", os.Stderr
	require.NoError(t, dist.Run())
	single, err := os.ReadFile(filepath.Join(out, "install.yaml"))
	require.NoError(t, err)
	installRequireSame(t, overlay("davit-system"), installObjects(t, string(single)))

	packaged, err := installHelm("", "template", "davit", filepath.Join(out, "davit-1.2.3.tgz"), "--namespace=platform")
	require.NoError(t, err)
	installRequireSame(t, moved, installObjects(t, packaged))
}

func TestInstallMarksWhatNoPruneMayDelete(t *testing.T) {
	for name, object := range installTemplate(t, "{}") {
		annotations := gjson.Get(object, "metadata.annotations").Map()
		kept := strings.HasPrefix(name, "CustomResourceDefinition/") || strings.HasPrefix(name, "ValidatingAdmissionPolicy") || name == "ClusterRole/davit-removal"
		assert.Equal(t, kept, annotations["helm.sh/resource-policy"].Str == "keep", name)
		assert.Equal(t, kept, annotations["argocd.argoproj.io/sync-options"].Str == "Prune=false,Delete=false", name)
		assert.Equal(t, kept, annotations["kustomize.toolkit.fluxcd.io/prune"].Str == "disabled", name)
	}
}

func TestInstallChartPassesOnItsValues(t *testing.T) {
	objects := installTemplate(t, `
imagePullSecrets: [{name: a}, {name: b}]
registryMirror: mirror.example.com/all/
proxy: {httpsProxy: "http://pro$$y:3128", secretName: proxy}
workerResources: {limits: {memory: 1Gi}}
caBundle: "-----BEGIN CERTIFICATE-----"
omitUserIDs: true
kinds: {buckets: false, rolloutmanagers: true}
controllerLabels: {shard: a}
metacontroller: {namespace: meta, podSelector: {matchLabels: {app: meta}}}
tls: {secretName: certificate, caBundle: "-----BEGIN CERTIFICATE-----"}
token: {secretName: token}
priorityClassName: high
tolerations: [{operator: Exists}]
podLabels: {team: a, app.kubernetes.io/name: other}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
alerts: {enabled: true}`)
	const pod, env = "spec.template.spec.", "spec.template.spec.containers.0.env."
	for _, c := range []struct{ object, path, want string }{
		{"Deployment/davit-hooks", pod + "containers.0.image", "mirror.example.com/all/library/davit:dev"},
		{"Deployment/davit-hooks", env + `#(name=="DAVIT_IMAGE").value`, "mirror.example.com/all/library/davit:dev"},
		{"Deployment/davit-hooks", env + `#(name=="DAVIT_PULL_SECRETS").value`, "a,b"},
		{"Deployment/davit-hooks", env + `#(name=="DAVIT_OMIT_USER_IDS").value`, "true"},
		{"Deployment/davit-hooks", env + `#(name=="HTTPS_PROXY").value`, "http://pro$$$$y:3128"},
		{"Deployment/davit-hooks", env + `#(name=="DAVIT_PROXY_SECRET").value`, "proxy"},
		{"Deployment/davit-hooks", env + `#(name=="DAVIT_WORKER_RESOURCES").value`, `{"limits":{"memory":"1Gi"}}`},
		{"DecoratorController/davit-removal", "[metadata.labels.shard,spec.hooks.sync.webhook.service.namespace]", `["a","platform"]`},
		{"Deployment/davit-hooks", pod + "[priorityClassName,tolerations.0.operator,imagePullSecrets.#,volumes.#]", `["high","Exists",2,3]`},
		{"Deployment/davit-hooks", `spec.template.metadata.labels.[team,app\.kubernetes\.io/name]`, `["a","davit-hooks"]`},
		{"Deployment/davit-hooks", `metadata.annotations.davit\.dev/kinds-off`, "buckets"},
		{"CompositeController/davit-buckets", "kind", ""},
		{"CustomResourceDefinition/buckets.davit.dev", "spec.names.kind", "Bucket"},
		{"CompositeController/davit-rolloutmanagers", "metadata.labels.shard", "a"},
		{"CompositeController/davit-rolloutmanagers", "spec.hooks.customize.webhook.[service.protocol,authorization.secretRef.namespace,caBundle.@keys]", `["https","platform",["inline"]]`},
		{"NetworkPolicy/davit-hooks", "spec.ingress.0.from.0.[namespaceSelector.matchLabels.*,podSelector]", `["meta",{"matchLabels":{"app":"meta"}}]`},
		{"ServiceMonitor/davit-hooks", "[metadata.labels.release,spec.endpoints.0.tlsConfig.serverName]", `["prometheus","davit-hooks.platform"]`},
		{"PrometheusRule/davit-hooks", "spec.groups.0.rules.0.for", "15m"},
	} {
		assert.Equal(t, c.want, gjson.Get(objects[c.object], c.path).String(), "%s %s", c.object, c.path)
	}
	_, err := kubetest.Try(objects["Deployment/davit-hooks"], "create", "--dry-run=client", "--validate=strict", "-f", "-")
	assert.NoError(t, err)
}

func TestInstallChartRefusesMistakes(t *testing.T) {
	for values, want := range map[string]string{
		"replicaCount: 3": "replicaCount",
		"proxy: {httpsProxy: 'http://me:secret@proxy'}":  "name it in proxy.secretName",
		"workerResources: {limit: {memory: 1Gi}}":        "workerResources",
		"image: {repository: 'example.com/davit:v1'}":    "repository",
		"registryMirror: https://mirror.example.com":     "registryMirror",
		"kinds: {Bucket: false}":                         "kinds.Bucket is unknown: the kinds are",
		"tls: {caBundle: '-----BEGIN CERTIFICATE-----'}": "needs tls.secretName",
	} {
		_, err := installHelm(values, "template", "davit", installChart, "--values=-")
		assert.ErrorContains(t, err, want)
	}
}

func TestInstallAggregatesRoles(t *testing.T) {
	kubetest.Kubectl(t, "apply", "-f", "../../manifests/deploy/roles.yaml")
	namespace := kubetest.Namespace(t)
	may := func(role, verb, plural string) bool {
		_, err := kubetest.Try("", "auth", "can-i", "--as=tenant-"+role, "--namespace="+namespace, verb, plural+".davit.dev")
		return err == nil
	}
	for _, role := range []string{"view", "edit", "admin"} {
		kubetest.Kubectl(t, "create", "rolebinding", role, "--namespace="+namespace, "--clusterrole="+role, "--user=tenant-"+role)
	}
	kubetest.Eventually(t, func() error {
		_, err := kubetest.Try("", "auth", "can-i", "--as=tenant-admin", "--namespace="+namespace, "create", "buckets.davit.dev")
		return err
	})
	for _, kind := range kinds.All() {
		plural, namespaced := kind.Parent.Plural, !kind.Parent.Cluster
		assert.Equal(t, []bool{namespaced, false, plural == "buckets", namespaced},
			[]bool{may("view", "list", plural), may("view", "create", plural), may("edit", "create", plural), may("admin", "create", plural)}, plural)
	}
}

func TestInstallAlertsFireWhenTheyShould(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not on PATH")
	}
	dir := t.TempDir()
	rules := gjson.Get(installTemplate(t, "alerts: {enabled: true}")["PrometheusRule/davit-hooks"], "spec").Raw
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rules.json"), []byte(rules), 0o600))
	cases, err := os.ReadFile("testdata/alerts.yaml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "alerts.yaml"), cases, 0o600))
	out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", filepath.Join(dir, "alerts.yaml")).CombinedOutput()
	assert.NoError(t, err, "%s", out)
}
