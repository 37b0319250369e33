package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Bucket makes sure that a bucket exists on an S3 server, and is configured.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=dbk,categories={davit,davit-namespaced}
// +kubebuilder:metadata:labels="app.kubernetes.io/part-of=davit"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Bucket,type=string,JSONPath=`.status.bucketName`
// +kubebuilder:printcolumn:name=Endpoint,type=string,JSONPath=`.spec.endpoint`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Class,type=string,priority=1,JSONPath=`.spec.className`
// +kubebuilder:printcolumn:name=Deletion,type=string,priority=1,JSONPath=`.spec.deletionPolicy`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="has(self.spec.className) || has(self.spec.bucketName) || (size(self.metadata.name) >= 3 && size(self.metadata.name) <= 63 && !self.metadata.name.matches('^[0-9]+([.][0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$'))",message="metadata.name is not a valid S3 bucket name (3 to 63 characters, no IP address, no prefix or suffix that S3 reserves): set spec.bucketName"
// +kubebuilder:validation:XValidation:rule="(has(self.spec.bucketName) ? self.spec.bucketName : self.metadata.name) == (has(oldSelf.spec.bucketName) ? oldSelf.spec.bucketName : oldSelf.metadata.name)",message="spec.bucketName is immutable: create another Bucket for another name"
// +kubebuilder:validation:XValidation:rule="has(self.spec.objectLock) || !has(oldSelf.spec.objectLock) || (has(oldSelf.status) && has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, c.reason == 'Unsupported'))",message="spec.objectLock cannot be undone: set it to {} to stop locking new objects"
// +kubebuilder:validation:XValidation:rule="has(self.spec.className) == has(oldSelf.spec.className) && (!has(self.spec.className) || self.spec.className == oldSelf.spec.className)",message="spec.className is immutable: create another Bucket for another class"
type Bucket struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The bucket that should exist.
	Spec BucketSpec `json:"spec"`

	// What davit last saw.
	// +kubebuilder:default={observedGeneration:-1}
	Status BucketStatus `json:"status,omitempty"`
}

// BucketSpec is the bucket that should exist.
// +kubebuilder:validation:XValidation:rule="!has(self.objectLock) || (has(self.versioning) && self.versioning)",message="objectLock needs versioning: set versioning to true"
// +kubebuilder:validation:XValidation:rule="!has(self.policy) || !has(self.anonymousAccess)",message="set policy or anonymousAccess, not both: each is the bucket's whole policy"
// +kubebuilder:validation:XValidation:rule="has(self.className) || has(self.endpoint)",fieldPath=".endpoint",reason=FieldValueRequired,message="set it, or set className"
// +kubebuilder:validation:XValidation:rule="has(self.className) || has(self.credentials)",fieldPath=".credentials",reason=FieldValueRequired,message="set it, or set className"
// +kubebuilder:validation:XValidation:rule="!has(self.className) || !(has(self.endpoint) || has(self.credentials) || has(self.bucketName) || has(self.region) || has(self.caBundle) || self.addressing != 'Auto' || has(self.allowUnconfinedKeys) || has(self.adopt) || has(self.image) || has(self.imagePullPolicy) || has(self.pod))",message="with className, the class decides where the bucket is and how its Jobs run: remove endpoint, credentials, bucketName, region, caBundle, addressing, allowUnconfinedKeys, adopt, image, imagePullPolicy and pod"
type BucketSpec struct {
	// The BucketClass that provides the bucket, in place of endpoint and credentials. It cannot be changed.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ClassName string `json:"className,omitempty"`

	// The S3 server, such as https://s3.example.com or http://minio.storage.svc:9000.
	// +kubebuilder:validation:MaxLength=300
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://([a-zA-Z0-9]([-a-zA-Z0-9._]*[a-zA-Z0-9.])?|[[][0-9a-fA-F:.]+[]])(:[0-9]{1,5})?/?$')",message="must have the form http(s)://host[:port], such as http://minio.storage.svc:9000, with no path and no credentials"
	Endpoint string `json:"endpoint,omitempty"`

	// How to sign in to the server.
	Credentials BucketCredentials `json:"credentials,omitzero,omitempty"`

	// The bucket's name on the server; by default metadata.name. It cannot be changed.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]$') && !self.matches('[.][.]|[.]-|-[.]')",message="must be 3 to 63 lower-case letters, digits, hyphens and dots, with a letter or digit at each end and beside each dot"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[0-9]+([.][0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$')",message="must not be an IP address, or have a prefix or suffix that S3 reserves, such as xn-- or -s3alias"
	BucketName string `json:"bucketName,omitempty"`

	// The region to create the bucket in; by default the server's own.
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

	BucketSettings `json:",inline"`

	// The applications that get keys of their own, each in the Secret <name>-<entry>-keys.
	// The server must be MinIO, or have the IAM API.
	// +kubebuilder:validation:MaxItems=20
	// +listType=map
	// +listMapKey=name
	Access []BucketAccess `json:"access,omitempty"`

	// Issues keys even if the server cannot keep them to their role. MinIO cannot on a bucket with versions or
	// in a shared account, and SeaweedFS cannot before 4.32.
	AllowUnconfinedKeys bool `json:"allowUnconfinedKeys,omitempty"`

	// Lets this resource change the settings of a bucket that it did not create, and issue
	// keys for it. Even with this set, only the Bucket that created a bucket can delete it.
	Adopt bool `json:"adopt,omitempty"`

	// How often a CronJob repairs changed settings and a bucket that vanished, such
	// as 30m or 24h. Ready follows its latest run. By default there is none.
	// +kubebuilder:validation:MaxLength=18
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}[hms]){1,3}$') && duration(self) >= duration('1m')",message="must be at least a minute, in hours and minutes, such as 30m or 24h"
	VerifyEvery string `json:"verifyEvery,omitempty"`

	// What deleting this resource does to the bucket. Retain keeps it, DeleteIfEmpty
	// deletes it if it holds nothing, and Delete deletes it with all its data. A
	// bucket that this resource did not create is always kept.
	// +kubebuilder:default=Retain
	DeletionPolicy BucketDeletionPolicy `json:"deletionPolicy,omitempty"`

	// The worker's image; by default davit's own.
	Image Image `json:"image,omitempty"`

	// When to pull the worker's image; by default as davit's own.
	ImagePullPolicy PullPolicy `json:"imagePullPolicy,omitempty"`

	// Adjusts the worker's pod.
	Pod Pod `json:"pod,omitzero,omitempty"`
}

// BucketDeletionPolicy says what deleting a Bucket does to its bucket.
// +kubebuilder:validation:Enum=Retain;DeleteIfEmpty;Delete
type BucketDeletionPolicy string

// The deletion policies of a Bucket.
const (
	BucketRetain        BucketDeletionPolicy = "Retain"
	BucketDeleteIfEmpty BucketDeletionPolicy = "DeleteIfEmpty"
	BucketDelete        BucketDeletionPolicy = "Delete"
)

// BucketCredentials are keys in a Secret, or the identity of the worker's pod.
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) != (has(self.workloadIdentity) && self.workloadIdentity)",message="set exactly one of secretRef and workloadIdentity: true"
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) || !has(self.sessionTokenKey)",message="sessionTokenKey names an entry of a Secret: set secretRef, or remove it"
type BucketCredentials struct {
	// The Secret that holds the keys, in the Bucket's namespace. For a BucketClass, it is in davit's.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`

	// The Secret's entry that holds the access key.
	// +kubebuilder:default=accesskey
	AccessKeyKey DataKey `json:"accessKeyKey,omitempty"`

	// The Secret's entry that holds the secret key.
	// +kubebuilder:default=secretkey
	SecretKeyKey DataKey `json:"secretKeyKey,omitempty"`

	// The Secret's entry that holds the session token of temporary keys.
	SessionTokenKey DataKey `json:"sessionTokenKey,omitempty"`

	// Signs in with the cloud identity of pod.serviceAccountName (IRSA or EKS Pod
	// Identity), in place of keys. The node's identity is never used.
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
}

// BucketStatus is what davit last saw of a bucket.
type BucketStatus struct {
	Status `json:",inline"`

	// The bucket's name on the server.
	BucketName string `json:"bucketName,omitempty"`

	// The latest Job that created or configured the bucket.
	Run *Run `json:"run,omitempty"`

	// The latest verification that failed or was missed. It stays after later ones succeed.
	LastFailure *RunFailure `json:"lastFailure,omitempty"`

	// When a Job last found the bucket as the spec describes it, or made it so.
	LastCheck *metav1.Time `json:"lastCheck,omitempty"`

	// When a verification last had to put back a setting, keys or the bucket itself.
	LastRepair *metav1.Time `json:"lastRepair,omitempty"`

	// The latest time that the bucket had vanished.
	LastLoss *BucketLoss `json:"lastLoss,omitempty"`

	// Set if nothing shows that this resource created the bucket. No deletionPolicy deletes it then.
	Origin BucketOrigin `json:"origin,omitempty"`

	// The other Bucket that created or adopted the bucket, as namespace/name or by its UID.
	Owner string `json:"owner,omitempty"`

	// What this resource has done on the server, as its Jobs have noted it.
	Record *BucketRecord `json:"record,omitempty"`

	// The keys of each entry of spec.access. A removed entry stays until its keys are revoked.
	// +listType=atomic
	Access []BucketAccessStatus `json:"access,omitempty"`

	// How far deleting the bucket has come.
	Deletion *BucketDeletion `json:"deletion,omitempty"`
}

// BucketRecord is what a Bucket has done on its server.
type BucketRecord struct {
	// The server. At another one, the record starts afresh.
	Endpoint string `json:"endpoint,omitempty"`

	// Set if this resource may change the bucket without spec.adopt.
	Manages bool `json:"manages,omitempty"`

	// Set from before a Job creates the bucket until a Job has seen whose it is.
	Creating bool `json:"creating,omitempty"`

	// The Bucket that the bucket's tags named at the last run. If they stop naming it, the bucket was lost.
	Tag string `json:"tag,omitempty"`

	// For a Bucket of a class, the UIDs of the cluster and the namespace that the bucket was given to.
	Tenant string `json:"tenant,omitempty"`

	// The UID that the namespace had before the cluster was rebuilt. The keys of that time are this resource's too.
	EarlierNamespace string `json:"earlierNamespace,omitempty"`

	// The access key ID of each pair of keys that is not known to be revoked, by its name on the server.
	Keys map[string]string `json:"keys,omitempty"`

	// The UID of the resource whose keys those are. It is empty until the server has listed or issued one.
	KeysOf string `json:"keysOf,omitempty"`

	// Set if this resource has issued keys under a release that did not mark them with their cluster.
	EarlierKeys bool `json:"earlierKeys,omitempty"`

	// Set if the bucket is that of a Bucket of the same name in another cluster, which has a name. Keys that name no cluster are then that one's.
	Guest bool `json:"guest,omitempty"`

	// What davit has set, and takes back when it leaves the spec, such as policy, tags/team or access.
	// +listType=atomic
	Applied []string `json:"applied,omitempty"`

	// Set if the Secret <name>-bucket-spare holds a copy of the credentials, for the deletion.
	Spare bool `json:"spare,omitempty"`
}

// BucketOrigin says why a bucket does not count as created by its Bucket.
// +kubebuilder:validation:Enum=AnotherBucket;Unknown;ServerLacksTags
type BucketOrigin string

// The origins of a bucket.
const (
	BucketOfAnother       BucketOrigin = "AnotherBucket"
	BucketOfUnknownOrigin BucketOrigin = "Unknown"
	BucketWithoutTags     BucketOrigin = "ServerLacksTags"
)

const (
	// BucketConditionRecreated is true from the loss of a bucket until the user has seen it.
	BucketConditionRecreated = "Recreated"
)

// BucketLoss is a time when the bucket had vanished.
type BucketLoss struct {
	// When a Job found that.
	Time metav1.Time `json:"time"`

	// Set once the annotation davit.dev/loss-seen has held that time.
	Seen bool `json:"seen,omitempty"`
}

// BucketDeletion is how far deleting a bucket has come.
type BucketDeletion struct {
	// When davit first saw that the bucket is to be deleted.
	Since metav1.Time `json:"since"`

	// When davit gives up and retains the bucket, unless the Job that deletes it has started.
	GiveUpAt *metav1.Time `json:"giveUpAt,omitempty"`

	// The latest Job that tried to delete the bucket.
	Run *Run `json:"run,omitempty"`

	// Set if the bucket is kept because the deletion may have been one with --cascade=orphan.
	MayBeOrphaning bool `json:"mayBeOrphaning,omitempty"`

	// Set if the deletion is one with --cascade=orphan.
	Orphaning bool `json:"orphaning,omitempty"`

	// When davit gives up revoking the keys of spec.access.
	RevokeBy *metav1.Time `json:"revokeBy,omitempty"`

	// The latest Job that tried to revoke them.
	Revocation *Run `json:"revocation,omitempty"`

	// When davit gives up deleting the copy of the credentials.
	CleanUpBy *metav1.Time `json:"cleanUpBy,omitempty"`

	// The latest Job that tried to delete it.
	Cleanup *Run `json:"cleanup,omitempty"`
}
