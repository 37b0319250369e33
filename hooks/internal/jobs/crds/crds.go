// Package crds is the worker that every cluster-scoped kind runs first.
package crds

import (
	"context"
	"log/slog"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/sync/crds"
)

// Run is `davit job crds`.
func Run(ctx context.Context, invocation jobs.Invocation, log *slog.Logger) error {
	return jobs.Do(ctx, invocation, log, func(run *jobs.Run, input crds.Input) error {
		notDownloaded := installcrds.Download(ctx, &input, log)
		statuses, err := installcrds.Ensure(ctx, run.Client, input, log)
		// An uninstall knows the parent's CRDs only from the report.
		run.ReportTo, run.MustReport = input.Report, true
		run.Report = crds.Report{Job: run.Job, CRDs: statuses, Narrowed: installcrds.Narrowed(err), NotDownloaded: notDownloaded}
		return err
	})
}
