package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/task"
)

func jobCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "job WORKER",
		Short: "Run a worker, as davit's Jobs do",
		Long:  "Run a worker, as davit's Jobs do. The exit code says why it failed.",
		// A Job whose image lacks its worker must fail, not print help and succeed.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a worker; `davit job --help` lists them")
		},
	}
}

func workerCommand(name, short string, run func(context.Context, worker.Invocation, *slog.Logger) error) *cobra.Command {
	var input string
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			invocation, err := worker.Load(input)
			if err == nil {
				err = run(cmd.Context(), invocation, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
			}
			if err == nil {
				return nil
			}
			failure := task.FailureOf(err)
			return &exitError{fmt.Errorf("%s: %w", failure.Reason, err), int(failure.Code)}
		},
	}
	cmd.Flags().StringVar(&input, "input", task.InputPath, "the worker's input, a JSON `file`")
	return cmd
}
