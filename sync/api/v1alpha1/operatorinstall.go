package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OperatorInstall installs, upgrades and removes an operator, each in the right
// order. Whoever can write one can become cluster-admin.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=doi,categories=davit
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Stage,type=string,JSONPath=`.status.stage`
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=`.status.image`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type OperatorInstall struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The operator, and what it needs.
	Spec OperatorInstallSpec `json:"spec"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status OperatorInstallStatus `json:"status,omitempty"`
}

// OperatorInstallSpec is an operator, and what it needs.
// +kubebuilder:validation:XValidation:rule="has(self.namePrefix) == has(oldSelf.namePrefix) && (!has(self.namePrefix) || self.namePrefix == oldSelf.namePrefix)",message="namePrefix is immutable: create another OperatorInstall",fieldPath=".namePrefix"
// +kubebuilder:validation:XValidation:rule="!(has(self.clusterMode) && self.clusterMode) || has(self.clusterRole) || (has(self.clusterRules) && size(self.clusterRules) > 0)",message="clusterMode needs clusterRole or clusterRules, or the operator would have no rights",fieldPath=".clusterMode"
// +kubebuilder:validation:XValidation:rule="!(has(self.clusterMode) && self.clusterMode) || !has(self.rules)",message="clusterMode creates no Role: move rules to clusterRules, or leave clusterMode off to have both",fieldPath=".rules"
// +kubebuilder:validation:XValidation:rule="!has(self.rules) || self.rules.all(r, !has(r.nonResourceURLs))",message="nonResourceURLs belong in clusterRules",fieldPath=".rules"
// +kubebuilder:validation:XValidation:rule="!has(self.image) || size(self.image) > 0",message="image must not be empty",fieldPath=".image"
// +kubebuilder:validation:XValidation:rule="[has(self.chart), has(self.manifests), has(self.image)].exists_one(set, set)",message="set exactly one of chart, manifests and image"
// +kubebuilder:validation:XValidation:rule="has(self.image) == has(oldSelf.image)",message="a resource cannot change between image and a chart or manifests: delete it with --cascade=orphan, and create one with adopt: true"
// +kubebuilder:validation:XValidation:rule="!has(self.image) || !(has(self.patches) || has(self.images) || has(self.useRegistryMirror) || has(self.usePullSecrets) || has(self.adopt) || has(self.verifyEvery) || has(self.migrateStoredVersions))",message="patches, images, useRegistryMirror, usePullSecrets, adopt, verifyEvery and migrateStoredVersions need manifests or a chart"
// +kubebuilder:validation:XValidation:rule="!has(self.manifests) || !has(self.crds)",message="with manifests, list the CRDs' sources there too",fieldPath=".crds"
// +kubebuilder:validation:XValidation:rule="!has(self.chart) || !has(self.crds)",message="a chart brings its own CRDs; install others with a second OperatorInstall, and name that in dependsOn",fieldPath=".crds"
// +kubebuilder:validation:XValidation:rule="has(self.image) || !(has(self.namePrefix) || has(self.registryHost) || has(self.command) || has(self.args) || has(self.env) || has(self.ports) || has(self.probes) || has(self.rules) || has(self.clusterMode) || has(self.clusterRole) || has(self.clusterRules) || self.replicas != 1 || self.imagePullPolicy != 'Always')",message="namePrefix, registryHost, imagePullPolicy, command, args, env, replicas, ports, probes, rules and the cluster rights go with image: change manifests with patches and images, and a chart also with its values"
type OperatorInstallSpec struct {
	// Where the operator runs. It is created if it is missing, and never deleted.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace is immutable: create another OperatorInstall"
	Namespace string `json:"namespace"`

	OperatorRelease `json:",inline"`

	// Stops all upgrades and repairs, so that changes by hand stay. The operator keeps running.
	Suspend bool `json:"suspend,omitempty"`

	// Other OperatorInstalls that must be Ready before this one is installed or
	// upgraded. Their deletion waits until this one is gone.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +listType=set
	DependsOn []string `json:"dependsOn,omitempty"`

	// The name of the account, the Role and its binding; the Deployment is
	// <namePrefix>-operator. By default the name of this resource.
	// +kubebuilder:validation:MaxLength=54
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	NamePrefix string `json:"namePrefix,omitempty"`

	// The operator's image, for which davit makes a Deployment and rights. Set one of chart, manifests and image.
	Image Image `json:"image,omitempty"`

	// A registry, with or without a port and a path, to put before image.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^([a-zA-Z0-9][-a-zA-Z0-9.]*(:[0-9]+)?(/[a-z0-9][-a-z0-9._]*)*/?)?$')",message="must be a registry such as registry.example.com:5000, with no scheme"
	RegistryHost string `json:"registryHost,omitempty"`

	// When to pull the image.
	// +kubebuilder:default=Always
	ImagePullPolicy PullPolicy `json:"imagePullPolicy,omitempty"`

	// Replaces the image's entry point.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Command []string `json:"command,omitempty"`

	// Arguments for the operator.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	Args []string `json:"args,omitempty"`

	// Environment variables for the operator. They can refer to $(KUBERNETES_NAMESPACE).
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=name
	Env []corev1.EnvVar `json:"env,omitempty"`

	// How many pods to run. More than one need an operator that elects a leader.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Replicas *int32 `json:"replicas,omitempty"`

	// The ports that the operator listens on.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(a, !has(a.name) || self.exists_one(b, has(b.name) && b.name == a.name))",message="each port needs a name of its own"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.containerPort == a.containerPort))",message="list each port number once, even if it serves two protocols: Metacontroller cannot merge two such entries, and a Service reaches an unlisted port by its number"
	// +listType=map
	// +listMapKey=containerPort
	Ports []OperatorPort `json:"ports,omitempty"`

	// HTTP probes. Without them, the operator counts as ready once it runs.
	Probes *OperatorProbes `json:"probes,omitempty"`

	// The operator's rights in its namespace. When absent, it has all rights there;
	// an empty list gives none.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Rules []OperatorRule `json:"rules,omitzero"`

	// Gives the operator no Role in its namespace, only clusterRole and clusterRules.
	ClusterMode bool `json:"clusterMode,omitempty"`

	// An existing ClusterRole to bind in the whole cluster.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[^/%.\s][^/%]*$`
	ClusterRole string `json:"clusterRole,omitempty"`

	// The operator's rights in the whole cluster.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	ClusterRules []OperatorRule `json:"clusterRules,omitempty"`

	// The operator's CRDs. They are written before the operator is started or upgraded.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	CRDs []CRDSource `json:"crds,omitempty"`

	// What is deleted with this resource, besides the operator.
	// +kubebuilder:default={}
	Uninstall OperatorUninstall `json:"uninstall,omitzero"`

	// Adjusts the operator's pods. davit's own Jobs use only its tolerations. With a chart or manifests, only tolerations may be set.
	Pod Pod `json:"pod,omitzero"`
}

// OperatorRule is a rule of a Role or a ClusterRole.
// +kubebuilder:validation:XValidation:rule="has(self.nonResourceURLs) ? !has(self.apiGroups) && !has(self.resources) && !has(self.resourceNames) : has(self.apiGroups) && has(self.resources)",message="a rule needs apiGroups and resources, or else only nonResourceURLs"
type OperatorRule struct {
	// What may be done; * is everything.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Verbs []string `json:"verbs"`

	// The API groups; "" is the core group.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	APIGroups []string `json:"apiGroups,omitempty"`

	// The resources, by their plurals.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	Resources []string `json:"resources,omitempty"`

	// Limits the rule to the objects of these names.
	// +listType=atomic
	ResourceNames []string `json:"resourceNames,omitempty"`

	// Paths of the API server, such as /metrics.
	// +kubebuilder:validation:MinItems=1
	// +listType=atomic
	NonResourceURLs []string `json:"nonResourceURLs,omitempty"`
}

// OperatorPort is a port of the operator's container.
type OperatorPort struct {
	// A name that a Service can refer to.
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]+(-[a-z0-9]+)*$') && self.matches('[a-z]')",message="must be lower-case letters, digits and single dashes, with at least one letter"
	Name string `json:"name,omitempty"`

	// The port's number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	ContainerPort int32 `json:"containerPort"`

	// The port's protocol.
	// +kubebuilder:default=TCP
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// OperatorProbes says where the operator reports its health.
type OperatorProbes struct {
	// The port of both probes.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// The path of the liveness probe.
	// +kubebuilder:default=/live
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/\S*$`
	LivenessPath string `json:"livenessPath,omitempty"`

	// The path of the readiness probe.
	// +kubebuilder:default=/ready
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/\S*$`
	ReadinessPath string `json:"readinessPath,omitempty"`
}

// OperatorUninstall says what goes with an OperatorInstall. It concerns only
// the CRDs that davit created and that no other resource uses.
type OperatorUninstall struct {
	// Delete removes the CRDs' objects from all namespaces, while the operator still runs.
	// +kubebuilder:default=Retain
	CustomResources Policy `json:"customResources,omitempty"`

	// Delete removes each CRD of which no object remains.
	// +kubebuilder:default=Retain
	CRDs Policy `json:"crds,omitempty"`

	// Kinds whose objects are deleted and waited for one after the other, before all
	// others. Write Kind, or Kind.group. By default, an object is deleted after those that need it.
	Order *KindOrder `json:"order,omitempty"`

	// Uninstalls a chart without running its hooks.
	SkipHooks bool `json:"skipHooks,omitempty"`

	// How long to wait for the objects, and for the operator's pods, to disappear
	// before the deletion is reported as stalled.
	// +kubebuilder:default=300
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
}

// KindOrder lists kinds of custom resources.
// +kubebuilder:validation:MaxItems=64
// +kubebuilder:validation:items:MaxLength=317
// +kubebuilder:validation:items:Pattern=`^[A-Za-z][-A-Za-z0-9.]*$`
// +listType=atomic
type KindOrder []string

// Kinds is the list, which may be absent.
func (o *KindOrder) Kinds() []string {
	if o == nil {
		return nil
	}
	return *o
}

// OperatorInstallStatus is what davit last saw of an OperatorInstall.
type OperatorInstallStatus struct {
	Status `json:",inline"`

	// The step that the install, the upgrade or the uninstall has reached.
	Stage OperatorStage `json:"stage,omitempty"`

	// The image that the operator's Deployment has.
	Image string `json:"image,omitempty"`

	// The CRDs of the sources, and those that davit wrote from earlier ones.
	// +listType=map
	// +listMapKey=name
	CRDs []CRDStatus `json:"crds,omitempty"`

	// The latest Job that ensured the namespace and the CRDs, or applied the release.
	Install *Run `json:"install,omitempty"`

	// The latest generation that had suspend set. When a suspension ends, davit applies the release again.
	LastSuspension int64 `json:"lastSuspension,omitempty"`

	// What the latest successful run of the release applied.
	Release *ReleaseStatus `json:"release,omitempty"`

	// The generation at which all of dependsOn were last seen Ready.
	DependenciesReadyAt int64 `json:"dependenciesReadyAt,omitempty"`

	// The Jobs of the uninstall.
	Uninstall OperatorUninstallStatus `json:"uninstall,omitzero"`
}

// OperatorUninstallStatus reports the Jobs of an uninstall.
type OperatorUninstallStatus struct {
	// The latest Job that deleted custom resources.
	CustomResources *Run `json:"customResources,omitempty"`

	// The latest Job that waited for the operator's pods to end.
	Pods *Run `json:"pods,omitempty"`

	// The latest Job that deleted the objects of the release.
	Release *Run `json:"release,omitempty"`

	// The latest Job that deleted CRDs.
	CRDs *Run `json:"crds,omitempty"`
}

// OperatorStage is a step of an install, an upgrade or an uninstall.
// +kubebuilder:validation:Enum=Dependencies;CRDs;Rights;Deployment;Release;Workloads;Installed;Dependents;DeletingCustomResources;DeletingRelease;DeletingDeployment;DeletingBindings;DeletingRoles;DeletingServiceAccount;DeletingCRDs
type OperatorStage string

// The stages, in their order.
const (
	OperatorStageDependencies            OperatorStage = "Dependencies"
	OperatorStageCRDs                    OperatorStage = "CRDs"
	OperatorStageRights                  OperatorStage = "Rights"
	OperatorStageDeployment              OperatorStage = "Deployment"
	OperatorStageRelease                 OperatorStage = "Release"
	OperatorStageWorkloads               OperatorStage = "Workloads"
	OperatorStageInstalled               OperatorStage = "Installed"
	OperatorStageDependents              OperatorStage = "Dependents"
	OperatorStageDeletingCustomResources OperatorStage = "DeletingCustomResources"
	OperatorStageDeletingRelease         OperatorStage = "DeletingRelease"
	OperatorStageDeletingDeployment      OperatorStage = "DeletingDeployment"
	OperatorStageDeletingBindings        OperatorStage = "DeletingBindings"
	OperatorStageDeletingRoles           OperatorStage = "DeletingRoles"
	OperatorStageDeletingServiceAccount  OperatorStage = "DeletingServiceAccount"
	OperatorStageDeletingCRDs            OperatorStage = "DeletingCRDs"
)

// Reasons of an OperatorInstall.
const (
	// The ClusterRole that `clusterRole` names does not exist.
	// Fix: Create it, or correct the name.
	ReasonClusterRoleMissing Reason = "ClusterRoleMissing"
	// The operator's custom resources were not gone within the uninstall's timeout.
	// Fix: Read the operator's log, or set `uninstall.customResources: Retain`.
	ReasonCustomResourcesRemain Reason = "CustomResourcesRemain"
	// The uninstall waits for the operator's pods, which have not ended.
	// Fix: Check their node and their finalizers.
	ReasonPodsRemain Reason = "PodsRemain"
)
