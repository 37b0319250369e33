// Package order brings restored Applications back in the order of a first install, and tells when they are back.
// An Application that another one has in Git is restored paused, and that parent ends the pause in the right
// sync wave. The package does no I/O.
package order

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
)

// Initiator is the user in whose name davit starts a sync.
const Initiator = "davit"

// Step is what a recovery has to do for one Application or ApplicationSet.
type Step struct {
	// Parent has it in Git, or generates it.
	Parent argocd.Ref `json:"parent,omitzero"`
	// Synced, and with Awaited also Healthy, is how the backup has it.
	Synced  bool `json:"synced,omitempty"`
	Awaited bool `json:"awaited,omitempty"`
	// Sync is the operation that deploys one which is synced by hand.
	Sync json.RawMessage `json:"sync,omitempty"`
	// IfMissing holds that back until Argo CD finds nothing of the Application: its workloads may have survived, at a later revision.
	IfMissing bool `json:"ifMissing,omitempty"`
}

// SyncsAtOnce tells whether the Application is restored with its Sync.
func (s Step) SyncsAtOnce() bool { return s.Sync != nil && !s.IfMissing }

// Plan has the steps that are still to be done.
type Plan map[argocd.Ref]Step

// Awaited counts the Applications that a recovery waits for.
func (p Plan) Awaited() (count int) {
	for _, step := range p {
		if step.Awaited {
			count++
		}
	}
	return count
}

// Saved collects what a backup says of its Applications and sets, by the names that they are restored under.
type Saved struct {
	// Pending is the plan of a recovery that had not ended when the backup was made.
	Pending Plan
	// LocalNames are further names of the cluster that Argo CD runs in.
	LocalNames []string
	// CreateOnly says that the sets' controller never updates an Application.
	CreateOnly bool

	objects map[argocd.Ref]saved
	refs    []argocd.Ref
}

type saved struct {
	step            Step
	children        []argocd.Ref
	server, cluster string

	automated, skipped, rolling, createOnly bool
	// broken is one that could not compare or sync, and so would start nothing.
	broken bool
}

// NeverUpdates tells whether a set's policy leaves its Applications as they are.
func NeverUpdates(policy string) bool { return policy == "create-only" || policy == "create-delete" }

// Add notes one object. It is given the namespace that a saved one is restored into.
func (s *Saved) Add(ref argocd.Ref, state *argocd.State, target func(namespace string) string) {
	skip := state.Metadata.Annotations[argocd.SkipAnnotation]
	skipped, _ := strconv.ParseBool(skip)
	object := saved{
		server: state.Spec.Destination.Server, cluster: state.Spec.Destination.Name,
		automated: state.Automated(), skipped: skipped && skip != argocd.Paused,
		broken:  state.Status.Sync.Status == "Unknown" || !state.Synced() && (state.Failed() || state.Retrying()),
		rolling: state.Spec.Strategy.Type == "RollingSync", createOnly: NeverUpdates(state.Spec.SyncPolicy.ApplicationsSync),
	}
	if ref.Kind == argocd.Application && state.Synced() && !object.skipped {
		object.step = Step{Synced: true, Awaited: state.Healthy()}
		if !object.automated {
			object.step.Sync = syncAsBefore(state)
		}
	}
	for _, resource := range state.Status.Resources {
		if ref.Kind == argocd.ApplicationSet {
			resource.Group, resource.Kind = argocd.Application.Group(), argocd.Application.Name
		}
		if child, ok := resource.Ref(); ok && !resource.RequiresPruning {
			child.Namespace = cmp.Or(target(child.Namespace), ref.Namespace)
			object.children = append(object.children, child)
		}
	}
	if s.objects == nil {
		s.objects = map[argocd.Ref]saved{}
	}
	s.objects[ref], s.refs = object, append(s.refs, ref)
}

// syncAsBefore is the operation that deploys the revision which a Synced Application last deployed.
func syncAsBefore(state *argocd.State) json.RawMessage {
	deployed := state.Status.History
	// A sync of some resources leaves no history.
	if last := state.Status.OperationState; last.Phase == "Succeeded" && !gjson.GetBytes(last.Operation, "sync.dryRun").Bool() {
		deployed = append(deployed, last.SyncResult)
	}
	var operation struct {
		Sync struct {
			argocd.Revisions
			SyncOptions []string `json:"syncOptions,omitempty"`
		} `json:"sync"`
		InitiatedBy struct {
			Username string `json:"username"`
		} `json:"initiatedBy"`
		Retry json.RawMessage `json:"retry"`
	}
	// The revision that it was last compared with has the same content, and serves if the source has changed since.
	operation.Sync.Revisions = state.Status.Sync.Revisions
	if len(deployed) > 0 && sameSources(deployed[len(deployed)-1].Sources, state.Spec.Sources) {
		operation.Sync.Revisions = deployed[len(deployed)-1].Revisions
	}
	operation.Sync.SyncOptions, operation.InitiatedBy.Username = state.Spec.SyncPolicy.SyncOptions, Initiator
	operation.Retry = state.Spec.SyncPolicy.Retry
	if operation.Retry == nil {
		operation.Retry = json.RawMessage(`{"limit":5}`)
	}
	text, _ := json.Marshal(operation) // All in it was decoded from JSON.
	return text
}

func sameSources(deployed, spec argocd.Sources) bool {
	if len(spec.Sources) > 0 {
		return reflect.DeepEqual(deployed.Sources, spec.Sources)
	}
	return reflect.DeepEqual(deployed.Source, spec.Source)
}

func (s *Saved) local(object saved) bool {
	return strings.TrimSuffix(object.server, "/") == LocalServer || object.cluster == "in-cluster" || slices.Contains(s.LocalNames, object.cluster)
}

// LocalServer is how Argo CD names the cluster that it runs in.
const LocalServer = "https://kubernetes.default.svc"

// Target is what a plan must know of the cluster that is restored.
type Target struct {
	// Lost says that the backup is of another Argo CD, and SameCluster that this ran in the same cluster.
	Lost, SameCluster bool
	// Followed says that a worker will end the pauses that no parent ends.
	Followed bool
	// Root never waits.
	Root argocd.Ref
	// New tells whether an object is missing, or has waited ever since it was restored.
	New func(argocd.Ref) bool
}

// Order is a plan with what the restore itself must do for it.
type Order struct {
	Plan Plan
	// Paused are restored paused. Last start others that are, and so are restored after them.
	Paused, Last map[argocd.Ref]bool
	// Unsynced are synced by hand and were Synced, but are left alone.
	Unsynced []string
}

// Order decides what waits for what.
func (s *Saved) Order(target Target) Order {
	o := Order{Plan: Plan{}, Paused: map[argocd.Ref]bool{}, Last: map[argocd.Ref]bool{}}
	parents := s.parents()
	for _, ref := range s.refs {
		object := s.objects[ref]
		step, pending := s.Pending[ref]
		if !pending {
			step = object.step
		}
		step.Parent = parents[ref]
		if s.objects[step.Parent].rolling {
			step.Sync = nil
		}
		step.IfMissing = step.Sync != nil && target.SameCluster
		if step.Sync != nil && (!target.Lost || !s.local(object) || target.SameCluster && !target.Followed) {
			step.Sync = nil
			if target.New(ref) {
				o.Unsynced = append(o.Unsynced, ref.Namespace+"/"+ref.Name)
			}
		}
		o.Plan[ref] = step
	}
	delete(parents, target.Root)

	var paused func(ref argocd.Ref) bool
	paused = func(ref argocd.Ref) bool {
		parent, found := parents[ref]
		starter := s.objects[parent]
		switch {
		case !found, !target.New(ref), !target.New(parent), s.objects[ref].skipped, starter.skipped, starter.broken, inCycle(parents, ref):
			return false
		case parent.Kind == argocd.ApplicationSet:
			return paused(parent) && (target.Followed || !starter.createOnly && !s.CreateOnly)
		}
		return starter.automated || o.Plan[parent].SyncsAtOnce() || s.objects[parents[parent]].rolling
	}
	for _, ref := range s.refs {
		if paused(ref) {
			o.Paused[ref] = true
		}
	}
	for ref := range o.Paused {
		if !o.Paused[parents[ref]] {
			o.Last[parents[ref]] = true
		}
	}
	maps.DeleteFunc(o.Plan, func(ref argocd.Ref, step Step) bool { return !step.Synced && !o.Paused[ref] })
	return o
}

// parents prefers a set, which comes later in a backup, since it writes its Applications whoever else does.
func (s *Saved) parents() map[argocd.Ref]argocd.Ref {
	parents := map[argocd.Ref]argocd.Ref{}
	link := func(child, parent argocd.Ref) {
		if _, restored := s.objects[parent]; restored && child != parent {
			parents[child] = parent
		}
	}
	for child, step := range s.Pending {
		link(child, step.Parent)
	}
	for _, ref := range s.refs {
		if object := s.objects[ref]; ref.Kind == argocd.ApplicationSet || s.local(object) {
			for _, child := range object.children {
				link(child, ref)
			}
		}
	}
	return parents
}

func inCycle(parents map[argocd.Ref]argocd.Ref, start argocd.Ref) bool {
	ref, found := parents[start]
	for steps := 0; found && ref != start && steps < len(parents); steps++ {
		ref, found = parents[ref]
	}
	return found && ref == start
}
