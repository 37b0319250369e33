package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// ownCRD is a CRD that davit created and that no one else uses.
type ownCRD struct {
	metav1.ObjectMeta
	kind    string
	objects dynamic.NamespaceableResourceInterface
	// converted says that reading its objects can need a webhook.
	converted bool
}

// own returns those of the input's CRDs that this uninstall may touch.
func (u uninstaller) own(ctx context.Context) ([]ownCRD, error) {
	var own []ownCRD
	for _, name := range u.CRDs {
		crd, retained, err := u.judge(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case retained != "":
			u.log.Info("retained: "+retained, "crd", name)
		case crd != nil:
			own = append(own, *crd)
		}
	}
	return own, nil
}

// judge reads a CRD, and says why it and its objects stay if they do. It returns nil for one that is gone or serves no version.
func (u uninstaller) judge(ctx context.Context, name string) (own *ownCRD, retained string, err error) {
	crd, err := kube.Find[apiextensionsv1.CustomResourceDefinition](ctx, u.client.Resource(installcrds.Resource), name)
	if crd == nil {
		return nil, "", kube.Error(err, "reading CRD "+name)
	}
	version := servedVersion(crd)
	if version == "" {
		return nil, "it serves no version, so its objects cannot be seen", nil
	}
	others, err := installcrds.OtherUsers(ctx, u.client, crd, u.User)
	switch {
	case err != nil:
		return nil, "", err
	case installcrds.OriginOf(crd) != v1alpha1.CRDFromSource || !installcrds.UsedBy(crd, u.User):
		retained = "davit did not write it for this install"
	case len(others) > 0:
		retained = "in use by " + strings.Join(others, ", ")
	}
	return &ownCRD{
		ObjectMeta: crd.ObjectMeta,
		kind:       crd.Spec.Names.Kind,
		objects:    u.client.Resource(schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural}),
		converted:  crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter,
	}, retained, nil
}

// servedVersion prefers the storage version, which is the least likely to need conversion.
func servedVersion(crd *apiextensionsv1.CustomResourceDefinition) (name string) {
	for _, version := range crd.Spec.Versions {
		if version.Served && (name == "" || version.Storage) {
			name = version.Name
		}
	}
	return name
}

func (u uninstaller) deleteCustomResources(ctx context.Context) error {
	own, err := u.own(ctx)
	if err != nil {
		return err
	}
	if len(own) == 0 {
		return nil
	}
	if err := u.checkOrder(ctx); err != nil {
		return err
	}
	// An object that admission protects must not keep the others of its turn from being deleted.
	var refusal error
	err = u.awaitNone(ctx, operator.CustomResourcesRemain, func(remaining *remainder) error {
		all, err := u.list(ctx, own)
		if err != nil {
			return err
		}
		due, err := u.due(ctx, all)
		if err != nil {
			return err
		}
		refusal = nil
		for _, r := range due {
			refusal = cmp.Or(refusal, u.deleteObject(ctx, *r.crd, r.object))
		}
		// Those that hold the rest up are named first.
		for _, leaving := range []bool{true, false} {
			for _, r := range all {
				if (r.object.GetDeletionTimestamp() != nil) == leaving {
					remaining.add(r.object)
				}
			}
		}
		return ctx.Err()
	})
	if err != nil && refusal != nil {
		return fmt.Errorf("%w; %w", err, refusal)
	}
	return err
}

// list returns the objects that are to be deleted.
func (u uninstaller) list(ctx context.Context, own []ownCRD) ([]resource, error) {
	var all []resource
	for i, crd := range own {
		err := each(ctx, crd.objects, metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
			if u.Unserved && len(object.GetFinalizers()) > 0 {
				u.log.Info("retained: no operator is running to handle its finalizer", "object", describe(object))
			} else {
				all = append(all, newResource(&own[i], object))
			}
			return nil
		})
		// A CRD that is gone, or was never Established, has no objects.
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, kube.Error(err, "listing "+crd.Name)
		}
	}
	return all, nil
}

func (u uninstaller) deleteObject(ctx context.Context, crd ownCRD, object *unstructured.Unstructured) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	remove := func() error {
		return crd.objects.Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), metav1.DeleteOptions{})
	}
	err := remove()
	if apierrors.IsInternalError(err) && u.despiteWebhooks != nil {
		err = u.despiteWebhooks(remove)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		u.log.Info("deleted", "object", describe(object))
	}
	return kube.Error(err, "deleting "+describe(object))
}

func (u uninstaller) deleteCRDs(ctx context.Context) error {
	own, err := u.own(ctx)
	if err != nil {
		return err
	}
	found := errors.New("found an object")
	for _, crd := range own {
		err := each(ctx, crd.objects, metav1.ListOptions{}, func(*unstructured.Unstructured) error { return found })
		// The webhook went with the operator, and only an object can have called for it.
		if errors.Is(err, found) || crd.converted && apierrors.IsInternalError(err) {
			u.log.Info("retained: objects remain", "crd", crd.Name)
			continue
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return kube.Error(err, "listing "+crd.Name)
		}
		// An install that has marked the CRD since it was read makes this fail, and the next run judges again.
		err = u.client.Resource(installcrds.Resource).Delete(ctx, crd.Name, metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &crd.UID, ResourceVersion: &crd.ResourceVersion},
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return kube.Error(err, "deleting CRD "+crd.Name)
		}
		u.log.Info("deleted", "crd", crd.Name)
	}
	return nil
}
