package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

const (
	// inFlight bounds the requests at one time. The client waits out a 429.
	inFlight = 16
	// shownRejections are named in status; the log has all.
	shownRejections = 5
	// patientAttempts end at an object that the server fails on, as it does while a
	// webhook is down. Later ones count it as rejected, so that the restore ends.
	patientAttempts = 4
)

var (
	errTerminating = errors.New("it is being deleted")
	errSpared      = errors.New("it is left as it is")
)

// writer makes the cluster's objects those of a backup.
type writer struct {
	client   *argocd.Client
	log      *slog.Logger
	input    backup.RestoreInput
	record   *record
	contents *contents
	// beforeStart is set when no pod of Argo CD runs yet.
	beforeStart bool

	// What survey found.
	existing       map[argocd.Ref]bool
	surplus        []argocd.Ref
	instanceLabels []string

	mutex      sync.Mutex
	result     v1alpha1.RestoreResult
	rejections string
	// changes are those of a dry run.
	changes []v1alpha1.RestoreChange
}

func newWriter(run *backuprun.Run, input backup.RestoreInput, record *record, contents *contents) *writer {
	w := &writer{client: run.ArgoCD, log: run.Log, input: input, record: record, contents: contents, existing: map[argocd.Ref]bool{}}
	w.result, w.rejections = record.Counts, record.Rejections
	if input.DryRun {
		w.client = run.ArgoCD.DryRun()
	}
	return w
}

// restore finishes each kind before it begins the next, so that an Application
// finds its project, its repository and its cluster.
func (w *writer) restore(ctx context.Context) error {
	for _, kind := range argocd.Kinds {
		if w.contents.objects[kind] == nil || slices.Contains(w.record.Kinds, kind.Name) {
			continue
		}
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(inFlight)
		err := w.contents.objects.each(kind, func(object *unstructured.Unstructured) error {
			group.Go(func() error { return w.put(groupCtx, kind, object) })
			return groupCtx.Err()
		})
		if err := cmp.Or(group.Wait(), err); err != nil {
			return err
		}
		w.record.Kinds, w.record.Counts, w.record.Rejections = append(w.record.Kinds, kind.Name), w.result, w.rejections
		if err := w.record.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) suspends() bool { return w.input.SuspendSync || w.input.Drill }

// prepare makes a saved object the one that this restore asks for.
func (w *writer) prepare(kind *argocd.Kind, saved *unstructured.Unstructured) {
	clean(kind, saved)
	argocd.EditNamespaces(kind, saved, func(entries []string) []string { return w.contents.place.served(entries, w.contents.others) })
	if w.suspends() {
		suspend(kind, saved)
	}
	if w.input.Drill {
		detach(kind, saved, w.instanceLabels)
	}
}

func (w *writer) put(ctx context.Context, kind *argocd.Kind, saved *unstructured.Unstructured) error {
	ref := argocd.Ref{Kind: kind, Namespace: saved.GetNamespace(), Name: saved.GetName()}
	if !w.contents.chosen[ref] && !w.contents.projects[ref] {
		return nil
	}
	w.prepare(kind, saved)
	exists := w.existing[ref] || kind == argocd.ConfigMap
	var did action
	var fields []string
	err := kube.RetryRaces(ctx, func() (err error) {
		var live *unstructured.Unstructured
		if exists {
			if live, err = w.client.Get(ctx, ref); kube.IgnoreNotFound(err) != nil {
				return err
			}
		}
		exists = true // If the write loses a race, it does.
		did, fields, err = w.write(ctx, ref, live, saved)
		return err
	})
	if errors.Is(err, errSpared) {
		return nil
	}
	if err == nil {
		w.noteConsequences(ref, saved, did)
	}
	return w.count(ref, did, fields, err)
}

// write returns the fields that an update changes. live is nil for an object that is missing.
func (w *writer) write(ctx context.Context, ref argocd.Ref, live, saved *unstructured.Unstructured) (did action, fields []string, err error) {
	switch {
	case live == nil:
		return create, nil, w.client.Create(ctx, ref.Kind, saved)
	case w.spares(ref, live):
		return leave, nil, errSpared
	case live.GetDeletionTimestamp() != nil:
		return leave, nil, errTerminating
	}
	merged := merge(live, saved, w.instanceLabels)
	if reflect.DeepEqual(merged.Object, live.Object) {
		return leave, nil, nil
	}
	for _, change := range argocd.Diff(ref.Kind, live, merged) {
		fields = append(fields, change.Path)
	}
	return update, fields, w.client.Update(ctx, ref.Kind, merged)
}

// spares tells whether a live object is none of this restore's business.
func (w *writer) spares(ref argocd.Ref, live *unstructured.Unstructured) bool {
	holdsTheKeys := ref.Kind == argocd.Secret && ref.Name == w.input.SecretName
	return !w.contents.chosen[ref] || holdsTheKeys || w.contents.excludesLive(ref, live.GetLabels())
}

// count notes what became of one object. A refusal of that object does not stop
// the others: in a disaster, most of a backup is better than none.
func (w *writer) count(ref argocd.Ref, did action, fields []string, err error) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err == nil {
		w.done(ref, did, fields)
		return nil
	}
	why, refused := refusal(ref.Kind, err)
	if !refused && (w.record.Attempts <= patientAttempts || !apierrors.IsInternalError(err)) {
		return kube.Error(err, "writing "+ref.String())
	}
	w.log.Error("rejected", "object", ref.String(), "why", why)
	if w.result.Rejected++; w.result.Rejected <= shownRejections {
		w.rejections += fmt.Sprintf("  %s: %.300s\n", ref, why)
	}
	return nil
}

// refusal names the fields at fault and leaves out their values, which the API
// server repeats and which are the backup's plain text.
func refusal(kind *argocd.Kind, err error) (why string, refused bool) {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case errors.Is(err, errTerminating):
		return err.Error(), true
	case !ok:
		return "", false
	case apierrors.IsInvalid(err) && status.ErrStatus.Details != nil:
		var causes []string
		for _, cause := range status.ErrStatus.Details.Causes {
			if cause.Field != "" {
				causes = append(causes, fmt.Sprintf("%s (%s)", cause.Field, cause.Type))
			}
		}
		if len(causes) > 0 {
			return "not valid: " + strings.Join(causes, ", "), true
		}
	case apierrors.IsBadRequest(err) && kind == argocd.Secret:
		return "the API server or a webhook finds it malformed", true
	}
	return err.Error(), apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		apierrors.IsNotFound(err) || apierrors.IsRequestEntityTooLargeError(err)
}
