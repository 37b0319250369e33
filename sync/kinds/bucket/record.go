package bucket

import (
	"encoding/json"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// The entries of a record's Applied. Versioning, locks and encryption have none, since lifting them could lose or expose data.
const (
	AppliedAccess    = "access"
	AppliedCORS      = "cors"
	AppliedLifecycle = "lifecycle"
	AppliedPolicy    = "policy"
	AppliedQuota     = "quota"
	// AppliedTag is followed by the tag's key.
	AppliedTag = "tags/"
)

// Applies returns the entries that a run with these settings adds to the record, in order.
func Applies(s v1alpha1.BucketSettings, access bool) []string {
	var entries []string
	for entry, set := range map[string]bool{
		AppliedAccess:    access,
		AppliedCORS:      len(s.CORS) > 0,
		AppliedLifecycle: len(s.Lifecycle) > 0,
		AppliedPolicy:    s.AnonymousAccess == v1alpha1.AnonymousDownload || s.Policy != nil && *s.Policy != "",
		AppliedQuota:     s.Quota != nil && *s.Quota != "",
	} {
		if set {
			entries = append(entries, entry)
		}
	}
	for key := range maps.Keys(s.Tags) {
		entries = append(entries, AppliedTag+key)
	}
	slices.Sort(entries)
	return entries
}

// RecordAt returns the part of a record that holds for a server.
func RecordAt(record v1alpha1.BucketRecord, endpoint string) v1alpha1.BucketRecord {
	if record.Endpoint == endpoint {
		return record
	}
	return v1alpha1.BucketRecord{Endpoint: endpoint, Spare: record.Spare}
}

func recordOf(b *v1alpha1.Bucket) v1alpha1.BucketRecord {
	if b.Status.Record == nil {
		return v1alpha1.BucketRecord{}
	}
	return *b.Status.Record
}

// firstRecord is for a Bucket whose status has none. If such a Bucket has run, an earlier release ran it.
// Those kept no record, and changed every bucket that no other Bucket had created. The Bucket carries on with that.
func firstRecord(r *composite.Request, b *v1alpha1.Bucket) *v1alpha1.BucketRecord {
	status := b.Status
	ran := status.Run != nil && (wasReady(r, b) || !status.Run.SucceededAt().IsZero() || everIssued(b))
	switch passive := status.Origin == v1alpha1.BucketOfAnother && !b.Spec.Adopt; {
	case !ran, passive && !everIssued(b):
		return &v1alpha1.BucketRecord{}
	case passive:
		return &v1alpha1.BucketRecord{Endpoint: endpoint(b), EarlierKeys: true}
	}
	settings := lastSettings(r, b)
	changed := len(status.Access) > 0 || composite.Hash(settings) != composite.Hash(v1alpha1.BucketSettings{})
	return &v1alpha1.BucketRecord{
		Endpoint:    endpoint(b),
		Manages:     changed || status.Origin == v1alpha1.BucketWithoutTags,
		EarlierKeys: everIssued(b),
		Applied:     Applies(settings, everIssued(b)),
	}
}

// lastSettings reads the latest Job, if that is still there. The first sync after an upgrade can be one for a new spec.
func lastSettings(r *composite.Request, b *v1alpha1.Bucket) v1alpha1.BucketSettings {
	var spec batchv1.JobSpec
	if job := r.Child(composite.Jobs, r.Home(), b.Status.Run.Job); job != nil {
		job.DecodeSpec(&spec)
	}
	var input Input
	if json.Unmarshal([]byte(spec.Template.Annotations[task.InputAnnotation]), &input) != nil {
		return b.Spec.BucketSettings
	}
	return input.Settings
}
