package release

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
)

// rolloutWait is how long a run waits for a rollout in order to prune. It is short, since no other run can start
// meanwhile, not even one that goes back. After it, sync waits for the rollout and then starts another run.
const rolloutWait = 20 * time.Second

// awaitRollouts tells whether all workloads have rolled out in time.
func (p *Plan) awaitRollouts(ctx context.Context) (bool, error) {
	return retry.Until(ctx, time.Now().Add(rolloutWait), pollEvery, func() (bool, error) {
		for _, o := range p.objects {
			if !o.followed() {
				continue
			}
			live, err := o.client().Get(ctx, o.Name, metav1.GetOptions{})
			if err != nil {
				return false, kube.Error(err, "reading "+o.String())
			}
			text, err := live.MarshalJSON()
			if err != nil || !composite.RolledOut(composite.Resource{APIVersion: live.GetAPIVersion(), Kind: o.Kind}, text) {
				return false, err
			}
		}
		return true, nil
	})
}

// replaceStuckPods deletes each pod of a StatefulSet that is of an earlier revision and is not ready.
// Kubernetes would wait for it to turn ready before it replaced it, and a broken pod never does.
func (p *Plan) replaceStuckPods(ctx context.Context) error {
	for _, o := range p.writtenIn(workloads) {
		// One that no run has changed has no earlier revision.
		if o.groupKind() != "StatefulSet.apps" || o.live.GetGeneration() < 2 {
			continue
		}
		var set *appsv1.StatefulSet
		seen, err := retry.Until(ctx, time.Now().Add(rolloutWait), pollEvery, func() (_ bool, err error) {
			set, err = kube.Find[appsv1.StatefulSet](ctx, o.client(), o.Name)
			return set != nil && set.Status.ObservedGeneration >= set.Generation, err
		})
		if seen && set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
			err = p.deleteStuckPods(ctx, set)
		}
		if err != nil {
			return kube.Error(err, "replacing the stuck pods of "+o.String())
		}
	}
	return nil
}

func (p *Plan) deleteStuckPods(ctx context.Context, set *appsv1.StatefulSet) error {
	pods, err := kube.List[corev1.Pod](ctx, p.client, kube.Pods, set.Namespace, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(set.Spec.Selector)})
	if err != nil {
		return err
	}
	partition := ptr.Deref(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	for _, pod := range pods {
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
		crashed := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.RestartCount > 0 })
		// A pod of the revision that still serves may be unready only for a moment.
		spared := revision == set.Status.CurrentRevision && (partition > 0 || set.Status.ReadyReplicas > 0 && !crashed)
		if ready || spared || revision == set.Status.UpdateRevision || !metav1.IsControlledBy(&pod, set) {
			continue
		}
		options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
		if err := kube.Of(p.client, kube.Pods, pod.Namespace).Delete(ctx, pod.Name, options); kube.IgnoreNotFound(err) != nil && !kube.Raced(err) {
			return err
		}
		p.log.Info("deleted a pod of an earlier revision that is not ready", "pod", pod.Namespace+"/"+pod.Name)
	}
	return nil
}
