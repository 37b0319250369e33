package bootstrap_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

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

func TestRecoveredFollowsTheApplications(t *testing.T) {
	w := newWorld(t)
	shows := func(want string) {
		t.Helper()
		w.settle()
		condition := meta.FindStatusCondition(w.status().Conditions, v1alpha1.ConditionRecovered)
		require.NotNil(t, condition)
		assert.Contains(t, fmt.Sprint(condition.Status, " ", condition.Reason, " ", condition.Message), want)
	}
	w.restoreFrom("")
	w.settle()
	w.namespace = true
	w.finish("crds")
	w.finish("restore")
	shows("False Progressing")

	w.record = &bootstrap.Record{Owner: w.Parent.GetUID(), Redis: "first", Root: bootstrap.RootState{Exists: true}}
	w.record.Recovery = bootstrap.Recovery{Result: &v1alpha1.RestoreResult{Backup: "a.yaml"}, Comeback: &bootstrap.Comeback{Awaited: 7, Missing: 1, Words: "argocd/shop is OutOfSync."}}
	w.finish("seed")
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	shows("False Recovering 1 of 7 Applications are not back. argocd/shop is OutOfSync.")
	w.Finish(w.running("recovered"), 0)
	w.wait(6 * time.Minute)
	require.NotNil(t, w.running("recovered"), "it looks again")

	w.record.Recovery.Comeback = &bootstrap.Comeback{Awaited: 7, Ended: true}
	shows("True Recovered")
	assert.NotContains(t, fmt.Sprint(w.Children), "-recovered-", "its Job and its rights are gone")

	w.record.Recovery = bootstrap.Recovery{}
	w.record.EmptyStorage = true
	shows("True NothingToRecover restoreFrom was not used, since its storage held no backup")
}
