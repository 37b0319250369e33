package restore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

const (
	here    = `destination: {server: "https://kubernetes.default.svc"}`
	healthy = "sync: {status: Synced, revision: head}, health: {status: Healthy}"
)

func automated(name string, children ...string) string {
	for i, child := range children {
		kind, name, _ := strings.Cut(child, " ")
		children[i] = fmt.Sprintf("{group: argoproj.io, kind: %s, namespace: argocd, name: %s}", kind, name)
	}
	return argo("Application", "name: "+name, "spec: {syncPolicy: {automated: {}}, "+here+"}, status: {"+healthy+", resources: ["+strings.Join(children, ", ")+"]}")
}

func TestChildrenWaitForTheirParent(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", automated("root", "Application root", "Application shop", "ApplicationSet set"), automated("shop"), automated("blue"),
		argo("ApplicationSet", "name: set", "spec: {template: {metadata: {annotations: null}}}, status: {resources: [{name: blue, namespace: argocd}]}"))
	assert.Contains(t, w.restore().Notes[0], "wait until their parent syncs them: 3.")
	writes := w.objectWrites()
	assert.Equal(t, "POST argocd/applications/root", writes[len(writes)-1])
	assert.NotContains(t, w.Object("argocd/applications/root"), "skip-reconcile")

	const pause = `annotations.argocd\.argoproj\.io/skip-reconcile`
	for key, path := range map[string]string{"applications/shop": "metadata.", "applications/blue": "metadata.", "applicationsets/set": "spec.template.metadata."} {
		object := gjson.Parse(w.Object("argocd/" + key))
		assert.Equal(t, "T", object.Get(path+pause).Str, key)
		assert.Equal(t, "T", gjson.Get(object.Get(`metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration`).Str, path+pause).Str, key)
		assert.Contains(t, object.Get(`metadata.managedFields.#(manager="argocd-controller").fieldsV1`).Raw, "skip-reconcile", key)
		assert.Contains(t, writes, "PUT argocd/"+key)
	}
}

func TestNothingWaitsForAParentThatRunsAlready(t *testing.T) {
	w := newWorld(t, automated("root"))
	w.backUp("a", automated("root", "Application shop"), automated("shop"))
	w.restore()
	assert.NotContains(t, w.Object("argocd/applications/shop"), "skip-reconcile")
}

func TestWhatIsSyncedByHandIsDeployedAsBefore(t *testing.T) {
	byHand := func(name, destination, status string) string {
		return argo("Application", "name: "+name, "spec: {source: {path: a}, syncPolicy: {syncOptions: [CreateNamespace=true]}, "+destination+"}, status: {"+status+"}")
	}
	objects := []string{
		`{apiVersion: v1, kind: Secret, metadata: {name: cluster}, data: {name: aG9tZQ==, server: aHR0cHM6Ly9rdWJlcm5ldGVzLmRlZmF1bHQuc3Zj}}`,
		byHand("local", here, healthy+", history: [{revision: v1, source: {path: a}}, {revision: v2, source: {path: a}}]"),
		byHand("renamed", "destination: {name: home}", healthy+", history: [{revision: v1, source: {path: moved}}]"),
		byHand("behind", here, "sync: {status: OutOfSync}"), byHand("remote", "destination: {name: edge}", healthy),
	}
	w := newWorld(t)
	w.backUp("lost", objects...)
	assert.Contains(t, strings.Join(w.restore().Notes, ""), "their cluster was not lost: argocd/remote.")
	assert.JSONEq(t, `{"sync": {"revision": "v2", "syncOptions": ["CreateNamespace=true"]}, "initiatedBy": {"username": "davit"}, "retry": {"limit": 5}}`,
		gjson.Get(w.Object("argocd/applications/local"), "operation").Raw)
	assert.Equal(t, "head", gjson.Get(w.Object("argocd/applications/renamed"), "operation.sync.revision").Str)
	assert.NotContains(t, w.Object("argocd/applications/behind")+w.Object("argocd/applications/remote"), "operation")

	w = newWorld(t)
	w.backUp(w.UID, objects...)
	w.restore()
	assert.NotContains(t, w.Object("argocd/applications/local"), "operation", "its cluster is not lost")

	w = newWorld(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-root-ca.crt}, data: {ca.crt: ours}}")
	w.manifest.Cluster = composite.Hash(map[string]any{"ca.crt": "ours"})
	w.backUp("lost", objects...)
	w.restore()
	assert.NotContains(t, w.Object("argocd/applications/local"), "operation", "only its namespace was lost")
}

func TestWhatGitOwnsGetsANote(t *testing.T) {
	w := newWorld(t, argo("Application", `name: shop, annotations: {argocd.argoproj.io/tracking-id: "root:argoproj.io/Application:argocd/shop"}`, "spec: {project: new}"))
	w.backUp("a", argo("Application", "name: shop", "spec: {project: old}"))
	assert.Equal(t, []string{fmt.Sprintf(noteInGit, "Application argocd/shop (in Application root)")}, w.restore().Notes)
}

func TestTheLatestIsThatOfTheLine(t *testing.T) {
	w := newWorld(t)
	first := w.backUp("a", settings)
	w.manifest.Succession = archive.Succession{Of: []archive.Predecessor{{NamespaceUID: "a", Until: w.now.Add(time.Minute)}}}
	second := w.backUp("b", settings)
	w.manifest.Succession = archive.Succession{}
	assert.Equal(t, second, w.restore().Backup)

	w.input.Spec, w.input.Backup = "named", first
	w.Remove("argocd/configmaps/davit-succession")
	w.restore()
	record := gjson.Get(w.Object("argocd/configmaps/davit-succession"), `data.succession\.json`).Str
	assert.JSONEq(t, `["b", "a"]`, gjson.Get(record, "of.#.namespaceUID").Raw, "an earlier backup succeeds the whole line")
	w.Writes()

	w.UID, w.input.Spec = "a", "its-own"
	w.Remove("argocd/configmaps/davit-succession")
	w.restore()
	assert.Empty(t, w.Object("argocd/configmaps/davit-succession"), "the original does not succeed its clone")
	w.Writes()

	w.input.Spec, w.input.Backup = "cloned", ""
	third := w.backUp("a", settings)
	w.refuses(backup.BackupAmbiguous, "2 exports or clusters")
	w.Remove("argocd/configmaps/davit-succession")
	w.manifest.Origin.Export = "hourly"
	w.backUp("a", settings)
	w.input.Export = "nightly"
	for uid, want := range map[string]string{"a": third, "b": second} {
		w.UID, w.input.Spec = uid, uid
		assert.Equal(t, want, w.restore().Backup)
	}
	w.Writes()
	w.input.Export, w.input.Spec = "weekly", "weekly"
	w.refuses(backup.BackupNotFound, "no complete backup of export weekly")
}

func TestAnExportThatRanBeforeTheRestoreIsNotTakenForTheLatest(t *testing.T) {
	w := newWorld(t)
	full := w.backUp("lost", automated("shop"))
	w.backUp(w.UID, settings)
	w.input.Export = "nightly"
	w.refuses(backup.BackupAmbiguous, full)
}
