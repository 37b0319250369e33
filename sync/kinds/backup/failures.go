package backup

import (
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// The failures of the export's and the restore's workers.
//
// A restore is not retried where that could overwrite live objects days later, or
// again and again: those failures wait for davit.dev/run.
var (
	KeyMissing = task.Failure{Code: 40, Reason: v1alpha1.ReasonKeyMissing, Remedy: task.ByUser,
		Fix: "Put the key of the backups into the Secret, as backup.key."}
	SecretMissing = task.Failure{Code: 41, Reason: v1alpha1.ReasonSecretMissing, Remedy: task.ByWaiting,
		Fix: "Waiting for the storage's Secret to be created."}
	ArgoCDNotFound = task.Failure{Code: 42, Reason: v1alpha1.ReasonArgoCDNotFound, Remedy: task.ByUser,
		Fix: "Install Argo CD, or create this resource in the namespace where it runs."}
	StorageFull = task.Failure{Code: 43, Reason: v1alpha1.ReasonStorageFull, Remedy: task.ByUser,
		Fix: "The storage is full; earlier backups are intact. Enlarge it or delete old backups, and consider a shorter retention."}
	BackupDamaged = task.Failure{Code: 44, Reason: v1alpha1.ReasonBackupDamaged, Remedy: task.ByUser,
		Fix: "A backup is damaged. Check the storage with `davit backup verify`; to restore, name another backup."}
	BackupTooLarge = task.Failure{Code: 45, Reason: v1alpha1.ReasonBackupTooLarge, Remedy: task.ByUser,
		Fix: "The backup exceeds a size limit, which the worker's log names."}
	WrongKey = task.Failure{Code: 46, Reason: v1alpha1.ReasonWrongKey, Remedy: task.ByUser,
		Fix: "Add the key that this backup was written with to the Secret, as an entry such as backup.key.old. Leave backup.key as it is."}
	BackupNotFound = task.Failure{Code: 47, Reason: v1alpha1.ReasonBackupNotFound, Remedy: task.BySpec,
		Fix: "Create the restore again with the right storage and backup, or give the annotation davit.dev/run a new value once the backup is there."}
	BackupAmbiguous = task.Failure{Code: 48, Reason: v1alpha1.ReasonBackupAmbiguous, Remedy: task.BySpec,
		Fix: "Create the restore again, with the backup's name in spec.backup."}
	ObjectsRejected = task.Failure{Code: 49, Reason: v1alpha1.ReasonObjectsRejected, Remedy: task.BySpec,
		Fix: "The API server refused some of the backup's objects. Remove the cause, then give the annotation davit.dev/run a new value."}
	// ObjectAmbiguous shares its reason with BackupAmbiguous, and has another fix.
	ObjectAmbiguous = task.Failure{Code: 51, Reason: v1alpha1.ReasonBackupAmbiguous, Remedy: task.BySpec,
		Fix: "Nothing was changed. A filter matches objects in several namespaces: create the restore again, with namespaces set in that filter."}
	MappingMissing = task.Failure{Code: 52, Reason: v1alpha1.ReasonMappingMissing, Remedy: task.BySpec,
		Fix: `Nothing was changed. Create the restore again: with spec.drill for a rehearsal, or with spec.namespaceMapping, where {"*": "*"} leaves all namespaces where they were.`}
	NothingMatched = task.Failure{Code: 50, Reason: v1alpha1.ReasonNothingMatched, Remedy: task.BySpec,
		Fix: "Nothing was changed. A filter or spec.namespaceMapping matches nothing in the backup: create the restore again, with that field corrected or with another backup."}
)

var (
	exportFailures  = []task.Failure{KeyMissing, SecretMissing, ArgoCDNotFound, StorageFull, BackupDamaged, BackupTooLarge}
	restoreFailures = []task.Failure{
		KeyMissing, ArgoCDNotFound, BackupDamaged, BackupTooLarge, WrongKey, BackupNotFound, BackupAmbiguous, ObjectsRejected,
		NothingMatched, ObjectAmbiguous, MappingMissing,
		task.Unsupported.WithFix("The backup was written by a newer davit, or the storage lacks a feature. The worker's log says which."),
	}
)
