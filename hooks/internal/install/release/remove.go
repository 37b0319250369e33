package release

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const (
	// removeEvery is the pause between two looks at all objects of a phase that are left.
	removeEvery = 500 * time.Millisecond
	// doubtfulWait is how long a phase waits for doubtful objects. It is above a pod's usual grace period.
	doubtfulWait = 40 * time.Second
)

// removalOrder takes the webhooks away before the pods that serve them, and the pods before their rights.
var removalOrder = []phase{customResources, webhooks, lateJobs, workloads, configuration, namespaces}

func inRemovalOrder(entries []entry) (ordered []entry) {
	for _, next := range removalOrder {
		ordered = append(ordered, inPhase(entries, next)...)
	}
	return ordered
}

// Removal is the plan to delete a release.
type Removal struct {
	cluster
	timeout time.Duration
	entries []entry
	// namespace and recordedHelm are where the record says that Helm has revisions.
	namespace, recordedHelm string
	// Steps lists what goes and what stays, in its order.
	Steps []Step
}

// PlanRemoval finds what is left of a release. It writes nothing. chart is nil for manifests.
func PlanRemoval(ctx context.Context, client *kube.Client, input operator.UninstallInput, chart *Chart, log *slog.Logger) (*Removal, error) {
	r := &Removal{cluster: newCluster(client, input.User.Name, *input.Record, log), timeout: time.Duration(input.TimeoutSeconds) * time.Second}
	if chart != nil {
		r.useHelm(input.Namespace, input.Helm.ReleaseName, chart)
	}
	// The record may have been lost and begun again, and nothing comes after an uninstall.
	recorded, err := r.inventory(ctx, true, []string{input.Namespace})
	if err = cmp.Or(err, recorded.failure); err != nil {
		return nil, err
	}
	if chart != nil {
		if recorded.Objects, err = r.withEarlier(ctx, recorded.Objects, chart.Earlier); err != nil {
			return nil, err
		}
	}
	r.namespace, r.recordedHelm = input.Namespace, recorded.Helm
	hasWorkloads := len(inPhase(recorded.Objects, workloads)) > 0
	for _, e := range inRemovalOrder(recorded.Objects) {
		step := Step{Action: Retain, Object: e.String()}
		live, _, err := r.find(ctx, e.ref)
		storage := false
		if err == nil {
			storage, err = r.ownsStorage(ctx, e, live)
		}
		mayHoldData := storage || e.custom && (unanswered(err) || live != nil && operated(live))
		// A release with neither the CRD nor a workload never was this resource's operator.
		unserved := input.Unserved && e.custom && (hasWorkloads || e.Phase == customResources)
		switch {
		case mayHoldData && !input.DeleteCustomResources:
			step.Note = "uninstall.customResources is Retain"
		case unserved && (unanswered(err) || live != nil && len(live.GetFinalizers()) > 0):
			step.Note = "no operator is running to handle its finalizer"
		case err != nil:
			return nil, err
		case live == nil || e.Phase != namespaces && !r.owns(e, live):
			continue
		default:
			step.Note = keptBecause(e, live)
		}
		if step.Note == "" {
			step.Action, r.entries = Delete, append(r.entries, e)
		}
		r.Steps = append(r.Steps, step)
	}
	return r, nil
}

// Do deletes the objects, and last the record.
func (r *Removal) Do(ctx context.Context) error {
	for _, step := range r.Steps {
		if step.Action == Retain {
			r.log.Info("retained: "+step.Note, "object", step.Object)
		}
	}
	if err := r.despiteOwnWebhooks(ctx, func() error { return r.remove(ctx, r.entries, r.timeout) }); err != nil {
		return err
	}
	// An operator that registers its own webhooks may have put them back before its pods ended.
	for _, e := range inPhase(r.entries, webhooks) {
		live, client, err := r.find(ctx, e.ref)
		if live != nil && live.GetLabels()[operator.ReleaseLabel] == "" {
			err = kube.Error(deleteObject(ctx, client, live, metav1.DeletePropagationBackground), "deleting "+e.String())
		}
		if err != nil {
			return err
		}
	}
	if err := r.forgetHelm(ctx, r.namespace, r.recordedHelm); err != nil {
		return err
	}
	err := kube.Of(r.client, composite.ConfigMaps, r.store.Namespace).Delete(ctx, r.store.Name, metav1.DeleteOptions{})
	return kube.Error(kube.IgnoreNotFound(err), "deleting "+r.store.String())
}

// remove deletes objects phase by phase, and waits for each phase to be gone.
func (c cluster) remove(ctx context.Context, entries []entry, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for _, next := range removalOrder {
		left := inPhase(entries, next)
		var names []string
		patientUntil := time.Now().Add(doubtfulWait)
		onlyDoubtful := func() bool { return !slices.ContainsFunc(left, func(e entry) bool { return !e.doubtful }) }
		_, err := retry.Until(ctx, deadline, removeEvery, func() (done bool, err error) {
			left, names, err = c.deleteAll(ctx, left)
			return len(left) == 0 || onlyDoubtful() && time.Now().After(patientUntil), err
		})
		if err != nil {
			return err
		}
		if !onlyDoubtful() {
			return operator.ObjectsRemain.Errorf("still there after %s: %s", timeout, composite.Some(names, maxConflicts))
		}
	}
	return nil
}

// deleteAll asks for the deletion of the entries that are the release's, and returns those that it still found.
func (c cluster) deleteAll(ctx context.Context, entries []entry) (left []entry, names []string, err error) {
	for _, e := range entries {
		live, client, err := c.find(ctx, e.ref)
		if err != nil {
			return nil, nil, err
		}
		if live == nil || !c.owns(e, live) || keptBecause(e, live) != "" {
			continue
		}
		name := e.String()
		if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
			name += " (finalizer " + strings.Join(finalizers, ", ") + ")"
		}
		left, names = append(left, e), append(names, name)
		if live.GetDeletionTimestamp() != nil {
			continue
		}
		// In the foreground, a workload stays until its pods have ended.
		propagation := metav1.DeletePropagationBackground
		if phaseOfKind[e.groupKind()] == workloads {
			propagation = metav1.DeletePropagationForeground
		}
		if err := deleteObject(ctx, client, live, propagation); err != nil {
			return nil, nil, kube.Error(err, "deleting "+e.String())
		}
		c.log.Info("deleted", "object", e.String())
	}
	return left, names, nil
}

func deleteObject(ctx context.Context, client dynamic.ResourceInterface, live *unstructured.Unstructured, propagation metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{PropagationPolicy: &propagation, Preconditions: &metav1.Preconditions{UID: new(live.GetUID())}}
	return kube.IgnoreNotFound(client.Delete(ctx, live.GetName(), options))
}
