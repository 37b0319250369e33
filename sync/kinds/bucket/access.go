package bucket

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const defaultOverlap = time.Hour

// hasKeys tells whether the Bucket asks for keys, or has some that are still to be revoked.
func hasKeys(b *v1alpha1.Bucket) bool { return len(b.Spec.Access)+len(b.Status.Access) > 0 }

// mayHaveKeys also counts the keys of entries that status has lost.
func mayHaveKeys(b *v1alpha1.Bucket) bool {
	return hasKeys(b) || slices.Contains(recordOf(b).Applied, AppliedAccess)
}

func everIssued(b *v1alpha1.Bucket) bool {
	return slices.ContainsFunc(b.Status.Access, func(keys v1alpha1.BucketAccessStatus) bool { return keys.IssuedAt != nil })
}

func secretName(b *v1alpha1.Bucket, entry string) string { return spelledName(b, entry+"-keys") }

func overlap(entry v1alpha1.BucketAccess) time.Duration {
	if duration, err := time.ParseDuration(entry.Overlap); err == nil {
		return duration
	}
	return defaultOverlap
}

func applications(b *v1alpha1.Bucket) []Application {
	var all []Application
	for _, entry := range b.Spec.Access {
		all = append(all, Application{
			Secret:         secretName(b, entry.Name),
			Role:           entry.Role,
			Prefix:         entry.Prefix,
			Revision:       entry.Revision,
			OverlapSeconds: int64(overlap(entry).Seconds()),
		})
	}
	return all
}

// removedEntries are those that status has and the spec no longer does.
func removedEntries(b *v1alpha1.Bucket) []v1alpha1.BucketAccessStatus {
	return slices.DeleteFunc(slices.Clone(b.Status.Access), func(keys v1alpha1.BucketAccessStatus) bool {
		return slices.ContainsFunc(b.Spec.Access, func(entry v1alpha1.BucketAccess) bool { return entry.Name == keys.Name })
	})
}

func receiptOf(r *composite.Request, b *v1alpha1.Bucket, entry string) (receipt Receipt, found bool) {
	configMap := r.Related(composite.ConfigMaps, b.Namespace, secretName(b, entry))
	if configMap == nil || json.Unmarshal([]byte(configMap.Data(ReceiptKey)), &receipt) != nil {
		return Receipt{}, false
	}
	return receipt, true
}

// keysNeedRun says which Secret is lost, or which replaced keys are due to be revoked. It is empty if there are none.
func keysNeedRun(r *composite.Request, b *v1alpha1.Bucket) string {
	for _, entry := range b.Spec.Access {
		receipt, found := receiptOf(r, b, entry.Name)
		if !found {
			return fmt.Sprintf("Secret %s is missing, or the ConfigMap of that name is.", secretName(b, entry.Name))
		}
		if due := receipt.OldKeysValidUntil; !due.IsZero() && !r.Now.Before(due) {
			return fmt.Sprintf("The old keys of Secret %s were valid until %s.", secretName(b, entry.Name), timestamp(due))
		}
	}
	return ""
}

// readKeys brings status.access up to date. Removed entries stay until a run has revoked their keys.
func readKeys(r *composite.Request, b *v1alpha1.Bucket) {
	var all []v1alpha1.BucketAccessStatus
	for _, entry := range b.Spec.Access {
		keys := v1alpha1.BucketAccessStatus{Name: entry.Name, SecretName: secretName(b, entry.Name)}
		if receipt, found := receiptOf(r, b, entry.Name); found {
			keys.IssuedAt, keys.OldKeysValidUntil = optionalTime(receipt.IssuedAt), optionalTime(receipt.OldKeysValidUntil)
		} else if i := slices.IndexFunc(b.Status.Access, func(known v1alpha1.BucketAccessStatus) bool { return known.Name == entry.Name }); i >= 0 {
			// The keys of a lost Secret are still on the server.
			keys = b.Status.Access[i]
		}
		all = append(all, keys)
	}
	b.Status.Access = append(all, removedEntries(b)...)
}

// forgetRemovedEntries is for when a run has revoked their keys. readKeys has put them last.
func forgetRemovedEntries(b *v1alpha1.Bucket) { b.Status.Access = b.Status.Access[:len(b.Spec.Access)] }

// nextRevocation is when the next replaced keys are due to be revoked, or the zero time.
func nextRevocation(b *v1alpha1.Bucket) (next time.Time) {
	for _, keys := range b.Status.Access {
		if until := keys.OldKeysValidUntil; until != nil && (next.IsZero() || until.Time.Before(next)) {
			next = until.Time
		}
	}
	return next
}

// keysNote is what the Ready message says of a rotation.
func keysNote(b *v1alpha1.Bucket) (note string) {
	for _, keys := range b.Status.Access {
		if until := keys.OldKeysValidUntil; until != nil {
			note += fmt.Sprintf(" Restart the pods that use Secret %s before %s, when its old keys are revoked.", keys.SecretName, timestamp(until.Time))
		}
	}
	return note
}

func optionalTime(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return new(metav1.NewTime(t))
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
