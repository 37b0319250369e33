package operator

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// dependenciesStage holds a new spec back until all of dependsOn are Ready. After that it
// holds nothing, so that a dependency's trouble stops no repair of this operator.
func (in install) dependenciesStage() composite.Stage {
	stage := composite.Stage{Name: string(v1alpha1.OperatorStageDependencies), Gate: true}
	name, generation := in.r.Parent.GetName(), in.r.Parent.GetGeneration()
	if len(in.spec.DependsOn) == 0 || in.status.DependenciesReadyAt == generation {
		return stage
	}
	if cycle := in.pathTo(name, name, map[string]bool{}); cycle != nil {
		stage.Outcome = composite.Stalled(v1alpha1.ReasonDependencyCycle,
			"spec.dependsOn forms a cycle: %s. Remove one of these dependencies.", strings.Join(cycle, " → "))
		return stage
	}
	for _, dependency := range in.spec.DependsOn {
		if problem := in.unready(dependency); problem != "" {
			stage.Outcome = composite.Waiting(v1alpha1.ReasonDependencyNotReady,
				"Waiting for OperatorInstall %s, which %s. Look with: kubectl get operatorinstalls.davit.dev", dependency, problem)
			return stage
		}
	}
	in.status.DependenciesReadyAt = generation
	return stage
}

// unready completes a sentence about another install, or is empty if that is Ready.
func (in install) unready(name string) string {
	observed := in.r.Related(installs, "", name)
	switch {
	case observed == nil:
		return "does not exist"
	case observed.Terminating():
		return "is being deleted"
	}
	var other struct {
		metav1.ObjectMeta `json:"metadata"`
		Status            v1alpha1.Status `json:"status"`
	}
	observed.Decode(&other)
	ready := meta.FindStatusCondition(other.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status != metav1.ConditionTrue || ready.ObservedGeneration != other.Generation {
		return "is not Ready"
	}
	return ""
}

// dependentsStage holds the deletion while other installs depend on this one. Those of a cycle would wait for each other, and do not count.
func (in install) dependentsStage() composite.Stage {
	name := in.r.Parent.GetName()
	var staying, leaving []string
	for _, other := range in.r.AllRelated(installs) {
		switch {
		case !slices.Contains(in.dependenciesOf(other.Name), name) || in.pathTo(name, other.Name, map[string]bool{}) != nil:
		case other.Terminating():
			leaving = append(leaving, other.Name)
		default:
			staying = append(staying, other.Name)
		}
	}
	stage := composite.Stage{Gate: true}
	switch {
	case len(staying) > 0:
		stage.Outcome = composite.Stalled(v1alpha1.ReasonDependentsRemain,
			"The operator stays while these OperatorInstalls depend on it: %s. Delete them, or remove %s from their spec.dependsOn.",
			strings.Join(staying, ", "), name)
	case len(leaving) > 0:
		stage.Outcome = composite.Waiting(v1alpha1.ReasonDependentsRemain,
			"Waiting for the deletion of the OperatorInstalls that depend on this one: %s.", strings.Join(leaving, ", "))
	}
	return stage
}

// pathTo returns a chain of at least one dependency from one install to another, or nil.
func (in install) pathTo(from, to string, seen map[string]bool) []string {
	seen[from] = true
	for _, next := range in.dependenciesOf(from) {
		if next == to {
			return []string{from, to}
		}
		if seen[next] {
			continue
		}
		if rest := in.pathTo(next, to, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

func (in install) dependenciesOf(name string) []string {
	if name == in.r.Parent.GetName() {
		return in.spec.DependsOn
	}
	var spec struct {
		DependsOn []string `json:"dependsOn"`
	}
	if observed := in.r.Related(installs, "", name); observed != nil {
		observed.DecodeSpec(&spec)
	}
	return spec.DependsOn
}
