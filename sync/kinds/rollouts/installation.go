// Package rollouts runs the Argo Rollouts controller: for one namespace as a
// RolloutManager, and for all as a ClusterRolloutManager. Both kinds share every
// builder. It does no I/O.
package rollouts

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/upstream"
)

// The names are those of every other way to install Argo Rollouts, so that an
// installation can be adopted in place.
const (
	controllerName    = "argo-rollouts"
	metricsName       = "argo-rollouts-metrics"
	configName        = "argo-rollouts-config"
	networkPolicyName = "argo-rollouts-network-policy"

	nameLabel = "app.kubernetes.io/name"
)

// installation is one Argo Rollouts controller, as its builders see it.
type installation struct {
	*v1alpha1.RolloutManagerSpec
	settings    *pod.Settings
	namespace   string
	image       string
	clusterWide bool
	command     commandLine
	selector    *metav1.LabelSelector
	podLabels   map[string]string
}

func newInstallation(r *composite.Request, spec *v1alpha1.RolloutManagerSpec, namespace, image string, clusterWide bool) (*installation, error) {
	in := &installation{RolloutManagerSpec: spec, settings: r.Settings, namespace: namespace, image: image, clusterWide: clusterWide}
	command, errs := parseCommandLine(spec, clusterWide)
	if err := pod.Error(errs, validate(spec, clusterWide)); err != nil {
		return nil, err
	}
	in.command = command
	in.selector, in.podLabels = selectorOf(r.Child(composite.Deployments, namespace, controllerName))
	return in, nil
}

// stage holds all of the controller's objects, since each further stage would cost a write of status.
func (in *installation) stage(r *composite.Request) composite.Stage {
	stage := composite.Stage{Name: "controller", Children: append(in.rights(), in.metricsService())}
	binding := in.binding()
	if observed := r.ChildOf(binding); in.strays(observed) {
		stage.Drop = append(stage.Drop, observed)
		stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Replacing %s, which has another subject or role.", observed)
	} else {
		stage.Children = append(stage.Children, binding)
	}
	if wantsNetworkPolicy(in.RolloutManagerSpec) {
		stage.Children = append(stage.Children, in.networkPolicy())
	}
	if in.HA.Enabled {
		stage.Children = append(stage.Children, in.disruptionBudget())
	}
	config := pluginConfig(in.Plugins)
	deployment := in.deployment(config)
	if len(config) > 0 {
		stage.Children = append(stage.Children, in.configMap(config))
		stage.Hint = "A plugin that cannot be fetched, or whose sha256 differs, stops the controller."
		if !r.Preview && !holds(r.Child(composite.ConfigMaps, in.namespace, configName), config) {
			// Paused, it takes the new template but starts no pod with the old plugins.
			deployment.Spec.Paused = true
			stage.Outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for ConfigMap %s: the controller reads its plugins only at start.", configName)
		}
	}
	if reordering := r.OrderEnv(deployment); !reordering.Done() {
		stage.Outcome = reordering
	}
	stage.Children = append(stage.Children, deployment)
	return stage
}

// meta is the metadata of one of the controller's objects. An empty namespace
// makes it cluster-scoped.
func (in *installation) meta(namespace, name string) metav1.ObjectMeta {
	meta := composite.Meta(namespace, name, map[string]string{
		"app.kubernetes.io/part-of":   controllerName,
		"app.kubernetes.io/component": controllerName,
	}, in.AdditionalMetadata.Labels)
	meta.Labels[nameLabel] = controllerName
	meta.Annotations = pod.Merge(in.AdditionalMetadata.Annotations)
	return meta
}

func liveImage(r *composite.Request, namespace string) string {
	return upstream.ImageOf(r.Child(composite.Deployments, namespace, controllerName), controllerName)
}

// imageOf takes the images that the controller is known to run, as upstream.Program.Default does.
func imageOf(spec *v1alpha1.RolloutManagerSpec, settings *pod.Settings, running ...string) string {
	fallback := upstream.Rollouts.Default(running...)
	if spec.Image != "" {
		// The server's image may be pinned by a digest, which fits no other image.
		return pod.Image(spec.Image, spec.Version, fallback)
	}
	return pod.Image("", spec.Version, cmp.Or(settings.RolloutsImage, settings.Mirrored(fallback)))
}

// conclude fills the status fields that both kinds have.
func conclude(status *v1alpha1.RolloutManagerStatus, image string) func(composite.Verdict) {
	return func(verdict composite.Verdict) {
		status.Image = image
		switch verdict.State {
		case composite.IsDone:
			status.Phase = v1alpha1.RolloutsAvailable
		case composite.IsWaiting:
			status.Phase = v1alpha1.RolloutsPending
		case composite.IsStalled:
			status.Phase = v1alpha1.RolloutsFailure
		}
	}
}
