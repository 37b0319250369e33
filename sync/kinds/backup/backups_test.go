package backup

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
)

func TestHeldBackupShowsUntilItIsReleased(t *testing.T) {
	w := newExport(t, `schedule: "@yearly"`)
	w.succeed()
	w.report(`{"lastBackup": {"name": "new", "time": "2025-06-03T00:00:00Z"}, "retained": {"backups": [
		{"name": "new", "time": "2025-06-03T00:00:00Z"},
		{"name": "b", "time": "2025-06-02T00:00:00Z", "held": true, "counts": {"Application": 40}},
		{"name": "a", "time": "2025-06-01T00:00:00Z", "held": true}]}}`)
	const command = "`kubectl -n argocd annotate --overwrite argocdexports.davit.dev/nightly davit.dev/release-backups=b,a`"
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, command)
	require.Len(t, w.status().Backups, 3)
	assert.True(t, meta.IsStatusConditionTrue(w.status().Conditions, v1alpha1.ConditionBackupHeld))

	w.Parent.SetAnnotations(map[string]string{v1alpha1.UnholdAnnotation: "a"})
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "Applications: b (Applications: 40). If you deleted those Applications on purpose, release the backups with "+command)

	w.Parent.SetAnnotations(map[string]string{v1alpha1.UnholdAnnotation: "b, a"})
	assert.Nil(t, meta.FindStatusCondition(w.status().Conditions, v1alpha1.ConditionBackupHeld))
	assert.Empty(t, w.succeed(), "a release runs nothing")
	template := synctest.As[batchv1.CronJob](t, w.One("CronJob")).Spec.JobTemplate.Spec.Template
	assert.Equal(t, []string{"b", "a"}, inputOf[ExportInput](t, template).Unheld)
}

func TestBackupDatedInTheFutureDoesNotFreezeStatus(t *testing.T) {
	w := newExport(t, "")
	w.succeed()
	reports := func(name string, at time.Time) string {
		w.report(fmt.Sprintf(`{"lastBackup": {"name": %q, "time": %q}}`, name, at.Format(time.RFC3339)))
		return w.status().LastBackup.Name
	}
	assert.Equal(t, "first", reports("first", w.Now))
	assert.Equal(t, "first", reports("ahead", w.Now.AddDate(1, 0, 0)))
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "ahead is dated in the future")

	// An earlier release has stored such a time.
	w.Set(w.Parent, "2099-01-01T00:00:00Z", "status", "lastBackup", "time")
	assert.Equal(t, "second", reports("second", w.Now))
}

func TestNewExtrasMakeANewBackup(t *testing.T) {
	w := newExport(t, "")
	w.succeed()
	w.SetSpec([]map[string]any{{"kind": "Secret", "names": []string{"tls"}}}, "extras")
	assert.Equal(t, []v1alpha1.ObjectFilter{{Kind: "Secret", Names: []string{"tls"}}}, inputOf[ExportInput](t, templateOf(t, w.running())).Extras)
}

func TestLossShowsUntilItIsSeen(t *testing.T) {
	w := newExport(t, "")
	w.succeed()
	lose := func(losses string) {
		w.report(`{"lastBackup": {"name": "new", "time": "2025-06-03T00:00:00Z"}, "retained": {"lost": [` + losses + `]}}`)
	}
	lost := func() bool { return meta.IsStatusConditionTrue(w.status().Conditions, v1alpha1.ConditionBackupLost) }
	const first = `{"name": "a", "cause": "is gone", "found": "2025-06-02T00:00:00Z"}`
	lose(first)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "a is gone. When you have seen this, run `kubectl -n argocd annotate --overwrite argocdexports.davit.dev/nightly davit.dev/loss-seen=2025-06-02T00:00:00Z`")
	w.report("")
	assert.True(t, lost(), "also without the report")

	lose(first)
	w.Parent.SetAnnotations(map[string]string{v1alpha1.LossSeenAnnotation: "2025-06-02T00:00:00Z"})
	assert.False(t, lost())
	lose(first + `, {"name": "b", "cause": "` + string(OtherKey) + `", "found": "2025-06-03T00:00:00Z"}`)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "Backups are lost: b opens with none of the export's keys. backup.key was replaced")
}

func TestIncompleteBackupIsNotReady(t *testing.T) {
	w := newExport(t, "")
	w.succeed()
	w.report(`{"lastBackup": {"name": "new", "time": "2025-06-03T00:00:00Z", "unsaved": ["team-*"]}}`)
	w.shows(v1alpha1.ReasonBackupIncomplete, v1alpha1.PhaseFailed, "--clusterrole=davit-backup --serviceaccount=argocd:davit-restore")
	w.runAgain("1")
	w.shows(v1alpha1.ReasonProgressing, v1alpha1.PhasePending, "")
}

func TestBackupOfAnEarlierStorageIsNotTheLast(t *testing.T) {
	w := newExport(t, `schedule: "@yearly"`)
	w.succeed()
	// The release b703f93 did not say which storage its report is of.
	w.report(`{"lastBackup": {"name": "old", "time": "2025-06-03T00:00:00Z"}, "retained": {"backups": [{"name": "old", "time": "2025-06-03T00:00:00Z"}]}}`)
	require.NotNil(t, w.status().LastBackup)

	w.SetSpec("elsewhere", "storage", "prefix")
	w.succeed()
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhasePending, "No backup has been made yet.")
	assert.Empty(t, w.status().Backups)

	id := inputOf[ExportInput](t, synctest.As[batchv1.CronJob](t, w.One("CronJob")).Spec.JobTemplate.Spec.Template).StorageID
	w.report(`{"storageID": "` + id + `", "lastBackup": {"name": "new", "time": "2025-06-04T00:00:00Z"}}`)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "The last backup is new.")
}
