package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// How much of a storage a refusal lists.
const (
	shownOrigins   = 6
	shownPerOrigin = 3
)

// choose returns the backup that the spec names, or the latest where that is beyond doubt. The notes say what it passed over.
func choose(ctx context.Context, store storage.Store, input backup.RestoreInput) (name string, notes []string, err error) {
	if input.Backup != "" && input.Backup != archive.ImportName {
		return input.Backup, nil, nil
	}
	entries, err := archive.List(ctx, store)
	if errors.Is(err, storage.ErrNoBucket) {
		return "", nil, backup.BackupNotFound.Errorf("%w", err)
	}
	if err != nil {
		return "", nil, err
	}
	origins := byOrigin(entries)
	copied := slices.IndexFunc(entries, func(e archive.Entry) bool { return e.CopyOf != "" })
	switch {
	case input.Backup != "" && copied < 0:
		return input.Backup, nil, nil
	case input.Backup != "" && len(origins) == 1:
		// The next export overwrites that file, so the backup behind it is what gets pinned.
		// With several origins, an export may have replaced the file that the user means.
		return entries[copied].CopyOf, nil, nil
	case len(origins) == 0:
		return "", nil, backup.BackupNotFound.Errorf("there is no backup in %s", store)
	case len(origins) > 1:
		return "", nil, backup.BackupAmbiguous.Errorf("%s holds backups of %d origins (different clusters, namespaces or exports), and the latest may be that of a rebuilt, empty cluster.%s",
			store, len(origins), choices(ctx, store, origins))
	case input.Prune:
		return "", nil, backup.BackupAmbiguous.Errorf("prune deletes what the backup lacks, so the backup must be named.%s", choices(ctx, store, origins))
	}
	return latest(ctx, store, origins[0])
}

// latest is given the backups of one origin, newest first.
func latest(ctx context.Context, store storage.Store, entries []archive.Entry) (name string, notes []string, err error) {
	var future []string
	for _, entry := range entries {
		if entry.InFuture(time.Now()) {
			future = append(future, entry.Name)
			continue
		}
		if len(future) > 0 {
			notes = []string{fmt.Sprintf("These backups were ignored, since they are dated in the future: %s.", argocd.Enumerate(future))}
		}
		return entry.Name, notes, requireNoLoss(ctx, store, entry.Name)
	}
	return "", nil, backup.BackupAmbiguous.Errorf("every backup is dated in the future, so a clock is wrong.%s", choices(ctx, store, [][]archive.Entry{entries}))
}

// requireNoLoss keeps the backup of a wiped Argo CD from being restored unasked. A manifest that cannot be read is for the loading to report.
func requireNoLoss(ctx context.Context, store storage.Store, name string) error {
	newest, err := archive.ReadManifest(ctx, store, name)
	if err != nil {
		return nil
	}
	for _, held := range slices.Backward(newest.Held) {
		if fuller, err := archive.ReadManifest(ctx, store, held); err == nil && newest.LostMostOf(fuller) {
			return backup.BackupAmbiguous.Errorf("the latest backup has less than half the Applications of an earlier backup, which its export keeps for that reason:\n  %s\n  %s",
				describe(name, newest), describe(held, fuller))
		}
	}
	return nil
}

func describe(name string, manifest *archive.Manifest) string {
	return fmt.Sprintf("%s (Applications: %d), by export %.100s", name, manifest.Applications(), manifest.Origin)
}

// byOrigin groups the complete backups, newest first. Those that davit did not
// write count as one origin.
func byOrigin(entries []archive.Entry) [][]archive.Entry {
	var origins [][]archive.Entry
	for _, entry := range slices.Backward(entries) {
		if !entry.HasFile || entry.CopyOf != "" || entry.OriginID != "" && !entry.HasManifest {
			continue
		}
		i := slices.IndexFunc(origins, func(origin []archive.Entry) bool { return origin[0].OriginID == entry.OriginID })
		if i < 0 {
			i, origins = len(origins), append(origins, nil)
		}
		origins[i] = append(origins[i], entry)
	}
	return origins
}

func choices(ctx context.Context, store storage.Store, origins [][]archive.Entry) string {
	var text strings.Builder
	text.WriteString(" The newest of each origin (`davit backup list` shows all):")
	for _, origin := range origins[:min(len(origins), shownOrigins)] {
		for _, entry := range origin[:min(len(origin), shownPerOrigin)] {
			choice := entry.Name
			if !entry.HasManifest {
				choice += " (no manifest)"
			} else if manifest, err := archive.ReadManifest(ctx, store, entry.Name); err == nil {
				choice = describe(entry.Name, manifest)
			}
			text.WriteString("\n  " + choice)
		}
	}
	return text.String()
}

// withChoices adds the other backups to an error that another backup would avoid.
func withChoices(ctx context.Context, cause error, store storage.Store) error {
	if !slices.Contains([]task.Failure{backup.BackupNotFound, backup.BackupDamaged, backup.NothingMatched}, task.FailureOf(cause)) {
		return cause
	}
	entries, _ := archive.List(ctx, store)
	if origins := byOrigin(entries); len(origins) > 0 {
		return fmt.Errorf("%w.%s", cause, choices(ctx, store, origins))
	}
	return cause
}
