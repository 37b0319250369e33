package bootstrap

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// component is one of Argo CD's workloads, by its name in Argo CD's own manifests.
type component string

const (
	redis      component = "argocd-redis"
	repoServer component = "argocd-repo-server"
	server     component = "argocd-server"
	controller component = "argocd-application-controller"
	// setController is the only one that may be absent.
	setController component = "argocd-applicationset-controller"
	// notifications is never davit's, but Git may bring it.
	notifications component = "argocd-notifications-controller"
)

const (
	nameLabel      = "app.kubernetes.io/name"
	componentLabel = "app.kubernetes.io/component"

	defaultNamespace = "argocd"
)

func (c component) role() string { return strings.TrimPrefix(string(c), "argocd-") }

func (c component) selector() map[string]string { return map[string]string{nameLabel: string(c)} }

// runsAs tells whether a workload of any name is this component.
func (c component) runsAs(workload *composite.Observed) bool {
	return workload.Label(PartOfLabel) == PartOf && workload.Label(componentLabel) == c.role()
}

func (c component) policyName() string { return string(c) + "-network-policy" }

// clusterName names a component's cluster role and its binding. Argo CD's own
// manifests bind their names to the namespace argocd, so only there are they taken.
func (c component) clusterName(namespace string) string {
	if namespace == defaultNamespace {
		return string(c)
	}
	return string(c) + "-" + namespace
}

func (b *bootstrap) labels(c component) map[string]string {
	return pod.Merge(b.spec.CommonLabels, c.selector(), map[string]string{componentLabel: c.role(), PartOfLabel: PartOf})
}

func (b *bootstrap) meta(c component, namespace, name string) metav1.ObjectMeta {
	meta := composite.Meta(namespace, name, b.labels(c))
	meta.Annotations = map[string]string{SyncOptionsAnnotation: NoPrune}
	return meta
}

// part is one of Argo CD's objects that is, or was, a child.
type part struct {
	composite.Resource

	namespace, name string
}

// inventory lists the parts, and needs nothing of the spec but its namespace.
func inventory(namespace string) []part {
	var parts []part
	add := func(resource composite.Resource, name func(component) string, components ...component) {
		for _, c := range components {
			p := part{Resource: resource, name: name(c)}
			if !resource.Cluster {
				p.namespace = namespace
			}
			parts = append(parts, p)
		}
	}
	plain := func(c component) string { return string(c) }
	clusterWide := func(c component) string { return c.clusterName(namespace) }

	add(composite.StatefulSets, plain, controller)
	add(composite.Deployments, plain, redis, repoServer, server, setController)
	add(composite.Services, plain, redis, repoServer, server)
	add(composite.NetworkPolicies, component.policyName, controller, redis, repoServer, server, setController)
	add(composite.ServiceAccounts, plain, controller, redis, repoServer, server, setController)
	add(composite.Roles, plain, server, setController)
	add(composite.RoleBindings, plain, server, setController)
	add(composite.ClusterRoles, clusterWide, controller, server, setController)
	add(composite.ClusterRoleBindings, clusterWide, controller, server, setController)
	return parts
}

func (p part) workload() bool {
	return p.Resource == composite.Deployments || p.Resource == composite.StatefulSets
}

// optional tells the parts of the ApplicationSet controller.
func (p part) optional() bool { return strings.HasPrefix(p.name, string(setController)) }

func (p part) child() Child {
	return Child{Group: p.Group(), Resource: p.Plural, Kind: p.Kind, Name: p.name, ClusterWide: p.Cluster}
}
