//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// webhookRelease runs the test operator with a webhook. CASE stands for the test's own name.
// Its pod turns ready only once that is registered.
const webhookRelease = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: CASE}
webhooks:
  - name: widgets.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {caBundle: Cg==, service: {namespace: CASE, name: CASE}}
    rules: [{apiGroups: [CASE.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}]
---
{apiVersion: CASE.example.com/v1, kind: Widget, metadata: {name: one}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: CASE-operator}
spec:
  replicas: 1
  revisionHistoryLimit: 2
  selector: {matchLabels: {app: op}}
  template:
    metadata: {labels: {app: op}}
    spec:
      serviceAccountName: CASE
      containers:
        - name: operator
          image: operator
          args: [CASE.example.com]
          env: [{name: WEBHOOK, value: CASE}, {name: KUBERNETES_NAMESPACE, value: CASE}]
          readinessProbe: {httpGet: {path: /ready, port: 8086}, periodSeconds: 1}
---
{apiVersion: v1, kind: Service, metadata: {name: CASE}, spec: {selector: {app: op}, ports: [{port: 443, targetPort: 9443}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: CASE}, stringData: {tls.crt: stand-in}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: CASE}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: CASE}
rules:
  - {apiGroups: [CASE.example.com], resources: [widgets], verbs: [list, update]}
  - {apiGroups: ["", admissionregistration.k8s.io], resources: [secrets, validatingwebhookconfigurations], resourceNames: [CASE], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: CASE}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: CASE}
subjects: [{kind: ServiceAccount, namespace: CASE, name: CASE}]
---
{apiVersion: v1, kind: Pod, metadata: {name: smoke, annotations: {helm.sh/hook: test}}}
---
`

// applyRelease creates or changes an install of webhookRelease. An empty image is the test operator's.
func (c operatorCase) applyRelease(image string, more ...string) {
	c.Helper()
	c.putSource(strings.ReplaceAll(webhookRelease, "CASE", c.name) + c.crd())
	kubetest.Apply(c, "", fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: %s},
 spec: {namespace: %[1]s, manifests: [{configMapRef: {name: %[1]s}}], images: [{name: operator, newName: %q}], %s}}`,
		c.name, cmp.Or(image, kubetest.OperatorImage()), strings.Join(more, ", ")))
}

func (c operatorCase) awaitRunAfter(earlier int32) {
	c.Helper()
	kubetest.Eventually(c, func() error {
		if run := c.status().Install; run.Number <= earlier || run.Result != v1alpha1.RunSucceeded {
			return fmt.Errorf("run %d is %s", run.Number, run.Result)
		}
		return nil
	})
	c.await(v1alpha1.ReasonReady)
}

func (c operatorCase) requireWebhookAnswers() {
	c.Helper()
	kubetest.Eventually(c, func() error {
		_, err := kubetest.Try("{apiVersion: "+c.group+"/v1, kind: Widget, metadata: {name: forbidden}}", "create", "-n", c.name, "-f", "-")
		if err == nil || !strings.Contains(err.Error(), "denied the request") {
			return fmt.Errorf("the webhook did not refuse: %w", err)
		}
		return nil
	})
}

// TestOperatorReleaseLife is not parallel, since RequireQuiet sees the writes for all cluster-scoped parents.
func TestOperatorReleaseLife(t *testing.T) {
	c, audit := newOperatorCase(t), kubetest.Audit(t)
	c.applyRelease("", operatorDeleteAll)
	assert.Contains(t, c.await(v1alpha1.ReasonReady), "Pod smoke (test)")
	c.requireWebhookAnswers()
	c.requireOrder(slices.DeleteFunc(audit(), func(e kubetest.Event) bool { return strings.Contains(e.RequestURI, "dryRun") }),
		[]string{"create customresourcedefinitions"}, []string{"create secrets", "create clusterrolebindings"},
		[]string{"create deployments"}, []string{"create validatingwebhookconfigurations"}, []string{"create widgets"})
	kubetest.RequireQuiet(t, "", c.ref(), c.name)

	for _, damage := range [][]string{{"scale", "--replicas=0"}, {"delete"}} {
		run := c.status().Install.Number
		kubetest.Kubectl(t, append(damage, "-n", c.name, c.deploymentRef())...)
		c.awaitRunAfter(run)
		assert.EqualValues(t, 1, c.deployment().Status.ReadyReplicas)
	}
	run := c.status().Install.Number
	kubetest.Kubectl(t, "annotate", c.ref(), "davit.dev/run=again")
	c.awaitRunAfter(run)
	c.requireWebhookAnswers()
	assert.Contains(t, string(kubetest.Get[corev1.Secret](t, c.name, "secrets/"+c.name).Data["tls.crt"]), "BEGIN CERTIFICATE")

	seen := len(audit())
	c.delete()
	c.awaitGone()
	c.requireOrder(audit()[seen:], []string{"delete widgets"}, []string{"served widgets"}, []string{"delete validatingwebhookconfigurations"},
		[]string{"delete deployments"}, []string{"ended pods"}, []string{"delete clusterrolebindings"}, []string{"delete customresourcedefinitions"})
	assert.True(t, c.has("", "namespaces/"+c.name))
	assert.False(t, c.has("davit-system", "configmaps/"+c.name+"-release-record"))
}

func TestOperatorReleaseNamesAControllerThatKeepsEditingIt(t *testing.T) {
	t.Parallel()
	c := newOperatorCase(t)
	c.applyRelease("", operatorDeleteAll)
	c.await(v1alpha1.ReasonReady)
	first := c.status().Install.Number
	kubetest.Eventually(t, func() error {
		kubetest.Kubectl(t, "-n", c.name, "patch", c.deploymentRef(), "--field-manager=tuner", "-p", `{"spec":{"revisionHistoryLimit":3}}`)
		return kubetest.Get[kubetest.Parent](t, "", c.ref()).Shows(v1alpha1.ReasonRepairUndone)
	})
	assert.Contains(t, c.await(v1alpha1.ReasonRepairUndone), "was changed by tuner after")
	assert.Equal(t, first+3, c.status().Install.Number)

	kubetest.Kubectl(t, "annotate", c.ref(), "davit.dev/run=the-controller-is-stopped")
	c.awaitRunAfter(first + 3)
	assert.EqualValues(t, 2, *c.deployment().Spec.RevisionHistoryLimit)
	c.delete()
	c.awaitGone()
}

func TestOperatorReleaseWithABadImageAndADependent(t *testing.T) {
	t.Parallel()
	c, dependent := newOperatorCase(t), newOperatorCase(t)
	dependent.putSource(dependent.crd())
	dependent.apply("dependsOn: [" + c.name + "]")
	dependent.await(v1alpha1.ReasonDependencyNotReady)
	c.applyRelease("")
	dependent.await(v1alpha1.ReasonReady)

	c.applyRelease("absent.invalid/operator")
	c.await(v1alpha1.ReasonRolloutFailed)
	c.requireWebhookAnswers()

	c.delete()
	require.Contains(t, c.await(v1alpha1.ReasonDependentsRemain), dependent.name)
	dependent.delete()
	c.awaitGone()
	assert.False(t, c.has(c.name, c.deploymentRef()))
	assert.False(t, c.has("", "validatingwebhookconfigurations/"+c.name))
	assert.True(t, c.has(c.name, c.widgetRef()), "custom resources are retained by default")
}
