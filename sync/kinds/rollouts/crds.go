package rollouts

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// CheckWorker fails unless the API server has the real CRDs of Argo Rollouts. The controller passes its probes without them.
var CheckWorker = task.Worker[struct{}, task.NoReport]{Command: "rollouts-crds", Failures: []task.Failure{CRDsMissing}}

// CRDsMissing is the failure of CheckWorker.
var CRDsMissing = task.Failure{
	Code: 67, Reason: v1alpha1.ReasonCRDsUnavailable, Remedy: task.ByUser,
	Fix: "The cluster lacks the real CRDs of Argo Rollouts. Ask an administrator to run: davit crds ensure rollouts.",
}

const (
	// The shared roles have other names than a ClusterRolloutManager's and upstream's, so that they can exist side by side.
	sharedRolePrefix = "davit-rollouts-"
	// voucher stands for the CRDs, which sync cannot see. It is made after them, and deleted with the CRD of Rollouts.
	voucher = sharedRolePrefix + "view"
)

// SharedRoles let the users of all namespaces work with Rollouts. `davit crds ensure rollouts` creates them.
func SharedRoles() []*rbacv1.ClusterRole {
	var roles []*rbacv1.ClusterRole
	for _, role := range userRoles {
		meta := composite.Meta("", sharedRolePrefix+role.into, map[string]string{aggregationLabel + role.into: "true"})
		roles = append(roles, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{role.rule}})
	}
	return roles
}

// checkStages run a Job that looks for the CRDs, unless they are vouched for.
func (in *installation) checkStages(r *composite.Request, record **v1alpha1.Run) []composite.Stage {
	if !r.Asked(composite.ClusterRoles) || r.Related(composite.ClusterRoles, "", voucher) != nil {
		*record = nil
		return nil
	}
	name := composite.Name(r.Parent.GetName(), "rollouts-crds")
	check := task.Task{
		Name:        "rollouts-crds",
		Replaceable: true,
		Template: task.Template{
			Call:     CheckWorker.Call(struct{}{}),
			Account:  task.Account{Name: name, Report: name},
			Deadline: 5 * time.Minute,
			Pod:      pod.Spec{Overrides: in.workerPod(), Containers: []corev1.Container{{Name: "worker"}}},
		},
	}
	return []composite.Stage{check.Stage(r, record, task.Want{})}
}

func (in *installation) workerPod() v1alpha1.Pod {
	worker := pod.ForWorkers(in.Pod)
	worker.NodeSelector = pod.Merge(worker.NodeSelector, in.NodePlacement.NodeSelector)
	worker.Tolerations = slices.Concat(worker.Tolerations, in.NodePlacement.Tolerations)
	return worker
}
