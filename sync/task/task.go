package task

import (
	"cmp"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// Task is a worker that runs until it has succeeded once with the current inputs.
//
// A kind calls one of Stage, Idle and Cancel for it in each sync. They take the stored record
// of the latest run, and bring it up to date from the observed Jobs alone, so the record is
// true whether or not the stage is reached.
type Task struct {
	// Name is one short word, unique within the kind. It is part of the Jobs' names.
	Name     string
	Template Template
	// Inputs are the settings whose change runs the task again. An upgrade of davit must not
	// repeat a finished Job, so list them field by field, and leave the server's settings out.
	Inputs []any
	// Labels go on the Job; those of its pod are in Template.
	Labels map[string]string

	// WhileRunning are further grants to the template's account, which exist only during a run.
	WhileRunning []Grant

	// ReadOnly lets a running Job be replaced. One that writes is left to finish.
	ReadOnly bool
	// IgnoreRunAnnotation keeps davit.dev/run from repeating the task once it has succeeded.
	IgnoreRunAnnotation bool
	// Undone repeats a task that has succeeded: sync sees that its work is not, or no longer, there.
	Undone bool
	// Background holds up neither later stages nor Ready while a Job runs. A failure still shows.
	Background bool
	// Deleting, if set, says in a sentence which step of the parent's deletion the task is.
	Deleting string
}

// Stage decides which Job should exist, and is a gate.
func (t Task) Stage(r *composite.Request, record **v1alpha1.Run) composite.Stage {
	d := t.observe(r, *record)
	*record = d.run
	d.stage.Children = t.Template.Account.Children(r)
	d.decide()
	d.stage.Run = d.progress()
	return d.finish()
}

// Idle is the stage of a task that is not wanted now. No run starts, a Job that has started is
// left to finish, and one that has not is deleted. After that, the stage's outcome is the given one.
func (t Task) Idle(r *composite.Request, record **v1alpha1.Run, outcome composite.Outcome) composite.Stage {
	d := t.observe(r, *record)
	*record = d.run
	d.stage.Keep = observedOf(r, t.Template.Account.Children(r))
	d.stage.Outcome = outcome
	switch {
	case d.live() && d.state.Started:
		d.await()
	case d.live():
		d.replace = true
	}
	if d.running {
		// The grants stay as they are: what they would be made from may be what is missing.
		d.stage.Children, d.stage.Keep = nil, append(d.stage.Keep, observedOf(r, t.grants(r))...)
	}
	if !outcome.Done() {
		d.stage.Run = d.progress()
	}
	return d.finish()
}

// Cancel is the stage of a task whose work no longer counts. Its Job and its rights go at once, and its runs are forgotten.
func (t Task) Cancel(r *composite.Request, record **v1alpha1.Run) composite.Stage {
	*record = nil
	stage := composite.Remove(t.Name, append(Jobs(r, t.Name), observedOf(r, t.grants(r))...)...)
	if t.Background {
		return composite.Stage{Name: t.Name, Drop: stage.Drop}
	}
	return stage
}

// State is what a kind may know of a task before it chooses between Stage and Idle.
type State struct {
	// Latest is nil if the task has never run.
	Latest *v1alpha1.Run
	// Requested says that davit.dev/run has a value which no run has served.
	Requested bool
	// Done says that Stage would start no run, since the latest has succeeded.
	Done bool
}

// State looks at the task, and changes nothing.
func (t Task) State(r *composite.Request, record *v1alpha1.Run) State {
	d := t.observe(r, record)
	last := cmp.Or(d.run, &v1alpha1.Run{})
	return State{Latest: d.run, Requested: d.triggered(last), Done: last.Result == v1alpha1.RunSucceeded && !d.outdated(last) && !t.Undone}
}

// Jobs returns the observed Jobs of a task.
func Jobs(r *composite.Request, task string) []*composite.Observed {
	return slices.DeleteFunc(r.Children(composite.Jobs), func(job *composite.Observed) bool {
		return job.Namespace != r.Home() || job.Label(Label) != task
	})
}

func observedOf(r *composite.Request, children []composite.Object) []*composite.Observed {
	var found []*composite.Observed
	for _, child := range children {
		if observed := r.ChildOf(child); observed != nil {
			found = append(found, observed)
		}
	}
	return found
}
