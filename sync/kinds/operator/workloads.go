package operator

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// workload is one that a run applied, with what a related rule shows of it now.
type workload struct {
	v1alpha1.ReleaseWorkload
	// live is nil if it is gone, or is being deleted.
	live *composite.Observed
}

func (w workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

func (in install) workloads() (all []workload) {
	if in.status.Release == nil {
		return nil
	}
	for _, applied := range in.status.Release.Workloads {
		w := workload{ReleaseWorkload: applied}
		for _, kind := range WorkloadKinds() {
			if live := in.r.Related(kind, w.Namespace, w.Name); kind.Kind == w.Kind && live != nil && !live.Terminating() {
				w.live = live
			}
		}
		all = append(all, w)
	}
	return all
}

// damage says why the release must be applied again, or is empty. Metacontroller's caches can
// be behind the run, which looks the same; the task's pause before a repeat gives them time.
func (in install) damage(latest *v1alpha1.Run) string {
	if succeeded := !latest.SucceededAt().IsZero(); succeeded && (in.status.Release == nil || in.status.Release.Job != latest.Job) {
		return "The report of the latest run is missing."
	}
	if left := in.leftovers(); len(left) > 0 {
		return fmt.Sprintf("%s is left from an earlier resource of this name.", left[0])
	}
	for _, w := range in.workloads() {
		if w.live == nil {
			return fmt.Sprintf("%s is missing.", w)
		}
		var live struct {
			metav1.ObjectMeta `json:"metadata"`
			Spec              map[string]any `json:"spec"`
		}
		w.live.Decode(&live)
		if live.UID != w.UID || live.Generation < w.Generation || SpecHash(live.Spec, w.Autoscaled) != w.SpecHash {
			return fmt.Sprintf("%s was changed%s after davit applied it.", w, in.changedBy(w))
		}
	}
	if unpruned := in.unpruned(); unpruned != "" && in.rollouts().Done() {
		return "The workloads have rolled out, so these can be pruned: " + unpruned + "."
	}
	return ""
}

func (in install) unpruned() string {
	if in.status.Release == nil {
		return ""
	}
	return composite.Some(in.status.Release.Unpruned, maxNamed)
}

// workloadsOutcome also names the earlier release's objects, since one of them can be what holds a rollout up.
func (in install) workloadsOutcome() composite.Outcome {
	outcome := in.rollouts()
	if unpruned := in.unpruned(); unpruned != "" && !outcome.Done() {
		outcome.Message = "These are no longer in the release, and stay until it has rolled out: " + unpruned + ". " + outcome.Message
	}
	return outcome
}

// changedBy completes a sentence with the field managers that have written to a workload's spec since davit did.
func (in install) changedBy(w workload) string {
	managers := w.live.SpecWritersAfter(in.fieldManager())
	if len(managers) == 0 {
		return ""
	}
	return " by " + composite.Some(managers, maxNamed)
}

// rollouts is the gravest outcome among the workloads. One that makes no progress stalls.
func (in install) rollouts() (gravest composite.Outcome) {
	for _, w := range in.workloads() {
		if w.live == nil {
			continue
		}
		outcome := in.r.Rollout(w.live, "")
		if outcome.Reason == v1alpha1.ReasonPodNotStarted {
			outcome = composite.Stalled(v1alpha1.ReasonRolloutFailed, "%s", outcome.Message)
			// The resource may have been unready for long before this workload was written.
			if deadline := w.live.Changed().Add(composite.StartGrace); w.Kind != composite.Deployments.Kind && in.r.Now.Before(deadline) {
				outcome = composite.Waiting(v1alpha1.ReasonProgressing, "Waiting for %s to roll out.", w).Until(deadline)
			}
		}
		if outcome.State > gravest.State || outcome.State == gravest.State && outcome.Recheck.Before(gravest.Recheck) {
			gravest = outcome
		}
	}
	return gravest
}

func (in install) stoppedWorkloads() (names []string) {
	for _, w := range in.workloads() {
		spec := struct {
			Replicas int32 `json:"replicas"`
		}{Replicas: 1}
		if w.live != nil {
			w.live.DecodeSpec(&spec)
		}
		if spec.Replicas == 0 {
			names = append(names, w.String())
		}
	}
	return names
}

// releaseServes tells whether a workload is left that could serve the finalizers of custom resources.
func (in install) releaseServes() bool {
	return slices.ContainsFunc(in.r.AllRelated(WorkloadKinds()...), func(live *composite.Observed) bool {
		// Until a run has succeeded, status does not list the workloads.
		name := in.r.Parent.GetName()
		ours := in.r.Uses(live) || in.status.Release == nil && live.WrittenBy(in.fieldManager())
		return ours && !live.Terminating() && live.Label(ReleaseLabel) == ReleaseName(name)
	})
}
