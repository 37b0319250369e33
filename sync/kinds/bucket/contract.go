// Package bucket decides what a Bucket runs, and holds the input of its workers.
// Like all of sync, it does no I/O.
package bucket

import (
	"time"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// The workers.
var (
	EnsureWorker = task.Worker[Input, Report]{Command: "bucket", Standalone: true, Failures: []task.Failure{
		task.WorkerFailed, RecreatedAndFailed,
		task.Unsupported, VersioningUnsupported, ObjectLockUnsupported, LifecycleUnsupported, PolicyUnsupported, TagsUnsupported,
		QuotaUnsupported, EncryptionUnsupported, CORSUnsupported, AccessUnsupported,
		Recreated, Repaired, Shared, UnknownOrigin, ServerLacksTags,
	}}
	RevokeWorker = task.Worker[Input, task.NoReport]{Command: "bucket-revoke", Standalone: true, Failures: []task.Failure{
		AccessUnsupported.WithFix("The keys cannot be revoked: the server no longer offers MinIO's admin API or the IAM API."),
	}}
	DeleteWorker = task.Worker[Input, task.NoReport]{Command: "bucket-delete", Standalone: true, Failures: []task.Failure{NotEmpty, Locked, Untagged, OtherOwner}}
)

// The workers' environment. The first four are all that `davit job bucket` needs.
const (
	BucketVariable       = "MINIO_BUCKET"
	EndpointVariable     = "MINIO_ENDPOINT"
	AccessKeyVariable    = "MINIO_ACCESS_KEY"
	SecretKeyVariable    = "MINIO_SECRET_KEY"
	SessionTokenVariable = "MINIO_SESSION_TOKEN"
)

// Occasion is why `davit job bucket` runs. It decides which of the worker's findings are news.
type Occasion string

// The occasions.
const (
	// FirstRun is the Bucket's own Job, until it has succeeded on this server.
	FirstRun Occasion = "first"
	// LaterRun is the Bucket's own Job after that, when the bucket should be there.
	LaterRun Occasion = "later"
	// Verification is a Job of the CronJob, which should find nothing to do.
	Verification Occasion = "verification"
)

// Input is what the workers need beyond their environment. All of it is optional.
type Input struct {
	// Owner is the UID of the Bucket. A bucket that the worker creates is tagged
	// with it, and only a bucket with that tag is deleted.
	Owner string `json:"owner,omitempty"`
	// Resource is the Bucket as namespace/name, which is how tags and keys on the server name it.
	Resource string `json:"resource,omitempty"`
	// Occasion is why `davit job bucket` runs.
	Occasion Occasion `json:"occasion,omitempty"`
	// Region is where the bucket is, or is to be.
	Region string `json:"region,omitempty"`
	// Addressing is Auto, Path or VirtualHost.
	Addressing string `json:"addressing,omitempty"`
	// CAFile is the path of a mounted PEM file with authorities to trust.
	CAFile string `json:"caFile,omitempty"`
	// WorkloadIdentity signs in with the pod's identity in place of keys.
	WorkloadIdentity bool `json:"workloadIdentity,omitempty"`
	// Settings is what `davit job bucket` configures.
	Settings v1alpha1.BucketSettings `json:"settings,omitzero"`
	// DeleteObjects lets `davit job bucket-delete` empty the bucket first.
	DeleteObjects bool `json:"deleteObjects,omitempty"`
	// Adopt lets the worker change a bucket that another Bucket created.
	Adopt bool `json:"adopt,omitempty"`
	// Cluster is set for a worker that has an API token.
	Cluster *ClusterInput `json:"cluster,omitempty"`
}

// ClusterInput is what a worker does in the Bucket's namespace.
type ClusterInput struct {
	Namespace string `json:"namespace"`
	// Name is the Bucket's.
	Name string `json:"name"`
	// Access is the applications that should have keys.
	Access []Application `json:"access,omitempty"`
	// Removed names the Secrets of applications that should no longer have any.
	Removed []string `json:"removed,omitempty"`
	// Issued says, once no application is left, that the removed ones are known to have had keys.
	Issued bool `json:"issued,omitempty"`
	// Connection is the entries that each Secret has beside the keys.
	Connection map[string]string `json:"connection,omitempty"`
}

// Application is an entry of spec.access.
type Application struct {
	// Secret names the Secret with the keys, and also their Receipt.
	Secret   string              `json:"secret"`
	Role     v1alpha1.BucketRole `json:"role"`
	Prefix   string              `json:"prefix,omitempty"`
	Revision int32               `json:"revision,omitempty"`
	// OverlapSeconds is how long keys work after they were replaced.
	OverlapSeconds int64 `json:"overlapSeconds"`
}

// Report is what a worker with a token tells sync.
type Report struct {
	// Owner names the other Bucket that created the bucket, if one did.
	Owner string `json:"owner,omitempty"`
}

// ReceiptKey is the entry of a ConfigMap that holds a Receipt.
const ReceiptKey = "receipt.json"

// Receipt stands in for a Secret, which sync may not see. The Secret owns the
// receipt's ConfigMap, so Kubernetes deletes that when the Secret is lost.
type Receipt struct {
	IssuedAt time.Time `json:"issuedAt"`
	// OldKeysValidUntil is when the next of the replaced keys is to be revoked.
	OldKeysValidUntil time.Time `json:"oldKeysValidUntil,omitzero"`
}
