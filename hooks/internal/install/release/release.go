// Package release applies the objects of a vendor's manifests or chart for an OperatorInstall, and plans and removes
// them. It talks to the API server, and downloads the URLs that it is given.
// It never deletes a CRD, a Namespace or a claim, and nothing of a Secret reaches its log or its errors.
package release

import (
	"context"
	"slices"
	"time"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const (
	// readyTimeout is how long a run waits for pods and webhooks. With it, status shows a bad image within two minutes.
	readyTimeout = 75 * time.Second
	// maxListed bounds the lists of names in status and in messages.
	maxListed = 32
)

// Apply writes the plan. A chart calls the three parts itself, with its hooks between them.
func (p *Plan) Apply(ctx context.Context, job string) error {
	if err := p.Prepare(ctx); err != nil {
		return err
	}
	if err := p.Write(ctx); err != nil {
		return err
	}
	return p.Finish(ctx, job)
}

// Report is what the run has done. After an error, it still has the CRDs that were written.
func (p *Plan) Report() operator.ReleaseReport { return p.report }

// Prepare writes the Namespaces, and the CRDs that are not among a chart's templates.
// The record comes first, so the next run finishes one that is killed.
func (p *Plan) Prepare(ctx context.Context) error {
	if err := p.recordProgress(ctx); err != nil {
		return err
	}
	if err := p.write(ctx, namespaces); err != nil {
		return err
	}
	return p.writeCRDs(ctx, false)
}

func (p *Plan) writeCRDs(ctx context.Context, templated bool) error {
	changes := slices.DeleteFunc(slices.Clone(p.crds), func(change installcrds.Change) bool { return change.Templated() != templated })
	written, err := p.installer().Apply(ctx, changes)
	p.report.CRDs = append(p.report.CRDs, written...)
	return err
}

// AfterHooks has every object written, since a hook may have deleted or replaced one that needed no change.
func (p *Plan) AfterHooks() {
	for _, o := range p.objects {
		if o.action == installcrds.Leave && o.Phase != namespaces {
			o.action = installcrds.Update
		}
	}
}

// Write applies the other objects, phase by phase.
func (p *Plan) Write(ctx context.Context) error {
	if err := p.writeCRDs(ctx, true); err != nil {
		return err
	}
	// A quota that has left the release could refuse the new objects.
	if err := p.remove(ctx, slices.DeleteFunc(slices.Clone(p.stale), func(e entry) bool { return !e.limits() }), readyTimeout); err != nil {
		return err
	}
	if err := p.write(ctx, configuration, workloads); err != nil {
		return err
	}
	if err := p.replaceStuckPods(ctx); err != nil {
		return err
	}
	deadline := time.Now().Add(readyTimeout)
	if err := p.awaitPods(ctx, deadline); err != nil {
		return err
	}
	if err := p.closeKeptWebhooks(ctx); err != nil {
		return err
	}
	if err := p.write(ctx, webhooks); err != nil {
		return err
	}
	// A webhook that has left the release may call a path that the new pods no longer serve.
	if err := p.remove(ctx, inPhase(p.stale, webhooks), readyTimeout); err != nil {
		return err
	}
	// A chart's pods may need its later hooks in order to turn ready.
	if p.chart == nil {
		if err := p.awaitEndpoints(ctx, p.calledServices(), deadline); err != nil {
			return err
		}
	}
	return p.write(ctx, customResources)
}

// Finish waits for the Jobs, and prunes if the workloads have rolled out. Until then, the old pods may need the old objects.
func (p *Plan) Finish(ctx context.Context, job string) error {
	if p.chart != nil {
		if err := p.awaitEndpoints(ctx, p.unservedServices(), time.Now().Add(readyTimeout)); err != nil {
			return err
		}
	}
	if err := p.awaitJobs(ctx); err != nil {
		return err
	}
	if err := p.prune(ctx); err != nil {
		return err
	}
	for _, o := range p.objects {
		if o.live != nil && o.Phase != namespaces {
			o.UID = o.live.GetUID()
		}
	}
	if err := p.forgetHelm(ctx, p.input.Namespace, p.recordedHelm); err != nil {
		return err
	}
	p.recordedHelm = ""
	if err := p.recordProgress(ctx); err != nil {
		return err
	}
	p.report.Job, p.report.Release = job, p.status(job)
	return nil
}

// prune leaves in p.stale what has to wait for the rollout.
func (p *Plan) prune(ctx context.Context) error {
	var left []entry
	for _, e := range p.stale {
		live, _, err := p.find(ctx, e.ref)
		if live != nil || err != nil {
			left = append(left, e)
		}
	}
	p.stale = left
	if len(left) == 0 {
		return nil
	}
	if rolledOut, err := p.awaitRollouts(ctx); !rolledOut {
		return err
	}
	p.stale = nil
	return p.remove(ctx, left, readyTimeout)
}

func names(entries []entry) (names []string) {
	for _, e := range entries[:min(len(entries), maxListed)] {
		names = append(names, e.String())
	}
	return names
}

func (p *Plan) status(job string) *v1alpha1.ReleaseStatus {
	status := &v1alpha1.ReleaseStatus{
		Job:      job,
		Objects:  int32(len(p.crds)),
		LeftOut:  p.leftOut[:min(len(p.leftOut), maxListed)],
		Retained: names(p.retained),
		Unpruned: names(p.stale),
	}
	for _, o := range p.objects {
		if !o.implied {
			status.Objects++
		}
		if kept := p.keptEntries(o); len(kept) > 0 && len(status.KeptEntries) < maxListed {
			status.KeptEntries = append(status.KeptEntries, o.String()+" ("+composite.Some(kept, maxConflicts)+")")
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
