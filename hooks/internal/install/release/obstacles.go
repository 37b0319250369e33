package release

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// judgeRefusal fails for an object that its dry run has refused, unless the run itself may remove the cause.
// A dry run meets the quotas, the policies and the ports of the earlier release.
func (p *Plan) judgeRefusal(ctx context.Context, o *object) error {
	switch {
	case o.refused == nil:
	case o.groupKind() == composite.Services.Kind && says(o.refused, "already allocated"):
		return p.findPortHolder(ctx, o)
	case apierrors.IsForbidden(o.refused) && p.changesLimitsOf(o):
		o.retryFor = readyTimeout
	case p.changesPolicyOf(o):
		o.retryFor, o.postponed = readyTimeout, true
	case p.chart != nil && p.chart.JobsFirst && immutable(o.refused):
		// Charts delete such an object in a hook.
	default:
		return refusal(o, o.refused)
	}
	return nil
}

// changes tells whether the run changes or prunes an existing object that matches.
func (p *Plan) changes(matches func(ref) bool) bool {
	changed := func(o *object) bool { return o.live != nil && o.action != installcrds.Leave && matches(o.ref) }
	return slices.ContainsFunc(p.objects, changed) || slices.ContainsFunc(p.stale, func(e entry) bool { return matches(e.ref) })
}

func (p *Plan) changesLimitsOf(o *object) bool {
	return p.changes(func(r ref) bool {
		return r.limits() && r.Namespace == o.Namespace || o.groupKind() == podKind && r == ref{Kind: namespaceKind, Name: o.Namespace}
	})
}

// changesPolicyOf tells whether the run changes the admission policy that has refused an object, or the webhook, or its pods.
func (p *Plan) changesPolicyOf(o *object) bool {
	const group = "admissionregistration.k8s.io"
	if p.changes(func(r ref) bool { return r.Group == group && says(o.refused, "'"+r.Name+"'") }) {
		return true
	}
	if !says(o.refused, "denied the request") {
		return false
	}
	// A webhook that has left the release is not at hand, and may be the one.
	ours := len(inPhase(p.stale, webhooks)) > 0
	for _, configuration := range p.writtenIn(webhooks) {
		ours = ours || configuration.live != nil && slices.ContainsFunc(mapsAt(configuration.live.Object, "webhooks"), func(webhook map[string]any) bool {
			return says(o.refused, fmt.Sprintf("admission webhook %q", webhook["name"]))
		})
	}
	return ours && p.changes(func(r ref) bool { return r != o.ref && (r.Group == group || r.followed()) })
}

// findPortHolder looks for the Service that has a node port or the address that another one asks for.
func (p *Plan) findPortHolder(ctx context.Context, o *object) error {
	wanted, err := kube.As[corev1.Service](o.manifest)
	if err != nil {
		return refusal(o, o.refused)
	}
	all, err := kube.List[corev1.Service](ctx, p.client, composite.Services, "", metav1.ListOptions{})
	if err != nil {
		return kube.Error(err, "listing the Services")
	}
	for _, service := range all {
		holder := ref{Kind: o.Kind, Namespace: service.Namespace, Name: service.Name}
		if holder == o.ref || !shareAllocation(wanted, &service) {
			continue
		}
		stale := slices.IndexFunc(p.stale, func(e entry) bool { return e.ref == holder })
		switch next := p.object(holder); {
		case stale >= 0:
			o.portHolder = append(o.portHolder, p.stale[stale])
		case next != nil && next.refused == nil && next.action != installcrds.Leave:
			o.postponed = true
		default:
			return operator.InvalidRelease.Errorf("%s asks for a port or an address that %s has; change one of them, or delete the latter: %w",
				o.ref, holder, o.refused)
		}
	}
	return nil
}

func shareAllocation(a, b *corev1.Service) bool {
	nodePorts := func(service *corev1.Service) []int32 {
		ports := []int32{service.Spec.HealthCheckNodePort}
		for _, port := range service.Spec.Ports {
			ports = append(ports, port.NodePort)
		}
		return ports
	}
	sameAddress := a.Spec.ClusterIP == b.Spec.ClusterIP && a.Spec.ClusterIP != "" && a.Spec.ClusterIP != corev1.ClusterIPNone
	return sameAddress || slices.ContainsFunc(nodePorts(a), func(port int32) bool { return port != 0 && slices.Contains(nodePorts(b), port) })
}
