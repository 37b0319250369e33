// Package v1alpha1 holds davit's kinds. The CRDs are generated from its
// markers, and its comments are what `kubectl explain` shows.
//
// +groupName=davit.dev
package v1alpha1

const (
	// Group is the API group of every kind.
	Group = "davit.dev"
	// Version is the API version of every kind.
	Version = "v1alpha1"
	// APIVersion is what a manifest's apiVersion says.
	APIVersion = Group + "/" + Version

	// RunAnnotation on a parent runs its Job again when it gets a new value.
	RunAnnotation = Group + "/run"
	// RanLocallyAnnotation on a cluster-scoped parent lists, with commas, the Jobs whose work `davit run --local` has done.
	RanLocallyAnnotation = Group + "/ran-locally"
	// AllowDeletionAnnotation, set to "true", lifts the admission policies that keep an object from being deleted.
	// It also lets a Bucket go whose keys cannot be revoked.
	AllowDeletionAnnotation = Group + "/allow-deletion"
	// AdoptAnnotation on a BucketBinding holds the UID of the team's Bucket, which may then take a bucket that is not its own.
	AdoptAnnotation = Group + "/adopt"
	// LossSeenAnnotation holds the time of the loss that the user has seen.
	LossSeenAnnotation = Group + "/loss-seen"
)
