package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const (
	partialPrefix = ".davit-partial-"
	// abandonedAfter is far longer than a living writer goes without a write.
	abandonedAfter = time.Hour
)

// Directory is a store on a file system.
type Directory string

func (d Directory) String() string { return string(d) }

func (d Directory) path(name string) string { return filepath.Join(string(d), name) }

// Create implements Store.
func (d Directory) Create(context.Context) error {
	return DiskError(os.MkdirAll(string(d), 0o770))
}

// List implements Store.
func (d Directory) List(_ context.Context, prefix string) ([]File, error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing %s: %w", d, ErrNoBucket)
	}
	if err != nil {
		return nil, DiskError(err)
	}
	var files []File
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		info, err := os.Stat(d.path(entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another run has just pruned it.
		}
		if err != nil {
			return nil, DiskError(err)
		}
		if info.Mode().IsRegular() {
			files = append(files, File{entry.Name(), info.Size(), info.ModTime()})
		}
	}
	return files, nil
}

// Open implements Store.
func (d Directory) Open(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := os.Open(d.path(name))
	if err != nil {
		return nil, DiskError(err)
	}
	return file, nil
}

// Put implements Store. The file gets its name only once it is on the disk.
func (d Directory) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	d.removeAbandoned(ctx)
	file, err := os.CreateTemp(string(d), partialPrefix+"*")
	if err != nil {
		return DiskError(err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	// Some network file systems have no modes; the content is encrypted anyway.
	_ = file.Chmod(0o640)
	_, err = io.Copy(file, io.NewSectionReader(content, 0, size))
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), d.path(name))
	}
	if err != nil {
		return DiskError(err)
	}
	// Makes the new name outlast a power cut, where directories can be synced.
	if dir, err := os.Open(string(d)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

// removeAbandoned frees what killed runs left half written. Failing to do so
// must not stop a backup.
func (d Directory) removeAbandoned(ctx context.Context) {
	files, _ := d.List(ctx, partialPrefix)
	for _, file := range files {
		if time.Since(file.Modified) > abandonedAfter {
			_ = d.Delete(ctx, file.Name)
		}
	}
}

// Delete implements Store.
func (d Directory) Delete(_ context.Context, name string) error {
	if err := os.Remove(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return DiskError(err)
	}
	return nil
}

// Versioned implements Store.
func (Directory) Versioned(context.Context, string) bool { return false }

// DiskError gives an error of the file system its failure.
func DiskError(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return backup.StorageFull.Errorf("%w", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return task.AccessDenied.Errorf("%w; check the volume's owner and mode against pod.securityContext", err)
	}
	return err
}
