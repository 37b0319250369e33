package main

import (
	"fmt"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/guard"
	"github.com/davit-dev/davit/sync/kinds"
)

// The part of Metacontroller's API that davit uses.
type (
	controller[Spec any] struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            Spec              `json:"spec"`
	}
	decoratorSpec struct {
		Resources   []resource      `json:"resources"`
		Attachments []resource      `json:"attachments"`
		Hooks       map[string]hook `json:"hooks"`
	}
	compositeSpec struct {
		GenerateSelector bool            `json:"generateSelector"`
		ParentResource   resource        `json:"parentResource"`
		ChildResources   []resource      `json:"childResources"`
		Hooks            map[string]hook `json:"hooks"`
	}
	resource struct {
		APIVersion     string                `json:"apiVersion"`
		Resource       string                `json:"resource"`
		UpdateStrategy strategy              `json:"updateStrategy,omitzero"`
		LabelSelector  *metav1.LabelSelector `json:"labelSelector,omitempty"`
	}
	strategy struct {
		Method string `json:"method"`
	}
	hook struct {
		Version string  `json:"version,omitempty"`
		Webhook webhook `json:"webhook"`
	}
	webhook struct {
		Service service `json:"service"`
		Path    string  `json:"path"`
		Timeout string  `json:"timeout,omitempty"`
	}
	service struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Port      int    `json:"port"`
	}
)

var server = service{"davit-hooks", "davit-system", 8080}

// timeouts has customize alone: Metacontroller calls it inside an event handler that other people's controllers share.
var timeouts = map[string]string{"customize": "2s"}

func compositeControllerOf(c *composite.Controller) controller[compositeSpec] {
	spec := compositeSpec{
		GenerateSelector: true,
		ParentResource:   resource{APIVersion: c.Parent.APIVersion, Resource: c.Parent.Plural},
		Hooks:            map[string]hook{},
	}
	for _, child := range c.Children {
		method := "InPlace"
		if child == composite.Jobs {
			// A Job cannot be changed, and making it again would run it again.
			method = "OnDelete"
		}
		spec.ChildResources = append(spec.ChildResources, updated(child, method))
	}
	for name, registered := range map[string]bool{"sync": true, "finalize": c.HasFinalizer, "customize": c.HasRelated} {
		if registered {
			spec.Hooks[name] = hook{"v2", webhook{server, kinds.Route(c, name), timeouts[name]}}
		}
	}
	return newController("CompositeController", c.Name(), spec)
}

func guardController() controller[decoratorSpec] {
	owner := resource{
		APIVersion:    composite.ClusterRoles.APIVersion,
		Resource:      composite.ClusterRoles.Plural,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{guard.Label: guard.Name}},
	}
	return newController("DecoratorController", guard.Name, decoratorSpec{
		Resources:   []resource{owner},
		Attachments: []resource{updated(guard.Policies, "InPlace"), updated(guard.Bindings, "InPlace")},
		Hooks:       map[string]hook{"sync": {Webhook: webhook{Service: server, Path: guard.Route}}},
	})
}

func updated(kind composite.Resource, method string) resource {
	return resource{APIVersion: kind.APIVersion, Resource: kind.Plural, UpdateStrategy: strategy{method}}
}

func newController[Spec any](kind, name string, spec Spec) controller[Spec] {
	return controller[Spec]{
		TypeMeta: metav1.TypeMeta{APIVersion: "metacontroller.k8s.io/v1alpha1", Kind: kind},
		Metadata: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/part-of": "davit"}},
		Spec:     spec,
	}
}

// writeControllers also writes the kustomize lists of the generated folders.
func writeControllers() error {
	for _, controller := range kinds.All() {
		if err := writeObject(filepath.Join("manifests/controllers", controller.Parent.Plural+".yaml"), compositeControllerOf(controller)); err != nil {
			return err
		}
	}
	if err := writeObject("manifests/controllers/guard.yaml", guardController()); err != nil {
		return err
	}
	for _, dir := range []string{"manifests/crds", "manifests/controllers"} {
		files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
		if err != nil {
			return err
		}
		for i := range files {
			files[i] = filepath.Base(files[i])
		}
		// With no extension, kustomize finds the file and `kubectl apply -f DIR` skips it.
		if err := writeObject(filepath.Join(dir, "Kustomization"), struct {
			APIVersion string   `json:"apiVersion"`
			Kind       string   `json:"kind"`
			Resources  []string `json:"resources"`
		}{"kustomize.config.k8s.io/v1beta1", "Kustomization", files}); err != nil {
			return err
		}
	}
	return nil
}

func writeObject(path string, object any) error {
	text, err := yaml.Marshal(object)
	if err != nil {
		return err
	}
	return writeFile(path, fmt.Appendf(nil, "# %s\n%s", generated, text))
}
