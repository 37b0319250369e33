// Package export holds the workers of an ArgoCDExport: two that create its claim
// and its key, and the one that writes a backup.
package export

import (
	"context"
	"io"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// The workers of an export.
var (
	Worker      = jobs.Implement(backup.ExportWorker, "Back up Argo CD", backUp)
	ClaimWorker = jobs.Implement(backup.ClaimWorker, "Create the claim for backups if it is missing", ensureClaim)
	KeyWorker   = jobs.Implement(backup.KeyWorker, "Check the storage of backups, and create their key if it is missing", ensureKey)
)

// backUp writes one backup, and then prunes old ones.
func backUp(ctx context.Context, job jobs.Run[backup.ExportReport], input backup.ExportInput) error {
	store, key, err := backuprun.Open(ctx, input.Access)
	if err != nil {
		return err
	}
	return export(ctx, job, input, store, key)
}

// exporter makes one backup.
type exporter struct {
	*backuprun.Run
	input  backup.ExportInput
	store  storage.Store
	key    archive.Key
	origin archive.Origin
	now    time.Time
	// succession is the one that stands, and line has the IDs of its origins and the export's own.
	succession archive.Succession
	line       []string
	// before is what the run before this one has left in the same storage.
	before   backup.Retained
	keyApart bool
}

func export(ctx context.Context, job jobs.Run[backup.ExportReport], input backup.ExportInput, store storage.Store, key archive.Key) error {
	run, err := backuprun.Begin(job.Client, job.Log, input.Namespace)
	if err != nil {
		return err
	}
	e := exporter{Run: run, input: input, store: store, key: key, now: time.Now(), origin: archive.Origin{Namespace: input.Namespace, Export: input.Export}}
	if e.origin.NamespaceUID, err = run.Identity(ctx); err != nil {
		return err
	}
	secrets, err := backuprun.ReadSecrets(input.Access)
	if err != nil {
		return err
	}
	e.keyApart = secrets.Apart
	job.TryReport(ctx, func(report *backup.ExportReport) {
		if report.Retained != nil && report.StorageID == input.StorageID {
			e.before = *report.Retained
		}
	})
	entries, err := run.Prepare(ctx, store)
	if err != nil {
		return err
	}
	if e.succession, err = e.findSuccession(ctx, entries); err != nil {
		return err
	}
	e.line = e.succession.OriginIDs(e.origin)
	manifest, err := e.alreadyMade(ctx, entries)
	if err != nil {
		return err
	}
	if manifest != nil {
		run.Log.Info("an earlier attempt has made this backup", "name", manifest.Name)
	} else if manifest, err = e.write(ctx, entries); err != nil {
		return err
	}

	notes := slices.Clone(manifest.Notes)
	for _, kind := range manifest.SkippedKinds {
		notes = append(notes, kind+"s were skipped: their CRD is not installed.")
	}
	retained, more := e.tidy(ctx, manifest)
	notes = append(notes, more...)
	for _, note := range notes {
		run.Log.Warn(note)
	}
	job.TryReport(ctx, func(report *backup.ExportReport) {
		if retained != nil || report.StorageID != input.StorageID {
			report.Retained = retained
		}
		report.StorageID, report.KeyApart = input.StorageID, e.keyApart
		report.LastBackup = &v1alpha1.BackupSummary{
			Name:           manifest.Name,
			Time:           metav1.NewTime(manifest.Created),
			Size:           manifest.Size,
			Counts:         manifest.Counts,
			KeyFingerprint: manifest.KeyFingerprint,
			Unsaved:        manifest.Unsaved,
			Notes:          notes,
		}
	})
	return nil
}

func (e exporter) write(ctx context.Context, entries []archive.Entry) (*archive.Manifest, error) {
	extras, err := argocd.ParseFilters("spec.extras", e.input.Extras)
	if err != nil {
		return nil, err
	}
	draft, err := archive.NewDraft(e.input.Storage.Directory, e.key, e.origin, e.now)
	if err != nil {
		return nil, err
	}
	defer func() { _ = draft.Close() }()
	collector := argocd.Collector{
		Client: e.ArgoCD, Namespace: e.input.Namespace, SharedHome: e.input.Namespace,
		Named: e.input.ApplicationNamespaces, Excluded: e.input.ExcludeNamespaces, Extras: extras, Add: draft.Add,
	}
	if err := collector.Collect(ctx); err != nil {
		return nil, err
	}

	manifest := &draft.Manifest
	manifest.Run = e.input.Run
	manifest.Succession, manifest.Schedule, manifest.KeyApart = e.succession, e.schedule(), e.keyApart
	manifest.ApplicationNamespaces, manifest.NamespacePatterns, manifest.Unsaved = collector.Others, collector.Patterns, collector.Unsaved
	manifest.SkippedKinds = collector.SkippedKinds
	manifest.Notes = collector.Notes
	if manifest.Cluster, err = e.Cluster(ctx); err != nil {
		return nil, err
	}
	if manifest.Held, err = e.held(ctx, entries, manifest); err != nil {
		return nil, err
	}
	if err := draft.Publish(ctx, e.store); err != nil {
		return nil, err
	}
	e.Log.Info("backup written and verified", "name", manifest.Name, "at", e.store.String(), "bytes", manifest.Size, "counts", manifest.Counts)
	return manifest, nil
}

// alreadyMade returns the origin's newest backup if it answers the same request and
// is whole. A Job can be lost after it has done its work.
func (e exporter) alreadyMade(ctx context.Context, entries []archive.Entry) (*archive.Manifest, error) {
	for _, entry := range slices.Backward(entries) {
		if e.input.Run == "" || entry.OriginID != e.origin.ID() || !entry.HasManifest || entry.InFuture(e.now) {
			continue
		}
		made, err := archive.Open(ctx, e.store, entry.Name, e.key)
		if err == nil && made.Manifest != nil && made.Manifest.Run == e.input.Run {
			if err = made.Decrypt(ctx, io.Discard); err == nil {
				return made.Manifest, nil
			}
		}
		if task.FailureOf(err).Code == task.Unreachable.Code {
			return nil, err
		}
		break
	}
	return nil, nil
}
