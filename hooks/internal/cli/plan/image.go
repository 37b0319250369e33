package plan

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// operatorKinds are the kinds of the children that run an image, in the order of their deletion.
var operatorKinds = []composite.Resource{
	composite.Deployments, composite.ClusterRoleBindings, composite.RoleBindings, composite.ClusterRoles, composite.Roles, composite.ServiceAccounts,
}

const componentLabel = "app.kubernetes.io/component"

// applyImage plans an install whose objects davit makes itself, and Metacontroller applies.
func (p Planner) applyImage(ctx context.Context, install *v1alpha1.OperatorInstall, sources []crds.Source) ([]release.Step, error) {
	parent, err := json.Marshal(install)
	if err != nil {
		return nil, err
	}
	response, err := operator.Controller().Preview(parent, p.Settings, time.Now())
	if err != nil {
		return nil, err
	}
	changes, err := installcrds.Installer{Client: p.Client, User: new(userOf(install)), Log: quiet}.CheckSources(ctx, sources)
	if err != nil {
		return nil, err
	}
	steps := release.CRDSteps(changes)
	for _, text := range response.Children {
		child := &unstructured.Unstructured{}
		if err := child.UnmarshalJSON(text); err != nil {
			return nil, err
		}
		if child.GetLabels()[componentLabel] != "operator" {
			continue
		}
		step, err := p.applyChild(ctx, install, child)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	observed, err := p.children(ctx, install)
	for _, name := range observed {
		if !slices.ContainsFunc(steps, func(step release.Step) bool { return step.Object == name }) {
			steps = append(steps, release.Step{Action: release.Prune, Object: name})
		}
	}
	return steps, err
}

func (p Planner) applyChild(ctx context.Context, install *v1alpha1.OperatorInstall, child *unstructured.Unstructured) (release.Step, error) {
	step := release.Step{Action: installcrds.Create, Object: describe(child)}
	kind := operatorKinds[slices.IndexFunc(operatorKinds, func(kind composite.Resource) bool { return kind.Kind == child.GetKind() })]
	client := kube.Of(p.Client, kind, child.GetNamespace())
	live, err := kube.Find[unstructured.Unstructured](ctx, client, child.GetName())
	if live == nil {
		return step, err
	}
	if !composite.OwnershipOf(live, install.UID).Ours() {
		return step, task.Conflict.Errorf("%s exists already, and is not this resource's", step.Object)
	}
	result, err := client.Apply(ctx, child.GetName(), child, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true, DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return step, err
	}
	step = step.Changing(release.ChangedFields(live, result))
	step.Action = installcrds.Update
	if len(step.Fields) == 0 {
		step.Action = installcrds.Leave
	}
	return step, nil
}

// children names the operator's objects that exist.
func (p Planner) children(ctx context.Context, install *v1alpha1.OperatorInstall) (names []string, err error) {
	options := metav1.ListOptions{LabelSelector: componentLabel + "=operator," + composite.OwnerLabel + "=" + string(install.UID)}
	for _, kind := range operatorKinds {
		err := kube.Each(ctx, kube.Of(p.Client, kind, install.Spec.Namespace), options, func(child *unstructured.Unstructured) error {
			names = append(names, describe(child))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
