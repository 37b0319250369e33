//go:build cluster

package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/task"
)

// generatedPair is what a chart renders anew each time: a certificate in a Secret, and its authority in webhooks.
func generatedPair(t *testing.T, webhooks ...string) (documents []string, authority string) {
	t.Helper()
	chain, _, err := cert.GenerateSelfSignedCertKey("gate.example.com", nil, nil)
	require.NoError(t, err)
	leaf, issuer, _ := strings.Cut(string(chain), "-----END CERTIFICATE-----\n")
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	authority = encode(issuer)
	documents = []string{
		"{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {tls.crt: " + encode(leaf+"-----END CERTIFICATE-----\n") + "}}",
		releasedCRD + "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://127.0.0.1:9', caBundle: " + authority + "}}}",
	}
	for _, name := range webhooks {
		documents = append(documents, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NAME-%s},
			webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:9", caBundle: %s}}]}`, name, authority))
	}
	return documents, authority
}

func TestReleaseKeepsAnAdoptedCertificateAndItsAuthorityAPair(t *testing.T) {
	r := newReleaseRun(t)
	t.Cleanup(func() { r.kubectl("delete", "validatingwebhookconfigurations", "-l", "davit.dev/release="+r.name) })
	installed, authority := generatedPair(t, "first")
	r.create("helm", installed...)
	certificate := r.get("secret/tls", ".data")

	r.adopt = true
	for _, webhooks := range [][]string{{"first"}, {"first", "added"}} {
		rendered, _ := generatedPair(t, webhooks...)
		r.apply(rendered...)
		assert.Equal(t, certificate, r.get("secret/tls", ".data"))
		assert.Equal(t, authority, r.get("crd/widgets.NAME.example.com", "..caBundle"))
		for _, name := range webhooks {
			assert.Equal(t, authority, r.get("validatingwebhookconfiguration/NAME-"+name, "..caBundle"), name)
		}
	}

	t.Log("Without the old Secret, both are renewed.")
	r.kubectl("delete", "secret/tls")
	rendered, renewed := generatedPair(t, "first")
	r.apply(rendered...)
	assert.Equal(t, renewed, r.get("validatingwebhookconfiguration/NAME-first", "..caBundle"))
}

func TestReleaseAdoptsFromAnyTool(t *testing.T) {
	config := func(entries string) string { return strings.Replace(releasedConfig, "a: first", entries, 1) }
	for tool, dropped := range map[string]string{"terraform-provider-helm_v2": "", "no managedFields": "x"} {
		t.Run(tool, func(t *testing.T) {
			r := newReleaseRun(t)
			r.create(strings.Fields(tool)[0], config("a: first, legacy: x, dropped: x"), releasedSecret)
			if dropped != "" {
				r.kubectl("patch", "configmap/settings", "secret/key", "--type=merge", "-p", `{"metadata": {"managedFields": [{}]}}`)
			}
			r.kubectl("patch", "configmap/settings", "--field-manager=operator", "-p", `{"data": {"state": "x"}}`)

			r.adopt = true
			rendered := strings.Replace(releasedSecret, "hunter22", "rendered", 1)
			assert.Contains(t, r.plan(config("a: first"), rendered), "these entries keep their present values: cert")
			r.apply(config("a: first, legacy: x"), rendered)
			assert.Equal(t, dropped, r.get("configmap/settings", ".data.dropped"), "nothing says who set a field of an object with no managedFields")
			r.apply(config("a: first"), rendered)
			assert.Empty(t, r.get("configmap/settings", ".data.legacy"))
			assert.Equal(t, "x", r.get("configmap/settings", ".data.state"))
			assert.Equal(t, base64.StdEncoding.EncodeToString([]byte("hunter22")), r.get("secret/key", ".data.cert"))
		})
	}
}

func TestReleaseAdoptsWhatAnOperatorMadeAndKeepsItsFinalizer(t *testing.T) {
	r := newReleaseRun(t)
	r.create("operator", strings.Replace(releasedConfig, "name: settings", "name: settings, finalizers: [example.com/busy]", 1))
	t.Cleanup(func() {
		r.kubectl("patch", "configmap/settings", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	})
	r.adopt = true
	r.apply(releasedConfig)
	r.apply(strings.Replace(releasedConfig, "first", "second", 1))
	assert.Equal(t, `["example.com/busy"]`, r.get("configmap/settings", ".metadata.finalizers"))
}

func TestPlanShowsWhatAnAdoptionChanges(t *testing.T) {
	r := newReleaseRun(t)
	tuned := strings.NewReplacer("spec: {containers", "spec: {nodeSelector: {pool: system}, containers", "image: op,", "image: 'op:0', args: [--debug],")
	require.NoError(t, r.kubectlApply(tuned.Replace(releasedDeployment), releasedSecret))
	r.adopt = true
	upgrade := []string{strings.Replace(releasedDeployment, "image: op", "image: 'op:1'", 1), strings.Replace(releasedSecret, "cert:", "added:", 1)}
	assert.Equal(t, r.text(`OperatorInstall NAME
  adopt   Secret NAME/key
            + data.added
            - metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]
            + metadata.labels["davit.dev/release"]
  adopt   Deployment NAME/op
            - metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]
            + metadata.labels["davit.dev/release"]: "NAME"
            - spec.template.spec.containers[0].args: ["--debug"]
            ~ spec.template.spec.containers[0].image: "op:0" -> "op:1"
            - spec.template.spec.nodeSelector.pool: "system"
  1 unchanged
`), r.plan(upgrade...))

	r.apply(upgrade...)
	assert.Empty(t, r.get("deployment/op", ".spec.template.spec.nodeSelector")+r.get("deployment/op", "..args"))
	assert.Equal(t, r.text("OperatorInstall NAME\n  3 unchanged\n"), r.plan(upgrade...))
}

func TestOneOfTwoReleasesThatShareObjectsWins(t *testing.T) {
	a := newReleaseRun(t)
	b := a.another()
	a.kubectl("create", "namespace", a.name)
	var shared, reversed []string
	for i := range 20 {
		document := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: shared-%d, namespace: %s}}", i, a.name)
		shared, reversed = append(shared, document), append([]string{document}, reversed...)
	}
	var first, second int32
	var runs sync.WaitGroup
	runs.Go(func() { first, _ = a.try(shared...) })
	runs.Go(func() { second, _ = b.try(reversed...) })
	runs.Wait()
	assert.ElementsMatch(t, []int32{0, task.Conflict.Code}, []int32{first, second})
	winner := map[bool]string{true: a.name, false: b.name}[first == 0]
	assert.Len(t, kubetest.List[struct{}](t, a.name, "configmaps", "davit.dev/release="+winner), len(shared))
}
