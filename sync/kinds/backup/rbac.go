package backup

import rbacv1 "k8s.io/api/rbac/v1"

// Settings are the ConfigMaps that `argocd admin export` writes, in its order.
var Settings = []string{"argocd-cm", "argocd-rbac-cm", "argocd-ssh-known-hosts-cm", "argocd-tls-certs-cm"}

// ExtraSettings are the ConfigMaps that it forgets.
var ExtraSettings = []string{"argocd-cmd-params-cm", "argocd-gpg-keys-cm", "argocd-notifications-cm"}

// sharedAccount is the ServiceAccount that every restore of a namespace may act as, so that
// rights in other namespaces are granted once. It does not have to exist.
const sharedAccount = "davit-restore"

func coreRule(resource string, names []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: names, Verbs: verbs}
}

func argoRule(verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{"argoproj.io"}, Resources: []string{"applications", "applicationsets", "appprojects"}, Verbs: verbs}
}

func exportRules(namespace string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		// A Role can grant its own namespace, whose UID is half of a backup's origin.
		coreRule("namespaces", []string{namespace}, "get"),
		coreRule("configmaps", nil, "get", "list"),
		coreRule("secrets", nil, "list"),
		argoRule("list"),
	}
}

func claimRules(claim string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		coreRule("persistentvolumeclaims", []string{claim}, "get"),
		coreRule("persistentvolumeclaims", nil, "create"),
	}
}

func keyRules(secret string, create bool) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{coreRule("secrets", []string{secret}, "get", "update")}
	if create {
		rules = append(rules, coreRule("secrets", nil, "create"))
	}
	return rules
}

// RestoreVerbs are what a restore does to Secrets and to Argo CD's own kinds.
func RestoreVerbs(prune bool) []string {
	verbs := []string{"get", "list", "create", "update"}
	if prune {
		verbs = append(verbs, "delete")
	}
	return verbs
}

func restoreRules(prune bool) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		coreRule("serviceaccounts", []string{sharedAccount}, "impersonate"),
		coreRule("configmaps", nil, "get", "create", "update"),
		coreRule("secrets", nil, RestoreVerbs(prune)...),
		argoRule(RestoreVerbs(prune)...),
	}
}
