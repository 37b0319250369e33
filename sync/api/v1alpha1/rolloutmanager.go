package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RolloutManager runs the Argo Rollouts controller for its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=drm,categories=davit
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=`.status.image`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type RolloutManager struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// How the controller should run. It may be empty.
	// +kubebuilder:default={}
	Spec RolloutManagerSpec `json:"spec,omitempty"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status RolloutManagerStatus `json:"status,omitempty"`
}

// RolloutManagerSpec is how the Argo Rollouts controller should run.
type RolloutManagerSpec struct {
	// The controller's image; by default quay.io/argoproj/argo-rollouts.
	Image Image `json:"image,omitempty"`

	// The image's tag or digest. It replaces one that image has.
	Version ImageVersion `json:"version,omitempty"`

	// When to pull the image.
	// +kubebuilder:default=Always
	ImagePullPolicy PullPolicy `json:"imagePullPolicy,omitempty"`

	// Environment variables for the controller.
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`

	// Arguments for the controller, after davit's own.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	ExtraCommandArgs []string `json:"extraCommandArgs,omitempty"`

	// Where the controller may run.
	NodePlacement NodePlacement `json:"nodePlacement,omitzero,omitempty"`

	// Adjusts the controller's pod.
	Pod Pod `json:"pod,omitzero,omitempty"`
}

// NodePlacement says where pods may run.
type NodePlacement struct {
	// Node labels that the pods need, merged over kubernetes.io/os: linux.
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Taints that the pods tolerate.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// RolloutManagerStatus is what davit last saw of the controller.
type RolloutManagerStatus struct {
	Status `json:",inline"`

	// The conditions in one word.
	// +kubebuilder:validation:Enum=Pending;Available;Failure
	Phase string `json:"phase,omitempty"`

	// The image that the controller should run.
	Image string `json:"image,omitempty"`
}
