package export

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const argoCD = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, uid: u, ownerReferences: [{name: operator}], managedFields: [{manager: helm}]}
data: {repositories: "- passwordSecret: {name: legacy, key: p}", dex.config: "secret: $sso:key"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-gpg-keys-cm}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a-webhook}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret}, data: {webhook.github.secret: JGEtd2ViaG9vazprZXk=}}
---
{apiVersion: v1, kind: Secret, metadata: {name: cluster, annotations: {managed-by: argocd.argoproj.io}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: legacy}}
---
{apiVersion: v1, kind: Secret, metadata: {name: nightly-export}}
---
{apiVersion: v1, kind: Secret, metadata: {name: sso}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a, finalizers: [f]}, spec: {project: canary}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: b}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: c}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: d, namespace: team}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}}`

type world struct {
	*argocdtest.Server
	t     *testing.T
	input backup.ExportInput
}

func newWorld(t *testing.T) *world {
	return &world{argocdtest.Start(t, argoCD), t, backup.ExportInput{Namespace: argocdtest.Namespace, Access: argocdtest.Access(t, "key"), Export: "nightly"}}
}

func (w *world) export() *v1alpha1.BackupSummary {
	w.t.Helper()
	report, err := w.Run(Worker, w.input)
	require.NoError(w.t, err)
	return report.LastBackup
}

func (w *world) path(name string) string { return filepath.Join(w.input.Storage.Directory, name) }

func (w *world) files() map[string]string {
	entries, err := os.ReadDir(w.path(""))
	require.NoError(w.t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(w.path(entry.Name()))
		require.NoError(w.t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func (w *world) backups() (names []string) {
	paths, err := filepath.Glob(w.path("argocd-backup-2*.yaml"))
	require.NoError(w.t, err)
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestContents(t *testing.T) {
	w := newWorld(t)
	w.input.ApplicationNamespaces = []string{"team", "argocd"}
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/applicationsets") && argocdtest.Refuse(rw, 404, metav1.Status{Reason: metav1.StatusReasonNotFound})
	}
	made := w.export()
	assert.Equal(t, map[string]int32{"ConfigMap": 2, "Secret": 5, "AppProject": 1, "Application": 4}, made.Counts)
	assert.Equal(t, []string{"ApplicationSets were skipped: their CRD is not installed."}, made.Notes)
	files := w.files()
	assert.Len(t, files, 3)
	assert.Equal(t, files[made.Name], files[archive.ImportName])

	store, key, err := backuprun.Open(t.Context(), w.input.Access)
	require.NoError(t, err)
	source, err := archive.Open(t.Context(), store, archive.ImportName, key)
	require.NoError(t, err)
	assert.Equal(t, archive.Origin{Namespace: "argocd", NamespaceUID: "first-cluster", Export: "nightly"}, source.Manifest.Origin)
	var plain strings.Builder
	require.NoError(t, source.Decrypt(t.Context(), &plain))
	want, err := os.ReadFile("testdata/contents.yaml")
	require.NoError(t, err)
	assert.Equal(t, string(want), plain.String())
}

func TestExpiredListGoesOn(t *testing.T) {
	w := newWorld(t)
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		return r.URL.Query().Get("continue") == "argocd/applications/b" && argocdtest.Refuse(rw, 410,
			metav1.Status{Reason: metav1.StatusReasonExpired, ListMeta: metav1.ListMeta{Continue: "argocd/applications/b2"}})
	}
	assert.EqualValues(t, 3, w.export().Counts["Application"])
}

func TestFailedRunLeavesEarlierBackupsWhole(t *testing.T) {
	refuse := func(code int32) func(http.ResponseWriter) {
		return func(rw http.ResponseWriter) { argocdtest.Refuse(rw, code, metav1.Status{}) }
	}
	for _, c := range []struct {
		path   string
		answer func(http.ResponseWriter)
		want   task.Failure
	}{
		{"/argocd-cm", refuse(404), backup.ArgoCDNotFound},
		{"/secrets", refuse(403), task.AccessDenied},
		{"/applicationsets", refuse(403), task.AccessDenied},
		{"/applications", func(rw http.ResponseWriter) { fmt.Fprint(rw, `{"items":[{"metadata":{"name":"a"}}`) }, task.Unreachable},
		{"/applications", func(rw http.ResponseWriter) { fmt.Fprint(rw, `{"items":[]`) }, task.Unreachable},
	} {
		w := newWorld(t)
		w.input.KeepLast = 1
		made, before := w.export(), w.files()
		w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, c.path) {
				c.answer(rw)
				return true
			}
			return false
		}
		report, err := w.Run(Worker, w.input)
		assert.Equal(t, c.want, task.FailureOf(err), err)
		assert.Equal(t, before, w.files())
		assert.Equal(t, made, report.LastBackup)
		assert.Equal(t, c.want.Reason, report.LastFailure.Reason)
	}
}

func TestRetention(t *testing.T) {
	w := newWorld(t)
	whole, cut, unproven := w.export().Name, w.export().Name, w.export().Name
	require.NoError(t, os.Truncate(w.path(cut), 32))
	require.NoError(t, os.WriteFile(w.path(unproven+archive.ManifestSuffix), []byte("{"), 0o600))
	w.input.KeepLast = 2
	newest := w.export().Name
	assert.Equal(t, []string{whole, cut, unproven, newest}, w.backups(), "damaged ones do not count")

	w.input.KeepLast, w.input.MaxAge = 0, time.Hour
	newer := w.export().Name
	assert.Equal(t, []string{whole, cut, unproven, newest, newer}, w.backups())

	w.input.MaxAge = time.Nanosecond
	newest = w.export().Name
	assert.Equal(t, []string{unproven, newest}, w.backups())
	assert.Len(t, w.files(), 5)
}

func TestBackupsOfOthersAreLeftAlone(t *testing.T) {
	for name, change := range map[string]func(*world){
		"rebuilt cluster": func(w *world) { w.UID = "second-cluster" },
		"another export":  func(w *world) { w.input.Export = "hourly" },
		"another key":     func(w *world) { w.input.SecretDir = argocdtest.Access(t, "other").SecretDir },
	} {
		w := newWorld(t)
		w.input.KeepLast = 1
		w.export()
		before := w.files()
		change(w)
		w.export()
		last, after := w.export(), w.files()
		if name == "another key" {
			before[archive.ImportName] = after[last.Name]
		} else {
			assert.Contains(t, strings.Join(last.Notes, ""), "argocd-backup.yaml is left alone", name)
		}
		assert.Subset(t, after, before, name)
		assert.Len(t, w.backups(), 2, name)
	}
}

func TestUpstreamsBackupIsKept(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 1
	require.NoError(t, os.WriteFile(w.path(archive.ImportName), []byte("Salted__by upstream"), 0o600))
	notes := w.export().Notes
	last, files := w.export(), w.files()
	kept, err := filepath.Glob(w.path("argocd-backup-upstream-*.yaml"))
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Equal(t, "Salted__by upstream", files[filepath.Base(kept[0])])
	assert.Contains(t, notes[0], filepath.Base(kept[0]))
	assert.Equal(t, files[last.Name], files[archive.ImportName])
}

func TestOneRequestMakesOneBackup(t *testing.T) {
	w := newWorld(t)
	w.input.Run, w.input.KeepLast = "first", 1
	made, files := w.export(), w.files()
	require.NoError(t, os.Remove(w.path(archive.ImportName)))
	assert.Equal(t, made, w.export())
	assert.Equal(t, files, w.files(), "the second attempt finishes the first one's work")

	require.NoError(t, os.Truncate(w.path(made.Name), 32))
	again := w.export().Name
	assert.NotEqual(t, made.Name, again, "a damaged backup does not answer the request")
	w.input.Run = "second"
	assert.NotEqual(t, again, w.export().Name)
}

// guardedStore refuses to write, or to read, argocd-backup.yaml.
type guardedStore struct {
	storage.Store
	archived bool
}

func (s guardedStore) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	if name == archive.ImportName {
		return task.AccessDenied.Errorf("no overwriting")
	}
	return s.Store.Put(ctx, name, content, size)
}

func (s guardedStore) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name == archive.ImportName && s.archived {
		return nil, task.AccessDenied.Errorf("InvalidObjectState")
	}
	return s.Store.Open(ctx, name)
}

func TestTroubleWithTheImportFileIsOnlyNoted(t *testing.T) {
	for _, c := range []struct {
		archived bool
		note     string
		backups  int
	}{{false, "not refreshed: no overwriting", 2}, {true, "cannot be read: InvalidObjectState", 1}} {
		w := newWorld(t)
		w.input.KeepLast = 1
		w.export()
		guard := func(s storage.Store) storage.Store { return guardedStore{s, c.archived} }
		w.exportTo(guard)
		report := w.exportTo(guard)
		assert.Contains(t, strings.Join(report.LastBackup.Notes, ""), c.note)
		assert.Len(t, w.backups(), c.backups)
	}
}
