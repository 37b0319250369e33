package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"maps"

	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Backup is a stored backup and the key to it.
type Backup struct {
	Name string
	// Manifest is proven by the key. It is nil for a backup that has none, such
	// as argocd-operator's, which therefore cannot be verified.
	Manifest *Manifest
	// Progress, if set, is told how much of the file the current pass has read.
	Progress func(bytes int64)
	// SHA256 is that of the encrypted file, as the last pass read it.
	SHA256 string

	store storage.Store
	key   Key
}

// Open finds a backup's manifest and checks it against the key.
func Open(ctx context.Context, store storage.Store, name string, key Key) (*Backup, error) {
	manifest, err := findManifest(ctx, store, name)
	if err != nil {
		return nil, notFound(err, store, name)
	}
	b := &Backup{Name: name, Manifest: manifest, store: store, key: key}
	switch {
	case manifest != nil:
		if err = manifest.Check(key); err == nil {
			b.key, err = manifest.writtenWith(key)
		}
	case len(key.older) > 0:
		err = b.tryKeys(ctx, key.all())
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// tryKeys finds the key of a backup that has no manifest to name it.
func (b *Backup) tryKeys(ctx context.Context, keys []Key) (err error) {
	for _, b.key = range keys {
		if err = b.Read(ctx, func(Document) error { return nil }); task.FailureOf(err).Code != backup.WrongKey.Code {
			break
		}
	}
	return err
}

func notFound(err error, store storage.Store, name string) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, storage.ErrNoBucket) {
		return backup.BackupNotFound.Errorf("there is no backup %s in %s", name, store)
	}
	return err
}

// Read parses the backup and hands each object to visit. The objects are good
// only once Read has returned nil.
func (b *Backup) Read(ctx context.Context, visit func(Document) error) error {
	// A pass of its own keeps bytes that the manifest does not vouch for from the parser.
	if b.Manifest != nil {
		if err := b.Decrypt(ctx, io.Discard); err != nil {
			return err
		}
	}
	counts := map[string]int32{}
	err := b.pass(ctx, func(plain io.Reader) error {
		return readDocuments(plain, func(document Document) error {
			counts[document.Kind.Name]++
			return visit(document)
		})
	})
	if err == nil && b.Manifest != nil && !maps.Equal(counts, b.Manifest.Counts) {
		return backup.BackupDamaged.Errorf("%s is damaged: it holds %v, and its manifest says %v", b.Name, counts, b.Manifest.Counts)
	}
	return err
}

// Decrypt writes the plain text. It finds damage only at the end, so call Read
// first where a part of the text would do harm.
func (b *Backup) Decrypt(ctx context.Context, to io.Writer) error {
	return b.pass(ctx, func(plain io.Reader) error {
		_, err := io.Copy(to, plain)
		return err
	})
}

func (b *Backup) pass(ctx context.Context, consume func(plain io.Reader) error) error {
	file, err := b.store.Open(ctx, b.Name)
	if err != nil {
		return notFound(err, b.store, b.Name)
	}
	defer func() { _ = file.Close() }()
	measured := &meter{from: file, hash: sha256.New(), progress: b.Progress, stopped: ctx.Err}
	plain, err := newDecrypter(measured, b.key)
	if err == nil {
		err = consume(plain)
	}
	b.SHA256 = hex.EncodeToString(measured.hash.Sum(nil))
	_, malformed := errors.AsType[*documentError](err)
	switch {
	case errors.Is(err, errHeader), errors.Is(err, errCut):
		return backup.BackupDamaged.Errorf("%s is damaged: %w", b.Name, err)
	case err != nil && !malformed && !errors.Is(err, errPadding):
		return err
	case err != nil && b.Manifest == nil:
		return backup.WrongKey.Errorf("%s cannot be read: %w. Either the key is wrong or the file is damaged; with no manifest beside it there is no telling which", b.Name, err)
	case err != nil:
		return backup.BackupDamaged.Errorf("%s is damaged: %w", b.Name, err)
	case b.Manifest != nil && b.SHA256 != b.Manifest.SHA256:
		return backup.BackupDamaged.Errorf("%s is damaged: its checksum is not the one in its manifest", b.Name)
	}
	return nil
}

// meter hashes, counts and bounds the encrypted file as it is read.
type meter struct {
	from     io.Reader
	hash     hash.Hash
	size     int64
	progress func(int64)
	stopped  func() error
}

func (m *meter) Read(p []byte) (int, error) {
	if err := m.stopped(); err != nil {
		return 0, err
	}
	n, err := m.from.Read(p)
	if m.size += int64(n); m.size > maxFileSize {
		return 0, errFileSize
	}
	m.hash.Write(p[:n])
	if m.progress != nil {
		m.progress(m.size)
	}
	return n, err
}
