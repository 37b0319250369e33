package bootstrap

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// endpointsOutcome is done if each Service leads to a workload, whose rollout other stages await.
// EndpointSlices would say the same, but Metacontroller would have to cache all of the cluster's.
func (b *bootstrap) endpointsOutcome() composite.Outcome {
	if b.phase == withOperator {
		return composite.Outcome{}
	}
	workloads := slices.Concat(b.AllRelated(composite.Deployments, composite.StatefulSets), b.ours, b.leaving)
	for _, p := range b.parts {
		service := b.live(p)
		if p.Resource != composite.Services || service == nil {
			continue
		}
		var spec corev1.ServiceSpec
		service.DecodeSpec(&spec)
		reaches := func(workload *composite.Observed) bool {
			return isWorkload(workload) && serves(workloadSpec(workload).Template, spec)
		}
		if len(spec.Selector) > 0 && !slices.ContainsFunc(workloads, reaches) {
			return composite.Waiting(v1alpha1.ReasonNoEndpoints,
				"%s has no endpoints, since no workload has pods with the labels %s and with its target ports. Correct the Service, or the workload.",
				service, labels.Set(spec.Selector))
		}
	}
	return composite.Outcome{}
}

func serves(pod corev1.PodTemplateSpec, service corev1.ServiceSpec) bool {
	var names []string
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			names = append(names, port.Name)
		}
	}
	lacksPort := slices.ContainsFunc(service.Ports, func(port corev1.ServicePort) bool {
		return port.TargetPort.Type == intstr.String && !slices.Contains(names, port.TargetPort.StrVal)
	})
	return !lacksPort && labels.SelectorFromSet(service.Selector).Matches(labels.Set(pod.Labels))
}
