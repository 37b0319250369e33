package rollouts

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// Of two managers that would serve the same Rollouts, the older one runs. Ages
// are whole seconds, so ties are common, and both sides must break them alike.
// A RolloutManager that was once refused beside a ClusterRolloutManager loses its claim
// for good. Otherwise it would shut the cluster's out whenever that is created again.

// comesFirst tells whether a RolloutManager keeps a ClusterRolloutManager from running.
// In a tie it does so only until it has given way, which it does unless its controller runs already.
func comesFirst(created time.Time, status v1alpha1.RolloutManagerStatus, clusterManagerCreated time.Time) bool {
	return !created.After(clusterManagerCreated) && !status.GivesWay
}

// blocks is comesFirst from the side of the ClusterRolloutManager.
func blocks(other *composite.Observed, parent *v1alpha1.ClusterRolloutManager) bool {
	if other.Kind() != managers.Kind {
		return false
	}
	var status v1alpha1.RolloutManagerStatus
	other.DecodeStatus(&status)
	return comesFirst(other.Created(), status, parent.CreationTimestamp.Time)
}

// olderSibling returns the RolloutManager of the same namespace that parent yields
// to, or nil. Having the Deployment counts above age, so that a running controller
// is never disturbed. Two that were created at once can share out the other names,
// so parent must release its children, unless someone else's Deployment may use them.
func olderSibling(r *composite.Request, parent *v1alpha1.RolloutManager) (older *composite.Observed, release bool) {
	if r.Child(composite.Deployments, parent.Namespace, controllerName) != nil {
		return nil, false
	}
	first := seniorityOf(parent.Name, parent.CreationTimestamp.Time, &parent.Status.Status)
	deployment := r.Related(composite.Deployments, parent.Namespace, controllerName)
	for _, other := range r.AllRelated(managers) {
		if other.Namespace != parent.Namespace || other.Name == parent.Name {
			continue
		}
		if deployment != nil {
			if _, _, owner := deployment.Controller(); owner != "" && owner == other.UID() {
				return other, true
			}
		}
		var status v1alpha1.Status
		other.DecodeStatus(&status)
		if rank := seniorityOf(other.Name, other.Created(), &status); rank.before(first) {
			older, first = other, rank
		}
	}
	return older, older != nil && deployment == nil
}

type seniority struct {
	created time.Time
	// yielded keeps a tie decided the same way while the Deployment is missing.
	yielded bool
	name    string
}

func seniorityOf(name string, created time.Time, status *v1alpha1.Status) seniority {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	return seniority{created, ready != nil && ready.Reason == string(v1alpha1.ReasonConflict), name}
}

func (s seniority) before(other seniority) bool {
	if s.created.Equal(other.created) && s.yielded != other.yielded {
		return other.yielded
	}
	return cmp.Or(s.created.Compare(other.created), cmp.Compare(s.name, other.name)) < 0
}

// yield is the outcome of the younger manager.
func yield(older string) composite.Outcome {
	return composite.Stalled(v1alpha1.ReasonConflict,
		"%s came first and would serve the same Rollouts. Delete one of the two. If you delete the other, this one starts by itself.", older)
}
