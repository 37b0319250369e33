// Package table lists the workers of all kinds. `davit job` gets its commands from it.
package table

import (
	"slices"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/export"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/restore"
	"github.com/davit-dev/davit/hooks/internal/jobs/bootstrap"
	"github.com/davit-dev/davit/hooks/internal/jobs/bucket"
	"github.com/davit-dev/davit/hooks/internal/jobs/crds"
	"github.com/davit-dev/davit/hooks/internal/jobs/operator"
	"github.com/davit-dev/davit/hooks/internal/jobs/rollouts"
)

// Workers returns every worker.
func Workers() []jobs.Worker {
	return slices.Concat(
		[]jobs.Worker{bucket.EnsureWorker, bucket.RevokeWorker, bucket.DeleteWorker, bucket.CleanupWorker},
		[]jobs.Worker{export.Worker, export.ClaimWorker, export.KeyWorker, restore.Worker},
		[]jobs.Worker{crds.Worker, rollouts.Worker},
		bootstrap.Workers,
		operator.Workers,
	)
}
