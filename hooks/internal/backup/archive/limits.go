package archive

import "github.com/davit-dev/davit/sync/kinds/backup"

// What a reader accepts. The writer keeps to the same limits, so that it never
// makes a backup that cannot be opened.
const (
	maxFileSize     = 2 << 30
	maxObjects      = 250_000
	maxManifestSize = 64 << 10
	// maxDocumentSize leaves room for the largest object that etcd stores by
	// default, 1.5 MiB, once it is indented.
	maxDocumentSize = 4 << 20
)

var (
	errFileSize     = backup.BackupTooLarge.Errorf("the backup is larger than the limit of %d GiB", maxFileSize>>30)
	errObjects      = backup.BackupTooLarge.Errorf("the backup has more objects than the limit of %d", maxObjects)
	errDocumentSize = backup.BackupTooLarge.Errorf("an object is larger than the limit of %d MiB", maxDocumentSize>>20)
)
