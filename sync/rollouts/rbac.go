package rollouts

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

func account(r *composite.Request, spec v1alpha1.RolloutManagerSpec) task.Account {
	return task.Account{
		Name: name, Labels: selector, Existing: spec.Pod.ServiceAccountName,
		Grants: []task.Grant{{Namespace: r.Home(), Rules: controllerRules}},
	}
}

var controllerRules = []rbacv1.PolicyRule{
	rule("argoproj.io", "rollouts rollouts/status rollouts/finalizers", "get list watch update patch"),
	rule("argoproj.io", "analysisruns analysisruns/finalizers experiments experiments/finalizers", "get list watch create update patch delete"),
	rule("argoproj.io", "analysistemplates", "get list watch"),
	rule("apps", "replicasets", "get list watch create update patch delete"),
	rule("apps", "deployments", "get list watch update patch"),
	rule("batch", "jobs", "get list watch create update patch delete"),
	rule("", "podtemplates configmaps secrets", "get list watch"),
	rule("", "services", "get list watch create patch delete"),
	rule("", "endpoints", "get"),
	rule("", "pods", "list watch update"),
	rule("", "pods/eviction", "create"),
	rule("", "events", "create update patch"),
	rule("coordination.k8s.io", "leases", "get create update"),
	rule("networking.k8s.io", "ingresses", "get list watch create update patch"),
}

func rule(group, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
}
