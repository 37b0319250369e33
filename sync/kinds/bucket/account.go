package bucket

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

func reportName(b *v1alpha1.Bucket) string { return composite.Name(b.Name, "bucket-report") }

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

// account is the one that all workers of the Bucket run as.
func account(b *v1alpha1.Bucket) task.Account {
	// The namespace's UID tells this cluster from another that has the same names.
	rules := []rbacv1.PolicyRule{rbac.Rule("", "namespaces", "get", b.Namespace)}
	if spare := spare(b); spare != nil {
		// With server-side apply, RBAC can limit create by name.
		rules = append(rules, rbac.Rule("", "secrets", "get create patch delete", spare.Secret))
	}
	if input := clusterInput(b); input != nil {
		names := input.Removed
		for _, application := range input.Access {
			names = append(names, application.Secret)
		}
		// Each Secret's receipt is a ConfigMap of the same name. RBAC cannot limit create by name.
		rules = append(rules,
			rbac.Rule("", "configmaps secrets", "get update delete", names...),
			rbac.Rule("", "configmaps secrets", "create"))
	}
	return task.Account{
		Name:     composite.Name(b.Name, "bucket-worker"),
		Existing: b.Spec.Pod.ServiceAccountName,
		Report:   reportName(b),
		Rules:    rules,
	}
}
