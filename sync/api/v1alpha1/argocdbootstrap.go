package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ArgoCDBootstrap gives a cluster a minimal Argo CD and a root Application, and
// steps aside when Git or the Argo CD operator takes over.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dboot,categories=davit
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Synced,type=string,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=`.spec.namespace`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Repository,type=string,priority=1,JSONPath=`.spec.repository.url`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ArgoCDBootstrap struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The Argo CD that should run, and the repository that it starts from.
	Spec ArgoCDBootstrapSpec `json:"spec"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status ArgoCDBootstrapStatus `json:"status,omitempty"`
}

// ArgoCDBootstrapSpec is the Argo CD that should run.
type ArgoCDBootstrapSpec struct {
	// Argo CD's namespace, created if it is missing. It cannot be changed.
	// +kubebuilder:default=argocd
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace is immutable: create another ArgoCDBootstrap for another namespace"
	Namespace string `json:"namespace,omitempty"`

	// The Git repository that the root Application syncs.
	Repository GitRepository `json:"repository"`

	// Further repositories that Argo CD may read, for the Applications that the root creates.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=url
	Repositories []Repository `json:"repositories,omitempty"`

	// Entries of argocd-cm.
	// +kubebuilder:validation:MaxProperties=256
	ExtraConfig map[string]string `json:"extraConfig,omitempty"`

	// Entries of argocd-cmd-params-cm. A change restarts the components that read the entry.
	// +kubebuilder:validation:MaxProperties=256
	CmdParams map[string]string `json:"cmdParams,omitempty"`

	// The root Application's AppProject, created if it is missing.
	// +kubebuilder:default=bootstrap
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Project string `json:"project,omitempty"`

	// The root Application's name. It cannot be changed.
	// +kubebuilder:default=root
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="rootApplication is immutable: two roots would fight over the same objects"
	RootApplication string `json:"rootApplication,omitempty"`

	// A backup to restore once, before the application controller first starts. It has no
	// effect on an Argo CD that has run, so it can stay in Git.
	RestoreFrom *RestoreFrom `json:"restoreFrom,omitempty"`

	// The release name under which Git will install Argo CD's Helm chart, usually argocd. davit then starts Argo CD as the
	// chart needs it. Without this, davit finds that out from restoreFrom's backup, or restarts Argo CD when the chart arrives.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	HelmRelease string `json:"helmRelease,omitempty"`

	// Keeps the application and ApplicationSet controllers at zero replicas, so that an ArgoCDRestore can go first.
	Suspend bool `json:"suspend,omitempty"`

	// Argo CD's image; by default quay.io/argoproj/argocd.
	Image Image `json:"image,omitempty"`

	// The image's tag or digest; by default the image's own, or v3.5.1. An Argo CD
	// that started with an earlier default keeps that.
	Version ImageVersion `json:"version,omitempty"`

	// The application controller.
	Controller ArgoCDComponent `json:"controller,omitzero,omitempty"`

	// The ApplicationSet controller.
	ApplicationSet ArgoCDApplicationSet `json:"applicationSet,omitzero,omitempty"`

	// The repo server.
	RepoServer ArgoCDComponent `json:"repoServer,omitzero,omitempty"`

	// The API server.
	Server ArgoCDComponent `json:"server,omitzero,omitempty"`

	// Argo CD's cache.
	Redis ArgoCDRedis `json:"redis,omitzero,omitempty"`

	// Labels for all of Argo CD's objects and pods. They cannot replace a label that selects pods.
	// +kubebuilder:validation:MaxProperties=64
	CommonLabels map[string]string `json:"commonLabels,omitempty"`

	// Where Argo CD's CRDs come from. davit downloads those that no source has, for the version that runs.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	CRDs []CRDSource `json:"crds,omitempty"`

	// How often to restore missing objects, look for the operator and report the root's state. By default that
	// is every 5 minutes, and every hour after a hand-over unless operator is set.
	// +kubebuilder:validation:Enum="1m";"2m";"5m";"10m";"15m";"30m"
	WatchEvery string `json:"watchEvery,omitempty"`

	// Where the Argo CD operator runs. Setting it allows davit to restart an
	// operator that is stuck after the hand-over; the hand-over does not need it.
	Operator *ArgoCDOperator `json:"operator,omitempty"`

	// Adjusts Argo CD's pods. It also applies to davit's Jobs, except for resources,
	// affinity to other pods, and env other than the proxy variables.
	// +kubebuilder:validation:XValidation:rule="!has(self.serviceAccountName)",message="serviceAccountName cannot be set: one account for all pods would give each the controller's rights"
	Pod Pod `json:"pod,omitzero,omitempty"`
}

// RestoreFrom says where the backup of a lost Argo CD is.
type RestoreFrom struct {
	// The storage, as the export names it. Its Secret and its caBundle are in davit's namespace.
	// The Secret is copied to Argo CD's namespace, for the export's next backup.
	// +kubebuilder:validation:XValidation:rule="has(self.secretName) && size(self.secretName) > 0",message="set secretName to the Secret in davit's namespace that holds backup.key"
	// +kubebuilder:validation:XValidation:rule="has(self.claimName) || has(self.backend) && !(self.backend.lowerAscii() in ['', 'local'])",message="set backend to aws, azure or gcp, or claimName to a claim in davit's namespace"
	Storage BackupStorage `json:"storage"`

	// The backup's file name; by default the latest. It must be named when several exports or clusters still write to the storage.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:XValidation:rule="self.matches('^([-_a-zA-Z0-9][-._a-zA-Z0-9]*)?$')",message="must be a file name as `davit backup list` shows it; its folder goes into storage.prefix"
	Backup string `json:"backup,omitempty"`

	// Starts a new Argo CD if the storage holds no backup, so that the same manifest serves the first day. The bucket must exist.
	AllowEmpty bool `json:"allowEmpty,omitempty"`

	// An account in davit's namespace for the worker, as storage.workloadIdentity needs it.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// ArgoCDApplicationSet adjusts the ApplicationSet controller.
type ArgoCDApplicationSet struct {
	ArgoCDComponent `json:",inline"`

	// Whether davit runs it; by default it does.
	Enabled *bool `json:"enabled,omitempty"`
}

// ArgoCDComponent adjusts one of Argo CD's workloads.
type ArgoCDComponent struct {
	// Requests and limits, merged over the defaults and pod.resources.
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// ArgoCDRedis adjusts Argo CD's cache.
type ArgoCDRedis struct {
	ArgoCDComponent `json:",inline"`

	// The image; by default public.ecr.aws/docker/library/redis:8.2.3-alpine. A redis
	// that started with an earlier default keeps that.
	Image Image `json:"image,omitempty"`
}

// ArgoCDOperator finds the pods of the Argo CD operator.
type ArgoCDOperator struct {
	// The operator's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// Selects the operator's pods, which davit may delete.
	// +kubebuilder:validation:XValidation:rule="has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchExpressions) && size(self.matchExpressions) > 0",message="podSelector must not be empty: it would select every pod in the namespace"
	PodSelector metav1.LabelSelector `json:"podSelector"`
}

// Successor is who runs Argo CD after davit.
// +kubebuilder:validation:Enum=Git;Operator
type Successor string

// The successors.
const (
	SuccessorGit      Successor = "Git"
	SuccessorOperator Successor = "Operator"
)

// ArgoCDBootstrapStatus is what davit last saw of Argo CD.
type ArgoCDBootstrapStatus struct {
	Status `json:",inline"`

	// The image that Argo CD should run, until it is handed over.
	Image string `json:"image,omitempty"`

	// The image that redis should run.
	RedisImage string `json:"redisImage,omitempty"`

	// The CRDs that davit found or wrote.
	// +listType=atomic
	CRDs []CRDStatus `json:"crds,omitempty"`

	// The deploy key's public half, to register with the Git host.
	PublicKey string `json:"publicKey,omitempty"`

	// The commit that the root Application was last compared with.
	Revision string `json:"revision,omitempty"`

	// What restoreFrom brought back.
	Restored *RestoreResult `json:"restored,omitempty"`

	// Who runs Argo CD, once the hand-over has ended.
	HandedOverTo Successor `json:"handedOverTo,omitempty"`

	// The objects that davit has handed over to Git or to the operator. They are not deleted with this resource.
	// +listType=atomic
	HandedOver []string `json:"released,omitempty"`

	// Values that differ from the spec. davit does not change them, because someone else wrote them.
	// +listType=atomic
	NotCarried []string `json:"notCarried,omitempty"`

	// The latest time that davit restarted a stuck Argo CD operator.
	LastRepair *DeadlockRepair `json:"lastRepair,omitempty"`

	// The latest periodic check (see watchEvery) that failed or was missed. It stays after later ones succeed.
	LastFailure *RunFailure `json:"lastFailure,omitempty"`

	// The latest Job of each task.
	Runs ArgoCDBootstrapRuns `json:"runs,omitzero,omitempty"`
}

// ArgoCDBootstrapRuns reports the latest Job of each task.
type ArgoCDBootstrapRuns struct {
	// The Job that ensures the namespace and the CRDs.
	CRDs *Run `json:"crds,omitempty"`

	// The Job that restores the backup of restoreFrom.
	Recover *Run `json:"restore,omitempty"`

	// The Job that follows the restored Applications until they are back.
	Recovered *Run `json:"recovered,omitempty"`

	// The Job that creates settings, keys, projects and the root Application.
	Seed *Run `json:"seed,omitempty"`

	// The Job that follows the root Application until it is synced.
	Follow *Run `json:"follow,omitempty"`

	// The Job that hands objects over to Git or to the operator.
	HandOver *Run `json:"release,omitempty"`

	// The Job that follows the Application which takes Argo CD over, until it is synced.
	Takeover *Run `json:"takeover,omitempty"`

	// The Job that deletes davit's Argo CD in favour of the operator's.
	Retire *Run `json:"retire,omitempty"`
}

// DeadlockRepair is one restart of a stuck Argo CD operator.
type DeadlockRepair struct {
	// When it happened.
	Time metav1.Time `json:"time"`

	// The Secret that holds what argocd-secret held when davit last deleted it.
	SecretCopy string `json:"secretCopy,omitempty"`

	// The operator's pods that were deleted.
	// +listType=atomic
	Pods []string `json:"pods,omitempty"`

	// What went wrong, if anything.
	Error string `json:"error,omitempty"`
}
