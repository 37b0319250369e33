//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
)

func (c operatorCase) crdDescription() string {
	c.Helper()
	return kubetest.Get[apiextensionsv1.CustomResourceDefinition](c, "", c.crdRef()).Spec.Versions[0].Schema.OpenAPIV3Schema.Description
}

func TestOperatorLife(t *testing.T) {
	c := newOperatorCase(t)
	audit := kubetest.Audit(t)
	rights := []string{operatorDeleteAll, "ports: [{name: health, containerPort: 8086}]", "clusterRules: [{apiGroups: [''], resources: [nodes], verbs: [get]}]"}
	with := func(more ...string) []string { return append(more, rights...) }
	since := func() func() []kubetest.Event {
		seen := len(audit())
		return func() []kubetest.Event { return audit()[seen:] }
	}

	c.install(with("clusterRole: view")...)
	c.requireOrder(audit(),
		[]string{"create namespaces", "create customresourcedefinitions"},
		[]string{"create serviceaccounts", "create roles", "create rolebindings", "create clusterroles", "create clusterrolebindings"},
		[]string{"create deployments"})
	status := c.status()
	assert.Equal(t, v1alpha1.OperatorStageInstalled, status.Stage)
	assert.Equal(t, c.deployment().Spec.Template.Spec.Containers[0].Image, status.Image)
	assert.Equal(t, []v1alpha1.CRDStatus{{Name: "widgets." + c.group, Origin: v1alpha1.CRDFromSource}}, status.CRDs)
	for _, ref := range []string{"namespaces/" + c.name, c.crdRef()} {
		assert.Empty(t, kubetest.Get[metav1.PartialObjectMetadata](t, "", ref).OwnerReferences, ref)
	}
	mine := "app.kubernetes.io/instance=" + c.name
	assert.Empty(t, kubetest.List[rbacv1.ClusterRole](t, "", "clusterroles", mine+",app.kubernetes.io/component=worker"), "rights of a finished Job")
	kubetest.RequireQuiet(t, "", c.ref(), c.name, "davit-system")
	kubetest.Kubectl(t, "label", "namespace", c.name, "pod-security.kubernetes.io/enforce=restricted")

	t.Log("a CRD change that would strand objects holds the new operator back")
	running := c.deployment()
	events := since()
	c.putSource(c.crd(`"name": "v1"`, `"name": "v2"`))
	assert.Contains(t, c.await(v1alpha1.ReasonIncompatibleCRD), "no CRD was written")
	c.apply(with("clusterRole: edit", "env: [{name: RELEASE, value: two}]")...)
	c.awaitMessage(v1alpha1.ReasonIncompatibleCRD, "CRD widgets."+c.group+" would drop version v1")
	assert.Equal(t, "first", c.crdDescription())
	assert.Equal(t, running.Generation, c.deployment().Generation)
	assert.NotContains(t, c.story(events()), "update customresourcedefinitions")

	t.Log("an edited ConfigMap is an upgrade: CRDs, then rights, then the Deployment")
	events = since()
	c.putSource(c.crd("first", "second"))
	c.await(v1alpha1.ReasonReady)
	c.requireOrder(events(), []string{"update customresourcedefinitions"}, []string{"create clusterrolebindings"}, []string{"update deployments"})
	assert.Equal(t, "second", c.crdDescription())
	assert.Equal(t, running.UID, c.deployment().UID)
	var bound []string
	for _, binding := range kubetest.List[rbacv1.ClusterRoleBinding](t, "", "clusterrolebindings", mine) {
		bound = append(bound, binding.RoleRef.Name)
	}
	assert.Contains(t, bound, "edit")
	assert.NotContains(t, bound, "view")
	kubetest.RequireQuiet(t, "", c.ref(), c.name, "davit-system")

	t.Log("a variable that is put before one that refers to it ends up there")
	c.apply(with("clusterRole: edit", "env: [{name: NUMBER, value: three}, {name: RELEASE, value: $(NUMBER)}]")...)
	c.await(v1alpha1.ReasonReady)
	assert.Equal(t, []corev1.EnvVar{{Name: "NUMBER", Value: "three"}, {Name: "RELEASE", Value: "$(NUMBER)"}},
		c.deployment().Spec.Template.Spec.Containers[0].Env[1:])

	t.Log("the uninstall goes in order")
	events = since()
	c.delete()
	c.awaitGone()
	c.requireOrder(events(),
		[]string{"delete widgets"}, []string{"served widgets"}, []string{"delete deployments"},
		[]string{"delete rolebindings", "delete clusterrolebindings"}, []string{"delete roles", "delete clusterroles"},
		[]string{"delete serviceaccounts"}, []string{"delete customresourcedefinitions"})
	c.requireOrder(events(), []string{"ended pods"}, []string{"delete rolebindings", "delete clusterrolebindings"})
	kubetest.AwaitGone(t, "", c.crdRef())
	assert.True(t, c.has("", "namespaces/"+c.name))
}

// awaitMessage waits for a reason with the worker's own words, which come by another way than its exit code.
func (c operatorCase) awaitMessage(reason v1alpha1.Reason, words string) {
	c.Helper()
	kubetest.AwaitMessage(c, "", c.ref(), reason, words)
}

func TestOperatorSources(t *testing.T) {
	c := newOperatorCase(t)
	c.apply()
	assert.Contains(t, c.await(v1alpha1.ReasonSourceUnavailable), "create configmap "+c.name)

	c.putSource(c.crd() + "\n---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: extra}}")
	c.awaitMessage(v1alpha1.ReasonInvalidCRD, "crds[0], crds.yaml:6: document 2 (ServiceAccount extra) is not a CRD")
	c.putSource(c.crd(`"type": "object"`, `"type": "thing"`))
	c.awaitMessage(v1alpha1.ReasonInvalidCRD, `Unsupported value: "thing"`)
	assert.False(t, c.has("", "namespaces/"+c.name))

	// Client-side apply could not store this one.
	large := strings.Repeat("x", 300<<10)
	patch, err := json.Marshal([]map[string]string{{"inline": c.crd("first", large)}})
	require.NoError(t, err)
	_, err = kubetest.Try(`{"spec":{"crds":`+string(patch)+`}}`, "patch", c.ref(), "--type=merge", "--patch-file=/dev/stdin")
	require.NoError(t, err)
	c.await(v1alpha1.ReasonReady)
	assert.Len(t, c.crdDescription(), len(large))
}

func TestOperatorDownloadsItsCRDs(t *testing.T) {
	host := os.Getenv("NODE_IP")
	if host == "" {
		t.Skip("NODE_IP does not name an address of this machine that pods can reach")
	}
	c := newOperatorCase(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, c.crd()) }))
	require.NoError(t, server.Listener.Close())
	var err error
	server.Listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	server.Start()
	defer server.Close()

	sum := crds.Digest([]byte(c.crd()))
	c.apply(fmt.Sprintf("crds: [{url: %q, sha256: %s}]", server.URL, strings.Repeat("a", 64)))
	c.awaitMessage(v1alpha1.ReasonChecksumMismatch, "has the sha256 "+sum)
	c.apply(fmt.Sprintf("crds: [{url: %q, sha256: %q}]", server.URL, sum))
	c.await(v1alpha1.ReasonReady)
	assert.Equal(t, "first", c.crdDescription())
}

func TestOperatorLeavesOthersObjectsAlone(t *testing.T) {
	c := newOperatorCase(t)
	kubetest.Kubectl(t, "create", "namespace", c.name)
	kubetest.Kubectl(t, "create", "serviceaccount", "-n", c.name, c.name)
	c.putSource(c.crd())
	c.apply(operatorDeleteAll)
	c.awaitMessage(v1alpha1.ReasonConflict, "ServiceAccount "+c.name+"/"+c.name+" exists already")
	assert.False(t, c.has("", c.crdRef()))

	c.delete()
	c.awaitGone()
	assert.Empty(t, kubetest.Get[metav1.PartialObjectMetadata](t, c.name, "serviceaccounts/"+c.name).OwnerReferences)

	t.Log("the command in the message adopts it")
	c.apply()
	c.awaitMessage(v1alpha1.ReasonConflict, "to adopt it: kubectl ")
	_, command, _ := strings.Cut(c.await(v1alpha1.ReasonConflict), "to adopt it: kubectl ")
	command, _, _ = strings.Cut(command, ")")
	kubetest.Kubectl(t, strings.Fields(command)...)
	c.await(v1alpha1.ReasonReady)
}

// ROLLOUTS_MANAGER_SOURCE is a checkout of argoproj-labs/argo-rollouts-manager, and
// ROLLOUTS_MANAGER_IMAGE has its manager as the entrypoint.
func TestOperatorOfAThirdParty(t *testing.T) {
	source, image := os.Getenv("ROLLOUTS_MANAGER_SOURCE"), os.Getenv("ROLLOUTS_MANAGER_IMAGE")
	if source == "" || image == "" {
		t.Skip("ROLLOUTS_MANAGER_SOURCE and ROLLOUTS_MANAGER_IMAGE are not both set")
	}
	c := newOperatorCase(t)
	files, err := filepath.Glob(filepath.Join(source, "config/crd/bases/*.yaml"))
	require.NoError(t, err)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		_, err = packer.Write(append(text, "\n---\n"...))
		require.NoError(t, err)
	}
	require.NoError(t, packer.Close())
	_, err = kubetest.Try(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, binaryData: {crds.yaml.gz: %s}}",
		c.name, base64.StdEncoding.EncodeToString(packed.Bytes())), "create", "-n", "davit-system", "-f", "-")
	require.NoError(t, err)

	var role rbacv1.ClusterRole
	text, err := os.ReadFile(filepath.Join(source, "config/rbac/role.yaml"))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &role))
	rules, err := json.Marshal(role.Rules)
	require.NoError(t, err)
	kubetest.Apply(t, "", fmt.Sprintf(`
apiVersion: davit.dev/v1alpha1
kind: OperatorInstall
metadata: {name: %[1]s}
spec:
  namespace: %[1]s
  image: %[2]s
  args: [--leader-elect]
  env: [{name: NAMESPACE_SCOPED_ARGO_ROLLOUTS, value: "true"}]
  probes: {port: 8081, livenessPath: /healthz, readinessPath: /readyz}
  clusterRules: %[3]s
  crds: [{configMapRef: {name: %[1]s}}]
  %[4]s`, c.name, image, rules, operatorDeleteAll))
	kubetest.Kubectl(t, "wait", "--for=condition=Ready", "--timeout="+kubetest.Patience.String(), c.ref())
	assert.Len(t, c.status().CRDs, len(files))
	kubetest.RequireQuiet(t, "", c.ref(), c.name, "davit-system")

	kubetest.Apply(t, c.name, "{apiVersion: argoproj.io/v1alpha1, kind: RolloutManager, metadata: {name: theirs}, spec: {namespaceScoped: true}}")
	kubetest.Eventually(t, func() error {
		_, err := kubetest.Find[metav1.PartialObjectMetadata](c.name, "deployments.apps/argo-rollouts")
		return err
	})

	c.delete()
	c.awaitGone()
	kubetest.AwaitGone(t, c.name, "deployments.apps/argo-rollouts")
	kubetest.AwaitGone(t, "", "customresourcedefinitions/rolloutmanagers.argoproj.io")
}
