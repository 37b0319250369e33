package bucket

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// A Bucket of a class is a claim. It runs nothing: it shows what its binding has found, or why its class refuses it.

// relatedToClaim does not name the class, whose status changes with each of its Buckets. That would sync them all.
func relatedToClaim(b *v1alpha1.Bucket, settings *pod.Settings) []composite.Rule {
	return []composite.Rule{
		composite.ConfigMaps.Named(b.Namespace, connectionName(b)),
		composite.ConfigMaps.Named(settings.Namespace, noticeName(b.Spec.ClassName), refusalsName(b.Spec.ClassName, b.Namespace)),
		composite.BucketBindings.Named("", parentName(b)),
	}
}

// bindingOf is nil unless there is a binding for this very Bucket.
func bindingOf(r *composite.Request, b *v1alpha1.Bucket) *v1alpha1.BucketBinding {
	observed, binding := r.Related(composite.BucketBindings, "", parentName(b)), &v1alpha1.BucketBinding{}
	if observed == nil {
		return nil
	}
	if observed.Decode(binding); binding.Spec.Claim.UID != string(b.UID) {
		return nil
	}
	return binding
}

func syncClaim(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
	binding := bindingOf(r, b)
	outcome, current := refusalOf(r, b, binding != nil), false
	if binding != nil {
		copyStatus(r, b, binding)
		current = binding.Spec.Claim.Generation == b.Generation && binding.DeletionTimestamp == nil
	}
	requested := b.Annotations[v1alpha1.RunAnnotation]
	switch {
	case !outcome.Done():
	case current && (requested == "" || binding.Annotations[v1alpha1.RunAnnotation] == requested):
		outcome = outcomeOf(binding)
	default:
		outcome = awaitClass(r, b)
	}

	stage := composite.Stage{Name: "class", Outcome: outcome}
	if binding == nil || binding.Status.LastHandledRun != requested {
		stage.Run = composite.RunOwed
	}
	switch observed := r.Child(composite.ConfigMaps, b.Namespace, connectionName(b)); {
	case r.Preview:
		stage.Children = []composite.Object{connection(b)}
	case current && hasSucceeded(binding):
		stage.Children = []composite.Object{connection(bucketOf(binding))}
	case observed != nil:
		stage.Keep = []*composite.Observed{observed}
	}
	return composite.Plan{Stages: []composite.Stage{stage}, Ready: outcome.Message}
}

// hasSucceeded tells whether the bucket is known to be at the endpoint that the binding has now.
func hasSucceeded(binding *v1alpha1.BucketBinding) bool {
	b := bucketOf(binding)
	return !b.Status.Run.SucceededAt().IsZero() && (outcomeOf(binding).Done() || recordOf(b).Endpoint == endpoint(b))
}

// copyStatus leaves the part that all kinds share to the frame.
func copyStatus(r *composite.Request, b *v1alpha1.Bucket, binding *v1alpha1.BucketBinding) {
	shared := b.Status.Status
	b.Status = binding.Status
	b.Status.Status, b.Status.Record, b.Status.BucketName = shared, nil, binding.Spec.Bucket.BucketName
	if loss := meta.FindStatusCondition(binding.Status.Conditions, v1alpha1.BucketConditionRecreated); loss != nil {
		r.SetCondition(loss.Type, loss.Status, v1alpha1.Reason(loss.Reason), loss.Message)
	} else {
		r.RemoveCondition(v1alpha1.BucketConditionRecreated)
	}
}

// outcomeOf has the binding's message even if it is done.
func outcomeOf(binding *v1alpha1.BucketBinding) composite.Outcome {
	status := binding.Status
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || status.ObservedGeneration != binding.Generation {
		return composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for BucketBinding %s.", binding.Name)
	}
	outcome := composite.Outcome{State: composite.IsWaiting, Reason: v1alpha1.Reason(ready.Reason), Message: ready.Message}
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
		outcome.State = composite.IsDone
	} else if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled) {
		outcome.State = composite.IsStalled
	}
	return outcome
}

func classExists(r *composite.Request, b *v1alpha1.Bucket) bool {
	notice := r.Related(composite.ConfigMaps, r.Settings.Namespace, noticeName(b.Spec.ClassName))
	if notice == nil {
		return false
	}
	// One with no controller is left from a class that was deleted with --cascade=orphan.
	kind, _, _ := notice.Controller()
	return kind == classes.Kind
}

func awaitClass(r *composite.Request, b *v1alpha1.Bucket) composite.Outcome {
	if !classExists(r, b) {
		return composite.Stalled(v1alpha1.ReasonClassMissing,
			"BucketClass %s does not exist, or cannot serve. Ask your administrator for the name of a class.", b.Spec.ClassName)
	}
	return composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for BucketClass %s.", b.Spec.ClassName)
}

// refusalOf is done unless the class refuses this generation of the Bucket, or all new Buckets of its namespace.
func refusalOf(r *composite.Request, b *v1alpha1.Bucket, bound bool) composite.Outcome {
	var own refusal
	var forNew string
	if refusals := r.Related(composite.ConfigMaps, r.Settings.Namespace, refusalsName(b.Spec.ClassName, b.Namespace)); refusals != nil {
		forNew = refusals.Data(newBucketsKey)
		_ = json.Unmarshal([]byte(refusals.Data(string(b.UID))), &own) // most Buckets have none
	}
	switch {
	case own.Why != "" && own.Generation == b.Generation:
		return composite.Stalled(v1alpha1.ReasonRefusedByClass, "BucketClass %s refuses this spec: %s", b.Spec.ClassName, own.Why)
	case forNew != "" && !bound:
		return composite.Stalled(v1alpha1.ReasonRefusedByClass, "BucketClass %s %s", b.Spec.ClassName, forNew)
	}
	return composite.Outcome{}
}

// finalizeClaim waits for the binding, which the class deletes once status.cascades is set or the Bucket is gone.
func finalizeClaim(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
	const later = "The bucket is retained. Its BucketBinding goes on to revoke the keys."
	binding, until := bindingOf(r, b), b.DeletionTimestamp.Add(giveUpAfter)
	// This goes before Cascade, which sets status.cascades. From then on, the class replaces no lost binding.
	if lacksBinding(b, binding) && classExists(r, b) && r.Now.Before(until) {
		outcome := composite.Waiting(v1alpha1.ReasonDeleting, "Waiting for BucketClass %s to write the BucketBinding that revokes the keys.", b.Spec.ClassName)
		return composite.Plan{Stages: []composite.Stage{{Name: "class", Outcome: outcome.Until(until)}}}
	}
	if r.Cascade() != composite.CascadeDelete {
		return composite.Plan{Ready: later}
	}
	if binding == nil {
		return composite.Plan{Ready: "Its BucketBinding is gone, and has logged what became of the bucket."}
	}
	copyStatus(r, b, binding)
	outcome := outcomeOf(binding)
	if binding.DeletionTimestamp == nil || outcome.Done() {
		outcome = awaitClass(r, b)
	}
	if outcome.Reason == v1alpha1.ReasonProgressing {
		outcome.Reason = v1alpha1.ReasonDeleting
	}
	if !asksForDeletion(b) {
		// The binding needs the Bucket only as the proof that the data is to go.
		if !r.Now.Before(until) {
			return composite.Plan{Ready: later}
		}
		outcome = outcome.Until(until)
	}
	return composite.Plan{Stages: []composite.Stage{{Name: "class", Outcome: outcome}}}
}

// lacksBinding tells whether a Bucket that was served has no binding to act on its deletion. A new one cannot until it has been synced.
func lacksBinding(b *v1alpha1.Bucket, binding *v1alpha1.BucketBinding) bool {
	if b.Status.BucketName == "" || b.Status.Cascades {
		return false
	}
	return binding == nil || binding.DeletionTimestamp != nil || binding.Spec.Idle && len(binding.Status.Conditions) == 0
}
