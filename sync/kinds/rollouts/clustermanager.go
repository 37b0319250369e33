package rollouts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
	"github.com/davit-dev/davit/sync/upstream"
)

func clusterManagerController() *composite.Controller {
	children := crds.Children()
	for _, kind := range sharedChildren {
		if !slices.Contains(children, kind) {
			children = append(children, kind)
		}
	}
	return composite.New(composite.Definition[*v1alpha1.ClusterRolloutManager]{
		Parent:       clusterManagers,
		Children:     children,
		RelatedKinds: []composite.Resource{managers, composite.Namespaces},
		Status:       func(m *v1alpha1.ClusterRolloutManager) composite.Status { return &m.Status },
		Related:      clusterManagerRelated,
		Uses: func(m *v1alpha1.ClusterRolloutManager, o *composite.Observed) bool {
			return o.Namespace == namespaceOf(m) || blocks(o, m)
		},
		Sync: func(r *composite.Request, m *v1alpha1.ClusterRolloutManager) composite.Plan {
			image := imageOf(&m.Spec.RolloutManagerSpec, r.Settings, m.Status.Image, liveImage(r, namespaceOf(m)))
			plan := clusterManagerPlan(r, m, image)
			plan.Conclude = conclude(&m.Status.RolloutManagerStatus, image)
			return plan
		},
		Expired: task.Expired,
	})
}

func namespaceOf(m *v1alpha1.ClusterRolloutManager) string {
	return cmp.Or(m.Spec.Namespace, controllerName)
}

func clusterManagerRelated(m *v1alpha1.ClusterRolloutManager, settings *pod.Settings) []composite.Rule {
	namespace := namespaceOf(m)
	roles := []string{controllerName}
	for _, role := range userRoles {
		roles = append(roles, userRoleName(role.into))
	}
	return slices.Concat(crds.Related(m.Spec.CRDs, settings), claims(&m.Spec.RolloutManagerSpec, namespace), []composite.Rule{
		composite.ClusterRoles.Named("", roles...),
		composite.ClusterRoleBindings.Named("", controllerName),
		managers.Named(""),
		composite.Namespaces.Named("", namespace),
		crds.Accounts(settings),
	})
}

// claims asks for whatever holds the names of the controller's objects, so that status can name a conflict.
func claims(spec *v1alpha1.RolloutManagerSpec, namespace string) []composite.Rule {
	rules := []composite.Rule{
		composite.Deployments.Named(namespace, controllerName),
		composite.Services.Named(namespace, metricsName),
	}
	if spec.Pod.ServiceAccountName == "" {
		rules = append(rules, composite.ServiceAccounts.Named(namespace, controllerName))
	}
	if hasPlugins(spec.Plugins) {
		rules = append(rules, composite.ConfigMaps.Named(namespace, configName))
	}
	if wantsNetworkPolicy(spec) {
		rules = append(rules, composite.NetworkPolicies.Named(namespace, networkPolicyName))
	}
	if spec.HA.Enabled {
		rules = append(rules, composite.PodDisruptionBudgets.Named(namespace, controllerName))
	}
	return rules
}

func clusterManagerPlan(r *composite.Request, m *v1alpha1.ClusterRolloutManager, image string) composite.Plan {
	if scoped := m.Spec.NamespaceScoped; scoped != nil && *scoped {
		return composite.Invalid(errors.New("spec.namespaceScoped: a ClusterRolloutManager serves the whole cluster; for one namespace, create a RolloutManager there"))
	}
	namespace := namespaceOf(m)
	in, err := newInstallation(r, &m.Spec.RolloutManagerSpec, namespace, image, true)
	if err != nil {
		return composite.Invalid(err)
	}
	older := slices.DeleteFunc(r.AllRelated(managers), func(other *composite.Observed) bool { return !blocks(other, m) })
	switch {
	case len(older) == 1:
		return refuse(yield(older[0].String()))
	case len(older) > 1:
		return refuse(yield(fmt.Sprintf("%s (and %d more)", older[0], len(older)-1)))
	}

	prepare := crds.Needs{
		Namespace: namespace,
		Sources:   m.Spec.CRDs,
		Pod:       in.workerPod(),
		Repeat:    crds.NamespaceLost(r, namespace),
	}.WithUpstream(r, upstream.Rollouts, image, liveImage(r, namespace), m.Status.CRDs).Stage(r, &m.Status.CRDRun)
	m.Status.CRDs = crds.Statuses(r, m.Status.CRDs)
	notes := crds.ReportValidation(r, m.Status.CRDs) + crds.Note(m.Status.CRDs)

	return composite.Plan{
		Namespaces: []string{namespace},
		Stages:     []composite.Stage{prepare, in.stage(r), {Name: "leftovers", Outcome: r.AwaitAdoption(crds.Leftovers(r)...)}},
		Ready:      "Argo Rollouts runs in namespace " + namespace + " for the whole cluster." + notes,
	}
}
