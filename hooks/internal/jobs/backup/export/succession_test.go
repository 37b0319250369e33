package export

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
)

// become makes the world another cluster, which was restored from these, nearest first.
func (w *world) become(cluster string, at time.Time, predecessors ...string) {
	claim := archive.Succession{Since: at}
	for _, uid := range predecessors {
		claim.Of = append(claim.Of, archive.Predecessor{NamespaceUID: uid, Until: at})
	}
	text, err := json.Marshal(claim)
	require.NoError(w.t, err)
	w.UID = cluster
	// Files are dated by a clock that is coarser than ours.
	time.Sleep(20 * time.Millisecond)
	w.Remove("argocd/configmaps/report")
	w.Put(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: davit-succession}, data: {succession.json: %q}}", text))
}

func (w *world) assertImportIs(name string) {
	w.t.Helper()
	files := w.files()
	require.NotEmpty(w.t, files[name])
	assert.Equal(w.t, files[name], files[archive.ImportName])
}

func TestRecoveredClusterCarriesOn(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 2
	w.export()
	first := w.export().Name
	w.become("second", time.Now(), "first-cluster")
	second := w.export().Name
	assert.Equal(t, []string{first, second}, w.backups())
	w.assertImportIs(second)

	w.become("third", time.Now(), "second", "first-cluster")
	third := w.export().Name
	assert.Equal(t, []string{second, third}, w.backups())
	w.assertImportIs(third)
}

func TestCloneLeavesTheOriginalsBackupsAlone(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast, w.input.Schedule = 1, "@yearly"
	production := w.export().Name
	cloned := time.Now()
	w.become("staging", cloned, "first-cluster")
	w.input.Schedule = "@every 1s"
	w.export()
	assert.Contains(t, w.backups(), production, "its next backup is not due yet")

	w.become("first-cluster", time.Time{})
	production = w.export().Name
	w.assertImportIs(production)

	w.become("staging", cloned, "first-cluster")
	w.input.Schedule = ""
	staging := w.export().Name
	assert.Equal(t, []string{production, staging}, w.backups())
	w.assertImportIs(production)

	// The backup that showed it alive is gone, and an older one is left.
	require.NoError(t, archive.Remove(t.Context(), storage.Directory(w.path("")), production))
	monthly := w.plant("first-cluster", cloned.Add(-time.Hour))
	w.export()
	assert.Contains(t, w.backups(), monthly)
}

func TestPredecessorIsPrunedOnceItHasMissedTwoBackups(t *testing.T) {
	for schedule, pruned := range map[string]bool{"@every 1h": true, "@every 2h": false, "": false} {
		w := newWorld(t)
		w.input.KeepLast, w.input.Schedule = 1, schedule
		lost := w.export().Name
		store, key, err := backuprun.Open(t.Context(), w.input.Access)
		require.NoError(t, err)
		entries, err := archive.List(t.Context(), store)
		require.NoError(t, err)
		w.input.Schedule = "@hourly"
		e := exporter{input: w.input, store: store, key: key, now: time.Now().Add(3 * time.Hour), line: []string{"own", archive.Named(lost).OriginID}}
		e.succession.Since = time.Now()
		assert.Equal(t, pruned, e.now.After(e.overdue(e.newestOf(t.Context(), entries, e.line[1]))), schedule)
	}
}

func TestCloneLeavesTheImportFileForTheOriginalToTakeBack(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast, w.input.Schedule = 1, "@yearly"
	w.export()
	cloned := time.Now()
	w.become("staging", cloned, "first-cluster")
	claiming := w.export().Name
	// The original ran at the same time, and wrote the file first.
	w.plant("first-cluster", time.Now())
	w.export()
	w.assertImportIs(claiming)
	w.become("first-cluster", time.Time{})
	w.assertImportIs(w.export().Name)
}

func TestPredecessorOfTwoClustersIsPrunedByNeither(t *testing.T) {
	w := newWorld(t)
	w.input.KeepLast = 9
	shared := w.export().Name
	w.become("one", time.Now(), "first-cluster")
	one := w.export().Name
	w.become("other", time.Now(), "first-cluster")
	w.input.KeepLast = 1
	other := w.export().Name
	assert.Equal(t, []string{shared, one, other}, w.backups())
}
