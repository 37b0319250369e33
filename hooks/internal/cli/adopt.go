package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/cli/adopt"
	"github.com/davit-dev/davit/hooks/internal/cli/status"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
)

func adoptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt [KIND[/NAME]]",
		Short: "Give resources back the children that they had before",
		Long: "Give resources back the children that they had before a restore by a tool such as Velero, or a deletion with --cascade=orphan.\n" +
			"Without a name, resources are looked for in all namespaces, unless --namespace names one.",
		Example: "  davit adopt\n  davit adopt buckets.davit.dev/harbor -n registry",
		Args:    cobra.MaximumNArgs(2),
	}
	flags := bindCluster(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "list the objects, and change nothing")
	cmd.ValidArgsFunction = completeResources(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := status.ParseQuery(args)
		if err != nil {
			return err
		}
		client, namespace, err := flags.Connect()
		if err != nil {
			return err
		}
		if query.Name != "" || cmd.Flags().Changed("namespace") {
			query.Namespace = namespace
		}
		adoptions, err := adopt.Plan(cmd.Context(), client, query)
		if len(adoptions) == 0 && err == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "There is nothing to adopt.")
		}
		err = errors.Join(err, makeAdoptions(cmd, client, adoptions, *dryRun))
		if *dryRun {
			return err
		}
		adoptions, planErr := adopt.PlanBindings(cmd.Context(), client, adoptions)
		return errors.Join(err, planErr, makeAdoptions(cmd, client, adoptions, false))
	}
	return cmd
}

func makeAdoptions(cmd *cobra.Command, client *kube.Client, adoptions []adopt.Adoption, dryRun bool) (err error) {
	for _, adoption := range adoptions {
		fmt.Fprintln(cmd.OutOrStdout(), adoption.Parent)
		for _, object := range adoption.Objects {
			action := "adopt "
			if object.Kind == composite.Jobs {
				action = "delete"
			}
			fmt.Fprintln(cmd.OutOrStdout(), " ", action, object)
			if !dryRun {
				err = errors.Join(err, object.Adopt(cmd.Context(), client, adoption.UID))
			}
		}
	}
	return err
}
