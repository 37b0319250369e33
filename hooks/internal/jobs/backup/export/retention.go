package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// proven is a backup whose manifest shows that it was written with one of the export's keys.
type proven struct {
	archive.Entry
	manifest *archive.Manifest
}

func (p proven) whole() bool { return p.HasFile && p.Size == p.manifest.Size }

// owns goes by the name alone.
func (e exporter) owns(entry archive.Entry) bool {
	return entry.OriginID == e.origin.ID() && entry.HasManifest
}

// prove returns no manifest for a backup that is damaged, has gone, or is of another key.
func (e exporter) prove(ctx context.Context, entry archive.Entry) (proven, error) {
	manifest, err := archive.ReadManifest(ctx, e.store, entry.Name)
	if code := task.FailureOf(err).Code; errors.Is(err, fs.ErrNotExist) || code == backup.BackupDamaged.Code || code == task.Unsupported.Code {
		return proven{}, nil
	}
	if err != nil || manifest.Check(e.key) != nil || manifest.Name != entry.Name {
		return proven{}, err
	}
	return proven{entry, manifest}, nil
}

// own returns the export's own backups, newest first. Retention counts and touches no others.
func (e exporter) own(ctx context.Context, entries []archive.Entry) (own []proven, err error) {
	for _, entry := range slices.Backward(entries) {
		if !e.owns(entry) {
			continue
		}
		found, err := e.prove(ctx, entry)
		if err != nil {
			return nil, err
		}
		if found.manifest != nil && found.manifest.Origin == e.origin {
			own = append(own, found)
		}
	}
	return own, nil
}

// tidy refreshes argocd-backup.yaml, prunes, and lists what is left. What goes wrong is only
// noted: the backup is good, a bucket may forbid changes on purpose, and each retry would add
// a backup that pushes an older one out.
func (e exporter) tidy(ctx context.Context, newest *archive.Manifest) (retained *backup.Retained, notes []string) {
	entries, err := archive.List(ctx, e.store)
	var own []proven
	if err == nil {
		own, err = e.own(ctx, entries)
	}
	if err != nil {
		return nil, []string{fmt.Sprintf("%s was not refreshed, and old backups were not pruned: %.500s.", archive.ImportName, err)}
	}

	held := e.stillHeld(newest.Held)
	spared := slices.Clone(held)
	note, err := archive.RefreshImport(ctx, e.store, entries, newest, e.input.Storage.Directory)
	if err != nil {
		note = fmt.Sprintf("%s was not refreshed: %.500s.", archive.ImportName, err)
		// Without the backup that it is a copy of, it could not be verified.
		for _, entry := range entries {
			spared = append(spared, entry.CopyOf)
		}
	}
	left, refusal := e.prune(ctx, own, e.expired(own, newest, spared))
	notes = []string{note, refusal, e.futureNote(own)}
	if len(left) < len(own) && e.store.Versioned(ctx, newest.Name) {
		notes = append(notes, "The bucket keeps versions, so pruning frees no space unless a lifecycle rule expires old versions.")
	}
	return e.retained(ctx, entries, left, held), slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// expired returns the backups that are past the retention. Only those older than the
// one just verified count, so two runs at once cannot remove each other's.
func (e exporter) expired(own []proven, newest *archive.Manifest, spared []string) (names []string) {
	// A clock that is far ahead must not make every backup look old, so the storage's clock counts too.
	now := newest.Created
	if i := slices.IndexFunc(own, func(p proven) bool { return p.Name == newest.Name }); i >= 0 && own[i].InFuture(own[i].Stored) && !own[i].Stored.IsZero() {
		now = own[i].Stored
	}
	kept := 1
	for _, older := range own {
		surplus := e.input.KeepLast > 0 && kept >= e.input.KeepLast
		old := e.input.MaxAge > 0 && now.Sub(older.manifest.Created) > e.input.MaxAge
		switch {
		case older.Name >= newest.Name:
		case !older.HasFile, (surplus || old) && !slices.Contains(spared, older.Name):
			names = append(names, older.Name)
		case older.whole(): // One that was cut short must not push out a whole one.
			kept++
		}
	}
	return names
}

// prune goes on past a backup that it may not delete: under a lock, the newer ones are refused and the older ones are not.
func (e exporter) prune(ctx context.Context, own []proven, expired []string) (left []proven, note string) {
	var failure error
	failed := 0
	for _, candidate := range own {
		if !slices.Contains(expired, candidate.Name) {
			left = append(left, candidate)
			continue
		}
		if down := task.FailureOf(failure).Code == task.Unreachable.Code; !down {
			err := archive.Remove(ctx, e.store, candidate.Name)
			if err == nil {
				e.Log.Info("pruned", "name", candidate.Name)
				continue
			}
			failure = err
		}
		left, failed = append(left, candidate), failed+1
	}
	if failure != nil {
		note = fmt.Sprintf("%d of %d old backups were not pruned, and the next run tries again: %.500s.", failed, len(expired), failure)
	}
	return left, note
}

func (e exporter) futureNote(own []proven) string {
	var names []string
	for _, found := range own {
		if found.InFuture(e.now) {
			names = append(names, found.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("These backups are dated in the future, so they are neither used as the latest nor pruned: %s.", argocd.Enumerate(names))
}
