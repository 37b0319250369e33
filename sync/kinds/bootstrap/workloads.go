package bootstrap

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// Argo CD's own manifests or its chart must apply over these pods, and an apply leaves the
// fields that it does not name. So containers, volumes and probes have their names
// and types, and nothing is set that they would need unset: no command, and no
// plain value for a variable that they read from a ConfigMap.

const (
	// Both images have this user. ssh refuses to run as one that /etc/passwd lacks.
	imageUser = 999

	redisPort             = 6379
	serverPort            = 8080
	repoServerPort        = 8081
	controllerMetricsPort = 8082
	serverMetricsPort     = 8083
	repoServerMetricsPort = 8084

	// redisAnnotation restarts all pods together when redis's password changes.
	redisAnnotation = v1alpha1.Group + "/redis-password"
	// tlsAnnotation restarts the pods that mount certificates when those change.
	tlsAnnotation = v1alpha1.Group + "/tls"
	// paramsAnnotation restarts a component when one of its parameters changes.
	paramsAnnotation = v1alpha1.Group + "/params-hash"
)

func (b *bootstrap) redisDeployment() *appsv1.Deployment {
	container := corev1.Container{
		Name:      "redis",
		Image:     b.redisImage,
		Args:      []string{"--save", "", "--appendonly", "no", "--requirepass", "$(REDIS_PASSWORD)"},
		Ports:     []corev1.ContainerPort{b.layout.port(redisPort, "redis")},
		Resources: pod.Requests("10m", "32Mi"),
	}
	// The chart can bring a probe of another type.
	if b.layout.release == "" {
		container.ReadinessProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(redisPort)}},
			PeriodSeconds: 5,
		}
	}
	// The token stays, though the account has no rights: Argo CD's manifests add an init container that needs it.
	return b.deployment(redis, b.template(b.podSpec(redis, b.spec.Redis.ArgoCDComponent, container)))
}

func (b *bootstrap) repoServerDeployment() *appsv1.Deployment {
	container := b.argoContainer(repoServer, repoServerMetricsPort, pod.Requests("25m", "128Mi"))
	container.Ports = []corev1.ContainerPort{b.layout.port(repoServerPort, "repo-server"), b.layout.port(repoServerMetricsPort, "metrics")}
	container.LivenessProbe = liveness(repoServerMetricsPort)
	const helmDir = "/helm-working-dir"
	for _, name := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		container.Env = append(container.Env, pod.Literal(name, helmDir))
	}
	spec := b.podSpec(repoServer, b.spec.RepoServer, container)
	mountTrust(&spec)
	b.mountTLS(&spec, "/app/config/reposerver/tls")
	mountConfigMap(&spec, "gpg-keys", "/app/config/gpg/source", GPGKeysConfigMap)
	spec.MountScratch("gpg-keyring", "/app/config/gpg/keys")
	spec.MountScratch("helm-working-dir", helmDir)
	spec.MountScratch("plugins", "/home/argocd/cmp-server/plugins")
	spec.MountScratch("tmp", "/tmp")
	template := b.template(spec)
	template.Spec.AutomountServiceAccountToken = new(false)
	return b.deployment(repoServer, template)
}

func (b *bootstrap) serverDeployment() *appsv1.Deployment {
	container := b.argoContainer(server, serverPort, pod.Requests("10m", "64Mi"))
	container.Ports = []corev1.ContainerPort{b.layout.port(serverPort, "server"), b.layout.port(serverMetricsPort, "metrics")}
	container.LivenessProbe = liveness(serverPort)
	spec := b.podSpec(server, b.spec.Server, container)
	mountTrust(&spec)
	b.mountTLS(&spec, "/app/config/server/tls")
	b.mountCertificates(&spec, DexTLSSecret, "/app/config/dex/tls")
	spec.MountScratch("plugins-home", "/home/argocd")
	spec.MountScratch("tmp", "/tmp")
	return b.deployment(server, b.template(spec))
}

func (b *bootstrap) controllerStatefulSet(running bool) *appsv1.StatefulSet {
	container := b.argoContainer(controller, controllerMetricsPort, pod.Requests("50m", "256Mi"))
	container.Ports = []corev1.ContainerPort{b.layout.port(controllerMetricsPort, "metrics")}
	container.Env = append(container.Env, pod.Literal("KUBECACHEDIR", "/tmp/kubecache"))
	spec := b.podSpec(controller, b.spec.Controller, container)
	b.mountTLS(&spec, "/app/config/controller/tls")
	spec.MountScratch("argocd-home", "/home/argocd")
	spec.MountScratch("argocd-application-controller-tmp", "/tmp")
	var replicas int32
	if running {
		replicas = 1
	}
	set := &appsv1.StatefulSet{
		ObjectMeta: b.meta(controller, b.spec.Namespace, string(controller)),
		Spec: appsv1.StatefulSetSpec{
			Replicas:    &replicas,
			ServiceName: string(controller),
			Selector:    &metav1.LabelSelector{MatchLabels: b.layout.selector(controller)},
			Template:    b.template(spec),
		},
	}
	if b.layout.release != "" {
		// This is the chart's value. Older versions of Kubernetes do not let it change.
		set.Spec.RevisionHistoryLimit = new(int32(5))
	}
	return set
}

func (b *bootstrap) deployment(c component, template corev1.PodTemplateSpec) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: b.meta(c, b.spec.Namespace, string(c)),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: b.layout.selector(c)},
			Template: template,
		},
	}
}

func (b *bootstrap) argoContainer(c component, healthPort int32, resources corev1.ResourceRequirements) corev1.Container {
	return corev1.Container{
		Name:           b.layout.container(c),
		Image:          b.image,
		Args:           []string{"/usr/local/bin/" + string(c)},
		Env:            b.paramsEnv(c),
		Resources:      resources,
		ReadinessProbe: &corev1.Probe{ProbeHandler: httpGet("/healthz", healthPort), PeriodSeconds: 5, TimeoutSeconds: 5},
	}
}

func (b *bootstrap) podSpec(c component, own v1alpha1.ArgoCDComponent, container corev1.Container) pod.Spec {
	annotations := map[string]string{paramsAnnotation: b.paramsHash(c)}
	if c != setController {
		container.Env = append(container.Env, pod.FromSecret("REDIS_PASSWORD", RedisSecret, RedisPasswordKey))
		annotations[redisAnnotation] = b.record.Redis
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return pod.Spec{
		Labels:         b.layout.podLabels(c),
		Annotations:    annotations,
		DefaultLabels:  b.labels(c),
		Containers:     []corev1.Container{container},
		ServiceAccount: string(c),
		User:           imageUser,
		Overrides:      b.spec.Pod,
		Resources:      own.Resources,
	}
}

// template keeps the components' calls to each other, which use bare Service names, away from a proxy.
func (b *bootstrap) template(spec pod.Spec) corev1.PodTemplateSpec {
	settings := *b.Settings
	if settings.HTTPProxy != "" || settings.HTTPSProxy != "" {
		settings.NoProxy = strings.Join([]string{settings.NoProxy, string(repoServer), string(redis)}, ",")
	}
	return settings.Template(spec)
}

// mountTLS gives a component the certificates for calls to the repo server, if there are any. Each has its own path for the first Secret.
func (b *bootstrap) mountTLS(spec *pod.Spec, path string) {
	b.mountCertificates(spec, TLSSecret, path)
	b.mountCertificates(spec, MutualTLSSecret, "/app/config/reposerver/mtls")
}

func (b *bootstrap) mountCertificates(spec *pod.Spec, secret, path string) {
	if b.record.TLS != "" {
		spec.Annotations[tlsAnnotation] = b.record.TLS
		spec.Mount(secret, path, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret, Optional: new(true)}})
	}
}

func mountTrust(spec *pod.Spec) {
	mountConfigMap(spec, "ssh-known-hosts", "/app/config/ssh", KnownHostsConfigMap)
	mountConfigMap(spec, "tls-certs", "/app/config/tls", TLSCertsConfigMap)
}

func mountConfigMap(spec *pod.Spec, volume, path, name string) {
	spec.Mount(volume, path, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: name},
	}})
}

func liveness(port int32) *corev1.Probe {
	return &corev1.Probe{ProbeHandler: httpGet("/healthz?full=true", port), InitialDelaySeconds: 30, PeriodSeconds: 30, TimeoutSeconds: 5}
}

func httpGet(path string, port int32) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}}
}
