// Package crds is the worker that every cluster-scoped kind runs first.
package crds

import (
	"context"
	"errors"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/sync/crds"
)

// Worker is `davit job crds`.
var Worker = jobs.Implement(crds.Worker, "Ensure a Namespace and CRDs", ensure)

func ensure(ctx context.Context, run jobs.Run[crds.Report], input crds.Input) error {
	result, err := installcrds.Ensure(ctx, run.Client, input, run.Log)
	found := crds.Report{CRDs: result.CRDs, NotDownloaded: result.NotDownloaded, Narrowed: installcrds.Narrowed(err)}
	if err == nil {
		found.Job = run.Job
	}
	// An uninstall knows the parent's CRDs only from the report.
	return errors.Join(err, run.Report(ctx, func(report *crds.Report) { *report = found }))
}
