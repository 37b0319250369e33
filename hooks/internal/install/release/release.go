// Package release applies a vendor's manifests for an OperatorInstall, and plans and removes
// them. It talks to the API server, and downloads the URLs that it is given.
// It never deletes a CRD, a Namespace or a claim, and nothing of a Secret reaches its log or its errors.
package release

import (
	"context"
	"slices"
	"time"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const (
	// readyTimeout is how long a run waits for pods and webhooks. With it, status shows a bad image within two minutes.
	readyTimeout = 75 * time.Second
	// maxListed bounds the lists of names in status and in messages.
	maxListed = 32
)

// Apply writes the plan, phase by phase. The record comes first, so the next run finishes one that is killed.
// With an error, the report still has the CRDs that were written.
func (p *Plan) Apply(ctx context.Context, job string) (report operator.ReleaseReport, err error) {
	if err := p.record(ctx, slices.Concat(p.stale, p.retained), p.incomplete || slices.ContainsFunc(p.stale, isDoubtful)); err != nil {
		return report, err
	}
	if err := p.write(ctx, namespaces); err != nil {
		return report, err
	}
	if report.CRDs, err = p.installer().Apply(ctx, p.crds); err != nil {
		return report, err
	}
	if err := p.write(ctx, configuration, workloads); err != nil {
		return report, err
	}
	deadline := time.Now().Add(readyTimeout)
	if err := p.awaitPods(ctx, deadline); err != nil {
		return report, err
	}
	if err := p.closeKeptWebhooks(ctx); err != nil {
		return report, err
	}
	if err := p.write(ctx, webhooks, lateJobs); err != nil {
		return report, err
	}
	// A webhook that has left the release may call a path that the new pods no longer serve.
	if err := p.remove(ctx, inPhase(p.stale, webhooks), readyTimeout); err != nil {
		return report, err
	}
	if err := p.awaitEndpoints(ctx, deadline); err != nil {
		return report, err
	}
	if err := p.write(ctx, customResources); err != nil {
		return report, err
	}
	if err := p.remove(ctx, p.stale, readyTimeout); err != nil {
		return report, err
	}
	for _, o := range p.objects {
		o.Applied = o.digest
		if o.live != nil && o.Phase != namespaces {
			o.UID = o.live.GetUID()
		}
	}
	if err := p.record(ctx, p.retained, p.incomplete); err != nil {
		return report, err
	}
	report.Job, report.Release = job, p.status(job)
	return report, nil
}

func (p *Plan) status(job string) *v1alpha1.ReleaseStatus {
	status := &v1alpha1.ReleaseStatus{Job: job, Objects: int32(len(p.crds)), LeftOut: p.leftOut[:min(len(p.leftOut), maxListed)]}
	for _, e := range p.retained[:min(len(p.retained), maxListed)] {
		status.Retained = append(status.Retained, e.String())
	}
	for _, o := range p.objects {
		if !o.implied {
			status.Objects++
		}
		if !o.followed() {
			continue
		}
		spec, _ := o.live.Object["spec"].(map[string]any)
		status.Workloads = append(status.Workloads, v1alpha1.ReleaseWorkload{
			Kind:       o.Kind,
			Namespace:  o.Namespace,
			Name:       o.Name,
			UID:        o.live.GetUID(),
			Generation: o.live.GetGeneration(),
			SpecHash:   operator.SpecHash(spec, o.autoscaled),
			Autoscaled: o.autoscaled,
		})
	}
	return status
}
