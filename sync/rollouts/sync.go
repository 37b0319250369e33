// Package rollouts decides what runs the Argo Rollouts controller. Like all of
// sync, it does no I/O.
package rollouts

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

const (
	name         = "argo-rollouts"
	metricsName  = "argo-rollouts-metrics"
	defaultImage = "quay.io/argoproj/argo-rollouts:v1.9.1"
)

// Controllers serve the kinds that run Argo Rollouts.
func Controllers() []*composite.Controller {
	return []*composite.Controller{composite.New(composite.Definition[*v1alpha1.RolloutManager]{
		Parent:   composite.Namespaced("RolloutManager", "rolloutmanagers"),
		Children: []composite.Resource{composite.ServiceAccounts, composite.Roles, composite.RoleBindings, composite.Services, composite.Deployments},
		Status:   func(m *v1alpha1.RolloutManager) composite.Status { return &m.Status },
		Related:  related,
		Sync:     sync,
	})}
}

// related shows whether someone else holds one of the children's fixed names.
func related(m *v1alpha1.RolloutManager, _ *pod.Settings) []composite.Rule {
	return []composite.Rule{
		composite.Deployments.Named(m.Namespace, name),
		composite.ServiceAccounts.Named(m.Namespace, name),
		composite.Roles.Named(m.Namespace, name),
		composite.RoleBindings.Named(m.Namespace, name),
		composite.Services.Named(m.Namespace, metricsName),
	}
}

func sync(r *composite.Request, m *v1alpha1.RolloutManager) composite.Plan {
	plan := stages(r, m)
	plan.Conclude = func(verdict composite.Verdict) {
		m.Status.Phase = map[composite.State]string{
			composite.IsDone: "Available", composite.IsWaiting: "Pending", composite.IsStalled: "Failure",
		}[verdict.State]
	}
	return plan
}

func stages(r *composite.Request, m *v1alpha1.RolloutManager) composite.Plan {
	spec, path := m.Spec, field.NewPath("spec")
	args, argErrs := arguments(spec.ExtraCommandArgs, path.Child("extraCommandArgs"))
	if err := pod.Error(
		argErrs,
		pod.Validate(spec.Pod),
		pod.ValidateEnv(spec.Env, path.Child("env")),
		pod.ValidatePlacement(spec.NodePlacement.NodeSelector, spec.NodePlacement.Tolerations, path.Child("nodePlacement")),
	); err != nil {
		return composite.Invalid(err)
	}
	m.Status.Image = pod.Image(spec.Image, spec.Version, cmp.Or(r.Settings.RolloutsImage, r.Settings.Mirrored(defaultImage)))

	// One stage, since each further one costs a sync: the pod waits for its account by itself.
	return composite.Plan{
		Stages: []composite.Stage{{
			Name:     "controller",
			Children: append(account(r, spec).Children(r), service(m.Namespace), deployment(r, spec, m.Status.Image, args)),
		}},
		Ready: "Argo Rollouts runs for namespace " + m.Namespace + ".",
	}
}
