package rollouts

import (
	"errors"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

var (
	managers        = composite.Namespaced("RolloutManager", "rolloutmanagers")
	clusterManagers = composite.ClusterScoped("ClusterRolloutManager", "clusterrolloutmanagers")

	sharedChildren = []composite.Resource{
		composite.ServiceAccounts, composite.Services, composite.Deployments,
		composite.ConfigMaps, composite.NetworkPolicies, composite.PodDisruptionBudgets,
	}
)

// Controllers serve RolloutManager and ClusterRolloutManager.
func Controllers() []*composite.Controller {
	return []*composite.Controller{managerController(), clusterManagerController()}
}

func managerController() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.RolloutManager]{
		Parent:       managers,
		Children:     slices.Concat(sharedChildren, []composite.Resource{composite.Roles, composite.RoleBindings, composite.Jobs}),
		RelatedKinds: []composite.Resource{managers, clusterManagers, composite.ClusterRoles},
		Status:       func(m *v1alpha1.RolloutManager) composite.Status { return &m.Status },
		Related:      managerRelated,
		Sync: func(r *composite.Request, m *v1alpha1.RolloutManager) composite.Plan {
			image := imageOf(&m.Spec, r.Settings, m.Status.Image, liveImage(r, m.Namespace))
			plan := managerPlan(r, m, image)
			plan.Conclude = conclude(&m.Status, image)
			return plan
		},
	})
}

// managerRelated asks for little, since every rule of every manager is matched against every event.
// The admission guard keeps the other children's names from being taken.
func managerRelated(m *v1alpha1.RolloutManager, _ *pod.Settings) []composite.Rule {
	return []composite.Rule{
		composite.Deployments.Named(m.Namespace, controllerName),
		managers.Named(m.Namespace),
		clusterManagers.Named(""),
		composite.ClusterRoles.Named("", voucher),
	}
}

func managerPlan(r *composite.Request, m *v1alpha1.RolloutManager, image string) composite.Plan {
	in, invalid := newInstallation(r, &m.Spec, m.Namespace, image, false)
	if scoped := m.Spec.NamespaceScoped; scoped != nil && !*scoped {
		invalid = errors.New("spec.namespaceScoped: a RolloutManager serves its own namespace; for the whole cluster, create a ClusterRolloutManager named cluster")
	}
	older, release := olderSibling(r, m)
	runs := r.Child(composite.Deployments, m.Namespace, controllerName) != nil
	for _, clusterManager := range r.AllRelated(clusterManagers) {
		// A restore, or one apply, creates both in the same second.
		tie := m.CreationTimestamp.Time.Equal(clusterManager.Created())
		refused := !runs && (invalid != nil || older != nil || tie)
		m.Status.GivesWay = refused || !comesFirst(m.CreationTimestamp.Time, m.Status, clusterManager.Created())
		if m.Status.GivesWay {
			older, release = clusterManager, runs || release
		}
	}
	switch {
	case release && (invalid == nil || runs):
		return composite.Plan{Stages: []composite.Stage{{Name: "controller", Outcome: yield(older.String())}}}
	case invalid != nil:
		return composite.Invalid(invalid)
	case older != nil:
		return refuse(yield(older.String()))
	}
	return composite.Plan{
		Stages: append([]composite.Stage{in.stage(r)}, in.checkStages(r, &m.Status.CRDCheck)...),
		Ready:  "Argo Rollouts runs for namespace " + m.Namespace + ".",
	}
}

func refuse(outcome composite.Outcome) composite.Plan {
	return composite.Refuse(outcome.Reason, "%s", outcome.Message)
}
