// Package operator holds the workers of an OperatorInstall.
package operator

import (
	"context"
	"errors"
	"log/slog"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-dev/davit/hooks/internal/install/chart"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/install/uninstall"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/leftover"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// Workers are those of an OperatorInstall.
var Workers = []jobs.Worker{
	jobs.Implement(operator.ReleaseWorker, "Apply the chart or the manifests of an operator", apply),
	jobs.Implement(operator.UninstallWorker, "Do one step of the removal of an operator", remove),
}

func apply(ctx context.Context, run jobs.Run[operator.ReleaseReport], input operator.ReleaseInput) error {
	if err := adoptLeftovers(ctx, run.Client, input); err != nil {
		return err
	}
	applyRelease := applyManifests
	if input.Chart != nil {
		applyRelease = chart.Run
	}
	applied, err := applyRelease(ctx, run.Client, input, run.Job, run.Log)
	if err != nil && len(applied.CRDs) == 0 {
		return err
	}
	// Sync knows the workloads, and an uninstall the CRDs, only from the report.
	return errors.Join(err, run.Report(ctx, func(report *operator.ReleaseReport) { *report = applied }))
}

func applyManifests(
	ctx context.Context, client *kube.Client, input operator.ReleaseInput, job string, log *slog.Logger,
) (report operator.ReleaseReport, err error) {
	source, err := release.Read(ctx, client, input)
	if err != nil {
		return report, err
	}
	err = release.Run(ctx, client, input, source, log, func(plan *release.Plan) error {
		defer func() { report = plan.Report() }()
		return plan.Apply(ctx, job)
	})
	return report, err
}

func adoptLeftovers(ctx context.Context, client *kube.Client, input operator.ReleaseInput) error {
	if len(input.Leftovers) == 0 {
		return nil
	}
	objects, err := leftover.Find(ctx, client, crds.Children(), input.Record.Namespace, labels.FormatLabels(input.Leftovers))
	for _, object := range objects {
		if object.Parent() != input.User.UID {
			err = errors.Join(err, object.Adopt(ctx, client, input.User.UID))
		}
	}
	return err
}

func remove(ctx context.Context, run jobs.Run[operator.UninstallReport], input operator.UninstallInput) error {
	if input.Step == operator.AwaitPods {
		if err := run.Report(ctx, func(report *operator.UninstallReport) { report.Confirmed = true }); err != nil {
			return err
		}
	}
	return uninstall.Do(ctx, run.Client, input, run.Log)
}
