package composite

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// Object is a typed Kubernetes object. Its apiVersion and kind may be left out.
type Object interface {
	metav1.Object
	runtime.Object
}

// Resource is a kind of object.
type Resource struct {
	APIVersion, Kind, Plural string
	Cluster                  bool
}

// The kinds that can be children. Secrets, Pods and CRDs are absent on purpose:
// Metacontroller would cache all of them and send them through the hook.
var (
	ClusterRoleBindings  = Resource{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", true}
	ClusterRoles         = Resource{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", true}
	ConfigMaps           = Resource{"v1", "ConfigMap", "configmaps", false}
	CronJobs             = Resource{"batch/v1", "CronJob", "cronjobs", false}
	Deployments          = Resource{"apps/v1", "Deployment", "deployments", false}
	Jobs                 = Resource{"batch/v1", "Job", "jobs", false}
	NetworkPolicies      = Resource{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", false}
	PodDisruptionBudgets = Resource{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", false}
	RoleBindings         = Resource{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", false}
	Roles                = Resource{"rbac.authorization.k8s.io/v1", "Role", "roles", false}
	ServiceAccounts      = Resource{"v1", "ServiceAccount", "serviceaccounts", false}
	Services             = Resource{"v1", "Service", "services", false}
	StatefulSets         = Resource{"apps/v1", "StatefulSet", "statefulsets", false}
)

// BucketBindings are the only children of one of davit's own kinds.
var BucketBindings = ClusterScoped("BucketBinding", "bucketbindings")

// Namespaces are never children, but the cluster-scoped kinds ask for theirs as a related object.
var Namespaces = Resource{"v1", "Namespace", "namespaces", true}

// DaemonSets are never children, but a vendor's release can have them.
var DaemonSets = Resource{"apps/v1", "DaemonSet", "daemonsets", false}

// Group is the kind's API group, empty for the core one.
func (r Resource) Group() string { return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group }

// Namespaced is one of davit's own namespaced kinds.
func Namespaced(kind, plural string) Resource {
	return Resource{APIVersion: v1alpha1.APIVersion, Kind: kind, Plural: plural}
}

// ClusterScoped is one of davit's own cluster-scoped kinds.
func ClusterScoped(kind, plural string) Resource {
	return Resource{APIVersion: v1alpha1.APIVersion, Kind: kind, Plural: plural, Cluster: true}
}

// group is the key under which a request lists objects of this kind.
func (r Resource) group() string { return r.Kind + "." + r.APIVersion }

// Rule asks Metacontroller for related objects. Every event on the kind is
// matched against every parent's rules, so each one has a price.
type Rule struct {
	APIVersion    string                `json:"apiVersion"`
	Resource      string                `json:"resource"`
	Namespace     string                `json:"namespace,omitempty"`
	Names         []string              `json:"names,omitempty"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// Named asks for objects by name, or with no names for all in the namespace.
// An empty namespace means every namespace.
func (r Resource) Named(namespace string, names ...string) Rule {
	return Rule{APIVersion: r.APIVersion, Resource: r.Plural, Namespace: namespace, Names: names}
}

// Labelled asks for objects by their labels. An empty namespace means every namespace.
func (r Resource) Labelled(namespace string, labels map[string]string) Rule {
	return Rule{
		APIVersion: r.APIVersion, Resource: r.Plural, Namespace: namespace,
		LabelSelector: &metav1.LabelSelector{MatchLabels: labels},
	}
}

// Customization is the answer to a customize request.
type Customization struct {
	Rules []Rule `json:"relatedResources"`
}
