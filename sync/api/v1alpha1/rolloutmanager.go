package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RolloutManager runs the Argo Rollouts controller for its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=drm,categories={davit,davit-namespaced}
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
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
	// +kubebuilder:validation:XValidation:rule="!has(self.namespaceScoped) || self.namespaceScoped",fieldPath=".namespaceScoped",message="a RolloutManager serves its own namespace; for the whole cluster, create a ClusterRolloutManager named cluster"
	// +kubebuilder:validation:XValidation:rule="!has(self.extraCommandArgs) || !('--namespaced=false' in self.extraCommandArgs)",fieldPath=".extraCommandArgs",message="remove --namespaced=false; for the whole cluster, create a ClusterRolloutManager named cluster"
	Spec RolloutManagerSpec `json:"spec,omitempty"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status RolloutManagerStatus `json:"status,omitempty"`
}

// RolloutManagerSpec is how the Argo Rollouts controller should run.
type RolloutManagerSpec struct {
	// The kind decides the scope, so this may be absent. If set, it must be true on
	// a RolloutManager and false on a ClusterRolloutManager.
	NamespaceScoped *bool `json:"namespaceScoped,omitempty"`

	// The controller's image; by default quay.io/argoproj/argo-rollouts.
	Image Image `json:"image,omitempty"`

	// The image's tag or digest. It replaces one that image has.
	Version ImageVersion `json:"version,omitempty"`

	// When to pull the image.
	// +kubebuilder:default=Always
	ImagePullPolicy PullPolicy `json:"imagePullPolicy,omitempty"`

	// Environment variables for the controller. A value can refer to an earlier one as $(NAME).
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`

	// Arguments for the controller, after davit's own. One that repeats davit's is
	// merged with it, and one that contradicts the spec is refused.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	ExtraCommandArgs []string `json:"extraCommandArgs,omitempty"`

	// Where the controller may run.
	NodePlacement NodePlacement `json:"nodePlacement,omitzero,omitempty"`

	// Requests and limits, merged one resource at a time over requests of 10m CPU
	// and 64Mi memory and a limit of 1Gi ephemeral storage.
	ControllerResources *corev1.ResourceRequirements `json:"controllerResources,omitempty"`

	// Labels and annotations for the controller's objects and pods.
	AdditionalMetadata AdditionalMetadata `json:"additionalMetadata,omitzero,omitempty"`

	// Runs a standby beside the leader.
	HA RolloutsHA `json:"ha,omitzero,omitempty"`

	// Limits what can reach the controller. Absent, there is no NetworkPolicy.
	NetworkPolicy *RolloutsNetworkPolicy `json:"networkPolicy,omitempty"`

	// Plugins that the controller loads when it starts. A change restarts it.
	Plugins RolloutsPlugins `json:"plugins,omitzero,omitempty"`

	// More rights for the controller, such as those that a plugin needs. Whoever
	// changes a spec that has them needs the rights to escalate and bind roles.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	ExtraRules []rbacv1.PolicyRule `json:"extraRules,omitempty"`

	// Has no effect: argo-rollouts-notification-secret is yours, and davit never
	// creates, changes or deletes it.
	SkipNotificationSecretDeployment bool `json:"skipNotificationSecretDeployment,omitempty"`

	// Adjusts the controller's pods.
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

// AdditionalMetadata is metadata for every object of a controller.
type AdditionalMetadata struct {
	// Labels to add. They cannot replace a label that something selects by.
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations to add.
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]string `json:"annotations,omitempty"`
}

// RolloutsHA says whether the controller has a standby.
type RolloutsHA struct {
	// Runs two replicas that elect a leader, on different nodes where there are
	// any, with a PodDisruptionBudget.
	Enabled bool `json:"enabled,omitempty"`
}

// RolloutsNetworkPolicy says whether the controller has a NetworkPolicy.
type RolloutsNetworkPolicy struct {
	// Admits traffic to the health and metrics ports, and to no other.
	// +kubebuilder:default=true
	Enabled *bool `json:"enabled,omitempty"`
}

// RolloutsPlugins lists the controller's plugins by what they do.
type RolloutsPlugins struct {
	// Plugins that route traffic.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	TrafficManagement []RolloutsPlugin `json:"trafficManagement,omitempty"`

	// Plugins that measure for an analysis.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	Metric []RolloutsPlugin `json:"metric,omitempty"`

	// Plugins that run as a step of a canary.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	Step []RolloutsPlugin `json:"step,omitempty"`
}

// RolloutsPlugin is a program that the controller fetches and runs.
type RolloutsPlugin struct {
	// The name by which Rollouts use the plugin, such as argoproj-labs/gatewayAPI.
	// +kubebuilder:validation:MaxLength=140
	// +kubebuilder:validation:XValidation:rule="self.matches('^[-a-zA-Z0-9]+/[.]*[-_a-zA-Z0-9][-._a-zA-Z0-9]*$')",message="must be owner/name, such as argoproj-labs/gatewayAPI"
	Name string `json:"name"`

	// An https:// or http:// URL to download, or a file:// path in the controller's image.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?://[^/@?#[:space:]]+/|file://)[^[:space:]]+$')",message="must be the https://, http:// or file:// URL of a program, with no user name or password"
	Location string `json:"location"`

	// The SHA-256 of the download. The controller does not start if it differs.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-fA-F0-9]{64})?$')",message="must be the 64 hexadecimal digits that sha256sum prints"
	SHA256 string `json:"sha256,omitempty"`

	// Arguments for the plugin.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	Args []string `json:"args,omitempty"`
}

// RolloutsPhase is the conditions in one word.
// +kubebuilder:validation:Enum=Pending;Available;Failure
type RolloutsPhase string

// The phases, for Reconciling, Ready and Stalled.
const (
	RolloutsPending   RolloutsPhase = "Pending"
	RolloutsAvailable RolloutsPhase = "Available"
	RolloutsFailure   RolloutsPhase = "Failure"
)

// An environment variable comes before one that it refers to as `$(NAME)`. davit cannot move it, because someone
// else sets it too.
// Fix: Run the command in the message.
const ReasonEnvOutOfOrder Reason = "EnvOutOfOrder"

// RolloutManagerStatus is what davit last saw of the controller.
type RolloutManagerStatus struct {
	Status `json:",inline"`

	// The conditions in one word.
	Phase RolloutsPhase `json:"phase,omitempty"`

	// The image that the controller should run.
	Image string `json:"image,omitempty"`

	// Set for a RolloutManager that was refused while there was a ClusterRolloutManager. From then on it gives way to every ClusterRolloutManager.
	GivesWay bool `json:"givesWay,omitempty"`

	// The latest Job that looked for the CRDs. A RolloutManager runs one unless `davit crds ensure rollouts` has vouched for them.
	CRDCheck *Run `json:"crdCheck,omitempty"`
}
