package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/server/settings"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// CompositeControllers register davit's kinds with Metacontroller.
var CompositeControllers = composite.Resource{
	APIVersion: "metacontroller.k8s.io/v1alpha1", Kind: "CompositeController", Plural: "compositecontrollers", Cluster: true,
}

// Settings reads the settings of the server that serves a kind, from the variables of its Deployment.
// Only an administrator can write the controller that says where that is.
func Settings(ctx context.Context, client *kube.Client, kind *composite.Controller) (*pod.Settings, error) {
	type service struct{ Namespace, Name string }
	controllers, err := kube.List[struct {
		Spec struct {
			ParentResource struct{ APIVersion, Resource string }
			Hooks          struct {
				Sync struct{ Webhook struct{ Service *service } }
			}
		}
	}](ctx, client, CompositeControllers, "", metav1.ListOptions{})
	for _, controller := range controllers {
		parent, server := controller.Spec.ParentResource, controller.Spec.Hooks.Sync.Webhook.Service
		if parent.APIVersion == kind.Parent.APIVersion && parent.Resource == kind.Parent.Plural && server != nil {
			return settingsOf(ctx, client, server.Namespace, server.Name)
		}
	}
	return nil, errors.Join(fmt.Errorf("found no server of davit's for %s; `davit doctor` says more", kind.Parent.Plural), err)
}

func settingsOf(ctx context.Context, client *kube.Client, namespace, name string) (*pod.Settings, error) {
	server, err := kube.Get[appsv1.Deployment](ctx, client, kube.Path(composite.Deployments, namespace), name)
	if err != nil {
		return nil, fmt.Errorf("reading the settings of davit's server: %w", err)
	}
	env := map[string]string{}
	for _, variable := range server.Spec.Template.Spec.Containers[0].Env {
		env[variable.Name] = strings.ReplaceAll(variable.Value, "$$", "$")
	}
	// The file is in the server's pod.
	env["DAVIT_NAMESPACE"], env["DAVIT_CA_BUNDLE_FILE"] = namespace, ""
	return settings.Register(flag.NewFlagSet("", flag.ContinueOnError), func(name string) string { return env[name] })()
}
