package crds

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/rbac"
)

// ReadUsers is the right to tell whether the users of a CRD are live. A resource of any cluster-scoped kind can be one.
func ReadUsers() rbacv1.PolicyRule {
	return rbac.Rule(v1alpha1.Group, "*", "get")
}

// clusterRules are the cluster-wide rights that the worker needs for this input.
func (in Input) clusterRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if len(in.Sources) > 0 || in.Download != nil {
		rules = append(rules, ReadUsers(),
			rbac.Rule("apiextensions.k8s.io", "customresourcedefinitions", "get create update"))
	}
	if in.Namespace != "" {
		rules = append(rules,
			rbac.Rule("", "namespaces", "get", in.Namespace),
			rbac.Rule("", "namespaces", "create"))
	}
	// A Role cannot serve here: the claims' namespace may not exist yet.
	for _, claim := range in.Claims {
		rules = append(rules, rbac.Rule(claim.Group, claim.Resource, "get", claim.Name))
	}
	return rules
}

// listRules let a run see which fields the objects of the CRDs that it may change use.
func (last Report) listRules() []rbacv1.PolicyRule {
	names := slices.Clone(last.Narrowed)
	for _, crd := range last.CRDs {
		if crd.Origin != v1alpha1.CRDForeign {
			names = append(names, crd.Name)
		}
	}
	var rules []rbacv1.PolicyRule
	for _, name := range names {
		if plural, group, _ := strings.Cut(name, "."); strings.Contains(group, ".") {
			rules = append(rules, rbac.Rule(group, plural, "list"))
		}
	}
	return rules
}

// rules are the rights that the worker needs in davit's namespace to read its sources.
func (in Input) rules() []rbacv1.PolicyRule {
	var names []string
	for _, source := range in.Sources {
		if source.ConfigMap != nil {
			names = append(names, source.ConfigMap.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []rbacv1.PolicyRule{rbac.Rule("", "configmaps", "get", names...)}
}
