package convert

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

const (
	manager = "apiVersion: argoproj.io/v1alpha1\nkind: RolloutManager\n"
	export  = "apiVersion: argoproj.io/v1alpha1\nkind: ArgoCDExport\n"
)

func run(t *testing.T, text, namespace string) (output, notes string, err error) {
	t.Helper()
	docs, err := manifest.Read("-", strings.NewReader(text))
	require.NoError(t, err)
	result, err := Convert(docs, namespace)
	var out strings.Builder
	require.NoError(t, manifest.WriteYAML(&out, result.Documents))
	return out.String(), strings.Join(result.Notes, "\n"), err
}

func TestClusterWideManagerKeepsItsComments(t *testing.T) {
	output, notes, err := run(t, `# Ours.
apiVersion: argoproj.io/v1alpha1
kind: RolloutManager # the only one
metadata:
  name: argo
spec:
  version: v1.8.0 # pinned
  namespaceScoped: false
`, "no")
	require.NoError(t, err)
	assert.Equal(t, `---
# Ours.
apiVersion: davit.dev/v1alpha1
kind: ClusterRolloutManager # the only one
metadata:
  name: cluster
spec:
  version: v1.8.0 # pinned
  namespace: "no"
  networkPolicy:
    enabled: true
  imagePullPolicy: IfNotPresent
`, output)
	assert.Contains(t, notes, "<stdin>:8: document 1 (RolloutManager argo): spec.namespaceScoped: not true, so this manager is cluster-wide")
	assert.NotContains(t, notes, "not pinned")
}

func TestConversions(t *testing.T) {
	for name, c := range map[string]struct {
		input, want    string
		says, omitting []string
	}{
		"manager from kubectl get": {
			input: manager + `metadata:
  {name: m, namespace: shop, uid: u, resourceVersion: "4", generation: 2, finalizers: [a/b], labels: {team: a},
   annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}
spec: {namespaceScoped: true, image: "registry:5000/rollouts", imagePullPolicy: Never, networkPolicy: {enabled: false}}
status: {phase: Available, rolloutController: Available}`,
			want: `{apiVersion: davit.dev/v1alpha1, kind: RolloutManager, metadata: {name: m, namespace: shop, labels: {team: a}},
  spec: {namespaceScoped: true, image: "registry:5000/rollouts", imagePullPolicy: Never, networkPolicy: {enabled: false}}}`,
			says:     []string{"spec.version: not pinned", "metadata.finalizers: removed", "argo-rollouts-notification-secret"},
			omitting: []string{"cluster-wide", "written out"},
		},
		"manager with a null spec": {
			input: manager + "metadata: {name: m, namespace: argo}\nspec:\n",
			want: `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster},
  spec: {namespace: argo, imagePullPolicy: IfNotPresent, networkPolicy: {enabled: true}}}`,
		},
		"manager with no namespace": {
			input: manager + "metadata: {name: m}",
			want: `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster},
  spec: {namespace: argo-rollouts, imagePullPolicy: IfNotPresent, networkPolicy: {enabled: true}}}`,
			says: []string{"metadata.namespace: absent, so argo-rollouts is assumed"},
		},
		"anchor on a field that changes": {
			input: manager + "metadata: {name: &n m, namespace: &ns argo}\nspec: {env: [{name: A, value: *n}, {name: B, value: *ns}]}",
			want: `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster},
  spec: {env: [{name: A, value: m}, {name: B, value: argo}], namespace: argo, imagePullPolicy: IfNotPresent, networkPolicy: {enabled: true}}}`,
		},
		"export with no storage": {
			input: export + "metadata: {name: once}\nspec: {argocd: a, image: quay.io/util, version: v1}",
			want:  "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: once}, spec: {argocd: a}}",
			says: []string{
				`spec.image: removed "quay.io/util"`, `spec.version: removed "v1"`, "spec.storage: absent, so upstream backed up to the claim once",
				"the claim once and the key in Secret once-export", "one new backup", "spec.applicationNamespaces",
			},
		},
		"export whose schedule names a zone": {
			input: export + "metadata: {name: e}\nspec: {schedule: 'CRON_TZ=Europe/Oslo 30 1 * * *'}",
			want:  "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: e}, spec: {schedule: '30 1 * * *', timeZone: Europe/Oslo}}",
			says:  []string{"now in spec.timeZone"},
		},
		"export with the short form of that": {
			input: export + "metadata: {name: e}\nspec: {schedule: 'TZ=UTC @daily'}",
			want:  "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: e}, spec: {schedule: '@daily', timeZone: UTC}}",
		},
		"export to a cloud": {
			input:    export + "metadata: {name: e}\nspec: {argocd: a, schedule: '0 2 * * *', storage: {backend: AWS, secretName: s}}",
			want:     "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: e}, spec: {argocd: a, schedule: '0 2 * * *', storage: {backend: AWS, secretName: s}}}",
			says:     []string{"may own the key in Secret s:", "up to 31", "cloud identity"},
			omitting: []string{"claim", "removed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			output, notes, err := run(t, c.input, "")
			require.NoError(t, err)
			assert.YAMLEq(t, c.want, output)
			for _, text := range c.says {
				assert.Contains(t, notes, text)
			}
			for _, text := range c.omitting {
				assert.NotContains(t, notes, text)
			}
			again, notes, err := run(t, output, "")
			require.NoError(t, err)
			assert.Equal(t, output, again)
			assert.Empty(t, notes)
		})
	}
}

func TestOtherDocumentsPassThrough(t *testing.T) {
	const input = "---\n# Hands off.\nkind:    ArgoCD\napiVersion: argoproj.io/v1beta1\nspec: {import: {name: nightly}}\n---\napiVersion: argoproj.io/v1alpha1\nkind: Rollout\ndata: {a: 1, a: 2}\n"
	output, notes, err := run(t, input, "")
	require.NoError(t, err)
	assert.Equal(t, input, output)
	assert.Contains(t, notes, `spec.import: finds only upstream's exports, so not the converted "nightly"`)

	output, _, err = run(t, "apiVersion: v1\nkind: ConfigMap\ntext: |\n  no newline", "")
	require.NoError(t, err)
	assert.YAMLEq(t, `{apiVersion: v1, kind: ConfigMap, text: "no newline\n"}`, output, "as kubectl reads it")
}

func TestFaultsAreNamedAtTheirSource(t *testing.T) {
	wide := manager + "metadata: {name: m, namespace: a}\n"
	for input, want := range map[string]string{
		wide + "---\n" + wide:                                           "a cluster has one cluster-wide manager",
		wide + "spec: {namespaceScoped: 'true'}":                        "spec.namespaceScoped: must be true or false",
		wide + "spec: {namespaceScoped: true, Version: v1}":             `spec.Version: unknown field; did you mean "version"?`,
		wide + "spec:\n  version: a\n  version: b":                      "<stdin>:6: document 1 (RolloutManager m): spec.version: duplicate field",
		wide + "spec: {namespaceScope: true}":                           `spec.namespaceScope: unknown field; did you mean "namespaceScoped"?`,
		strings.Replace(wide, "Rollout", "Rollouts", 1):                 `kind: unknown kind; did you mean "RolloutManager"?`,
		strings.Replace(wide, "proj.", "prj.", 1):                       `apiVersion: unknown group; did you mean "argoproj.io"?`,
		wide + "spec: [a]":                                              "spec must be a mapping",
		export + "metadata: {name: e}\nspec:\n  shedule: daily":         `<stdin>:5: document 1 (ArgoCDExport e): spec.shedule: unknown field; did you mean "schedule"?`,
		export + "metadata: {name: e}\nspec: {schedule: 5}":             "spec.schedule: must be a string",
		export + "metadata: {name: e}\nspec: {storage: {backend: awz}}": "spec.storage.backend",
	} {
		output, _, err := run(t, input, "")
		assert.ErrorContains(t, err, want)
		assert.Empty(t, output)
	}
}
