package cli

import (
	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket"
)

func bucketGroup() group {
	const environment = "\n\nIt reads MINIO_BUCKET, MINIO_ENDPOINT, MINIO_ACCESS_KEY, MINIO_SECRET_KEY and, if set, MINIO_SESSION_TOKEN."
	ensure := workerCommand("bucket", "Create and configure an S3 bucket", bucket.Ensure)
	ensure.Long = ensure.Short + "." + environment
	remove := workerCommand("bucket-delete", "Delete an S3 bucket that the input's owner created", bucket.Delete)
	remove.Long = remove.Short + "." + environment
	return group{workers: []*cobra.Command{ensure, remove}}
}
