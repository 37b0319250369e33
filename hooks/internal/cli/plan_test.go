package cli

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
)

// shop serves an installed release with a Deployment, a claim and three Widgets.
func shop(t *testing.T, uninstall string) *apiServer {
	s := newAPIServer(t)
	s.texts["/apis"] = `{"groups": [{"name": "apps", "versions": [{"version": "v1"}]}]}`
	s.texts["/apis/apps"] = `{"versions": [{"version": "v1"}]}`
	s.texts["/apis/apps/v1"] = `{"resources": [{"name": "deployments", "kind": "Deployment", "namespaced": true, "verbs": ["list", "patch"]}]}`
	s.texts["/api/v1"] = `{"resources": [{"name": "persistentvolumeclaims", "kind": "PersistentVolumeClaim", "namespaced": true}]}`
	s.add(crdtest.CRD("Widget", "metadata:", "metadata:\n  labels: {davit.dev/created: 'true'}\n  annotations: {used-by.davit.dev/u: operatorinstalls/shop}") + `---
apiVersion: davit.dev/v1alpha1
kind: OperatorInstall
metadata: {name: shop, uid: u}
spec: {namespace: shop, manifests: [{inline: a}], uninstall: ` + uninstall + `}
status: {crds: [{name: widgets.example.com, origin: Source}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: davit-system, name: shop-release-record}
data:
  record.json: >-
    {"objects": [{"kind": "PersistentVolumeClaim", "namespace": "shop", "name": "data", "phase": "configuration"},
    {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "taken", "phase": "workloads"},
    {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "op", "phase": "workloads"}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: op, labels: {davit.dev/release: shop}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: taken, labels: {davit.dev/release: other}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data, labels: {davit.dev/release: shop}}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: a, name: one}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: a, name: two}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: b, name: one}}
`)
	return s
}

func TestPlanOfADeletion(t *testing.T) {
	const objects = "  delete  Deployment shop/op\n  retain  PersistentVolumeClaim shop/data: it can hold data\n"
	for uninstall, want := range map[string]string{
		"{customResources: Delete, crds: Delete}": "  delete  2 Widget in namespace a\n  delete  1 Widget in namespace b\n" + objects +
			"  delete  CustomResourceDefinition widgets.example.com\n",
		"{crds: Delete}": "  retain  2 Widget in namespace a: uninstall.customResources is Retain\n" +
			"  retain  1 Widget in namespace b: uninstall.customResources is Retain\n" + objects +
			"  retain  CustomResourceDefinition widgets.example.com: objects remain\n",
	} {
		out := shop(t, uninstall).run("plan", "--delete", "shop")
		require.Zero(t, out.code, out.stderr)
		assert.Equal(t, "OperatorInstall shop\n"+want, out.stdout)
	}
}

func TestPlanOfADeletionNeedsNoRecord(t *testing.T) {
	for name, lose := range map[string]func(*apiServer){
		"deleted": func(s *apiServer) { s.remove("ConfigMap", "shop-release-record") },
		"damaged": func(s *apiServer) { s.set("ConfigMap", "shop-release-record", "data", `{record.json: "{"}`) },
	} {
		s := shop(t, "{}")
		lose(s)
		s.set("Deployment", "op", "metadata.managedFields", "[{manager: davit/shop}]")
		s.add("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: copied-label, labels: {davit.dev/release: shop}}}")
		out := s.run("plan", "--delete", "shop")
		assert.Contains(t, out.stdout, "delete  Deployment shop/op\n", name)
		assert.NotContains(t, out.stdout, "copied-label", name)
	}
}

func TestAnAPIThatFailsStopsOnlyADeletionThatDependsOnIt(t *testing.T) {
	s := shop(t, "{}")
	s.texts["/apis"] = `{"groups": [{"name": "apps", "versions": [{"version": "v1"}]}, {"name": "broken.example.com", "versions": [{"version": "v1"}]}]}`
	s.codes["/broken.example.com/v1"], s.codes["/apis/apps/v1/deployments"] = http.StatusInternalServerError, http.StatusInternalServerError
	assert.Contains(t, s.run("plan", "--delete", "shop").stdout, "delete  Deployment shop/op\n")

	s.remove("ConfigMap", "shop-release-record")
	assert.Contains(t, s.run("plan", "--delete", "shop").stderr, "listing deployments")
	delete(s.codes, "/apis/apps/v1/deployments")
	assert.Zero(t, s.run("plan", "--delete", "shop").code)
}

func TestPlanSaysWhatItNeeds(t *testing.T) {
	s := shop(t, "{}")
	for problem, args := range map[string][]string{
		"-f FILE, or an installed one with --delete NAME": nil,
		"there is no OperatorInstall shpo":                {"--delete", "shpo"},
		"the input has no OperatorInstall":                {"-f", "../../../manifests/examples/bucket.yaml"},
	} {
		out := s.run(append([]string{"plan"}, args...)...)
		assert.Equal(t, 1, out.code)
		assert.Contains(t, out.stderr, problem)
	}
}

func TestDoctorNamesAForeignCRDThatDiffers(t *testing.T) {
	for spec, fix := range map[string]string{
		"manifests: [{inline: a}]": `-p '{"spec":{"adopt":true}}'`,
		"image: a":                 "kubectl patch crd widgets.example.com --type=merge",
	} {
		s := installed(t)
		s.add(`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop}, spec: {` + spec + `},
 status: {crds: [{name: gadgets.example.com, origin: Foreign}, {name: widgets.example.com, origin: Foreign, differs: true}]}}`)
		out := s.run("doctor")
		assert.Contains(t, out.stdout, "differ from its source: widgets.example.com\n")
		assert.Contains(t, out.stdout, fix)
	}
}
