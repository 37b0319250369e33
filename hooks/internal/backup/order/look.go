package order

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
)

// Live is an Application or a set in the cluster.
type Live struct {
	*argocd.State
	Paused bool
}

// Look is what one look at the cluster has found.
type Look struct {
	// Left are the steps that are not done. Progress is set if any other was.
	Left     Plan
	Progress bool
	// Release are paused, and no parent is going to end that.
	Release []argocd.Ref
	// Sync has the operations to start: a first one, or again one that failed before something else came back.
	Sync map[argocd.Ref]json.RawMessage
	// Settling are awaited and deployed, and not yet Healthy.
	Settling []argocd.Ref
	// Missing has a sentence for each awaited Application that is not back. Those that only wait for another come last.
	Missing []string
	// Waiting is set while anything is paused.
	Waiting bool
}

// Look compares the plan with the cluster. It is given the time at which an Application last came back, and whether that is long ago.
func (p Plan) Look(live map[argocd.Ref]Live, progress time.Time, stuck bool) Look {
	look := Look{Left: Plan{}, Sync: map[argocd.Ref]json.RawMessage{}}
	var waiting []string
	for _, ref := range slices.SortedFunc(maps.Keys(p), func(a, b argocd.Ref) int { return cmp.Compare(a.String(), b.String()) }) {
		step, name := p[ref], ref.Namespace+"/"+ref.Name
		app, exists := live[ref]
		missing := &look.Missing
		var words string
		switch {
		case !exists && (!step.Awaited || p.leftGit(live, ref)), exists && !app.Paused && app.back(step):
			look.Progress = true
			continue
		case !exists:
			words = name + " was deleted."
		case app.Paused:
			look.Waiting, missing, words = true, &waiting, fmt.Sprintf("%s waits for its turn in %s.", name, step.Parent.Name)
			if parent := live[step.Parent]; parent.State != nil && !p[step.Parent].Awaited && parent.Status.Sync.Status != "" {
				words += " That " + parent.words()
			}
			if p.stranded(live, ref, stuck) {
				look.Release = append(look.Release, ref)
			}
		default:
			words = name + " " + app.words()
			if app.failedBefore(progress) {
				look.Sync[ref] = app.Status.OperationState.Operation
			} else if step.IfMissing && app.idle() && app.Status.OperationState.Phase == "" && app.Status.Health.Status == "Missing" {
				look.Sync[ref] = step.Sync
			} else if step.Awaited && app.idle() && app.Status.Health.Status == "Progressing" {
				look.Settling = append(look.Settling, ref)
			}
		}
		if look.Left[ref] = step; step.Awaited {
			*missing = append(*missing, words)
		}
	}
	look.Missing = append(look.Missing, waiting...)
	return look
}

// back lets one that is synced by hand be behind Git, which may have moved on since the backup.
func (l Live) back(step Step) bool {
	if !step.Synced {
		return true
	}
	deployed := l.Synced() || step.Sync != nil && l.Status.OperationState.Phase == "Succeeded"
	return deployed && l.idle() && (l.Healthy() || !step.Awaited)
}

func (l Live) idle() bool { return l.Operation == nil && l.Status.OperationState.Phase != "Running" }

// failedBefore never holds for a sync that a person has started or stopped.
func (l Live) failedBefore(progress time.Time) bool {
	last := l.Status.OperationState
	by := gjson.GetBytes(last.Operation, "initiatedBy")
	ours := by.Get("automated").Bool() || by.Get("username").Str == Initiator
	failed := l.Failed() && !strings.HasPrefix(last.Message, "Operation terminated")
	return ours && failed && l.idle() && last.StartedAt.Time.Before(progress)
}

// listed returns how an Application sees one of its objects. It is false until it has compared Git with the cluster.
func (l Live) listed(child argocd.Ref) (resource argocd.Resource, compared bool) {
	if l.State == nil || l.Paused || !l.Synced() && l.Status.Sync.Status != "OutOfSync" {
		return resource, false
	}
	for _, resource := range l.Status.Resources {
		if ref, _ := resource.Ref(); ref == child {
			return resource, true
		}
	}
	return resource, true
}

// leftGit tells whether an object that no longer exists was removed on purpose: its parent no longer has it, or has gone itself.
func (p Plan) leftGit(live map[argocd.Ref]Live, ref argocd.Ref) bool {
	name := p[ref].Parent
	parent, exists := live[name]
	_, pending := p[name]
	switch {
	case !exists:
		return name.Kind != nil && !pending
	case name.Kind == argocd.ApplicationSet:
		return !parent.Paused // It would have generated it again.
	}
	resource, compared := parent.listed(ref)
	return compared && resource.Name == ""
}

// stranded tells whether a pause is davit's to end: the parent is gone, is done with it, has long given up, or ignores the difference.
func (p Plan) stranded(live map[argocd.Ref]Live, ref argocd.Ref, stuck bool) bool {
	name := p[ref].Parent
	parent, exists := live[name]
	if !exists || live[ref].Metadata.DeletionTimestamp != nil {
		return true
	}
	if name.Kind == argocd.ApplicationSet {
		return !parent.Paused
	}
	switch resource, compared := parent.listed(ref); {
	case stuck && !parent.Paused && parent.idle() && parent.Status.Sync.Status != "":
		return true
	case !compared:
		return false
	case resource.Name == "" || resource.RequiresPruning:
		// The parent may be about to prune it.
		return parent.idle() && parent.Status.OperationState.Phase != "" || parent.Synced()
	case resource.Status != "Synced":
		return false
	}
	for sibling, step := range p {
		if other, exists := live[sibling]; exists && step.Parent == name && step.Awaited && other.wave() < live[ref].wave() {
			return false
		}
	}
	return true
}

func (l Live) wave() int {
	wave, _ := strconv.Atoi(l.Metadata.Annotations["argocd.argoproj.io/sync-wave"])
	return wave
}

// words complete a sentence with what Argo CD says of an Application.
func (l Live) words() string {
	if l.Status.Sync.Status == "" {
		return "has not been looked at by Argo CD."
	}
	var why []string
	for _, condition := range l.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			why = append(why, condition.Message)
		}
	}
	if last := l.Status.OperationState; len(why) == 0 && last.Phase != "Succeeded" && last.Message != "" {
		why = append(why, last.Message)
	}
	words := fmt.Sprintf("is %s and %s", l.Status.Sync.Status, cmp.Or(l.Status.Health.Status, "Unknown"))
	if len(why) > 0 {
		words += fmt.Sprintf(": %.300s", strings.TrimSuffix(strings.Join(why, "; "), "."))
	}
	return words + "."
}
