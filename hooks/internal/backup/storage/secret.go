package storage

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/credential"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Secret holds the entries of the storage's Secret.
type Secret map[string][]byte

// ReadSecret reads a Secret that is mounted at dir, one file for each entry.
func ReadSecret(dir string) (Secret, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, task.InvalidInput.Errorf("reading the Secret's entries: %w", err)
	}
	secret := Secret{}
	for _, entry := range entries {
		if !isEntry(entry.Name()) {
			continue
		}
		value, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // The kubelet is just removing it.
		}
		if err != nil {
			return nil, task.InvalidInput.Errorf("reading the Secret's entries: %w", err)
		}
		secret[entry.Name()] = value
	}
	return secret, nil
}

// The entries that a Bucket writes with an application's keys.
const (
	bucketAccessKey = "AWS_ACCESS_KEY_ID"
	bucketSecretKey = "AWS_SECRET_ACCESS_KEY" //nolint:gosec // the entry's name, not its value
	bucketEndpoint  = "AWS_ENDPOINT_URL"
	bucketRegion    = "AWS_REGION"
	bucketName      = "BUCKET_NAME"
)

var bucketEntries = []string{bucketAccessKey, bucketSecretKey, bucketEndpoint, bucketRegion, bucketName}

// OfBucket tells whether the Secret has the form that a Bucket writes.
func (s Secret) OfBucket() bool { return s[bucketName] != nil && s[bucketAccessKey] != nil }

// Keys returns the entries that are keys of backups.
func (s Secret) Keys() Secret {
	keys := maps.Clone(s)
	maps.DeleteFunc(keys, func(entry string, _ []byte) bool { return !strings.HasPrefix(entry+".", backup.OlderKeyPrefix) })
	return keys
}

func isEntry(name string) bool {
	area, _, dotted := strings.Cut(name, ".")
	return slices.Contains(bucketEntries, name) || dotted && (area == "backup" || area == "aws" || area == "azure" || area == "gcp")
}

// text drops the line end that `echo` and editors leave in a Secret.
func (s Secret) text(entry string) string {
	return strings.TrimSpace(credential.Clean(string(s[entry])))
}

// bucket returns the bucket that the spec names, or else the Secret.
func (s Secret) bucket(named, entry string) (string, error) {
	if named == "" {
		named = s.text(entry)
	}
	if named == "" {
		return "", task.InvalidInput.Errorf("no bucket is named: set storage.bucket, or %s in the Secret", entry)
	}
	return named, nil
}
