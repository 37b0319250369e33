package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/export"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/restore"
	"github.com/davit-dev/davit/hooks/internal/jobs/bootstrap"
	"github.com/davit-dev/davit/hooks/internal/jobs/bucket"
	"github.com/davit-dev/davit/hooks/internal/jobs/crds"
	"github.com/davit-dev/davit/hooks/internal/jobs/operator"
	contract "github.com/davit-dev/davit/sync/kinds/bootstrap"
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
	const environment = "\n\nIt reads MINIO_BUCKET, MINIO_ENDPOINT, MINIO_ACCESS_KEY, MINIO_SECRET_KEY and, if set, MINIO_SESSION_TOKEN."
	cmd.AddCommand(
		workerCommand("bucket", "Create and configure an S3 bucket"+environment, bucket.Ensure),
		workerCommand("bucket-revoke", "Revoke the keys of the Bucket that the input names"+environment, bucket.Revoke),
		workerCommand("bucket-delete", "Delete an S3 bucket that the input's owner created"+environment, bucket.Delete),
		workerCommand("export", "Back up Argo CD", export.Run),
		workerCommand("export-claim", "Create the claim for backups if it is missing", export.EnsureClaim),
		workerCommand("export-key", "Check the storage of backups, and create their key if it is missing", export.EnsureKey),
		workerCommand("restore", "Put a backup of Argo CD back", restore.Run),
		workerCommand("crds", "Ensure a Namespace and CRDs", crds.Run),
		workerCommand("release", "Apply the manifests of an operator", operator.Release),
		workerCommand("uninstall", "Do one step of the removal of an operator", operator.Uninstall),
		workerCommand(contract.RecoverWorker, "Restore a backup before Argo CD first starts", bootstrap.Recover),
		workerCommand(contract.SeedWorker, "Create Argo CD's settings, keys, projects and root Application", bootstrap.Seed),
		workerCommand(contract.WatchWorker, "Restore what a bootstrapped Argo CD has lost, and report on it", bootstrap.Watch),
		workerCommand(contract.ReleaseWorker, "Release Argo CD's objects to Git or to the Argo CD operator", bootstrap.Release),
		workerCommand(contract.RetireWorker, "Delete the released Argo CD in favour of the operator's", bootstrap.Retire),
	)
	return cmd
}

func workerCommand(name, help string, run jobs.Worker) *cobra.Command {
	short, _, _ := strings.Cut(help, "\n")
	var input string
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Long:  help,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			invocation, err := jobs.Load(input)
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
