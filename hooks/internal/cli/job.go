package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/table"
	"github.com/davit-dev/davit/sync/task"
)

func jobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job WORKER",
		Short: "Run a worker, as davit's Jobs do",
		Long:  "Run a worker, as davit's Jobs do. The exit code says why it failed.",
		// A Job whose image lacks its worker must fail, not print help and succeed.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a worker; `davit job --help` lists them")
		},
	}
	for _, worker := range table.Workers() {
		cmd.AddCommand(workerCommand(worker))
	}
	return cmd
}

func workerCommand(worker jobs.Worker) *cobra.Command {
	short, _, _ := strings.Cut(worker.Help, "\n")
	var input string
	cmd := &cobra.Command{
		Use:   worker.Command,
		Short: short,
		Long:  worker.Help,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			invocation, err := jobs.Load(input)
			if err == nil {
				err = worker.Run(cmd.Context(), invocation, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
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
