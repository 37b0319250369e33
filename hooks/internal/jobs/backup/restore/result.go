package restore

import (
	"cmp"
	"fmt"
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
	maxNotes     = 10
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
func (w *writer) note(format string, args ...any) string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(w.record.Notes, text) {
		w.log.Warn(text)
		if len(w.record.Notes) < maxNotes {
			w.record.Notes = append(w.record.Notes, text)
		}
	}
	return text
}

// warnOfLiveNamespaces returns its note, or "" if the restore stays out of the namespaces that the backed-up Argo CD uses.
func (w *writer) warnOfLiveNamespaces() string {
	place := w.contents.place
	live := slices.DeleteFunc(w.otherSources(), func(from string) bool { return place.target(from) != from || from == place.home })
	if place.origin == place.home || len(live) == 0 {
		return ""
	}
	return w.note("Warning: the backup is of the Argo CD in %s, and this restore into %s also writes to namespaces that the original Argo CD may still use: %s. "+
		"For a rehearsal, set spec.drill or spec.namespaceMapping.", place.origin, place.home, argocd.Enumerate(live))
}

func (w *writer) noteSkippedNamespaces() {
	skipped := slices.DeleteFunc(slices.Clone(w.contents.others), func(from string) bool { return w.contents.place.target(from) != "" })
	if len(skipped) > 0 {
		w.note("Skipped namespaces: %s.", argocd.Enumerate(skipped))
	}
}

// noteConsequences says what is left for the user once an object is written.
func (w *writer) noteConsequences(ref argocd.Ref, saved *unstructured.Unstructured, did action) {
	patch, _, _ := unstructured.NestedString(saved.Object, "spec", "templatePatch")
	place := w.contents.place
	switch {
	case ref.Kind == argocd.ConfigMap && ref.Name == argocd.Parameters && did != leave && !w.input.DryRun && !w.beforeStart:
		w.note("Restart Argo CD's pods: they read %s only when they start.", argocd.Parameters)
	case w.suspends() && strings.Contains(patch, "automated"):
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
