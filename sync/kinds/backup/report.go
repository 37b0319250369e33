package backup

import (
	"cmp"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// readReport drops what is said of an earlier storage, and the entries that have no time. The CRD
// requires one, so a forged report could keep status from being stored.
func (e export) readReport() ExportReport {
	read := ExportWorker.Read(e.r, e.account.Report)
	if cmp.Or(read.StorageID, e.Status.Storage, e.storage.id()) != e.storage.id() {
		return ExportReport{KeyApart: read.KeyApart}
	}
	if read.LastBackup != nil && read.LastBackup.Time.IsZero() {
		read.LastBackup = nil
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
