package backup

import (
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// maxReport is far above what a worker writes. Anyone who may write ConfigMaps can
// forge a report, and must not be able to make status too large to store.
const maxReport = 128 << 10

// report is the report ConfigMap and what it says.
type report struct {
	Report
	configMap task.Report
}

func readReport(r *composite.Request, suffix string) report {
	read := report{configMap: task.Report{Name: composite.Name(r.Parent.GetName(), suffix)}}
	if observed := r.Child(composite.ConfigMaps, r.Home(), read.configMap.Name); observed == nil || len(observed.Data(task.ReportKey)) > maxReport {
		return read
	}
	read.Report, _ = task.Read[Report](r, read.configMap)
	// The CRDs require a time, so a status without one could not be stored.
	if read.LastBackup != nil && read.LastBackup.Time.IsZero() {
		read.LastBackup = nil
	}
	if read.Restored != nil && read.Restored.Time.IsZero() {
		read.Restored = nil
	}
	if read.LastBackup != nil {
		for i, note := range read.LastBackup.Notes {
			read.LastBackup.Notes[i] = composite.Printable(note)
		}
	}
	if read.Retained != nil {
		read.Retained.Backups = slices.DeleteFunc(read.Retained.Backups, func(b v1alpha1.RetainedBackup) bool { return b.Time.IsZero() })
	}
	return read
}

func phaseOf(verdict composite.Verdict) v1alpha1.Phase {
	switch verdict.Reason {
	case "":
		return v1alpha1.PhaseCompleted
	case v1alpha1.ReasonProgressing, v1alpha1.ReasonSuspended, v1alpha1.ReasonSecretMissing, v1alpha1.ReasonExportNotFound:
		return v1alpha1.PhasePending
	default:
		return v1alpha1.PhaseFailed
	}
}
