// Package operator holds the workers of an OperatorInstall.
package operator

import (
	"context"
	"errors"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/install/uninstall"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// Workers are those of an OperatorInstall.
var Workers = []jobs.Worker{
	jobs.Implement(operator.ReleaseWorker, "Apply the manifests of an operator", apply),
	jobs.Implement(operator.UninstallWorker, "Do one step of the removal of an operator", remove),
}

func apply(ctx context.Context, run jobs.Run[operator.ReleaseReport], input operator.ReleaseInput) error {
	plan, err := release.Check(ctx, run.Client, input, run.Log)
	if err != nil {
		return err
	}
	applied, err := plan.Apply(ctx, run.Job)
	// Sync knows the workloads, and an uninstall the CRDs, only from the report.
	return errors.Join(err, run.Report(ctx, func(report *operator.ReleaseReport) { *report = applied }))
}

func remove(ctx context.Context, run jobs.Run[task.NoReport], input operator.UninstallInput) error {
	return uninstall.Do(ctx, run.Client, input, run.Log)
}
