package operator

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	defaultHookTimeoutSeconds = 300
	// slowHooks is how many hooks can each take all of their time before the Job's deadline ends the run.
	slowHooks = 4
	// maxReleaseName is Helm's limit.
	maxReleaseName = 53
	// maxValues leaves room for the rest of the worker's input, which is an annotation.
	maxValues = 128 << 10
)

// chartOf returns the spec's chart with its defaults, or nil.
func chartOf(install string, spec v1alpha1.OperatorInstallSpec) *v1alpha1.OperatorChart {
	if spec.Chart == nil {
		return nil
	}
	chart := *spec.Chart
	chart.ReleaseName = cmp.Or(chart.ReleaseName, install)
	chart.HookTimeoutSeconds = cmp.Or(chart.HookTimeoutSeconds, defaultHookTimeoutSeconds)
	return &chart
}

func (in install) chart() *v1alpha1.OperatorChart { return chartOf(in.r.Parent.GetName(), in.spec) }

// HelmUninstallOf returns nil for a spec with no chart.
func HelmUninstallOf(install string, spec v1alpha1.OperatorInstallSpec) *HelmUninstall {
	chart := chartOf(install, spec)
	if chart == nil {
		return nil
	}
	return &HelmUninstall{ReleaseName: chart.ReleaseName, HookTimeoutSeconds: chart.HookTimeoutSeconds, SkipHooks: spec.Uninstall.SkipHooks}
}

// timeForHooks is what a chart adds to a Job's deadline.
func (in install) timeForHooks() time.Duration {
	if in.spec.Chart == nil {
		return 0
	}
	return slowHooks * time.Duration(in.chart().HookTimeoutSeconds) * time.Second
}

// valuesSources is valuesFrom as a list of sources. A Secret's place is empty, since no Secret passes through a hook.
func valuesSources(chart *v1alpha1.OperatorChart) (sources []v1alpha1.CRDSource) {
	if chart == nil {
		return nil
	}
	for _, from := range chart.ValuesFrom {
		sources = append(sources, v1alpha1.CRDSource{ConfigMapRef: from.ConfigMapRef})
	}
	return sources
}

// chartInputs lists the fields whose change runs the Job again.
func chartInputs(chart *v1alpha1.OperatorChart) []any {
	return []any{
		chart.Repository, chart.Name, chart.Version, chart.Digest, chart.PlainHTTP, chart.SecretRef,
		chart.Values, chart.ValuesFrom, chart.HookTimeoutSeconds,
	}
}

func validateChart(chart *v1alpha1.OperatorChart, path *field.Path) (errs field.ErrorList) {
	if chart == nil {
		return nil
	}
	if len(chart.ReleaseName) > maxReleaseName {
		errs = append(errs, field.Required(path.Child("releaseName"),
			"Helm allows 53 characters, and this resource's name is longer; create it again with a releaseName"))
	}
	if chart.Values != nil && len(chart.Values.Raw) > maxValues {
		errs = append(errs, field.Forbidden(path.Child("values"), "they are larger than 128 KiB; move them into a ConfigMap, and name that in valuesFrom"))
	}
	return errs
}
