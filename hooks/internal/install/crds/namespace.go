package crds

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

func ensureNamespace(ctx context.Context, client dynamic.Interface, input crds.Input, log *slog.Logger) error {
	if input.Namespace == "" {
		return nil
	}
	namespaces := client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))
	live, err := kube.Find[metav1.PartialObjectMetadata](ctx, namespaces, input.Namespace)
	switch {
	case err != nil:
		return kube.Error(err, "reading Namespace "+input.Namespace)
	case live != nil && live.DeletionTimestamp != nil:
		return crds.StillTerminating.Errorf("the Namespace %s is being deleted", input.Namespace)
	case live != nil:
		return nil
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	namespace.SetName(input.Namespace)
	namespace.SetLabels(input.NamespaceLabels)
	_, err = namespaces.Create(ctx, namespace, metav1.CreateOptions{FieldManager: kube.FieldManager})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err == nil {
		log.Info("created", "namespace", input.Namespace)
	}
	return kube.Error(err, "creating Namespace "+input.Namespace)
}

// checkClaims names every claimed object that is someone else's.
func checkClaims(ctx context.Context, client dynamic.Interface, input crds.Input) error {
	if len(input.Claims) > 0 && input.User == nil {
		return task.InvalidInput.Errorf("the input has claims, so it must also name their user")
	}
	var taken []string
	for _, claim := range input.Claims {
		resource := schema.GroupVersionResource{Group: claim.Group, Version: "v1", Resource: claim.Resource}
		object := resource.GroupResource().String() + "/" + claim.Name
		if claim.Namespace != "" {
			object += " -n " + claim.Namespace
		}
		live, err := kube.Find[metav1.PartialObjectMetadata](ctx, client.Resource(resource).Namespace(claim.Namespace), claim.Name)
		if err != nil {
			return kube.Error(err, "reading "+object)
		}
		if live == nil {
			continue
		}
		name := strings.TrimPrefix(claim.Namespace+"/"+claim.Name, "/")
		switch composite.OwnershipOf(live, input.User.UID) {
		case composite.Foreign:
			owner := metav1.GetControllerOf(live)
			taken = append(taken, fmt.Sprintf("%s %s belongs to %s %s", live.Kind, name, owner.Kind, owner.Name))
		case composite.Ownerless:
			taken = append(taken, fmt.Sprintf("%s %s exists already (to adopt it: kubectl label --overwrite %s %s=%s)",
				live.Kind, name, object, composite.OwnerLabel, input.User.UID))
		}
	}
	if len(taken) > 0 {
		return task.Conflict.Errorf("%s", strings.Join(taken, "; "))
	}
	return nil
}
