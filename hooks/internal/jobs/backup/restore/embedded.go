package restore

import (
	"context"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/order"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Prepare readies a cluster for a backup that has been verified.
type Prepare func(context.Context, Recovery) error

// Recovery is what is about to be restored.
type Recovery struct {
	// Identity is the UID of Argo CD's namespace, and Namespaces are the others that get objects.
	Identity   string
	Namespaces []string
	// Manifest is empty if the backup has none.
	Manifest *archive.Manifest
	Plan     order.Plan
}

// Embedded is the restore for another worker, which restores before Argo CD starts and reports by itself.
func Embedded(ctx context.Context, job jobs.Run[task.NoReport], input backup.RestoreInput, prepare Prepare) (*v1alpha1.RestoreResult, error) {
	run, err := backuprun.Begin(job.Client, job.Log, input.Namespace)
	if err != nil {
		return nil, err
	}
	record, err := readRecord(ctx, run, input)
	if err != nil {
		return nil, err
	}
	if record.Result == nil {
		if err := restore(ctx, run, input, record, prepare); err != nil {
			return nil, err
		}
	}
	return record.Result, record.rejection()
}
