package export

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// exportTo runs an export whose store is changed by wrap.
func (w *world) exportTo(wrap func(storage.Store) storage.Store) argocdtest.Report {
	w.t.Helper()
	work := func(ctx context.Context, job jobs.Run[backup.ExportReport], input backup.ExportInput) error {
		store, key, err := backuprun.Open(ctx, input.Access)
		require.NoError(w.t, err)
		return export(ctx, job, input, wrap(store), key)
	}
	report, err := w.Run(jobs.Implement(backup.ExportWorker, "", work), w.input)
	require.NoError(w.t, err)
	return report
}

// listed runs an export, and returns the names in its list of backups, each with its marks.
func (w *world) listed() (names []string) {
	for _, retained := range w.exportTo(func(s storage.Store) storage.Store { return s }).Retained.Backups {
		if retained.Held {
			retained.Name += " held"
		}
		names = append(names, strings.TrimSpace(retained.Name+" "+retained.Origin))
	}
	return names
}

func TestBackupBeforeALossIsHeldUntilItIsReleased(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 1
	w.Put("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: fourth}}")
	w.export()
	w.Remove("argocd/applications/fourth")
	w.Remove("argocd/applications/c")
	good := w.export().Name
	assert.Equal(t, []string{good}, w.backups(), "half is no loss")

	w.Remove("argocd/applications/a")
	w.Remove("argocd/applications/b")
	w.input.MaxAge = time.Nanosecond
	for range 2 {
		assert.Equal(t, []string{good + " held"}, w.listed()[1:])
	}
	w.Put(argoCD)
	assert.Equal(t, []string{good + " held"}, w.listed()[1:], "also once the Applications are back")
	assert.Contains(t, w.backups(), good)

	w.input.Unheld, w.input.KeepLast, w.input.MaxAge = []string{good}, 9, 0
	assert.Contains(t, w.listed(), good)
	w.input.Unheld, w.input.KeepLast = nil, 1
	assert.Len(t, w.listed(), 1, "a release lasts")
	assert.Len(t, w.backups(), 1)
}

func TestBackupDatedInTheFutureIsPassedOver(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast, w.input.Run = 1, "one"
	store, key, err := backuprun.Open(t.Context(), w.input.Access)
	require.NoError(t, err)
	draft, err := archive.NewDraft(t.TempDir(), key, archive.Origin{Namespace: "argocd", NamespaceUID: w.UID, Export: "nightly"}, time.Now().AddDate(1, 0, 0))
	require.NoError(t, err)
	require.NoError(t, draft.Add(argocd.ConfigMap.New("", "argocd-cm"), false))
	require.NoError(t, draft.Publish(t.Context(), store))
	require.NoError(t, draft.Close())

	made := w.export()
	assert.Equal(t, []string{"These backups are dated in the future, so they are neither used as the latest nor pruned: " + draft.Manifest.Name + "."}, made.Notes)
	assert.Equal(t, made.Name, w.export().Name, "the request is still answered once")

	w.input.Run = "two"
	for _, name := range []string{"a", "b", "c"} {
		w.Remove("argocd/applications/" + name)
	}
	assert.Contains(t, w.listed(), made.Name+" held", "the loss is measured against the real predecessor")
}

// lateStore has a clock that is a year behind the worker's.
type lateStore struct{ storage.Store }

func (s lateStore) List(ctx context.Context, prefix string) ([]storage.File, error) {
	files, err := s.Store.List(ctx, prefix)
	for i := range files {
		files[i].Modified = files[i].Modified.AddDate(-1, 0, 0)
	}
	return files, err
}

func TestClockThatIsAheadAgesNoBackup(t *testing.T) {
	w := newWorld(t)
	w.export()
	w.input.MaxAge = time.Nanosecond
	w.exportTo(func(s storage.Store) storage.Store { return lateStore{s} })
	assert.Len(t, w.backups(), 2)
}

// lockedStore keeps versions, and refuses to delete some files.
type lockedStore struct {
	storage.Store
	locked []string
}

func (lockedStore) Versioned(context.Context, string) bool { return true }

func (s lockedStore) Delete(ctx context.Context, name string) error {
	if slices.Contains(s.locked, name) {
		return task.AccessDenied.Errorf("locked")
	}
	return s.Store.Delete(ctx, name)
}

// archivedStore lists the files of one backup, but no longer opens them.
type archivedStore struct {
	storage.Store
	archived string
}

func (s archivedStore) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if strings.HasPrefix(name, strings.TrimSuffix(s.archived, ".yaml")) {
		return nil, task.AccessDenied.Errorf("archived")
	}
	return s.Store.Open(ctx, name)
}

func TestAnUnreadableBackupStopsNoNewOne(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 1
	archived := w.export().Name
	report := w.exportTo(func(s storage.Store) storage.Store { return archivedStore{s, archived} })
	assert.Equal(t, []string{archived, report.LastBackup.Name}, w.backups())
	assert.Contains(t, w.listed(), archived+" held")
}

func TestPruningGoesOnPastARefusal(t *testing.T) {
	w := newWorld(t)
	w.export()
	locked := []string{w.export().Name, w.export().Name}
	w.input.KeepLast = 1
	report := w.exportTo(func(s storage.Store) storage.Store { return lockedStore{s, locked} })
	assert.Equal(t, append(locked, report.LastBackup.Name), w.backups())
	assert.Len(t, report.Retained.Backups, 3)
	assert.Equal(t, []string{
		"2 of 3 old backups were not pruned, and the next run tries again: locked.",
		"The bucket keeps versions, so pruning frees no space unless a lifecycle rule expires old versions.",
	}, report.LastBackup.Notes)
}

func TestOlderKeyStillPrunesItsBackups(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 2
	w.export()
	second := w.export()
	key := filepath.Join(w.input.SecretDir, backup.KeyEntry)
	require.NoError(t, os.Rename(key, key+".2025"))
	require.NoError(t, os.WriteFile(key, []byte("new"), 0o600))
	third := w.export()
	assert.NotEqual(t, second.KeyFingerprint, third.KeyFingerprint)
	assert.Equal(t, []string{second.Name, third.Name}, w.backups())
}

func TestRebuiltClusterListsTheFormerOnesBackups(t *testing.T) {
	w := newWorld(t)
	former := w.export().Name
	origin := archive.Origin{NamespaceUID: w.UID, Export: "nightly"}
	w.UID = "second-cluster"
	assert.Equal(t, []string{former + " argocd/nightly (" + origin.ID() + ")"}, w.listed()[1:])
}

// As YAML this ConfigMap is within the limit. Only parsing shows that a restore would refuse it.
func TestBackupThatDoesNotParsePrunesNothing(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 1
	w.export()
	before := w.files()
	w.putCore("ConfigMap", "name: argocd-rbac-cm", `data: {text: "`+strings.Repeat("<", 800<<10)+`"}`)
	_, err := w.Run(Worker, w.input)
	require.ErrorContains(t, err, "ConfigMap argocd-rbac-cm")
	assert.Equal(t, backup.BackupTooLarge, task.FailureOf(err))
	assert.Equal(t, before, w.files())
}
