package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/guard"
	"github.com/davit-dev/davit/sync/task"
)

// jobGrace is how long a binding may be there before its Job.
const jobGrace = 30 * time.Second

// removalGuard looks for the policy that keeps the CRDs from being deleted.
func (e *doctor) removalGuard(ctx context.Context) (string, error) {
	const risk = ", so nothing keeps `kubectl delete` from deleting davit's CRDs, and with them your resources"
	var owner *cluster.Object
	for _, kind := range []composite.Resource{composite.ClusterRoles, guard.Policies, guard.Bindings} {
		live, err := kube.Get[cluster.Object](ctx, e.client, kube.Path(kind, ""), guard.Name)
		switch {
		case err == nil:
			owner = cmp.Or(owner, live)
			continue
		case !apierrors.IsNotFound(err):
			return "", err
		case owner == nil:
			e.add(Error, "ClusterRole "+guard.Name+" is missing"+risk, reinstall)
		case e.now.Sub(owner.CreationTimestamp.Time) < StartGrace:
			e.starting = true
			e.add(Warning, "Metacontroller has yet to create "+kind.Kind+" "+guard.Name, "wait a moment")
		default:
			e.add(Error, kind.Kind+" "+guard.Name+" is missing"+risk,
				"mend the errors above; if there are none, see why Metacontroller does not create it: kubectl describe decoratorcontroller,clusterrole "+guard.Name)
		}
		return "", nil
	}
	return "davit's CRDs cannot be deleted by mistake", nil
}

// workerRights looks for bindings that have outlived the run that they were made for.
func (e *doctor) workerRights(ctx context.Context) (string, error) {
	jobs, err := kube.List[batchv1.Job](ctx, e.client, composite.Jobs, "", metav1.ListOptions{LabelSelector: task.Label})
	if err != nil {
		return "", err
	}
	for _, kind := range []composite.Resource{composite.ClusterRoleBindings, composite.RoleBindings} {
		bindings, err := kube.List[rbacv1.RoleBinding](ctx, e.client, kind, "", metav1.ListOptions{LabelSelector: task.WhileRunningLabel})
		if err != nil {
			return "", err
		}
		for _, binding := range bindings {
			fix := fmt.Sprintf("%s delete %s/%s", composite.Kubectl(binding.Namespace), kind.Plural, binding.Name)
			running := slices.ContainsFunc(jobs, func(job batchv1.Job) bool { return e.needs(&job, &binding) })
			switch orphaned := metav1.GetControllerOf(&binding) == nil; {
			case running && orphaned:
				e.add(Warning, fmt.Sprintf("%s %s is for a Job whose resource is gone; the Job deletes it when it has run", kind.Kind, binding.Name), fix)
			case !running && (orphaned || e.now.Sub(binding.CreationTimestamp.Time) > jobGrace):
				e.add(Error, fmt.Sprintf("%s %s still gives a worker the rights of a run that is over", kind.Kind, binding.Name), fix)
			}
		}
	}
	return "no run that is over has left any", nil
}

// needs tells whether a binding is for a Job that has neither ended nor passed its deadline.
func (e *doctor) needs(job *batchv1.Job, binding *rbacv1.RoleBinding) bool {
	sameTask := job.Labels[task.Label] == binding.Labels[task.WhileRunningLabel] && job.Labels[composite.OwnerLabel] == binding.Labels[composite.OwnerLabel]
	beside := slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return subject.Namespace == job.Namespace })
	ended := slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed
	})
	deadline := job.CreationTimestamp.Add(time.Duration(ptr.Deref(job.Spec.ActiveDeadlineSeconds, 0)) * time.Second)
	return sameTask && beside && !ended && e.now.Before(deadline)
}
