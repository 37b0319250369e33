package backup

import (
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// These are the fields whose change runs a Job again. A new field counts only once it is listed.

func storageInputs(s v1alpha1.BackupStorage) v1alpha1.BackupStorage {
	return v1alpha1.BackupStorage{
		Backend:              s.Backend,
		SecretName:           s.SecretName,
		ClaimName:            s.ClaimName,
		PVC:                  s.PVC,
		Bucket:               s.Bucket,
		Prefix:               s.Prefix,
		Region:               s.Region,
		Endpoint:             s.Endpoint,
		CABundle:             pod.CAInputs(s.CABundle),
		WorkloadIdentity:     s.WorkloadIdentity,
		AzureCloud:           s.AzureCloud,
		ServerSideEncryption: s.ServerSideEncryption,
	}
}

func retentionInputs(r v1alpha1.BackupRetention) v1alpha1.BackupRetention {
	return v1alpha1.BackupRetention{KeepLast: r.KeepLast, KeepDaily: r.KeepDaily, KeepWeekly: r.KeepWeekly, KeepMonthly: r.KeepMonthly, MaxAge: r.MaxAge}
}

func (e export) backupInputs() []any {
	inputs := []any{storageInputs(e.storage.BackupStorage), e.Spec.ApplicationNamespaces, retentionInputs(e.Spec.Retention)}
	if len(e.Spec.Extras) > 0 {
		inputs = append(inputs, e.Spec.Extras)
	}
	if len(e.Spec.ExcludeNamespaces) > 0 {
		inputs = append(inputs, e.Spec.ExcludeNamespaces)
	}
	return inputs
}

// restoreInputs also name a restore's entry in its record, so a change to them would run every finished
// restore again. The export's own settings are not among them, nor is pod: neither makes it another restore.
func restoreInputs(spec v1alpha1.ArgoCDRestoreSpec) []any {
	from := v1alpha1.RestoreSource{ExportName: spec.From.ExportName}
	if spec.From.Storage != nil {
		from.Storage = new(storageInputs(*spec.From.Storage))
	}
	inputs := []any{from, spec.Backup, spec.DryRun, spec.Prune, spec.SuspendSync}
	if selection := selectionOf(spec); selection != nil || spec.Drill {
		inputs = append(inputs, selection, spec.Drill)
	}
	if spec.RestoreCredentials {
		inputs = append(inputs, "credentials")
	}
	return inputs
}
