package jobs_test

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

type run = jobs.Run[backup.ExportReport]

var noInput = struct{}{}

func worker(work func(context.Context, run) error) jobs.Worker {
	return jobs.Implement(task.Worker[struct{}, backup.ExportReport]{}, "", func(ctx context.Context, r run, _ struct{}) error { return work(ctx, r) })
}

func backingUp(name string) jobs.Worker {
	return worker(func(ctx context.Context, r run) error {
		return r.Report(ctx, func(report *backup.ExportReport) { report.LastBackup = &v1alpha1.BackupSummary{Name: name} })
	})
}

func TestAReportKeepsTheLastResultAndTheLastFailure(t *testing.T) {
	server := argocdtest.Start(t, "")
	_, err := server.Run(backingUp("first"), noInput)
	require.NoError(t, err)

	report, err := server.Run(worker(func(context.Context, run) error { return task.AccessDenied.Errorf("%s", strings.Repeat("ü", 5000)) }), noInput)
	assert.Equal(t, task.AccessDenied, task.FailureOf(err))
	assert.Equal(t, "first", report.LastBackup.Name)
	assert.Equal(t, strings.Repeat("ü", task.MaxWords/2)+"…", report.LastFailure.Message)

	report, err = server.Run(backingUp("second"), noInput)
	require.NoError(t, err)
	assert.Equal(t, "second", report.LastBackup.Name)
	assert.Equal(t, v1alpha1.ReasonAccessDenied, report.LastFailure.Reason)
}

func TestALostReportFailsOnlyARunThatDependsOnIt(t *testing.T) {
	server := argocdtest.Start(t, "")
	lost, log := jobs.Invocation{Input: []byte(`{"report":"lost"}`)}, slog.New(slog.DiscardHandler)
	require.ErrorContains(t, backingUp("a").Run(t.Context(), lost, log), "ConfigMap argocd/lost: it does not exist")
	require.NoError(t, worker(func(ctx context.Context, r run) error {
		r.TryReport(ctx, func(*backup.ExportReport) {})
		return nil
	}).Run(t.Context(), lost, log))
	assert.Empty(t, server.Writes(), "the report is the parent's to create")
}

func TestAReportOutlastsAnAPIServerThatRestarts(t *testing.T) {
	server, refusals := argocdtest.Start(t, ""), 2
	server.Intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		if refusals == 0 {
			return false
		}
		refusals--
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}
	report, err := server.Run(backingUp("first"), noInput)
	require.NoError(t, err)
	assert.Equal(t, "first", report.LastBackup.Name)
}

func TestAnInputForANewerWorkerIsRefused(t *testing.T) {
	_, err := argocdtest.Start(t, "").Run(backingUp("a"), map[string]string{"novel": "a"})
	assert.Equal(t, task.InvalidInput, task.FailureOf(err))
	assert.ErrorContains(t, err, "is its image older than davit?")
}
