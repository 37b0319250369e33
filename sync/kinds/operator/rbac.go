package operator

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// runsAs is the account of the operator's pods, which gets its rights.
func (in install) runsAs() string { return cmp.Or(in.account, in.spec.Pod.ServiceAccountName) }

// makeRights builds the operator's account, roles and bindings.
func (in install) makeRights() []composite.Object {
	meta := func(namespace, name string) metav1.ObjectMeta { return composite.Meta(namespace, name, in.labels()) }
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.namespace, Name: in.runsAs()}}
	clusterBinding := func(name, role string) composite.Object {
		return &rbacv1.ClusterRoleBinding{ObjectMeta: meta("", name), Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role}}
	}

	var rights []composite.Object
	if in.account != "" {
		rights = append(rights, &corev1.ServiceAccount{ObjectMeta: meta(in.namespace, in.account)})
	}
	if in.role != "" {
		rules := in.spec.Rules
		if rules == nil {
			rules = []v1alpha1.OperatorRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
		}
		rights = append(rights,
			&rbacv1.Role{ObjectMeta: meta(in.namespace, in.role), Rules: policyRules(rules)},
			&rbacv1.RoleBinding{ObjectMeta: meta(in.namespace, in.role), Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: in.role}})
	}
	if in.clusterRole != "" {
		rights = append(rights,
			&rbacv1.ClusterRole{ObjectMeta: meta("", in.clusterRole), Rules: policyRules(in.spec.ClusterRules)},
			clusterBinding(in.clusterRole, in.clusterRole))
	}
	if in.clusterBinding != "" {
		rights = append(rights, clusterBinding(in.clusterBinding, in.spec.ClusterRole))
	}
	return rights
}

func policyRules(rules []v1alpha1.OperatorRule) []rbacv1.PolicyRule {
	converted := make([]rbacv1.PolicyRule, len(rules))
	for i, rule := range rules {
		converted[i] = rbacv1.PolicyRule(rule)
	}
	return converted
}
