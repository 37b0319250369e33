package restore

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const (
	settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {url: canary}}"
	pinned   = "argocd/configmaps/record"
)

func argo(kind, metadata, rest string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: " + kind + ", metadata: {" + metadata + "}, " + rest + "}"
}

func secret(metadata string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {" + metadata + "}}"
}

type world struct {
	*argocdtest.Server
	t     *testing.T
	input backup.RestoreInput
	now   time.Time
	// manifest has what goes into the manifests.
	manifest archive.Manifest
}

func newWorld(t *testing.T, live ...string) *world {
	return &world{
		argocdtest.Start(t, strings.Join(live, "\n---\n")), t,
		backup.RestoreInput{Namespace: argocdtest.Namespace, Access: argocdtest.Access(t, "key"), Record: "record", Spec: "spec"},
		time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), archive.Manifest{Origin: archive.Origin{Namespace: argocdtest.Namespace, Export: "nightly"}},
	}
}

func (w *world) backUp(cluster string, objects ...string) string {
	store, key, err := backuprun.Open(w.t.Context(), w.input.Access)
	require.NoError(w.t, err)
	w.now = w.now.Add(time.Hour)
	draft, err := archive.NewDraft(w.t.TempDir(), key, archive.Origin{Namespace: w.manifest.Origin.Namespace, NamespaceUID: cluster, Export: w.manifest.Origin.Export}, w.now)
	require.NoError(w.t, err)
	for _, text := range objects {
		var object unstructured.Unstructured
		require.NoError(w.t, yaml.Unmarshal([]byte(text), &object))
		require.NoError(w.t, draft.Add(&object, false))
	}
	draft.Manifest.Cluster = w.manifest.Cluster
	draft.Manifest.Held, draft.Manifest.Succession = w.manifest.Held, w.manifest.Succession
	require.NoError(w.t, draft.Publish(w.t.Context(), store))
	require.NoError(w.t, draft.Close())
	return draft.Manifest.Name
}

func (w *world) path(name string) string { return filepath.Join(w.input.Storage.Directory, name) }

func (w *world) restore() *v1alpha1.RestoreResult {
	w.t.Helper()
	report, err := w.Run(Worker, w.input)
	require.NoError(w.t, err)
	return report.Restored
}

func (w *world) refuses(want task.Failure, text string) {
	w.t.Helper()
	_, err := w.Run(Worker, w.input)
	require.ErrorContains(w.t, err, text)
	assert.Equal(w.t, want, task.FailureOf(err))
	assert.Empty(w.t, w.Writes())
}

func (w *world) assertObject(key, want string) {
	w.t.Helper()
	assert.YAMLEq(w.t, want, w.Object(key))
}

// objectWrites leaves out the writes to the records.
func (w *world) objectWrites() []string {
	return slices.DeleteFunc(w.Writes(), func(write string) bool {
		return strings.HasSuffix(write, pinned) || strings.HasSuffix(write, "/davit-succession")
	})
}

func counts(r *v1alpha1.RestoreResult) [4]int32 {
	return [4]int32{r.Created, r.Updated, r.Unchanged, r.Pruned}
}

func TestOrderAndFormerLife(t *testing.T) {
	w := newWorld(t)
	w.backUp("a",
		argo("ApplicationSet", "name: set", ""),
		argo("Application", `name: app, namespace: team, uid: u, deletionTimestamp: "2026-01-01T00:00:00Z", ownerReferences: [{name: set}], finalizers: [keep, foregroundDeletion]`,
			"operation: {sync: {}}, status: {history: [{id: 1}], operationState: {phase: Succeeded}, sync: {status: Synced}, health: {status: Healthy}}"),
		argo("AppProject", "name: project", ""), secret("name: repo"), settings)
	assert.Equal(t, [4]int32{5, 0, 0, 0}, counts(w.restore()))
	assert.Equal(t, []string{
		"POST argocd/configmaps/argocd-cm", "POST argocd/secrets/repo", "POST argocd/appprojects/project",
		"POST team/applications/app", "POST argocd/applicationsets/set",
	}, w.objectWrites())
	w.assertObject("team/applications/app", argo("Application", "name: app, namespace: team, finalizers: [keep]", "status: {history: [{id: 1}]}"))
}

func TestLiveObjectKeepsItsTracking(t *testing.T) {
	w := newWorld(t,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {application.instanceLabelKey: custom}}",
		argo("Application", "name: app, ownerReferences: [{name: set}], labels: {custom: live, stale: x}, annotations: {argocd.argoproj.io/tracking-id: live}",
			"spec: {project: new, added: true}, status: {sync: live}"))
	w.backUp("a", argo("Application", "name: app, labels: {custom: old, app.kubernetes.io/instance: old, team: shop}, annotations: {argocd.argoproj.io/tracking-id: old}",
		"spec: {project: old}, status: {sync: old}"))
	assert.Equal(t, [4]int32{0, 1, 0, 0}, counts(w.restore()))
	w.assertObject("argocd/applications/app", argo("Application",
		"name: app, namespace: argocd, ownerReferences: [{name: set}], labels: {custom: live, team: shop}, annotations: {argocd.argoproj.io/tracking-id: live}",
		"spec: {project: old}, status: {sync: live}"))
	w.input.Trigger = "again"
	assert.Equal(t, [4]int32{0, 0, 1, 0}, counts(w.restore()))
}

func TestSuspendSync(t *testing.T) {
	w := newWorld(t)
	w.input.SuspendSync = true
	const policy = "spec: {syncPolicy: {automated: {prune: true}, retry: {limit: 1}}}"
	w.backUp("a", argo("Application", "name: app", policy),
		argo("ApplicationSet", "name: set", "spec: {strategy: {type: RollingSync}, template: {"+policy+"}, generators: [{matrix: {generators: [{git: {template: {"+policy+"}}}]}}]}"))
	w.restore()
	objects := w.Object("argocd/applications/app") + w.Object("argocd/applicationsets/set")
	assert.NotContains(t, objects, "automated")
	assert.NotContains(t, objects, "RollingSync")
	assert.Equal(t, 3, strings.Count(objects, "retry"))
}

func TestPrune(t *testing.T) {
	const finalizer, typed = "finalizers: [resources-finalizer.argocd.argoproj.io/background]", "labels: {argocd.argoproj.io/secret-type: cluster}"
	w := newWorld(t, settings,
		secret("name: argocd-secret"), secret("name: unrelated"), secret("name: nightly-export, "+typed), secret("name: cluster, "+typed),
		argo("AppProject", "name: project", ""), argo("ApplicationSet", "name: set, "+finalizer, ""),
		argo("Application", "name: app, "+finalizer, ""), argo("Application", "name: app, namespace: team", ""))
	name := w.backUp("a", settings, argo("Application", "name: saved, namespace: team", ""))
	w.input.Prune = true
	w.refuses(backup.BackupAmbiguous, name)

	w.input.Backup, w.input.DryRun = name, true
	assert.Equal(t, [4]int32{1, 0, 1, 4}, counts(w.restore()))
	assert.Empty(t, w.objectWrites())

	w.input.Spec, w.input.DryRun = "for-real", false
	assert.Equal(t, [4]int32{1, 0, 1, 4}, counts(w.restore()))
	assert.Equal(t, []string{
		"POST team/applications/saved",
		"PUT argocd/applicationsets/set", "DELETE argocd/applicationsets/set", "PUT argocd/applications/app", "DELETE argocd/applications/app",
		"DELETE argocd/appprojects/project", "DELETE argocd/secrets/cluster",
	}, w.objectWrites())
}

func TestPruneDisarmsASetThatDeletesInReverse(t *testing.T) {
	w := newWorld(t, argo("ApplicationSet", "name: set", "spec: {strategy: {type: RollingSync, deletionOrder: Reverse}}"))
	w.input.Prune, w.input.Backup = true, w.backUp("a", settings)
	deleted := ""
	w.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			deleted = w.Object("argocd/applicationsets/set")
		}
		return false
	}
	w.restore()
	assert.Contains(t, deleted, `"strategy":{"type":"RollingSync"}`)
}

func TestStoragesSecretIsNeverOverwritten(t *testing.T) {
	w := newWorld(t, secret("name: nightly-export"))
	w.backUp("a", secret("name: nightly-export, labels: {old: keys}"))
	w.restore()
	assert.Empty(t, w.objectWrites())
}

func TestRunsOnce(t *testing.T) {
	w := newWorld(t)
	first := w.backUp("a", settings)
	assert.Equal(t, first, w.restore().Backup)
	second := w.backUp("a", settings)
	for _, step := range []struct {
		trigger, backup string
		runs            bool
	}{{"", first, false}, {"1", second, true}, {"1", second, false}, {"", second, false}, {"2", second, true}, {"1", second, false}} {
		w.Writes()
		w.input.Trigger = step.trigger
		assert.Equal(t, step.backup, w.restore().Backup, step)
		assert.Equal(t, step.runs, len(w.Writes()) > 0, step)
	}
}

func TestRetryKeepsItsBackup(t *testing.T) {
	w := newWorld(t)
	first := w.backUp("a", settings, secret("name: repo"))
	refusals := []int32{http.StatusInternalServerError, http.StatusTooManyRequests}
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/secrets") || len(refusals) == 0 {
			return false
		}
		defer func() { refusals = refusals[1:] }()
		return argocdtest.Refuse(rw, refusals[0], metav1.Status{})
	}
	_, err := w.Run(Worker, w.input)
	require.ErrorContains(t, err, "writing Secret argocd/repo")
	w.backUp("a", settings)
	result := w.restore()
	assert.Equal(t, first, result.Backup)
	assert.Equal(t, [4]int32{2, 0, 0, 0}, counts(result))
}

func TestRejectedObjectStopsOnlyPruning(t *testing.T) {
	w := newWorld(t, argo("Application", "name: surplus", ""))
	w.input.Prune, w.input.Backup = true, w.backUp("a", argo("AppProject", "name: bad", ""), argo("Application", "name: good", ""))
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/appprojects") && argocdtest.Refuse(rw, 422, metav1.Status{
			Message: "canary", Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: "spec.roles", Type: "FieldValueInvalid", Message: "canary"}}},
		})
	}
	report, err := w.Run(Worker, w.input)
	require.Error(t, err)
	assert.Equal(t, [4]int32{1, 0, 0, 0}, counts(report.Restored))
	w.Writes()
	w.refuses(backup.ObjectsRejected, "AppProject argocd/bad: not valid: spec.roles")
}

func TestNothingIsWrittenInDoubt(t *testing.T) {
	w := newWorld(t)
	w.refuses(backup.BackupNotFound, "there is no backup")

	good, broken := w.backUp("a", settings, argo("ApplicationSet", "name: set", "")), w.backUp("a", settings)
	require.NoError(t, os.Truncate(w.path(broken), 64))
	w.refuses(backup.BackupDamaged, good)

	w.backUp("b", settings)
	w.refuses(backup.BackupAmbiguous, "2 exports or clusters")

	w.input.Backup = "misspelt.yaml"
	w.refuses(backup.BackupNotFound, good)

	w.input.Backup = good
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/applicationsets") && argocdtest.Refuse(rw, 404, metav1.Status{})
	}
	w.refuses(backup.ArgoCDNotFound, "applicationsets.argoproj.io is not installed")

	w.input.SecretDir = argocdtest.Access(t, "other").SecretDir
	w.refuses(backup.WrongKey, "wrong key")

	w.input.SecretDir = t.TempDir()
	w.refuses(backup.KeyMissing, "Secret nightly-export")
}

func TestLatestPassesOverAnUnfinishedRun(t *testing.T) {
	w := newWorld(t)
	good := w.backUp("a", settings)
	require.NoError(t, os.Remove(w.path(w.backUp("a", settings)+archive.ManifestSuffix)))
	assert.Equal(t, good, w.restore().Backup)
}

func TestUpstreamsBackupIsUnverified(t *testing.T) {
	w := newWorld(t)
	name := w.backUp("a", settings)
	require.NoError(t, os.Remove(w.path(name+archive.ManifestSuffix)))
	require.NoError(t, os.Rename(w.path(name), w.path(archive.ImportName)))
	result := w.restore()
	assert.Equal(t, v1alpha1.RestoreResult{Backup: archive.ImportName, Time: result.Time, Created: 1}, *result)
}

func failOn(resource string) func(http.ResponseWriter, *http.Request) bool {
	return func(rw http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/"+resource) &&
			argocdtest.Refuse(rw, 500, metav1.Status{Message: "failed calling webhook"})
	}
}

func TestLastingServerErrorEndsAsARejection(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", settings, argo("Application", "name: app", ""), argo("ApplicationSet", "name: set", ""))
	w.Intercept = failOn("applications")
	for range patientAttempts {
		_, err := w.Run(Worker, w.input)
		require.Equal(t, task.WorkerFailed, task.FailureOf(err))
		w.Put(strings.Replace(settings, "canary", "changed-since", 1))
	}
	report, err := w.Run(Worker, w.input)
	require.ErrorContains(t, err, "Application argocd/app: failed calling webhook")
	assert.Equal(t, backup.ObjectsRejected, task.FailureOf(err))
	assert.Equal(t, [4]int32{2, 0, 0, 0}, counts(report.Restored))
	assert.Equal(t, []string{"POST argocd/configmaps/argocd-cm", "POST argocd/applicationsets/set"}, w.objectWrites())
}

func TestRetryFollowsUpstreamsBackupWhenItIsReplaced(t *testing.T) {
	w := newWorld(t)
	asUpstream := func(name string) []byte {
		content, err := os.ReadFile(w.path(name))
		require.NoError(t, errors.Join(err, os.Remove(w.path(name+archive.ManifestSuffix)), os.Rename(w.path(name), w.path(archive.ImportName))))
		return content
	}
	wanted := asUpstream(w.backUp("a", settings, secret("name: repo")))
	w.Intercept = failOn("secrets")
	_, err := w.Run(Worker, w.input)
	require.Error(t, err)
	w.Intercept = nil
	w.Writes()

	asUpstream(w.backUp("b", settings))
	w.refuses(backup.BackupNotFound, "was replaced")

	kept := archive.KeptName(fmt.Sprintf("%x", sha256.Sum256(wanted)))
	require.NoError(t, os.WriteFile(w.path(kept), wanted, 0o600))
	assert.Equal(t, kept, w.restore().Backup)
	assert.NotEmpty(t, w.Object("argocd/secrets/repo"))
}

func TestImportFileIsAmbiguousAmongSeveralOrigins(t *testing.T) {
	w := newWorld(t)
	name := w.backUp("a", settings)
	require.NoError(t, os.Link(w.path(name), w.path(archive.ImportName)))
	w.input.Backup = archive.ImportName
	assert.Equal(t, name, w.restore().Backup)
	w.Writes()

	w.backUp("b", settings)
	w.input.Trigger = "again"
	w.refuses(backup.BackupAmbiguous, "2 exports or clusters")
}
