package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// ImportName is the one file that argocd-operator writes and imports.
const ImportName = namePrefix + ".yaml"

// KeptName is what an argocd-backup.yaml that davit did not write is called once
// it is out of the way. It follows from the content, so keeping it twice is harmless.
func KeptName(sha256 string) string { return fmt.Sprintf("%s-upstream-%.16s.yaml", namePrefix, sha256) }

// RefreshImport makes argocd-backup.yaml a copy of a backup, unless it is another
// line's. entries is the store's listing. The note says what was in the way.
func RefreshImport(ctx context.Context, store storage.Store, entries []Entry, newest *Manifest, scratchDir string) (note string, err error) {
	for _, entry := range entries {
		switch {
		case entry.Name != ImportName || !entry.HasFile || entry.OriginID != "" && mayReplace(ctx, store, entry, newest):
		case entry.Unreadable != nil:
			return fmt.Sprintf("%s is left alone, since it cannot be read: %v.", ImportName, entry.Unreadable), nil
		case entry.OriginID != "":
			return fmt.Sprintf("%s is left alone: it is a copy of %s, and another export or cluster keeps it. Delete it to let this export keep it current.",
				ImportName, entry.CopyOf), nil
		default:
			err := withCopy(ctx, store, ImportName, scratchDir, func(theirs *scratch) error {
				note = fmt.Sprintf("The %s that davit did not write is kept as %s.", ImportName, KeptName(theirs.sum()))
				return putChecked(ctx, store, KeptName(theirs.sum()), theirs)
			})
			if err != nil {
				return "", fmt.Errorf("keeping the one that davit did not write: %w", err)
			}
		}
	}
	return note, withCopy(ctx, store, newest.Name, scratchDir, func(ours *scratch) error {
		if ours.sum() != newest.SHA256 {
			return fmt.Errorf("%s has changed since it was verified", newest.Name)
		}
		return putChecked(ctx, store, ImportName, ours)
	})
}

// mayReplace gives the file to the original of a clone. The clone has written it while it took the original for
// lost, and that backup's claim is what lets the original take the file back.
func mayReplace(ctx context.Context, store storage.Store, copied Entry, newest *Manifest) bool {
	var claim Succession
	var claimed []string
	if theirs, err := ReadManifest(ctx, store, copied.CopyOf); err == nil {
		claim, claimed = theirs.Succession, theirs.Succession.OriginIDs(theirs.Origin)
	}
	if copied.OriginID == newest.Origin.ID() {
		return len(newest.Succession.Of) > 0 || len(claim.Of) == 0 || !claim.Since.Equal(newest.Succession.Since)
	}
	return slices.Contains(newest.Succession.OriginIDs(newest.Origin), copied.OriginID) || slices.Contains(claimed, newest.Origin.ID())
}

func withCopy(ctx context.Context, store storage.Store, name, scratchDir string, use func(*scratch) error) error {
	content, err := newScratch(scratchDir)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	if err := copyFile(ctx, store, name, content); err != nil {
		return err
	}
	return use(content)
}

func putChecked(ctx context.Context, store storage.Store, name string, content *scratch) error {
	if err := store.Put(ctx, name, content, content.size); err != nil {
		return err
	}
	sum := sha256.New()
	if err := copyFile(ctx, store, name, sum); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != content.sum() {
		return backup.BackupDamaged.Errorf("%s does not read back as it was written: the storage is faulty, or another run wrote it just now", name)
	}
	return nil
}

func copyFile(ctx context.Context, store storage.Store, name string, to io.Writer) error {
	file, err := store.Open(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(to, file)
	return err
}
