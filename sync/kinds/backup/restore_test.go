package backup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
)

func newRestore(t *testing.T, spec string) world {
	t.Helper()
	return world{synctest.New(t, RestoreController(),
		"{apiVersion: davit.dev/v1alpha1, kind: ArgoCDRestore, metadata: {name: back, namespace: argocd}, spec: {"+spec+"}}")}
}

func TestRestoreNeedsItsExportOnlyUntilItHasRun(t *testing.T) {
	w := newRestore(t, "from: {exportName: nightly}")
	w.shows(v1alpha1.ReasonExportNotFound, v1alpha1.PhasePending, "nightly")
	assert.Empty(t, w.Children)

	w.Related = []*synctest.Object{newExport(t, "storage: {backend: Azure, prefix: a}").Parent}
	input := inputOf[RestoreInput](t, templateOf(t, w.running()))
	assert.Equal(t, Location{Backend: Azure, Directory: "/backups", Prefix: "a"}, input.Storage)
	assert.Equal(t, "nightly-export", input.SecretName)
	assert.Equal(t, []string{"restore"}, w.succeed())
	w.report(`{"restored":{"backup":"argocd-backup.yaml","time":"2026-01-01T12:00:00Z","created":3,"unchanged":1}}`)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "3 created, 0 updated, 1 unchanged, 0 pruned. The backup is unverified")
	assert.Len(t, synctest.OfKind(w.Children, "Role"), 1, "only the right to report is left")

	w.Set(w.Related[0], "b", "spec", "storage", "prefix")
	assert.Empty(t, w.succeed())
	w.Related = nil
	w.Remove(w.One("Job"))
	assert.Empty(t, w.succeed())
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "Restored argocd-backup.yaml")
}

// A finished restore is known by these values. If one changes, it runs again when Git re-creates it.
func TestRecordIsFoundByEveryRelease(t *testing.T) {
	for spec, want := range map[string]string{
		"from: {exportName: nightly}":                                "3cf96866c3",
		"from: {exportName: nightly}, pod: {priorityClassName: p}":   "3cf96866c3",
		"from: {exportName: nightly}, dryRun: true":                  "bcde8b33a2",
		"from: {storage: {backend: s3, secretName: s}}, backup: b.y": "de856f60b6",
	} {
		w := newRestore(t, spec)
		w.Related = []*synctest.Object{newExport(t, "").Parent}
		w.runAgain("1")
		input := inputOf[RestoreInput](t, templateOf(t, w.running()))
		assert.Equal(t, []string{"back-restore-record", want, "43de3a417d"}, []string{input.Record, input.Spec, input.Trigger}, spec)
	}
}

func TestRestoreThatMayHaveWrittenIsNotRetriedByItself(t *testing.T) {
	w := newRestore(t, "from: {storage: {claimName: c, secretName: s}}")
	assert.True(t, templateOf(t, w.running()).Spec.Volumes[0].PersistentVolumeClaim.ReadOnly)
	w.Finish(w.running(), ObjectsRejected.Code)
	w.Now = w.Now.Add(time.Hour)
	w.shows(v1alpha1.ReasonObjectsRejected, v1alpha1.PhaseFailed, "davit.dev/run")
	assert.Empty(t, w.succeed())
	w.runAgain("1")
	assert.Equal(t, []string{"restore"}, w.succeed())
}

func TestRestoreThatRanBeforeSaysSo(t *testing.T) {
	w := newRestore(t, "from: {storage: {claimName: c, secretName: s}}")
	w.succeed()
	w.report(`{"restored":{"backup":"b.yaml","time":"2025-06-01T12:00:00Z","created":5,"alreadyRestored":true}}`)
	w.shows(v1alpha1.ReasonAlreadyRestored, v1alpha1.PhaseFailed, "ran at 2025-06-01T12:00:00Z, from b.yaml. To restore, use `davit restore`")
	assert.False(t, meta.IsStatusConditionTrue(w.status().Conditions, v1alpha1.ConditionReady))
	assert.NotContains(t, w.Settle().Message(), "5 created")
}

func TestEachSelectionIsAnotherRestore(t *testing.T) {
	records := map[string]bool{}
	for _, more := range []string{"", "drill: true", "include: [{kind: Secret}]", "exclude: [{kind: Secret}]", "namespaceMapping: {a: b}"} {
		w := newRestore(t, "from: {storage: {claimName: c, secretName: s}}, "+more)
		records[inputOf[RestoreInput](t, templateOf(t, w.running())).Spec] = true
	}
	assert.Len(t, records, 5)
}

func TestBadSelectionIsRefused(t *testing.T) {
	for spec, want := range map[string]string{
		`namespaceMapping: {"team-*": a}`: `spec.namespaceMapping: Invalid value: "team-*"`,
		`namespaceMapping: {a: "A B"}`:    "spec.namespaceMapping[a]",
		"exclude: [{kind: Secret, selector: {matchExpressions: [{key: a, operator: Is}]}}]": "spec.exclude[0].selector.matchExpressions[0].operator",
	} {
		newRestore(t, "from: {exportName: nightly}, "+spec).shows(v1alpha1.ReasonInvalidSpec, v1alpha1.PhaseFailed, want)
	}
}
