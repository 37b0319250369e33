// Package storage keeps files in a directory, an S3 bucket, an Azure container
// or a Google Cloud Storage bucket. It knows nothing of what the files hold.
package storage

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// ErrNoBucket says that the bucket, container or directory does not exist.
var ErrNoBucket = errors.New("it does not exist")

// File is one stored file.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
}

// Store is a flat set of files. Its errors carry a task.Failure where one fits.
type Store interface {
	// Create makes the missing bucket, private.
	Create(ctx context.Context) error
	// List returns the files whose names begin with prefix, or ErrNoBucket.
	List(ctx context.Context, prefix string) ([]File, error)
	// Open reads a file. A missing one gives fs.ErrNotExist.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Put writes a file whole, or leaves the one of that name as it was.
	Put(ctx context.Context, name string, content io.ReaderAt, size int64) error
	// Delete removes a file. A missing one is no error.
	Delete(ctx context.Context, name string) error
	// Versioned tells whether the store would keep a file's content after Delete. In doubt it says no.
	Versioned(ctx context.Context, name string) bool
	// String is the store's address, as `davit backup` takes it.
	String() string
}

// Open returns the store at a location. It makes no request.
func Open(ctx context.Context, at backup.Location, secret Secret) (Store, error) {
	if at.Prefix = strings.Trim(at.Prefix, "/"); at.Prefix != "" {
		at.Prefix += "/"
	}
	switch at.Backend {
	case backup.Local:
		return Directory(filepath.Join(at.Directory, at.Prefix)), nil
	case backup.AWS:
		return openS3(at, secret)
	case backup.Azure:
		return openAzure(at, secret)
	case backup.GCP:
		return openGCS(ctx, at, secret)
	}
	return nil, task.InvalidInput.Errorf("storage.backend is %q; use local, aws, azure or gcp", at.Backend)
}
