package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/cli/doctor"
	"github.com/davit-dev/davit/hooks/internal/cli/status"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/hooks/internal/retry"
)

const watchInterval = 2 * time.Second

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check an installation, and name the fix for each fault",
		Long: "Check an installation, and name the fix for each fault. It changes nothing, and exits 1 if it finds an error.\n" +
			"Resources are looked for in all namespaces, unless --namespace names one.\n" +
			"Right after an install, it waits until Metacontroller has started the new controllers.",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags, output := bindCluster(cmd), bindOutput(cmd, "text", "json")
	wait := cmd.Flags().Duration("wait", doctor.StartGrace, "how long to wait for controllers that were just installed; 0 reports at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, namespace, err := flags.Connect()
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("namespace") {
			namespace = ""
		}
		report, err := settledReport(cmd, *wait, func() doctor.Report {
			return doctor.Run(cmd.Context(), client, namespace, time.Now())
		})
		if err != nil {
			return err
		}
		if err := printReport(cmd, output, report, report.Text()); err != nil {
			return err
		}
		switch count := report.Count(doctor.Error); count {
		case 0:
			return nil
		case 1:
			return errors.New("doctor found an error")
		default:
			return fmt.Errorf("doctor found %d errors; begin with the first", count)
		}
	}
	return cmd
}

// settledReport repeats the checks while controllers are still starting. An error is reported at once.
func settledReport(cmd *cobra.Command, limit time.Duration, check func() doctor.Report) (report doctor.Report, err error) {
	announced := limit == 0
	_, err = retry.Until(cmd.Context(), time.Now().Add(limit), watchInterval, func() (bool, error) {
		report = check()
		settled := !report.Starting || report.Count(doctor.Error) > 0
		if !settled && !announced {
			announced = true
			fmt.Fprintf(cmd.ErrOrStderr(), "Waiting up to %s for Metacontroller to start the controllers that were just installed.\n", limit)
		}
		return settled, nil
	})
	return report, err
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [KIND[/NAME]]",
		Short: "Draw resources with their children and pods",
		Long:  "Draw davit's resources with their children and pods, their history, and the end of the log of a worker that failed.",
		Example: "  davit status -n registry\n" +
			"  davit status buckets.davit.dev/harbor -n registry --watch --timeout 5m",
		Args: cobra.MaximumNArgs(2),
	}
	flags, output := bindCluster(cmd), bindOutput(cmd, "text", "json")
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "look in all namespaces")
	watch := cmd.Flags().BoolP("watch", "w", false, "draw each change, and end when all is Ready")
	timeout := cmd.Flags().Duration("timeout", 0, "with --watch, fail after this long; 0 waits for ever")
	cmd.ValidArgsFunction = completeResources(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout != 0 && !*watch {
			return errors.New("--timeout needs --watch")
		}
		query, err := status.ParseQuery(args)
		if err != nil {
			return err
		}
		client, namespace, err := flags.Connect()
		if err != nil {
			return err
		}
		none := "davit has no such resources in any namespace."
		if !*all {
			query.Namespace, none = namespace, "davit has no such resources in namespace "+namespace+"; -A looks in all."
		}
		show := func(report status.Report) error {
			if len(report.Resources) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), none)
			}
			text := report.Tree()
			if *watch {
				text = time.Now().Format(time.TimeOnly) + "\n" + text + "\n"
			}
			return printReport(cmd, output, report, text)
		}
		if *watch {
			return within(cmd.Context(), *timeout, "not Ready", func(ctx context.Context) error {
				return status.Watch(ctx, client, query, watchInterval, show)
			})
		}
		report, err := status.Collect(cmd.Context(), client, query)
		if err != nil {
			return err
		}
		return show(report)
	}
	return cmd
}

// within calls wait with a timeout, unless that is 0. late says what it means to run out of time.
func within(ctx context.Context, timeout time.Duration, late string, wait func(context.Context) error) error {
	if timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%s after %s", late, timeout))
		defer cancel()
	}
	err := wait(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func printReport(cmd *cobra.Command, output *choice, report any, text string) error {
	if output.value == "json" {
		return manifest.WriteJSON(cmd.OutOrStdout(), report)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}
