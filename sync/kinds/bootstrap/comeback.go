package bootstrap

import (
	"fmt"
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
	comebackFor = time.Hour
	// comebackEvery is the pause between two runs, which end early once nothing happens any more.
	comebackEvery = 5 * time.Minute
)

// comebackStage follows the restored Applications, whoever runs Argo CD by then.
func (b *bootstrap) comebackStage() composite.Stage {
	account := b.account("recovered")
	in := ComebackInput{Owner: b.Parent.GetUID(), Namespace: b.spec.Namespace, FollowSeconds: int(comebackFor.Seconds())}
	follow := task.Task{
		Name:     "recovered",
		Template: task.Template{Call: ComebackWorker.Call(in), Account: account, Pod: b.workerPod(), Deadline: comebackFor + workerDeadline},
		Inputs:   []any{pod.Inputs(b.spec.Pod)},
		Labels:   b.workerLabels(),
		WhileRunning: []task.Grant{
			{Namespace: b.spec.Namespace, Rules: []rbacv1.PolicyRule{rbac.Rule("", "configmaps", "get update delete", RecordConfigMap, PendingConfigMap)}},
			{Name: "davit:" + account.Name, Rules: []rbacv1.PolicyRule{rbac.Rule(argoGroup, "applications applicationsets", "list patch")}},
		},
		Replaceable: true, IgnoreRunAnnotation: true, Background: true,
	}
	want := task.Want{Every: comebackEvery}
	if recovery := b.stored.Recovery; recovery.Comeback == nil || recovery.Comeback.Ended || recovery.Started || b.spec.Suspend {
		want.Mode = task.Cancel
	}
	return follow.Stage(b.Request, &b.status.Runs.Recovered, want)
}

func (b *bootstrap) reportRecovered() {
	set := func(status metav1.ConditionStatus, reason v1alpha1.Reason, format string, args ...any) {
		b.SetCondition(v1alpha1.ConditionRecovered, status, reason, fmt.Sprintf(format, args...))
	}
	recovery := b.stored.Recovery
	// The seed comes after the restore, so a record that shows it is not from before the restore.
	seeded := b.stored.Redis != "" && !recovery.Started
	switch back := recovery.Comeback; {
	case back == nil && (b.spec.RestoreFrom == nil || recovery.Result != nil):
		meta.RemoveStatusCondition(&b.status.Conditions, v1alpha1.ConditionRecovered)
	case back == nil && seeded && (b.phase != withDavit || b.controllerRuns()):
		set(metav1.ConditionTrue, v1alpha1.ReasonNothingToRecover, "%s", b.unusedNote())
	case back == nil || !seeded:
		set(metav1.ConditionFalse, v1alpha1.ReasonProgressing, "The backup is not restored yet. The condition Ready says how far that has come.")
	case back.Missing > 0:
		set(metav1.ConditionFalse, v1alpha1.ReasonRecovering, "%d of %d Applications are not back. %s", back.Missing, back.Awaited, composite.Printable(back.Words))
	default:
		set(metav1.ConditionTrue, v1alpha1.ReasonRecovered, "All Applications that were Synced and Healthy in the backup are back: %d.", back.Awaited)
	}
}
