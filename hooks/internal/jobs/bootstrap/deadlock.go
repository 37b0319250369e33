package bootstrap

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// A working operator makes more ConfigMaps than this, well within its grace.
	deadlockConfigMaps = 2
	operatorGrace      = 10 * time.Minute
)

// repairDeadlock frees an operator that waits for an argocd-secret which it does not own.
func (c Cluster) repairDeadlock(ctx context.Context, store recordStore, operator v1alpha1.ArgoCDOperator) error {
	stuck, err := c.deadlockedPods(ctx, store.namespace, operator)
	if len(stuck) == 0 || err != nil {
		return err
	}
	repair := &v1alpha1.DeadlockRepair{Time: metav1.NewTime(c.Now())}
	repair.SecretCopy, err = c.setServerSecretAside(ctx, store.namespace)
	// With the Secret still in its way, a restarted operator would be stuck again.
	if err == nil {
		repair.Pods, err = c.deletePods(ctx, stuck)
	}
	if err != nil {
		repair.Error = shorten(err.Error())
		err = bootstrap.RepairFailed.Errorf("%w", err)
	}
	return errors.Join(err, store.update(ctx, func(record *bootstrap.Record) {
		if repair.SecretCopy == "" && record.Repair != nil {
			repair.SecretCopy = record.Repair.SecretCopy
		}
		record.Repair = repair
	}))
}

// deadlockedPods returns the operator's pods if it is stuck, and none otherwise.
func (c Cluster) deadlockedPods(ctx context.Context, namespace string, operator v1alpha1.ArgoCDOperator) ([]unstructured.Unstructured, error) {
	selector, err := metav1.LabelSelectorAsSelector(&operator.PodSelector)
	if err != nil {
		return nil, task.InvalidInput.Errorf("operator.podSelector: %w", err)
	}
	if selector.Empty() || operator.Namespace == "" {
		return nil, task.InvalidInput.Errorf("operator needs a namespace and a podSelector that is not empty")
	}
	if instance, err := c.operatorInstance(ctx, namespace); instance == nil || err != nil {
		return nil, err
	}
	settings, err := c.Client.Resource(configMaps).Namespace(namespace).
		List(ctx, metav1.ListOptions{LabelSelector: bootstrap.PartOfLabel + "=" + bootstrap.PartOf})
	if err != nil || len(settings.Items) > deadlockConfigMaps {
		return nil, kube.Error(err, "listing Argo CD's ConfigMaps")
	}
	running, err := c.Client.Resource(pods).Namespace(operator.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, kube.Error(err, "listing the operator's pods")
	}
	if slices.ContainsFunc(running.Items, func(pod unstructured.Unstructured) bool {
		return c.Now().Sub(pod.GetCreationTimestamp().Time) <= operatorGrace
	}) {
		return nil, nil
	}
	return running.Items, nil
}

// setServerSecretAside moves an ownerless argocd-secret to another name, which it returns.
func (c Cluster) setServerSecretAside(ctx context.Context, namespace string) (string, error) {
	live, err := c.findSecret(ctx, namespace, bootstrap.ServerSecret)
	if err != nil || live.Name == "" || len(live.OwnerReferences) > 0 {
		return "", err
	}
	// The name stands for this very content, so a copy that exists already is a good one.
	name := live.Name + "-copy-" + fingerprint(string(live.UID)+"/"+live.ResourceVersion)
	backup, err := kube.Unstructured(&corev1.Secret{
		TypeMeta: live.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace}, Type: live.Type, Data: live.Data,
	})
	if err != nil {
		return "", err
	}
	client := c.Client.Resource(secrets).Namespace(namespace)
	if _, err := client.Create(ctx, backup, creating); err != nil && !apierrors.IsAlreadyExists(err) {
		return "", kube.Error(err, "copying Secret "+live.Name)
	}
	c.Log.InfoContext(ctx, "the operator is stuck: deleting its Secret", "secret", live.Name, "copy", name)
	err = client.Delete(ctx, live.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion},
	})
	return name, kube.Error(kube.IgnoreNotFound(err), "deleting Secret "+live.Name)
}

// deletePods attempts every pod, and returns those that are gone.
func (c Cluster) deletePods(ctx context.Context, stuck []unstructured.Unstructured) ([]string, error) {
	var deleted []string
	var failures []error
	for _, pod := range stuck {
		c.Log.InfoContext(ctx, "the operator is stuck: deleting its pod", "pod", pod.GetName())
		err := c.Client.Resource(pods).Namespace(pod.GetNamespace()).
			Delete(ctx, pod.GetName(), *metav1.NewPreconditionDeleteOptions(string(pod.GetUID())))
		if kube.IgnoreNotFound(err) != nil {
			failures = append(failures, kube.Error(err, "deleting pod "+pod.GetName()))
			continue
		}
		deleted = append(deleted, pod.GetName())
	}
	return deleted, errors.Join(failures...)
}
