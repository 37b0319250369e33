package bootstrap

import (
	"cmp"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// followFor leaves a person time to register the deploy key. After it, Argo CD's own polling takes over.
	followFor = 15 * time.Minute

	// watchLabel finds the CronJob's Jobs, which are not children.
	watchLabel = v1alpha1.Group + "/watch"
)

func watchSelector(parent *v1alpha1.ArgoCDBootstrap) map[string]string {
	return map[string]string{watchLabel: string(parent.UID)}
}

// watchStages are the CronJob, and while davit runs the controller, the Job that follows the root's sync.
func (b *bootstrap) watchStages() []composite.Stage {
	spec, seed := b.seedPod()
	in := WatchInput{SeedInput: seed, Generation: b.Parent.GetGeneration(), Recreate: b.phase == withDavit, Takeover: b.gitApplication()}
	if !in.Recreate {
		spec, in.SeedInput = b.workerPod(), SeedInput{Owner: seed.Owner, Namespace: seed.Namespace, Root: seed.Root}
	}
	// Users may delete the sources once they have been copied.
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			volume.Secret.Optional = new(true)
		} else if volume.ConfigMap != nil {
			volume.ConfigMap.Optional = new(true)
		}
	}
	account := b.account("watch")
	if b.phase == withOperator && b.spec.Operator != nil {
		in.Operator = b.spec.Operator
		account.Grants = append(account.Grants, task.Grant{
			Name: b.ownName("repair"), Namespace: in.Operator.Namespace, Rules: []rbacv1.PolicyRule{rbac.Rule("", "pods", "list delete")},
		})
	}
	account.Grants = append(account.Grants,
		task.Grant{Namespace: in.Namespace, Rules: b.watchRules(in)},
		task.Grant{Name: "davit:" + account.Name, Rules: []rbacv1.PolicyRule{task.ReadParent(b.Request)}})
	watch := task.Template{Call: WatchWorker.Call(in), Account: account, Pod: spec, Deadline: workerDeadline}

	cronJob := watch.CronJob(b.Request, b.own("watch"), b.watchSchedule(), pod.Merge(b.workerLabels(), watchSelector(b.parent)))
	// A seed does all that a watch does, so the watches before it are out of date.
	watches := task.Schedule{Template: watch, Suffix: b.own("watch"), Since: b.status.Runs.Seed.SucceededAt()}
	return []composite.Stage{
		{Name: "watch-account", Children: account.Children(b.Request)},
		b.followStage(watch, in),
		b.takeoverStage(watch, in),
		b.comebackStage(),
		{Name: "watch", Children: []composite.Object{cronJob}, Outcome: watches.Judge(b.Request, &b.status.LastFailure).Outcome},
	}
}

// watchSchedule slows down after a hand-over, when there is nothing left to repair but the operator's deadlock.
func (b *bootstrap) watchSchedule() string {
	onlyReports := b.phase == withGit || b.phase == withOperator && b.spec.Operator == nil
	// Someone may be waiting for the root, as after a recovery. Each watch causes a sync, so the hour needs no timer.
	synced := meta.FindStatusCondition(b.status.Conditions, v1alpha1.ConditionSynced)
	awaited := synced != nil && synced.Status == metav1.ConditionFalse && b.Now.Sub(synced.LastTransitionTime.Time) < time.Hour
	if onlyReports && !awaited && b.spec.WatchEvery == "" {
		return "0 * * * *"
	}
	return "*/" + strings.TrimSuffix(cmp.Or(b.spec.WatchEvery, "5m"), "m") + " * * * *"
}

// followTask runs in the background: Ready must not depend on Git. It lacks its inputs.
func (b *bootstrap) followTask(name string, watch task.Template, in WatchInput) task.Task {
	in.FollowSeconds = int(followFor.Seconds())
	watch.Call, watch.Deadline = WatchWorker.Call(in), followFor+workerDeadline
	return task.Task{Name: name, Template: watch, Labels: b.workerLabels(), Replaceable: true, IgnoreRunAnnotation: true, Background: true}
}

func (b *bootstrap) followStage(watch task.Template, in WatchInput) composite.Stage {
	var seeded int32
	if run := b.status.Runs.Seed; run != nil {
		seeded = run.Number
	}
	follow := b.followTask("follow", watch, in)
	follow.Inputs = []any{in.Generation, seeded}
	var want task.Want
	if !in.Recreate || b.spec.Suspend {
		want.Mode = task.Cancel
	}
	return follow.Stage(b.Request, &b.status.Runs.Follow, want)
}

// crdLostSince is the reason to repeat a run if a worker has missed a CRD after it. The
// watch has no right to create one, so its failure repeats the tasks that do.
func (b *bootstrap) crdLostSince(run *v1alpha1.Run) string {
	since := run.Finished()
	missedIn := func(other *v1alpha1.Run) bool {
		return other.Finished().After(since) && other.Reason == CRDMissing.Reason
	}
	watch := b.status.LastFailure
	missedInWatch := watch != nil && watch.Reason == CRDMissing.Reason && watch.Time.After(since)
	if !since.IsZero() && (missedIn(b.status.Runs.Seed) || missedIn(b.status.Runs.Follow) || missedInWatch) {
		return "A CRD of Argo CD was deleted."
	}
	return ""
}
