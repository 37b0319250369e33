// Package backup decides what an ArgoCDExport and an ArgoCDRestore run, and holds
// the contract with their workers. Like all of sync, it does no I/O.
package backup

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// The workers of an export and of a restore.
var (
	ClaimWorker   = task.Worker[ClaimInput, task.NoReport]{Command: "export-claim", Failures: exportFailures}
	KeyWorker     = task.Worker[KeyInput, ExportReport]{Command: "export-key", Failures: exportFailures}
	ExportWorker  = task.Worker[ExportInput, ExportReport]{Command: "export", Failures: exportFailures}
	RestoreWorker = task.Worker[RestoreInput, RestoreReport]{Command: "restore", Failures: restoreFailures}
)

// Backend is a kind of storage.
type Backend string

// The backends.
const (
	Local Backend = "local"
	AWS   Backend = "aws"
	Azure Backend = "azure"
	GCP   Backend = "gcp"
)

// Entries of the storage's Secret that both sides name.
const (
	KeyEntry          = "backup.key"
	AWSAccessKeyEntry = "aws.access.key.id"
	AWSSecretKeyEntry = "aws.secret.access.key" //nolint:gosec // the entry's name, not its value
)

// OlderKeyPrefix begins the entries of that Secret which hold retired keys.
const OlderKeyPrefix = KeyEntry + "."

// KeySecret names the Secret that has the keys of backups if the storage's own is a Bucket's, which may write all of it anew.
func KeySecret(storageSecret string) string { return composite.Name(storageSecret, "backup-key") }

// OtherNamespaces is the key of a namespace mapping that stands for all that it does not name. As a value it changes nothing.
const OtherNamespaces = "*"

// ClockSkew is how far ahead a backup's time may be before it counts as dated in the future.
const ClockSkew = 5 * time.Minute

// Location is where backups are. What it leaves open comes from the Secret.
type Location struct {
	Backend Backend `json:"backend"`
	// Directory holds the backups of the backend local, and is scratch space for the others.
	Directory        string `json:"directory,omitempty"`
	Bucket           string `json:"bucket,omitempty"`
	Prefix           string `json:"prefix,omitempty"`
	Region           string `json:"region,omitempty"`
	Endpoint         string `json:"endpoint,omitempty"`
	CAFile           string `json:"caFile,omitempty"`
	WorkloadIdentity bool   `json:"workloadIdentity,omitempty"`
	AzureCloud       string `json:"azureCloud,omitempty"`

	ServerSideEncryption *v1alpha1.ServerSideEncryption `json:"serverSideEncryption,omitempty"`
}

// Access is what a worker needs to use the storage.
type Access struct {
	Storage Location `json:"storage"`
	// SecretName is mounted at SecretDir, for a worker that does not ask the API server for it.
	SecretName string `json:"secretName,omitempty"`
	SecretDir  string `json:"secretDir,omitempty"`
	// KeyDir, if set, is where the KeySecret is mounted.
	KeyDir string `json:"keyDir,omitempty"`
}

// ClaimInput is the input of the worker export-claim.
type ClaimInput struct {
	// Namespace is Argo CD's.
	Namespace string                           `json:"namespace"`
	Name      string                           `json:"name"`
	Spec      corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// KeyInput is the input of the worker export-key.
type KeyInput struct {
	// Namespace is Argo CD's.
	Namespace string `json:"namespace"`
	Access
	// CreateSecret is set when nobody else is expected to create the Secret.
	CreateSecret bool `json:"createSecret,omitempty"`
}

// ExportInput is the input of the worker export.
type ExportInput struct {
	// Namespace is Argo CD's.
	Namespace string `json:"namespace"`
	Access
	// Export is the parent's name, and half of the backups' origin.
	Export string `json:"export"`
	// Run is the same for all attempts at one backup, and empty for a scheduled one.
	Run string `json:"run,omitempty"`
	// StorageID stands for the place that the spec names. It comes back in the report.
	StorageID string `json:"storageID,omitempty"`
	// Schedule is in cron syntax, and is read in TimeZone, as the days of Retention are.
	Schedule string `json:"schedule,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`

	ApplicationNamespaces []string `json:"applicationNamespaces,omitempty"`
	ExcludeNamespaces     []string `json:"excludeNamespaces,omitempty"`
	Retention
	// Unheld are the backups that are to be held no longer.
	Unheld []string                `json:"released,omitempty"`
	Extras []v1alpha1.ObjectFilter `json:"extras,omitempty"`
}

// Retention has zero for a rule that is not set. With no count, only MaxAge prunes.
type Retention struct {
	KeepLast    int           `json:"keepLast,omitempty"`
	KeepDaily   int           `json:"keepDaily,omitempty"`
	KeepWeekly  int           `json:"keepWeekly,omitempty"`
	KeepMonthly int           `json:"keepMonthly,omitempty"`
	MaxAge      time.Duration `json:"maxAge,omitempty"`
}

// RestoreInput is the input of the worker restore.
type RestoreInput struct {
	// Namespace is Argo CD's.
	Namespace string `json:"namespace"`
	Access
	// Export, if set, is the export whose latest backup is meant.
	Export string `json:"export,omitempty"`
	// Root, if set, is an Application that never waits for another.
	Root        string `json:"root,omitempty"`
	Credentials bool   `json:"credentials,omitempty"`
	Backup      string `json:"backup,omitempty"`
	DryRun      bool   `json:"dryRun,omitempty"`
	Prune       bool   `json:"prune,omitempty"`
	SuspendSync bool   `json:"suspendSync,omitempty"`
	// Record names the ownerless ConfigMap whose entry Spec says how far this restore has come.
	Record string `json:"record"`
	Spec   string `json:"spec"`
	// Trigger stands for the value of davit.dev/run, and is empty when there is none.
	Trigger string `json:"trigger,omitempty"`
	// Request tells another attempt at one run from a later wish for the same restore.
	Request string `json:"request,omitempty"`
	Drill   bool   `json:"drill,omitempty"`
	// Selection is nil for a restore of everything to where it came from.
	Selection *Selection `json:"selection,omitempty"`
}

// Selection says which objects of a backup are restored, and where to.
type Selection struct {
	Include          []v1alpha1.ObjectFilter `json:"include,omitempty"`
	Exclude          []v1alpha1.ObjectFilter `json:"exclude,omitempty"`
	NamespaceMapping map[string]string       `json:"namespaceMapping,omitempty"`
}

// ExportReport is what the latest backup that succeeded has to say.
type ExportReport struct {
	LastBackup *v1alpha1.BackupSummary `json:"lastBackup,omitempty"`
	Retained   *Retained               `json:"retained,omitempty"`
	// KeyApart says that the key is in the KeySecret.
	KeyApart bool `json:"keyApart,omitempty"`
	// StorageID is the input's. The release b703f93 wrote none.
	StorageID string `json:"storageID,omitempty"`
}

// RestoreReport is the result of a restore that has finished.
type RestoreReport struct {
	Restored *v1alpha1.RestoreResult `json:"restored,omitempty"`
}

// Retained is what the storage held after a backup.
type Retained struct {
	Backups []v1alpha1.RetainedBackup `json:"backups"`
	// Unlisted are the export's own that did not fit into Backups.
	Unlisted []string `json:"unlisted,omitempty"`
	// Lost stay listed until they are whole again.
	Lost []Loss `json:"lost,omitempty"`
	// Verified is the older backup that was last read in full.
	Verified string `json:"verified,omitempty"`
}

// Loss is a backup that should be there to restore, and is not.
type Loss struct {
	Name  string    `json:"name"`
	Cause LossCause `json:"cause"`
	// Found is when a run first noticed.
	Found time.Time `json:"found"`
}

// LossCause completes a sentence about a backup.
type LossCause string

// The causes.
const (
	Gone     LossCause = "is gone"
	Damaged  LossCause = "is damaged"
	OtherKey LossCause = "opens with none of the export's keys"
)
