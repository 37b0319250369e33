package bucket

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// maxOwner is far above the length of a name that a worker reports.
const maxOwner = 300

// origins are what the notices of the Bucket's own Job say of the bucket.
var origins = map[int32]v1alpha1.BucketOrigin{
	Shared.Code:          v1alpha1.BucketOfAnother,
	UnknownOrigin.Code:   v1alpha1.BucketOfUnknownOrigin,
	ServerLacksTags.Code: v1alpha1.BucketWithoutTags,
}

// finding is the end of one run.
type finding struct {
	task.JobState
	// own is set for the Bucket's own Job. A verification says nothing of the origin unless that stops it.
	own bool
}

// readFindings copies into status what the runs since the last good check have found.
func readFindings(r *composite.Request, b *v1alpha1.Bucket) {
	ensuring := ensure(r, b)
	var findings []finding
	if latest := ensuring.State(r, b.Status.Run).Latest; latest != nil {
		if job := r.Child(composite.Jobs, r.Home(), latest.Job); job != nil {
			findings = append(findings, finding{JobState: ensuring.Template.Inspect(job), own: true})
		}
	}
	for _, job := range verifications(b, ensuring.Template).Jobs(r) {
		findings = append(findings, finding{JobState: ensuring.Template.Inspect(job)})
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return a.FinishedAt.Compare(b.FinishedAt) })
	for _, found := range findings {
		if found.Result != v1alpha1.RunRunning && !found.FinishedAt.Before(lastCheck(b)) {
			found.record(&b.Status)
		}
	}
	b.Status.LastCheck = optionalTime(lastCheck(b))
	readOwner(r, b)
}

// record changes nothing when it is called again for the same run.
func (f finding) record(status *v1alpha1.BucketStatus) {
	at := metav1.NewTime(f.FinishedAt)
	if f.Result == v1alpha1.RunSucceeded {
		status.LastCheck = &at
	}
	switch code := cmp.Or(f.Notice, f.Failure.Code); {
	case code == Recreated.Code || code == RecreatedAndFailed.Code:
		if status.LastLoss == nil || status.LastLoss.Time.Before(&at) {
			status.LastLoss, status.LastRepair = &v1alpha1.BucketLoss{Time: at}, &at
		}
		if status.Origin != v1alpha1.BucketWithoutTags {
			status.Origin = ""
		}
	case code == Repaired.Code:
		status.LastRepair = &at
	case code == OwnedByAnother.Code:
		status.Origin = v1alpha1.BucketOfAnother
	case f.own && f.Result == v1alpha1.RunSucceeded:
		status.Origin = origins[code]
	}
}

// lastCheck is when a run last succeeded, or the zero time.
func lastCheck(b *v1alpha1.Bucket) time.Time {
	own := b.Status.Run.SucceededAt()
	if last := b.Status.LastCheck; last != nil && last.After(own) {
		return last.Time
	}
	return own
}

func readOwner(r *composite.Request, b *v1alpha1.Bucket) {
	reported := EnsureWorker.Read(r, reportName(b))
	switch {
	case b.Status.Origin != v1alpha1.BucketOfAnother:
		b.Status.Owner = ""
	case reported.Owner != "" && len(reported.Owner) <= maxOwner:
		b.Status.Owner = composite.Printable(reported.Owner)
	}
}

// ownerUnnamed tells that another Bucket created the bucket, and that no worker has yet said which.
func ownerUnnamed(b *v1alpha1.Bucket) bool {
	return b.Status.Origin == v1alpha1.BucketOfAnother && b.Status.Owner == ""
}

// otherOwner begins a sentence about the Bucket that created the bucket.
func otherOwner(b *v1alpha1.Bucket) string {
	if b.Status.Owner == "" {
		return "Another Bucket"
	}
	return "Bucket " + b.Status.Owner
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
	loss.Seen = loss.Seen || b.Annotations[v1alpha1.BucketLossSeenAnnotation] == when
	if loss.Seen {
		meta.RemoveStatusCondition(&b.Status.Conditions, v1alpha1.BucketConditionRecreated)
		return composite.Outcome{}
	}
	outcome := composite.Stalled(v1alpha1.ReasonBucketRecreated,
		"Bucket %s had vanished from the server, and was created again, empty, at %s. Restore its data if you need it. Then run: %s annotate --overwrite %s %s=%[2]s",
		bucketName(b), when, composite.Kubectl(b.Namespace), r.Ref(), v1alpha1.BucketLossSeenAnnotation)
	r.SetCondition(v1alpha1.BucketConditionRecreated, metav1.ConditionTrue, outcome.Reason, outcome.Message)
	return outcome
}
