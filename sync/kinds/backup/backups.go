package backup

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// recordBackups copies what the worker reported into status, where it outlasts the report.
func (e export) recordBackups() {
	if e.Status.LastBackup != nil && e.inFuture(e.Status.LastBackup) {
		e.Status.LastBackup = nil
	}
	reported, recorded := e.report.LastBackup, e.Status.LastBackup
	if reported != nil && (recorded == nil || !reported.Time.Before(&recorded.Time)) {
		if !e.inFuture(reported) {
			e.Status.LastBackup = reported
		}
		if e.report.Retained != nil {
			e.Status.Backups = e.report.Retained.Backups
		}
	}
	unheld := e.unheld()
	for i, retained := range e.Status.Backups {
		e.Status.Backups[i].Held = retained.Held && !slices.Contains(unheld, retained.Name)
	}
}

func (e export) inFuture(made *v1alpha1.BackupSummary) bool {
	return made.Time.After(e.r.Now.Add(ClockSkew))
}

func (e export) unheld() []string {
	return strings.FieldsFunc(e.Annotations[v1alpha1.UnholdAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// heldMessage is empty unless a backup is held.
func (e export) heldMessage() string {
	unheld := e.unheld()
	var held, annotation []string
	for _, retained := range e.Status.Backups {
		if retained.Held {
			held = append(held, fmt.Sprintf("%s (Applications: %d)", retained.Name, retained.Counts["Application"]))
		}
		// The command replaces the annotation, so it must also list the backups that are in it already.
		if retained.Held || slices.Contains(unheld, retained.Name) {
			annotation = append(annotation, retained.Name)
		}
	}
	if len(held) == 0 {
		return ""
	}
	return fmt.Sprintf("Retention does not delete these backups, since the backup after each had less than half as many Applications: %s. "+
		"If you deleted those Applications on purpose, release the backups with `%s annotate --overwrite argocdexports.davit.dev/%s %s=%s`.",
		strings.Join(held, ", "), composite.Kubectl(e.Namespace), e.Name, v1alpha1.UnholdAnnotation, strings.Join(annotation, ","))
}

func (e export) setHeldCondition() {
	if message := e.heldMessage(); message != "" {
		e.r.SetCondition(v1alpha1.ConditionBackupHeld, metav1.ConditionTrue, v1alpha1.ReasonApplicationsLost, message)
	} else {
		meta.RemoveStatusCondition(&e.Status.Conditions, v1alpha1.ConditionBackupHeld)
	}
}
