package operator

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	containerName     = "operator"
	namespaceVariable = "KUBERNETES_NAMESPACE"
	// user also lets an image start that names no user, or names one without a number.
	user = 65532
)

func (in install) image() string {
	if in.spec.RegistryHost == "" {
		return string(in.spec.Image)
	}
	return strings.TrimSuffix(in.spec.RegistryHost, "/") + "/" + string(in.spec.Image)
}

func (in install) makeDeployment(image string) *appsv1.Deployment {
	selector := &metav1.LabelSelector{MatchLabels: in.selector()}
	// A selector cannot change, and that of an adopted Deployment is not ours.
	if in.live != nil && in.live.Spec.Selector != nil {
		selector = in.live.Spec.Selector
	}
	labels := pod.Merge(in.labels(), versionOf(image))
	operator := pod.Spec{
		Labels:         pod.Merge(map[string]string{podLabel: in.instance}, selector.MatchLabels),
		DefaultLabels:  labels,
		ServiceAccount: in.runsAs(),
		User:           user,
		Overrides:      in.spec.Pod,
		Containers:     []corev1.Container{in.makeContainer(image)},
	}
	operator.MountScratch("tmp", "/tmp")

	return &appsv1.Deployment{
		ObjectMeta: composite.Meta(in.namespace, in.deployment, labels),
		Spec: appsv1.DeploymentSpec{
			Replicas: cmp.Or(in.spec.Replicas, new(int32(1))),
			Selector: selector,
			Template: in.r.Settings.Template(operator),
		},
	}
}

func (in install) makeContainer(image string) corev1.Container {
	container := corev1.Container{
		Name:            containerName,
		Image:           image,
		ImagePullPolicy: cmp.Or(corev1.PullPolicy(in.spec.ImagePullPolicy), corev1.PullAlways),
		Command:         in.spec.Command,
		Args:            in.spec.Args,
		Env:             in.spec.Env,
		Resources:       pod.Requests("10m", "64Mi"),
	}
	if !slices.ContainsFunc(container.Env, func(e corev1.EnvVar) bool { return e.Name == namespaceVariable }) {
		container.Env = append([]corev1.EnvVar{pod.FromField(namespaceVariable, "metadata.namespace")}, container.Env...)
	}
	for _, port := range in.spec.Ports {
		container.Ports = append(container.Ports, corev1.ContainerPort{Name: port.Name, ContainerPort: port.ContainerPort, Protocol: port.Protocol})
	}
	if probes := in.spec.Probes; probes != nil {
		get := func(path string) corev1.ProbeHandler {
			return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(probes.Port)}}
		}
		container.LivenessProbe = &corev1.Probe{
			ProbeHandler: get(cmp.Or(probes.LivenessPath, "/live")), InitialDelaySeconds: 15, PeriodSeconds: 20, TimeoutSeconds: 5,
		}
		container.ReadinessProbe = &corev1.Probe{ProbeHandler: get(cmp.Or(probes.ReadinessPath, "/ready")), PeriodSeconds: 5, TimeoutSeconds: 4}
	}
	return container
}

// versionOf is the version label for an image whose tag can be a label's value.
func versionOf(image string) map[string]string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	if !tagged || len(validation.IsValidLabelValue(tag)) > 0 {
		return nil
	}
	return map[string]string{versionLabel: tag}
}
