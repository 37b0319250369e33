package restore

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// selects makes the input that of a new restore with this selection.
func (w *world) selects(text string) {
	w.input.Spec, w.input.Selection = w.input.Spec+"x", &backup.Selection{}
	require.NoError(w.t, yaml.UnmarshalStrict([]byte("{"+text+"}"), w.input.Selection))
}

func TestOneApplicationLeavesTheRestAlone(t *testing.T) {
	w := newWorld(t, argo("Application", "name: blog", "spec: {project: changed}"), argo("AppProject", "name: pay", "spec: {description: changed}"))
	w.backUp("a", settings, argo("AppProject", "name: shop", ""), argo("AppProject", "name: pay", ""), argo("AppProject", "name: blog", ""),
		argo("Application", "name: shop", "spec: {project: shop}"), argo("Application", "name: blog", "spec: {project: blog}"),
		argo("Application", "name: cards, labels: {team: payments}", "spec: {project: pay}"),
		argo("Application", "name: elsewhere, namespace: team", ""), argo("ApplicationSet", "name: shop", ""))
	w.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		assert.NotContains(t, r.URL.Path, "team", "it needs no right there")
		return false
	}
	w.selects("include: [{kind: Application, names: [shop]}]")
	assert.Equal(t, [4]int32{2, 0, 0, 0}, counts(w.restore()))
	assert.Equal(t, []string{"POST argocd/appprojects/shop", "POST argocd/applications/shop"}, w.objectWrites())

	w.selects("include: [{kind: Application, selector: {matchLabels: {team: payments}}}]")
	assert.Equal(t, [4]int32{1, 0, 0, 0}, counts(w.restore()))
	assert.Equal(t, []string{"POST argocd/applications/cards"}, w.objectWrites(), "a project that exists stays as it is")
}

func TestPruneKeepsWithinTheFilter(t *testing.T) {
	const payments = ", labels: {team: payments}"
	w := newWorld(t, argo("Application", "name: new"+payments, ""), argo("Application", "name: spared"+payments, ""),
		argo("Application", "name: joined"+payments, ""), argo("Application", "name: other", ""), argo("AppProject", "name: p"+payments, ""),
		argo("Application", "name: frozen, labels: {frozen: 'yes'}", ""))
	w.input.Prune = true
	w.input.Backup = w.backUp("a", argo("Application", "name: cards"+payments, ""), argo("Application", "name: joined", ""), argo("Application", "name: frozen"+payments, ""))
	w.selects(`include: [{kind: Application, selector: {matchLabels: {team: payments}}}],
		exclude: [{kind: Application, names: [spared]}, {kind: Application, selector: {matchLabels: {frozen: "yes"}}}]`)
	w.restore()
	assert.Equal(t, []string{"POST argocd/applications/cards", "DELETE argocd/applications/new"}, w.objectWrites())
}

func TestMistakenSelectionWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", argo("Application", "name: shop", ""), argo("Application", "name: shop, namespace: team", ""))
	for _, c := range []struct {
		selection string
		want      task.Failure
		text      string
	}{
		{"include: [{kind: Application, names: [shop, shpo]}]", backup.NothingMatched, "spec.include[0] matches no Application shpo in argocd-backup-"},
		{"include: [{kind: Application}, {kind: Application, selector: {matchLabels: {a: b}}}]", backup.NothingMatched, "spec.include[1] matches no Application"},
		{"exclude: [{kind: Secret, names: [typo]}]", backup.NothingMatched, "spec.exclude[0] matches no Secret typo"},
		{"exclude: [{kind: Application}]", backup.NothingMatched, "leave nothing to restore"},
		{"include: [{kind: Application, names: [shop]}]", backup.ObjectAmbiguous, "in each of old, team"},
		{"namespaceMapping: {taem: drill}", backup.NothingMatched, "no namespace taem; its other namespaces are: team"},
		{"namespaceMapping: {old: drill}", backup.NothingMatched, "Argo CD's own namespace"},
		{"namespaceMapping: {team: argocd}", backup.BackupAmbiguous, "would become Application argocd/shop"},
	} {
		w.selects(c.selection)
		w.refuses(c.want, c.text)
	}
	w.selects("include: [{kind: Application, names: [shop], namespaces: [team]}]")
	w.restore()
	assert.Equal(t, []string{"POST team/applications/shop"}, w.objectWrites())
}

func TestNamespaceMapping(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {application.namespaces: "a, b, c"}}`,
		argo("AppProject", "name: p", `spec: {sourceNamespaces: ["/^[ab]$/", c]}`),
		argo("Application", "name: x, namespace: a", ""), argo("Application", "name: x, namespace: b", ""), argo("Application", "name: x, namespace: c", ""))
	w.selects(`namespaceMapping: {a: copy, b: ""}`)
	notes := strings.Join(w.restore().Notes, " ")
	assert.ElementsMatch(t, []string{"POST copy/applications/x", "POST c/applications/x"}, w.objectWrites()[2:])
	assert.Contains(t, notes, "namespaces that the original Argo CD may still use: c.")
	assert.Contains(t, notes, "Skipped namespaces: b.")
	assert.Contains(t, notes, "Restart Argo CD's pods")
	assert.Contains(t, w.Object("argocd/configmaps/argocd-cmd-params-cm"), `"copy,c"`)
	assert.Contains(t, w.Object("argocd/appprojects/p"), `["/^[ab]$/","copy","c"]`)
}

func TestDrillTouchesNoOtherNamespaceAndCanBeDeleted(t *testing.T) {
	const finalizer = "finalizers: [resources-finalizer.argocd.argoproj.io]"
	const mark = `annotations: {davit.dev/drill: "true"}`
	w := newWorld(t)
	w.input.Drill = true
	w.backUp("a", argo("AppProject", "name: p, "+finalizer, `spec: {sourceNamespaces: ["*"]}`),
		argo("Application", "name: app, labels: {app.kubernetes.io/instance: root}, "+finalizer, "spec: {syncPolicy: {automated: {}}}"),
		argo("Application", "name: app, namespace: team", ""),
		argo("ApplicationSet", "name: set, "+finalizer, "spec: {template: {metadata: {"+finalizer+"}}}"))
	assert.Equal(t, []string{"Skipped namespaces: team."}, w.restore().Notes)
	assert.Empty(t, w.Object("team/applications/app"))
	w.assertObject("argocd/appprojects/p", argo("AppProject", "name: p, namespace: argocd", "spec: {sourceNamespaces: []}"))
	w.assertObject("argocd/applications/app", argo("Application", "name: app, namespace: argocd, "+mark, "spec: {syncPolicy: {}}"))
	w.assertObject("argocd/applicationsets/set", argo("ApplicationSet", "name: set, namespace: argocd, "+mark,
		"spec: {template: {metadata: {}}, syncPolicy: {preserveResourcesOnDeletion: true}}"))
}

func TestDrillIsRepeatedButChangesNoApplicationInService(t *testing.T) {
	w := newWorld(t)
	w.input.Drill = true
	w.backUp("a", argo("Application", "name: app", "spec: {project: old}"))
	w.restore()
	w.input.Spec += "x"
	assert.EqualValues(t, 1, w.restore().Unchanged)

	serving := argo("Application", "name: app, namespace: argocd", "spec: {syncPolicy: {automated: {}}}")
	w.Remove("argocd/applications/app")
	w.Put(serving)
	w.input.Spec += "x"
	_, err := w.Run(Worker, w.input)
	require.Equal(t, task.InvalidInput, task.FailureOf(err))
	require.ErrorContains(t, err, "what no drill made: Application argocd/app")
	w.assertObject("argocd/applications/app", serving)
}

func TestOtherNamespacesAreReachedAsTheSharedAccount(t *testing.T) {
	w := newWorld(t)
	w.input.Account, w.input.SharedAccount = "undo-restore", "shared"
	w.backUp("a", settings, argo("Application", "name: app, namespace: team", ""))
	granted, writers := "nobody", map[string]string{}
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		user := r.Header.Get("Impersonate-User")
		if strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews") && user != granted {
			_, _ = rw.Write([]byte(`{"status":{"allowed":false}}`))
			return true
		}
		writers[r.URL.Path] = user
		return false
	}
	_, err := w.Run(Worker, w.input)
	require.Equal(t, task.AccessDenied, task.FailureOf(err))
	warning, role, _ := strings.Cut(err.Error(), "\n")
	assert.Contains(t, warning, "Warning: the backup is of the Argo CD in old")
	assert.Contains(t, role, `namespace: "argocd", name: "shared"`)
	assert.NotContains(t, role, "undo")

	// A grant to the restore's own account still counts.
	for _, granted = range []string{"system:serviceaccount:argocd:shared", ""} {
		w.input.Spec += "x"
		w.restore()
		assert.Equal(t, granted, writers["/apis/argoproj.io/v1alpha1/namespaces/team/applications"])
		assert.Empty(t, writers["/api/v1/namespaces/argocd/configmaps/argocd-cm"])
	}
	assert.Equal(t, "app", gjson.Get(w.Object("team/applications/app"), "metadata.name").Str)
}
