// Package export holds the workers of an ArgoCDExport: two that create its claim
// and its key, and the one that writes a backup.
package export

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/hooks/internal/archive"
	"github.com/davit-dev/davit/hooks/internal/argocd"
	"github.com/davit-dev/davit/hooks/internal/jobs/backuprun"
	"github.com/davit-dev/davit/hooks/internal/storage"
	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/backup"
)

// Run writes one backup, and then prunes old ones.
func Run(ctx context.Context, invocation worker.Invocation, log *slog.Logger) error {
	var input backup.ExportInput
	return backuprun.Do(ctx, invocation, log, &input, &input.Scope, func(run *backuprun.Run) error {
		store, key, err := backuprun.Open(ctx, input.Access)
		if err != nil {
			return err
		}
		return export(ctx, run, input, store, key)
	})
}

func export(ctx context.Context, run *backuprun.Run, input backup.ExportInput, store storage.Store, key archive.Key) error {
	origin, err := findOrigin(ctx, run.Client, input)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Sorted(slices.Values(input.ApplicationNamespaces)), func(name string) bool { return name == input.Namespace })
	account := argocd.Account{Namespace: input.Namespace, Name: input.Account}
	if err := run.Client.RequireAccess(ctx, account, "export", others, []string{"list"}); err != nil {
		return err
	}
	if _, err := run.Prepare(ctx, store); err != nil {
		return err
	}

	draft, err := archive.NewDraft(input.Storage.Directory, key, origin, time.Now())
	if err != nil {
		return err
	}
	defer func() { _ = draft.Close() }()
	manifest := &draft.Manifest
	manifest.ApplicationNamespaces = others
	collector := collector{client: run.Client, namespace: input.Namespace, draft: draft}
	if err := collector.collect(ctx); err != nil {
		return err
	}
	if err := draft.Publish(ctx, store); err != nil {
		return err
	}
	run.Log.Info("backup written and verified", "name", manifest.Name, "at", store.String(), "bytes", manifest.Size, "counts", manifest.Counts)
	summary := &v1alpha1.BackupSummary{
		Name: manifest.Name, Time: metav1.NewTime(manifest.Created), Size: manifest.Size,
		Counts: manifest.Counts, KeyFingerprint: manifest.KeyFingerprint, Notes: collector.notes,
	}
	run.Report.LastBackup = summary
	defer func() {
		for _, note := range summary.Notes {
			run.Log.Warn(note)
		}
	}()

	entries, err := archive.List(ctx, store)
	if err != nil {
		return err
	}
	note, err := draft.RefreshImport(ctx, store, entries)
	if note != "" {
		summary.Notes = append(summary.Notes, note)
	}
	if err != nil {
		return err
	}
	// A bucket may forbid deletion on purpose, and the backup is good all the same.
	if err := prune(ctx, run.Log, store, key, entries, manifest, input); err != nil {
		summary.Notes = append(summary.Notes, fmt.Sprintf("Old backups were not pruned: %v.", err))
	}
	return nil
}

func findOrigin(ctx context.Context, client *argocd.Client, input backup.ExportInput) (archive.Origin, error) {
	origin := archive.Origin{Namespace: input.Namespace, Export: input.Export}
	err := worker.AwaitRights(ctx, func(ctx context.Context) error {
		namespace, err := client.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).Get(ctx, input.Namespace, metav1.GetOptions{})
		if err == nil {
			origin.NamespaceUID = string(namespace.GetUID())
		}
		return err
	})
	return origin, worker.APIError(err, "reading namespace "+input.Namespace)
}
