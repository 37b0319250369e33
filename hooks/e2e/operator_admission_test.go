//go:build cluster

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

func operatorInstall(name, spec string) string {
	return fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: %s}, spec: {namespace: shop, image: shop%s}}", name, spec)
}

func createOperatorInstall(t *testing.T, spec string) (ref string) {
	t.Helper()
	name := "op-" + rand.String(6)
	ref = "operatorinstalls.davit.dev/" + name
	// With no such source, it would install nothing even where Metacontroller runs.
	kubetest.Apply(t, "", operatorInstall(name, ", crds: [{configMapRef: {name: absent}}]"+spec))
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "--wait=false", ref) })
	return ref
}

func TestOperatorSpecIsCheckedAtApply(t *testing.T) {
	sum := strings.Repeat("a", 64)
	for spec, refusal := range map[string]string{
		"clusterMode: true, clusterRole: 'system:view'":                 "",
		"clusterRules: [{nonResourceURLs: [/metrics], verbs: [get]}]":   "",
		"registryHost: 'registry.example.com:5000/team', rules: []":     "",
		"crds: [{url: 'https://example.com/a?b', sha256: " + sum + "}]": "",

		"clusterMode: true":                                                   "clusterMode needs clusterRole or clusterRules",
		"clusterMode: true, clusterRules: []":                                 "clusterMode needs clusterRole or clusterRules",
		"clusterMode: true, clusterRole: view, rules: []":                     "clusterMode creates no Role",
		"rules: [{resources: [pods], verbs: [get]}]":                          "a rule needs apiGroups and resources",
		"rules: [{nonResourceURLs: [/metrics], verbs: [get]}]":                "nonResourceURLs belong in clusterRules",
		"registryHost: 'https://docker.io'":                                   "with no scheme",
		"namePrefix: Shop":                                                    "spec.namePrefix",
		"ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]":    "list each port number once",
		"ports: [{name: a, containerPort: 1}, {name: a, containerPort: 2}]":   "a name of its own",
		"probes: {port: 8086, livenessPath: live}":                            "spec.probes.livenessPath",
		"uninstall: {crds: delete}":                                           "spec.uninstall.crds",
		"crds: [{}]":                                                          "exactly one of inline, configMapRef and url",
		"crds: [{inline: a, configMapRef: {name: a}}]":                        "exactly one of inline, configMapRef and url",
		"crds: [{url: 'https://example.com/a'}]":                              "url and sha256 go together",
		"crds: [{url: 'https://me:pass@example.com/a', sha256: " + sum + "}]": "no user name or password",
	} {
		_, err := kubetest.Try(operatorInstall("shop", ", "+spec), "create", "--dry-run=server", "-f", "-")
		if refusal == "" {
			assert.NoError(t, err, spec)
		} else {
			assert.ErrorContains(t, err, refusal, spec)
		}
	}
}

func TestOperatorHasOneOfAChartManifestsAndAnImage(t *testing.T) {
	const manifests = "manifests: [{inline: a}]"
	const chart = "chart: {repository: 'oci://example.com/charts', name: a, version: v1.2.3"
	for spec, refusal := range map[string]string{
		manifests + ", adopt: true, dependsOn: [a], uninstall: {order: [Widget]}": "",

		chart + "}, suspend: true, images: [{name: a, newTag: b}]":                "",
		chart + ", values: {a: {b: null}}, valuesFrom: [{secretRef: {name: a}}]}": "",

		chart + "}, " + manifests:                        "exactly one of chart, manifests and image",
		chart + "}, crds: [{inline: a}]":                 "a chart brings its own CRDs",
		chart + ", valuesFrom: [{key: a}]}":              "exactly one of configMapRef and secretRef",
		strings.Replace(chart, "v1.2.3", "1.x", 1) + "}": "not a range",
		strings.Replace(chart, "oci://", "", 1) + "}":    "must be an oci://, https:// or http:// URL",
		"adopt: true":                       "exactly one of chart, manifests and image",
		manifests + ", image: a":            "exactly one of chart, manifests and image",
		manifests + ", replicas: 2":         "change manifests with patches and images",
		manifests + ", crds: [{inline: a}]": "list the CRDs' sources there too",
		manifests + ", images: [{name: a}]": "at least one of newName, newTag and digest",
		manifests + ", verifyEvery: 10s":    "at least a minute",
		"image: a, patches: [{patch: a}]":   "need manifests",
	} {
		text := "{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop}, spec: {namespace: shop, " + spec + "}}"
		_, err := kubetest.Try(text, "create", "--dry-run=server", "-f", "-")
		if refusal == "" {
			assert.NoError(t, err, spec)
		} else {
			assert.ErrorContains(t, err, refusal, spec)
		}
	}
}

func TestOperatorNamesAreImmutable(t *testing.T) {
	plain, prefixed := createOperatorInstall(t, ""), createOperatorInstall(t, ", namePrefix: one")
	for _, change := range [][3]string{
		{plain, "namespace", `"other"`}, {plain, "namePrefix", `"one"`}, {prefixed, "namePrefix", `"two"`}, {prefixed, "namePrefix", "null"},
	} {
		_, err := kubetest.Try("", "patch", change[0], "--type=merge", "-p", fmt.Sprintf(`{"spec":{%q:%s}}`, change[1], change[2]))
		assert.ErrorContains(t, err, change[1]+" is immutable")
	}
}

func TestOperatorInstallNeedsEscalateAndBind(t *testing.T) {
	ref := createOperatorInstall(t, "")
	userWith := func(verbs string) (as string) {
		name := "op-" + rand.String(6)
		kubetest.Apply(t, "", fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [
  {apiGroups: [davit.dev], resources: [operatorinstalls], verbs: ["*"]},
  {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [%[2]s]}]}`, name, verbs))
		kubetest.Kubectl(t, "create", "clusterrolebinding", name, "--clusterrole="+name, "--user="+name)
		t.Cleanup(func() { kubetest.Kubectl(t, "delete", "clusterrole,clusterrolebinding", name) })
		// What is no change of the spec passes, as a finalizer must.
		kubetest.Eventually(t, func() error {
			_, err := kubetest.Try("", "annotate", "--as="+name, "--overwrite", ref, "example.com/by="+name)
			return err
		})
		return "--as=" + name
	}
	write := func(as string) (create, change error) {
		_, create = kubetest.Try(operatorInstall("shop", ""), "create", as, "--dry-run=server", "-f", "-")
		_, change = kubetest.Try("", "patch", as, "--dry-run=server", ref, "--type=merge", "-p", `{"spec":{"clusterRole":"cluster-admin"}}`)
		return create, change
	}

	for _, verbs := range []string{"get", "escalate", "bind"} {
		as := userWith(verbs)
		// The policy takes a moment to apply after it is created.
		kubetest.Eventually(t, func() error {
			if create, _ := write(as); create == nil {
				return fmt.Errorf("a user who may only %s cluster roles is admitted", verbs)
			}
			return nil
		})
		create, change := write(as)
		require.ErrorContains(t, create, "ValidatingAdmissionPolicy")
		require.ErrorContains(t, change, "ValidatingAdmissionPolicy")
	}
	create, change := write(userWith("escalate, bind"))
	require.NoError(t, create)
	require.NoError(t, change)

	roles := kubetest.Kubectl(t, "get", "clusterroles", "view", "edit", "admin", "-o", "jsonpath={..resources}")
	assert.NotContains(t, roles, "operatorinstalls")
}
