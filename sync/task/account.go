package task

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
)

// WhileRunningLabel holds the name of the task whose runs a role or a binding is for.
const WhileRunningLabel = v1alpha1.Group + "/while-running"

// Account is the ServiceAccount that workers run as, with its rights and with the report that they write.
type Account struct {
	// Name is the ServiceAccount's, and by default that of its roles and bindings.
	Name   string
	Labels map[string]string
	// Existing, if set, is the user's account: it gets the rights, and none is made.
	Existing string
	// Report names a ConfigMap in the parent's home. It is a child whose data the workers fill in.
	Report string
	// Witness is the Witness of a Deletion, for an account whose own Report is made only during the deletion.
	Witness string

	// Role, if set, is another name for the Role in the parent's home. That Role allows writing the report, and Rules.
	Role  string
	Rules []rbacv1.PolicyRule
	// Grants are further rights that the account always has.
	Grants []Grant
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
func (a Account) ServiceAccount() string { return cmp.Or(a.Existing, a.Name) }

// Children returns the account, its roles and bindings, and the report.
func (a Account) Children(r *composite.Request) []composite.Object {
	var children []composite.Object
	if a.Existing == "" {
		children = append(children, &corev1.ServiceAccount{ObjectMeta: composite.Meta(r.Home(), a.Name, a.Labels)})
	}
	home := Grant{Name: a.Role, Namespace: r.Home(), Rules: append(slices.Clone(a.Rules), rbac.Rule("", "configmaps", "get patch", a.Report))}
	if a.Witness != "" {
		home.Rules = append(home.Rules, rbac.Rule("", "configmaps", "get", a.Witness))
	}
	if !r.Kind().Cluster {
		home.Rules = append(home.Rules, ReadParent(r))
	}
	children = append(children, a.grants(r, append([]Grant{home}, a.Grants...))...)
	// It has no data, so what the workers add is left alone.
	return append(children, &corev1.ConfigMap{ObjectMeta: composite.Meta(r.Home(), a.Report, a.Labels)})
}

func (a Account) binding(grant Grant) Binding {
	return Binding{Namespace: grant.Namespace, Name: cmp.Or(grant.Name, a.Name)}
}

func (a Account) grants(r *composite.Request, grants []Grant) []composite.Object {
	var children []composite.Object
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: r.Home(), Name: a.ServiceAccount()}}
	for _, grant := range grants {
		name := a.binding(grant).Name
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

// grants are the roles and bindings of a run, labelled so that Expired finds them.
func (t Task) grants(r *composite.Request) []composite.Object {
	account := t.Template.Account
	account.Labels = pod.Merge(account.Labels, map[string]string{WhileRunningLabel: t.Name})
	return account.grants(r, t.runGrants(r))
}

// Expired returns the rights of runs that are over, and when the next run times out. It needs
// no spec, so they also go while the spec is refused or their stage is held back.
func Expired(r *composite.Request) (expired []*composite.Observed, next time.Time) {
	for _, grant := range r.Children(composite.ClusterRoleBindings, composite.ClusterRoles, composite.RoleBindings, composite.Roles) {
		task := grant.Label(WhileRunningLabel)
		if task == "" {
			continue
		}
		switch until := runsUntil(r, task); {
		case !until.After(r.Now):
			expired = append(expired, grant)
		case next.IsZero() || until.Before(next):
			next = until
		}
	}
	return expired, next
}

// runsUntil is when the last unfinished Job of a task is overdue, or zero if there is none.
func runsUntil(r *composite.Request, task string) (until time.Time) {
	var anyWorker Template
	for _, job := range Jobs(r, task) {
		if anyWorker.Inspect(job).Result == v1alpha1.RunRunning {
			until = later(until, anyWorker.OverdueAt(job))
		}
	}
	return until
}
