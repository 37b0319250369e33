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
	// The Bucket is being deleted, but the bucket stays, because no tag shows that this Bucket created it.
	// Fix: None. Delete the bucket yourself if you do not need it.
	ReasonBucketRetained Reason = "BucketRetained"
)
