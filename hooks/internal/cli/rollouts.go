package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/server/settings"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/rollouts"
	"github.com/davit-dev/davit/sync/task"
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
		Long: "Install Argo Rollouts' CRDs, which a RolloutManager needs, and the roles that let a namespace's users work with them.\n" +
			"Without -f the CRDs are downloaded from upstream. A CRD that someone else installed is left as it is.",
		Example:           "  davit crds ensure rollouts\n  davit crds ensure rollouts -f crds.yaml",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := bindCluster(cmd)
	files := cmd.Flags().StringArrayP("filename", "f", nil, "a file of CRDs to install, or - for stdin")
	version := cmd.Flags().String("version", upstream.Version(upstream.Rollouts.Image), "the `release` of Argo Rollouts whose CRDs are downloaded")
	mirror := cmd.Flags().String(settings.CRDMirrorFlag, os.Getenv(settings.CRDMirrorVariable), settings.CRDMirrorUsage+" (env "+settings.CRDMirrorVariable+")")
	cmd.MarkFlagsMutuallyExclusive("filename", "version")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := settings.CheckCRDMirror(*mirror); err != nil {
			return err
		}
		if len(*files) > 0 {
			*mirror = upstream.Off
		}
		input := crds.Input{Download: crds.DownloadOf(upstream.Rollouts, *version, *mirror)}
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
		result, err := installcrds.Ensure(cmd.Context(), client, input, slog.New(slog.DiscardHandler))
		if task.FailureOf(err) == crds.Unavailable {
			return fmt.Errorf("%w. Correct --version, set --crd-mirror, or give all five CRDs in -f", err)
		} else if err != nil {
			return err
		}
		for _, crd := range result.CRDs {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", crd.Name, crdOrigins[crd.Origin])
		}
		if result.NotDownloaded != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: the CRDs that were in the cluster stay as they are, since %s\n", result.NotDownloaded)
		}
		return ensureSharedRoles(cmd.Context(), client, cmd.OutOrStdout())
	}
	return cmd
}

var crdOrigins = map[v1alpha1.CRDOrigin]string{
	v1alpha1.CRDFromSource: "installed by davit",
	v1alpha1.CRDForeign:    "installed by someone else, and left as it is",
}

// ensureSharedRoles gives the roles the CRD of Rollouts as their owner, so that they are deleted with it.
func ensureSharedRoles(ctx context.Context, client *kube.Client, out io.Writer) error {
	const name = "rollouts.argoproj.io"
	crd, err := client.Resource(installcrds.Resource).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return kube.Error(err, "reading CRD "+name)
	}
	for _, role := range rollouts.SharedRoles() {
		role.APIVersion, role.Kind = composite.ClusterRoles.APIVersion, composite.ClusterRoles.Kind
		role.OwnerReferences = []metav1.OwnerReference{{APIVersion: crd.GetAPIVersion(), Kind: crd.GetKind(), Name: name, UID: crd.GetUID()}}
		object, err := kube.Unstructured(role)
		if err != nil {
			return err
		}
		options := metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true}
		if _, err := kube.Of(client, composite.ClusterRoles, "").Apply(ctx, role.Name, object, options); err != nil {
			return kube.Error(err, "writing ClusterRole "+role.Name)
		}
		fmt.Fprintf(out, "ClusterRole %s: installed\n", role.Name)
	}
	return nil
}

func readFileOrStdin(cmd *cobra.Command, file string) ([]byte, error) {
	if file == "-" {
		return io.ReadAll(cmd.InOrStdin())
	}
	return os.ReadFile(file)
}
