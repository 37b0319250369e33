package jobs_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

func worker(work func(*jobs.Run) error) jobs.Worker {
	return func(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
		return jobs.Do(ctx, invocation, log, func(run *jobs.Run, scope backup.Scope) error {
			run.ReportTo = &crds.ConfigMap{Namespace: scope.Namespace, Name: scope.Report}
			return work(run)
		})
	}
}

func backingUp(name string) jobs.Worker {
	return worker(func(run *jobs.Run) error {
		run.Report = backup.Report{LastBackup: &v1alpha1.BackupSummary{Name: name}}
		return nil
	})
}

func TestAReportKeepsTheLastResultAndTheLastFailure(t *testing.T) {
	server := argocdtest.Start(t, "")
	_, err := server.Run(backingUp("first"), argocdtest.Scope)
	require.NoError(t, err)

	report, err := server.Run(worker(func(*jobs.Run) error { return task.AccessDenied.Errorf("%s", strings.Repeat("ü", 5000)) }), argocdtest.Scope)
	assert.Equal(t, task.AccessDenied, task.FailureOf(err))
	assert.Equal(t, "first", report.LastBackup.Name)
	assert.Equal(t, strings.Repeat("ü", task.MaxWords/2)+"…", report.LastFailure.Message)

	report, err = server.Run(backingUp("second"), argocdtest.Scope)
	require.NoError(t, err)
	assert.Equal(t, "second", report.LastBackup.Name)
	assert.Equal(t, v1alpha1.ReasonAccessDenied, report.LastFailure.Reason)
}

func TestALostReportFailsOnlyARunThatDependsOnIt(t *testing.T) {
	server := argocdtest.Start(t, "")
	for _, must := range []bool{false, true} {
		_, err := server.Run(worker(func(run *jobs.Run) error {
			run.Report, run.MustReport = backup.Report{}, must
			return nil
		}), backup.Scope{Namespace: "argocd", Report: "lost"})
		assert.Equal(t, must, err != nil, err)
	}
	assert.Empty(t, server.Writes(), "the report is the parent's to create")
}

func TestAnInputForANewerWorkerIsRefused(t *testing.T) {
	_, err := argocdtest.Start(t, "").Run(backingUp("a"), map[string]string{"novel": "a"})
	assert.Equal(t, task.InvalidInput, task.FailureOf(err))
	assert.ErrorContains(t, err, "is its image older than davit?")
}
