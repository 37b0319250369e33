package bootstrap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// clashingInstance is the name of an ArgoCD resource whose workloads have the names of davit's.
const clashingInstance = "argocd"

// handOverOutcome is done when no hand-over is under way, or it has ended with one Argo CD that runs.
func (b *bootstrap) handOverOutcome() composite.Outcome {
	if b.phase == withOperator {
		return b.operatorOutcome()
	}
	if !b.gitSync.Done() {
		return b.gitSync
	}
	isController := func(workload *composite.Observed) bool {
		return workload.Name == string(controller) || controller.runsAs(workload)
	}
	if b.given[b.controllerPart()] && !slices.ContainsFunc(b.AllRelated(composite.StatefulSets, composite.Deployments), isController) {
		return composite.Waiting(v1alpha1.ReasonHandingOver,
			"Git has taken over, but namespace %s has no application controller. Apply Argo CD's manifests from Git by hand.", b.spec.Namespace)
	}
	return b.available(b.gitWorkloads(), "Git has taken over.")
}

// twin returns a workload that Git runs beside one of davit's, under another name, or nil. It counts only while it
// is ready, since davit's must be there to sync the fix otherwise.
func (b *bootstrap) twin(c component) *composite.Observed {
	p := b.setControllerPart()
	if c == controller {
		p = b.controllerPart()
	}
	for _, other := range b.AllRelated(composite.StatefulSets, composite.Deployments) {
		var status struct {
			ReadyReplicas int32 `json:"readyReplicas"`
		}
		other.DecodeStatus(&status)
		samePart := other.Kind() == p.Kind && other.Name == p.name
		if !samePart && c.runsAs(other) && tracked(other) && status.ReadyReplicas > 0 {
			return other
		}
	}
	return nil
}

// mayRun tells whether davit's application or ApplicationSet controller is to run. Two would work on the same objects.
func (b *bootstrap) mayRun(c component) bool { return !b.spec.Suspend && b.twin(c) == nil }

// handedOverTo takes the handOverOutcome. It does not change back when the successor's pods are merely unready.
func (b *bootstrap) handedOverTo(progress composite.Outcome) v1alpha1.Successor {
	successor := map[phase]v1alpha1.Successor{withGit: v1alpha1.SuccessorGit, withOperator: v1alpha1.SuccessorOperator}[b.phase]
	if !b.handOverDue() && (b.status.HandedOverTo == successor || progress.Done()) {
		return successor
	}
	return ""
}

func (b *bootstrap) available(workloads []*composite.Observed, note string) composite.Outcome {
	for _, workload := range workloads {
		if outcome := b.Rollout(workload, ""); !outcome.Done() {
			outcome.Reason, outcome.Message = v1alpha1.ReasonHandingOver, note+" "+outcome.Message
			return outcome
		}
	}
	return composite.Outcome{}
}

// gitWorkloads returns those of davit's workloads that Git has applied.
func (b *bootstrap) gitWorkloads() []*composite.Observed {
	var workloads []*composite.Observed
	for _, p := range b.parts {
		if live := b.Related(p.Resource, p.namespace, p.name); live != nil && p.workload() && b.given[p] {
			workloads = append(workloads, live)
		}
	}
	return workloads
}

// gitApplication names the Application that applied them. It is "" under label tracking, and for
// an Application in another namespace, which the watch may not read.
func (b *bootstrap) gitApplication() string {
	if b.phase == withOperator {
		return ""
	}
	for _, workload := range b.gitWorkloads() {
		if name, _, found := strings.Cut(workload.Annotation(TrackingAnnotation), ":"); found && !strings.Contains(name, "_") {
			return name
		}
	}
	return ""
}

// gitOutcome is done once that Application has been synced: Argo CD applies what it can, so
// the workloads can be Git's while a CRD is refused.
func (b *bootstrap) gitOutcome() composite.Outcome {
	name, seen := b.gitApplication(), b.record.Takeover
	known := seen.Application == name
	switch {
	case name == "" || seen.Complete:
		return composite.Outcome{}
	case known && b.layout.inGit && b.layout.release != "" && mayPass(seen.State.Error):
		return composite.Waiting(v1alpha1.ReasonHandingOver,
			"davit gives its workloads the chart's selectors. Waiting for Application %s to be synced again; if it is not automated, sync it yourself. "+
				"Argo CD said: %s", name, seen.State.Error)
	case known && seen.State.Sync == "OutOfSync" && seen.State.Error != "":
		advice := "Fix it in Git, and sync it again."
		if strings.Contains(seen.State.Error, TooLarge) {
			advice = "Add ServerSideApply=true to its syncOptions, and sync it again."
		}
		return composite.Stalled(v1alpha1.ReasonHandOverIncomplete,
			"Git has taken over only a part of Argo CD, since Application %s fails. %s Argo CD says: %s", name, advice, seen.State.Error)
	case b.phase == withDavit || known && !seen.State.Exists || !known && b.status.HandedOverTo != "":
		return composite.Outcome{}
	}
	return composite.Waiting(v1alpha1.ReasonHandingOver,
		"Git has taken over Argo CD's workloads. Waiting for Application %s to be synced. %s", name, seen.State.Error+seen.State.Detail)
}

// mayPass tells an error of a sync that met davit's workloads before or while they were replaced.
func mayPass(message string) bool {
	return slices.ContainsFunc([]string{"spec.selector: Invalid value", "updates to statefulset spec", "already exists", "Retrying attempt"},
		func(words string) bool { return strings.Contains(message, words) })
}

// operatorWorkloads returns the workloads that the operator has made for its ArgoCD resource.
func (b *bootstrap) operatorWorkloads() []*composite.Observed {
	return slices.DeleteFunc(b.AllRelated(composite.StatefulSets, composite.Deployments), func(workload *composite.Observed) bool {
		kind, _, _ := workload.Controller()
		return kind != "ArgoCD" || workload.Terminating()
	})
}

// operatorRuns does not ask the ArgoCD resource, whose status counts davit's pods if they have the names of its own.
func (b *bootstrap) operatorRuns() composite.Outcome {
	workloads := b.operatorWorkloads()
	if !slices.ContainsFunc(workloads, controller.runsAs) {
		return composite.Waiting(v1alpha1.ReasonHandingOver,
			"Waiting for the Argo CD operator to start an application controller for ArgoCD %s. If this lasts, read the operator's log.", b.record.Operator)
	}
	return b.available(workloads, "The Argo CD operator has taken over.")
}

// leftovers returns what davit has handed over and nobody has taken.
func (b *bootstrap) leftovers() []*composite.Observed {
	var left []*composite.Observed
	for _, p := range b.parts {
		live := b.Related(p.Resource, p.namespace, p.name)
		if live == nil || !handedOver(live) || tracked(live) {
			continue
		}
		if kind, _, _ := live.Controller(); kind == "" {
			left = append(left, live)
		}
	}
	return left
}

// patchedByOperator tells a workload whose name the operator wants. It then edits that workload
// into one that cannot start, and makes its own only once that is gone. davit sets no command.
func patchedByOperator(object *composite.Observed) bool {
	if !isWorkload(object) {
		return false
	}
	containers := workloadSpec(object).Template.Spec.Containers
	return len(containers) > 0 && len(containers[0].Command) > 0
}

func (b *bootstrap) operatorOutcome() composite.Outcome {
	outcome, left := b.operatorRuns(), b.leftovers()
	switch {
	case len(left) == 0:
	case !b.record.Retire && !outcome.Done():
		outcome.Message += b.leftoversNote()
	case b.record.Retire && outcome.Done():
		return composite.Waiting(v1alpha1.ReasonHandingOver, "The operator's Argo CD is running. Removing the Argo CD that davit installed.")
	}
	return outcome
}

// leftoversNote is for a hand-over that began under the first release, which promised to delete nothing.
func (b *bootstrap) leftoversNote() string {
	if len(b.leftovers()) == 0 {
		return ""
	}
	return " davit's own Argo CD is still there. To have davit remove it when that is safe, delete this resource and create it again."
}

// retireStage deletes the leftovers once the operator's Argo CD runs, or cannot start while they are there.
func (b *bootstrap) retireStage() composite.Stage {
	left := b.leftovers()
	inTheWay := b.record.Operator == clashingInstance && slices.ContainsFunc(left, patchedByOperator)
	due := b.record.Retire && !b.handOverDue() && len(left) > 0 && (inTheWay || b.operatorRuns().Done())

	retire := b.partsTask("retire", RetireWorker)
	retire.Inputs = []any{pod.Inputs(b.spec.Pod)}
	controllerLeft := slices.ContainsFunc(left, func(object *composite.Observed) bool { return object.Kind() == composite.StatefulSets.Kind })
	var want task.Want
	switch {
	case due:
		want.Repeat = task.Because(fmt.Sprintf("Of the Argo CD that davit installed, %d objects are left.", len(left)))
	case controllerLeft:
		want.Mode = task.Pause
	default:
		// A run deletes the application controller first. From then on there is no Argo CD to protect,
		// so it is retried until it has deleted the rest and told the operator.
		want.Mode = task.RunOnRequest
	}
	return retire.Stage(b.Request, &b.status.Runs.Retire, want)
}

// takeoverStage follows the sync of the Application that takes Argo CD over, which the CronJob would see only minutes later.
func (b *bootstrap) takeoverStage(watch task.Template, in WatchInput) composite.Stage {
	follow := b.followTask("takeover", watch, in)
	follow.Inputs = []any{in.Takeover}
	var want task.Want
	if b.phase != goingToGit {
		want.Mode = task.Cancel
	}
	return follow.Stage(b.Request, &b.status.Runs.Takeover, want)
}
