package release

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: op}
spec:
  template:
    spec:
      initContainers: [{name: init, image: busybox}]
      containers: [{name: op, image: "ghcr.io/shop/op:v1", args: ["on", "1"]}, {name: proxy, image: "quay.io/proxy:v1"}]
`

// prepared reads documents with an input that is given as YAML.
func prepared(t *testing.T, settings string, documents ...string) (contents, error) {
	t.Helper()
	var input operator.ReleaseInput
	require.NoError(t, yaml.UnmarshalStrict([]byte(settings), &input))
	input.Sources = []crds.Source{{Text: strings.Join(documents, "\n---\n")}}
	return sorted(t, input)
}

func sorted(t *testing.T, input operator.ReleaseInput) (contents, error) {
	source, err := Read(t.Context(), nil, input)
	if err != nil {
		return contents{}, err
	}
	return source.sort()
}

func field(t *testing.T, found contents, path string) string {
	t.Helper()
	text, err := json.Marshal(found.manifests)
	require.NoError(t, err)
	return gjson.GetBytes(text, path).Raw
}

func TestPatchesAndImagesMeanWhatTheyDoInKustomize(t *testing.T) {
	const podSpec = "0.spec.template.spec."
	found, err := prepared(t, `
images: [{name: ghcr.io/shop/op, newName: mine/op, newTag: "2"}]
patches:
  - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {template: {spec: {containers: [{name: proxy, $patch: delete}]}}}}"
  - {target: {kind: Deploy.*}, patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--debug"}]'}
  - {target: {kind: CustomResourceDefinition, name: widgets.*}, patch: '[{"op": "replace", "path": "/spec/scope", "value": "Cluster"}]'}
  - patch: "{$patch: delete, apiVersion: v1, kind: Service, metadata: {name: op}}"
`, deployment, deployment, crdtest.CRD("Gadget"), crdtest.CRD("Widget"), "{apiVersion: v1, kind: Service, metadata: {name: op}}")
	require.NoError(t, err)
	require.Len(t, found.manifests, 1)
	assert.JSONEq(t, `[{"name": "op", "image": "mine/op:2", "args": ["on", "1", "--debug"]}]`, field(t, found, podSpec+"containers"))
	require.Len(t, found.definitions, 2)
	assert.Equal(t, "Namespaced", gjson.GetBytes(found.definitions[0].JSON, "spec.scope").Str)
	assert.Equal(t, "Cluster", gjson.GetBytes(found.definitions[1].JSON, "spec.scope").Str)
}

func TestMirrorSparesTheImagesThatTheUserNames(t *testing.T) {
	found, err := prepared(t, "{registryMirror: mirror.test, pullSecrets: [key], images: [{name: quay.io/proxy, newName: mine.test/proxy}]}", deployment)
	require.NoError(t, err)
	assert.JSONEq(t, `[["mirror.test/library/busybox"], ["mirror.test/shop/op:v1", "mine.test/proxy:v1"], [{"name": "key"}]]`,
		field(t, found, "0.spec.template.spec.[initContainers.#.image,containers.#.image,imagePullSecrets]"))
}

func TestHelmHooksThatDoNotInstallAreLeftOut(t *testing.T) {
	var documents []string
	for _, hook := range []string{"test", "test-success", "pre-delete", "post-rollback", "post-install", "pre-upgrade, post-delete"} {
		documents = append(documents, "{apiVersion: v1, kind: Secret, metadata: {name: '"+hook+"', annotations: {helm.sh/hook: '"+hook+"'}}}")
	}
	found, err := prepared(t, "{}", documents...)
	require.NoError(t, err)
	assert.JSONEq(t, `["post-install", "pre-upgrade, post-delete"]`, field(t, found, "#.metadata.name"))
	assert.Equal(t, "Secret pre-delete (pre-delete)", found.leftOut[2])
}

func TestAJobOrAPodThatHooksIntoAnInstallIsRefused(t *testing.T) {
	hook := func(version, kind, events string) string {
		return "{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: db, annotations: {helm.sh/hook: '" + events + "'}}}"
	}
	_, err := prepared(t, "{}", hook("batch/v1", "Job", "post-install"), hook("v1", "Pod", "pre-upgrade,pre-delete"))
	assert.ErrorContains(t, err, "Job db (post-install), Pod db (pre-upgrade, pre-delete). Install the chart with spec.chart")
	assert.ErrorContains(t, err, "helm template --no-hooks")
}

func TestAPatchMustMatchSomething(t *testing.T) {
	const label = `{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/metadata/labels", "value": {"tier": "web"}}]'}`
	remove := func(target string) string {
		return "{target: " + target + ", patch: '{$patch: delete, kind: a, metadata: {name: a}}'}"
	}
	for patches, refusal := range map[string]string{
		remove("{kind: Deployment, name: o}"):                   `spec.patches[0] matches no object; correct its target {"kind":"Deployment","name":"o"}`,
		label + "," + remove("{labelSelector: tier=db}"):        "spec.patches[1] matches no object",
		remove("{kind: CustomResourceDefinition, name: gad.*}"): "spec.patches[0] matches no object",
		label + "," + remove("{labelSelector: tier=web}"):       "",
		remove("{kind: CustomResourceDefinition, name: wid.*}"): "",
	} {
		_, err := prepared(t, "patches: ["+patches+"]", deployment, crdtest.CRD("Widget"))
		if refusal == "" {
			assert.NoError(t, err, patches)
		} else {
			assert.ErrorContains(t, err, refusal, patches)
		}
	}
}

func TestObjectsThatKustomizeCannotTellApartAreAllPatched(t *testing.T) {
	found, err := prepared(t, `{images: [{name: busybox, newTag: "2"}], patches: [{patch: "{apiVersion: v1, kind: Service, metadata: {name: op, labels: {a: b}}}"}]}`,
		deployment, strings.Replace(deployment, "{name: op}", "{name: op, namespace: default}", 1), "{apiVersion: v1, kind: Service, metadata: {name: op}}")
	require.NoError(t, err)
	assert.JSONEq(t, `["busybox:2", "busybox:2"]`, field(t, found, "#.spec.template.spec.initContainers.0.image"))
	assert.JSONEq(t, `[{"name": "op"}, {"name": "op", "labels": {"a": "b"}}, {"name": "op", "namespace": "default"}]`, field(t, found, "#.metadata"))
}

func TestBadSourcesAreRefusedByPlace(t *testing.T) {
	for problem, text := range map[string]string{
		"manifests[0] holds no object":                                          "# helm printed nothing",
		"document 1: not a Kubernetes object":                                   "<html>Sign in</html>",
		"document 1 (Job): the Job has no metadata.name":                        "{apiVersion: batch/v1, kind: Job, metadata: {generateName: a-}}",
		"document 1: apiVersion: every object needs":                            "{kind: Service, metadata: {name: a}}",
		"document 1 (Kustomization): it is a kustomization; give the output of": "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
	} {
		_, err := prepared(t, "{}", text)
		assert.ErrorContains(t, err, problem)
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	const value = "hunter22"
	secret := func(fields string) string { return "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\n" + fields }
	patch := func(text string) string { return "patches: [{target: {kind: Secret}, patch: '" + text + "'}]" }
	for name, test := range map[string]struct{ input, document string }{
		"an alias":             {"{}", secret("stringData: {a: *" + value + "}")},
		"a template":           {"{}", secret("stringData: {a: {{ " + value + " }}}")},
		"no base64":            {"{}", secret("data: {a: " + value + "!}")},
		"a list":               {"{}", secret("data: [" + value + "]")},
		"a patch of its shape": {patch("{kind: Secret, metadata: {name: key}, stringData: {a: {b: c}}}"), secret("stringData: {a: " + value + "}")},
		"a patched-in number":  {patch(`[{"op": "add", "path": "/stringData/b", "value": 1}]`), secret("stringData: {a: " + value + "}")},
		"a failed test":        {patch(`[{"op": "test", "path": "/stringData/a", "value": ""}]`), secret("stringData: {a: " + value + "}")},
	} {
		_, err := prepared(t, test.input, test.document)
		require.Error(t, err, name)
		assert.NotContains(t, err.Error(), value, name)
	}
}

func FuzzRelease(f *testing.F) {
	f.Add(deployment, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {replicas: 2}}", "")
	f.Add(deployment+"---\n"+crdtest.CRD("Widget"), `[{"op": "remove", "path": "/spec/template/spec/containers/0"}]`, "Deploy.*")
	f.Add("{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: b}}]}", "{kind: Secret, metadata: {name: a}, data: null}", "Secret")
	f.Fuzz(func(t *testing.T, source, patch, kind string) {
		input := operator.ReleaseInput{Patches: []v1alpha1.ReleasePatch{{Patch: patch}}, Images: []v1alpha1.ReleaseImage{{Name: "busybox", NewTag: "2"}},
			RegistryMirror: "mirror.test", PullSecrets: []string{"key"}, Sources: []crds.Source{{Text: source}}}
		if kind != "" {
			input.Patches[0].Target = &v1alpha1.PatchTarget{Kind: kind}
		}
		found, err := sorted(t, input)
		if err != nil {
			return
		}
		for _, manifest := range found.manifests {
			assert.NotEmpty(t, manifest.GetName())
			assert.NotEmpty(t, manifest.GetKind())
		}
	})
}
