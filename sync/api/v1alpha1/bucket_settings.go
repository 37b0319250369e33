package v1alpha1

// BucketSettings is how a bucket is configured on its server. A setting that is empty is cleared.
// One that is absent is left as it is there, unless davit set it and can safely take it back.
type BucketSettings struct {
	// Whether the server keeps old versions of objects. False suspends that and
	// keeps the versions that exist. If absent, the server's setting is left alone.
	Versioning *bool `json:"versioning,omitempty"`

	// Lets objects be locked against deletion. It needs versioning and cannot be
	// undone. Some servers allow it only when the bucket is created.
	ObjectLock *BucketObjectLock `json:"objectLock,omitempty"`

	// Rules that delete old data. They replace all rules on the server, and an
	// empty list clears them. If absent, only the rules that davit set are removed.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Lifecycle []BucketLifecycleRule `json:"lifecycle,omitzero"`

	// What anyone may do without credentials: none, or download any object whose
	// name they know. It replaces the bucket's whole policy. If absent, only a policy that davit set is removed.
	AnonymousAccess BucketAnonymousAccess `json:"anonymousAccess,omitempty"`

	// The bucket's policy, a JSON document; "" clears it. If absent, only a policy that davit set is removed.
	// +kubebuilder:validation:MaxLength=20480
	// +kubebuilder:validation:XValidation:rule="self.matches('(?s)^[[:space:]]*([{].*[}])?[[:space:]]*$')",message="must be a JSON document such as {\"Version\": \"2012-10-17\", \"Statement\": […]}, or empty"
	Policy *string `json:"policy,omitempty"`

	// The bucket's tags. They replace those on the server, except for davit's
	// proof of ownership, and {} clears them. If absent, only the tags that davit set are removed.
	// +kubebuilder:validation:MaxProperties=49
	// +kubebuilder:validation:XValidation:rule="self.all(key, key.matches('^[-a-zA-Z0-9+._:/@ =]{1,128}$'))",message="a tag's key must be 1 to 128 letters, digits, spaces and + - . _ : / @ ="
	// +kubebuilder:validation:XValidation:rule="self.all(key, !key.startsWith('davit.dev/') && !key.startsWith('aws:'))",message="keys that begin with davit.dev/ or aws: are reserved: choose another key"
	// +optional
	Tags map[string]BucketTagValue `json:"tags,omitzero"`

	// The most that the bucket may hold, such as 50Gi; "" lifts the limit. Only MinIO
	// has quotas. If absent, only a quota that davit set is lifted.
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,15}|[0-9]{1,6}([.][0-9]{1,3})?([KMGT]i|[kMGT]))?$')",message="must be a size such as 500Mi, 50Gi or 2T, or empty"
	Quota *string `json:"quota,omitempty"`

	// How the server encrypts new objects whose writer asks for nothing else; {} clears
	// that. If absent, the server's setting is left alone.
	Encryption *BucketEncryption `json:"encryption,omitempty"`

	// Which web pages may use the bucket from a browser. The rules replace all on the
	// server, and an empty list clears them. If absent, only rules that davit set are removed.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	CORS []BucketCORSRule `json:"cors,omitzero"`
}

// BucketEncryption is the default encryption of a bucket.
// +kubebuilder:validation:XValidation:rule="!has(self.kmsKeyID) || (has(self.algorithm) && self.algorithm == 'aws:kms')",message="kmsKeyID needs algorithm: aws:kms"
type BucketEncryption struct {
	// AES256 uses the server's own key, and aws:kms one in its key service.
	// +kubebuilder:validation:Enum=AES256;"aws:kms"
	Algorithm string `json:"algorithm,omitempty"`

	// The key in the key service; by default the server chooses. MinIO needs it.
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyID string `json:"kmsKeyID,omitempty"`
}

// BucketCORSRule lets pages of some origins send some requests.
type BucketCORSRule struct {
	// The origins, such as https://app.example.com, or "*" for all.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=300
	// +listType=atomic
	AllowedOrigins []string `json:"allowedOrigins"`

	// The methods that they may use.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:Enum=GET;HEAD;PUT;POST;DELETE
	// +listType=atomic
	AllowedMethods []string `json:"allowedMethods"`

	// The headers that they may send, or "*" for all.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=100
	// +listType=atomic
	AllowedHeaders []string `json:"allowedHeaders,omitempty"`

	// The response headers that they may read, such as ETag.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=100
	// +listType=atomic
	ExposeHeaders []string `json:"exposeHeaders,omitempty"`

	// For how long a browser may remember the rule.
	// +kubebuilder:validation:Minimum=0
	MaxAgeSeconds int32 `json:"maxAgeSeconds,omitempty"`
}

// BucketTagValue is the value of a tag.
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:Pattern=`^[-a-zA-Z0-9+._:/@ =]*$`
type BucketTagValue string

// BucketAnonymousAccess is what anyone may do without credentials.
// +kubebuilder:validation:Enum=none;download
type BucketAnonymousAccess string

// The kinds of anonymous access, spelled as mc spells them.
const (
	AnonymousNone     BucketAnonymousAccess = "none"
	AnonymousDownload BucketAnonymousAccess = "download"
)

// BucketObjectLock is the lock that new objects get. Without mode and days they
// get none, unless their writer asks for one.
// +kubebuilder:validation:XValidation:rule="has(self.mode) == has(self.days)",message="set both mode and days, or neither"
type BucketObjectLock struct {
	// Governance lets users with a special right lift a lock. Compliance lets nobody.
	// +kubebuilder:validation:Enum=Governance;Compliance
	Mode string `json:"mode,omitempty"`

	// For how many days a new object is locked.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=36500
	Days int32 `json:"days,omitempty"`
}

// BucketLifecycleRule deletes old data under one prefix.
// +kubebuilder:validation:XValidation:rule="has(self.expireDays) || has(self.expireOldVersionsDays) || has(self.abortUploadsDays)",message="set at least one of expireDays, expireOldVersionsDays and abortUploadsDays"
type BucketLifecycleRule struct {
	// The rule covers objects whose names begin with this; by default all.
	// +kubebuilder:validation:MaxLength=1024
	Prefix string `json:"prefix,omitempty"`

	// Deletes an object this many days after it was written. With versioning, it becomes an old version.
	// +kubebuilder:validation:Minimum=1
	ExpireDays int32 `json:"expireDays,omitempty"`

	// Deletes a version this many days after it was replaced or deleted.
	// +kubebuilder:validation:Minimum=1
	ExpireOldVersionsDays int32 `json:"expireOldVersionsDays,omitempty"`

	// Aborts an upload that is still unfinished this many days after it began.
	// +kubebuilder:validation:Minimum=1
	AbortUploadsDays int32 `json:"abortUploadsDays,omitempty"`
}
