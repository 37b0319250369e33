//go:build cluster

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	chartConfig = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: {{ .Values.a | quote }} }}`
	// chartKeys are generated at each rendering: one in a template, and one in a hook of the first install.
	chartKeys = `{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {key: {{ randAlphaNum 12 | b64enc }} }}
---
{apiVersion: v1, kind: Secret, metadata: {name: once, annotations: {helm.sh/hook: pre-install}}, data: {key: {{ randAlphaNum 12 | b64enc }} }}`
)

// chartRun runs the workers on a chart, in the test's own process.
type chartRun struct {
	*releaseRun
	repository chartRepository
}

func newChartRun(t *testing.T) chartRun {
	t.Helper()
	return chartRun{newReleaseRun(t), newChartRepository(t, "127.0.0.1")}
}

func (r chartRun) publish(version string, templates ...string) string {
	return r.repository.publish(version, map[string]string{"values.yaml": "a: default", "templates/all.yaml": r.text(templates...)})
}

// resource has a chart with some fields. After a closing brace, they can go on with those of the spec.
func (r chartRun) resource(fields string) string {
	if !strings.Contains(fields, "};") {
		fields += "};"
	}
	return r.text(fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: NAME},
		spec: {namespace: NAME, chart: {repository: %q, name: shop, %s}}`, r.repository.url, strings.Replace(fields, "};", "},", 1)))
}

func (r chartRun) spec(fields string) v1alpha1.OperatorInstallSpec {
	var install v1alpha1.OperatorInstall
	require.NoError(r, yaml.UnmarshalStrict([]byte(r.resource(fields)), &install))
	return install.Spec
}

func (r chartRun) user() crds.User {
	return crds.User{Resource: "operatorinstalls", Name: r.name, UID: "uid"}
}

func (r chartRun) work(command string, input any) (code int32, log string) {
	text, err := json.Marshal(input)
	require.NoError(r, err)
	return r.davit(text, "job", command, "--input")
}

func (r chartRun) tryChart(fields string) (code int32, log string) {
	return r.work("release", operator.ReleaseInputOf(r.user(), r.spec(fields), nil, &pod.Settings{Namespace: "davit-system"}))
}

func (r chartRun) applyChart(fields string) {
	r.Helper()
	code, log := r.tryChart(fields)
	require.Zero(r, code, log)
}

func (r chartRun) uninstall(fields string) (code int32, log string) {
	return r.work("uninstall", operator.UninstallInput{
		Step: operator.DeleteRelease, User: r.user(), Namespace: r.name, Record: new(operator.RecordOf("davit-system", r.name)),
		Helm: operator.HelmUninstallOf(r.name, r.spec(fields)), TimeoutSeconds: 60,
	})
}

func (r chartRun) history() string { return helmHistory(r.T, r.name) }

func hookJob(name, event string) string {
	return heldJob(name, "annotations: {helm.sh/hook: "+event+"}", "")
}

func TestChartIsAHelmReleaseThatLosesNoData(t *testing.T) {
	r := newChartRun(t)
	const crd = "crd/widgets.NAME.example.com"
	hookClaim := strings.Replace(releasedClaim, "name: data", "name: scratch, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}", 1)
	r.publish("1.0.0", chartConfig, chartKeys, releasedCRD, releasedWidget, releasedClaim, hookClaim, releasedDeployment, releasedBinding)
	r.publish("2.0.0", chartConfig, hookClaim, releasedDeployment)
	r.applyChart("version: 1.0.0")
	assert.Equal(t, "default", r.get("configmap/settings", ".data.a"))
	key, scratch := r.get("secret/key", ".data"), r.get("pvc/scratch", ".metadata.uid")

	t.Log("A repair makes no revision, and renders nothing anew.")
	r.kubectl("delete", "secret/key", "secret/once")
	r.applyChart("version: 1.0.0, values: {a: default}")
	assert.Equal(t, key, r.get("secret/key", ".data"))
	assert.Empty(t, r.get("secret/once", ".kind"))
	assert.Equal(t, "deployed", r.history())

	r.applyChart("version: 2.0.0, values: {a: second}}; images: [{name: op, newTag: '2'}]")
	assert.Equal(t, "superseded deployed", r.history())
	assert.Contains(t, helmCommand(t, "get", "manifest", "-n", r.name, r.name), "image: op:2")
	assert.Empty(t, r.get("rolebinding/op", ".kind"))

	t.Log("The helm command can go back, and the next run goes forward again.")
	helmCommand(t, "rollback", "-n", r.name, r.name, "1")
	assert.Equal(t, "default", r.get("configmap/settings", ".data.a"))
	r.applyChart("version: 2.0.0, values: {a: second}")
	assert.Equal(t, "second", r.get("configmap/settings", ".data.a"))
	assert.Empty(t, r.get("rolebinding/op", ".kind"))

	code, log := r.uninstall("version: 2.0.0")
	require.Zero(t, code, log)
	assert.Empty(t, r.get("deployment/op", ".kind")+r.kubectl("get", "secrets", "-l", "owner=helm", "-o", "name"))
	assert.Equal(t, scratch+" PersistentVolumeClaim CustomResourceDefinition",
		r.get("pvc/scratch", ".metadata.uid")+" "+r.get("pvc/data", ".kind")+" "+r.get(crd, ".kind"))
}

func TestChartUpgradesTheCRDsOfItsFolder(t *testing.T) {
	r := newChartRun(t)
	publish := func(version, crd string) {
		r.repository.publish(version, map[string]string{"crds/widgets.yaml": r.text(crd), "templates/all.yaml": r.text(
			`{{ if and (.Capabilities.APIVersions.Has "NAME.example.com/v1/Widget") (not (lookup "NAME.example.com/v1" "Widget" "NAME" "absent")) }}` +
				releasedConfig + "{{ end }}")})
	}
	publish("1.0.0", releasedCRD)
	publish("2.0.0", strings.Replace(releasedCRD, "size:", "added: {type: string}, size:", 1))
	publish("3.0.0", strings.Replace(releasedCRD, "size:", "weight:", 1))
	r.applyChart("version: 1.0.0")
	assert.Equal(t, "first", r.get("configmap/settings", ".data.a"))
	r.create("user", releasedWidget)
	r.applyChart("version: 2.0.0")
	assert.Contains(t, r.get("crd/widgets.NAME.example.com", ".spec.versions"), "added")

	code, log := r.tryChart("version: 3.0.0")
	assert.Equal(t, crds.Incompatible.Code, code, log)
	assert.Equal(t, "superseded deployed", r.history(), "a check that fails makes no revision")
}

func TestChartStopsAtAFailedHook(t *testing.T) {
	r := newChartRun(t)
	r.publish("1.0.0", chartConfig, chartKeys, hookJob("init", "post-install"), hookJob("migrate", "pre-upgrade"), hookJob("guard", "pre-delete"))
	run := func(fields, job string, succeeds bool) (int32, string) {
		return meanwhile(func() (int32, string) { return r.tryChart("version: 1.0.0, " + fields) }, func() { r.endJob(job, succeeds) })
	}
	code, log := run("", "init", false)
	assert.Equal(t, operator.HookFailed.Code, code, log)
	once := r.get("secret/once", ".data")
	code, log = run("", "init", true)
	require.Zero(t, code, log)
	assert.Equal(t, once, r.get("secret/once", ".data"), "the second try repeats only the hooks that are owed")

	code, log = run("values: {a: second}", "migrate", false)
	assert.Equal(t, operator.HookFailed.Code, code)
	assert.Contains(t, log, r.text("the hook Job NAME/migrate has failed"))
	assert.Equal(t, "default", r.get("configmap/settings", ".data.a"))
	assert.Equal(t, "failed deployed failed", r.history())

	code, log = meanwhile(func() (int32, string) { return r.uninstall("version: 1.0.0") }, func() { r.endJob("guard", false) })
	assert.Equal(t, operator.DeleteHookFailed.Code, code, log)
	assert.Equal(t, "ConfigMap", r.get("configmap/settings", ".kind"))
	code, log = r.uninstall("version: 1.0.0}; uninstall: {skipHooks: true}")
	require.Zero(t, code, log)
	assert.Empty(t, r.get("configmap/settings", ".kind"))
}

func TestChartGoesOnAfterARunThatWasKilled(t *testing.T) {
	r := newChartRun(t)
	r.publish("1.0.0", chartConfig, hookJob("migrate", "pre-upgrade"))
	r.applyChart("version: 1.0.0")
	upgrade := func() (int32, string) { return r.tryChart("version: 1.0.0, values: {a: second}") }

	revision, pending := "secret/sh.helm.release.v1."+r.name+".v2", ""
	var stop context.CancelFunc
	r.ctx, stop = context.WithCancel(t.Context())
	code, log := meanwhile(upgrade, func() {
		r.awaitJob("migrate")
		pending = r.kubectl("get", revision, "-o", `jsonpath={"{"}"data": {.data}, "metadata": {"{"}"labels": {.metadata.labels}}}`)
		stop()
	})
	assert.Equal(t, task.WorkerFailed.Code, code, log)
	// A worker that is killed cannot even store its failure.
	r.kubectl("patch", revision, "-p", pending)
	require.Equal(t, "deployed pending-upgrade", r.history())

	r.ctx = t.Context()
	r.kubectl("delete", "job/migrate")
	code, log = meanwhile(upgrade, func() { r.endJob("migrate", true) })
	require.Zero(t, code, log)
	assert.Equal(t, "superseded failed deployed", r.history())
}

func TestChartAdoptsAHelmRelease(t *testing.T) {
	for _, how := range []string{"--server-side=true", "--server-side=false"} {
		t.Run(how, func(t *testing.T) {
			r := newChartRun(t)
			archive := r.publish("1.0.0", chartConfig, chartKeys, releasedCRD, releasedDeployment, releasedBinding)
			r.publish("2.0.0", chartConfig, strings.Replace(releasedDeployment, "OLD", "NEW", 1))
			helmCommand(t, "install", "-n", r.name, "--create-namespace", r.name, archive, how, "--set", "a=chosen,db.password=hunter22")
			state := func() string {
				return r.get("deployment/op", ".spec") + r.get("secret/key", ".data") + r.get("secret/once", ".data")
			}
			before := state()

			code, log := r.tryChart("version: 1.0.0")
			assert.Equal(t, task.Conflict.Code, code, log)
			code, log = r.uninstall("version: 1.0.0")
			require.Zero(t, code, log)
			_, log = r.tryChart("version: 1.0.0, releaseName: misspelt}; adopt: true")
			assert.Contains(t, log, "there is no Helm release misspelt to adopt, but "+r.name+" is one of this chart")
			code, log = r.tryChart("version: 1.0.0}; adopt: true")
			assert.Equal(t, operator.InvalidRelease.Code, code)
			assert.Contains(t, log, "has values that the spec lacks: a, db.password.")
			assert.NotContains(t, log, "hunter22")
			assert.Empty(t, r.kubectl("get", "deployments,secrets", "-l", operator.ReleaseLabel, "-o", "name"))

			r.applyChart("version: 1.0.0, values: {a: chosen, db: {password: hunter22}}}; adopt: true")
			assert.Equal(t, before, state())
			assert.Equal(t, "deployed", r.history())

			r.applyChart("version: 2.0.0")
			assert.Equal(t, "NEW", r.get("deployment/op", "..env[*].name"))
			assert.Empty(t, r.get("rolebinding/op", ".kind"))
		})
	}
}

func TestChartTakesThePlaceOfManifestsAndGivesItBack(t *testing.T) {
	r := newChartRun(t)
	archive := r.publish("1.0.0", chartConfig, chartKeys, releasedCRD, releasedDeployment)
	rendered := func() string { return helmCommand(t, "template", "-n", r.name, r.name, archive) }
	r.apply(rendered(), releasedBinding)
	state := func() string {
		return r.get("deployment/op", ".spec") + r.get("secret/key", ".data") + r.get("secret/once", ".data")
	}
	before := state()

	r.applyChart("version: 1.0.0")
	assert.Equal(t, before, state())
	assert.Equal(t, "deployed", r.history())
	assert.Empty(t, r.get("rolebinding/op", ".kind"))
	r.applyChart("version: 1.0.0, values: {a: second}")
	assert.Equal(t, before, state())

	r.apply(rendered())
	assert.Equal(t, before, state())
	assert.Empty(t, r.get("deployment/op", `.metadata.annotations.meta\.helm\.sh/release-name`)+r.kubectl("get", "secrets", "-l", "owner=helm", "-o", "name"))
}

func TestChartRunsItsInstallHooksOnlyForANewOperator(t *testing.T) {
	r := newChartRun(t)
	r.publish("1.0.0", chartKeys, releasedDeployment, hookJob("guard", "pre-delete"))
	r.applyChart("version: 1.0.0")
	once := r.get("secret/once", ".data")

	t.Log("after an uninstall that a hook has stopped")
	code, log := meanwhile(func() (int32, string) { return r.uninstall("version: 1.0.0") }, func() { r.endJob("guard", false) })
	require.Equal(t, operator.DeleteHookFailed.Code, code, log)
	r.applyChart("version: 1.0.0")
	assert.Equal(t, once, r.get("secret/once", ".data"))

	t.Log("after the loss of Helm's revisions")
	r.kubectl("delete", "secrets", "-l", "owner=helm")
	r.applyChart("version: 1.0.0")
	assert.Equal(t, once, r.get("secret/once", ".data"))

	t.Log("after the loss of all that the namespace held")
	r.kubectl("delete", "secrets,deployments", "--all")
	r.applyChart("version: 1.0.0")
	assert.NotEmpty(t, r.get("secret/once", ".data"))
}

func TestChartKeepsItsDataFromTheHelmCommand(t *testing.T) {
	for _, adopted := range []bool{false, true} {
		t.Run(fmt.Sprint("adopted=", adopted), func(t *testing.T) {
			r := newChartRun(t)
			archive := r.publish("1.0.0", chartConfig, releasedCRD, releasedClaim)
			if adopted {
				helmCommand(t, "install", "-n", r.name, "--create-namespace", r.name, archive)
			}
			r.applyChart("version: 1.0.0}; adopt: true")
			r.applyChart("version: 1.0.0")
			assert.Equal(t, "deployed", r.history())
			helmCommand(t, "uninstall", "-n", r.name, r.name)
			assert.Empty(t, r.get("configmap/settings", ".kind"))
			for _, kept := range []string{"pvc/data", "crd/widgets.NAME.example.com"} {
				assert.Equal(t, r.name, r.get(kept, `.metadata.annotations.meta\.helm\.sh/release-name`)+r.get(kept, ".metadata.deletionTimestamp"))
			}
		})
	}
}

func TestChartKeepsWhatTheHooksOfAFailedInstallHaveMade(t *testing.T) {
	r := newChartRun(t)
	r.publish("1.0.0", `{{ $key := randAlphaNum 12 }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: pair}, data: {key: k{{ $key }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}, data: {key: k{{ $key }} }}
---
{apiVersion: v1, kind: Namespace, metadata: {name: NAME-more, annotations: {helm.sh/hook: pre-install}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: more, namespace: NAME-more}}`, chartConfig, chartKeys, hookJob("init", "post-install"))
	t.Cleanup(func() { r.kubectl("delete", "namespace", r.name+"-more", "--wait=false", "--ignore-not-found") })
	once := ""
	for i, fields := range []string{"", "", "values: {a: second}"} {
		code, log := meanwhile(func() (int32, string) { return r.tryChart("version: 1.0.0, " + fields) }, func() { r.endJob("init", i == 2) })
		require.Equal(t, i == 2, code == 0, log)
		once = cmp.Or(once, r.get("secret/once", ".data"))
		assert.Equal(t, once, r.get("secret/once", ".data"), i)
		assert.Equal(t, r.get("configmap/hook", ".data"), r.get("configmap/pair", ".data"), i)
	}
}

func TestChartRunsNoInstallHookOverAnInstallThatHelmCalledFailed(t *testing.T) {
	r := newChartRun(t)
	archive := r.publish("1.0.0", chartKeys, releasedDeployment, releasedClaim) // The claim is never bound.
	out, err := exec.CommandContext(t.Context(), "helm", "install", "-n", r.name, "--create-namespace", r.name, archive, "--wait", "--timeout=2s").CombinedOutput()
	require.Error(t, err, string(out))
	once := r.get("secret/once", ".data")
	r.applyChart("version: 1.0.0}; adopt: true")
	assert.Equal(t, once, r.get("secret/once", ".data"))
}

func TestChartRepeatsNoJobOfARunThatWasStopped(t *testing.T) {
	r := newChartRun(t)
	r.publish("1.0.0", chartConfig, hookJob("backup", "pre-upgrade"), hookJob("migrate", "pre-upgrade, helm.sh/hook-delete-policy: hook-failed"))
	r.applyChart("version: 1.0.0")
	upgrade := func() (int32, string) { return r.tryChart("version: 1.0.0, values: {a: second}") }
	jobs := func() string { return r.kubectl("get", "jobs", "-o", "jsonpath={.items[*].metadata.uid}") }
	var stop context.CancelFunc
	r.ctx, stop = context.WithCancel(t.Context())
	code, log := meanwhile(upgrade, func() {
		r.endJob("backup", true)
		r.awaitJob("migrate")
		stop()
	})
	require.NotZero(t, code, log)
	before := jobs()
	require.Len(t, strings.Fields(before), 2)

	r.ctx = t.Context()
	r.endJob("migrate", true)
	r.applyChart("version: 1.0.0, values: {a: second}")
	assert.Equal(t, "second", r.get("configmap/settings", ".data.a"))
	assert.Equal(t, before, jobs())
}

func TestChartShowsNoValueOfASecret(t *testing.T) {
	r := newChartRun(t)
	r.publish("1.0.0", chartConfig, chartKeys, `{{ if .Values.fail }}{{ fail .Values.a }}{{ end }}`)
	r.kubectl("-n", "davit-system", "create", "secret", "generic", r.name, "--from-literal=values.yaml=a: hunter22")
	t.Cleanup(func() { r.kubectl("-n", "davit-system", "delete", "secret", r.name) })
	const from = "version: 1.0.0, valuesFrom: [{secretRef: {name: NAME}}]"

	code, plan := r.davit([]byte(r.resource(from)), "plan", "-f")
	require.Zero(t, code, plan)
	assert.Contains(t, plan, "hook    Secret once: pre-install\n")
	_, err := kubetest.Try("", "get", "namespace", r.name)
	require.Error(t, err, "a plan writes nothing")

	r.applyChart("version: 1.0.0")
	_, plan = r.davit([]byte(r.resource(from)), "plan", "-f")
	assert.Contains(t, plan, "~ data.a\n")
	code, log := r.tryChart(from + ", values: {fail: true}")
	assert.Equal(t, operator.InvalidRelease.Code, code)
	assert.Contains(t, log, "(secret)")
	assert.NotContains(t, plan+log, "hunter22")

	r.applyChart(from)
	assert.Equal(t, "hunter22", r.get("configmap/settings", ".data.a"))
}
