package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// FieldManager is the name under which davit writes.
const FieldManager = "davit"

const pageSize = 200

// Of returns the client of a kind, in one namespace or, if that is empty, in all.
func Of(client dynamic.Interface, kind composite.Resource, namespace string) dynamic.ResourceInterface {
	if kind.Cluster {
		namespace = ""
	}
	return client.Resource(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).GroupVersion().WithResource(kind.Plural)).Namespace(namespace)
}

// Find returns the named object, or nil if it or its whole kind does not exist. It is for workers, and waits for their rights.
func Find[T any](ctx context.Context, from dynamic.ResourceInterface, name string) (*T, error) {
	var live *unstructured.Unstructured
	err := AwaitRights(ctx, func(ctx context.Context) (err error) {
		live, err = from.Get(ctx, name, metav1.GetOptions{})
		return err
	})
	if err != nil {
		return nil, IgnoreNotFound(err)
	}
	return As[T](live)
}

// Each visits the objects that match the options' selectors, and holds one page at a time.
func Each(ctx context.Context, from dynamic.ResourceInterface, options metav1.ListOptions, visit func(*unstructured.Unstructured) error) error {
	for options.Limit = cmp.Or(options.Limit, pageSize); ; {
		page, err := from.List(ctx, options)
		if err != nil {
			return err
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return nil
		}
	}
}

// List returns the objects of a kind that match the options' selectors.
func List[T any](ctx context.Context, client dynamic.Interface, kind composite.Resource, namespace string, options metav1.ListOptions) ([]T, error) {
	var items []T
	err := Each(ctx, Of(client, kind, namespace), options, func(object *unstructured.Unstructured) error {
		item, err := As[T](object)
		if err == nil {
			items = append(items, *item)
		}
		return err
	})
	return items, err
}

// Annotate sets one annotation of an object.
func Annotate(ctx context.Context, of dynamic.ResourceInterface, name, key, value string) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: map[string]string{key: value}}})
	if err == nil {
		_, err = of.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	}
	return err
}

// As converts an object to a type.
func As[T any](object *unstructured.Unstructured) (*T, error) {
	if same, ok := any(object).(*T); ok {
		return same, nil
	}
	typed := new(T)
	text, err := object.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, typed)
	}
	if err != nil {
		return nil, fmt.Errorf("decoding %s/%s: %w", object.GetKind(), object.GetName(), err)
	}
	return typed, nil
}

// Unstructured is the reverse of As.
func Unstructured(typed any) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", typed, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

// AwaitRights repeats call for some seconds while it is forbidden. A new binding can take a moment to reach every API server.
func AwaitRights(ctx context.Context, call func(context.Context) error) error {
	return retry.While(ctx, wait.Backoff{Steps: 6, Duration: 250 * time.Millisecond, Factor: 2}, apierrors.IsForbidden, call)
}

// Raced tells a write that lost against someone else's, or against the server's load.
func Raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsTooManyRequests(err)
}

// Passing tells an API server that restarts, which is no reason to give up.
func Passing(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err)
}

// Contention are the pauses between the attempts at a write that others race for.
var Contention = wait.Backoff{Steps: 8, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}

// RetryRaces repeats a read and a write a few times while it is Raced.
func RetryRaces(ctx context.Context, readAndWrite func() error) error {
	return retry.While(ctx, Contention, Raced, func(context.Context) error { return readAndWrite() })
}

// IgnoreNotFound returns nil for the error that says so.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Error gives an error of the API server its task.Failure, and says what was being done. It returns nil for nil.
func Error(err error, doing string) error {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return task.AccessDenied.Errorf("%s: %w", doing, err)
	}
	return network.Error(err, doing)
}
