package rollouts

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	// imageUser and home are those of the official image. The controller keeps
	// plugins in plugin-bin under its working directory.
	imageUser = 999
	home      = "/home/argo-rollouts"

	healthzPort = "healthz"
	metricsPort = "metrics"

	// pluginsAnnotation restarts the pods when the plugins change.
	pluginsAnnotation = v1alpha1.Group + "/plugins-hash"
)

func (in *installation) deployment(config map[string]string) *appsv1.Deployment {
	spec := pod.Spec{
		Labels:         pod.Merge(in.AdditionalMetadata.Labels, in.podLabels),
		Annotations:    pod.Merge(in.AdditionalMetadata.Annotations),
		Containers:     []corev1.Container{in.container()},
		ServiceAccount: controllerName,
		User:           imageUser,
		Overrides:      in.Pod,
		Resources:      in.ControllerResources,
		NodeSelector:   in.NodePlacement.NodeSelector,
		Tolerations:    in.NodePlacement.Tolerations,
	}
	if len(config) > 0 {
		spec.Annotations = pod.Merge(spec.Annotations, map[string]string{pluginsAnnotation: composite.Hash(config)})
	}
	spec.MountScratch("plugin-bin", home+"/plugin-bin")
	spec.MountScratch("tmp", "/tmp")

	replicas, unavailable := int32(1), intstr.FromInt32(0)
	if in.HA.Enabled {
		// An adopted Deployment may demand a node for each pod, and have no third.
		replicas, unavailable = 2, intstr.FromInt32(1)
		spec.Affinity = spread(in.pods())
	}
	return &appsv1.Deployment{
		ObjectMeta: in.meta(in.namespace, controllerName),
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: in.selector,
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: &unavailable},
			},
			Template: in.settings.Template(spec),
		},
	}
}

func (in *installation) container() corev1.Container {
	resources := pod.Requests("10m", "64Mi")
	resources.Limits = corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("1Gi")}
	return corev1.Container{
		Name:            controllerName,
		Image:           in.image,
		ImagePullPolicy: cmp.Or(corev1.PullPolicy(in.ImagePullPolicy), corev1.PullAlways),
		Args:            in.command.args,
		Env:             in.Env,
		WorkingDir:      home,
		Resources:       resources,
		Ports: []corev1.ContainerPort{
			{Name: healthzPort, ContainerPort: in.command.healthz},
			{Name: metricsPort, ContainerPort: in.command.metrics},
		},
		LivenessProbe: &corev1.Probe{
			ProbeHandler:        httpGet("/healthz", healthzPort),
			InitialDelaySeconds: 30, PeriodSeconds: 20, TimeoutSeconds: 10, FailureThreshold: 3,
		},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:        httpGet("/healthz", healthzPort),
			InitialDelaySeconds: 10, PeriodSeconds: 5, TimeoutSeconds: 4, FailureThreshold: 5,
		},
	}
}

func httpGet(path, port string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(port)}}
}

// spread only prefers, so that both replicas also run on a single node.
func spread(pods map[string]string) *corev1.Affinity {
	var terms []corev1.WeightedPodAffinityTerm
	for _, topology := range []string{corev1.LabelHostname, corev1.LabelTopologyZone} {
		terms = append(terms, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey:   topology,
			LabelSelector: &metav1.LabelSelector{MatchLabels: pods},
		}})
	}
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms}}
}

func (in *installation) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: in.meta(in.namespace, controllerName),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: in.pods()},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
