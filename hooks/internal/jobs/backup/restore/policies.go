package restore

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// namespacedResources are those of Argo CD's RBAC whose objects are named project/namespace/name.
var namespacedResources = []string{"applications", "applicationsets", "logs", "exec", "*"}

// movePolicies makes the rules about Applications follow them to their new namespaces. It returns the
// namespaces that a rule may mean, and that it could not follow.
func (c *contents) movePolicies(kind *argocd.Kind, object *unstructured.Unstructured) (unfollowed []string) {
	move := func(rules []string) (moved []string) {
		for _, rule := range rules {
			more, lost := c.moveRule(rule)
			moved, unfollowed = append(moved, more...), append(unfollowed, lost...)
		}
		return moved
	}
	switch {
	case kind == argocd.AppProject:
		for _, role := range rolesOf(object) {
			if rules, _, _ := unstructured.NestedStringSlice(role, "policies"); len(rules) > 0 {
				_ = unstructured.SetNestedStringSlice(role, move(rules), "policies") // The path exists.
			}
		}
	case kind == argocd.ConfigMap && object.GetName() == bootstrap.RBACConfigMap:
		data, _ := object.Object["data"].(map[string]any)
		for entry, value := range data {
			if text, ok := value.(string); ok && strings.HasPrefix(entry, "policy.") && strings.HasSuffix(entry, ".csv") {
				data[entry] = strings.Join(move(strings.Split(text, "\n")), "\n")
			}
		}
	}
	return unfollowed
}

// moveRule reads a rule such as "p, role:dev, applications, sync, shop/team-a/*, allow".
func (c *contents) moveRule(rule string) (rules, unfollowed []string) {
	fields := strings.Split(rule, ",")
	if len(fields) < 5 || strings.TrimSpace(fields[0]) != "p" || !slices.Contains(namespacedResources, strings.TrimSpace(fields[2])) {
		return []string{rule}, nil
	}
	parts := strings.Split(strings.TrimSpace(fields[4]), "/")
	if len(parts) < 2 {
		return []string{rule}, nil
	}
	rules = []string{rule}
	for _, from := range slices.Concat(c.others, slices.Sorted(maps.Keys(c.place.mapping))) {
		to := c.place.target(from)
		means := func(namespace string) bool { return argocd.NamespaceMatches(parts[1], namespace) }
		switch {
		case to == from || to == "" || from == backup.OtherNamespaces || from == c.place.origin:
		case len(parts) == 3 && to != c.place.home && means(from) && !means(to):
			moved := slices.Clone(fields)
			moved[4] = strings.Replace(fields[4], "/"+parts[1]+"/", "/"+to+"/", 1)
			text := strings.Join(moved, ",")
			if parts[1] == from {
				return []string{text}, nil
			}
			if !slices.Contains(rules, text) {
				rules = append(rules, text)
			}
		// In Argo CD's own namespace an Application's name has only two parts, and a star also matches a slash.
		case means(from) && (!means(to) || len(parts) == 3 && to == c.place.home), !means(from) && strings.Contains(parts[1], from) && strings.ContainsAny(parts[1], `(|{.`):
			unfollowed = append(unfollowed, from)
		}
	}
	return rules, unfollowed
}
