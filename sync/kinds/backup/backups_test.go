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
