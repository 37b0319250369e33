// Package rights derives RBAC rules from the list of kinds, for the generated roles
// and for doctor. It does no I/O.
package rights

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/guard"
)

var (
	read  = []string{"get", "list", "watch"}
	write = []string{"create", "update", "patch", "delete"}
)

// Metacontroller returns what Metacontroller needs to serve some kinds. Each rule has one API group.
func Metacontroller(kinds []*composite.Controller) []rbacv1.PolicyRule {
	g := grants{}
	for _, own := range []string{"compositecontrollers", "decoratorcontrollers", "controllerrevisions"} {
		g.add("metacontroller.k8s.io", own, read)
	}
	g.add("apiextensions.k8s.io", "customresourcedefinitions", read)
	g.add("", "events", []string{"create", "patch"})
	g.add("", "namespaces", read)
	g.add(rbacv1.GroupName, composite.ClusterRoles.Plural, read)
	g.add(rbacv1.GroupName, composite.ClusterRoles.Plural+"/finalizers", []string{"update"})
	for _, attachment := range []composite.Resource{guard.Policies, guard.Bindings} {
		g.add(attachment.Group(), attachment.Plural, read, write)
	}

	for _, kind := range kinds {
		g.add(kind.Parent.Group(), kind.Parent.Plural, read, []string{"update"})
		g.add(kind.Parent.Group(), kind.Parent.Plural+"/status", []string{"update"})
		// An owner reference that blocks deletion needs this, where OwnerReferencesPermissionEnforcement is on.
		g.add(kind.Parent.Group(), kind.Parent.Plural+"/finalizers", []string{"update"})
		for _, related := range kind.RelatedKinds {
			g.add(related.Group(), related.Plural, read)
		}
		for _, child := range kind.Children {
			g.add(child.Group(), child.Plural, read, write)
			switch child {
			case composite.Roles, composite.ClusterRoles:
				// The roles that it creates hold rights that it does not.
				g.add(child.Group(), child.Plural, []string{"escalate", "bind"})
			case composite.ClusterRoleBindings:
				g.add(child.Group(), composite.ClusterRoles.Plural, []string{"bind"})
			}
		}
	}
	return g.rules()
}

// Aggregated returns the rules to add to Kubernetes' view, edit and admin. Only
// Bucket, which grants no right, goes to edit, and the cluster-scoped kinds to none.
func Aggregated(kinds []*composite.Controller) (view, edit, admin []rbacv1.PolicyRule) {
	viewer, editor, administrator := grants{}, grants{}, grants{}
	for _, kind := range kinds {
		if kind.Parent.Cluster {
			continue
		}
		viewer.add(kind.Parent.Group(), kind.Parent.Plural, read)
		writer := administrator
		if kind.Parent.Kind == "Bucket" {
			writer = editor
		}
		writer.add(kind.Parent.Group(), kind.Parent.Plural, write, []string{"deletecollection"})
	}
	return viewer.rules(), editor.rules(), administrator.rules()
}

// grants holds verbs by API group and resource.
type grants map[string]map[string][]string

func (g grants) add(group, resource string, verbs ...[]string) {
	if g[group] == nil {
		g[group] = map[string][]string{}
	}
	g[group][resource] = slices.Compact(slices.Sorted(slices.Values(append(slices.Concat(verbs...), g[group][resource]...))))
}

// rules joins the resources of a group that have the same verbs.
func (g grants) rules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, group := range slices.Sorted(maps.Keys(g)) {
		for _, resource := range slices.Sorted(maps.Keys(g[group])) {
			verbs := g[group][resource]
			at := slices.IndexFunc(rules, func(r rbacv1.PolicyRule) bool { return r.APIGroups[0] == group && slices.Equal(r.Verbs, verbs) })
			if at < 0 {
				at, rules = len(rules), append(rules, rbacv1.PolicyRule{APIGroups: []string{group}, Verbs: verbs})
			}
			rules[at].Resources = append(rules[at].Resources, resource)
		}
	}
	return rules
}
