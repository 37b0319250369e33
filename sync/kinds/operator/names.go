package operator

import (
	"cmp"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	deploymentSuffix = "-operator"

	nameLabel      = "app.kubernetes.io/name"
	instanceLabel  = "app.kubernetes.io/instance"
	componentLabel = "app.kubernetes.io/component"
	partOfLabel    = "app.kubernetes.io/part-of"
	managedByLabel = "app.kubernetes.io/managed-by"
	versionLabel   = "app.kubernetes.io/version"
	// podLabel finds the operator's pods once their Deployment is gone, whatever its selector was.
	podLabel = v1alpha1.Group + "/operatorinstall"

	workerComponent = "worker"
)

// names are those of the operator's objects. One that the spec does not call for is empty.
type names struct {
	namespace, prefix, instance string
	deployment, account         string
	// role and clusterRole also name their bindings.
	role, clusterRole string
	// clusterBinding binds spec.clusterRole. It holds a hash of that, since a roleRef cannot change.
	clusterBinding string
}

func namesOf(o *v1alpha1.OperatorInstall) names {
	n := names{
		namespace: o.Spec.Namespace,
		prefix:    cmp.Or(o.Spec.NamePrefix, composite.NameWithin(63-len(deploymentSuffix), o.Name)),
		instance:  composite.Name(o.Name),
	}
	n.deployment = n.prefix + deploymentSuffix
	if o.Spec.Pod.ServiceAccountName == "" {
		n.account = n.prefix
	}
	if !o.Spec.ClusterMode && (o.Spec.Rules == nil || len(o.Spec.Rules) > 0) {
		n.role = n.prefix
	}
	// Two installs can share a prefix, but not a name.
	if len(o.Spec.ClusterRules) > 0 {
		n.clusterRole = composite.Name("davit-"+o.Name, composite.Hash(o.Name))
	}
	if o.Spec.ClusterRole != "" {
		n.clusterBinding = composite.Name("davit-"+o.Name, composite.Hash(o.Name, o.Spec.ClusterRole))
	}
	return n
}

// fixedName is a name that someone else could hold.
type fixedName struct {
	resource        composite.Resource
	namespace, name string
}

func (n names) fixed() []fixedName {
	var fixed []fixedName
	for _, name := range []fixedName{
		{composite.Deployments, n.namespace, n.deployment},
		{composite.ServiceAccounts, n.namespace, n.account},
		{composite.Roles, n.namespace, n.role},
		{composite.RoleBindings, n.namespace, n.role},
		{composite.ClusterRoles, "", n.clusterRole},
		{composite.ClusterRoleBindings, "", n.clusterRole},
		{composite.ClusterRoleBindings, "", n.clusterBinding},
	} {
		if name.name != "" {
			fixed = append(fixed, name)
		}
	}
	return fixed
}

func (f fixedName) claim() crds.Claim {
	return crds.Claim{Group: f.resource.Group(), Resource: f.resource.Plural, Namespace: f.namespace, Name: f.name}
}

func (n names) selector() map[string]string {
	return map[string]string{nameLabel: n.deployment, instanceLabel: n.instance, componentLabel: "operator"}
}

func (n names) labels() map[string]string {
	return pod.Merge(n.selector(), map[string]string{partOfLabel: n.prefix, managedByLabel: "davit"})
}

func (n names) workerLabels() map[string]string {
	return map[string]string{instanceLabel: n.instance, componentLabel: workerComponent}
}
