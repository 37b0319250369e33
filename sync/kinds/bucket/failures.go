package bucket

import (
	"cmp"
	"fmt"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// The ways in which only a Bucket's workers fail. Most have no API token, so an
// exit code is all that they can say: hence one for each setting.
var (
	VersioningUnsupported = unsupported(30, "The server does not support versioning. Remove spec.versioning.")
	ObjectLockUnsupported = unsupported(31, "The server does not support objectLock, or only for a bucket that is created with it. "+
		"Remove spec.objectLock, or create another Bucket with a new bucketName.")
	LifecycleUnsupported = unsupported(32, "The server does not support lifecycle, or not all of these rules (MinIO lacks abortUploadsDays). "+
		"Remove spec.lifecycle, or the part that the worker's log names.")
	PolicyUnsupported     = unsupported(33, "The server does not support a bucket policy. Remove spec.policy or spec.anonymousAccess.")
	TagsUnsupported       = unsupported(34, "The server does not support tags on buckets. Remove spec.tags.")
	QuotaUnsupported      = unsupported(90, "The server does not support quota; only MinIO does. Remove spec.quota.")
	EncryptionUnsupported = unsupported(91, "The server does not support this encryption, or has no key service. Remove spec.encryption.")
	CORSUnsupported       = unsupported(92, "The server does not support cors rules on a bucket. Remove spec.cors.")
	AccessUnsupported     = unsupported(93, "The server has neither MinIO's access keys nor the IAM API, so davit cannot issue keys. Remove spec.access.")

	OwnedByAnother = task.Failure{Code: 39, Reason: v1alpha1.ReasonConflict, Remedy: task.ByUser,
		Fix: "Another Bucket created the bucket, so it is left as it is. Choose another bucketName, or set spec.adopt to true."}
	// RecreatedAndFailed keeps a failure from hiding the loss. The next run shows the failure's own reason.
	RecreatedAndFailed = task.Failure{Code: 94, Reason: v1alpha1.ReasonWorkerFailed, Remedy: task.ByWaiting,
		Fix: "The bucket had vanished. The worker created it again, and then failed."}

	NotEmpty = task.Failure{Code: 35, Reason: v1alpha1.ReasonBucketNotEmpty, Remedy: task.ByUser,
		Fix: "The bucket holds objects, old versions or unfinished uploads. Empty it, and stop what writes to it."}
	Locked = task.Failure{Code: 36, Reason: v1alpha1.ReasonBucketLocked, Remedy: task.ByUser,
		Fix: "The bucket holds locked objects, and davit never lifts a lock. Wait until the locks end."}
	Untagged = task.Failure{Code: 37, Reason: v1alpha1.ReasonBucketRetained, Remedy: task.BySpec,
		Fix: "The bucket is retained: it has no tag which shows that this Bucket created it."}
	OtherOwner = task.Failure{Code: 38, Reason: v1alpha1.ReasonBucketRetained, Remedy: task.BySpec,
		Fix: "The bucket is retained: its tag shows that another Bucket created it."}
)

// The notices with which `davit job bucket` ends a run that succeeded.
var (
	Recreated       = newNotice(100)
	Repaired        = newNotice(101)
	Shared          = newNotice(102)
	UnknownOrigin   = newNotice(103)
	ServerLacksTags = newNotice(104)
)

func newNotice(code int32) task.Failure {
	return task.Failure{Code: code, Reason: v1alpha1.ReasonReady, Remedy: task.NoneNeeded}
}

func unsupported(code int32, fix string) task.Failure {
	return task.Failure{Code: code, Reason: v1alpha1.ReasonUnsupported, Fix: fix, Remedy: task.ByUser}
}

// connectionAdvice names this Bucket's server and Secret in the failures that all of its workers share.
func connectionAdvice(b *v1alpha1.Bucket) []task.Failure {
	mend := "Check that pod.serviceAccountName names a ServiceAccount with a cloud identity, and that its role trusts it."
	if secret := b.Spec.Credentials.SecretRef; secret != nil {
		accessKey, secretKey, token := secretEntries(b)
		mend = fmt.Sprintf("Correct the entries %s and %s of Secret %s.", accessKey, secretKey, secret.Name)
		if token != "" {
			mend += fmt.Sprintf(" The session token in %s may have expired.", token)
		}
	}
	return []task.Failure{
		task.Unreachable.WithFix("%s does not answer. Check spec.endpoint, and that the server runs and can be reached from this namespace.", endpoint(b)),
		task.InvalidCredentials.WithFix("%s does not accept the credentials. %s", endpoint(b), mend),
		task.InvalidInput.WithFix("The worker cannot use an input, which its log names. "+
			"Check first that spec.endpoint (%s) has the scheme and port of the S3 API, and is not a web console or a redirect.", endpoint(b)),
	}
}

// identity begins a sentence about who signs in.
func identity(b *v1alpha1.Bucket) string {
	if secret := b.Spec.Credentials.SecretRef; secret != nil {
		return "The user in Secret " + secret.Name
	}
	return "The identity of ServiceAccount " + cmp.Or(b.Spec.Pod.ServiceAccountName, "default")
}
