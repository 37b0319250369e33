package composite

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// StartGrace is how long a pod may take to start before that is reported.
const StartGrace = 90 * time.Second

// StartCauses is the advice for a pod that does not start.
const StartCauses = "Likely causes: a missing Secret or ConfigMap or a missing key in one, an image that cannot be pulled, a volume that cannot be mounted, a quota, no node that fits."

// progress is what all kinds of workloads have in common.
type progress struct {
	observedGeneration          int64
	wanted, all, updated, ready int32
	// failure is the workload controller's own word that it gave up.
	failure string
	// lastStep is when the rollout last moved.
	lastStep time.Time
}

func (p progress) complete() bool {
	return p.all == p.wanted && p.updated >= p.wanted && p.ready == p.wanted
}

// RolledOut is Rollout's verdict for a worker, which has the workload as JSON.
func RolledOut(kind Resource, workload []byte) bool {
	content := lenient[map[string]json.RawMessage](workload)
	p := progressOf(&Observed{request: &Request{}, group: kind.group(), content: content})
	return p.observedGeneration >= lenient[metadata](content["metadata"]).Generation && p.complete()
}

// Rollout tells whether a workload that has the desired spec runs that, and nothing else.
func (r *Request) Rollout(workload *Observed, hint string) Outcome {
	p := progressOf(workload)
	seen := p.observedGeneration >= workload.metadata.Generation
	if seen && p.complete() {
		return Outcome{}
	}

	look := strings.TrimSpace(hint + " Look with: " + Kubectl(workload.Namespace) + " describe " + strings.ToLower(workload.Kind()) + ",pods " + workload.Name)
	if seen && p.failure != "" {
		return Stalled(v1alpha1.ReasonRolloutFailed, "%s does not roll out: %s %s", workload, p.failure, look)
	}
	since := r.unreadySince()
	if p.lastStep.After(since) {
		since = p.lastStep
	}
	if deadline := since.Add(StartGrace); r.Now.Before(deadline) {
		return rollingOut(workload).Until(deadline)
	}
	// Not stalled: a slow pull looks the same, and the workload has its own deadline.
	return Waiting(v1alpha1.ReasonPodNotStarted, "A pod of %s does not become ready. %s It may also crash at start. %s", workload, StartCauses, look)
}

func rollingOut(workload fmt.Stringer) Outcome {
	return Waiting(v1alpha1.ReasonProgressing, "Waiting for %s to roll out.", workload)
}

func progressOf(workload *Observed) progress {
	spec := struct {
		Replicas       int32                            `json:"replicas"`
		UpdateStrategy appsv1.StatefulSetUpdateStrategy `json:"updateStrategy"`
	}{Replicas: 1}
	workload.DecodeSpec(&spec)
	var p progress
	switch workload.group {
	case StatefulSets.group():
		var status appsv1.StatefulSetStatus
		workload.DecodeStatus(&status)
		p = progress{
			observedGeneration: status.ObservedGeneration,
			wanted:             spec.Replicas, all: status.Replicas, updated: status.UpdatedReplicas, ready: status.ReadyReplicas,
			lastStep: workload.Created(),
		}
	case DaemonSets.group():
		var status appsv1.DaemonSetStatus
		workload.DecodeStatus(&status)
		p = progress{
			observedGeneration: status.ObservedGeneration,
			wanted:             status.DesiredNumberScheduled, all: status.CurrentNumberScheduled,
			updated: status.UpdatedNumberScheduled, ready: status.NumberAvailable,
			lastStep: workload.Created(),
		}
	default:
		p = progressOfDeployment(workload)
		p.wanted = spec.Replicas
	}
	// Pods that the strategy leaves at their old version are as they were asked for.
	if strategy := spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		p.updated = p.wanted
	} else if strategy.RollingUpdate != nil {
		p.updated += ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	return p
}

func progressOfDeployment(workload *Observed) progress {
	var status appsv1.DeploymentStatus
	workload.DecodeStatus(&status)
	p := progress{
		observedGeneration: status.ObservedGeneration,
		all:                status.Replicas, updated: status.UpdatedReplicas, ready: status.AvailableReplicas,
	}
	for _, c := range status.Conditions {
		if c.LastUpdateTime.After(p.lastStep) {
			p.lastStep = c.LastUpdateTime.Time
		}
		refused := c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue
		late := c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded"
		switch {
		// The pod is tried before its account exists when both are answered at once.
		case refused && !strings.Contains(c.Message, "error looking up service account"):
			p.failure = strings.TrimSuffix(c.Message, ".") + "."
		case late && p.failure == "":
			p.failure = "its progress deadline has passed. " + StartCauses + " It may also crash at start."
		}
	}
	return p
}
