package v1alpha1

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The conditions that every kind has, with the meaning that kstatus gives them.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// Status is the part of status that every kind has.
type Status struct {
	// The generation of the spec that this status describes; -1 before the first sync.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`

	// Ready says that the resource does its job, Reconciling that davit is working
	// towards that, and Stalled that it needs your help.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Since when davit has asked for a child that has not appeared.
	MissingSince *metav1.Time `json:"missingSince,omitempty"`

	// The children that davit has asked to be created, updated or deleted, and still waits for.
	// +listType=atomic
	Pending []PendingChild `json:"pending,omitempty"`

	// The value of the annotation davit.dev/run, once the run that it asked for has ended.
	LastHandledRun string `json:"lastHandledRun,omitempty"`

	// The last ten things that happened, oldest first.
	// +listType=atomic
	History []HistoryEntry `json:"history,omitempty"`

	// Set once davit has seen that the resource is being deleted, and not with --cascade=orphan.
	Cascades bool `json:"cascades,omitempty"`
}

// PendingChild is a child that is not yet as davit has asked for it.
type PendingChild struct {
	// The child's kind, namespace and name.
	Child string `json:"child"`

	// What davit waits for.
	State PendingState `json:"state"`

	// Since when it has waited.
	Since metav1.Time `json:"since"`
}

// PendingState is what davit waits for.
// +kubebuilder:validation:Enum=Creation;Update;Deletion
type PendingState string

// The states of a pending child.
const (
	PendingCreation PendingState = "Creation"
	PendingUpdate   PendingState = "Update"
	PendingDeletion PendingState = "Deletion"
)

// HistoryEntry is one thing that happened to a resource.
type HistoryEntry struct {
	// When davit saw it.
	Time metav1.Time `json:"time"`

	// What happened, in one word.
	Reason Reason `json:"reason"`

	// The start of the message that went with it.
	Message string `json:"message,omitempty"`
}

// Common returns the shared part of the kind's status that embeds it.
func (s *Status) Common() *Status { return s }

// RunResult is how far a run has come.
// +kubebuilder:validation:Enum=Running;Succeeded;Failed
type RunResult string

// The results of a run.
const (
	RunRunning   RunResult = "Running"
	RunSucceeded RunResult = "Succeeded"
	RunFailed    RunResult = "Failed"
)

// Run reports the latest Job of one task.
type Run struct {
	// The name of the Job.
	Job string `json:"job"`

	// Counts the runs, from 1.
	Number int32 `json:"number"`

	// A hash of the settings that the Job ran with.
	Inputs string `json:"inputs"`

	// A hash of the last value of the annotation davit.dev/run that started a run.
	Trigger string `json:"trigger,omitempty"`

	// How far the Job has come.
	Result RunResult `json:"result"`

	// Whether the running Job's pod has been seen to start.
	Started bool `json:"started,omitempty"`

	// Why the Job failed; while a retry runs, why the one before it failed.
	Reason Reason `json:"reason,omitempty"`

	// How many runs in a row have failed with these settings.
	Failures int32 `json:"failures,omitempty"`

	// Why the Job ran although the one before it had succeeded with the same settings.
	Cause string `json:"cause,omitempty"`

	// How many runs in a row have had this cause.
	Repeats int32 `json:"repeats,omitempty"`

	// Set if the Job ran only because verifyEvery had passed. Ready stays true during such a run.
	Periodic bool `json:"periodic,omitempty"`

	// When the Job finished.
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}

// Finished is when the run ended. It is the zero time for a run that has not, or for none.
func (r *Run) Finished() time.Time {
	if r == nil || r.FinishedAt == nil {
		return time.Time{}
	}
	return r.FinishedAt.Time
}

// SucceededAt is when the run succeeded, or the zero time.
func (r *Run) SucceededAt() time.Time {
	if r == nil || r.Result != RunSucceeded {
		return time.Time{}
	}
	return r.Finished()
}

// RunFailure describes one run that failed.
type RunFailure struct {
	// When it failed, or was due.
	Time metav1.Time `json:"time"`

	// Its Job, if it had one.
	Job string `json:"job,omitempty"`

	// Why it failed.
	Reason Reason `json:"reason"`

	// The worker's error message, if it could report one.
	Message string `json:"message,omitempty"`

	// Set on a scheduled run's failure once a later run has succeeded.
	Resolved bool `json:"resolved,omitempty"`
}

// Policy says what happens to data when its resource is deleted.
// +kubebuilder:validation:Enum=Retain;Delete
type Policy string

// The policies.
const (
	Retain Policy = "Retain"
	Delete Policy = "Delete"
)

// ObjectRef names a Secret or a ConfigMap.
type ObjectRef struct {
	// The object's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`
}

// DataKey is the name of an entry in a Secret or a ConfigMap.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$`
type DataKey string

// CABundle says where the PEM certificates of private authorities are.
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.secretRef)",message="set exactly one of configMapRef and secretRef"
type CABundle struct {
	// The ConfigMap that holds the certificates.
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`

	// The Secret that holds the certificates.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`

	// The entry that holds them.
	// +kubebuilder:default=ca.crt
	Key DataKey `json:"key,omitempty"`
}

// Image is a container image, with or without a tag or a digest.
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:XValidation:rule="self.matches('^([a-zA-Z0-9][-a-zA-Z0-9._:/]*(@[a-z0-9]+:[a-fA-F0-9]{32,})?)?$') && !self.contains('://')",message="must be an image such as registry.example.com/team/name:v1, with no scheme and no spaces"
type Image string

// ImageVersion is an image's tag, or its digest.
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:XValidation:rule="self.matches('^([a-zA-Z0-9_][-a-zA-Z0-9._]{0,127}|([a-zA-Z0-9_][-a-zA-Z0-9._]{0,127})?@?sha(256|512):[a-f0-9]+)?$')",message="must be a tag such as v1.2.3, or a digest such as sha256:0123…"
type ImageVersion string

// PullPolicy says when a node pulls an image.
// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
type PullPolicy string

// Pod adjusts the pods that a resource runs. It wins over davit's defaults and
// the server's settings; the kind's own fields win over it.
type Pod struct {
	// Labels for the pods. They cannot replace a label that selects the pods.
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations for the pods.
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]string `json:"annotations,omitempty"`

	// Requests and limits, merged over the defaults one resource at a time.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// Node labels that the pods need, merged over kubernetes.io/os: linux.
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Taints that the pods tolerate.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// The pods' affinity.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// The pods' PriorityClass.
	// +kubebuilder:validation:MaxLength=253
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// Merged over the default one field at a time. It must stay within the Pod
	// Security level restricted.
	// +kubebuilder:validation:XValidation:rule="!has(self.runAsUser) || self.runAsUser > 0",message="runAsUser must be above 0: davit's pods do not run as root"
	// +kubebuilder:validation:XValidation:rule="!has(self.runAsNonRoot) || self.runAsNonRoot",message="runAsNonRoot must be true or absent: davit's pods do not run as root"
	// +kubebuilder:validation:XValidation:rule="!has(self.seccompProfile) || self.seccompProfile.type in ['RuntimeDefault', 'Localhost']",message="seccompProfile.type must be RuntimeDefault or Localhost"
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`

	// Secrets to pull images with, added to the server's.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	ImagePullSecrets []ObjectRef `json:"imagePullSecrets,omitempty"`

	// An existing ServiceAccount to run as, in place of davit's choice.
	// +kubebuilder:validation:MaxLength=253
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// Environment variables for every container.
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`
}
