package restore

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

func TestDryRunNamesFieldsAndAlwaysRunsAfresh(t *testing.T) {
	w := newWorld(t, argo("Application", "name: app", "spec: {project: new}, status: {sync: live}"),
		"{apiVersion: v1, kind: Secret, metadata: {name: repo}, data: {password: canary-new, url: same}}")
	w.backUp("a", settings, "{apiVersion: v1, kind: Secret, metadata: {name: repo}, data: {password: canary-old, url: same}}",
		argo("Application", "name: app, labels: {a.b/c: d}", "spec: {project: old}"))
	w.input.DryRun = true
	var log bytes.Buffer
	require.NoError(t, Worker.Run(t.Context(), w.Invocation(w.input), slog.New(slog.NewTextHandler(&log, nil))))
	var report backup.RestoreReport
	w.ReadReport(&report)
	assert.Equal(t, []v1alpha1.RestoreChange{
		{Object: "Application argocd/app", Action: "update", Fields: []string{`metadata.labels["a.b/c"]`, "spec.project"}},
		{Object: "Secret argocd/repo", Action: "update", Fields: []string{"data.password"}},
		{Object: "ConfigMap argocd/argocd-cm", Action: "create"},
	}, report.Restored.Changes)
	assert.Contains(t, log.String(), `msg="would update" object="Secret argocd/repo" fields=data.password`)
	assert.NotRegexp(t, "canary|msg=(created|updated)", log.String())
	assert.Empty(t, w.Writes())

	w.Put(settings)
	assert.Equal(t, [4]int32{0, 2, 1, 0}, counts(w.restore()))
}

func TestRestoreThatRanBeforeSaysSo(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", settings)
	w.input.Request = "first"
	first := w.restore()
	assert.False(t, first.AlreadyRestored)
	assert.Equal(t, first, w.restore(), "another attempt at the same request")

	w.input.Request = "second"
	first.AlreadyRestored = true
	assert.Equal(t, first, w.restore())

	w.input.Request, w.input.Trigger = "third", "again"
	assert.False(t, w.restore().AlreadyRestored)
}

func TestLatestPassesOverABackupDatedInTheFuture(t *testing.T) {
	w := newWorld(t)
	good := w.backUp("a", settings)
	w.now = time.Now().AddDate(1, 0, 0)
	future := w.backUp("a", settings)
	result := w.restore()
	assert.Equal(t, good, result.Backup)
	assert.Equal(t, []string{"These backups were ignored, since they are dated in the future: " + future + "."}, result.Notes)
}

func TestLatestIsNotThatOfAWipedArgoCD(t *testing.T) {
	w := newWorld(t)
	w.manifest.Held = []string{w.backUp("a", settings, argo("Application", "name: app", ""))}
	w.backUp("a", settings)
	w.refuses(backup.BackupAmbiguous, w.manifest.Held[0]+" (Applications: 1), by export argocd/nightly")

	recovered := w.backUp("a", settings, argo("Application", "name: app", ""))
	assert.Equal(t, recovered, w.restore().Backup)
}

func TestOlderKeyOpensItsBackups(t *testing.T) {
	w := newWorld(t)
	name := w.backUp("a", settings)
	key := filepath.Join(w.input.SecretDir, backup.KeyEntry)
	require.NoError(t, os.WriteFile(key, []byte("new"), 0o600))
	require.NoError(t, os.WriteFile(key+".old", []byte("key\r\n"), 0o600))
	w.refuses(backup.WrongKey, "ends with a carriage return")

	require.NoError(t, os.WriteFile(key+".old", []byte("key\n"), 0o600))
	assert.True(t, w.restore().Verified)

	require.NoError(t, os.Remove(w.path(name+archive.ManifestSuffix)))
	w.input.Spec, w.input.Backup = "no-manifest", name
	assert.Equal(t, [4]int32{0, 0, 1, 0}, counts(w.restore()))
}
