package backup

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/rbac"
)

// Settings are the ConfigMaps that `argocd admin export` writes, in its order.
var Settings = []string{"argocd-cm", "argocd-rbac-cm", "argocd-ssh-known-hosts-cm", "argocd-tls-certs-cm"}

// ExtraSettings are the ConfigMaps that it forgets.
var ExtraSettings = []string{"argocd-cmd-params-cm", "argocd-gpg-keys-cm", "argocd-notifications-cm"}

// sharedAccount is the ServiceAccount that every restore of a namespace may act as, so that
// rights in other namespaces are granted once. It does not have to exist.
const sharedAccount = "davit-restore"

const argoResources = "applications applicationsets appprojects"

func exportRules(namespace string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		// A Role can grant its own namespace, whose UID is half of a backup's origin.
		rbac.Rule("", "namespaces", "get", namespace),
		rbac.Rule("", "configmaps", "get list"),
		rbac.Rule("", "secrets", "list"),
		rbac.Rule("argoproj.io", argoResources, "list"),
	}
}

func claimRules(claim string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rbac.Rule("", "persistentvolumeclaims", "get", claim),
		rbac.Rule("", "persistentvolumeclaims", "create"),
	}
}

func keyRules(secret string, create bool) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{rbac.Rule("", "secrets", "get update", secret)}
	if create {
		rules = append(rules, rbac.Rule("", "secrets", "create"))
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
	verbs := strings.Join(RestoreVerbs(prune), " ")
	return []rbacv1.PolicyRule{
		rbac.Rule("", "serviceaccounts", "impersonate", sharedAccount),
		rbac.Rule("", "configmaps", "get create update"),
		rbac.Rule("", "secrets", verbs),
		rbac.Rule("argoproj.io", argoResources, verbs),
	}
}
