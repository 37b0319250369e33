package uninstall

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// Census is what an uninstall would find of one CRD.
type Census struct {
	Kind string
	// Counts holds the number of objects in each namespace.
	Counts map[string]int
	// Retained says why the CRD and its objects stay whatever the spec asks for, or is empty.
	Retained string
}

// Survey counts the objects of a CRD. It returns nil if the CRD is gone.
func Survey(ctx context.Context, client dynamic.Interface, user crds.User, name string) (*Census, error) {
	crd, retained, err := uninstaller{UninstallInput: operator.UninstallInput{User: user}, client: client}.judge(ctx, name)
	switch {
	case err != nil, crd == nil && retained == "":
		return nil, err
	case crd == nil:
		return &Census{Retained: retained}, nil
	}
	census := &Census{Kind: crd.kind, Counts: map[string]int{}, Retained: retained}
	err = kube.Each(ctx, crd.objects, metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
		census.Counts[object.GetNamespace()]++
		return nil
	})
	return census, kube.Error(kube.IgnoreNotFound(err), "listing "+name)
}
