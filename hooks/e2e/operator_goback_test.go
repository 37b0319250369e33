//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// workloadWith is a Deployment or a StatefulSet, and the ConfigMap that its pod needs.
func workloadWith(kind, image, config string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: CASE-operator}, spec: {selector: {matchLabels: {app: %[1]s}},
 template: {metadata: {labels: {app: %[1]s}}, spec: {terminationGracePeriodSeconds: 0,
 containers: [{name: op, image: %q, command: [sleep, "86400"], envFrom: [{configMapRef: {name: %s}}]}]}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[3]s}}`, kind, image, config)
}

func TestOperatorGoesBackFromABadUpgrade(t *testing.T) {
	t.Parallel()
	c := newOperatorCase(t)
	release := func(image, config string) []string {
		return []string{workloadWith("Deployment", image, config), workloadWith("StatefulSet", image, config)}
	}
	good, bad := release(kubetest.BusyboxImage(), "first"), release("absent.invalid/operator", "second")
	c.applyManifests(good...)
	c.await(v1alpha1.ReasonReady)

	c.applyManifests(bad...)
	c.awaitMessage(v1alpha1.ReasonRolloutFailed, "stay until it has rolled out: ConfigMap "+c.name+"/first")
	assert.True(t, c.has(c.name, "configmaps/first"))

	t.Log("While it is suspended, a change by hand stays.")
	c.applyManifestsWith("suspend: true", bad...)
	c.await(v1alpha1.ReasonSuspended)
	run := c.status().Install.Number
	kubetest.Kubectl(t, "-n", c.name, "rollout", "undo", c.deploymentRef())
	kubetest.Kubectl(t, "-n", c.name, "rollout", "status", c.deploymentRef())
	c.await(v1alpha1.ReasonSuspended)
	assert.Equal(t, kubetest.BusyboxImage(), c.deployment().Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t, run, c.status().Install.Number)

	c.applyManifests(good...)
	c.awaitRunAfter(run)
	assert.False(t, c.has(c.name, "configmaps/second"))
}

func TestOperatorPrunesAfterASlowRollout(t *testing.T) {
	t.Parallel()
	c := newOperatorCase(t)
	c.applyManifests(workloadWith("Deployment", kubetest.BusyboxImage(), "first"))
	c.await(v1alpha1.ReasonReady)
	needsMore, _, _ := strings.Cut(workloadWith("Deployment", kubetest.BusyboxImage(), "late"), "---")
	c.applyManifests(needsMore)
	c.awaitMessage(v1alpha1.ReasonProgressing, "stay until it has rolled out")
	kubetest.Kubectl(t, "-n", c.name, "create", "configmap", "late")
	c.await(v1alpha1.ReasonReady)
	assert.False(t, c.has(c.name, "configmaps/first"))
}

func TestOperatorChartLife(t *testing.T) {
	t.Parallel()
	host := os.Getenv("NODE_IP")
	if host == "" {
		t.Skip("NODE_IP does not name an address of this machine that pods can reach")
	}
	c, repository := newOperatorCase(t), newChartRepository(t, host)
	hook := func(name, event, exit string) string {
		return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: %s}}, spec: {backoffLimit: 0,
 template: {spec: {restartPolicy: Never, containers: [{name: a, image: %q, command: [sh, -c, "exit %s"]}]}}}}`, name, event, kubetest.BusyboxImage(), exit)
	}
	repository.publish("1.0.0", map[string]string{
		"templates/all.yaml": strings.ReplaceAll(webhookRelease, "CASE", c.name) + hook("migrate", "pre-upgrade", "{{ .Values.exit }}") +
			"\n---\n" + hook("guard", "pre-delete", "1"),
		"crds/widgets.json": c.crd(),
	})
	apply := func(more string) {
		kubetest.Apply(t, "", fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: %s}, spec: {namespace: %[1]s,
 chart: {repository: %q, name: shop, version: 1.0.0, valuesFrom: [{configMapRef: {name: %[1]s}, key: crds.yaml}]},
 images: [{name: operator, newName: %[3]q}], %s}}`, c.name, repository.url, kubetest.OperatorImage(), more))
	}
	c.putSource("exit: 0")
	apply(operatorDeleteAll)
	assert.Contains(t, c.await(v1alpha1.ReasonReady), "revision 1 of the Helm release")
	c.requireWebhookAnswers()

	run := c.status().Install.Number
	kubetest.Kubectl(t, "-n", c.name, "delete", c.deploymentRef())
	c.awaitRunAfter(run)
	c.requireWebhookAnswers()
	assert.False(t, c.has(c.name, "jobs.batch/migrate"), "a repair runs no hook")
	assert.Equal(t, "deployed", helmHistory(t, c.name))

	c.putSource("exit: 1")
	c.awaitMessage(v1alpha1.ReasonHookFailed, "Job "+c.name+"/migrate has failed")
	c.putSource("exit: 0")
	c.await(v1alpha1.ReasonReady)
	assert.Equal(t, "superseded failed deployed", helmHistory(t, c.name))

	c.delete()
	c.awaitMessage(v1alpha1.ReasonHookFailed, "Job "+c.name+"/guard has failed")
	assert.True(t, c.has(c.name, c.deploymentRef()))
	assert.False(t, c.has(c.name, c.widgetRef()), "the custom resources are drained first")
	kubetest.Kubectl(t, "patch", c.ref(), "--type=merge", "-p", `{"spec": {"uninstall": {"skipHooks": true}}}`)
	c.awaitGone()
	assert.False(t, c.has(c.name, c.deploymentRef()) || c.has("", c.crdRef()))
	assert.Empty(t, kubetest.Kubectl(t, "-n", c.name, "get", "secrets", "-l", "owner=helm", "-o", "name"))
}
