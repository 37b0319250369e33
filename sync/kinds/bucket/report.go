package bucket

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// These are above what a worker reports.
const (
	maxOwner  = 350
	maxRecord = 16 << 10
)

var origins = []v1alpha1.BucketOrigin{"", v1alpha1.BucketOfAnother, v1alpha1.BucketOfUnknownOrigin, v1alpha1.BucketWithoutTags}

// readReport copies what the workers have found into status, where it outlasts the report.
func readReport(r *composite.Request, b *v1alpha1.Bucket) {
	report, status := EnsureWorker.Read(r, reportName(b)), &b.Status
	// A tenant can forge the report, and must not make a status that the CRD refuses.
	if creator := report.Creator; creator != nil && slices.Contains(origins, creator.Origin) && len(creator.Owner) <= maxOwner {
		status.Origin, status.Owner = creator.Origin, composite.Printable(creator.Owner)
	}
	if record := report.Record; record != nil && len(fmt.Sprint(*record)) <= maxRecord {
		status.Record = record
	} else if status.Record == nil {
		status.Record = firstRecord(r, b)
	}
	if !report.LastRepair.IsZero() {
		status.LastRepair = report.LastRepair
	}
	if lost := report.LastLoss; !lost.IsZero() && (status.LastLoss == nil || !status.LastLoss.Time.Equal(lost)) {
		status.LastLoss = &v1alpha1.BucketLoss{Time: *lost}
	}
}

// lossCodes are how the release b703f93 told of a loss. A Job that ran during the upgrade is the only record of it.
var lossCodes = []int{94, 100}

func readLossCodes(r *composite.Request, b *v1alpha1.Bucket, worker task.Template) {
	for _, job := range slices.Concat(ownChildren(r, composite.Jobs), verifications(b, worker).Jobs(r)) {
		state, known := worker.Inspect(job), b.Status.LastLoss
		if slices.Contains(lossCodes, state.ExitCode) && (known == nil || known.Time.Time.Before(state.FinishedAt)) {
			b.Status.LastLoss = &v1alpha1.BucketLoss{Time: metav1.NewTime(state.FinishedAt)}
		}
	}
}

// otherOwner begins a sentence about the Bucket that created the bucket.
func otherOwner(b *v1alpha1.Bucket) string {
	if b.Status.Owner == "" {
		return "Another Bucket"
	}
	return "Bucket " + b.Status.Owner
}

// whose begins a sentence about a bucket that this Bucket may not change.
func whose(b *v1alpha1.Bucket) string {
	switch {
	case b.Status.Origin == v1alpha1.BucketOfAnother:
		return otherOwner(b) + " created bucket " + bucketName(b)
	case b.Status.Owner != "":
		return otherOwner(b) + " manages bucket " + bucketName(b)
	}
	return "Bucket " + bucketName(b) + " exists, and no tag shows that this resource created it"
}

// originNote is what the Ready message says of a bucket that this Bucket is not known to have created.
func originNote(b *v1alpha1.Bucket) (note string) {
	origin := b.Status.Origin
	if origin == v1alpha1.BucketOfAnother {
		note = " " + otherOwner(b) + " created it, and may delete it."
	}
	if origin == "" || !asksForDeletion(b) {
		return note
	}
	why := "no tag shows that this Bucket created it"
	if origin == v1alpha1.BucketWithoutTags {
		why = "the server has no bucket tags, so nothing can show that this Bucket created it"
	}
	return note + fmt.Sprintf(" deletionPolicy %s will not delete it: %s.", b.Spec.DeletionPolicy, why)
}

// unseenLoss stalls, and keeps the condition Recreated true, until the user has acknowledged the last loss.
func unseenLoss(r *composite.Request, b *v1alpha1.Bucket) composite.Outcome {
	loss := b.Status.LastLoss
	if loss == nil {
		return composite.Outcome{}
	}
	when := timestamp(loss.Time.Time)
	loss.Seen = loss.Seen || b.Annotations[v1alpha1.LossSeenAnnotation] == when
	if loss.Seen {
		r.RemoveCondition(v1alpha1.BucketConditionRecreated)
		return composite.Outcome{}
	}
	var keys string
	if everIssued(b) {
		keys = " If the server was replaced, revoke the old keys on the earlier one yourself."
	}
	outcome := composite.Stalled(v1alpha1.ReasonBucketRecreated,
		"Bucket %s had vanished from the server: at %s, it was missing, or was there without davit's tag.%s "+
			"Restore its data if you need it. Then run: %s annotate --overwrite %s %s=%[2]s",
		bucketName(b), when, keys, composite.Kubectl(b.Namespace), "buckets.davit.dev/"+b.Name, v1alpha1.LossSeenAnnotation)
	r.SetCondition(v1alpha1.BucketConditionRecreated, metav1.ConditionTrue, outcome.Reason, outcome.Message)
	return outcome
}
