// Package chart installs, upgrades and uninstalls a Helm chart for an OperatorInstall. Helm's library renders the chart,
// runs its hooks and stores its revisions. The objects themselves are checked, applied and deleted by the package release,
// as those of manifests are. Nothing of a Secret in valuesFrom reaches a log, an error or a plan.
package chart

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// run is one look at a chart, or one run of it.
type run struct {
	*helm
	input operator.ReleaseInput
	// archive is the chart as it was downloaded.
	archive []byte
	values  values
	// next is the revision that the objects come from.
	next revision
}

// start downloads and renders the chart. It writes nothing. given are ConfigMaps and Secrets that take the place of the cluster's.
func (r *run) start(ctx context.Context, client *kube.Client, given []manifest.Document, log *slog.Logger) (err error) {
	spec, refs := r.input.Chart, references{client: client, namespace: r.input.Record.Namespace, given: given}
	if r.values, err = readValues(ctx, refs, spec); err != nil {
		return err
	}
	if r.archive, err = download(ctx, refs, spec); err != nil {
		return err
	}
	if r.helm, err = connect(ctx, client, r.input.User, r.input.Namespace, spec.ReleaseName, spec.HookTimeoutSeconds, log); err != nil {
		return err
	}
	return r.decide(ctx)
}

// errExists stops a first install that meets the operator, before anything is written.
var errExists = errors.New("the operator is installed already")

// checked calls work with the release's source. If an operator exists that davit did not begin to install, and Helm has no
// good revision of it, the chart is rendered again as an upgrade, so that no install hook runs a second time.
func (r *run) checked(ctx context.Context, work func(release.Source, func(*release.Plan) error) error) error {
	guard := func(plan *release.Plan) error {
		last := r.history.last()
		notOurs := last == nil || r.history.installed() && !madeByDavit(last)
		if r.next.operation == install && notOurs && plan.Exists() {
			return errExists
		}
		return nil
	}
	err := work(r.next.source, guard)
	if !errors.Is(err, errExists) {
		return err
	}
	if err := r.render(ctx, upgrade); err != nil {
		return err
	}
	return work(r.next.source, guard)
}

// Run brings the release to what the input asks for. With an error, the report still has the CRDs that were written.
func Run(ctx context.Context, client *kube.Client, input operator.ReleaseInput, job string, log *slog.Logger) (report operator.ReleaseReport, err error) {
	r := &run{input: input}
	defer func() { err = r.values.hideIn(err) }()
	err = r.start(ctx, client, nil, log)
	if errors.Is(err, errNeedsCRDs) {
		err = r.installCRDsFirst(ctx)
	}
	if err != nil {
		return report, err
	}
	err = r.checked(ctx, func(source release.Source, guard func(*release.Plan) error) error {
		return release.Run(ctx, client, input, source, log, func(plan *release.Plan) error {
			if err := guard(plan); err != nil {
				return err
			}
			defer func() { report = plan.Report() }()
			if err := r.apply(ctx, plan); err != nil {
				return err
			}
			return plan.Finish(ctx, job)
		})
	})
	if report.Release != nil {
		report.Release.Revision = int32(r.next.Version)
	}
	return report, err
}

// Plan lists what Run would do, and writes nothing. The note says what becomes of the Helm release.
func Plan(
	ctx context.Context, client *kube.Client, input operator.ReleaseInput, given []manifest.Document, log *slog.Logger,
) (steps []release.Step, note string, err error) {
	r := &run{input: input}
	defer func() { err = r.values.hideIn(err) }()
	if err := r.start(ctx, client, given, log); err != nil {
		return nil, "", err
	}
	err = r.checked(ctx, func(source release.Source, guard func(*release.Plan) error) error {
		plan, err := release.Check(ctx, client, input, source, log)
		if err != nil {
			return err
		}
		steps = r.values.hideInSteps(plan.Steps(ctx))
		return guard(plan)
	})
	if err != nil {
		return nil, "", err
	}
	if r.next.operation == repair {
		return steps, fmt.Sprintf("The Helm release %s stays at revision %d, and no hook runs.", r.name, r.next.Version), nil
	}
	before, after := r.next.operation.events()
	steps = slices.Concat(hookSteps(r.next.Hooks, before), steps, hookSteps(r.next.Hooks, after))
	return steps, fmt.Sprintf("The Helm release %s gets revision %d.", r.name, r.history.nextVersion()), nil
}
