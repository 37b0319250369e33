package bootstrap

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-dev/davit/sync/composite"
)

func (b *bootstrap) services() []composite.Object {
	port := func(name string, number, target int32) corev1.ServicePort {
		return corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromInt32(target)}
	}
	service := func(c component, ports ...corev1.ServicePort) *corev1.Service {
		return &corev1.Service{
			ObjectMeta: b.meta(c, b.spec.Namespace, string(c)),
			Spec:       corev1.ServiceSpec{Selector: c.selector(), Ports: ports},
		}
	}
	return []composite.Object{
		service(redis, port("tcp-redis", redisPort, redisPort)),
		service(repoServer, port("server", repoServerPort, repoServerPort), port("metrics", repoServerMetricsPort, repoServerMetricsPort)),
		service(server, port("http", 80, serverPort), port("https", 443, serverPort)),
	}
}

// networkPolicies keep redis and the repo server, which trust every caller that
// reaches them, to Argo CD's own pods. Metrics are open to the cluster.
func (b *bootstrap) networkPolicies() []composite.Object {
	policy := func(c component, rules ...networkingv1.NetworkPolicyIngressRule) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{
			ObjectMeta: b.meta(c, b.spec.Namespace, c.policyName()),
			Spec: networkingv1.NetworkPolicySpec{
				PodSelector: metav1.LabelSelector{MatchLabels: c.selector()},
				PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
				Ingress:     rules,
			},
		}
	}
	cluster := networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{}}
	return []composite.Object{
		policy(controller, allow(controllerMetricsPort, cluster)),
		policy(redis, allow(redisPort, podsOf(controller), podsOf(repoServer), podsOf(server))),
		policy(repoServer,
			allow(repoServerPort, podsOf(controller), podsOf(server), podsOf(setController), podsOf(notifications)),
			allow(repoServerMetricsPort, cluster)),
		policy(server, allow(serverPort), allow(serverMetricsPort, cluster)),
		policy(setController, allow(setMetricsPort, cluster)),
	}
}

// allow opens a port to some peers, or with none to everyone.
func allow(port int32, from ...networkingv1.NetworkPolicyPeer) networkingv1.NetworkPolicyIngressRule {
	return networkingv1.NetworkPolicyIngressRule{From: from, Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(port))}}}
}

func podsOf(c component) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{MatchLabels: c.selector()}}
}
