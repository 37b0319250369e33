package archive

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const settingsYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: argocd-cm\n"

func testKey(t testing.TB, text string) Key {
	t.Helper()
	key, err := ParseKey([]byte(text))
	require.NoError(t, err)
	return key
}

func testDraft(t testing.TB, key Key) *Draft {
	t.Helper()
	draft, err := NewDraft(t.TempDir(), key, Origin{"argocd", "uid", "nightly"}, time.Now())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, draft.Close()) })
	require.NoError(t, draft.Add(argocd.ConfigMap.New("", "argocd-cm"), false))
	require.NoError(t, draft.Add(argocd.Secret.New("", "argocd-notifications-secret"), true))
	return draft
}

func encrypt(t testing.TB, key Key, plain []byte) []byte {
	t.Helper()
	var file bytes.Buffer
	cipher, err := newEncrypter(&file, key, []byte("8 bytes."))
	require.NoError(t, err)
	require.NoError(t, cipher.write(plain))
	require.NoError(t, cipher.close())
	return file.Bytes()
}

func read(store storage.Store, name string, key Key) (names []string, err error) {
	source, err := Open(context.Background(), store, name, key)
	if err == nil {
		err = source.Read(context.Background(), func(document Document) error {
			names = append(names, document.String())
			return nil
		})
	}
	return names, err
}

func readBytes(t testing.TB, file []byte, key Key) ([]string, error) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, ImportName), file, 0o600))
	return read(storage.Directory(dir), ImportName, key)
}

func assertFailure(t testing.TB, want task.Failure, err error, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	assert.Equal(t, want.Reason, task.FailureOf(err).Reason, err)
}

func TestOpenSSLReadsAndWritesTheSame(t *testing.T) {
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Skip("openssl is not on PATH")
	}
	openssl := func(keyFile string, input []byte, flags ...string) []byte {
		path := filepath.Join(t.TempDir(), "backup.key")
		require.NoError(t, os.WriteFile(path, []byte(keyFile), 0o600))
		cmd := exec.CommandContext(t.Context(), "openssl", append([]string{"enc", "-aes-256-cbc", "-pbkdf2", "-pass", "file:" + path}, flags...)...)
		cmd.Stdin = bytes.NewReader(input)
		output, err := cmd.Output()
		require.NoError(t, err)
		return output
	}
	sizes := []int{0, 15, 16, chunkSize - 17, chunkSize - 1, chunkSize, 2*chunkSize - 17, 3*chunkSize + 1}
	for i, keyFile := range []string{"key", "key\n", "key\r\n", " key ", "key\nmore", "key\x00more", "\xff\xfekey", strings.Repeat("k", 1024)} {
		key, plain := testKey(t, keyFile), bytes.Repeat([]byte{1}, sizes[i])
		assert.True(t, bytes.Equal(plain, openssl(keyFile, encrypt(t, key, plain), "-d")), "openssl reads %q", keyFile)
		decrypter, err := newDecrypter(bytes.NewReader(openssl(keyFile, plain)), key)
		require.NoError(t, err)
		got, err := io.ReadAll(decrypter)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(plain, got), "openssl writes %q", keyFile)
	}
}

func TestEmptyKeyIsRefused(t *testing.T) {
	for _, file := range []string{"", "\nkey", "\x00key"} {
		_, err := ParseKey([]byte(file))
		assertFailure(t, task.InvalidInput, err, "first line is empty")
	}
}

// Every release must open this backup. Never write it anew.
func TestFormat1Opens(t *testing.T) {
	store := storage.Directory("testdata/format1")
	keyFile, err := os.ReadFile("testdata/format1/backup.key")
	require.NoError(t, err)
	entries, err := List(t.Context(), store)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	source, err := Open(t.Context(), store, entries[0].Name, testKey(t, string(keyFile)))
	require.NoError(t, err)
	assert.Equal(t, source.Manifest.Origin.ID(), entries[0].OriginID)
	var names []string
	require.NoError(t, source.Read(t.Context(), func(document Document) error {
		names = append(names, document.String())
		return nil
	}))
	assert.Equal(t, []string{
		"ConfigMap argocd-cm", "ConfigMap argocd-rbac-cm", "ConfigMap argocd-ssh-known-hosts-cm", "ConfigMap argocd-tls-certs-cm",
		"Secret argocd-secret", "Secret repo", "AppProject shop", "Application cart", "ApplicationSet regions",
		"ConfigMap argocd-cmd-params-cm", "Secret sso",
	}, names)
}

func TestEveryChangeIsFound(t *testing.T) {
	key, store := testKey(t, "key"), storage.Directory(t.TempDir())
	draft := testDraft(t, key)
	require.NoError(t, draft.Publish(t.Context(), store))
	name := draft.Manifest.Name
	names, err := read(store, name, key)
	require.NoError(t, err)
	require.Equal(t, []string{"ConfigMap argocd-cm", "Secret argocd-notifications-secret"}, names)

	_, err = read(store, name, testKey(t, "other"))
	assertFailure(t, backup.WrongKey, err, "wrong key")

	for _, file := range []string{name, name + ManifestSuffix} {
		path := filepath.Join(string(store), file)
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		for at := range len(whole) - 1 {
			flipped := bytes.Clone(whole)
			flipped[at] ^= 0x40
			for _, damaged := range [][]byte{flipped, whole[:at]} {
				require.NoError(t, os.WriteFile(path, damaged, 0o600))
				names, err := read(store, name, key)
				assertFailure(t, backup.BackupDamaged, err, "damaged")
				require.Empty(t, names)
			}
		}
		require.NoError(t, os.WriteFile(path, whole, 0o600))
	}
}

func TestManifestOfALaterRelease(t *testing.T) {
	key := testKey(t, "key")
	unsigned := fmt.Sprintf(`{"format":1,"later":[1],"keyFingerprint":%q,"hmac":""}`, key.Fingerprint())
	signed := strings.Replace(unsigned, `"hmac":""`, fmt.Sprintf("\r\n \"hmac\": \"%x\"", mac(key.signing, []byte(unsigned))), 1)
	manifest, err := parseManifest([]byte(signed), "b")
	require.NoError(t, err)
	require.NoError(t, manifest.Check(key), "a new field, and other white space")

	_, err = parseManifest([]byte(`{"format":2,"counts":"otherwise"}`), "b")
	assertFailure(t, task.Unsupported, err, "use a newer davit")
}

func TestWrongKeyWithoutManifestNeverPasses(t *testing.T) {
	file := encrypt(t, testKey(t, "key"), []byte(settingsYAML))
	paddingPassed := 0
	for i := 0; paddingPassed < 2; i++ {
		wrong := Key{passphrase: fmt.Sprint(i)}
		decrypter, err := newDecrypter(bytes.NewReader(file), wrong)
		require.NoError(t, err)
		if _, err := io.ReadAll(decrypter); err == nil || i == 0 {
			paddingPassed++
			_, err = readBytes(t, file, wrong)
			assertFailure(t, backup.WrongKey, err, "Either the key is wrong or the file is damaged")
		}
	}
}

func TestReaderRefusesWithoutQuoting(t *testing.T) {
	key := testKey(t, "key")
	laughs := "a0: &a0 [canary, canary]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for want, plain := range map[string]string{
		"1 is missing":          "---\n",
		"2 is not YAML":         settingsYAML + "---\n{canary: [}\n",
		"1 is not YAML":         laughs,
		"not a Kubernetes":      "canary",
		"of a kind":             "{apiVersion: v1, kind: Pod, metadata: {name: canary}}",
		"no valid name":         "{apiVersion: v1, kind: Secret, metadata: {name: ../canary}}",
		"names a namespace":     "{apiVersion: v1, kind: Secret, metadata: {name: canary, namespace: kube-system}}",
		"2 repeats":             settingsYAML + "---\n" + settingsYAML,
		"limit of 4 MiB":        strings.Repeat("canary", maxDocumentSize/5),
		"larger than the limit": strings.Repeat("# canary\n", maxDocumentSize/8),
	} {
		_, err := readBytes(t, encrypt(t, key, []byte(plain)), key)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "canary")
	}
}

func TestReaderKeepsTheOrderAcrossBatches(t *testing.T) {
	key := testKey(t, "key")
	var plain string
	var want []string
	for i := range 2*batchDocuments + 3 {
		plain += fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s%d}}\n---\n", i)
		want = append(want, argocd.Ref{Kind: argocd.Secret, Name: fmt.Sprint("s", i)}.String())
	}
	names, err := readBytes(t, encrypt(t, key, []byte(plain)), key)
	require.NoError(t, err)
	assert.Equal(t, want, names)

	names, err = readBytes(t, encrypt(t, key, []byte(plain+"{a: [}\n---\ntext\n---\n"+strings.Repeat("x", maxDocumentSize+1))), key)
	require.ErrorContains(t, err, fmt.Sprintf("document %d is not YAML", len(want)+1), "the first of three faults")
	assert.Equal(t, want, names)
}

func TestWriterKeepsToTheReadersLimits(t *testing.T) {
	draft := testDraft(t, testKey(t, "key"))
	huge := argocd.Application.New("", "huge")
	huge.Object["spec"] = strings.Repeat("x", maxDocumentSize)
	assertFailure(t, backup.BackupTooLarge, draft.Add(huge, false), "Application huge")
	draft.objects = maxObjects
	assertFailure(t, backup.BackupTooLarge, draft.Add(argocd.Application.New("", "one-more"), false), "more objects")
}

// rottingStore loses the end of what it is given.
type rottingStore struct{ storage.Directory }

func (s rottingStore) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	return s.Directory.Put(ctx, name, content, size-16)
}

func TestPublishTakesBackWhatDoesNotReadBack(t *testing.T) {
	dir := t.TempDir()
	err := testDraft(t, testKey(t, "key")).Publish(t.Context(), rottingStore{storage.Directory(dir)})
	assertFailure(t, backup.BackupDamaged, err, "reading the new backup back")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

// FuzzReader tries its input as a file, and as the plain text of one.
func FuzzReader(f *testing.F) {
	key := testKey(f, "key")
	f.Add([]byte(settingsYAML + "---\n#+ {apiVersion: v1, kind: Secret, metadata: {name: a}}\n#+ ---\n"))
	f.Add([]byte("apiVersion: argoproj.io/v1alpha1\r\nkind: Application\r\nmetadata: &m {name: a, namespace: b}\r\nspec: *m\r\n"))
	f.Add(encrypt(f, key, []byte(settingsYAML)))
	f.Add([]byte(magic))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, file := range [][]byte{input, encrypt(t, key, input)} {
			names, err := readBytes(t, file, key)
			if err == nil {
				require.NotEmpty(t, names)
				require.NotContains(t, strings.Join(names, ""), "..")
			} else {
				require.Contains(t, []task.Failure{backup.WrongKey, backup.BackupDamaged, backup.BackupTooLarge}, task.FailureOf(err), err)
			}
		}
	})
}

// FuzzManifest shows that no manifest but the signed one passes, white space aside.
func FuzzManifest(f *testing.F) {
	key := testKey(f, "key")
	signed := Manifest{Format: format, Name: "b", KeyFingerprint: key.fingerprint, Counts: map[string]int32{"Secret": 1}}
	text, err := signed.sign(key)
	require.NoError(f, err)
	f.Add(text)
	f.Add(bytes.Replace(text, []byte("}\n"), []byte(`,"size":1}`), 1))
	f.Fuzz(func(t *testing.T, input []byte) {
		if manifest, err := parseManifest(input, "b"); err == nil && manifest.Check(key) == nil {
			require.JSONEq(t, string(text), string(input))
		}
	})
}
