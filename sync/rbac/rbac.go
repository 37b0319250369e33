// Package rbac writes RBAC rules in one line each.
package rbac

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Rule allows verbs on resources, or only on those with certain names. Resources and verbs are
// separated by spaces. Groups are separated by commas, since the core group is the empty word.
func Rule(groups, resources, verbs string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups:     strings.Split(groups, ","),
		Resources:     strings.Fields(resources),
		Verbs:         strings.Fields(verbs),
		ResourceNames: names,
	}
}
