// Package uninstall does the steps of an OperatorInstall's removal
// that Metacontroller cannot do. It deletes only a release's objects, the CRDs that
// davit created and their objects, and never changes a finalizer.
package uninstall

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/install/chart"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// maxNamed is how many of the objects that remain a message names.
const maxNamed = 10

// Do does the step that the input names.
func Do(ctx context.Context, client *kube.Client, input operator.UninstallInput, log *slog.Logger) error {
	u := uninstaller{UninstallInput: input, client: client, log: log}
	if input.Record != nil {
		u.despiteWebhooks = func(call func() error) error { return release.DespiteOwnWebhooks(ctx, client, input, log, call) }
	}
	if input.Step == operator.DeleteRelease {
		return u.deleteRelease(ctx, client)
	}
	return u.run(ctx)
}

type uninstaller struct {
	operator.UninstallInput
	client dynamic.Interface
	log    *slog.Logger
	// despiteWebhooks is set for a release, and gets a call past those of its webhooks that are down.
	despiteWebhooks func(call func() error) error
}

func (u uninstaller) run(ctx context.Context) error {
	switch u.Step {
	case operator.DeleteCustomResources:
		return u.deleteCustomResources(ctx)
	case operator.AwaitPods:
		return u.awaitPods(ctx)
	case operator.DeleteCRDs:
		return u.deleteCRDs(ctx)
	}
	return task.InvalidInput.Errorf("step must be %s, %s, %s or %s, not %q",
		operator.DeleteCustomResources, operator.AwaitPods, operator.DeleteRelease, operator.DeleteCRDs, u.Step)
}

func (u uninstaller) deleteRelease(ctx context.Context, client *kube.Client) error {
	if u.Record == nil {
		return task.InvalidInput.Errorf("record must name the ConfigMap that lists the release")
	}
	if u.Helm != nil {
		removal, err := chart.PlanRemoval(ctx, client, u.UninstallInput, u.log)
		if err != nil {
			return err
		}
		return removal.Do(ctx)
	}
	removal, err := release.PlanRemoval(ctx, client, u.UninstallInput, nil, u.log)
	if err != nil {
		return err
	}
	return removal.Do(ctx)
}

func (u uninstaller) awaitPods(ctx context.Context) error {
	if len(u.PodLabels) == 0 {
		return task.InvalidInput.Errorf("podLabels must select the operator's pods")
	}
	pods := u.client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(u.Namespace)
	return u.awaitNone(ctx, operator.PodsRemain, func(remaining *remainder) error {
		err := each(ctx, pods, metav1.ListOptions{LabelSelector: labels.FormatLabels(u.PodLabels)}, func(pod *unstructured.Unstructured) error {
			remaining.add(pod)
			return nil
		})
		return kube.Error(err, "listing pods in "+u.Namespace)
	})
}

// awaitNone repeats pass until it finds nothing, or the timeout is over.
func (u uninstaller) awaitNone(ctx context.Context, failure task.Failure, pass func(*remainder) error) error {
	timeout := time.Duration(u.TimeoutSeconds) * time.Second
	var remaining remainder
	gone, err := retry.Until(ctx, time.Now().Add(timeout), time.Second, func() (bool, error) {
		remaining = remainder{}
		err := pass(&remaining)
		return remaining.count == 0, err
	})
	if gone || err != nil {
		return err
	}
	return failure.Errorf("still there after %s: %s", timeout, remaining)
}

// remainder counts objects, and names the first few.
type remainder struct {
	count int
	named []string
}

func (r *remainder) add(object *unstructured.Unstructured) {
	r.count++
	if r.count > maxNamed {
		return
	}
	name := describe(object)
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		name += " (finalizer " + strings.Join(finalizers, ", ") + ")"
	}
	r.named = append(r.named, name)
}

func (r remainder) String() string {
	text := strings.Join(r.named, ", ")
	if more := r.count - len(r.named); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// each is kube.Each for a worker whose rights may be late.
func each(ctx context.Context, from dynamic.ResourceInterface, options metav1.ListOptions, visit func(*unstructured.Unstructured) error) error {
	return kube.AwaitRights(ctx, func(ctx context.Context) error { return kube.Each(ctx, from, options, visit) })
}
