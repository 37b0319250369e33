package composite

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// walk is the state of one pass over a plan.
type walk struct {
	*Request
	plan Plan
	// planned are the children of all stages, reached or not.
	planned []objectKey

	verdict  Verdict
	answered []json.RawMessage
	// decided holds the children that were answered (true) or dropped (false).
	decided map[objectKey]bool
	// held is set once a stage is not answered.
	held    bool
	pending []v1alpha1.PendingChild
	// repair describes the first child that is not as asked, while no stage has work of its own.
	repair string
	due    *batchv1.Job
}

func (r *Request) answer(plan Plan) (*Response, error) {
	w := &walk{Request: r, plan: plan, decided: map[objectKey]bool{}}
	if plan.refusal == nil {
		err := w.stages()
		if refusal, ok := errors.AsType[*RefusalError](err); ok {
			plan.refusal = &refusal.Outcome
		} else if err != nil {
			return nil, err
		}
	}
	switch {
	case plan.refusal == nil:
		w.recordHandledRun(plan.Stages)
	case r.Preview:
		return nil, &RefusalError{*plan.refusal}
	default:
		w = &walk{Request: r, plan: plan, decided: map[objectKey]bool{}, verdict: Verdict{Outcome: *plan.refusal}, held: true}
	}

	response := r.response()
	response.Namespaces = append([]string{r.Home()}, plan.Namespaces...)
	response.Finalized, response.Due = r.finalizing && w.verdict.Done(), w.due
	if !response.Finalized {
		w.keepTheRest()
		w.awaitDeletions()
		response.Children = w.answered
		if recheck := w.verdict.Recheck; !recheck.IsZero() {
			response.ResyncAfter = max(recheck.Sub(r.Now), time.Second)
		}
	}
	w.recordPending()
	w.setConditions()
	if plan.Conclude != nil {
		plan.Conclude(w.verdict)
	}
	if r.err != nil {
		return nil, r.err
	}
	return response, nil
}

func (w *walk) stages() error {
	for _, stage := range w.plan.Stages {
		for _, object := range stage.Children {
			if key := keyOf(object); !slices.Contains(w.planned, key) {
				w.planned = append(w.planned, key)
			}
		}
	}
	gated := false
	for _, stage := range w.plan.Stages {
		if !w.Preview && (gated || !w.verdict.Done() && !w.reached(stage)) {
			w.held = true
			gated = gated || stage.Gate && !stage.Outcome.Done()
			continue
		}
		children, err := w.encode(stage.Children)
		if err != nil {
			return err
		}
		outcome := w.conflict(children)
		if outcome.Done() {
			outcome = w.answerStage(stage, children)
			gated = stage.Gate && !outcome.Done()
			w.due = cmp.Or(w.due, stage.Due)
		} else {
			w.held, gated = true, true
		}
		if outcome.State > w.verdict.State {
			w.verdict.Stage = stage.Name
		}
		w.verdict.Outcome = w.verdict.or(outcome)
	}
	return nil
}

func (w *walk) reached(stage Stage) bool {
	return len(stage.Keep) > 0 || slices.ContainsFunc(stage.Children, func(child Object) bool { return w.ChildOf(child) != nil })
}

func (w *walk) answerStage(stage Stage, children []child) Outcome {
	outcome := stage.Outcome
	var late []pending
	withheld := false
	for _, child := range children {
		observed := w.children.byKey[child.key]
		if !w.Preview && slices.ContainsFunc(child.dependencies, w.lacks) {
			// Whatever stage has the dependency reports it. What is there must not be lost meanwhile.
			w.held, withheld = true, withheld || observed == nil
			w.keep(observed)
			continue
		}
		if w.decide(child.key, true) {
			w.answered = append(w.answered, child.json)
		}
		if observed == nil || observed.Terminating() {
			late = append(late, pending{key: child.key, state: v1alpha1.PendingCreation})
		} else if field, differs := child.difference(observed); differs {
			late = append(late, pending{key: child.key, state: v1alpha1.PendingUpdate, field: field})
		} else if child.isWorkload() {
			outcome = outcome.or(w.Rollout(observed, stage.Hint))
		}
	}
	for _, observed := range stage.Keep {
		w.keep(observed)
	}
	for _, observed := range stage.Drop {
		w.decide(observed.key(), false)
	}
	switch {
	case len(late) == 0 && !withheld:
		return outcome
	case stage.Background:
		return outcome.or(unlessStalled(w.await(late)))
	}
	return w.awaitStage(outcome, children, late)
}

// unlessStalled makes an outcome that only waits done, and keeps its recheck.
func unlessStalled(outcome Outcome) Outcome {
	if outcome.State == IsStalled {
		return outcome
	}
	return Outcome{}.Until(outcome.Recheck)
}

// awaitStage adds to a stage's outcome that some of its children are not yet as asked.
func (w *walk) awaitStage(outcome Outcome, children []child, late []pending) Outcome {
	if len(late) > 0 {
		w.noteRepair(late[0])
	}
	if i := slices.IndexFunc(children, child.isWorkload); i >= 0 {
		// This is what status says once the children are there, so their coming costs no write.
		outcome = outcome.or(rollingOut(children[i].key))
		if quiet := w.unreadySince().Add(quietStart); w.Now.Before(quiet) && len(w.parent.status.Common().Pending) == 0 {
			return outcome.or(Outcome{}.Until(quiet))
		}
	}
	lateness := w.await(late)
	if lateness.State == IsStalled {
		return lateness.or(outcome)
	}
	return outcome.or(lateness).or(Waiting(v1alpha1.ReasonProgressing, "%s", waitingMessages[v1alpha1.PendingCreation]))
}

func (w *walk) noteRepair(child pending) {
	if w.repair == "" && !slices.ContainsFunc(w.plan.Stages, func(s Stage) bool { return !s.Outcome.Done() }) {
		w.repair = child.repair()
	}
}

// lacks tells whether a child that the plan has is not yet seen as ours.
func (w *walk) lacks(key objectKey) bool {
	observed := w.children.byKey[key]
	return slices.Contains(w.planned, key) && (observed == nil || observed.Terminating())
}

// decide reports whether this is the first word on a child. The first one counts.
func (w *walk) decide(key objectKey, answered bool) bool {
	_, known := w.decided[key]
	if !known {
		w.decided[key] = answered
	}
	return !known
}

func (w *walk) keep(observed *Observed) {
	if observed != nil && w.decide(observed.key(), true) {
		w.answered = append(w.answered, observed.kept())
	}
}

// keepTheRest answers the observed children that no stage spoke of. Those of a kind
// that this version does not know are always kept: a newer davit made them.
func (w *walk) keepTheRest() {
	if w.controller.expired != nil {
		expired, next := w.controller.expired(w.Request)
		for _, observed := range expired {
			w.decide(observed.key(), false)
		}
		w.verdict.Outcome = w.verdict.or(Outcome{}.Until(next))
	}
	for _, observed := range w.children.all {
		if _, known := w.controller.child(observed.group); w.held || w.finalizing || !known {
			w.keep(observed)
		}
	}
}

// awaitDeletions waits for the children that the answer leaves out. Jobs are spared, since each
// ends by its deadline and anyone can forge one. So is what a tenant has labelled in a namespace of their own.
func (w *walk) awaitDeletions() {
	var left, background []pending
	for _, observed := range w.children.all {
		resource, _ := w.controller.child(observed.group)
		child := pending{key: observed.key(), state: v1alpha1.PendingDeletion}
		switch {
		case w.decided[observed.key()] || resource == Jobs || !w.mayPlace(resource, observed.Namespace):
		case resource == BucketBindings && observed.Terminating():
			// Its own status says why it takes long.
		case slices.ContainsFunc(w.plan.Stages, func(s Stage) bool { return s.Background && slices.Contains(s.Drop, observed) }):
			background = append(background, child)
		default:
			left = append(left, child)
		}
	}
	w.verdict.Outcome = w.verdict.or(w.await(left[:min(len(left), maxPending)])).or(unlessStalled(w.await(background)))
}
