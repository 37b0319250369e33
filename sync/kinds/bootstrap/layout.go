package bootstrap

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const (
	instanceLabel = "app.kubernetes.io/instance"
	// chartLabel has any value, since an umbrella chart can give Argo CD's an alias.
	chartLabel = "helm.sh/chart"
)

// layout shapes the workloads for whoever will take them over: Argo CD's own manifests, or its Helm chart. Both use
// the same names. But a selector cannot change, and a container of another name would be added beside davit's.
type layout struct {
	// release is the chart's, and empty for Argo CD's own manifests.
	release string
	// inGit says that Git has shown the layout, by applying a Service.
	inGit bool
}

// ChartRelease returns the release of Argo CD's Helm chart that a ConfigMap argocd-cmd-params-cm is from. It is ""
// if that is from elsewhere, or if the release's objects have other names than davit's.
func ChartRelease(params *corev1.ConfigMap) string {
	if params.Labels[chartLabel] == "" || !strings.HasPrefix(params.Data["repo.server"], string(repoServer)+":") {
		return ""
	}
	return params.Labels[instanceLabel]
}

// readLayout believes Git before the spec, and the spec before a backup.
func (b *bootstrap) readLayout() layout {
	service := b.live(part{composite.Services, b.spec.Namespace, string(repoServer)})
	switch {
	case service == nil || !tracked(service):
		return layout{release: cmp.Or(b.spec.HelmRelease, b.stored.HelmRelease)}
	case service.Label(chartLabel) == "":
		return layout{inGit: true}
	}
	var spec corev1.ServiceSpec
	service.DecodeSpec(&spec)
	return layout{release: spec.Selector[instanceLabel], inGit: true}
}

func (b *bootstrap) live(p part) *composite.Observed {
	return cmp.Or(b.Child(p.Resource, p.namespace, p.name), b.Related(p.Resource, p.namespace, p.name))
}

// podLabels are those by which the successor's Services select a component.
func (l layout) podLabels(c component) map[string]string {
	labels := c.selector()
	if l.release != "" {
		labels[instanceLabel] = l.release
	}
	return labels
}

func (l layout) selector(c component) map[string]string {
	if c == redis {
		return c.selector()
	}
	return l.podLabels(c)
}

func (l layout) container(c component) string {
	if l.release != "" || c == redis {
		return c.role()
	}
	return string(c)
}

// port has a name only for the chart, whose Services refer to it by that.
func (l layout) port(number int32, name string) corev1.ContainerPort {
	if l.release == "" {
		name = ""
	}
	return corev1.ContainerPort{Name: name, ContainerPort: number}
}

// misfits returns davit's workloads whose selectors are of another layout.
func (b *bootstrap) misfits() []*composite.Observed {
	return slices.DeleteFunc(slices.Clone(b.ours), func(child *composite.Observed) bool {
		if !isWorkload(child) {
			return true
		}
		selector := workloadSpec(child).Selector
		return selector == nil || maps.Equal(selector.MatchLabels, b.layout.selector(component(child.Name)))
	})
}

// relayoutStage deletes the misfits, so that the later stages make them again. The application
// controller's pod keeps its name, so the new one starts only when the old one is gone.
func (b *bootstrap) relayoutStage() composite.Stage {
	stage := composite.Remove("layout", b.misfits()...)
	if !stage.Outcome.Done() {
		stage.Outcome = composite.Waiting(v1alpha1.ReasonHandingOver, "Replacing %s, so that Git can take over in place.", list(stage.Drop))
	}
	return stage
}

func isWorkload(object *composite.Observed) bool {
	return object.Kind() == composite.Deployments.Kind || object.Kind() == composite.StatefulSets.Kind
}

// workloadSpec reads what Deployments and StatefulSets have in common.
func workloadSpec(workload *composite.Observed) (spec appsv1.DeploymentSpec) {
	workload.DecodeSpec(&spec)
	return spec
}
