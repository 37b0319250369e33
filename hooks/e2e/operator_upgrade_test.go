//go:build cluster

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

func service(name, spec string) string {
	return "{apiVersion: v1, kind: Service, metadata: {name: " + name + "}, spec: {" + spec + "}}"
}

func TestReleaseIsNotJudgedByItsEarlierQuota(t *testing.T) {
	r := newReleaseRun(t)
	quota := func(services int) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: own}, spec: {hard: {services: "%d"}}}`, services)
	}
	first, second := service("a", "ports: [{port: 80}]"), service("b", "ports: [{port: 80}]")
	r.apply(quota(1))
	r.kubectl("wait", "resourcequota/own", "--for=jsonpath={.status.used.services}=0")
	r.apply(quota(1), first)
	r.kubectl("wait", "resourcequota/own", "--for=jsonpath={.status.used.services}=1")

	code, log := r.try(quota(1), first, second)
	assert.Equal(t, operator.InvalidRelease.Code, code)
	assert.Contains(t, log, "exceeded quota: own")
	r.apply(first, second, quota(2))
	assert.Equal(t, "a b", r.get("services", ".items[*].metadata.name"))
}

func TestReleaseIsNotJudgedByItsEarlierPolicy(t *testing.T) {
	r := newReleaseRun(t)
	t.Cleanup(func() { r.kubectl("delete", "validatingadmissionpolicies,validatingadmissionpolicybindings", r.name) })
	policy := func(allowed string) string {
		return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NAME}, spec: {
			matchConstraints: {objectSelector: {matchLabels: {davit.dev/release: NAME}},
			resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]},
			validations: [{expression: "object.data.a == '` + allowed + `'"}]}}`
	}
	const binding = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NAME},
		spec: {policyName: NAME, validationActions: [Deny]}}`
	second := strings.Replace(releasedConfig, "first", "second", 1)
	r.apply(policy("first"), binding, releasedConfig)
	kubetest.Eventually(t, func() error {
		if _, err := kubetest.Try("", "-n", r.name, "patch", "configmap/settings", "--dry-run=server", "-p", `{"data": {"a": "x"}}`); err == nil {
			return fmt.Errorf("the policy is not in force")
		}
		return nil
	})
	code, log := r.try(policy("first"), binding, second)
	assert.Equal(t, operator.InvalidRelease.Code, code, log)
	r.apply(policy("second"), binding, second)
	assert.Equal(t, "second", r.get("configmap/settings", ".data.a"))
}

func TestReleaseMovesANodePort(t *testing.T) {
	r := newReleaseRun(t)
	// Kubernetes hands out the lowest node ports last.
	port := fmt.Sprint(30000 + rand.IntN(80))
	holding, plain := "type: NodePort, ports: [{port: 443, nodePort: "+port+"}]", "ports: [{port: 443}]"
	r.apply(service("old", holding))
	r.apply(service("renamed", holding))
	r.apply(service("another", holding), service("renamed", plain))
	assert.Equal(t, port, r.get("service/another", "..nodePort"))

	code, log := r.another().try(releasedConfig, strings.Replace(service("rival", holding), "rival", "rival, namespace: "+r.name, 1))
	assert.Equal(t, operator.InvalidRelease.Code, code)
	assert.Contains(t, log, r.text("a port or an address that Service NAME/another has"))
}

func TestReleaseDropsTheAccountThatItPrunes(t *testing.T) {
	r := newReleaseRun(t)
	r.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: op}}",
		strings.Replace(releasedDeployment, "spec: {containers", "spec: {serviceAccountName: op, containers", 1))
	r.apply(releasedDeployment)
	assert.Empty(t, r.get("serviceaccount/op", ".kind")+r.get("deployment/op", "..serviceAccountName"))
}

func TestReleasePrunesOnlyOnceItHasRolledOut(t *testing.T) {
	r := newReleaseRun(t)
	r.apply(releasedDeployment, releasedConfig)
	r.apply(strings.NewReplacer("replicas: 0", "replicas: 1", "spec: {containers", "spec: {serviceAccountName: absent, containers").Replace(releasedDeployment))
	assert.Equal(t, "ConfigMap", r.get("configmap/settings", ".kind"))
	r.apply(releasedDeployment)
	assert.Empty(t, r.get("configmap/settings", ".kind"))
}

func TestReleaseTakesHooksThatAreNoJobs(t *testing.T) {
	r := newReleaseRun(t)
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: op}}"
	hook := func(document string) string {
		return strings.Replace(document, "metadata: {", "metadata: {annotations: {helm.sh/hook: pre-install}, ", 1)
	}
	r.apply(hook(account), account, hook(releasedSecret))
	assert.Empty(t, r.get("serviceaccount/op", ".metadata.annotations"))

	key := r.get("secret/key", ".data")
	r.apply(account, hook(strings.Replace(releasedSecret, "hunter22", "rendered", 1)))
	r.apply(account)
	assert.Equal(t, key, r.get("secret/key", ".data"), "a key that the first install has generated is neither replaced nor pruned")
}

func TestReleaseWaitsForNoWebhookThatFailsOpen(t *testing.T) {
	r := newReleaseRun(t)
	t.Cleanup(func() { r.kubectl("delete", "validatingwebhookconfiguration", r.name) })
	r.apply(strings.Replace(releasedWebhook, "sideEffects", "failurePolicy: Ignore, sideEffects", 1))
}

// heldJob ends only when endJob says so, since the Job controller leaves it alone.
func heldJob(name, metadata, spec string) string {
	return "{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + ", " + metadata + "}, spec: {managedBy: example.com/test, " + spec +
		" template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"
}

// awaitJob returns once a Job exists that has not ended.
func (r *releaseRun) awaitJob(name string) {
	r.Helper()
	kubetest.Eventually(r, func() error {
		if state := r.get("job/"+name, ".kind}{.status.conditions"); state != "Job" {
			return fmt.Errorf("Job %s is not running: %q", name, state)
		}
		return nil
	})
}

func (r *releaseRun) endJob(name string, succeeds bool) {
	r.Helper()
	r.awaitJob(name)
	const when = `"2026-01-01T00:00:00Z"`
	status := `"failed": 1, "conditions": [{"type": "FailureTarget", "status": "True"}, {"type": "Failed", "status": "True", "message": "exit 1"}]`
	if succeeds {
		status = `"succeeded": 1, "completionTime": ` + when +
			`, "conditions": [{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]`
	}
	status = strings.ReplaceAll(status, `"status": "True"`, `"status": "True", "lastTransitionTime": `+when)
	r.kubectl("patch", "job/"+name, "--subresource=status", "--type=merge", "-p", `{"status": {"active": 0, "startTime": `+when+", "+status+"}}")
}

// meanwhile makes a run, and calls others while it is under way.
func meanwhile(run func() (int32, string), others func()) (code int32, log string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		code, log = run()
	}()
	others()
	<-done
	return code, log
}

func TestReleaseRunsAJobOnceAndCountsItsFailure(t *testing.T) {
	r := newReleaseRun(t)
	job := func(version string) string {
		return heldJob("setup", "labels: {version: "+version+"}", "ttlSecondsAfterFinished: 0,")
	}
	run := func() (int32, string) { return r.try(job("first")) }
	code, log := meanwhile(run, func() { r.endJob("setup", false) })
	assert.Equal(t, operator.JobFailed.Code, code, log)
	code, log = run()
	assert.Equal(t, operator.JobFailed.Code, code, "the TTL has not hidden the failure")
	assert.Contains(t, log, r.text("Job NAME/setup has failed: exit 1"))

	r.kubectl("delete", "job/setup")
	code, log = meanwhile(run, func() { r.endJob("setup", true) })
	require.Zero(t, code, log)
	kubetest.AwaitGone(t, r.name, "jobs.batch/setup")
	r.apply(job("second"))
	assert.Empty(t, r.get("job/setup", ".kind"))
}

func TestReleaseMigratesStoredVersionsIfAsked(t *testing.T) {
	r := newReleaseRun(t)
	const crd = "crd/widgets.NAME.example.com"
	r.apply(releasedCRD)
	r.create("user", releasedWidget)
	stored := r.get("widgets.NAME.example.com/one", ".metadata.resourceVersion")
	second := strings.Replace(releasedCRD, "name: v1", "name: v2", 1)

	code, log := r.try(second)
	assert.Equal(t, crds.Incompatible.Code, code)
	assert.Contains(t, log, "spec.migrateStoredVersions")

	r.migrate = true
	code, log = r.try(strings.Replace(second, "size:", "weight:", 1))
	assert.Equal(t, crds.Incompatible.Code, code)
	assert.Contains(t, log, "would drop spec.size")
	assert.Equal(t, "v1", r.get(crd, ".spec.versions[*].name"))

	r.apply(second)
	assert.Equal(t, `v2 ["v2"]`, r.get(crd, ".spec.versions[*].name} {.status.storedVersions"))
	widget := r.kubectl("get", "--raw", r.text("/apis/NAME.example.com/v2/namespaces/NAME/widgets/one"))
	assert.Contains(t, widget, `"spec":{"size":1}`)
	assert.NotContains(t, widget, `"resourceVersion":"`+stored+`"`, "it was stored again")
}

func TestReleaseGoesBackPastANewFieldAndANewVersion(t *testing.T) {
	r := newReleaseRun(t)
	r.apply(releasedCRD)
	r.create("user", releasedWidget)
	newer := strings.Replace(releasedCRD, "size:", "mode: {type: string, default: auto}, size:", 1)
	version := newer[strings.Index(newer, "    - {name: v1"):]
	newer = strings.Replace(newer, "storage: true", "storage: false", 1) + strings.Replace(version, "name: v1", "name: v2", 1)
	r.apply(newer)

	assert.Contains(t, r.plan(releasedCRD), "the cluster's CRD has all that the source has")
	r.apply(releasedCRD, releasedConfig)
	assert.Equal(t, "v1 v2", r.get("crd/widgets.NAME.example.com", ".spec.versions[*].name"))
}
