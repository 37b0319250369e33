package storage

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/storagetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

var testSecret = Secret{
	"aws.bucket.name": []byte("backups\n"), "aws.bucket.region": []byte("eu-central-2"),
	"aws.access.key.id": []byte("id\n"), "aws.secret.access.key": []byte("secret\n"),
	"azure.container.name": []byte("backups"), "azure.storage.account": []byte(storagetest.AzureAccount), "azure.storage.key": []byte(storagetest.AzureKey),
	"gcp.bucket.name": []byte("backups"), "gcp.project.id": []byte("shop"),
}

func open(t *testing.T, at backup.Location) Store {
	t.Helper()
	store, err := Open(t.Context(), at, testSecret)
	require.NoError(t, err)
	return store
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStores(t *testing.T) {
	for backend, endpoint := range map[backup.Backend]func(*testing.T) string{
		backup.Local: func(*testing.T) string { return "" },
		backup.AWS:   func(t *testing.T) string { return serve(t, gofakes3.New(s3mem.New()).Server().ServeHTTP) },
		backup.Azure: func(t *testing.T) string { return storagetest.Azurite(t, "127.0.0.1") },
		backup.GCP:   func(t *testing.T) string { return storagetest.FakeGCS(t, "127.0.0.1") },
	} {
		t.Run(string(backend), func(t *testing.T) {
			ctx := t.Context()
			at := backup.Location{Backend: backend, Directory: t.TempDir(), Endpoint: endpoint(t), Prefix: "/clusters/a"}
			store := open(t, at)
			_, err := store.List(ctx, "")
			require.ErrorIs(t, err, ErrNoBucket)
			require.NoError(t, store.Create(ctx))

			put := func(store Store, name, content string) {
				require.NoError(t, store.Put(ctx, name, strings.NewReader(content), int64(len(content))))
			}
			put(store, "b-1", "first")
			put(store, "b-1", "replaced")
			put(store, "other", "x")
			for _, at.Prefix = range []string{"clusters/ab", "clusters/a/b-folder"} {
				neighbour := open(t, at)
				if backend == backup.Local {
					require.NoError(t, neighbour.Create(ctx))
				}
				put(neighbour, "b-2", "x")
			}
			files, err := store.List(ctx, "b")
			require.NoError(t, err)
			require.Len(t, files, 1)
			assert.Equal(t, File{"b-1", 8, files[0].Modified}, files[0])
			assert.WithinDuration(t, time.Now(), files[0].Modified, time.Hour)

			file, err := store.Open(ctx, "b-1")
			require.NoError(t, err)
			content, err := io.ReadAll(file)
			require.NoError(t, errors.Join(err, file.Close()))
			assert.Equal(t, "replaced", string(content))

			require.NoError(t, store.Delete(ctx, "b-1"))
			require.NoError(t, store.Delete(ctx, "b-1"))
			_, err = store.Open(ctx, "b-1")
			require.ErrorIs(t, err, fs.ErrNotExist)
		})
	}
}

func TestAnswersBecomeFailures(t *testing.T) {
	for _, backend := range []backup.Backend{backup.AWS, backup.Azure, backup.GCP} {
		for status, want := range map[int]task.Failure{401: task.InvalidCredentials, 403: task.AccessDenied, 503: task.Unreachable} {
			t.Run(fmt.Sprint(backend, status), func(t *testing.T) {
				t.Parallel()
				endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
				_, err := open(t, backup.Location{Backend: backend, Endpoint: endpoint}).List(t.Context(), "")
				assert.Equal(t, want, task.FailureOf(err), err)
			})
		}
	}
}

func TestBrokenDownloadIsNotAShortFile(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
		fmt.Fprint(w, "half")
	})
	for _, backend := range []backup.Backend{backup.AWS, backup.Azure, backup.GCP} {
		file, err := open(t, backup.Location{Backend: backend, Endpoint: endpoint}).Open(t.Context(), "b")
		require.NoError(t, err)
		_, err = io.ReadAll(file)
		assert.Equal(t, task.Unreachable, task.FailureOf(err), backend)
		require.NotErrorIs(t, err, io.ErrUnexpectedEOF)
		require.NoError(t, file.Close())
	}
}

func TestGoogleKeyAndPrivateBucket(t *testing.T) {
	var authorization, body string
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		authorization, body = r.Header.Get("Authorization"), string(text)
		fmt.Fprint(w, `{"access_token":"granted"}`)
	})
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keyFile, err := json.Marshal(map[string]string{
		"type": "service_account", "token_uri": endpoint + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	require.NoError(t, err)
	store, err := Open(t.Context(), backup.Location{Backend: backup.GCP, Endpoint: endpoint, Bucket: "backups"},
		Secret{"gcp.key.file": append([]byte("\ufeff"), keyFile...), "gcp.project.id": []byte("shop")})
	require.NoError(t, err)
	require.NoError(t, store.Create(t.Context()))
	assert.Equal(t, "Bearer granted", authorization)
	assert.JSONEq(t, `{"name":"backups","iamConfiguration":{"publicAccessPrevention":"enforced","uniformBucketLevelAccess":{"enabled":true}}}`, body)
}

func TestServerSideEncryption(t *testing.T) {
	var sent http.Header
	endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) { sent = r.Header })
	for spec, want := range map[*v1alpha1.ServerSideEncryption][2]string{
		nil: {}, {Type: "S3"}: {"AES256"}, {Type: "KMS"}: {"aws:kms"}, {Type: "KMS", KMSKeyID: "alias/b"}: {"aws:kms", "alias/b"},
	} {
		store := open(t, backup.Location{Backend: backup.AWS, Endpoint: endpoint, ServerSideEncryption: spec})
		require.NoError(t, store.Put(t.Context(), "b", strings.NewReader("x"), 1))
		assert.Equal(t, want, [2]string{sent.Get("X-Amz-Server-Side-Encryption"), sent.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id")})
	}
}

func TestVersioned(t *testing.T) {
	for _, versioned := range []bool{true, false} {
		endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
			if versioned {
				w.Header().Set("X-Amz-Version-Id", "1")
				w.Header().Set("X-Ms-Version-Id", "1")
			}
			fmt.Fprintf(w, `{"versioning": {"enabled": %t}}`, versioned)
		})
		for _, backend := range []backup.Backend{backup.AWS, backup.Azure, backup.GCP} {
			assert.Equal(t, versioned, open(t, backup.Location{Backend: backend, Endpoint: endpoint}).Versioned(t.Context(), "b"), backend)
		}
	}
}

// Opening a store makes no request.
func TestAzureClouds(t *testing.T) {
	for name, domain := range map[string]string{
		"": "windows.net", "AzurePublic": "windows.net", "AzureChina": "chinacloudapi.cn", "AzureUSGovernment": "usgovcloudapi.net",
	} {
		store := open(t, backup.Location{Backend: backup.Azure, AzureCloud: name})
		assert.Equal(t, "https://davit.blob.core."+domain+"/backups", store.(*azureStore).client.URL())
	}
	_, err := Open(t.Context(), backup.Location{Backend: backup.Azure, AzureCloud: "china"}, testSecret)
	require.ErrorContains(t, err, "use AzurePublic, AzureChina or AzureUSGovernment")
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	require.NoError(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	for _, backend := range []backup.Backend{backup.AWS, backup.Azure, backup.GCP} {
		_, err := open(t, backup.Location{Backend: backend, Endpoint: server.URL}).Open(t.Context(), "b")
		assert.Equal(t, task.UntrustedCertificate, task.FailureOf(err), err)
		_, err = open(t, backup.Location{Backend: backend, Endpoint: server.URL, CAFile: caFile}).Open(t.Context(), "b")
		require.ErrorIs(t, err, fs.ErrNotExist)
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	account := Secret{"azure.storage.account": []byte("a")}
	for want, c := range map[string]struct {
		at     backup.Location
		secret Secret
	}{
		"aws.bucket.name":       {backup.Location{Backend: backup.AWS}, nil},
		"aws.access.key.id":     {backup.Location{Backend: backup.AWS, Bucket: "backups"}, nil},
		"azure.storage.account": {backup.Location{Backend: backup.Azure, Bucket: "backups"}, nil},
		"azure.service.cert":    {backup.Location{Backend: backup.Azure, Bucket: "backups"}, account},
		"gcp.key.file":          {backup.Location{Backend: backup.GCP, Bucket: "backups"}, nil},
		"of a service account":  {backup.Location{Backend: backup.GCP, Bucket: "backups"}, Secret{"gcp.key.file": []byte(`{"type":"external_account"}`)}},
		"storage.backend":       {backup.Location{Backend: "awz"}, nil},
	} {
		_, err := Open(t.Context(), c.at, c.secret)
		require.ErrorContains(t, err, want)
		assert.Equal(t, task.InvalidInput, task.FailureOf(err))
	}
}

type fullDisk struct{}

func (fullDisk) ReadAt([]byte, int64) (int, error) { return 0, syscall.ENOSPC }

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	store := Directory(t.TempDir())
	abandoned, busy := store.path(partialPrefix+"1"), store.path(partialPrefix+"2")
	for _, path := range []string{store.path("b"), abandoned, busy} {
		require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	}
	require.NoError(t, os.Chtimes(abandoned, time.Time{}, time.Now().Add(-2*abandonedAfter)))

	assert.Equal(t, backup.StorageFull, task.FailureOf(store.Put(t.Context(), "b", fullDisk{}, 1)))
	left, err := filepath.Glob(store.path("*"))
	require.NoError(t, err)
	assert.Equal(t, []string{busy, store.path("b")}, left)
	content, err := os.ReadFile(store.path("b"))
	require.NoError(t, err)
	assert.Equal(t, "old", string(content))
}
