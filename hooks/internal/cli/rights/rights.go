// Package rights derives RBAC rules from the list of kinds, for the generated roles
// and for doctor. It does no I/O.
package rights

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/composite"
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

	for _, kind := range kinds {
		g.add(group(kind.Parent), kind.Parent.Plural, read, []string{"update"})
		g.add(group(kind.Parent), kind.Parent.Plural+"/status", []string{"update"})
		// An owner reference that blocks deletion needs this, where OwnerReferencesPermissionEnforcement is on.
		g.add(group(kind.Parent), kind.Parent.Plural+"/finalizers", []string{"update"})
		for _, related := range kind.RelatedKinds {
			g.add(group(related), related.Plural, read)
		}
		for _, child := range kind.Children {
			g.add(group(child), child.Plural, read, write)
			switch child {
			case composite.Roles, composite.ClusterRoles:
				// The roles that it creates hold rights that it does not.
				g.add(group(child), child.Plural, []string{"escalate", "bind"})
			case composite.ClusterRoleBindings:
				g.add(group(child), composite.ClusterRoles.Plural, []string{"bind"})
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
		viewer.add(group(kind.Parent), kind.Parent.Plural, read)
		writer := administrator
		if kind.Parent.Kind == "Bucket" {
			writer = editor
		}
		writer.add(group(kind.Parent), kind.Parent.Plural, write, []string{"deletecollection"})
	}
	return viewer.rules(), editor.rules(), administrator.rules()
}

func group(kind composite.Resource) string {
	if group, _, found := strings.Cut(kind.APIVersion, "/"); found {
		return group
	}
	return ""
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
