package restore

import (
	"context"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Prepare readies a cluster for a backup that has been verified. It is given the namespaces
// that the backup covers beside Argo CD's, and a manifest that is empty if the backup has none.
type Prepare func(ctx context.Context, namespaces []string, manifest *archive.Manifest) error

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
