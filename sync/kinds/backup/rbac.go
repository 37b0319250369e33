package backup

import (
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/rbac"
)

// Settings are the ConfigMaps that `argocd admin export` writes, in its order.
var Settings = []string{"argocd-cm", "argocd-rbac-cm", "argocd-ssh-known-hosts-cm", "argocd-tls-certs-cm"}

// ExtraSettings are the ConfigMaps that it forgets.
var ExtraSettings = []string{"argocd-cmd-params-cm", "argocd-gpg-keys-cm", "argocd-notifications-cm"}

const (
	// SharedAccount is the ServiceAccount that every export and restore of a namespace may act as, so that
	// rights in other namespaces are granted once. It does not have to exist.
	SharedAccount = "davit-restore"
	// SharedRole is the ClusterRole with those rights. It is installed with davit, and bound to nobody.
	SharedRole = "davit-backup"
)

// SharedBinding names the binding of the two for the Argo CD in a namespace.
func SharedBinding(home string) string { return SharedRole + ":" + home }

// GrantAdvice tells an administrator how to make that binding.
func GrantAdvice(home string) string {
	return fmt.Sprintf("An administrator grants the access once, for all exports and restores of this namespace: "+
		"`kubectl create clusterrolebinding %s --clusterrole=%s --serviceaccount=%s:%s`.", SharedBinding(home), SharedRole, home, SharedAccount)
}

const argoResources = "applications applicationsets appprojects"

// IdentityRule lets a worker read the UID of Argo CD's namespace, which tells one cluster's Argo CD from another's. A Role can grant its own namespace.
func IdentityRule(namespace string) rbacv1.PolicyRule {
	return rbac.Rule("", "namespaces", "get", namespace)
}

func exportRules(namespace string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		IdentityRule(namespace),
		rbac.Rule("", "serviceaccounts", "impersonate", SharedAccount),
		rbac.Rule("", "configmaps", "get list"),
		rbac.Rule("", "secrets", "list"),
		rbac.Rule("argoproj.io", argoResources, "list"),
		// Their flags can name the namespaces that Argo CD serves.
		rbac.Rule("apps", "deployments statefulsets", "list"),
	}
}

func claimRules(claim string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rbac.Rule("", "persistentvolumeclaims", "get", claim),
		rbac.Rule("", "persistentvolumeclaims", "create"),
	}
}

func keyRules(input KeyInput) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{rbac.Rule("", "secrets", "get update", input.SecretName, KeySecret(input.SecretName))}
	if input.CreateSecret || input.Storage.Backend == AWS {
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

func restoreRules(namespace string, prune bool) []rbacv1.PolicyRule {
	verbs := strings.Join(RestoreVerbs(prune), " ")
	return []rbacv1.PolicyRule{
		IdentityRule(namespace),
		rbac.Rule("", "serviceaccounts", "impersonate", SharedAccount),
		rbac.Rule("", "configmaps", "get create update"),
		rbac.Rule("", "secrets", verbs),
		rbac.Rule("argoproj.io", argoResources, verbs),
	}
}
