package bucket

import (
	"cmp"
	"fmt"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// The ways in which deleting a bucket fails.
var (
	NotEmpty = task.Failure{Code: 35, Reason: v1alpha1.ReasonBucketNotEmpty, Remedy: task.ByUser,
		Fix: "The bucket holds objects, old versions or unfinished uploads. Empty it, and stop what writes to it."}
	Locked = task.Failure{Code: 36, Reason: v1alpha1.ReasonBucketLocked, Remedy: task.ByUser,
		Fix: "The bucket holds locked objects, and davit never lifts a lock. Wait until the locks end."}
	Untagged = task.Failure{Code: 37, Reason: v1alpha1.ReasonBucketRetained, Remedy: task.BySpec,
		Fix: "The bucket is retained: it has no tag which shows that this Bucket created it."}
	OtherOwner = task.Failure{Code: 38, Reason: v1alpha1.ReasonBucketRetained, Remedy: task.BySpec,
		Fix: "The bucket is retained: its tag shows that another Bucket created it."}
	Kept = task.Failure{Code: 39, Reason: v1alpha1.ReasonBucketRetained, Remedy: task.BySpec,
		Fix: "The bucket and its keys are retained: the Bucket went together with its CRD."}
)

const outOfReach = "The keys are of another server or account, or the credentials may no longer list them. So davit cannot revoke them."

// KeysOutOfReach keeps a Bucket from forgetting keys that it could not revoke.
var KeysOutOfReach = task.Failure{Code: 34, Reason: v1alpha1.ReasonKeysOutOfReach, Remedy: task.ByUser,
	Fix: outOfReach + " Set the endpoint, the credentials and their rights back. " +
		"To move, first remove spec.access and wait for Ready. If the earlier server is gone or was wiped, delete the keys' Secrets."}

// reachAdvice is for the steps and the Buckets that cannot follow the fix of KeysOutOfReach.
func reachAdvice(b *v1alpha1.Bucket) task.Failure {
	switch {
	case b.DeletionTimestamp != nil:
		return KeysOutOfReach.WithFix("%s Set the endpoint and the credentials back in %s, with the rights that they had.", outOfReach, parentRef(b))
	case ofClass(b):
		return KeysOutOfReach.WithFix("%s Ask the administrator of BucketClass %s whether the earlier server is gone or was wiped. "+
			"Only then delete the keys' Secrets.", outOfReach, b.Spec.ClassName)
	}
	return KeysOutOfReach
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
	return "The identity of ServiceAccount " + cmp.Or(b.Spec.Pod.ServiceAccountName, accountName(b))
}
