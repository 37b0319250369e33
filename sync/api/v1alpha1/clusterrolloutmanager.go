package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterRolloutManager runs the Argo Rollouts controller for the whole cluster.
// There is at most one, and its name is cluster.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dcrm,categories=davit
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="a cluster has one ClusterRolloutManager, so metadata.name must be cluster"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Runs-In,type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=`.status.image`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterRolloutManager struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// How the controller should run. It may be empty.
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="!has(self.namespaceScoped) || !self.namespaceScoped",fieldPath=".namespaceScoped",message="a ClusterRolloutManager serves the whole cluster; for one namespace, create a RolloutManager there"
	// +kubebuilder:validation:XValidation:rule="!has(self.extraCommandArgs) || !('--namespaced' in self.extraCommandArgs)",fieldPath=".extraCommandArgs",message="remove --namespaced; for one namespace, create a RolloutManager there"
	Spec ClusterRolloutManagerSpec `json:"spec,omitempty"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status ClusterRolloutManagerStatus `json:"status,omitempty"`
}

// ClusterRolloutManagerSpec is how the cluster's Argo Rollouts controller should run.
type ClusterRolloutManagerSpec struct {
	// Where the controller runs. It is created if it is missing, and never deleted.
	// Whoever can create pods there can act with the controller's rights.
	// +kubebuilder:default=argo-rollouts
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace cannot change: delete this resource and create it again; Rollouts and their pods stay"
	Namespace string `json:"namespace,omitempty"`

	// Where Argo Rollouts' CRDs come from. davit downloads those that no source has, for
	// the version that runs. CRDs are never deleted.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	CRDs []CRDSource `json:"crds,omitempty"`

	RolloutManagerSpec `json:",inline"`
}

// ClusterRolloutManagerStatus is what davit last saw of the controller and its CRDs.
type ClusterRolloutManagerStatus struct {
	RolloutManagerStatus `json:",inline"`

	// The latest Job that ensured the namespace and the CRDs.
	CRDRun *Run `json:"crdRun,omitempty"`

	// The CRDs that it found or wrote.
	// +listType=atomic
	CRDs []CRDStatus `json:"crds,omitempty"`
}
