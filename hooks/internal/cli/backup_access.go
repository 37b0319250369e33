package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// backupAccess holds the flags that lead to a storage and its key.
type backupAccess struct {
	keyFiles  []string
	secretDir string
	cloud     backup.Location
}

var backupSchemes = map[string]backup.Backend{"s3": backup.AWS, "azure": backup.Azure, "gs": backup.GCP}

func (a *backupAccess) addFlags(command *cobra.Command) {
	flags := command.PersistentFlags()
	flags.StringArrayVar(&a.keyFiles, "key-file", nil, "a `file` with a key; repeat it for older keys. By default the keys in --secret-dir")
	flags.StringVar(&a.secretDir, "secret-dir", "", "a `folder` with the entries of the export's Secret")
	flags.StringVar(&a.cloud.Endpoint, "endpoint", "", "the server's `URL`, if it is not the cloud's own")
	flags.StringVar(&a.cloud.Region, "region", "", "the S3 region")
	flags.StringVar(&a.cloud.AzureCloud, "azure-cloud", "", "AzurePublic, AzureChina or AzureUSGovernment")
	flags.StringVar(&a.cloud.CAFile, "ca-file", "", "a PEM `file` with authorities to trust")
	flags.BoolVar(&a.cloud.WorkloadIdentity, "workload-identity", false, "sign in with the environment's cloud identity")
}

func (a *backupAccess) key() (archive.Key, error) {
	if len(a.keyFiles) == 0 {
		return a.keyOfSecret()
	}
	var keys []archive.Key
	for _, name := range a.keyFiles {
		file, err := os.ReadFile(name)
		if err != nil {
			return archive.Key{}, fmt.Errorf("reading the key: %w", err)
		}
		key, err := archive.ParseKey(file)
		if err != nil {
			return archive.Key{}, fmt.Errorf("%s: %w", name, err)
		}
		keys = append(keys, key)
	}
	return keys[0].WithOlder(keys[1:]...), nil
}

func (a *backupAccess) keyOfSecret() (archive.Key, error) {
	if a.secretDir == "" {
		return archive.Key{}, errors.New("give --key-file: the file that holds the Secret's entry backup.key")
	}
	secret, err := storage.ReadSecret(a.secretDir)
	if err != nil {
		return archive.Key{}, err
	}
	if _, ok := secret[backup.KeyEntry]; !ok {
		return archive.Key{}, fmt.Errorf("%s has no file %s: add it, or give --key-file", a.secretDir, backup.KeyEntry)
	}
	return archive.KeyOf(secret)
}

// openFolder takes all of a location as a folder.
func (a *backupAccess) openFolder(ctx context.Context, location string) (storage.Store, error) {
	scheme, rest, remote := strings.Cut(location, "://")
	if !remote {
		return storage.Directory(location), nil
	}
	at := a.cloud
	at.Bucket, at.Prefix, _ = strings.Cut(rest, "/")
	if at.Backend = backupSchemes[scheme]; at.Backend == "" || at.Bucket == "" {
		return nil, fmt.Errorf("%s is not a path, s3://BUCKET/PATH, azure://CONTAINER/PATH or gs://BUCKET/PATH", location)
	}
	var secret storage.Secret
	if a.secretDir != "" {
		var err error
		if secret, err = storage.ReadSecret(a.secretDir); err != nil {
			return nil, err
		}
	}
	return storage.Open(ctx, at, secret)
}

// isFolder can only go by the name in a bucket.
func isFolder(location string) bool {
	if _, rest, remote := strings.Cut(location, "://"); remote {
		return !strings.Contains(rest, "/") || !slices.Contains([]string{".yaml", ".yml", ".enc", ".json"}, path.Ext(rest))
	}
	info, err := os.Stat(location)
	return err == nil && info.IsDir()
}

func (a *backupAccess) openFile(ctx context.Context, location string) (storage.Store, string, error) {
	if isFolder(location) {
		return nil, "", fmt.Errorf("%s is a folder; name one of the backups that `davit backup list` shows in it", location)
	}
	// Both passes must read the same bytes, and a pipe gives them only once.
	if info, err := os.Stat(location); location == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, "", errors.New("a backup is read twice, so it cannot come from a pipe; save it to a file first")
	}
	folder, name := filepath.Split(location)
	if folder == "" {
		folder = "."
	}
	store, err := a.openFolder(ctx, folder)
	return store, strings.TrimSuffix(name, archive.ManifestSuffix), err
}

// openAll returns the one backup that a location names, or all that its folder holds.
func (a *backupAccess) openAll(ctx context.Context, location string) (storage.Store, []string, error) {
	if !isFolder(location) {
		store, name, err := a.openFile(ctx, location)
		return store, []string{name}, err
	}
	store, err := a.openFolder(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	entries, err := archive.List(ctx, store)
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("there is no backup in %s", store)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return store, names, err
}
