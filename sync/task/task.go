package task

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// Task is a worker that runs until it has succeeded once with the current inputs.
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

	// Replaceable lets new inputs stop a running Job. Otherwise it is left to finish.
	Replaceable bool
	// IgnoreRunAnnotation keeps davit.dev/run from repeating the task once it has succeeded.
	IgnoreRunAnnotation bool
	// Background holds up neither later stages nor Ready while a Job runs. A failure still shows.
	Background bool
	// Deleting, if set, says in a sentence which step of the parent's deletion the task is.
	Deleting string
	// EvenIfOrphaning lets a step of the deletion run after --cascade=orphan. It must destroy nothing of the user's.
	EvenIfOrphaning bool
}

// Want is what a kind wants of a task in this sync. The zero value runs the task until it has succeeded.
type Want struct {
	Mode Mode
	// Paused is the stage's outcome while the mode keeps a run from starting.
	Paused composite.Outcome
	// Repeat, if set, says in a sentence why the task must run again although it has succeeded,
	// or returns "". Repeats with the same sentence back off, and stall the parent if they do not help.
	Repeat func(latest *v1alpha1.Run) (why string)
	// Every, if set, runs the task again in the background that long after each success.
	Every time.Duration
	// GiveUp, if set, ends the attempts. The stage is then done, although no run has succeeded.
	GiveUp *GiveUp
}

// Mode says which runs may start.
type Mode int

// The modes. A task that has succeeded with the current inputs is done in each of them.
const (
	// Run starts a run whenever one is needed.
	Run Mode = iota
	// RunOnRequest starts a run only for a new value of davit.dev/run, and retries one that has begun.
	RunOnRequest
	// Pause starts nothing. A Job that has started is left to finish, and one that has not is deleted.
	Pause
	// Cancel deletes the Job and its rights at once, and forgets the task's runs.
	Cancel
)

// GiveUp limits how long a task is tried.
type GiveUp struct {
	After time.Duration
	// UnlessStarted counts only the time during which no Job can run. The count starts again whenever one does.
	UnlessStarted bool
	// At is the field of status that holds the deadline.
	At **metav1.Time
}

// Because is a Want.Repeat for a sentence that does not depend on the latest run. An empty one repeats nothing.
func Because(why string) func(*v1alpha1.Run) string {
	return func(*v1alpha1.Run) string { return why }
}

// Stage decides which Job should exist. Unless the run is in the background, the stage is a gate.
//
// It takes the stored record of the latest run, and brings that up to date from the
// observed Jobs alone. So the record is true whether or not the stage is reached.
func (t Task) Stage(r *composite.Request, record **v1alpha1.Run, want Want) composite.Stage {
	if want.Mode == Cancel {
		*record = nil
		return t.cancel(r)
	}
	d := t.observe(r, *record, want)
	*record = d.run
	deadline, passed := d.deadline()
	switch {
	case passed:
		return composite.Stage{Name: t.Name}
	case d.mayRun():
		d.decide()
	default:
		d.pause()
	}
	if run := d.ranLocally(); run != nil {
		*record = run
		return t.Stage(r, record, want)
	}
	d.stage.Outcome = d.stage.Outcome.NoLaterThan(deadline)
	return d.finish()
}

func (t Task) cancel(r *composite.Request) composite.Stage {
	stage := composite.Remove(t.Name, append(Jobs(r, t.Name), observedOf(r, t.grants(r))...)...)
	if t.Background {
		return composite.Stage{Name: t.Name, Drop: stage.Drop}
	}
	return stage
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
