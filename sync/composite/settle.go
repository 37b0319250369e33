package composite

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ResourceOf returns the kind of a desired child, or the zero Resource for a type that cannot be one.
func ResourceOf(object Object) Resource {
	switch object.(type) {
	case *rbacv1.ClusterRoleBinding:
		return ClusterRoleBindings
	case *rbacv1.ClusterRole:
		return ClusterRoles
	case *corev1.ConfigMap:
		return ConfigMaps
	case *batchv1.CronJob:
		return CronJobs
	case *appsv1.Deployment:
		return Deployments
	case *batchv1.Job:
		return Jobs
	case *networkingv1.NetworkPolicy:
		return NetworkPolicies
	case *policyv1.PodDisruptionBudget:
		return PodDisruptionBudgets
	case *rbacv1.RoleBinding:
		return RoleBindings
	case *rbacv1.Role:
		return Roles
	case *corev1.ServiceAccount:
		return ServiceAccounts
	case *corev1.Service:
		return Services
	case *appsv1.StatefulSet:
		return StatefulSets
	case *unstructured.Unstructured:
		if object.GetObjectKind().GroupVersionKind().Kind == BucketBindings.Kind {
			return BucketBindings
		}
	}
	return Resource{}
}

// settle makes an object equal to what the API server will store. Metacontroller
// compares text and replaces most lists whole, so a default that the server fills
// in there would cost a write on every sync. It also refuses what Metacontroller's
// merge would mangle.
func settle(object Object) error {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return settlePod(&o.Spec.Template.Spec)
	case *appsv1.StatefulSet:
		return settlePod(&o.Spec.Template.Spec)
	case *batchv1.Job:
		return settleJob(&o.Spec)
	case *batchv1.CronJob:
		return settleJob(&o.Spec.JobTemplate.Spec)
	case *corev1.Service:
		return settleService(o)
	case *networkingv1.NetworkPolicy:
		for _, rule := range o.Spec.Ingress {
			settlePolicyPorts(rule.Ports)
		}
		for _, rule := range o.Spec.Egress {
			settlePolicyPorts(rule.Ports)
		}
	case *rbacv1.RoleBinding:
		settleBinding(&o.RoleRef, o.Subjects)
	case *rbacv1.ClusterRoleBinding:
		settleBinding(&o.RoleRef, o.Subjects)
	}
	return nil
}

func settleBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	role.APIGroup = rbacv1.GroupName
	for i := range subjects {
		if subjects[i].Kind != rbacv1.ServiceAccountKind {
			subjects[i].APIGroup = rbacv1.GroupName
		}
	}
}

func settlePolicyPorts(ports []networkingv1.NetworkPolicyPort) {
	for i := range ports {
		if ports[i].Protocol == nil {
			ports[i].Protocol = new(corev1.ProtocolTCP)
		}
	}
}

func settleService(service *corev1.Service) error {
	for i := range service.Spec.Ports {
		port := &service.Spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		port.TargetPort = cmp.Or(port.TargetPort, intstr.FromInt32(port.Port))
	}
	return distinct("port", service.Spec.Ports, func(p corev1.ServicePort) int32 { return p.Port })
}

func settleJob(job *batchv1.JobSpec) error {
	if job.PodFailurePolicy != nil {
		for _, rule := range job.PodFailurePolicy.Rules {
			for i := range rule.OnPodConditions {
				rule.OnPodConditions[i].Status = cmp.Or(rule.OnPodConditions[i].Status, corev1.ConditionTrue)
			}
		}
	}
	return settlePod(&job.Template.Spec)
}

func settlePod(pod *corev1.PodSpec) error {
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			if err := settleContainer(&containers[i]); err != nil {
				return err
			}
		}
	}
	for _, volume := range pod.Volumes {
		if volume.DownwardAPI != nil {
			settleFiles(volume.DownwardAPI.Items)
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if token := source.ServiceAccountToken; token != nil && token.ExpirationSeconds == nil {
				token.ExpirationSeconds = new(int64(3600))
			}
			if source.DownwardAPI != nil {
				settleFiles(source.DownwardAPI.Items)
			}
		}
	}
	return nil
}

func settleContainer(container *corev1.Container) error {
	for _, list := range []corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			settleField(variable.ValueFrom.FieldRef)
		}
	}
	for i := range container.Ports {
		container.Ports[i].Protocol = cmp.Or(container.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	return cmp.Or(
		distinct("env name", container.Env, func(e corev1.EnvVar) string { return e.Name }),
		distinct("port", container.Ports, func(p corev1.ContainerPort) int32 { return p.ContainerPort }),
	)
}

func settleFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		settleField(file.FieldRef)
	}
}

func settleField(field *corev1.ObjectFieldSelector) {
	if field != nil {
		field.APIVersion = cmp.Or(field.APIVersion, "v1")
	}
}

func distinct[T any, K comparable](what string, items []T, key func(T) K) error {
	seen := make(map[K]bool, len(items))
	for _, item := range items {
		if seen[key(item)] {
			return fmt.Errorf("the %s %v appears twice, which Metacontroller cannot merge. Remove one of them from the spec", what, key(item))
		}
		seen[key(item)] = true
	}
	return nil
}
