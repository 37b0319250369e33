package restore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// How much of a run status shows. The log has all.
const (
	shownChanges = 50
	shownFields  = 10
	maxNotes     = 20
)

// action is what a restore does to one object.
type action string

const (
	leave  action = "leave"
	create action = "create"
	update action = "update"
	prune  action = "prune"
)

// done counts and logs what became of one object. The caller holds the mutex.
func (w *writer) done(ref argocd.Ref, did action, fields []string) {
	switch did {
	case leave:
		w.result.Unchanged++
		return
	case create:
		w.result.Created++
	case update:
		w.result.Updated++
	case prune:
		w.result.Pruned++
	}
	details := []any{"object", ref.String()}
	if len(fields) > 0 {
		details = append(details, "fields", strings.Join(fields, " "))
	}
	if !w.input.DryRun {
		w.log.Info(string(did)+"d", details...)
		return
	}
	w.log.Info("would "+string(did), details...)
	shown := slices.Clone(fields[:min(len(fields), shownFields)])
	for i, field := range shown {
		shown[i] = fmt.Sprintf("%.120s", field)
	}
	w.changes = append(w.changes, v1alpha1.RestoreChange{Object: ref.String(), Action: string(did), Fields: shown})
}

// note tells the user something in the result, once.
func (w *writer) note(format string, args ...any) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(w.record.Notes, text) {
		w.log.Warn(text)
		if len(w.record.Notes) < maxNotes {
			w.record.Notes = append(w.record.Notes, text)
		}
	}
}

// The notes that each list some objects.
const (
	noteCredentials = "These keep their present credentials, which differ from the backup's: %s. To put the earlier ones back, set restoreCredentials."
	noteInGit       = "These are in Git, so the next sync or self-heal undoes the restore unless you revert them there too: %s."
	noteSynced      = "These Applications are synced by hand, and get one sync to the revision that they last deployed: %s."
	noteUnfollowed  = "RBAC policies still name namespaces that were moved, in a form that davit cannot follow: %s. Correct them by hand."
)

// list adds an object to one of those notes.
func (w *writer) list(note, object string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.noted[note] = append(w.noted[note], object)
}

// noteLists writes those notes, once no object is being written.
func (w *writer) noteLists() {
	for _, note := range slices.Sorted(maps.Keys(w.noted)) {
		w.noteAll(note, w.noted[note])
	}
	clear(w.noted)
}

func (w *writer) noteAll(format string, items []string) {
	if len(items) > 0 {
		w.note(format, argocd.Enumerate(items))
	}
}

// noteGaps says, before the first write, what this restore does not bring back.
func (w *writer) noteGaps() {
	w.noteAll("Skipped namespaces: %s.", slices.DeleteFunc(slices.Clone(w.contents.others), func(from string) bool { return w.contents.place.target(from) != "" }))
	w.noteAll("The backup is incomplete: it lacks the Applications of %s.", w.contents.manifest.Unsaved)
	w.noteAll("These Applications are synced by hand, and davit does not sync them, since their cluster was not lost: %s.", w.order.Unsynced)
	if unknown := w.contents.followSets(); !w.contents.filter.all() {
		w.noteAll("The project of these ApplicationSets is a template that davit cannot follow, so it was not restored: %s. Include it if it is missing.", unknown)
	}
	if w.input.Drill {
		w.note("A drill restores no Secret and no other credential, and its Applications reach no cluster.")
	}
	if len(w.order.Paused) > 0 && !w.beforeStart {
		w.note("Applications and ApplicationSets that wait until their parent syncs them: %d. To start one that is no longer in Git, remove its annotation %s.",
			len(w.order.Paused), argocd.SkipAnnotation)
	}
}

// noteConsequences says what is left for the user once an object is written.
func (w *writer) noteConsequences(ref argocd.Ref, saved *unstructured.Unstructured, did action) {
	patch, _, _ := unstructured.NestedString(saved.Object, "spec", "templatePatch")
	place := w.contents.place
	switch {
	case ref.Kind == argocd.ConfigMap && ref.Name == argocd.Parameters && did != leave && !w.input.DryRun && !w.beforeStart:
		w.note("Restart Argo CD's pods: they read %s only when they start.", argocd.Parameters)
	case w.input.SuspendSync && strings.Contains(patch, "automated"):
		w.note("The templatePatch of %s may turn automated sync on again.", ref)
	case ref.Kind == argocd.Application && place.origin != place.home && slices.ContainsFunc(saved.GetFinalizers(), isArgoCDs):
		w.note("Applications keep Argo CD's finalizers, so deleting one deletes its workloads. For a copy that is safe to delete, set spec.drill.")
	}
}

func (w *writer) finalResult(source *archive.Backup) *v1alpha1.RestoreResult {
	result := w.result
	result.Backup, result.Verified, result.Time = source.Name, source.Manifest != nil, metav1.Now()
	result.Notes = w.record.Notes
	// What would be lost comes first.
	order := []string{string(prune), string(update), string(create)}
	slices.SortFunc(w.changes, func(a, b v1alpha1.RestoreChange) int {
		return cmp.Or(slices.Index(order, a.Action)-slices.Index(order, b.Action), cmp.Compare(a.Object, b.Object))
	})
	result.Changes = w.changes[:min(len(w.changes), shownChanges)]
	return &result
}
