// Package operator holds the workers of an OperatorInstall.
package operator

import (
	"context"
	"log/slog"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/install/uninstall"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// Release is `davit job release`.
func Release(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, input operator.ReleaseInput) error {
		report := &operator.ReleaseReport{}
		report.Job = run.Job
		// Sync knows the workloads, and an uninstall the CRDs, only from the report.
		run.ReportTo, run.Report, run.MustReport = input.Report, report, true
		plan, err := release.Check(ctx, run.Client, input, log)
		if err != nil {
			return err
		}
		return plan.Apply(ctx, report)
	})
}

// Uninstall is `davit job uninstall`.
func Uninstall(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, input operator.UninstallInput) error {
		run.ReportTo = input.Report
		return uninstall.Do(ctx, run.Client, input, log)
	})
}
