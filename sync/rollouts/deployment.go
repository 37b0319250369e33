package rollouts

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	healthPort  = 8080
	metricsPort = 8090
)

var selector = map[string]string{"app.kubernetes.io/name": name}

func deployment(r *composite.Request, spec v1alpha1.RolloutManagerSpec, image string, args []string) *appsv1.Deployment {
	controller := pod.Spec{
		Labels:         selector,
		ServiceAccount: name,
		User:           999,
		Overrides:      spec.Pod,
		NodeSelector:   spec.NodePlacement.NodeSelector,
		Tolerations:    spec.NodePlacement.Tolerations,
		Containers: []corev1.Container{{
			Name:            name,
			Image:           image,
			ImagePullPolicy: cmp.Or(corev1.PullPolicy(spec.ImagePullPolicy), corev1.PullAlways),
			Args:            args,
			Env:             spec.Env,
			Ports:           []corev1.ContainerPort{{Name: "healthz", ContainerPort: healthPort}, {Name: "metrics", ContainerPort: metricsPort}},
			LivenessProbe: &corev1.Probe{
				ProbeHandler:        get("/healthz", "healthz"),
				InitialDelaySeconds: 30, PeriodSeconds: 20, TimeoutSeconds: 10, FailureThreshold: 3,
			},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler:        get("/metrics", "metrics"),
				InitialDelaySeconds: 10, PeriodSeconds: 5, TimeoutSeconds: 4, FailureThreshold: 5,
			},
		}},
	}
	controller.MountScratch("plugin-bin", "/home/argo-rollouts/plugin-bin")
	controller.MountScratch("tmp", "/tmp")

	return &appsv1.Deployment{
		ObjectMeta: composite.Meta(r.Home(), name, selector),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: r.Settings.Template(controller),
		},
	}
}

func get(path, port string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString(port)}}
}

func service(namespace string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: composite.Meta(namespace, metricsName, map[string]string{"app.kubernetes.io/name": metricsName}),
		Spec:       corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Name: "metrics", Port: metricsPort}}},
	}
}

// arguments puts the user's arguments after ours. One that repeats ours is merged,
// and one that contradicts them is refused.
func arguments(extra []string, path *field.Path) ([]string, field.ErrorList) {
	args := []string{"--namespaced"}
	var errs field.ErrorList
	for i, arg := range extra {
		switch flag, _, _ := strings.Cut(arg, "="); {
		case arg == "--namespaced" || arg == "--namespaced=true":
		case flag == "--namespaced" || flag == "--healthzPort" || strings.EqualFold(flag, "--metricsPort"):
			errs = append(errs, field.Forbidden(path.Index(i), "davit sets "+flag+"; remove it"))
		default:
			args = append(args, arg)
		}
	}
	return args, errs
}
