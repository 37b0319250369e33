package rollouts

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func (in *installation) metricsService() *corev1.Service {
	meta := in.meta(in.namespace, metricsName)
	// ServiceMonitors select the Service by this label.
	meta.Labels[nameLabel] = metricsName
	return &corev1.Service{
		ObjectMeta: meta,
		Spec: corev1.ServiceSpec{
			Selector: in.pods(),
			Ports:    []corev1.ServicePort{{Name: metricsPort, Port: 8090, TargetPort: intstr.FromInt32(in.command.metrics)}},
		},
	}
}

func wantsNetworkPolicy(spec *v1alpha1.RolloutManagerSpec) bool {
	policy := spec.NetworkPolicy
	return policy != nil && (policy.Enabled == nil || *policy.Enabled)
}

// networkPolicy leaves egress open: analyses, notifications and plugins call anywhere.
func (in *installation) networkPolicy() *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: in.meta(in.namespace, networkPolicyName),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: in.pods()},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{{Ports: []networkingv1.NetworkPolicyPort{
				{Port: new(intstr.FromInt32(in.command.healthz))},
				{Port: new(intstr.FromInt32(in.command.metrics))},
			}}},
		},
	}
}
