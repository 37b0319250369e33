package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/server/settings"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/rollouts"
	"github.com/davit-dev/davit/sync/upstream"
)

func crdsCommand() *cobra.Command {
	ensure := parentCommand("ensure", "Install CRDs that are missing", ensureRolloutsCommand())
	return parentCommand("crds", "Work with the CRDs of what davit runs", ensure)
}

// parentCommand groups commands. It is runnable so that a misspelt one is an error.
func parentCommand(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

func ensureRolloutsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollouts",
		Short: "Install Argo Rollouts' CRDs, which a RolloutManager needs",
		Long: "Install Argo Rollouts' CRDs, which a RolloutManager needs. Without -f they are downloaded from upstream and\n" +
			"checked against their SHA-256. One that is still missing gets an open schema, which validates nothing.\n" +
			"A CRD that someone else installed is left as it is.",
		Example:           "  davit crds ensure rollouts\n  davit crds ensure rollouts -f rollout-crd.yaml",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := bindCluster(cmd)
	files := cmd.Flags().StringArrayP("filename", "f", nil, "a file of real CRDs to install, or - for stdin")
	version := cmd.Flags().String("version", upstream.Version(upstream.Rollouts.Image), "the `release` of Argo Rollouts whose CRDs are downloaded")
	mirror := cmd.Flags().String(settings.CRDMirrorFlag, os.Getenv(settings.CRDMirrorVariable), settings.CRDMirrorUsage+" (env "+settings.CRDMirrorVariable+")")
	cmd.MarkFlagsMutuallyExclusive("filename", "version")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := settings.CheckCRDMirror(*mirror); err != nil {
			return err
		}
		input := crds.Input{Placeholders: rollouts.Placeholders()}
		if len(*files) == 0 {
			input.Download = crds.DownloadOf(upstream.Rollouts, *version, *mirror)
		}
		for _, file := range *files {
			text, err := readFileOrStdin(cmd, file)
			if err != nil {
				return err
			}
			input.Sources = append(input.Sources, crds.Source{Text: string(text)})
		}
		client, _, err := flags.Connect()
		if err != nil {
			return err
		}
		log := slog.New(slog.DiscardHandler)
		notDownloaded := installcrds.Download(cmd.Context(), &input, log)
		statuses, err := installcrds.Ensure(cmd.Context(), client, input, log)
		if err != nil {
			return err
		}
		for _, crd := range statuses {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", crd.Name, crdOrigins[crd.Origin])
		}
		warnOfStandIns(cmd.ErrOrStderr(), statuses, notDownloaded)
		return nil
	}
	return cmd
}

func warnOfStandIns(out io.Writer, statuses []v1alpha1.CRDStatus, notDownloaded string) {
	if notDownloaded != "" {
		fmt.Fprintf(out, "warning: upstream's CRDs were not installed: %s\n", notDownloaded)
	}
	if slices.ContainsFunc(statuses, func(crd v1alpha1.CRDStatus) bool { return crd.Origin == v1alpha1.CRDPlaceholder }) {
		fmt.Fprintln(out, "warning: nothing is validated by an open schema, so a misspelt field is accepted. Run this again with --crd-mirror, or with the real CRDs in -f.")
	}
}

var crdOrigins = map[v1alpha1.CRDOrigin]string{
	v1alpha1.CRDFromSource:  "installed by davit from a source",
	v1alpha1.CRDPlaceholder: "installed by davit with an open schema",
	v1alpha1.CRDForeign:     "installed by someone else, and left as it is",
}

func readFileOrStdin(cmd *cobra.Command, file string) ([]byte, error) {
	if file == "-" {
		return io.ReadAll(cmd.InOrStdin())
	}
	return os.ReadFile(file)
}
