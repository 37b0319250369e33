package operator

import (
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

func (in install) finalize() composite.Plan {
	switch in.r.Cascade() {
	case composite.CascadeOrphan:
		return in.plan("The operator is left running.")
	case composite.CascadeUnknown:
		retained := "Custom resources and CRDs are retained"
		if in.isRelease() {
			retained = "The whole release is retained"
		}
		return in.plan(retained + ": the resource was deleted while davit or Metacontroller was down, so davit cannot tell whether --cascade=orphan was used.")
	}
	if in.r.InForeground() {
		return in.plan("", composite.Stage{
			Name:    string(v1alpha1.OperatorStageDeletingDeployment),
			Outcome: composite.Waiting(v1alpha1.ReasonDeleting, "Waiting for the foreground deletion of the children."),
		})
	}
	if in.isRelease() {
		return in.plan("The operator is removed.", slices.Concat(
			named(v1alpha1.OperatorStageRelease, in.releaseTask(nil).Stage(in.r, &in.status.Install, task.Want{Mode: task.Pause})),
			named(v1alpha1.OperatorStageDependents, in.dependentsStage()),
			named(v1alpha1.OperatorStageDeletingCustomResources, in.customResourcesStage()),
			named(v1alpha1.OperatorStageDeletingRelease, in.taskOf(in.deleteRelease()).Stage(in.r, &in.status.Uninstall.Release, task.Want{})),
			named(v1alpha1.OperatorStageDeletingCRDs, in.deleteCRDsStage()),
		)...)
	}
	return in.plan("The operator is removed.", slices.Concat(
		named(v1alpha1.OperatorStageCRDs, crds.Halt(in.r)),
		named(v1alpha1.OperatorStageDependents, in.dependentsStage()),
		named(v1alpha1.OperatorStageDeletingCustomResources, in.customResourcesStage()),
		named(v1alpha1.OperatorStageDeletingDeployment, in.podsStage(), in.remove(composite.Deployments)),
		named(v1alpha1.OperatorStageDeletingBindings, in.remove(composite.ClusterRoleBindings, composite.RoleBindings)),
		named(v1alpha1.OperatorStageDeletingRoles, in.remove(composite.ClusterRoles, composite.Roles)),
		named(v1alpha1.OperatorStageDeletingServiceAccount, in.remove(composite.ServiceAccounts)),
		named(v1alpha1.OperatorStageDeletingCRDs, in.deleteCRDsStage()),
	)...)
}

func named(name v1alpha1.OperatorStage, stages ...composite.Stage) []composite.Stage {
	for i := range stages {
		stages[i].Name = string(name)
	}
	return stages
}

// remove deletes the operator's children of some kinds, and leaves the workers'.
// What a tenant has labelled in another namespace is not waited for: it could carry a finalizer.
func (in install) remove(resources ...composite.Resource) composite.Stage {
	return composite.Remove("", slices.DeleteFunc(in.r.Children(resources...), func(child *composite.Observed) bool {
		return child.Label(componentLabel) == workerComponent || child.Namespace != "" && child.Namespace != in.namespace
	})...)
}

// customResourcesStage deletes the custom resources, and until then keeps the operator running.
func (in install) customResourcesStage() composite.Stage {
	step, record := in.deleteCustomResources(), &in.status.Uninstall.CustomResources
	if in.spec.Uninstall.CustomResources != v1alpha1.Delete || len(step.input.CRDs) == 0 {
		return in.taskOf(step).Stage(in.r, record, task.Want{Mode: task.Cancel})
	}
	if in.isRelease() {
		step.input.Unserved = !in.releaseServes()
		return in.taskOf(step).Stage(in.r, record, task.Want{})
	}
	operator, serves := in.serving()
	step.input.Unserved = !serves
	stage := in.taskOf(step).Stage(in.r, record, task.Want{})
	if stage.Outcome.Done() {
		return stage
	}
	if starting := in.starting(); serves && *record == nil && !starting.Done() {
		return composite.Stage{Children: operator, Outcome: starting, Gate: true}
	}
	// In one stage, since an operator that never becomes ready must not hold the Job back.
	stage.Children = append(stage.Children, operator...)
	return stage
}

// serving returns the children that keep the operator running or bring it back,
// and whether there is an operator to wait for.
func (in install) serving() (children []composite.Object, serves bool) {
	switch {
	case !in.wasDeployed() || !in.hasNamespace():
		return nil, false
	case in.validate() != nil || slices.ContainsFunc(in.fixed(), in.taken):
		return nil, in.live != nil
	case in.crdStage(new(in.status.Install)).Outcome.Done():
		return append(in.makeRights(), in.makeDeployment(in.image())), true
	}
	// The CRDs of this spec are not through, so what runs stays as it is.
	return slices.DeleteFunc(append(in.makeRights(), in.makeDeployment(in.status.Image)), func(child composite.Object) bool {
		return in.r.ChildOf(child) != nil
	}), true
}

func (in install) taken(name fixedName) bool {
	return in.r.Taken(name.resource, name.namespace, name.name)
}

// starting gives an operator that was brought back some time to become ready.
func (in install) starting() composite.Outcome {
	waiting := composite.Waiting(v1alpha1.ReasonDeleting, "Starting the operator again, so that it can handle the finalizers of its custom resources.")
	if in.live == nil {
		return waiting
	}
	deadline := in.live.CreationTimestamp.Add(composite.StartGrace)
	if in.live.Status.AvailableReplicas > 0 || in.live.CreationTimestamp.Before(in.r.Parent.GetDeletionTimestamp()) || !in.r.Now.Before(deadline) {
		return composite.Outcome{}
	}
	return waiting.Until(deadline)
}

// podsStage deletes the Deployment and waits for its pods. Metacontroller deletes
// in the background and shows no pods, so it takes a Job to see them go.
func (in install) podsStage() composite.Stage {
	step, record := in.awaitPods(), &in.status.Uninstall.Pods
	begun := *record != nil || len(task.Jobs(in.r, step.task)) > 0
	if !in.hasNamespace() || in.live == nil && !begun {
		return in.taskOf(step).Stage(in.r, record, task.Want{Mode: task.Cancel})
	}
	stage := in.taskOf(step).Stage(in.r, record, task.Want{})
	// The Job comes first: it confirms the deletion, and afterwards it is the only sign that there were pods.
	if begun && UninstallWorker.Read(in.r, in.uninstallAccount().Report).Confirmed {
		stage.Drop = append(stage.Drop, in.r.Children(composite.Deployments)...)
	}
	return stage
}

func (in install) deleteCRDsStage() composite.Stage {
	step, record := in.deleteCRDs(), &in.status.Uninstall.CRDs
	if in.spec.Uninstall.CRDs != v1alpha1.Delete || len(step.input.CRDs) == 0 {
		return in.taskOf(step).Stage(in.r, record, task.Want{Mode: task.Cancel})
	}
	return in.taskOf(step).Stage(in.r, record, task.Want{})
}
