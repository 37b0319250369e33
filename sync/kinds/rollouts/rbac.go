package rollouts

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/rbac"
)

// controllerRules is what the controller calls, with its built-in traffic routers.
var controllerRules = []rbacv1.PolicyRule{
	// Its own kinds.
	rbac.Rule("argoproj.io", "rollouts rollouts/status rollouts/finalizers", "get list watch update patch"),
	rbac.Rule("argoproj.io", "analysisruns analysisruns/finalizers experiments experiments/finalizers", "get list watch create update patch delete"),
	rbac.Rule("argoproj.io", "analysistemplates clusteranalysistemplates", "get list watch"),

	// Workloads: workloadRef scales a Deployment down, ephemeral metadata updates
	// pods, a restart evicts them, and an analysis can be a Job.
	rbac.Rule("apps", "replicasets", "get list watch create update patch delete"),
	rbac.Rule("apps", "deployments", "get list watch update patch"),
	rbac.Rule("", "podtemplates", "get list watch"),
	rbac.Rule("", "pods", "list watch update"),
	rbac.Rule("", "pods/eviction", "create"),
	rbac.Rule("batch", "jobs", "get list watch create update patch delete"),

	// Its configuration, the credentials of analyses and notifications, leader election.
	rbac.Rule("", "configmaps secrets", "get list watch"),
	rbac.Rule("", "events", "create update patch"),
	rbac.Rule("coordination.k8s.io", "leases", "get create update"),

	// Traffic.
	rbac.Rule("", "services", "get list watch create patch delete"),
	rbac.Rule("", "endpoints", "get"),
	rbac.Rule("networking.k8s.io", "ingresses", "get list watch create update patch"),
	rbac.Rule("networking.istio.io", "virtualservices destinationrules", "get list watch update patch"),
	rbac.Rule("split.smi-spec.io", "trafficsplits", "get watch create update patch"),
	rbac.Rule("getambassador.io,x.getambassador.io", "mappings ambassadormappings", "get list watch create update delete"),
	rbac.Rule("elbv2.k8s.aws,eks.amazonaws.com", "targetgroupbindings", "get list"),
	rbac.Rule("appmesh.k8s.aws", "virtualservices", "get list watch"),
	rbac.Rule("appmesh.k8s.aws", "virtualnodes virtualrouters", "get list watch update patch"),
	rbac.Rule("traefik.io,traefik.containo.us", "traefikservices", "get watch update"),
	rbac.Rule("apisix.apache.org", "apisixroutes", "get watch update"),
}

// userRoles are added to Kubernetes' built-in roles. Promoting and aborting write rollouts/status.
var userRoles = []struct {
	into string
	rule rbacv1.PolicyRule
}{
	{"view", rbac.Rule("argoproj.io", userResources, "get list watch")},
	{"edit", rbac.Rule("argoproj.io", userResources+" rollouts/status", editVerbs)},
	{"admin", rbac.Rule("argoproj.io", userResources+" rollouts/status", editVerbs)},
}

const (
	userResources = "rollouts rollouts/scale experiments analysisruns analysistemplates clusteranalysistemplates"
	editVerbs     = "get list watch create update patch delete deletecollection"
)

// rights returns the controller's account, unless the user brings one, and its roles.
func (in *installation) rights() []composite.Object {
	var objects []composite.Object
	if in.Pod.ServiceAccountName == "" {
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: in.meta(in.namespace, controllerName)})
	}
	rules := slices.Concat(controllerRules, in.ExtraRules)
	if !in.clusterWide {
		return append(objects, &rbacv1.Role{ObjectMeta: in.meta(in.namespace, controllerName), Rules: rules})
	}
	objects = append(objects, &rbacv1.ClusterRole{ObjectMeta: in.meta("", controllerName), Rules: rules})
	for _, role := range userRoles {
		meta := in.meta("", userRoleName(role.into))
		meta.Labels[nameLabel] = meta.Name
		meta.Labels[aggregationLabel+role.into] = "true"
		objects = append(objects, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{role.rule}})
	}
	return objects
}

const aggregationLabel = "rbac.authorization.k8s.io/aggregate-to-"

func userRoleName(into string) string { return controllerName + "-aggregate-to-" + into }

func (in *installation) binding() composite.Object {
	subjects, role := in.grant()
	if in.clusterWide {
		return &rbacv1.ClusterRoleBinding{ObjectMeta: in.meta("", controllerName), Subjects: subjects, RoleRef: role}
	}
	return &rbacv1.RoleBinding{ObjectMeta: in.meta(in.namespace, controllerName), Subjects: subjects, RoleRef: role}
}

func (in *installation) grant() ([]rbacv1.Subject, rbacv1.RoleRef) {
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: controllerName}
	if in.clusterWide {
		role.Kind = "ClusterRole"
	}
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.namespace, Name: cmp.Or(in.Pod.ServiceAccountName, controllerName)}}, role
}

// strays tells whether an observed binding is beyond an update: Metacontroller
// keeps the subjects that others add, and a binding's role cannot change.
func (in *installation) strays(observed *composite.Observed) bool {
	if observed == nil {
		return false
	}
	var live struct {
		Subjects []rbacv1.Subject `json:"subjects"`
		RoleRef  rbacv1.RoleRef   `json:"roleRef"`
	}
	observed.Decode(&live)
	subjects, role := in.grant()
	return live.RoleRef != role || slices.ContainsFunc(live.Subjects, func(s rbacv1.Subject) bool {
		// In a RoleBinding, an account with no namespace is one of the binding's own.
		s.Namespace = cmp.Or(s.Namespace, observed.Namespace)
		return s != subjects[0]
	})
}
