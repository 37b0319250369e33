package task

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/composite"
)

// Account is a ServiceAccount in the parent's home, with what it may do.
type Account struct {
	// Name is the ServiceAccount's, and by default that of its roles and bindings.
	Name   string
	Labels map[string]string
	// Existing, if set, is the user's account: it gets the grants, and none is made.
	Existing string
	Grants   []Grant
}

// Grant is a role and its binding.
type Grant struct {
	// Name defaults to the account's. Two grants in one namespace need two names.
	Name string
	// Namespace is where the rules hold; empty means the whole cluster.
	Namespace string
	Rules     []rbacv1.PolicyRule
}

// ServiceAccount is the name that a pod runs as.
func (a Account) ServiceAccount() string {
	if a.Existing != "" {
		return a.Existing
	}
	return a.Name
}

// Children returns the account, its roles and its bindings.
func (a Account) Children(r *composite.Request) []composite.Object {
	var children []composite.Object
	if a.Existing == "" {
		children = append(children, &corev1.ServiceAccount{ObjectMeta: composite.Meta(r.Home(), a.Name, a.Labels)})
	}
	return append(children, a.grants(r, a.Grants)...)
}

func (a Account) grants(r *composite.Request, grants []Grant) []composite.Object {
	var children []composite.Object
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: r.Home(), Name: a.ServiceAccount()}}
	for _, grant := range grants {
		name := grant.Name
		if name == "" {
			name = a.Name
		}
		meta := composite.Meta(grant.Namespace, name, a.Labels)
		if grant.Namespace == "" {
			children = append(children,
				&rbacv1.ClusterRole{ObjectMeta: meta, Rules: grant.Rules},
				&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}})
		} else {
			children = append(children,
				&rbacv1.Role{ObjectMeta: meta, Rules: grant.Rules},
				&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}})
		}
	}
	return children
}

// Report is a ConfigMap in the parent's home, a child whose data a worker fills in.
type Report struct{ Name string }

// Child returns the ConfigMap, with no data: what the worker adds is left alone.
func (p Report) Child(r *composite.Request, labels map[string]string) composite.Object {
	return &corev1.ConfigMap{ObjectMeta: composite.Meta(r.Home(), p.Name, labels)}
}

// Rule lets a worker read and write the report.
func (p Report) Rule() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{p.Name}, Verbs: []string{"get", "patch"}}
}

// Read returns the report, or false if there is none or it is damaged. Whoever may
// write ConfigMaps in the parent's home can forge it, and it can be lost.
func Read[T any](r *composite.Request, report Report) (T, bool) {
	var content, none T
	configMap := r.Child(composite.ConfigMaps, r.Home(), report.Name)
	if configMap == nil || json.Unmarshal([]byte(configMap.Data(ReportKey)), &content) != nil {
		return none, false
	}
	return content, true
}
