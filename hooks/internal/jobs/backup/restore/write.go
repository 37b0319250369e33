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

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/order"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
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
	// foreign says that the backup is neither of this Argo CD nor of one that it succeeds. Its cluster can be this one all the same.
	foreign, sameCluster bool

	// What survey found.
	existing, waiting map[argocd.Ref]bool
	surplus           []argocd.Ref
	instanceLabels    []string
	order             order.Order

	mutex      sync.Mutex
	result     v1alpha1.RestoreResult
	rejections string
	// changes are those of a dry run.
	changes []v1alpha1.RestoreChange
	// noted has the objects that each of the lists in result.go is about.
	noted map[string][]string
}

func newWriter(run *backuprun.Run, input backup.RestoreInput, record *record, contents *contents) *writer {
	w := &writer{
		client: run.ArgoCD, log: run.Log, input: input, record: record, contents: contents,
		existing: map[argocd.Ref]bool{}, waiting: map[argocd.Ref]bool{}, noted: map[string][]string{},
	}
	w.result, w.rejections = record.Counts, record.Rejections
	if input.DryRun {
		w.client = run.ArgoCD.DryRun()
	}
	return w
}

// decideOrder leaves the order empty for a restore that is to deploy nothing.
func (w *writer) decideOrder() {
	if w.suspends() {
		return
	}
	w.order = w.contents.applications.Order(order.Target{
		Lost: w.foreign, SameCluster: w.sameCluster, Followed: w.beforeStart,
		Root: argocd.Ref{Kind: argocd.Application, Namespace: w.input.Namespace, Name: w.input.Root},
		// Before Argo CD starts, what exists is from an earlier attempt, or from a bootstrap that was suspended.
		New: func(ref argocd.Ref) bool { return !w.existing[ref] || w.waiting[ref] || w.beforeStart },
	})
}

// parentsStep is the name of the last step in the record, where the others have that of their kind.
const parentsStep = "parents"

// restore finishes each kind before it begins the next, so that an Application finds its project,
// its repository and its cluster. The Applications that start others come last.
func (w *writer) restore(ctx context.Context) error {
	for _, kind := range argocd.Kinds {
		if err := w.step(ctx, kind.Name, kind); err != nil {
			return err
		}
	}
	if len(w.order.Last) == 0 {
		return nil
	}
	return w.step(ctx, parentsStep, argocd.Application)
}

func (w *writer) step(ctx context.Context, name string, kind *argocd.Kind) error {
	if w.contents.objects[kind] == nil || slices.Contains(w.record.Kinds, name) || w.input.Drill && kind == argocd.Secret {
		return nil
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	err := w.contents.objects.each(kind, func(object *unstructured.Unstructured) error {
		ref := argocd.Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
		if w.order.Last[ref] == (name == parentsStep) {
			group.Go(func() error { return w.put(groupCtx, ref, object) })
		}
		return groupCtx.Err()
	})
	if err := cmp.Or(group.Wait(), err); err != nil {
		return err
	}
	w.noteLists()
	w.record.Kinds, w.record.Counts, w.record.Rejections = append(w.record.Kinds, name), w.result, w.rejections
	return w.record.save(ctx)
}

func (w *writer) suspends() bool { return w.input.SuspendSync || w.input.Drill }

// prepare makes a saved object the one that this restore asks for.
func (w *writer) prepare(kind *argocd.Kind, saved *unstructured.Unstructured) {
	clean(kind, saved)
	argocd.EditNamespaces(kind, saved, func(entries []string) []string { return w.contents.place.served(entries, w.contents.others) })
	for _, namespace := range w.contents.movePolicies(kind, saved) {
		w.list(noteUnfollowed, namespace+" in "+saved.GetName())
	}
	if w.suspends() {
		suspend(kind, saved)
	}
	if w.input.Drill {
		detach(kind, saved, w.instanceLabels)
	}
}

func (w *writer) put(ctx context.Context, ref argocd.Ref, saved *unstructured.Unstructured) error {
	kind := ref.Kind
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
	if err == nil && did == create && w.order.Paused[ref] && !w.input.DryRun {
		err = kube.RetryRaces(ctx, func() error { return w.completePause(ctx, ref) })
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
		return create, nil, w.create(ctx, ref, saved.DeepCopy())
	case w.spares(ref, live):
		return leave, nil, errSpared
	case live.GetDeletionTimestamp() != nil:
		return leave, nil, errTerminating
	}
	merged := merge(live, saved, w.instanceLabels)
	switch {
	case w.keepsCredentials(ref):
		if keepCredentials(ref, live, merged) {
			w.list(noteCredentials, ref.Kind.Name+" "+ref.Name)
		}
	case ref.Kind == argocd.AppProject:
		enableTokens(merged, saved)
	}
	// A pause that its parent has ended meanwhile is not renewed.
	if w.order.Paused[ref] && (argocd.IsPaused(ref.Kind, live) || w.beforeStart) {
		if err := argocd.Pause(ref.Kind, merged); err != nil {
			return leave, nil, err
		}
	}
	if reflect.DeepEqual(merged.Object, live.Object) {
		return leave, nil, nil
	}
	for _, change := range argocd.Diff(ref.Kind, live, merged) {
		fields = append(fields, change.Path)
	}
	if owner, _, _ := strings.Cut(live.GetAnnotations()[bootstrap.TrackingAnnotation], ":"); owner != "" && len(fields) > 0 && !w.beforeStart {
		w.list(noteInGit, fmt.Sprintf("%s (in Application %s)", ref, owner))
	}
	return update, fields, w.client.Update(ctx, ref.Kind, merged)
}

func (w *writer) create(ctx context.Context, ref argocd.Ref, object *unstructured.Unstructured) error {
	if ref.Kind == argocd.AppProject {
		enableTokens(object, object)
	}
	if step := w.order.Plan[ref]; step.SyncsAtOnce() {
		object.Object["operation"] = gjson.ParseBytes(step.Sync).Value()
		w.list(noteSynced, ref.Namespace+"/"+ref.Name)
	}
	if w.order.Paused[ref] {
		if err := argocd.Pause(ref.Kind, object); err != nil {
			return err
		}
	}
	return w.client.Create(ctx, ref.Kind, object)
}

// completePause makes the update that argocd.Pause needs.
func (w *writer) completePause(ctx context.Context, ref argocd.Ref) error {
	live, err := w.client.Get(ctx, ref)
	if err != nil || !argocd.IsPaused(ref.Kind, live) {
		return err
	}
	if err := argocd.Pause(ref.Kind, live); err != nil {
		return err
	}
	return w.client.Update(ctx, ref.Kind, live)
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
	case len(argocd.UnknownFields(err)) > 0:
		return "its CRD is older than the backup's, and would drop " + strings.Join(argocd.UnknownFields(err), ", "), true
	case apierrors.IsBadRequest(err) && kind == argocd.Secret:
		return "the API server or a webhook finds it malformed", true
	}
	return err.Error(), apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		apierrors.IsNotFound(err) || apierrors.IsRequestEntityTooLargeError(err)
}
