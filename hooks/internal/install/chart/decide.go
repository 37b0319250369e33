package chart

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// operation is what a run does to the Helm release.
type operation string

const (
	install operation = "install"
	upgrade operation = "upgrade"
	// repair applies the objects of the deployed revision again.
	repair operation = "repair"
)

// events are those of the hooks before and after the objects are written.
func (o operation) events() (before, after releasev1.HookEvent) {
	return releasev1.HookEvent("pre-" + o), releasev1.HookEvent("post-" + o)
}

// maxLacking is how many values a message names.
const maxLacking = 50

// decide chooses the operation, and fills in r.next.
func (r *run) decide(ctx context.Context) error {
	if !r.history.installed() {
		if err := r.checkReleaseName(); err != nil {
			return err
		}
		return r.render(ctx, install)
	}
	chart, err := r.load()
	if err != nil {
		return err
	}
	last := r.history.last()
	if !r.owned() {
		if err := r.checkAdoption(ctx, chart); err != nil {
			return err
		}
	}
	if status := last.Info.Status; status.IsPending() || status == common.StatusUninstalling {
		// One run at a time works on a resource, so a revision of davit's that is pending was left by one that was killed.
		if !madeByDavit(last) && time.Since(last.Info.LastDeployed) < abandonedAfter {
			return task.Conflict.Errorf("revision %d of the Helm release %s is %s, so the helm command may be at work; davit waits up to %s for it",
				last.Version, r.name, status, abandonedAfter)
		}
		last.SetStatus(common.StatusFailed, interruptedWhile+status.String())
	}
	switch {
	case last.Info.Status == common.StatusDeployed && r.fits(last, chart):
		return r.reuse(last, chart)
	case r.history.deployed() == nil && r.neverInstalled():
		return r.render(ctx, install)
	}
	return r.render(ctx, upgrade)
}

// neverInstalled tells a release whose first install has not succeeded, so that its install hooks have yet to run.
func (r *run) neverInstalled() bool {
	last := r.history.last()
	if !last.Info.Deleted.IsZero() {
		return false // An uninstall has begun on it.
	}
	if madeByDavit(last) {
		return last.Labels[operationLabel] == string(install)
	}
	return last.Version == 1
}

// checkReleaseName keeps an adoption from installing the chart a second time, beside a release of another name.
func (r *run) checkReleaseName() error {
	if !r.input.Adopt {
		return nil
	}
	others, err := r.history.Driver.Query(map[string]string{"owner": "helm", "status": common.StatusDeployed.String()})
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return kube.Error(err, "listing the Helm releases in "+r.namespace)
	}
	for _, found := range others {
		other, ok := found.(*releasev1.Release)
		if ok && other.Chart != nil && other.Chart.Name() == r.input.Chart.Name && other.Labels[operator.ReleaseLabel] == "" {
			return operator.InvalidRelease.Errorf("nothing was written: there is no Helm release %s to adopt, but %s is one of this chart. "+
				"Create the resource again with that spec.chart.releaseName, or remove spec.adopt to install a second one", r.name, other.Name)
		}
	}
	return nil
}

func (r *run) checkAdoption(ctx context.Context, chart *chartv2.Chart) error {
	for _, owner := range r.history.owners {
		if other, err := release.InstallOf(ctx, r.client, r.user, owner); err != nil {
			return err
		} else if other != "" {
			return task.Conflict.Errorf("the Helm release %s/%s belongs to OperatorInstall %s and cannot be adopted", r.namespace, r.name, other)
		}
	}
	current := cmp.Or(r.history.deployed(), r.history.last())
	switch {
	case current.Chart.Name() != chart.Name():
		return task.Conflict.Errorf("the Helm release %s/%s exists already, and is of the chart %s; choose another spec.chart.releaseName",
			r.namespace, r.name, current.Chart.Name())
	case !r.input.Adopt:
		return task.Conflict.Errorf("nothing was written: the Helm release %s/%s exists already", r.namespace, r.name)
	}
	effective, err := util.CoalesceValues(chart, r.values.merged)
	if err != nil {
		return operator.InvalidRelease.Errorf("%w", err)
	}
	if paths := lacking(current.Config, r.values.merged, effective, ""); len(paths) > 0 {
		return operator.InvalidRelease.Errorf("nothing was written: the Helm release %s has values that the spec lacks: %s. Give each a value in "+
			"spec.chart.values or valuesFrom (see the present ones with: helm -n %s get values %[1]s)", r.name, composite.Some(paths, maxLacking), r.namespace)
	}
	return nil
}

// fits tells whether a revision was made from what the input asks for.
func (r *run) fits(revision *releasev1.Release, chart *chartv2.Chart) bool {
	pinned := revision.Labels[archiveLabel]
	switch {
	case revision.Chart.Name() != chart.Name(), revision.Chart.Metadata.Version != chart.Metadata.Version:
		return false
	case revision.Labels[customizedLabel] != r.customization(revision.Manifest):
		return false
	case r.input.Chart.Digest != "" && madeByDavit(revision) && pinned != r.archiveHash():
		return false
	}
	had, hadErr := util.CoalesceValues(chart, revision.Config)
	wanted, err := util.CoalesceValues(chart, r.values.merged)
	return hadErr == nil && err == nil && reflect.DeepEqual(had, wanted)
}

func (r *run) customized() bool {
	return len(r.input.Patches)+len(r.input.Images)+len(r.input.PullSecrets) > 0 || r.input.RegistryMirror != ""
}

// customization is the value of customizedLabel. With the manifest in it, it fits no revision that the helm command has rendered.
func (r *run) customization(manifest string) string {
	if !r.customized() {
		return ""
	}
	return composite.Hash(r.input.Patches, r.input.Images, r.input.RegistryMirror, r.input.PullSecrets, crds.Digest([]byte(manifest)))
}

func (r *run) archiveHash() string { return crds.Digest(r.archive)[:32] }
