package bucket

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

func reportName(b *v1alpha1.Bucket) string { return composite.Name(parentName(b), "bucket-report") }

func accountName(b *v1alpha1.Bucket) string { return composite.Name(parentName(b), "bucket-worker") }

// clusterInput is nil for a Bucket that has no keys.
func clusterInput(b *v1alpha1.Bucket) *ClusterInput {
	if !hasKeys(b) {
		return nil
	}
	input := &ClusterInput{Namespace: b.Namespace, Name: b.Name, Access: applications(b), AllowUnconfinedKeys: b.Spec.AllowUnconfinedKeys}
	for _, keys := range removedEntries(b) {
		input.Removed = append(input.Removed, secretName(b, keys.Name))
	}
	if len(input.Access) > 0 {
		input.Connection = connection(b).Data
	} else {
		input.Issued = everIssued(b)
	}
	return input
}

// account is the one that the workers which talk to the server run as.
func account(r *composite.Request, b *v1alpha1.Bucket) task.Account {
	account := task.Account{Name: accountName(b), Existing: b.Spec.Pod.ServiceAccountName, Report: reportName(b)}
	if ofClass(b) {
		account.Grants = bindingGrants(r, b)
		return account
	}
	// The namespace's UID tells this cluster from another that has the same names.
	account.Rules = []rbacv1.PolicyRule{rbac.Rule("", "namespaces", "get", b.Namespace)}
	if spare := spare(b); spare != nil {
		// With server-side apply, RBAC can limit create by name.
		account.Rules = append(account.Rules, rbac.Rule("", "secrets", "get create patch delete", spare.Secret))
	}
	account.Rules = append(account.Rules, keyRules(b)...)
	return account
}

// keyRules let a worker keep the Secrets in the Bucket's namespace.
func keyRules(b *v1alpha1.Bucket) []rbacv1.PolicyRule {
	input := clusterInput(b)
	if input == nil {
		return nil
	}
	// Each Secret's receipt is a ConfigMap of the same name. RBAC cannot limit create by name.
	return []rbacv1.PolicyRule{rbac.Rule("", "configmaps secrets", "get update delete", input.Secrets()...), rbac.Rule("", "configmaps secrets", "create")}
}
