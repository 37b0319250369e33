//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// sleeper is an operator that does nothing, behind a Service at which nothing listens.
var sleeper = `
{apiVersion: v1, kind: Service, metadata: {name: op}, spec: {selector: {app: op}, ports: [{port: 443}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: CASE-operator}, spec: {selector: {matchLabels: {app: op}}, template: {metadata: {labels: {app: op}},
 spec: {terminationGracePeriodSeconds: 0, containers: [{name: op, image: "` + kubetest.BusyboxImage() + `", command: [sleep, "86400"]}]}}}}`

// deadWebhook fails closed. The selector, if any, ends with a comma.
func deadWebhook(selector, group, resource, operation string) string {
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: CASE}, webhooks: [{
		name: CASE.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 2, clientConfig: {service: {namespace: CASE, name: op}}, %s
		rules: [{apiGroups: [%q], apiVersions: [v1], resources: [%s], operations: [%s]}]}]}`, selector, group, resource, operation)
}

func inNamespace(name string) string {
	return "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + name + "}},"
}

// applyManifests creates or changes an install of some documents, in which CASE stands for the test's own name.
func (c operatorCase) applyManifests(documents ...string) {
	c.Helper()
	c.applyManifestsWith("", documents...)
}

func (c operatorCase) applyManifestsWith(spec string, documents ...string) {
	c.Helper()
	text := strings.NewReplacer("CASE", c.name, "\t", " ").Replace(strings.Join(documents, "\n---\n"))
	kubetest.Apply(c, "", fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: %s},
		spec: {namespace: %[1]s, manifests: [{inline: %q}], %s}}`, c.name, text, spec))
}

func (c operatorCase) webhookRef() string { return "validatingwebhookconfigurations/" + c.name }

// newLockoutCase removes its webhook also if the test fails, since other tests need pods.
func newLockoutCase(t *testing.T) operatorCase {
	t.Helper()
	c := newOperatorCase(t)
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "--ignore-not-found", c.webhookRef()) })
	return c
}

// TestOperatorLockout stops all Jobs in davit's namespace for a while, and so is not parallel.
func TestOperatorLockout(t *testing.T) {
	runLocally := func(c operatorCase, message string) {
		c.Helper()
		assert.Contains(c, message, c.name+".example.com of ValidatingWebhookConfiguration "+c.name)
		assert.NotContains(c, message, "adopt")
		require.Contains(c, message, "davit run --local "+c.ref())
		out, err := installDavit("", "run", "--local", c.ref(), "--timeout=4m")
		require.NoError(c, err, out)
		assert.False(c, c.has("", c.webhookRef()))
	}
	t.Run("going back, when no pod can be created", func(t *testing.T) {
		c := newLockoutCase(t)
		c.applyManifests(sleeper, deadWebhook(inNamespace("davit-system"), "", "pods", "CREATE"))
		c.await(v1alpha1.ReasonReady)
		c.applyManifests(sleeper)
		runLocally(c, c.await(v1alpha1.ReasonPodNotStarted))
		c.await(v1alpha1.ReasonReady)
		kubetest.RequireQuiet(t, "", c.ref(), c.name)
		require.NoError(t, noBindingOfARun(t, c.name))
	})
	t.Run("uninstalling, when no role can be created", func(t *testing.T) {
		c := newLockoutCase(t)
		c.applyManifests(sleeper, deadWebhook("", rbacv1.GroupName, "clusterroles", "CREATE"))
		c.await(v1alpha1.ReasonReady)
		c.delete()
		runLocally(c, c.await(v1alpha1.ReasonChildMissing))
		assert.False(t, c.has("", c.ref()))
		assert.False(t, c.has(c.name, c.deploymentRef()))
	})
}

func TestOperatorGetsPastItsOwnDeadWebhook(t *testing.T) {
	t.Parallel()
	t.Run("that refuses its own pods", func(t *testing.T) {
		t.Parallel()
		c, webhook := newLockoutCase(t), deadWebhook(inNamespace("CASE"), "", "pods", "CREATE")
		c.applyManifests(sleeper, webhook)
		c.await(v1alpha1.ReasonReady)
		c.applyManifests(strings.Replace(sleeper, "86400", "86401", 1), webhook)
		c.await(v1alpha1.ReasonReady)
		assert.Equal(t, "Fail", kubetest.Kubectl(t, "get", c.webhookRef(), "-o", "jsonpath={.webhooks[0].failurePolicy}"), "it is closed again")

		t.Log("A run that fails closes it too.")
		neverEstablished := c.crd(`"plural": "widgets"`, `"plural": "widgets", "shortNames": ["widgets2"]`)
		kubetest.Apply(t, "", strings.NewReplacer(`"widgets"`, `"widgets2"`, "widgets.", "widgets2.", `"Widget"`, `"Widget2"`).Replace(c.crd()))
		t.Cleanup(func() { kubetest.Kubectl(t, "delete", "crd/widgets2."+c.group) })
		c.applyManifests(strings.Replace(sleeper, "86400", "86402", 1), webhook, neverEstablished)
		c.await(v1alpha1.ReasonCRDNotEstablished)
		kubetest.Kubectl(t, "wait", c.webhookRef(), "--for=jsonpath={.webhooks[0].failurePolicy}=Fail", "--timeout=240s")
	})
	t.Run("that refuses the deletion of its custom resources", func(t *testing.T) {
		t.Parallel()
		c := newLockoutCase(t)
		c.applyManifestsWith(operatorDeleteAll, sleeper, c.crd(), "{apiVersion: CASE.example.com/v1, kind: Widget, metadata: {name: one}}",
			deadWebhook("", c.group, "widgets", "DELETE"))
		c.await(v1alpha1.ReasonReady)
		c.delete()
		c.awaitGone()
		kubetest.AwaitGone(t, "", c.crdRef())
	})
}
