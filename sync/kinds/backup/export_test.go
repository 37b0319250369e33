package backup

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

type world struct{ *synctest.World }

func newExport(t *testing.T, spec string) world {
	t.Helper()
	return world{synctest.New(t, ExportController(),
		"{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: nightly, namespace: argocd}, spec: {"+spec+"}}")}
}

// running returns the Job that has not finished, or nil.
func (w world) running() *synctest.Object {
	w.Settle()
	jobs := slices.DeleteFunc(synctest.OfKind(w.Children, "Job"), func(job *synctest.Object) bool {
		return len(synctest.As[batchv1.Job](w.T, job).Status.Conditions) > 0
	})
	if len(jobs) == 0 {
		return nil
	}
	require.Len(w.T, jobs, 1)
	return jobs[0]
}

// succeed finishes Jobs until none comes, and returns their tasks.
func (w world) succeed() (tasks []string) {
	for job := w.running(); job != nil; job = w.running() {
		tasks = append(tasks, job.GetLabels()[task.Label])
		w.Finish(job, 0)
	}
	return tasks
}

func (w world) report(text string) { w.Set(w.One("ConfigMap"), text, "data", task.ReportKey) }

func (w world) runAgain(value string) {
	w.Parent.SetAnnotations(map[string]string{v1alpha1.RunAnnotation: value})
}

func (w world) status() v1alpha1.ArgoCDExportStatus {
	return synctest.As[v1alpha1.ArgoCDExportStatus](w.T, w.Settle().Status)
}

func (w world) shows(reason v1alpha1.Reason, phase v1alpha1.Phase, text string) {
	answer := w.Settle()
	assert.Equal(w.T, reason, answer.Reason(), answer.Message())
	assert.Equal(w.T, phase, w.status().Phase)
	assert.Contains(w.T, answer.Message(), text)
}

func inputOf[T any](t *testing.T, template corev1.PodTemplateSpec) (input T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(template.Annotations[task.InputAnnotation]), &input))
	return input
}

func templateOf(t *testing.T, job *synctest.Object) corev1.PodTemplateSpec {
	t.Helper()
	return synctest.As[batchv1.Job](t, job).Spec.Template
}

func TestClaimAndKeyComeFirst(t *testing.T) {
	w := newExport(t, "storage: {pvc: {storageClassName: fast}}")
	claim := inputOf[ClaimInput](t, templateOf(t, w.running()))
	assert.Equal(t, "nightly", claim.Name)
	assert.JSONEq(t, `{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"2Gi"}},"storageClassName":"fast"}`,
		string(synctest.As[json.RawMessage](t, claim.Spec)))
	w.shows(v1alpha1.ReasonProgressing, v1alpha1.PhasePending, "nightly-claim")

	assert.Equal(t, []string{"claim", "key", "backup"}, w.succeed())
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "Keep a copy of backup.key from Secret nightly-export outside the cluster")
	assert.NotContains(t, string(synctest.As[json.RawMessage](t, w.One("Role"))), "create", "the rights to write end with the Jobs")
	assert.Zero(t, w.Ask().ResyncAfterSeconds)

	w.Settings.WorkerImage = "davit:next"
	assert.Empty(t, w.succeed(), "an upgrade of davit")
	w.SetSpec("other", "storage", "prefix")
	assert.Equal(t, []string{"key", "backup"}, w.succeed())
}

func TestOnlyAnUnnamedSecretWithoutCredentialsIsCreated(t *testing.T) {
	for storage, want := range map[string]bool{
		"": true, "backend: GCP, workloadIdentity: true": true, "secretName: nightly-export": false, "backend: S3": false,
	} {
		w := newExport(t, "storage: {"+storage+"}")
		if job := w.running(); job.GetLabels()[task.Label] == "claim" {
			w.Finish(job, 0)
		}
		assert.Equal(t, want, inputOf[KeyInput](t, templateOf(t, w.running())).CreateSecret, storage)
	}
}

func TestFailureShowsTheWorkersWords(t *testing.T) {
	w := newExport(t, "storage: {backend: aws}")
	job := w.running()
	w.Finish(job, KeyMissing.Code)
	w.report(`{"lastFailure":{"job":"` + job.GetName() + `","reason":"KeyMissing","message":"s3://backups/ holds backups"}}`)
	w.shows(v1alpha1.ReasonKeyMissing, v1alpha1.PhaseFailed, "s3://backups/ holds backups")
	assert.True(t, w.Ask().Stalled())

	w.Now = w.Now.Add(time.Minute)
	assert.Equal(t, []string{"key", "backup"}, w.succeed())
	assert.Equal(t, "s3://backups/ holds backups", w.status().LastFailure.Message)
}

func TestKilledWorkerIsNotGivenAnothersWords(t *testing.T) {
	w := newExport(t, "")
	job := w.running()
	w.Finish(job, 1)
	w.report(`{"lastFailure":{"job":"` + job.GetName() + `","reason":"WorkerFailed","message":"first words"}}`)
	w.shows(v1alpha1.ReasonWorkerFailed, v1alpha1.PhaseFailed, "first words")
	w.Now = w.Now.Add(time.Minute)
	w.Finish(w.running(), 137)
	assert.NotContains(t, w.Settle().Message(), "first words")
}

func TestStatusOutlastsABadReport(t *testing.T) {
	w := newExport(t, "")
	w.succeed()
	w.report(`{"lastBackup":{"name":"good","time":"2026-01-01T12:00:00Z","notes":["A note."]}}`)
	w.shows(v1alpha1.ReasonReady, v1alpha1.PhaseCompleted, "The last backup is good. A note.")
	for _, report := range []string{
		"", "{", `{"lastBackup":{"name":"timeless"}}`, `{"lastBackup":{"name":"older","time":"2025-01-01T00:00:00Z"}}`,
		`{"lastBackup":{"time":"2027-01-01T00:00:00Z","name":"` + strings.Repeat("x", 128<<10) + `"}}`,
	} {
		w.report(report)
		assert.Equal(t, "good", w.status().LastBackup.Name)
	}
}

func TestSuspendHoldsAllButWhatIsAskedFor(t *testing.T) {
	w := newExport(t, "suspend: true, storage: {backend: aws}")
	assert.Equal(t, []string{"key"}, w.succeed())
	w.shows(v1alpha1.ReasonSuspended, v1alpha1.PhasePending, "spec.suspend")
	w.runAgain("1")
	assert.Equal(t, []string{"key", "backup"}, w.succeed())
	w.SetSpec(false, "suspend")
	assert.Empty(t, w.succeed())
}

func TestMistakesAreNamed(t *testing.T) {
	for spec, want := range map[string]string{
		`schedule: "0 25 * * *"`:                       "spec.schedule",
		`schedule: "0 0 2 * * *"`:                      "expected exactly 5 fields",
		`schedule: " "`:                                "spec.schedule",
		`schedule: "TZ=UTC"`:                           "set spec.timeZone",
		`schedule: "0 0 30 2 *"`:                       "a date that does not exist",
		`schedule: "@daily", timeZone: Mars/Olympus`:   "spec.timeZone",
		`schedule: "@daily", timeZone: Local`:          "spec.timeZone",
		`schedule: "@daily", timeZone: "Europe//Oslo"`: "spec.timeZone",
		`retention: {maxAge: 0d}`:                      "spec.retention.maxAge",
		`retention: {keepLast: -1}`:                    "spec.retention.keepLast",
		`storage: {backend: awz}`:                      "spec.storage.backend",
	} {
		w := newExport(t, spec)
		w.shows(v1alpha1.ReasonInvalidSpec, v1alpha1.PhaseFailed, want)
		assert.Empty(t, w.Children, spec)
	}
}

func TestRetentionDefaultsOnlyWhenUnset(t *testing.T) {
	for spec, want := range map[v1alpha1.BackupRetention]Retention{
		{}:                              {KeepLast: 14, KeepDaily: 7, KeepWeekly: 4, KeepMonthly: 6},
		{KeepWeekly: 2}:                 {KeepWeekly: 2},
		{MaxAge: "1d12h"}:               {MaxAge: 36 * time.Hour},
		{KeepLast: 3, MaxAge: "90m30s"}: {KeepLast: 3, MaxAge: 90*time.Minute + 30*time.Second},
	} {
		got, errs := parseRetention(spec)
		assert.Empty(t, errs)
		assert.Equal(t, want, got)
	}
}

func TestAttemptsAtOneBackupShareTheirRun(t *testing.T) {
	w := newExport(t, "storage: {backend: aws}")
	run := func() string { return inputOf[ExportInput](t, templateOf(t, w.running())).Run }
	w.Finish(w.running(), 0)
	first := run()
	require.NotEmpty(t, first)
	w.Remove(w.running())
	assert.Equal(t, first, run())

	w.succeed()
	w.runAgain("1")
	w.Finish(w.running(), 0)
	assert.NotEqual(t, first, run())
}
