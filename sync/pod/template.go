package pod

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// WorkerUser is the user of davit's own image.
const WorkerUser = 65532

// Spec is what a kind says about a pod. Template lays it out in this order, later
// winning: the defaults here, the server's settings, Overrides, the kind's own fields.
type Spec struct {
	// Labels select the pod, so nothing overrides them.
	Labels      map[string]string
	Annotations map[string]string
	// DefaultLabels and DefaultAnnotations give way to Overrides.
	DefaultLabels, DefaultAnnotations map[string]string

	// Containers' env is the kind's own and wins. Their resources are defaults,
	// and a security context is made for those that have none.
	InitContainers, Containers []corev1.Container
	Volumes                    []corev1.Volume
	// Affinity is a default.
	Affinity *corev1.Affinity

	// NoProxy are more hosts that this pod must reach without the server's proxies.
	NoProxy []string

	// ServiceAccount is the account whose token the pod needs; with none, as for redis, it gets no token.
	ServiceAccount string
	// User is the user and group id; 0 leaves them to the image.
	User int64
	// Worker is set for the pod of one of davit's own Jobs.
	Worker bool
	// OwnVolumes makes User the group of the pod's volumes.
	OwnVolumes bool

	Overrides v1alpha1.Pod

	// Resources, NodeSelector and Tolerations come from the kind's own fields.
	Resources    *corev1.ResourceRequirements
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
}

// Template builds a pod that passes the Pod Security level restricted.
func (s *Settings) Template(spec Spec) corev1.PodTemplateSpec {
	user := spec.Overrides
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      Merge(spec.DefaultLabels, user.Labels, spec.Labels),
			Annotations: Merge(spec.DefaultAnnotations, user.Annotations, spec.Annotations),
		},
		Spec: corev1.PodSpec{
			ServiceAccountName:           cmp.Or(user.ServiceAccountName, spec.ServiceAccount),
			AutomountServiceAccountToken: new(spec.ServiceAccount != ""),
			// A Service named minio would otherwise fill the pod with MINIO_* variables.
			EnableServiceLinks: new(false),
			SecurityContext:    s.securityContext(spec),
			NodeSelector:       Merge(map[string]string{corev1.LabelOSStable: "linux"}, user.NodeSelector, spec.NodeSelector),
			Tolerations:        slices.Concat(user.Tolerations, spec.Tolerations),
			Affinity:           cmp.Or(user.Affinity, spec.Affinity),
			PriorityClassName:  user.PriorityClassName,
			ImagePullSecrets:   s.pullSecrets(user.ImagePullSecrets),
			InitContainers:     s.containers(spec, spec.InitContainers),
			Containers:         s.containers(spec, spec.Containers),
			Volumes:            slices.Clone(spec.Volumes),
		},
	}
	if s.CABundle != "" {
		template.Annotations = Merge(template.Annotations, map[string]string{trustAnnotation: s.CABundle})
		template.Spec.Volumes = append(template.Spec.Volumes, trustVolume())
	}
	return template
}

func (s *Settings) containers(spec Spec, containers []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		c := &containers[i]
		user := overlayEnv(spec.Overrides.Env, c.Env)
		ours := s.proxyEnv(user, spec.NoProxy)
		if s.CABundle != "" {
			ours = append(ours, Literal("SSL_CERT_DIR", "/etc/ssl/certs:"+trustDir))
			c.VolumeMounts = append(slices.Clone(c.VolumeMounts), corev1.VolumeMount{Name: trustVolumeName, MountPath: trustDir, ReadOnly: true})
		}
		c.Resources = s.resources(spec, c.Resources)
		if spec.Worker {
			ours = append(ours, memoryLimit(c.Resources))
		}
		c.Env = overlayEnv(ours, user)
		c.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		if c.SecurityContext == nil {
			c.SecurityContext = &corev1.SecurityContext{
				RunAsNonRoot:             new(true),
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			}
		}
	}
	return containers
}

func (s *Settings) securityContext(spec Spec) *corev1.PodSecurityContext {
	context := cmp.Or(spec.Overrides.SecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
	context.RunAsNonRoot = new(true)
	context.SeccompProfile = cmp.Or(context.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	if spec.User == 0 || s.OmitUserIDs {
		return context
	}
	context.RunAsUser = cmp.Or(context.RunAsUser, &spec.User)
	context.RunAsGroup = cmp.Or(context.RunAsGroup, &spec.User)
	if spec.OwnVolumes {
		context.FSGroup = cmp.Or(context.FSGroup, &spec.User)
	}
	return context
}

func (s *Settings) pullSecrets(user []v1alpha1.ObjectRef) []corev1.LocalObjectReference {
	names := slices.Clone(s.PullSecrets)
	for _, secret := range user {
		names = append(names, secret.Name)
	}
	var secrets []corev1.LocalObjectReference
	for i, name := range names {
		if slices.Index(names, name) == i {
			secrets = append(secrets, corev1.LocalObjectReference{Name: name})
		}
	}
	return secrets
}

// Merge returns a new map in which later entries win, or nil if there are none.
func Merge[M ~map[K]V, K comparable, V any](layers ...M) M {
	var merged M
	for _, layer := range layers {
		if merged == nil && len(layer) > 0 {
			merged = make(M, len(layer))
		}
		maps.Copy(merged, layer)
	}
	return merged
}
