package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ArgoCDExport backs up the Argo CD in its namespace, once or on a schedule.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=dexp,categories={davit,davit-namespaced}
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Schedule,type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Last Backup",type=date,JSONPath=`.status.lastBackup.time`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ArgoCDExport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// When to back up, and where to.
	// +kubebuilder:default={}
	// +optional
	Spec ArgoCDExportSpec `json:"spec"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status ArgoCDExportStatus `json:"status,omitempty"`
}

// ArgoCDExportSpec says when to back up, and where to.
type ArgoCDExportSpec struct {
	// Accepted for argocd-operator's manifests and not used: the Argo CD in this namespace is backed up.
	// +kubebuilder:validation:MaxLength=253
	ArgoCD string `json:"argocd,omitempty"`

	// When to back up, in cron syntax, such as "0 2 * * *". With no schedule, one backup is made.
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule,omitempty"`

	// The schedule's time zone, such as Europe/Zurich; by default UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`

	// Stops backups, except those that you request with the annotation davit.dev/run.
	Suspend bool `json:"suspend,omitempty"`

	// Where backups go; by default to a claim with this resource's name.
	Storage BackupStorage `json:"storage,omitzero,omitempty"`

	// Which backups to keep; by default the last 14, and 7 daily, 4 weekly and 6 monthly ones.
	Retention BackupRetention `json:"retention,omitzero,omitempty"`

	// Namespaces whose Applications and ApplicationSets are saved in addition to those that Argo CD serves.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	ApplicationNamespaces []string `json:"applicationNamespaces,omitempty"`

	// Namespaces that Argo CD serves and that are not to be saved, as names or as patterns such as team-*.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=set
	ExcludeNamespaces []string `json:"excludeNamespaces,omitempty"`

	// More ConfigMaps and Secrets of this namespace to save, such as TLS Secrets.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:XValidation:rule="self.kind in ['ConfigMap', 'Secret']",message="kind must be ConfigMap or Secret: the other kinds are always saved"
	// +kubebuilder:validation:items:XValidation:rule="has(self.names) || has(self.selector)",message="set names or selector"
	// +listType=atomic
	Extras []ObjectFilter `json:"extras,omitempty"`

	// The worker's image, which must be one of davit; by default davit's own.
	Image Image `json:"image,omitempty"`

	// The tag or digest of that image.
	Version ImageVersion `json:"version,omitempty"`

	// When to pull the worker's image; by default as davit's own.
	ImagePullPolicy PullPolicy `json:"imagePullPolicy,omitempty"`

	// Adjusts the workers' pods.
	Pod Pod `json:"pod,omitzero,omitempty"`
}

// ObjectFilter picks the objects of one kind that meet all of its other fields.
// +kubebuilder:validation:XValidation:rule="!has(self.namespaces) || self.kind in ['Application', 'ApplicationSet']",message="only Applications and ApplicationSets can be in other namespaces: remove namespaces"
type ObjectFilter struct {
	// The objects' kind.
	// +kubebuilder:validation:Enum=ConfigMap;Secret;AppProject;Application;ApplicationSet
	// +kubebuilder:validation:MaxLength=16
	Kind string `json:"kind"`

	// The objects' names; by default any.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +listType=atomic
	Names []string `json:"names,omitempty"`

	// The namespaces that Applications or ApplicationSets were saved from; by default any.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=atomic
	Namespaces []string `json:"namespaces,omitempty"`

	// The objects' labels; by default any.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// BackupStorage is where backups are, and the Secret with their key.
// +kubebuilder:validation:XValidation:rule="has(self.backend) && !(self.backend.lowerAscii().matches('^(local)?$')) || !(has(self.bucket) || has(self.region) || has(self.endpoint) || has(self.caBundle) || has(self.workloadIdentity) && self.workloadIdentity)",message="bucket, region, endpoint, caBundle and workloadIdentity need a cloud: set backend to aws, azure or gcp"
// +kubebuilder:validation:XValidation:rule="!has(self.claimName) || !has(self.backend) || self.backend.lowerAscii().matches('^(local)?$')",message="claimName needs the backend local"
// +kubebuilder:validation:XValidation:rule="!has(self.endpoint) || !has(self.backend) || !(self.backend.lowerAscii() in ['aws', 's3']) || self.endpoint.matches('^https?://[^/]+/?$')",message="an S3 endpoint has no path: put that into bucket and prefix"
// +kubebuilder:validation:XValidation:rule="!has(self.serverSideEncryption) || has(self.backend) && self.backend.lowerAscii() in ['aws', 's3']",message="serverSideEncryption needs the backend aws or s3"
// +kubebuilder:validation:XValidation:rule="!has(self.azureCloud) || has(self.backend) && self.backend.lowerAscii() == 'azure'",message="azureCloud needs the backend azure"
type BackupStorage struct {
	// local (a claim, and the default), aws or s3 (any S3 server), azure or gcp, in any letter case.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['', 'local', 'aws', 's3', 'azure', 'gcp']",message="must be local, aws (or s3), azure or gcp"
	Backend string `json:"backend,omitempty"`

	// The Secret with backup.key and the cloud's credentials; by default <name>-export.
	// If you name one here, davit waits for it and never creates it. It can be one that a Bucket writes.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$`
	SecretName string `json:"secretName,omitempty"`

	// The PersistentVolumeClaim of the backend local; by default the export's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ClaimName string `json:"claimName,omitempty"`

	// How an export creates that claim if it is missing; by default 2Gi, ReadWriteOnce.
	// A claim that exists is never changed.
	PVC *corev1.PersistentVolumeClaimSpec `json:"pvc,omitempty"`

	// The bucket or container, in place of the one that the Secret names.
	// +kubebuilder:validation:MaxLength=222
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-._a-zA-Z0-9]+[a-zA-Z0-9]$`
	Bucket string `json:"bucket,omitempty"`

	// The folder in the bucket or the claim, such as clusters/production.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^/?([-_=a-zA-Z0-9][-._=a-zA-Z0-9]*(/|$))*$')",message="must be a path such as clusters/production, of letters, digits and -._= with no part that begins with a dot"
	Prefix string `json:"prefix,omitempty"`

	// The S3 region, in place of the Secret's, or the location of a new Google bucket.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[-_a-zA-Z0-9]+$`
	Region string `json:"region,omitempty"`

	// The server, if it is not the cloud's own, such as http://minio.storage.svc:9000.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://([a-zA-Z0-9]([-a-zA-Z0-9._]*[a-zA-Z0-9.])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?(/[-/._a-zA-Z0-9]*)?$')",message="must be a URL such as http://minio.storage.svc:9000, with no credentials and no query"
	Endpoint string `json:"endpoint,omitempty"`

	// Certificate authorities to trust in addition to the public ones.
	CABundle *CABundle `json:"caBundle,omitempty"`

	// Signs in with the cloud identity of pod.serviceAccountName, in place of credentials in the Secret.
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`

	// Asks S3 to encrypt each file too, as some bucket policies demand.
	ServerSideEncryption *ServerSideEncryption `json:"serverSideEncryption,omitempty"`

	// The Azure cloud that the account is in; by default AzurePublic.
	// +kubebuilder:validation:Enum=AzurePublic;AzureChina;AzureUSGovernment
	AzureCloud string `json:"azureCloud,omitempty"`
}

// ServerSideEncryption says how S3 encrypts the files, on top of davit's own encryption.
// +kubebuilder:validation:XValidation:rule="!has(self.kmsKeyID) || self.type == 'KMS'",message="kmsKeyID needs the type KMS"
type ServerSideEncryption struct {
	// S3 for keys that the server manages, or KMS.
	// +kubebuilder:validation:Enum=S3;KMS
	Type string `json:"type"`

	// The ID, alias or ARN of the KMS key; by default the server's choice.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^[-/:._a-zA-Z0-9]+$`
	KMSKeyID string `json:"kmsKeyID,omitempty"`
}

// BackupRetention says which backups to keep. A backup stays if any of the keep fields
// keeps it, unless it is older than maxAge. The newest always stays.
type BackupRetention struct {
	// Keeps this many of the newest backups.
	// +kubebuilder:validation:Minimum=1
	KeepLast int32 `json:"keepLast,omitempty"`

	// Keeps the newest backup of each day, for this many days that have one.
	// +kubebuilder:validation:Minimum=1
	KeepDaily int32 `json:"keepDaily,omitempty"`

	// Keeps the newest backup of each week, for this many weeks that have one.
	// +kubebuilder:validation:Minimum=1
	KeepWeekly int32 `json:"keepWeekly,omitempty"`

	// Keeps the newest backup of each month, for this many months that have one.
	// +kubebuilder:validation:Minimum=1
	KeepMonthly int32 `json:"keepMonthly,omitempty"`

	// How long to keep a backup at most, such as 30d or 36h.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$') && self.matches('[1-9]')",message="must be a time above zero in days, hours, minutes and seconds, such as 30d or 1d12h"
	MaxAge string `json:"maxAge,omitempty"`
}

// Phase sums a status up in one word, as argocd-operator does.
// +kubebuilder:validation:Enum=Pending;Completed;Failed
type Phase string

// The phases.
const (
	PhasePending   Phase = "Pending"
	PhaseCompleted Phase = "Completed"
	PhaseFailed    Phase = "Failed"
)

// ArgoCDExportStatus is what davit last saw of an export.
type ArgoCDExportStatus struct {
	Status `json:",inline"`

	// Pending before and during a backup, then Completed or Failed.
	Phase Phase `json:"phase,omitempty"`

	// The newest backup that was written and read back.
	LastBackup *BackupSummary `json:"lastBackup,omitempty"`

	// The backups that the storage held after that run, newest first. At most 100 are listed.
	// +listType=atomic
	Backups []RetainedBackup `json:"backups,omitempty"`

	// Stands for the storage that the export last made a backup in.
	Storage string `json:"storage,omitempty"`

	// The latest run that failed or was missed. It stays after later ones succeed.
	LastFailure *RunFailure `json:"lastFailure,omitempty"`

	// When the schedule is next due.
	NextRun *metav1.Time `json:"nextRun,omitempty"`

	// The Job that creates the claim.
	ClaimRun *Run `json:"claimRun,omitempty"`

	// The Job that checks the storage and creates the key.
	KeyRun *Run `json:"keyRun,omitempty"`

	// The latest backup Job that the schedule did not start.
	Run *Run `json:"run,omitempty"`
}

// BackupSummary describes one backup.
type BackupSummary struct {
	// The file's name, as spec.backup of an ArgoCDRestore takes it.
	Name string `json:"name"`

	// When the backup was begun.
	Time metav1.Time `json:"time"`

	// The file's size in bytes.
	Size int64 `json:"size"`

	// How many objects of each kind it holds.
	Counts map[string]int32 `json:"counts,omitempty"`

	// The fingerprint of the backup's key, as `davit backup list` shows it.
	KeyFingerprint string `json:"keyFingerprint,omitempty"`

	// The namespaces, or patterns, whose Applications are missing from it because davit may not read them.
	// +listType=atomic
	Unsaved []string `json:"unsaved,omitempty"`

	// What the run skipped or left alone.
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
}

// RetainedBackup is a backup that can be restored with the export's keys.
type RetainedBackup struct {
	// The file's name, as spec.backup of an ArgoCDRestore takes it.
	Name string `json:"name"`

	// When the backup was begun.
	Time metav1.Time `json:"time"`

	// How many objects of each kind it holds.
	Counts map[string]int32 `json:"counts,omitempty"`

	// The export that wrote it, if that was another export, or this export in a former cluster.
	Origin string `json:"origin,omitempty"`

	// Set while retention may not delete it, since the next backup had less than half as many Applications.
	Held bool `json:"held,omitempty"`
}

// UnholdAnnotation on an export names held backups, with commas between them, that retention may remove again.
const UnholdAnnotation = Group + "/release-backups"

// ConditionBackupHeld is true on an export while it holds a backup. Otherwise it is absent.
const ConditionBackupHeld = "BackupHeld"

// ConditionBackupLost is true on an export from the loss of a backup until the user has seen it. Otherwise it is absent.
const ConditionBackupLost = "BackupLost"

// Reasons of an ArgoCDExport. An ArgoCDRestore gives some of them too.
const (
	// The Secret has no `backup.key`. davit generates none if the storage already holds backups, or if another tool
	// manages the Secret.
	// Fix: Put the backups' key into the Secret, as `backup.key`.
	ReasonKeyMissing Reason = "KeyMissing"
	// The storage's Secret does not exist yet.
	// Fix: Create it.
	ReasonSecretMissing Reason = "SecretMissing"
	// The namespace has no Argo CD, or a CRD that the backup needs is not installed.
	// Fix: Install Argo CD, or create the resource in the namespace where it runs.
	ReasonArgoCDNotFound Reason = "ArgoCDNotFound"
	// The storage is full. Earlier backups are intact.
	// Fix: Enlarge it, or delete old backups and shorten `retention`.
	ReasonStorageFull Reason = "StorageFull"
	// A backup has changed since it was written, or a new one does not read back correctly.
	// Fix: Check the storage with `davit backup verify`, and restore another backup.
	ReasonBackupDamaged Reason = "BackupDamaged"
	// The backup exceeds a size limit, which the message names.
	// Fix: Shrink or remove the objects that exceed it. If a restore runs out of memory, restore in parts with
	// `include`.
	ReasonBackupTooLarge Reason = "BackupTooLarge"
	// The last backup lacks the Applications of other namespaces, because davit may not read them.
	// Fix: Run the command in the message, or list those namespaces in `excludeNamespaces`. Then make a backup.
	ReasonBackupIncomplete Reason = "BackupIncomplete"
	// On the condition `BackupLost`: a backup that retention would keep is gone or damaged, or none of the export's keys opens it.
	// Fix: Put the file or the key back if you can. Otherwise acknowledge the loss with the command in the message.
	ReasonBackupUnusable Reason = "BackupUnusable"
	// On the condition `BackupHeld`: a backup has less than half the Applications of the one before it. Retention does
	// not delete that earlier backup.
	// Fix: Restore the earlier backup. If you deleted the Applications on purpose, release it with the command in the
	// message.
	ReasonApplicationsLost Reason = "ApplicationsLost"
)
