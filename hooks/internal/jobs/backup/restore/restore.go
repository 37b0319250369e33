// Package restore is the worker of an ArgoCDRestore.
package restore

import (
	"context"
	"fmt"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Worker is `davit job restore`.
var Worker = jobs.Implement(backup.RestoreWorker, "Put a backup of Argo CD back", restoreOnce)

// restoreOnce puts a backup back, unless the record shows that this was done before.
func restoreOnce(ctx context.Context, job jobs.Run[backup.RestoreReport], input backup.RestoreInput) error {
	run, err := backuprun.Begin(job.Client, job.Log, input.Namespace)
	if err != nil {
		return err
	}
	if input.Record == "" || input.Spec == "" {
		return task.InvalidInput.Errorf("the input needs record and spec, to note that the restore was done")
	}
	record, err := readRecord(ctx, run, input)
	if err != nil {
		return err
	}
	if record.Result != nil {
		run.Log.Info("this restore has run before, so nothing is done; a new value in the annotation davit.dev/run repeats it",
			"backup", record.Backup, "at", record.Result.Time.UTC())
	} else if err := restore(ctx, run, input, record, nil); err != nil {
		return err
	}
	record.Result.AlreadyRestored = record.Request != input.Request
	job.TryReport(ctx, func(report *backup.RestoreReport) { report.Restored = record.Result })
	return record.rejection()
}

func (r *record) rejection() error {
	if r.Result.Rejected == 0 {
		return nil
	}
	return backup.ObjectsRejected.Errorf("the API server refused %d of the objects, and accepted the others:\n%s", r.Result.Rejected, r.Rejections)
}

// restore takes a nil prepare where Argo CD is installed already.
func restore(ctx context.Context, run *backuprun.Run, input backup.RestoreInput, record *record, prepare Prepare) error {
	store, key, err := backuprun.Open(ctx, input.Access)
	if err != nil {
		return err
	}
	if record.Backup == "" {
		if record.Backup, record.Notes, err = choose(ctx, store, input); err != nil {
			return err
		}
	}
	source, objects, err := loadPinned(ctx, store, key, &record.progress, input)
	if err != nil {
		return withChoices(ctx, err, store)
	}
	if source.Manifest == nil {
		run.Log.Warn("the backup has no manifest, so it is unverified", "name", source.Name)
	}
	w := newWriter(run, input, record, objects)
	if prepare != nil {
		w.beforeStart = true
		if err := prepare(ctx, objects.others, objects.manifest); err != nil {
			return err
		}
	}
	if err := w.survey(ctx); err != nil {
		return err
	}
	w.noteSkippedNamespaces()

	// From here on a retry must go on with the same backup, even if a newer one appears.
	record.Attempts++
	if err := record.save(ctx); err != nil {
		return err
	}
	run.Log.Info("restoring", "name", source.Name, "from", store.String(), "objects", len(objects.chosen), "dryRun", input.DryRun)
	if err := w.restore(ctx); err != nil {
		return err
	}
	// Pruning after a refusal could delete the only working copy of something renamed.
	if input.Prune && w.result.Rejected == 0 {
		if err := w.prune(ctx); err != nil {
			return err
		}
	}
	result := w.finalResult(source)
	record.progress = progress{Backup: source.Name, Request: input.Request, Result: result, Rejections: w.rejections}
	finished := "finished"
	if input.DryRun {
		finished = "nothing was changed; a real run would end with"
	}
	run.Log.Info(finished, "created", result.Created, "updated", result.Updated, "unchanged", result.Unchanged, "pruned", result.Pruned, "rejected", result.Rejected)
	if err := record.save(ctx); err != nil {
		return fmt.Errorf("the objects are restored, but: %w", err)
	}
	return nil
}
