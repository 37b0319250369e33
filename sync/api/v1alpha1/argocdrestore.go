package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ArgoCDRestore puts one backup back into its namespace, once.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=dres,categories={davit,davit-namespaced}
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Backup,type=string,JSONPath=`.status.result.backup`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ArgoCDRestore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// What to restore, and how. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: delete this ArgoCDRestore and create it again"
	Spec ArgoCDRestoreSpec `json:"spec"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status ArgoCDRestoreStatus `json:"status,omitempty"`
}

// ArgoCDRestoreSpec says what to restore, and how.
// +kubebuilder:validation:XValidation:rule="!has(self.drill) || !self.drill || !has(self.from.exportName)",message="a drill belongs in a scratch namespace, not beside the export: create it there, with from.storage"
type ArgoCDRestoreSpec struct {
	// Where the backups are.
	From RestoreSource `json:"from"`

	// The backup's file name; by default the latest. It must be named with prune, and
	// when it is not clear whose latest is meant.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*)?$')",message="must be a file name as `davit backup list` shows it; its folder goes into storage.prefix"
	Backup string `json:"backup,omitempty"`

	// Restores only the objects that one of these filters picks, and their projects if those are missing.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Include []ObjectFilter `json:"include,omitempty"`

	// Leaves alone the objects that one of these filters picks.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Exclude []ObjectFilter `json:"exclude,omitempty"`

	// Where the Applications and ApplicationSets of other namespaces go, by the namespace that they were
	// saved from. The value "" skips a namespace, and the key "*" stands for all that are not named.
	// The value "*" leaves them where they were.
	// +kubebuilder:validation:MaxProperties=256
	NamespaceMapping map[string]string `json:"namespaceMapping,omitempty"`

	// Makes a copy that reaches no cluster and has no credentials. It skips the other
	// namespaces that namespaceMapping does not name.
	Drill bool `json:"drill,omitempty"`

	// Verifies the backup and names what would change, and changes nothing.
	DryRun bool `json:"dryRun,omitempty"`

	// Deletes Argo CD's Secrets, projects, Applications and ApplicationSets that the
	// backup does not hold. What they deployed keeps running.
	Prune bool `json:"prune,omitempty"`

	// Restores Applications and the templates of ApplicationSets with automated sync off, and ApplicationSets without RollingSync.
	SuspendSync bool `json:"suspendSync,omitempty"`

	// Also puts back the passwords, tokens and keys that the same Argo CD has changed or revoked since the backup.
	RestoreCredentials bool `json:"restoreCredentials,omitempty"`

	// Adjusts the worker's pod.
	Pod Pod `json:"pod,omitzero,omitempty"`
}

// RestoreSource says where the backups are.
// +kubebuilder:validation:XValidation:rule="has(self.exportName) != has(self.storage)",message="set exactly one of exportName and storage"
type RestoreSource struct {
	// An ArgoCDExport in this namespace, whose storage and key are used. The latest backup is that export's own.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ExportName string `json:"exportName,omitempty"`

	// The storage itself, as an export would name it, for a cluster that has no export.
	// +kubebuilder:validation:XValidation:rule="has(self.secretName) && size(self.secretName) > 0",message="set secretName to the Secret that holds backup.key"
	// +kubebuilder:validation:XValidation:rule="has(self.claimName) || has(self.backend) && !(self.backend.lowerAscii() in ['', 'local'])",message="set claimName to the claim that holds the backups, or backend to aws, azure or gcp"
	Storage *BackupStorage `json:"storage,omitempty"`
}

// ArgoCDRestoreStatus is what davit last saw of a restore.
type ArgoCDRestoreStatus struct {
	Status `json:",inline"`

	// Pending, then Completed or Failed.
	Phase Phase `json:"phase,omitempty"`

	// What the latest finished run did, or with dryRun would have done.
	Result *RestoreResult `json:"result,omitempty"`

	// The latest Job.
	Run *Run `json:"run,omitempty"`
}

// RestoreResult is what one run did.
type RestoreResult struct {
	// The backup that was chosen.
	Backup string `json:"backup"`

	// Whether the backup was checked against its manifest. Backups of argocd-operator have no manifest.
	Verified bool `json:"verified"`

	// When the run finished.
	Time metav1.Time `json:"time"`

	// Objects that were missing.
	Created int32 `json:"created"`

	// Objects that differed from the backup.
	Updated int32 `json:"updated"`

	// Objects that were as in the backup.
	Unchanged int32 `json:"unchanged"`

	// Objects that prune deleted.
	Pruned int32 `json:"pruned"`

	// Objects that the API server refused.
	Rejected int32 `json:"rejected,omitempty"`

	// Set if this is the result of an earlier restore with the same name and spec, so nothing was done now.
	AlreadyRestored bool `json:"alreadyRestored,omitempty"`

	// The first 50 objects that a dry run would change. Its log has all.
	// +listType=atomic
	Changes []RestoreChange `json:"changes,omitempty"`

	// What the run skipped, and what is left for you to do.
	// +listType=atomic
	Notes []string `json:"notes,omitempty"`
}

// RestoreChange is what a restore would do to one object.
type RestoreChange struct {
	// The object, such as "Application argocd/shop".
	Object string `json:"object"`

	// create, update or prune.
	Action string `json:"action"`

	// The first 10 fields that an update would change.
	// +listType=atomic
	Fields []string `json:"fields,omitempty"`
}

// Reasons of an ArgoCDRestore.
const (
	// There is no ArgoCDExport with the name in `from.exportName` in this namespace.
	// Fix: Create it, or create the restore again with `from.storage`.
	ReasonExportNotFound Reason = "ExportNotFound"
	// The backup was written with another key.
	// Fix: Add that key to the Secret, as `backup.key.old`.
	ReasonWrongKey Reason = "WrongKey"
	// The storage has no such backup.
	// Fix: Create the restore again with the right storage and backup name.
	ReasonBackupNotFound Reason = "BackupNotFound"
	// davit cannot tell which backup you mean, or which of several objects with the same name.
	// Fix: Pick one of the choices in the message, and create the restore again with it.
	ReasonBackupAmbiguous Reason = "BackupAmbiguous"
	// The API server refused some of the backup's objects.
	// Fix: Remove the cause, then give the annotation `davit.dev/run` a new value.
	ReasonObjectsRejected Reason = "ObjectsRejected"
	// A filter or a key of `namespaceMapping` matches nothing in the backup, or nothing is left to restore.
	// Fix: Create the restore again with that field corrected, or with another backup.
	ReasonNothingMatched Reason = "NothingMatched"
	// The restore would write to other namespaces of an Argo CD that ran in another namespace than this one.
	// Fix: Create the restore again with `drill` or `namespaceMapping`.
	ReasonMappingMissing Reason = "MappingMissing"
	// A restore with this name and spec ran before, so nothing was restored this time.
	// Fix: To restore now, use `davit restore`. To repeat this resource, use `davit run`.
	ReasonAlreadyRestored Reason = "AlreadyRestored"
)
