//go:build cluster

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/davit-dev/davit/hooks/internal/cli"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// In these documents, NAME stands for a test's own name.
const (
	releasedDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: op, image: op, env: [{name: OLD, value: a}]}]}}}}`
	releasedSecret  = `{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {cert: hunter22}}`
	releasedConfig  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: first}}`
	releasedClaim   = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`
	releasedBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: op},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: first}, subjects: [{kind: ServiceAccount, name: op}]}`
	releasedJob = `{apiVersion: batch/v1, kind: Job, metadata: {name: setup},
		spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: first}]}}}}`
	releasedWidget  = `{apiVersion: NAME.example.com/v1, kind: Widget, metadata: {name: one}, spec: {size: 1}}`
	releasedWebhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NAME},
		webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: NAME, name: absent}}}]}`
)

var releasedCRD = crdtest.CRD("Widget", "example.com", "NAME.example.com",
	"description: first", "properties: {spec: {type: object, properties: {size: {type: integer}}}}")

// releaseRun runs the release worker in the test's own process, in a namespace that does not exist yet.
type releaseRun struct {
	*testing.T
	ctx            context.Context
	name           string
	adopt, migrate bool
}

func newReleaseRun(t *testing.T) *releaseRun {
	t.Helper()
	t.Parallel()
	return (&releaseRun{T: t}).another()
}

// another is a second release in the same test.
func (r *releaseRun) another() *releaseRun {
	t := r.T
	r = &releaseRun{T: t, ctx: t.Context(), name: "rel-" + rand.String(6)}
	t.Cleanup(func() {
		kubetest.Kubectl(t, "delete", "--ignore-not-found", "--wait=false", "-n", "davit-system",
			"namespace/"+r.name, "crd/widgets."+r.name+".example.com", "configmap/"+operator.RecordOf("", r.name).Name)
	})
	return r
}

func (r *releaseRun) text(documents ...string) string {
	return strings.NewReplacer("NAME", r.name, "\t", " ").Replace(strings.Join(documents, "\n---\n"))
}

func (r *releaseRun) davit(content []byte, args ...string) (code int32, output string) {
	r.Helper()
	file := filepath.Join(r.TempDir(), "input")
	require.NoError(r, os.WriteFile(file, content, 0o600))
	var out bytes.Buffer
	return int32(cli.Run(r.ctx, append(args, file), nil, &out, &out)), out.String()
}

func (r *releaseRun) try(documents ...string) (code int32, log string) {
	r.Helper()
	input, err := json.Marshal(operator.ReleaseInput{
		User:                  crds.User{Resource: "operatorinstalls", Name: r.name, UID: "uid"},
		Namespace:             r.name,
		Sources:               []crds.Source{{Text: r.text(documents...)}},
		Adopt:                 r.adopt,
		MigrateStoredVersions: r.migrate,
		Record:                operator.RecordOf("davit-system", r.name),
	})
	require.NoError(r, err)
	return r.davit(input, "job", "release", "--input")
}

func (r *releaseRun) apply(documents ...string) {
	r.Helper()
	code, log := r.try(documents...)
	require.Zero(r, code, log)
}

func (r *releaseRun) plan(documents ...string) string {
	r.Helper()
	spec := fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: %s}, spec: {namespace: %[1]s, adopt: %t, manifests: [{inline: %q}]}}",
		r.name, r.adopt, r.text(documents...))
	code, plan := r.davit([]byte(spec), "plan", "-f")
	require.Zero(r, code, plan)
	return plan
}

// create makes the namespace and some objects, as another tool would.
func (r *releaseRun) create(manager string, documents ...string) {
	r.Helper()
	_, _ = kubetest.Try("", "create", "namespace", r.name)
	_, err := kubetest.Try("---\n"+r.text(documents...), "create", "-n", r.name, "--field-manager="+manager, "-f", "-")
	require.NoError(r, err)
}

func (r *releaseRun) kubectl(args ...string) string {
	r.Helper()
	return strings.TrimSpace(kubetest.Kubectl(r, append([]string{"-n", r.name}, args...)...))
}

func (r *releaseRun) get(ref, path string) string {
	r.Helper()
	return r.kubectl("get", "--ignore-not-found", r.text(ref), "-o", "jsonpath={"+path+"}")
}

func TestReleaseRestsOnceApplied(t *testing.T) {
	r := newReleaseRun(t)
	release := []string{releasedWidget, releasedSecret, releasedConfig, releasedBinding, releasedCRD}
	r.apply(release...)
	r.kubectl("patch", "secret/key", "--field-manager=operator", "-p", `{"stringData": {"cert": "real"}}`)
	versions := func() string {
		return r.kubectl("get", "-o", "jsonpath={..resourceVersion}", "secret/key", "configmap/settings", "rolebinding/op",
			r.text("widgets.NAME.example.com/one"), r.text("crd/widgets.NAME.example.com"))
	}
	before := versions()
	r.apply(release...)
	assert.Equal(t, before, versions())

	r.kubectl("patch", "configmap/settings", "-p", `{"metadata": {"labels": null}, "data": {"a": "edited"}}`)
	r.apply(release...)
	assert.Equal(t, "first", r.get("configmap/settings", ".data.a"))
}

func TestReleaseWithAFaultWritesNothing(t *testing.T) {
	for problem, document := range map[string]string{
		"field not declared in schema":         strings.Replace(releasedDeployment, "replicas", "replikas", 1),
		"spec.replicas: Invalid value":         strings.Replace(releasedDeployment, "replicas: 0", "replicas: -1", 1),
		"its CRD has no field spec.sise":       strings.Replace(releasedWidget, "size", "sise", 1),
		"spec.size in body must be of type":    strings.Replace(releasedWidget, "size: 1", "size: big", 1),
		"name it in spec.dependsOn":            "{apiVersion: absent.example.com/v1, kind: Issuer, metadata: {name: a}}",
		"that Namespace does not exist":        strings.Replace(releasedSecret, "name: key", "name: key, namespace: absent", 1),
		"data[tls.crt]: FieldValueRequired":    strings.Replace(releasedSecret, "stringData", "type: kubernetes.io/tls, stringData", 1),
		"two different objects ConfigMap rel-": strings.Replace(releasedConfig, "first", "second", 1),
	} {
		t.Run(problem, func(t *testing.T) {
			r := newReleaseRun(t)
			code, log := r.try(releasedCRD, releasedConfig, document)
			assert.Equal(t, operator.InvalidRelease.Code, code)
			assert.Contains(t, log, problem)
			assert.NotContains(t, log, "hunter22")
			assert.Empty(t, r.get("namespace/NAME", ".kind")+r.get("crd/widgets.NAME.example.com", ".kind"))
		})
	}
}

func TestReleaseThatLostASeparatorPrunesNothing(t *testing.T) {
	const (
		secret  = "apiVersion: v1\nkind: Secret\nmetadata: {name: signing}\n"
		account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: operator}\n"
	)
	r := newReleaseRun(t)
	r.apply(secret, account)
	code, log := r.try(secret + account)
	assert.Equal(t, operator.InvalidRelease.Code, code)
	assert.Contains(t, log, "manifests[0]:4: document 1: apiVersion: duplicate field")
	assert.Equal(t, "Secret", r.get("secret/signing", ".kind"))
}

func TestReleaseUpgradePrunesAllButData(t *testing.T) {
	r := newReleaseRun(t)
	r.apply(releasedCRD, releasedWidget, releasedDeployment, releasedClaim, releasedConfig, releasedBinding, releasedJob)
	upgrade := []string{strings.ReplaceAll(releasedBinding, "first", "second"), strings.ReplaceAll(releasedJob, "first", "second"), releasedSecret}

	plan := r.plan(upgrade...)
	assert.Equal(t, r.text(`OperatorInstall NAME
  replace RoleBinding NAME/op
            ~ roleRef.name: "first" -> "second"
  create  Secret NAME/key
  replace Job NAME/setup
            ~ spec.template.spec.containers[0].image: "first" -> "second"
  prune   Widget NAME/one
  prune   Deployment NAME/op
  prune   ConfigMap NAME/settings
  retain  PersistentVolumeClaim NAME/data: it is no longer in the release, but is never pruned
  1 unchanged
`), plan)
	require.Empty(t, r.get("secret/key", ".kind"))

	r.apply(upgrade...)
	assert.Equal(t, "PersistentVolumeClaim RoleBinding Job Secret", r.kubectl("get", "-l", operator.ReleaseLabel, "-o", "jsonpath={.items[*].kind}",
		r.text("pvc,rolebindings,jobs,secrets,configmaps,deployments,widgets.NAME.example.com")))
	assert.Equal(t, "second", r.get("rolebinding/op", ".roleRef.name"))
}

func TestReleaseAdoptsOnlyWhenAsked(t *testing.T) {
	for _, how := range []string{"--server-side=false", "--server-side"} {
		t.Run(how, func(t *testing.T) {
			r := newReleaseRun(t)
			r.kubectl("create", "namespace", r.name)
			_, err := kubetest.Try(r.text(releasedCRD, releasedDeployment), "apply", "-n", r.name, how, "-f", "-")
			require.NoError(t, err)
			template := r.get("deployment/op", ".spec.template")

			code, log := r.try(releasedCRD, releasedConfig, releasedDeployment)
			assert.Equal(t, task.Conflict.Code, code)
			assert.Contains(t, log, r.text("Deployment NAME/op exists already"))
			assert.Empty(t, r.get("configmap/settings", ".kind"))

			r.adopt = true
			r.apply(releasedCRD, releasedDeployment)
			assert.Equal(t, template, r.get("deployment/op", ".spec.template"))
			assert.Equal(t, "true", r.get("crd/widgets.NAME.example.com", `.metadata.labels.davit\.dev/created`))

			r.apply(releasedCRD, strings.Replace(releasedDeployment, "OLD", "NEW", 1))
			assert.Equal(t, "NEW", r.get("deployment/op", ".spec.template.spec.containers[0].env[*].name"))
		})
	}
}

func TestReleaseKeepsTheGeneratedEntriesOfAnAdoptedSecret(t *testing.T) {
	r := newReleaseRun(t)
	secret := func(entries string) string { return strings.Replace(releasedSecret, "cert: hunter22", entries, 1) }
	r.kubectl("create", "namespace", r.name)
	_, err := kubetest.Try(secret("password: first, lookedUp: kept, level: info"), "create", "-n", r.name, "--field-manager=helm", "-f", "-")
	require.NoError(t, err)

	r.adopt = true
	r.apply(secret("password: second, level: info"))
	r.apply(secret("password: third, level: debug"))
	assert.Equal(t, map[string][]byte{"password": []byte("first"), "lookedUp": []byte("kept"), "level": []byte("debug")},
		kubetest.Get[corev1.Secret](t, r.name, "secrets/key").Data)
}

func TestReleaseKeepsAnotherOperatorsResourceThatOwnsStorage(t *testing.T) {
	r := newReleaseRun(t)
	_, err := kubetest.Try(r.text(releasedCRD), "apply", "-f", "-")
	require.NoError(t, err)
	r.kubectl("wait", "--for=condition=Established", r.text("crd/widgets.NAME.example.com"))
	widgets := func() string { return r.get("widgets.NAME.example.com", ".items[*].metadata.name") }
	widget := func(name string) string {
		return strings.Replace(releasedWidget, "one", name, 1)
	}
	r.apply(widget("database"), widget("certificate"), widget("issuer"))
	owner := r.text("ownerReferences: [{apiVersion: NAME.example.com/v1, kind: Widget, name: database, uid: " +
		r.get("widgets.NAME.example.com/database", ".metadata.uid") + "}]")
	kubetest.Apply(t, r.name, "---\n"+strings.Replace(releasedClaim, "name: data", "name: data, "+owner, 1))

	r.apply(widget("issuer"))
	assert.Equal(t, "database issuer", widgets(), "after an upgrade")

	client, err := kube.Connect()
	require.NoError(t, err)
	input := operator.UninstallInput{User: crds.User{Name: r.name}, Record: new(operator.RecordOf("davit-system", r.name)), TimeoutSeconds: 60}
	removal, err := release.PlanRemoval(t.Context(), client, input, nil, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, removal.Do(t.Context()))
	assert.Equal(t, "database", widgets(), "after an uninstall")
}

func TestReleaseRegistersNoWebhookBeforeItsPodsExist(t *testing.T) {
	r := newReleaseRun(t)
	noPod := strings.NewReplacer("replicas: 0", "replicas: 1", "spec: {containers", "spec: {serviceAccountName: absent, containers").Replace(releasedDeployment)
	code, log := r.try(noPod, releasedWebhook)
	assert.Equal(t, operator.WebhookNotReady.Code, code, log)
	assert.Empty(t, r.get("validatingwebhookconfiguration/NAME", ".kind"))
}

func TestReleaseFailsOnAWebhookThatNothingServes(t *testing.T) {
	r := newReleaseRun(t)
	t.Cleanup(func() { r.kubectl("delete", "validatingwebhookconfiguration", r.name) })
	code, log := r.try(releasedWebhook)
	assert.Equal(t, operator.WebhookNotReady.Code, code)
	assert.Contains(t, log, r.text("calls Service NAME/absent, which does not exist"))
}

func TestReleaseLeavesReplicasToAnAutoscaler(t *testing.T) {
	r := newReleaseRun(t)
	r.apply(releasedDeployment)
	r.kubectl("scale", "deployment/op", "--replicas=2")
	r.apply(releasedDeployment)
	assert.Equal(t, "0", r.get("deployment/op", ".spec.replicas"))

	r.kubectl("autoscale", "deployment/op", "--min=2", "--max=2")
	r.kubectl("scale", "deployment/op", "--replicas=2")
	r.apply(strings.Replace(releasedDeployment, "OLD", "NEW", 1))
	assert.Equal(t, "2", r.get("deployment/op", ".spec.replicas"))
}

func TestReleaseFinishesARunThatStoppedHalfWay(t *testing.T) {
	r := newReleaseRun(t)
	// This run is stopped while it waits for an endpoint that never comes.
	stopped := make(chan int32)
	var stop context.CancelFunc
	r.ctx, stop = context.WithCancel(t.Context())
	defer stop()
	go func() {
		code, _ := r.try(releasedWebhook, releasedConfig)
		stopped <- code
	}()
	kubetest.Eventually(t, func() error {
		_, err := kubetest.Try("", "get", "validatingwebhookconfiguration/"+r.name)
		return err
	})
	stop()
	require.NotZero(t, <-stopped)

	r.ctx = t.Context()
	r.apply(releasedSecret)
	assert.Empty(t, r.get("configmap/settings", ".kind")+r.get("validatingwebhookconfiguration/NAME", ".kind"))
}

func TestReleaseKeepsAConversionWebhookThatWasSwitchedOn(t *testing.T) {
	r := newReleaseRun(t)
	const crd = "crd/widgets.NAME.example.com"
	r.apply(releasedCRD)
	r.kubectl("patch", r.text(crd), "--type=merge", "-p",
		`{"spec": {"conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://a.invalid"}}}}}`)
	r.apply(strings.Replace(releasedCRD, "size:", "added: {type: string}, size:", 1))
	assert.Equal(t, "Webhook", r.get(crd, ".spec.conversion.strategy"))
	assert.Contains(t, r.get(crd, ".spec.versions"), "added")
}
