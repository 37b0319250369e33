package release

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/fielddiff"
	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// Action is what a run does to an object.
type Action = installcrds.Action

// The actions, beside those that CRDs have too.
const (
	Adopt   Action = "adopt"
	Replace Action = "replace"
	Prune   Action = "prune"
	Delete  Action = "delete"
	Retain  Action = "retain"
	Skip    Action = "skip"
	Hook    Action = "hook"
)

// Step is one line of a plan.
type Step struct {
	Action Action `json:"action"`
	Object string `json:"object"`
	// Fields are the paths that a change touches. Changes also has their values, unless the object is a Secret.
	Fields  []string          `json:"fields,omitempty"`
	Changes []fielddiff.Field `json:"changes,omitempty"`
	Note    string            `json:"note,omitempty"`
	// Kind, Namespace and Count are set where a step stands for all custom resources of one kind in one namespace.
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Count     int    `json:"count,omitempty"`
}

// Changing returns the step with the fields that it changes.
func (s Step) Changing(changes []fielddiff.Field) Step {
	s.Changes = changes
	for _, change := range changes {
		s.Fields = append(s.Fields, change.Path)
	}
	return s
}

// Plan is a release that has passed every check.
type Plan struct {
	cluster
	input operator.ReleaseInput
	// chart is nil for manifests.
	chart   *Chart
	crds    []installcrds.Change
	objects []*object
	leftOut []string
	// stale have left the release and are pruned. retained have left it and stay.
	stale, retained []entry
	// incomplete is set if the record was lost, and an API that is down could not be searched.
	incomplete bool
	// recordedHelm is the Helm release that the record names.
	recordedHelm string
	// report is what the run has done so far.
	report operator.ReleaseReport
}

// Check tries a release against the cluster with dry runs. It writes nothing.
func Check(ctx context.Context, client *kube.Client, input operator.ReleaseInput, source Source, log *slog.Logger) (*Plan, error) {
	found, err := source.sort()
	if err != nil {
		return nil, operator.InvalidRelease.Errorf("%w", err)
	}
	p := &Plan{cluster: newCluster(client, input.User.Name, input.Record, log), input: input, chart: source.Chart, leftOut: found.leftOut}
	if source.Chart != nil {
		p.useHelm(input.Namespace, input.Chart.ReleaseName, source.Chart)
	}
	if p.crds, err = p.installer().Check(ctx, found.definitions); err != nil {
		return nil, err
	}
	if err := p.identify(ctx, found.manifests); err != nil {
		return nil, err
	}
	if err := p.compare(ctx); err != nil {
		return nil, err
	}
	if err := p.readObjects(ctx); err != nil {
		return nil, err
	}
	if definitions, changed := p.pairAuthorities(found.definitions); changed {
		if p.crds, err = p.installer().Check(ctx, definitions); err != nil {
			return nil, err
		}
	}
	return p, p.tryObjects(ctx)
}

func (p *Plan) installer() installcrds.Installer {
	return installcrds.Installer{
		Client: p.client, User: &p.input.User, Adopt: p.input.Adopt, Migrate: p.input.MigrateStoredVersions, Helm: p.helm, Log: p.log,
	}
}

// compare sorts the recorded objects into those that are still in the release, are pruned, and stay.
func (p *Plan) compare(ctx context.Context) error {
	used := []string{p.input.Namespace}
	for _, o := range p.objects {
		used = append(used, o.Namespace)
	}
	recorded, err := p.inventory(ctx, false, used)
	if err != nil {
		return err
	}
	p.incomplete, p.recordedHelm = recorded.Incomplete, recorded.Helm
	if p.chart != nil {
		if recorded.Objects, err = p.withEarlier(ctx, recorded.Objects, p.chart.Earlier); err != nil {
			return err
		}
	}
	for _, e := range recorded.Objects {
		if o := p.object(e.ref); o != nil {
			o.UID, o.Applied = e.UID, e.Applied
			continue
		}
		live, _, err := p.find(ctx, e.ref)
		storage := false
		if err == nil {
			storage, err = p.ownsStorage(ctx, e, live)
		}
		switch {
		case unanswered(err) && e.Phase != webhooks:
			// Nothing shows what it holds. A later run decides.
			p.retained = append(p.retained, e)
		case unanswered(err):
			p.stale = append(p.stale, e)
		case err != nil:
			return err
		case live == nil || !p.owns(e, live), p.isHook(e.ref):
		case storage || e.Found && e.custom && operated(live) || keptBecause(e, live) != "" || isHookSecret(e, live):
			p.retained = append(p.retained, e)
		default:
			p.stale = append(p.stale, e)
		}
	}
	return nil
}

// Steps lists what applying the plan would do, in its order.
func (p *Plan) Steps(ctx context.Context) []Step {
	var steps []Step
	add := func(phases ...phase) {
		for _, o := range p.writtenIn(phases...) {
			steps = append(steps, p.stepOf(ctx, o))
		}
	}
	add(namespaces)
	steps = append(steps, CRDSteps(p.crds)...)
	add(configuration, workloads, webhooks, customResources)
	for _, e := range inRemovalOrder(p.stale) {
		steps = append(steps, Step{Action: Prune, Object: e.String()})
	}
	for _, e := range p.retained {
		steps = append(steps, Step{Action: Retain, Object: e.String(), Note: "it is no longer in the release, but is never pruned"})
	}
	for _, hook := range p.leftOut {
		steps = append(steps, Step{Action: Skip, Object: hook, Note: "a Helm hook"})
	}
	return steps
}

func (p *Plan) stepOf(ctx context.Context, o *object) Step {
	step := Step{Action: o.action, Object: o.String()}.Changing(o.changed)
	if o.changed == nil && o.action != installcrds.Leave {
		step = step.Changing(ChangedFields(o.live, p.estimate(ctx, o)))
	}
	if kept := p.keptEntries(o); len(kept) > 0 {
		step.Note = "these entries keep their present values: " + composite.Some(kept, maxListed)
	}
	if o.refused != nil {
		step.Note = "only once the run has cleared the way, since for now: " + refusal(o, o.refused).Error()
	}
	if step.Action == installcrds.Update && o.live != nil && step.Changes == nil && step.Note == "" {
		step.Action = installcrds.Leave
	}
	return step
}

// CRDSteps describes the plans for CRDs.
func CRDSteps(changes []installcrds.Change) (steps []Step) {
	for _, change := range changes {
		step := Step{Action: change.Action, Object: crdKind + " " + change.Name}
		switch {
		case change.Kept:
			step.Action, step.Note = Skip, "the cluster's CRD has all that the source has, and stored objects need the rest"
		case len(change.Migrates) > 0:
			step.Note = "its objects are first written again, so that none is stored as " + strings.Join(change.Migrates, " or ")
		case change.Adopted:
			step.Action = Adopt
		case change.Differs:
			step.Action, step.Note = Skip, "someone else installed it, and it differs from the source"
		case change.Origin == v1alpha1.CRDForeign:
			step.Action, step.Note = Skip, "someone else installed it"
		}
		steps = append(steps, step)
	}
	return steps
}

// writtenIn returns the objects of some phases, phase by phase.
func (p *Plan) writtenIn(phases ...phase) (objects []*object) {
	for _, wanted := range phases {
		objects = append(objects, slices.DeleteFunc(slices.Clone(p.objects), func(o *object) bool { return o.writtenIn() != wanted })...)
	}
	return objects
}
