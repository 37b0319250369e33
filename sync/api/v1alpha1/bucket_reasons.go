package v1alpha1

// Reasons that a Bucket gives while it is being deleted.
const (
	ReasonBucketNotEmpty Reason = "BucketNotEmpty"
	ReasonBucketLocked   Reason = "BucketLocked"
	ReasonBucketRetained Reason = "BucketRetained"
)
