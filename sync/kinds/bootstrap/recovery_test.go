package bootstrap_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/synctest"
)

func (w *world) restoreFrom(name string) {
	w.SetSpec(v1alpha1.RestoreFrom{Storage: v1alpha1.BackupStorage{Backend: "s3", SecretName: "backups"}, Backup: name}, "restoreFrom")
}

func TestNothingStartsBeforeTheBackupIsRestored(t *testing.T) {
	w := newWorld(t)
	w.restoreFrom("")
	w.settle()
	w.namespace = true
	w.finish("crds")
	w.Finish(w.running("restore"), backup.BackupAmbiguous.Code)
	assert.Contains(t, w.wait(time.Hour).Message(), "Name the backup in restoreFrom.backup")
	assert.Nil(t, w.running("seed"))
	assert.Empty(t, w.argoCD())
	assert.Empty(t, synctest.OfKind(w.Children, "ClusterRole"))

	w.restoreFrom("chosen.yaml")
	w.settle()
	w.finish("restore")
	w.record = &bootstrap.Record{Owner: w.Parent.GetUID(), Redis: "first", Root: bootstrap.RootState{Exists: true}}
	w.record.Recovery.Result = &v1alpha1.RestoreResult{Backup: "chosen.yaml"}
	w.finish("seed")
	assert.Contains(t, w.rollOut().Message(), "restored from chosen.yaml")

	w.restoreFrom("later.yaml")
	require.Equal(t, v1alpha1.ReasonReady, w.settle().Reason())
	assert.EqualValues(t, 2, w.status().Runs.Recover.Number)
}

func TestARunningArgoCDIsNotRestoredOver(t *testing.T) {
	w := readyWorld(t)
	w.restoreFrom("")
	assert.Contains(t, w.settle().Message(), "restoreFrom was not used")
	assert.Nil(t, w.status().Runs.Recover)
}
