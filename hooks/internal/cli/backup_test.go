package cli

import (
	"bytes"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
)

const fixtureBackup = "argocd-backup-20261225T083057.024Z-29b414e2-0ae3c517.yaml"

// backupFolder is a copy of the format's fixture, and the flag for its key.
func backupFolder(t *testing.T) (folder, keyFlag string) {
	t.Helper()
	folder = t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../backup/archive/testdata/format1")))
	return folder, "--key-file=" + filepath.Join(folder, "backup.key")
}

func TestBackupDecryptPrintsAllOrNothing(t *testing.T) {
	folder, key := backupFolder(t)
	file := filepath.Join(folder, fixtureBackup)
	out := command(t, "", "backup", "decrypt", key, file)
	assert.Equal(t, outcome{0, out.stdout, ""}, out)
	assert.Contains(t, out.stdout, "kind: Application\n")

	refused := func(want string, args ...string) {
		t.Helper()
		out := command(t, "", append([]string{"backup", "decrypt"}, args...)...)
		assert.Equal(t, outcome{1, "", out.stderr}, out)
		assert.Contains(t, out.stderr, want)
	}
	wrongKey := "--key-file=" + tempFile(t, "another key")
	refused("wrong key", wrongKey, file)
	refused("give --key-file", file)
	refused("is a folder", key, folder)
	refused("there is no backup missing.yaml", key, filepath.Join(folder, "missing.yaml"))
	refused("cannot come from a pipe", key, "-")
	refused("is not a path, s3://", key, "https://example.com/b.yaml")

	alone := filepath.Join(t.TempDir(), "argocd-backup.yaml")
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(alone, content, 0o600))
	assert.Equal(t, outcome{0, out.stdout, "davit: argocd-backup.yaml is unverified: it has no manifest beside it\n"}, command(t, "", "backup", "decrypt", key, alone))
	refused("Either the key is wrong or the file is damaged", wrongKey, alone)

	content[len(content)/2] ^= 1
	require.NoError(t, os.WriteFile(file, content, 0o600))
	refused("is damaged", key, file)
}

func TestBackupVerifyChecksAWholeFolder(t *testing.T) {
	folder, key := backupFolder(t)
	const verified = fixtureBackup + ": verified; ConfigMap 5, Secret 3, AppProject 1, Application 1, ApplicationSet 1\n"
	assert.Equal(t, outcome{0, verified, ""}, command(t, "", "backup", "verify", key, folder))

	require.NoError(t, os.WriteFile(filepath.Join(folder, "argocd-backup.yaml"), []byte("kind: Secret\n"), 0o600))
	out := command(t, "", "backup", "verify", "--secret-dir", folder, folder)
	assert.Equal(t, outcome{1, verified, out.stderr}, out)
	assert.Contains(t, out.stderr, "1 of 2 backups failed")

	out = command(t, "", "backup", "verify", key, folder, "-o", "json")
	assert.Equal(t, 1, out.code)
	assert.JSONEq(t, `["verified", "failed"]`, out.get("backups.#.result").Raw)
	assert.EqualValues(t, 5, out.get("backups.0.counts.ConfigMap").Int())

	assert.Contains(t, command(t, "", "backup", "verify", key, t.TempDir()).stderr, "there is no backup in")
}

func TestBackupListReadsABucket(t *testing.T) {
	folder, _ := backupFolder(t)
	bucket := s3mem.New()
	require.NoError(t, bucket.CreateBucket("backups"))
	for _, name := range []string{fixtureBackup, fixtureBackup + ".manifest.json"} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		_, err = bucket.PutObject("backups", "production/"+name, map[string]string{"Last-Modified": "Mon, 02 Jan 2006 15:04:05 GMT"}, bytes.NewReader(content), int64(len(content)), nil)
		require.NoError(t, err)
	}
	server := httptest.NewServer(gofakes3.New(bucket).Server())
	t.Cleanup(server.Close)
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")

	out := command(t, "", "backup", "list", "s3://backups/production", "--endpoint", server.URL, "--key-file", tempFile(t, "another key"))
	require.Zero(t, out.code, out.stderr)
	assert.Regexp(t, `\n`+fixtureBackup+` +\S+Z +2.5 KiB +1 +argocd/nightly \(29b414e2\) +a4feec748838fa7f +wrong key`, out.stdout)
}

func TestBackupListAsJSON(t *testing.T) {
	folder, _ := backupFolder(t)
	listed := command(t, "", "backup", "list", folder, "-o", "json").get("backups.0")
	assert.Equal(t, fixtureBackup, listed.Get("name").Str)
	assert.Equal(t, "nightly", listed.Get("origin.export").Str)
	assert.EqualValues(t, 1, listed.Get("counts.Application").Int())
	assert.JSONEq(t, `{"backups": []}`, command(t, "", "backup", "list", t.TempDir(), "-o", "json").stdout)
}

func TestBackupProgressNamesBothPasses(t *testing.T) {
	var terminal strings.Builder
	progress := readProgress{terminal: &terminal, name: "b", size: 200}
	for _, read := range []int64{100, 200, 50} {
		progress.shown = time.Time{}
		progress.show(read)
	}
	progress.clear()
	assert.Equal(t, []string{"", "checking b 50%", "checking b 100%", "parsing b 25%", ""}, strings.Split(terminal.String(), "\r\x1b[K"))
}

func TestBackupVerifyKnowsAnOldBackup(t *testing.T) {
	folder := t.TempDir()
	key, err := archive.ParseKey([]byte("key"))
	require.NoError(t, err)
	store := func(age time.Duration, unsaved ...string) {
		draft, err := archive.NewDraft(folder, key, archive.Origin{}, time.Now().Add(-age))
		require.NoError(t, err)
		draft.Manifest.Unsaved = unsaved
		require.NoError(t, draft.Add(argocd.ConfigMap.New("", "argocd-cm"), false))
		require.NoError(t, errors.Join(draft.Publish(t.Context(), storage.Directory(folder)), draft.Close()))
	}
	verify := func(maxAge string) string {
		out := command(t, "", "backup", "verify", "--key-file="+tempFile(t, "key"), "--max-age="+maxAge, folder)
		assert.Equal(t, out.stderr == "", out.code == 0)
		return out.stderr
	}
	store(72*time.Hour, "team-*")
	assert.Contains(t, verify(""), "is incomplete: it lacks the Applications of team-*")
	store(30 * time.Hour)
	store(-time.Hour)
	assert.Empty(t, verify("2d"))
	assert.Contains(t, verify("26h"), "which is more than 26h0m0s ago")
	assert.Contains(t, verify("1w"), "--max-age 1w is no time")
}
