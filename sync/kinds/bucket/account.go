package bucket

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// needsToken tells whether the worker has Secrets to write, or a name to report, which an exit code cannot carry.
func needsToken(b *v1alpha1.Bucket) bool { return hasKeys(b) || ownerUnnamed(b) }

func reportName(b *v1alpha1.Bucket) string { return composite.Name(b.Name, "bucket-report") }

// clusterInput is nil for a worker that needs no token.
func clusterInput(b *v1alpha1.Bucket) *ClusterInput {
	if !needsToken(b) {
		return nil
	}
	input := &ClusterInput{Namespace: b.Namespace, Name: b.Name, Access: applications(b)}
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

// account is empty for a worker that needs no token.
func account(b *v1alpha1.Bucket) task.Account {
	input := clusterInput(b)
	if input == nil {
		return task.Account{}
	}
	names := input.Removed
	for _, application := range input.Access {
		names = append(names, application.Secret)
	}
	var rules []rbacv1.PolicyRule
	if len(names) > 0 {
		// Each Secret's receipt is a ConfigMap of the same name. RBAC cannot limit create by name.
		kinds := []string{"configmaps", "secrets"}
		rules = append(rules,
			rbacv1.PolicyRule{APIGroups: []string{""}, Resources: kinds, ResourceNames: names, Verbs: []string{"get", "update", "delete"}},
			rbacv1.PolicyRule{APIGroups: []string{""}, Resources: kinds, Verbs: []string{"create"}})
	}
	return task.Account{
		Name:     composite.Name(b.Name, "bucket-worker"),
		Existing: b.Spec.Pod.ServiceAccountName,
		Report:   reportName(b),
		Rules:    rules,
	}
}

// accountStage gives the worker its account and its report, and takes them away once it needs no token.
func accountStage(r *composite.Request, b *v1alpha1.Bucket) composite.Stage {
	stage := composite.Stage{Name: "account"}
	if needsToken(b) {
		stage.Children = account(b).Children(r)
		return stage
	}
	stage.Drop = r.Children(composite.RoleBindings, composite.Roles, composite.ServiceAccounts)
	if observed := r.Child(composite.ConfigMaps, b.Namespace, reportName(b)); observed != nil {
		stage.Drop = append(stage.Drop, observed)
	}
	return stage
}
