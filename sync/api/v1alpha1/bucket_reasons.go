package v1alpha1

// The bucket had disappeared from the server, and davit or someone else created it again. The condition `Recreated`
// shows this too.
// Fix: Restore its data if you need it. Then acknowledge the loss with the command in the message.
const ReasonBucketRecreated Reason = "BucketRecreated"

// Reasons that a Bucket gives while it is being deleted.
const (
	// The bucket cannot be deleted, because it holds objects.
	// Fix: Empty it and stop what writes to it, or change `deletionPolicy`.
	ReasonBucketNotEmpty Reason = "BucketNotEmpty"
	// The bucket cannot be deleted, because it holds locked objects.
	// Fix: Wait until the locks end, or set `deletionPolicy: Retain`.
	ReasonBucketLocked Reason = "BucketLocked"
	// The Bucket's keys were issued on another server, or by another account, or its credentials may no longer list them. So davit cannot revoke them.
	// Fix: Set the endpoint, the credentials and their rights back. To move, [remove `access` first](bucket-access.md#when-keys-end). If the server was wiped, delete the keys' Secrets.
	ReasonKeysOutOfReach Reason = "KeysOutOfReach"
	// The Bucket is being deleted, but the bucket stays, because no tag shows that this Bucket created it.
	// Fix: None. Delete the bucket yourself if you do not need it.
	ReasonBucketRetained Reason = "BucketRetained"
)

// Reasons of a BucketClass and its Buckets.
const (
	// The Bucket's class does not exist, or cannot serve.
	// Fix: Correct `className`, or ask your administrator. `kubectl get bucketclasses` shows the classes and their state.
	ReasonClassMissing Reason = "ClassMissing"
	// The Bucket's class does not allow this namespace, one more Bucket, or a setting. What it has provided before stays.
	// Fix: Change what the message names, or ask your administrator to change the class.
	ReasonRefusedByClass Reason = "RefusedByClass"
	// The BucketClass is being deleted, and waits because Buckets still use it. It goes on serving those.
	// Fix: Delete the Buckets that the message names.
	ReasonClassInUse Reason = "ClassInUse"
)
