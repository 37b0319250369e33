// Package bucket decides what a Bucket runs, and holds the input of its workers.
// Like all of sync, it does no I/O.
package bucket

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// The workers.
var (
	EnsureWorker = task.Worker[Input, Report]{Command: "bucket", Standalone: true, Failures: []task.Failure{
		task.Unsupported.WithFix("The server lacks a feature that the spec asks for, or would not enforce it. Do what the worker says, or remove the field that it names."),
		KeysOutOfReach,
	}}
	RevokeWorker = task.Worker[Input, task.NoReport]{Command: "bucket-revoke", Standalone: true, Failures: []task.Failure{
		task.Unsupported.WithFix("The keys cannot be revoked: the server no longer offers MinIO's admin API or the IAM API."),
		Kept, KeysOutOfReach,
	}}
	DeleteWorker = task.Worker[Input, task.NoReport]{Command: "bucket-delete", Standalone: true, Failures: []task.Failure{
		NotEmpty, Locked, Untagged, OtherOwner, Kept,
	}}
	CleanupWorker = task.Worker[Spare, task.NoReport]{Command: "bucket-cleanup"}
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
	// Claim is set for a Bucket of a class. The worker then runs for its binding, in another namespace than the Bucket's.
	Claim *v1alpha1.BucketClaim `json:"claim,omitempty"`
	// Tenant is set with Claim. It holds the UID of kube-system, a slash, and the UID of the Bucket's namespace.
	Tenant string `json:"tenant,omitempty"`
	// ClusterName is the server's setting.
	ClusterName string `json:"clusterName,omitempty"`
	// Record is the copy in status. The one in the report is newer, if it is there.
	Record v1alpha1.BucketRecord `json:"record,omitzero"`
	// Spare is set if the Bucket has a copy of its credentials, or should have one.
	Spare *Spare `json:"spare,omitempty"`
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
	// KeysInDoubt has `davit job bucket-revoke` fail if it finds no keys, since they may be on another server or account.
	KeysInDoubt bool `json:"keysInDoubt,omitempty"`
	// DeleteObjects lets `davit job bucket-delete` empty the bucket first.
	DeleteObjects bool `json:"deleteObjects,omitempty"`
	// Adopt lets the worker change a bucket that the Bucket did not create.
	Adopt bool `json:"adopt,omitempty"`
	// Cluster is set if the Bucket has keys, or had some that are still to be revoked.
	Cluster *ClusterInput `json:"cluster,omitempty"`
}

// EndpointEntry is where the connection's ConfigMap, and each Secret with keys, has the server's address.
const EndpointEntry = "BUCKET_ENDPOINT"

// SpareDir is where the steps of a deletion find the Spare. Its files are named like the variables, and SpareCAEntry.
const (
	SpareDir     = "/etc/davit/spare"
	SpareCAEntry = "ca.crt"
)

// Spare is a copy of the credentials. A deletion uses it if their Secret was deleted together with the Bucket.
type Spare struct {
	Secret string `json:"secret"`
	// Bucket is the Bucket's name.
	Bucket string `json:"bucket"`
	// Unwanted has `davit job bucket` delete the copy.
	Unwanted bool `json:"unwanted,omitempty"`
}

// ClusterInput is what a worker does in the Bucket's namespace.
type ClusterInput struct {
	Namespace string `json:"namespace"`
	// Name is the Bucket's.
	Name string `json:"name"`
	// Access is the applications that should have keys.
	Access []Application `json:"access,omitempty"`
	// AllowUnconfinedKeys is the spec's field.
	AllowUnconfinedKeys bool `json:"allowUnconfinedKeys,omitempty"`
	// Removed names the Secrets of applications that should no longer have any.
	Removed []string `json:"removed,omitempty"`
	// Issued says, once no application is left, that the removed ones are known to have had keys.
	Issued bool `json:"issued,omitempty"`
	// Connection is the entries that each Secret has beside the keys.
	Connection map[string]string `json:"connection,omitempty"`
}

// Secrets names those of all applications, also of the removed ones.
func (c ClusterInput) Secrets() []string {
	names := slices.Clone(c.Removed)
	for _, application := range c.Access {
		names = append(names, application.Secret)
	}
	return names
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

// Report is what the runs of `davit job bucket` have found. Each run changes only what it has news of.
type Report struct {
	// Creator is nil until a run has read the bucket's tags.
	Creator *Creator `json:"creator,omitempty"`
	// Record is nil until a run has written one.
	Record *v1alpha1.BucketRecord `json:"record,omitempty"`
	// LastLoss is when a run found that the bucket was gone, or was no longer the one that it had tagged.
	LastLoss *metav1.Time `json:"lastLoss,omitempty"`
	// LastRepair is when a run put back the bucket, or a verification put back a setting or keys.
	LastRepair *metav1.Time `json:"lastRepair,omitempty"`
}

// Creator says who created the bucket. It is empty if this Bucket did.
type Creator struct {
	Origin v1alpha1.BucketOrigin `json:"origin,omitempty"`
	// Owner names the other Bucket, if the tags name one.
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
