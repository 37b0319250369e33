// Package restore is the worker of an ArgoCDRestore.
package restore

import (
	"context"
	"fmt"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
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
	// Without the result, status could not tell a restore from one that did nothing. A retry only reports.
	if err := job.Report(ctx, func(report *backup.RestoreReport) { report.Restored = record.Result }); err != nil {
		return err
	}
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
	identity, err := run.Identity(ctx)
	if err != nil {
		return err
	}
	succession, err := run.Succession(ctx)
	if err != nil {
		return err
	}
	stored, err := readShelf(ctx, store, key)
	// An account that may only read files can still restore one by its name.
	if err != nil && (input.Backup == "" || task.FailureOf(err).Code != task.AccessDenied.Code) {
		return err
	}
	if record.Backup == "" {
		own := succession.OriginIDs(archive.Origin{NamespaceUID: identity, Export: input.Export})
		if record.Backup, record.Notes, err = stored.choose(ctx, input, own); err != nil {
			return err
		}
	}
	source, objects, err := loadPinned(ctx, store, key, &record.progress, input)
	if err != nil {
		return stored.withChoices(ctx, err)
	}
	if source.Manifest == nil {
		run.Log.Warn("the backup has no manifest, so it is unverified", "name", source.Name)
	}
	w := newWriter(run, input, record, objects)
	w.beforeStart = prepare != nil
	origin := objects.manifest.Origin.NamespaceUID
	w.foreign = w.beforeStart || origin != identity && !succession.Includes(origin)
	// What an earlier attempt has written would make any Argo CD look like the same.
	if !w.beforeStart && (record.Attempts == 0 || input.DryRun) {
		if record.SameArgoCD, err = w.hasSigningKey(ctx); err != nil {
			return err
		}
	}
	cluster, err := run.Cluster(ctx)
	if err != nil {
		return err
	}
	w.sameCluster = cluster != "" && cluster == objects.manifest.Cluster || source.Manifest == nil && record.SameArgoCD
	if err := w.survey(ctx); err != nil {
		return err
	}
	w.decideOrder()
	w.noteGaps()
	if prepare != nil {
		if err := prepare(ctx, Recovery{Identity: identity, Namespaces: objects.used, Manifest: objects.manifest, Plan: w.order.Plan}); err != nil {
			return err
		}
	}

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
	if claim := stored.succession(source, identity); len(claim.Of) > 0 && !input.DryRun && !input.Drill && w.contents.filter.all() {
		if err := run.Succeed(ctx, claim); err != nil {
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
