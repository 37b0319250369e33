package export

import (
	"errors"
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
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// plant stores a backup as an earlier run of a cluster would have.
func (w *world) plant(cluster string, at time.Time) string {
	store, key, err := backuprun.Open(w.t.Context(), w.input.Access)
	require.NoError(w.t, err)
	return w.plantIn(store, key, cluster, at)
}

func (w *world) plantIn(store storage.Store, key archive.Key, cluster string, at time.Time) string {
	draft, err := archive.NewDraft(w.t.TempDir(), key, archive.Origin{Namespace: "argocd", NamespaceUID: cluster, Export: "nightly"}, at)
	require.NoError(w.t, err)
	require.NoError(w.t, draft.Add(argocd.ConfigMap.New("", "argocd-cm"), false))
	require.NoError(w.t, draft.Publish(w.t.Context(), store))
	require.NoError(w.t, draft.Close())
	return draft.Manifest.Name
}

// lost runs an export, and returns the causes of its losses by name.
func (w *world) lost() map[string]backup.LossCause {
	causes := map[string]backup.LossCause{}
	for _, loss := range w.exportTo(func(s storage.Store) storage.Store { return s }).Retained.Lost {
		causes[loss.Name] = loss.Cause
	}
	return causes
}

func TestEachKindOfLossIsFoundAndStaysListed(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 20
	vanished, fileless, cut, bare, flipped := w.export().Name, w.export().Name, w.export().Name, w.export().Name, w.export().Name
	assert.Empty(t, w.lost())
	whole := w.files()
	require.NoError(t, errors.Join(archive.Remove(t.Context(), storage.Directory(w.path("")), vanished),
		os.Remove(w.path(fileless)), os.Truncate(w.path(cut), 32), os.Remove(w.path(bare+archive.ManifestSuffix))))
	want := map[string]backup.LossCause{vanished: backup.Gone, fileless: backup.Gone, cut: backup.Damaged, bare: backup.Damaged}
	assert.Equal(t, want, w.lost())

	content := []byte(whole[flipped])
	content[len(content)/2] ^= 1
	require.NoError(t, os.WriteFile(w.path(flipped), content, 0o600))
	want[flipped] = backup.Damaged
	for range 4 {
		w.export()
	}
	assert.Equal(t, want, w.lost(), "only reading it in its turn shows that one")

	delete(whole, fileless+archive.ManifestSuffix)
	for name, content := range whole {
		require.NoError(t, os.WriteFile(w.path(name), []byte(content), 0o600))
	}
	assert.Empty(t, w.lost())
}

func TestReplacedKeyIsALoss(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 1
	earlier := w.export().Name
	key := filepath.Join(w.input.SecretDir, backup.KeyEntry)
	require.NoError(t, os.WriteFile(key, []byte("new"), 0o600))
	assert.Equal(t, map[string]backup.LossCause{earlier: backup.OtherKey}, w.lost())
	require.NoError(t, os.WriteFile(key+".old", []byte("key"), 0o600))
	assert.Empty(t, w.lost())
}

func TestWhatRetentionRemovesIsNoLoss(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 2
	unfinished := w.plant(w.UID, time.Now().Add(-time.Minute))
	require.NoError(t, os.Remove(w.path(unfinished+archive.ManifestSuffix)))
	assert.Empty(t, w.lost())
	assert.Contains(t, w.backups(), unfinished)
	assert.Empty(t, w.lost())
	assert.NotContains(t, w.backups(), unfinished)

	// As after a run that was killed between its pruning and its report.
	require.NoError(t, archive.Remove(t.Context(), storage.Directory(w.path("")), w.backups()[0]))
	assert.Empty(t, w.lost())

	w.input.StorageID, w.input.Storage.Directory = "another", t.TempDir()
	assert.Empty(t, w.lost())
}

func TestRetentionByPeriod(t *testing.T) {
	newest := time.Date(2026, 3, 18, 23, 30, 0, 0, time.UTC) // A Wednesday, and Thursday in Zurich.
	var own []proven
	for i := range 2 * 80 {
		at := newest.Add(time.Duration(-12*i) * time.Hour)
		own = append(own, proven{Entry: archive.Entry{Name: at.Format("01-02T15"), Time: at}})
	}
	for want, input := range map[string]backup.ExportInput{
		"03-18T23 03-18T11 03-17T23":                   {Retention: backup.Retention{KeepLast: 2, KeepDaily: 2}},
		"03-18T23 03-18T11 03-17T11":                   {Retention: backup.Retention{KeepDaily: 3}, TimeZone: "Europe/Zurich"},
		"03-18T23 03-15T23 03-08T23 02-28T23":          {Retention: backup.Retention{KeepWeekly: 3, KeepMonthly: 2}},
		"03-18T23 02-28T23 01-31T23 12-31T23 12-29T11": {Retention: backup.Retention{KeepMonthly: 6}},
		"03-18T23 02-28T23":                            {Retention: backup.Retention{KeepMonthly: 6, MaxAge: 30 * 24 * time.Hour}},
	} {
		surplus := exporter{input: input, now: newest}.surplus(own, &archive.Manifest{Created: newest})
		var kept []string
		for _, candidate := range own {
			if !slices.Contains(surplus, candidate.Name) {
				kept = append(kept, candidate.Name)
			}
		}
		assert.Equal(t, want, strings.Join(kept, " "))
	}
}

func TestALossIsFoundBeyondTheBackupsThatStatusLists(t *testing.T) {
	w := newWorld(t)
	store, key, err := backuprun.Open(t.Context(), w.input.Access)
	require.NoError(t, err)
	for i := range listedOwn + 1 {
		w.plantIn(store, key, w.UID, time.Now().Add(time.Duration(-i-1)*time.Minute))
	}
	assert.Empty(t, w.lost())
	oldest := w.backups()[0]
	require.NoError(t, archive.Remove(t.Context(), store, oldest))
	assert.Equal(t, map[string]backup.LossCause{oldest: backup.Gone}, w.lost())
}
