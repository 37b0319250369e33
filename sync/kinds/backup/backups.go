package backup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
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
	if cmp.Or(e.Status.Storage, e.storage.id()) != e.storage.id() {
		e.Status.LastBackup, e.Status.Backups = nil, nil
		meta.RemoveStatusCondition(&e.Status.Conditions, v1alpha1.ConditionBackupLost)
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
	if e.Status.LastBackup != nil {
		e.Status.Storage = e.storage.id()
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

// judgeLosses leaves the condition as it is while there is no report to go by.
func (e export) judgeLosses() {
	if e.report.Retained == nil {
		return
	}
	seen, err := time.Parse(time.RFC3339, e.Annotations[v1alpha1.LossSeenAnnotation])
	if err != nil || seen.After(e.r.Now.Add(ClockSkew)) {
		seen = time.Time{}
	}
	var unseen []string
	var latest time.Time
	advice := ""
	for _, loss := range e.report.Retained.Lost {
		if !loss.Found.After(seen) {
			continue
		}
		unseen = append(unseen, composite.Printable(fmt.Sprintf("%.100s %.50s", loss.Name, loss.Cause)))
		if loss.Found.After(latest) {
			latest = loss.Found
		}
		if loss.Cause == OtherKey {
			advice = fmt.Sprintf(" %s was replaced, so your copy of it may not open new backups: keep the new key, and add the earlier one to Secret %s as %sold.",
				KeyEntry, e.keySecret(), OlderKeyPrefix)
		}
	}
	message := ""
	if len(unseen) > 0 {
		message = fmt.Sprintf("Backups are lost: %s.%s When you have seen this, run `%s annotate --overwrite argocdexports.davit.dev/%s %s=%s`.",
			composite.Some(unseen, 5), advice, composite.Kubectl(e.Namespace), e.Name, v1alpha1.LossSeenAnnotation, latest.UTC().Format(time.RFC3339))
	}
	e.warn(v1alpha1.ConditionBackupLost, v1alpha1.ReasonBackupUnusable, message)
}

// warn sets a condition that is true while there is a message, and otherwise absent.
func (e export) warn(condition string, reason v1alpha1.Reason, message string) {
	if message != "" {
		e.r.SetCondition(condition, metav1.ConditionTrue, reason, message)
	} else {
		meta.RemoveStatusCondition(&e.Status.Conditions, condition)
	}
}

func (e export) completeness() composite.Outcome {
	last := e.Status.LastBackup
	if last == nil || len(last.Unsaved) == 0 {
		return composite.Outcome{}
	}
	return composite.Stalled(v1alpha1.ReasonBackupIncomplete,
		"%s lacks the Applications of these namespaces, which davit may not read: %.1000s. %s Or list them in spec.excludeNamespaces. Then run `davit run argocdexports/%s -n %s`.",
		last.Name, composite.Printable(composite.Some(last.Unsaved, 10)), GrantAdvice(e.Namespace), e.Name, e.Namespace)
}
