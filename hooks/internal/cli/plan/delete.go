package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/install/chart"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/install/uninstall"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// Delete plans the deletion of an OperatorInstall, with the settings that it has now.
func (p Planner) Delete(ctx context.Context, name string) (Plan, error) {
	plan := Plan{Name: name}
	all, err := kube.List[v1alpha1.OperatorInstall](ctx, p.Client, installs, "", metav1.ListOptions{})
	if err != nil {
		return plan, err
	}
	var install *v1alpha1.OperatorInstall
	for i, other := range all {
		if other.Name == name {
			install = &all[i]
		} else if slices.Contains(other.Spec.DependsOn, name) {
			plan.Notes = append(plan.Notes, "The deletion waits until OperatorInstall "+other.Name+" is gone, which depends on this one.")
		}
	}
	if install == nil {
		return plan, fmt.Errorf("there is no OperatorInstall %s; list them with: kubectl get operatorinstalls.davit.dev", name)
	}
	resources, definitions, err := p.deleteCRDs(ctx, install)
	if err != nil {
		return plan, err
	}
	objects, err := p.deleteObjects(ctx, install)
	plan.Steps = slices.Concat(resources, objects, definitions)
	return plan, err
}

// deleteCRDs returns the steps for the custom resources, by kind and namespace, and those for their CRDs.
func (p Planner) deleteCRDs(ctx context.Context, install *v1alpha1.OperatorInstall) (resources, definitions []release.Step, err error) {
	policy := install.Spec.Uninstall
	for _, crd := range install.Status.CRDs {
		found, err := uninstall.Survey(ctx, p.Client, userOf(install), crd.Name)
		if err != nil {
			return nil, nil, err
		}
		if found == nil {
			continue
		}
		objectsStay, crdStays := found.Retained, found.Retained
		if objectsStay == "" && policy.CustomResources != v1alpha1.Delete {
			objectsStay = "uninstall.customResources is Retain"
		}
		switch {
		case crdStays != "":
		case policy.CRDs != v1alpha1.Delete:
			crdStays = "uninstall.crds is Retain"
		case objectsStay != "" && len(found.Counts) > 0:
			crdStays = "objects remain"
		}
		for _, namespace := range slices.Sorted(maps.Keys(found.Counts)) {
			objects := fmt.Sprintf("%d %s", found.Counts[namespace], found.Kind)
			if namespace != "" {
				objects += " in namespace " + namespace
			}
			step := deleteUnless(objectsStay, objects)
			step.Kind, step.Namespace, step.Count = found.Kind, namespace, found.Counts[namespace]
			resources = append(resources, step)
		}
		definitions = append(definitions, deleteUnless(crdStays, "CustomResourceDefinition "+crd.Name))
	}
	return resources, definitions, nil
}

func deleteUnless(reason, object string) release.Step {
	if reason != "" {
		return release.Step{Action: release.Retain, Object: object, Note: reason}
	}
	return release.Step{Action: release.Delete, Object: object}
}

func (p Planner) deleteObjects(ctx context.Context, install *v1alpha1.OperatorInstall) (steps []release.Step, err error) {
	if !install.Spec.IsRelease() {
		children, err := p.children(ctx, install)
		for _, name := range children {
			steps = append(steps, release.Step{Action: release.Delete, Object: name})
		}
		return steps, err
	}
	record := operator.RecordOf(p.Settings.Namespace, install.Name)
	input := operator.UninstallInput{
		User:                  userOf(install),
		Namespace:             install.Spec.Namespace,
		Record:                &record,
		DeleteCustomResources: install.Spec.Uninstall.CustomResources == v1alpha1.Delete,
		Helm:                  operator.HelmUninstallOf(install.Name, install.Spec),
	}
	if input.Helm != nil {
		removal, err := chart.PlanRemoval(ctx, p.Client, input, quiet)
		if err != nil {
			return nil, err
		}
		return removal.Steps(ctx)
	}
	removal, err := release.PlanRemoval(ctx, p.Client, input, nil, quiet)
	if err != nil {
		return nil, err
	}
	return removal.Steps, nil
}
