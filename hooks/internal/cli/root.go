// Package cli is the davit command: what people run, and what the Jobs run.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/composite"
)

// Run runs the command line in args and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "davit",
		Short:         "Work with davit's resources, and run its workers",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		renderCommand(), planCommand(), convertCommand(), doctorCommand(), statusCommand(), runCommand(), adoptCommand(),
		backupCommand(), restoreCommand(), crdsCommand(), jobCommand(), versionCommand(),
	)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	text := composite.Printable(err.Error())
	if exit, ok := errors.AsType[*exitError](err); ok {
		// A worker's error can end with YAML to apply, which a prefix on each line would spoil.
		fmt.Fprintln(stderr, "davit:", text)
		return exit.code
	}
	for line := range strings.Lines(text) {
		fmt.Fprintln(stderr, "davit:", strings.TrimSuffix(line, "\n"))
	}
	return 1
}

// exitError ends the command with another code than 1.
type exitError struct {
	error
	code int
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "davit", version.String())
		},
	}
}
