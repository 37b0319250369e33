package task

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/rbac"
)

const (
	// AssignmentPath is where a worker finds its Assignment. It is apart from
	// the input, so that a pinned image of an earlier release passes over it.
	AssignmentPath = inputDir + "/" + assignmentFile
	// AssignmentAnnotation on the pod is the source of that file.
	AssignmentAnnotation = v1alpha1.Group + "/assignment"

	assignmentFile = "assignment.json"
)

// Assignment says whom a worker works for. Sync decides from caches, and a Job can outlive
// its parent, so the workers' frame checks this with the API server before any work begins.
type Assignment struct {
	Parent ParentRef `json:"parent"`
	// Deletion is set for a step of the parent's deletion. All other workers need a parent that is not being deleted.
	Deletion *Deletion `json:"deletion,omitempty"`
	// Bindings give the worker rights for this run alone. It deletes them when it ends,
	// since by then there may be no parent, or no davit, to do so.
	Bindings []Binding `json:"bindings,omitempty"`
}

// ParentRef identifies one of davit's resources.
type ParentRef struct {
	// Resource is the kind's plural.
	Resource  string    `json:"resource"`
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// Deletion is what a worker needs to tell a plain deletion from an orphaning one.
type Deletion struct {
	// Witness is a ConfigMap beside the worker that was a child before the deletion began. If it has no owner now, it was orphaned.
	Witness string `json:"witness"`
	// EvenIfOrphaning is the task's field.
	EvenIfOrphaning bool `json:"evenIfOrphaning,omitempty"`
}

// Binding names a RoleBinding or, with no namespace, a ClusterRoleBinding.
type Binding struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Kind is the binding's kind.
func (b Binding) Kind() composite.Resource {
	if b.Namespace == "" {
		return composite.ClusterRoleBindings
	}
	return composite.RoleBindings
}

func parentOf(r *composite.Request) ParentRef {
	return ParentRef{Resource: r.Kind().Plural, Namespace: r.Parent.GetNamespace(), Name: r.Parent.GetName(), UID: r.Parent.GetUID()}
}

// assignment takes every Job that starts during a deletion for a step of it.
func (t Task) assignment(r *composite.Request) Assignment {
	assignment := Assignment{Parent: parentOf(r)}
	if r.Parent.GetDeletionTimestamp() != nil {
		assignment.Deletion = &Deletion{Witness: cmp.Or(t.Template.Account.Witness, t.Template.Account.Report), EvenIfOrphaning: t.EvenIfOrphaning}
	}
	for _, grant := range t.runGrants(r) {
		assignment.Bindings = append(assignment.Bindings, t.Template.Account.binding(grant))
	}
	return assignment
}

// ReadParent is the right that every worker needs for the check of its Assignment.
// The frame grants it, except to the CronJob of a cluster-scoped parent.
func ReadParent(r *composite.Request) rbacv1.PolicyRule { return parentRule(r, "get") }

func parentRule(r *composite.Request, verbs string) rbacv1.PolicyRule {
	return rbac.Rule(v1alpha1.Group, r.Kind().Plural, verbs, r.Parent.GetName())
}

// runGrants are the task's WhileRunning grants, with the rights that the workers' frame needs.
func (t Task) runGrants(r *composite.Request) []Grant {
	grants := slices.Clone(t.WhileRunning)
	switch {
	case r.Parent.GetDeletionTimestamp() != nil:
		// Deleting the parent again is how a worker turns its deletion into an orphaning one.
		grants = t.withRule(grants, r.Parent.GetNamespace(), parentRule(r, "get delete"))
	case r.Kind().Cluster:
		grants = t.withRule(grants, "", ReadParent(r))
	}
	for i, grant := range grants {
		binding := t.Template.Account.binding(grant)
		grants[i].Rules = append(slices.Clone(grant.Rules), rbac.Rule(rbacv1.GroupName, binding.Kind().Plural, "delete", binding.Name))
	}
	return grants
}

// withRule adds a rule to the grant for a namespace, or in a new grant if there is none.
func (t Task) withRule(grants []Grant, namespace string, rule rbacv1.PolicyRule) []Grant {
	i := slices.IndexFunc(grants, func(grant Grant) bool { return grant.Namespace == namespace })
	if i < 0 {
		return append(grants, Grant{Name: composite.Name(t.Template.Account.Name, t.Name), Namespace: namespace, Rules: []rbacv1.PolicyRule{rule}})
	}
	grants[i].Rules = append(slices.Clone(grants[i].Rules), rule)
	return grants
}
