package export

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const partOf = "labels: {app.kubernetes.io/part-of: argocd}"

func (w *world) putCore(kind, metadata, rest string) {
	w.Put(fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {%s}, %s}", kind, metadata, rest))
}

func (w *world) putSet(metadata, generators string) {
	w.Put("{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {" + metadata + "}, spec: {generators: [" + generators + "]}}")
}

// saved returns the objects of a backup, as "Secret name".
func (w *world) saved(made *v1alpha1.BackupSummary) (refs []string) {
	store, key, err := backuprun.Open(w.t.Context(), w.input.Access)
	require.NoError(w.t, err)
	source, err := archive.Open(w.t.Context(), store, made.Name, key)
	require.NoError(w.t, err)
	require.NoError(w.t, source.Read(w.t.Context(), func(document archive.Document) error {
		refs = append(refs, document.String())
		return nil
	}))
	return refs
}

// These are all the references in the ApplicationSet types of Argo CD 3.5.
func TestGeneratorsReferencesAreSaved(t *testing.T) {
	const secret, configMap = "{secretName: NAME, key: k}", "{configMapName: NAME, key: k}"
	w := newWorld(t)
	var want []string
	for i, generator := range []string{
		"scmProvider: {gitea: {tokenRef: " + secret + "}}",
		"scmProvider: {github: {tokenRef: " + secret + "}}",
		"scmProvider: {github: {appSecretName: NAME}}",
		"scmProvider: {gitlab: {tokenRef: " + secret + "}}",
		"scmProvider: {gitlab: {caRef: " + configMap + "}}",
		"scmProvider: {bitbucket: {appPasswordRef: " + secret + "}}",
		"scmProvider: {bitbucketServer: {basicAuth: {passwordRef: " + secret + "}}}",
		"scmProvider: {bitbucketServer: {bearerToken: {tokenRef: " + secret + "}}}",
		"scmProvider: {bitbucketServer: {caRef: " + configMap + "}}",
		"scmProvider: {azureDevOps: {accessTokenRef: " + secret + "}}",
		"pullRequest: {gitea: {tokenRef: " + secret + "}}",
		"pullRequest: {azuredevops: {tokenRef: " + secret + "}}",
		"pullRequest: {github: {tokenRef: " + secret + "}}",
		"pullRequest: {github: {appSecretName: NAME}}",
		"pullRequest: {gitlab: {tokenRef: " + secret + "}}",
		"pullRequest: {gitlab: {caRef: " + configMap + "}}",
		"pullRequest: {bitbucket: {basicAuth: {passwordRef: " + secret + "}}}",
		"pullRequest: {bitbucket: {bearerToken: {tokenRef: " + secret + "}}}",
		"pullRequest: {bitbucketServer: {basicAuth: {passwordRef: " + secret + "}}}",
		"pullRequest: {bitbucketServer: {bearerToken: {tokenRef: " + secret + "}}}",
		"pullRequest: {bitbucketServer: {caRef: " + configMap + "}}",
		"clusterDecisionResource: {configMapRef: NAME}",
		"matrix: {generators: [{list: {}}, {merge: {generators: [{plugin: {configMapRef: {name: NAME}}}]}}]}",
	} {
		name, kind := fmt.Sprint("ref-", i), "Secret"
		if strings.Contains(generator, "configMap") {
			kind = "ConfigMap"
		}
		w.putSet("name: "+name, "{"+strings.ReplaceAll(generator, "NAME", name)+"}")
		w.putCore(kind, "name: "+name, `data: {baseUrl: aHR0cA==, token: "$plugin-token:value"}`)
		want = append(want, kind+" "+name)
	}
	w.putCore("Secret", "name: plugin-token", "")
	w.putSet("name: data", "{plugin: {input: {parameters: {caRef: {configMapName: unrelated}}}}}")
	made := w.export()
	assert.Subset(t, w.saved(made), append(want, "Secret plugin-token"))
	assert.NotContains(t, w.saved(made), "ConfigMap unrelated")
	assert.Empty(t, made.Notes)
}

func TestReferencesThatCannotBeSavedAreNoted(t *testing.T) {
	w := newWorld(t)
	w.input.ApplicationNamespaces, w.input.Run = []string{"team"}, "one"
	w.putSet("name: gone", "{plugin: {configMapRef: {name: lookup}}}")
	w.putSet("name: theirs, namespace: team", "{pullRequest: {github: {tokenRef: {secretName: sso}}}}")
	w.putSet("name: each", `{pullRequest: {github: {tokenRef: {secretName: "{{.team}}"}}}}`)
	want := []string{
		"Not saved, since they do not exist: ConfigMap argocd/lookup (named by ApplicationSet gone).",
		"Not saved, since they are outside Argo CD's namespace: Secret team/sso (named by ApplicationSet theirs). Back them up with that namespace.",
		"Not followed, since their names are templates: Secret argocd/{{.team}} (named by ApplicationSet each). Name the objects in spec.extras.",
	}
	assert.Equal(t, want, w.export().Notes)
	assert.Equal(t, want, w.export().Notes, "a second attempt at the same backup")
}

func TestLabelledObjectsAndExtras(t *testing.T) {
	w := newWorld(t)
	before := w.saved(w.export())
	w.putCore("ConfigMap", "name: argocd-cmp-cm, "+partOf, "")
	w.putCore("Secret", "name: labelled, "+partOf, "")
	w.putCore("Secret", "name: argocd-server-tls", "")
	w.putCore("Secret", "name: argocd-repo-server-tls, ownerReferences: [{name: certificate}]", "")
	w.putCore("Secret", "name: issued, labels: {tls: 'yes'}, ownerReferences: [{name: certificate}]", "")

	w.putCore("Secret", "name: argocd-redis, "+partOf, "")
	w.putCore("Secret", "name: argocd-initial-admin-secret, "+partOf, "")
	w.putCore("ConfigMap", "name: prod-health, labels: {app.kubernetes.io/part-of: argocd, app.kubernetes.io/component: redis}", "")
	w.putCore("Secret", "name: operators, ownerReferences: [{name: argocd}], "+partOf, "")
	w.putCore("Secret", "name: token, labels: {tls: 'yes'}", "type: kubernetes.io/service-account-token")
	w.putCore("Secret", "name: nightly-export, "+partOf, "data: {backup.key: a2V5}")

	w.input.Extras = []v1alpha1.ObjectFilter{
		{Kind: "Secret", Names: []string{"argocd-server-tls", "nightly-export", "typo", "argocd-secret"}},
		{Kind: "Secret", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"tls": "yes"}}},
		{Kind: "ConfigMap", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"tls": "yes"}}},
	}
	made := w.export()
	assert.ElementsMatch(t, append(before, "ConfigMap argocd-cmp-cm", "Secret labelled", "Secret argocd-server-tls", "Secret argocd-repo-server-tls", "Secret issued"), w.saved(made))
	assert.Equal(t, []string{
		"spec.extras[2] matches no ConfigMap.",
		"Secret nightly-export is not saved, though spec.extras names it: it holds the key of backups, which a restore must not replace.",
		"Not saved, since they do not exist: Secret argocd/typo (named by spec.extras).",
	}, made.Notes)
}

func TestABootstrapsRecordsAreNeverSaved(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"davit-bootstrap", "davit-bootstrap-restore", "other"} {
		w.putCore("ConfigMap", "name: "+name+", "+partOf, "data: {a: b}")
	}
	saved := w.saved(w.export())
	assert.Contains(t, saved, "ConfigMap other")
	assert.NotContains(t, strings.Join(saved, ","), "davit-bootstrap")
}
