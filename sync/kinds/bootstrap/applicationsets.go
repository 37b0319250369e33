package bootstrap

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
)

const (
	setWebhookPort = 7000
	setMetricsPort = 8080
)

// runsSets tells whether the ApplicationSet controller is davit's to run. davit starts none beside
// someone else's, or after a hand-over.
func (b *bootstrap) runsSets() bool {
	if enabled := b.spec.ApplicationSet.Enabled; enabled != nil && !*enabled {
		return false
	}
	if b.Child(composite.Deployments, b.spec.Namespace, string(setController)) != nil {
		return true
	}
	another := slices.ContainsFunc(b.AllRelated(composite.Deployments), func(other *composite.Observed) bool {
		// A leftover waits for its adoption, like the rest of its Argo CD.
		ours := (other.Label(composite.OwnerLabel) == string(b.Parent.GetUID()) || other.IsLeftover()) && other.Name == string(setController)
		return !ours && (other.Name == string(setController) || setController.runsAs(other))
	})
	return !another && b.phase == withDavit
}

func (b *bootstrap) setControllerPart() part {
	return part{composite.Deployments, b.spec.Namespace, string(setController)}
}

// setRights are cluster-wide only if the controller is told to look in other namespaces, for which it lists in all.
func (b *bootstrap) setRights() []composite.Object {
	rules := []rbacv1.PolicyRule{
		rbac.Rule("", "configmaps secrets", "get list watch"),
		rbac.Rule("", "events", "create patch"),
		rbac.Rule(argoGroup, "appprojects", "get list watch"),
		rbac.Rule(argoGroup, "applications applicationsets applicationsets/finalizers", manage),
		rbac.Rule(argoGroup, "applicationsets/status", "get update patch"),
	}
	objects := b.role(setController, append(rules, rbac.Rule("coordination.k8s.io", "leases", "get create update"))...)
	if b.record.SetsInOtherNamespaces {
		objects = append(objects, b.clusterRole(setController, rules...)...)
	}
	return objects
}

func (b *bootstrap) setControllerDeployment() *appsv1.Deployment {
	container := b.argoContainer(setController, setMetricsPort, pod.Requests("10m", "64Mi"))
	container.Ports = []corev1.ContainerPort{b.layout.port(setWebhookPort, "webhook"), b.layout.port(setMetricsPort, "metrics")}
	container.Env = append(container.Env, pod.FromField("NAMESPACE", "metadata.namespace"))
	// It serves no health check.
	container.ReadinessProbe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(setMetricsPort)}}
	spec := b.podSpec(setController, b.spec.ApplicationSet.ArgoCDComponent, container)
	mountTrust(&spec)
	b.mountTLS(&spec, "/app/config/reposerver/tls")
	spec.MountScratch("tmp", "/tmp")
	deployment := b.deployment(setController, b.template(spec))
	if !b.mayRun(setController) {
		deployment.Spec.Replicas = new(int32(0))
	}
	return deployment
}
