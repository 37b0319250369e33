package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"

	"github.com/davit-dev/davit/hooks/internal/storage"
	"github.com/davit-dev/davit/sync/backup"
)

// ImportName is the one file that argocd-operator writes and imports.
const ImportName = namePrefix + ".yaml"

// RefreshImport makes argocd-backup.yaml a copy of the published draft, unless
// it is another origin's. entries is the store's listing. The note says what was
// in the way.
func (d *Draft) RefreshImport(ctx context.Context, store storage.Store, entries []Entry) (note string, err error) {
	for _, entry := range entries {
		switch {
		case entry.Name != ImportName || !entry.HasFile || entry.OriginID == d.Manifest.Origin.ID():
		case entry.OriginID != "":
			return fmt.Sprintf("%s is left alone: it is a copy of %s, from another origin. Delete it to let this export keep it current.",
				ImportName, entry.CopyOf), nil
		default:
			kept, err := keepUpstream(ctx, store, filepath.Dir(d.file.file.Name()))
			if err != nil {
				return "", fmt.Errorf("keeping the %s that davit did not write: %w", ImportName, err)
			}
			note = fmt.Sprintf("The %s that davit did not write is kept as %s.", ImportName, kept)
		}
	}
	return note, putChecked(ctx, store, ImportName, d.file)
}

// keepUpstream names the copy by its content, so that doing it twice is harmless.
func keepUpstream(ctx context.Context, store storage.Store, scratchDir string) (string, error) {
	kept, err := newScratch(scratchDir)
	if err != nil {
		return "", err
	}
	defer func() { _ = kept.Close() }()
	if err := copyFile(ctx, store, ImportName, kept); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s-upstream-%s.yaml", namePrefix, kept.sum()[:16])
	return name, putChecked(ctx, store, name, kept)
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
