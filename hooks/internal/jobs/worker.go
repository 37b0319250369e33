package jobs

import (
	"context"
	"log/slog"

	"github.com/davit-dev/davit/hooks/internal/kube"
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
	report string
}

// Implement gives a declared worker its code. The frame decodes the input, connects
// to the API server, calls work, and reports the error if there is one.
func Implement[I, R any](declared task.Worker[I, R], help string, work func(context.Context, Run[R], I) error) Worker {
	run := func(ctx context.Context, invocation Invocation, log *slog.Logger) error {
		if len(invocation.Input) == 0 && !declared.Standalone {
			return task.InvalidInput.Errorf("this worker needs a document in --input; `davit render` shows one in the Job's annotation %s", task.InputAnnotation)
		}
		var input I
		report, err := invocation.decode(&input)
		if err != nil {
			return task.InvalidInput.Errorf("the input does not fit this worker (is its image older than davit?): %w", err)
		}
		run := Run[R]{Log: log, Job: invocation.Job, report: report}
		if report != "" || !declared.Standalone {
			if run.Client, err = kube.Connect(); err != nil {
				return task.InvalidInput.Errorf("%w", err)
			}
		}
		if err = work(ctx, run, input); err != nil {
			run.reportFailure(ctx, err)
		}
		return err
	}
	return Worker{Command: declared.Command, Help: help, Run: run}
}
