package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const (
	namePrefix = "argocd-backup"

	timeLayout = "20060102T150405.000Z"
)

// ManifestSuffix, added to the name of a backup, names its manifest.
const ManifestSuffix = ".manifest.json"

// A name holds the time, the origin's ID and the start of the file's salt. The
// salt keeps names apart, and tells whose copy argocd-backup.yaml is.
var namePattern = regexp.MustCompile(`^` + namePrefix + `-(\d{8}T\d{6}\.\d{3}Z)-([0-9a-f]{8})-([0-9a-f]{8})\.yaml$`)

func backupName(created time.Time, origin Origin, salt []byte) string {
	return fmt.Sprintf("%s-%s-%s-%s.yaml", namePrefix, created.Format(timeLayout), origin.ID(), saltID(salt))
}

func saltID(salt []byte) string { return fmt.Sprintf("%x", salt[:4]) }

// Entry is a backup as the listing of its store shows it. Nothing in it is proven.
type Entry struct {
	Name string
	// Time is the one in the name, and Stored the storage's own.
	Time, Stored time.Time
	Size         int64
	// OriginID is empty for a backup that davit did not write.
	OriginID string
	// A run that was cut short can leave the file, or the manifest, alone.
	HasFile, HasManifest bool
	// CopyOf names the backup that argocd-backup.yaml is a copy of.
	CopyOf string
	// Unreadable says why that could not be found out, as when the file has been archived.
	Unreadable error

	saltID string
}

// Named is the entry of a backup of which only the name is known.
func Named(name string) Entry {
	if parts := namePattern.FindStringSubmatch(name); parts != nil {
		if created, err := time.Parse(timeLayout, parts[1]); err == nil {
			return Entry{Name: name, Time: created, OriginID: parts[2], saltID: parts[3]}
		}
	}
	return Entry{Name: name}
}

// InFuture tells whether a wrong clock has dated the backup ahead, so that it is not really the latest.
func (e Entry) InFuture(now time.Time) bool {
	return e.OriginID != "" && e.Time.After(now.Add(backup.ClockSkew))
}

// List returns the backups in a store, oldest first.
func List(ctx context.Context, store storage.Store) ([]Entry, error) {
	files, err := store.List(ctx, namePrefix)
	if err != nil {
		return nil, err
	}
	byName := map[string]Entry{}
	for _, file := range files {
		name, isManifest := strings.CutSuffix(file.Name, ManifestSuffix)
		entry := cmp.Or(byName[name], Named(name))
		if isManifest {
			entry.HasManifest = true
		} else {
			entry.HasFile, entry.Size, entry.Stored = true, file.Size, file.Modified.UTC()
			entry.Time = cmp.Or(entry.Time, entry.Stored)
		}
		byName[name] = entry
	}
	entries := make([]Entry, 0, len(byName))
	for _, entry := range byName {
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Name, b.Name)) })
	return entries, identifyCopy(ctx, store, entries)
}

func identifyCopy(ctx context.Context, store storage.Store, entries []Entry) error {
	at := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == ImportName && e.HasFile })
	if at < 0 {
		return nil
	}
	salt, err := importSalt(ctx, store)
	switch {
	case errors.Is(err, errHeader):
		return nil
	case err != nil && (ctx.Err() != nil || task.FailureOf(err).Code == task.Unreachable.Code):
		return err
	case err != nil:
		entries[at].Unreadable = err
		return nil
	}
	for _, entry := range entries {
		if entry.saltID == saltID(salt) && entry.HasFile && entry.HasManifest {
			entries[at].CopyOf, entries[at].OriginID = entry.Name, entry.OriginID
		}
	}
	return nil
}

func importSalt(ctx context.Context, store storage.Store) ([]byte, error) {
	file, err := store.Open(ctx, ImportName)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readSalt(file)
}

// ReadManifest returns what a backup's manifest claims, or fs.ErrNotExist.
func ReadManifest(ctx context.Context, store storage.Store, name string) (*Manifest, error) {
	file, err := store.Open(ctx, name+ManifestSuffix)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxManifestSize+1))
	if err != nil {
		return nil, err
	}
	return parseManifest(text, name)
}

// findManifest returns a backup's manifest, or nil when it has none. That of
// argocd-backup.yaml lies beside the backup that it is a copy of.
func findManifest(ctx context.Context, store storage.Store, name string) (*Manifest, error) {
	if name == ImportName {
		entries, err := List(ctx, store)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name = cmp.Or(entry.CopyOf, name)
		}
	}
	manifest, err := ReadManifest(ctx, store, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return manifest, err
}

// Remove deletes a backup. The manifest goes last, since it is the proof that
// lets a later run finish the job.
func Remove(ctx context.Context, store storage.Store, name string) error {
	if err := store.Delete(ctx, name); err != nil {
		return err
	}
	return store.Delete(ctx, name+ManifestSuffix)
}
