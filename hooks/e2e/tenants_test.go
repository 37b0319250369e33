//go:build cluster

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/kinds"
)

var tenantSpecs = map[string]string{
	"Bucket":         `endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}},`,
	"RolloutManager": "",
	"ArgoCDExport":   "",
	"ArgoCDRestore":  "from: {exportName: nightly},",
}

// tenantCreate asks, as a user, whether a parent would be admitted.
func tenantCreate(user, namespace, kind, spec string) error {
	_, err := kubetest.Try(fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: %s, metadata: {name: cluster}, spec: {%s}}", kind, spec),
		"create", "--as="+user, "--namespace="+namespace, "--dry-run=server", "-f", "-")
	return err
}

func awaitRefusal(t *testing.T, want string, try func() error) {
	t.Helper()
	kubetest.Eventually(t, func() error {
		if err := try(); err == nil || !strings.Contains(err.Error(), want) {
			return errors.Join(fmt.Errorf("want a refusal with %q", want), err)
		}
		return nil
	})
}

func TestTheRightToWriteAKindGivesNothingByItself(t *testing.T) {
	namespace := kubetest.Namespace(t)
	const pods, secrets = `{apiGroups: [""], resources: [pods], verbs: [create]}`, `{apiGroups: [""], resources: [secrets], verbs: [get]}`
	for user, c := range map[string]struct{ rules, refusal string }{
		"kind-only": {"", "create pods"}, "with-pods": {pods, "get secrets"}, "with-secrets": {secrets, "create pods"}, "with-both": {pods + "," + secrets, ""},
		"with-one-secret": {pods + `,{apiGroups: [""], resources: [secrets], resourceNames: [minio], verbs: [get]}`, "get secrets"},
	} {
		kubetest.Apply(t, namespace, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s},
			rules: [{apiGroups: [davit.dev], resources: [buckets, rolloutmanagers, argocdexports, argocdrestores], verbs: ["*"]}, %s]}`, user, c.rules))
		kubetest.Kubectl(t, "-n", namespace, "create", "rolebinding", user, "--role="+user, "--user="+user)
		for kind, spec := range tenantSpecs {
			try := func() error { return tenantCreate(user, namespace, kind, spec) }
			if c.refusal == "" {
				kubetest.Eventually(t, try)
			} else {
				awaitRefusal(t, c.refusal, try)
			}
		}
	}

	kubetest.Apply(t, namespace, `{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: theirs}, spec: {}}`)
	patch := func(text string, flags ...string) error {
		_, err := kubetest.Try("", append([]string{"patch", "--as=kind-only", "-n", namespace, "argocdexports.davit.dev/theirs", "--type=merge", "-p", text}, flags...)...)
		return err
	}
	assert.ErrorContains(t, patch(`{"spec":{"image":"mine"}}`), "create pods", "someone else's parent cannot be steered")
	assert.ErrorContains(t, patch(`{"metadata":{"annotations":{"davit.dev/run":"1"}}}`), "create pods", "nor run again")
	assert.ErrorContains(t, patch(`{"status":{"run":null}}`, "--subresource=status"), "forbidden", "nor its status forged")
	assert.NoError(t, patch(`{"metadata":{"labels":{"team":"a"}}}`))
}

func TestANamespaceAdminStaysInTheNamespace(t *testing.T) {
	own, other := kubetest.Namespace(t), kubetest.Namespace(t)
	kubetest.Kubectl(t, "apply", "-f", "../../manifests/deploy/roles.yaml")
	kubetest.Kubectl(t, "-n", own, "create", "rolebinding", "tenant", "--clusterrole=admin", "--user=tenant")

	for kind, spec := range tenantSpecs {
		kubetest.Eventually(t, func() error { return tenantCreate("tenant", own, kind, spec) })
		assert.ErrorContains(t, tenantCreate("tenant", other, kind, spec), "forbidden", kind)
		for pod, refusal := range map[string]string{
			"hostNetwork: true":                                                                      "unknown field",
			"volumes: [{name: host, hostPath: {path: /}}]":                                           "unknown field",
			"securityContext: {privileged: true}":                                                    "unknown field",
			"securityContext: {runAsUser: 0}":                                                        "do not run as root",
			"securityContext: {seccompProfile: {type: Unconfined}}":                                  "RuntimeDefault or Localhost",
			"env: [{name: A, valueFrom: {secretKeyRef: {namespace: kube-system, name: a, key: a}}}]": "unknown field",
			"imagePullSecrets: [{name: kube-system/a}]":                                              "should match",
		} {
			assert.ErrorContains(t, tenantCreate("tenant", own, kind, spec+" pod: {"+pod+"}"), refusal, kind)
		}
	}
	for _, c := range [][3]string{
		{"RolloutManager", `extraRules: [{apiGroups: [""], resources: [resourcequotas], verbs: ["*"]}]`, "escalate and bind"},
		{"RolloutManager", "namespaceScoped: false", "ClusterRolloutManager"},
		{"RolloutManager", "namespace: kube-system", "unknown field"},
		{"Bucket", `endpoint: "http://minio:9000", credentials: {secretRef: {name: minio, namespace: kube-system}}`, "unknown field"},
		{"ArgoCDExport", "storage: {secretName: ../other/key}", "secretName"},
		{"ArgoCDRestore", "from: {exportName: other/nightly}", "exportName"},
		{"ClusterRolloutManager", "", "forbidden"},
		{"OperatorInstall", "namespace: a, image: a", "forbidden"},
		{"ArgoCDBootstrap", `repository: {url: "https://git.example.com/a.git"}`, "forbidden"},
	} {
		require.ErrorContains(t, tenantCreate("tenant", own, c[0], c[1]), c[2], c[1])
	}
}

func TestANamespacesUserListsItsKindsByCategory(t *testing.T) {
	namespace := kubetest.Namespace(t)
	kubetest.Kubectl(t, "apply", "-f", "../../manifests/deploy/roles.yaml")
	kubetest.Kubectl(t, "-n", namespace, "create", "rolebinding", "viewer", "--clusterrole=view", "--user=viewer")
	for kind, spec := range tenantSpecs {
		kubetest.Apply(t, namespace, fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: %s, metadata: {name: shop}, spec: {%s}}", kind, spec))
	}
	var listed string
	kubetest.Eventually(t, func() (err error) {
		listed, err = kubetest.Try("", "get", "davit-namespaced", "--as=viewer", "-n", namespace, "-o", "name")
		return err
	})
	assert.Len(t, strings.Fields(listed), len(tenantSpecs))
}

func TestTheOwnershipGuardCoversEveryKindOfChild(t *testing.T) {
	policy := kubetest.Get[admissionregistrationv1.ValidatingAdmissionPolicy](t, "", "validatingadmissionpolicies/davit-ownership")
	for _, controller := range kinds.All() {
		for _, child := range controller.Children {
			assert.True(t, slices.ContainsFunc(policy.Spec.MatchConstraints.ResourceRules, func(rule admissionregistrationv1.NamedRuleWithOperations) bool {
				return slices.Contains(rule.Resources, child.Plural) && slices.Contains(rule.APIGroups, child.Group())
			}), child.Plural)
		}
	}
}

// Under server-side apply, Metacontroller applies a child again from a cache that does not show its orphaning yet.
func TestAnOrphanGetsItsOwnerBackOnlyByAnAdoption(t *testing.T) {
	namespace := kubetest.Namespace(t)
	kubetest.Apply(t, namespace, "{apiVersion: v1, kind: ConfigMap, metadata: {name: orphan, labels: {controller-uid: u}}}")
	const owned = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "orphan", "labels": {"controller-uid": "u"},
		"ownerReferences": [{"apiVersion": "davit.dev/v1alpha1", "kind": "Bucket", "name": "a", "uid": "u"}]}}`
	kubetest.Eventually(t, func() error {
		if _, err := kubetest.Try(owned, "apply", "-n", namespace, "--server-side", "--dry-run=server", "-f", "-"); err == nil {
			return errors.New("the apply passes")
		}
		return nil
	})
	_, err := kubetest.Try(owned, "replace", "--raw", "/api/v1/namespaces/"+namespace+"/configmaps/orphan?dryRun=All", "-f", "-")
	require.NoError(t, err)
}
