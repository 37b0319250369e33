package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BucketClass lets teams order buckets on one S3 server, with no credentials of their own.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dbc,categories=davit
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Buckets,type=integer,JSONPath=`.status.buckets`
// +kubebuilder:printcolumn:name=Endpoint,type=string,JSONPath=`.spec.endpoint`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type BucketClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The server, and who may order what from it.
	Spec BucketClassSpec `json:"spec"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status BucketClassStatus `json:"status,omitempty"`
}

// BucketClassSpec is a server, and who may order what from it. The Secrets and ConfigMaps that it names are in davit's namespace.
type BucketClassSpec struct {
	// The S3 server, such as https://s3.example.com or http://minio.storage.svc:9000.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://([a-zA-Z0-9]([-a-zA-Z0-9._]*[a-zA-Z0-9.])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?/?$')",message="must have the form http(s)://host[:port], such as http://minio.storage.svc:9000, with no path and no credentials"
	Endpoint string `json:"endpoint"`

	// How to sign in to the server. The teams never see these credentials.
	Credentials BucketCredentials `json:"credentials"`

	// The namespaces that may order buckets; {} selects all. A Bucket that is served already stays so.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`

	// The settings of a Bucket that does not have them itself.
	Defaults BucketDefaults `json:"defaults,omitzero,omitempty"`

	// The most that a team may order.
	// +kubebuilder:default={}
	Limits BucketLimits `json:"limits,omitzero,omitempty"`

	// The settings that a team may use only if they are allowed here.
	Allow BucketAllowances `json:"allow,omitzero,omitempty"`

	// The region to create the buckets in; by default the server's own.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[-_a-zA-Z0-9]*$`
	Region string `json:"region,omitempty"`

	// Certificate authorities to trust in addition to the public ones.
	CABundle *CABundle `json:"caBundle,omitempty"`

	// Whether the bucket's name goes into the URL's path or its host. Auto uses
	// the host for AWS, Google and Alibaba, and the path elsewhere.
	// +kubebuilder:validation:Enum=Auto;Path;VirtualHost
	// +kubebuilder:default=Auto
	Addressing string `json:"addressing,omitempty"`

	// Issues ReadWrite keys even if the server cannot keep them to their role. MinIO cannot on a bucket with
	// versions, and SeaweedFS cannot before 4.32.
	AllowUnconfinedKeys bool `json:"allowUnconfinedKeys,omitempty"`

	// The worker's image; by default davit's own.
	Image Image `json:"image,omitempty"`

	// When to pull the worker's image; by default as davit's own.
	ImagePullPolicy PullPolicy `json:"imagePullPolicy,omitempty"`

	// Adjusts the worker's pod.
	Pod Pod `json:"pod,omitzero,omitempty"`
}

// BucketDefaults are the settings of a Bucket that does not have them itself.
// +kubebuilder:validation:XValidation:rule="!has(self.objectLock) || (has(self.versioning) && self.versioning)",message="objectLock needs versioning: set versioning to true"
// +kubebuilder:validation:XValidation:rule="!has(self.policy)",message="a policy names its bucket, so it cannot be a default: use anonymousAccess, or set policy in each Bucket"
type BucketDefaults struct {
	BucketSettings `json:",inline"`

	// How often a CronJob repairs changed settings and a bucket that vanished, such
	// as 30m or 24h. Ready follows its latest run. By default there is none.
	// +kubebuilder:validation:MaxLength=18
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}[hms]){1,3}$') && duration(self) >= duration('1m')",message="must be at least a minute, in hours and minutes, such as 30m or 24h"
	VerifyEvery string `json:"verifyEvery,omitempty"`
}

// BucketLimits are the most that a team may order.
type BucketLimits struct {
	// The largest quota of one bucket, such as 100Gi. A Bucket with no other quota gets this one. Only MinIO has quotas.
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,15}|[0-9]{1,6}([.][0-9]{1,3})?([KMGT]i|[kMGT]))$')",message="must be a size such as 500Mi, 50Gi or 2T"
	Quota string `json:"quota,omitempty"`

	// How many Buckets of this class one namespace may have. The class serves 500 in all.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=500
	// +kubebuilder:default=50
	BucketsPerNamespace int32 `json:"bucketsPerNamespace,omitempty"`
}

// BucketAllowances are the settings that can open a bucket to others.
type BucketAllowances struct {
	// Lets a team set anonymousAccess to download.
	AnonymousAccess bool `json:"anonymousAccess,omitempty"`

	// Lets a team set a policy. A policy can give anyone any right on the team's bucket.
	Policy bool `json:"policy,omitempty"`
}

// BucketClassStatus is what davit last saw of a class.
type BucketClassStatus struct {
	Status `json:",inline"`

	// How many Buckets the class serves.
	// +optional
	Buckets int32 `json:"buckets"`

	// What the names of the buckets begin with: the server's setting clusterName, or else an id of this cluster.
	ClusterName string `json:"clusterName,omitempty"`
}

// BucketBinding does the work for one Bucket of a class, in davit's namespace. The class writes it, and you do not.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dbb,categories=davit
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Class,type=string,JSONPath=`.spec.className`
// +kubebuilder:printcolumn:name=Bucket,type=string,JSONPath=`.spec.bucket.bucketName`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == self.spec.claim.__namespace__ + '.' + self.spec.claim.name || size(self.spec.claim.__namespace__) + size(self.spec.claim.name) >= 253",message="metadata.name must be the claim's namespace, a dot and its name; a BucketClass writes its own bindings"
type BucketBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The team's Bucket, completed by its class.
	Spec BucketBindingSpec `json:"spec"`

	// What davit last saw. The team's Bucket shows a copy.
	// +kubebuilder:default={observedGeneration:-1}
	Status BucketStatus `json:"status,omitzero,omitempty"`
}

// BucketBindingSpec is a team's Bucket, completed by its class.
// +kubebuilder:validation:XValidation:rule="!has(self.bucket.className) && has(self.bucket.bucketName)",message="bucket must have bucketName, and no className"
type BucketBindingSpec struct {
	// The class that wrote this.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ClassName string `json:"className"`

	// The cluster, as the bucket's name, its tags and its keys name it.
	// +kubebuilder:validation:MaxLength=24
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ClusterName string `json:"clusterName"`

	// The team's Bucket.
	Claim BucketClaim `json:"claim"`

	// Its spec, with the class's server and defaults.
	Bucket BucketSpec `json:"bucket"`

	// Set if this replaces a lost binding while the Bucket is refused or is being deleted.
	// It then changes nothing on the server until its own deletion, which revokes the keys.
	Idle bool `json:"idle,omitempty"`
}

// BucketClaim identifies a Bucket of a class.
type BucketClaim struct {
	// The Bucket's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	ObjectRef `json:",inline"`

	// The Bucket's UID.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	UID string `json:"uid"`

	// The generation of its spec that the class last accepted.
	Generation int64 `json:"generation,omitempty"`
}
