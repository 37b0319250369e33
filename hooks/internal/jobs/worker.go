package jobs

import (
	"cmp"
	"context"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/task"
)

// Worker is one `davit job` command.
type Worker struct {
	Command string
	// Help has a summary as its first line.
	Help string
	Run  func(context.Context, Invocation, *slog.Logger) error
}

// Run is one run of a worker whose report has the type R.
type Run[R any] struct {
	// Client is nil for a standalone worker outside a cluster.
	Client *kube.Client
	Log    *slog.Logger
	// Job is empty outside a cluster.
	Job string

	// report names the ConfigMap. With none, the worker only logs.
	report     string
	assignment *task.Assignment
}

// Implement gives a declared worker its code. The frame decodes the input, connects
// to the API server, confirms the assignment, calls work, reports the error if there is one,
// and ends the rights of the run.
func Implement[I, R any](declared task.Worker[I, R], help string, work func(context.Context, Run[R], I) error) Worker {
	run := func(ctx context.Context, invocation Invocation, log *slog.Logger) error {
		if len(invocation.Input) == 0 && !declared.Standalone {
			return task.InvalidInput.Errorf("this worker needs a document in --input; `davit render` shows one in the Job's annotation %s", task.InputAnnotation)
		}
		var input I
		report, inputErr := invocation.decode(&input)
		run := Run[R]{Client: invocation.Client, Log: log, Job: invocation.Job, report: report, assignment: invocation.Assignment}
		if inputErr != nil {
			inputErr = task.InvalidInput.Errorf("the input does not fit this worker (is its image older than davit?): %w", inputErr)
		}
		if run.Client == nil && (report != "" || !declared.Standalone) {
			var err error
			if run.Client, err = kube.Connect(); err != nil {
				return cmp.Or(inputErr, task.InvalidInput.Errorf("%w", err))
			}
		}
		err := inputErr
		if err == nil {
			err = run.whileConfirmed(ctx, func(ctx context.Context) error { return work(ctx, run, input) })
		}
		run.end(ctx, err)
		return err
	}
	return Worker{Command: declared.Command, Help: help, Run: run}
}

// end reports the failure, if there is one, and deletes the bindings of the run.
func (r Run[R]) end(ctx context.Context, failure error) {
	var bindings []task.Binding
	if r.assignment != nil {
		bindings = r.assignment.Bindings
	}
	// A pod that is being stopped may be replaced, and sync then has to grant its rights again.
	last := len(bindings) > 0 && ctx.Err() == nil
	// The report of a parent that has changed may be its successor's by now.
	if (failure != nil || last) && task.FailureOf(failure) != task.ParentChanged {
		r.reportEnd(ctx, failure, last)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	for _, binding := range bindings {
		err := retry.While(ctx, kube.Contention, kube.Passing, func(ctx context.Context) error {
			return kube.Of(r.Client, binding.Kind(), binding.Namespace).Delete(ctx, binding.Name, metav1.DeleteOptions{})
		})
		// Only the binding itself allows its deletion, so Forbidden means that it is gone.
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			r.Log.Warn("the rights of this run stay until davit removes them", "binding", binding.Name, "error", err)
		}
	}
}
