//go:build cluster

package bucket

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/s3"
)

const rootUser, rootPassword = "admin", `p@ss w/$(o)"r'd:%41+ü`

// server is a real S3 server on loopback.
type server struct {
	name string
	// endpoint leads to the server through a proxy that counts writes.
	endpoint string
	writes   atomic.Int64
	mcConfig string
	client   minio.Core
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func startMinIO(t *testing.T, env ...string) *server {
	t.Helper()
	if _, err := exec.LookPath("minio"); err != nil {
		t.Skip("minio is not on PATH")
	}
	port := freePort(t)
	cmd := exec.CommandContext(t.Context(), "minio", "server", t.TempDir(), "--address", "127.0.0.1:"+port, "--certs-dir", t.TempDir())
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_ROOT_USER=" + rootUser, "MINIO_ROOT_PASSWORD=" + rootPassword}, env...)
	return start(t, "MinIO", cmd, port)
}

func startSeaweedFS(t *testing.T, env ...string) *server {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil {
		t.Skip("SeaweedFS's weed is not on PATH")
	}
	port, config := freePort(t), filepath.Join(t.TempDir(), "s3.json")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		`{"identities":[{"name":"admin","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin","Read","Write","List","Tagging"]}]}`,
		rootUser, rootPassword), 0o600))
	cmd := exec.CommandContext(t.Context(), "weed", "server", "-dir="+t.TempDir(), "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-volume.max=500",
		"-s3", "-s3.iam.readOnly=false", "-s3.config="+config, "-s3.port="+port, "-s3.port.iceberg=0", "-s3.port.grpc="+freePort(t))
	cmd.Env = append(os.Environ(), env...)
	for _, part := range []string{"master", "volume", "filer"} {
		cmd.Args = append(cmd.Args, "-"+part+".port="+freePort(t), "-"+part+".port.grpc="+freePort(t))
	}
	return start(t, "SeaweedFS", cmd, port)
}

func start(t *testing.T, name string, cmd *exec.Cmd, port string) *server {
	t.Helper()
	if _, err := exec.LookPath("mc"); err != nil {
		t.Skip("MinIO's client mc is not on PATH")
	}
	s := &server{name: name, mcConfig: t.TempDir()}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	direct := &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	client, err := s3.NewClient(s3.Config{Endpoint: direct.String(), Credentials: s3.Credentials{AccessKey: rootUser, SecretKey: rootPassword}})
	require.NoError(t, err)
	s.client = minio.Core{Client: client}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := client.ListBuckets(t.Context())
		assert.NoError(c, err)
	}, 2*time.Minute, 200*time.Millisecond)

	proxy := httputil.NewSingleHostReverseProxy(direct)
	counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The IAM API reads with POST too, and a trial leaves nothing behind.
		harmless := r.URL.Path == "/" || strings.Contains(r.URL.Path, "/davit-check-")
		if r.Method != http.MethodGet && r.Method != http.MethodHead && !harmless {
			s.writes.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(counting.Close)
	s.endpoint = counting.URL
	s.mc(t, "alias", "set", "s", direct.String(), rootUser, rootPassword, "--api", "S3v4")
	return s
}

// use points the workers at a bucket, with the administrator's credentials.
func (s *server) use(t *testing.T, name string) {
	t.Helper()
	point(t, s.endpoint, name, rootUser, rootPassword)
}

// tryMC runs the independent client, in which the server is called "s".
func (s *server) tryMC(t *testing.T, args ...string) (string, error) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "mc", append([]string{"--config-dir", s.mcConfig, "--json"}, args...)...).CombinedOutput()
	return string(out), err
}

func (s *server) mc(t *testing.T, args ...string) string {
	t.Helper()
	out, err := s.tryMC(t, args...)
	require.NoError(t, err, out)
	return out
}

func (s *server) has(t *testing.T, name string) bool {
	t.Helper()
	return strings.Contains(s.mc(t, "ls", "s"), `"key":"`+name+`/"`)
}

func (s *server) put(t *testing.T, name, key string) {
	t.Helper()
	_, err := s.client.Client.PutObject(t.Context(), name, key, strings.NewReader("data"), 4, minio.PutObjectOptions{SendContentMd5: true})
	require.NoError(t, err)
}

// addUser gives MinIO a user who may take these actions on one bucket.
func (s *server) addUser(t *testing.T, user, password, name string, actions ...string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "policy.json")
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil,
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["%s"],"Resource":["arn:aws:s3:::%s","arn:aws:s3:::%[2]s/*"]}]}`,
		strings.Join(actions, `","`), name), 0o600))
	s.mc(t, "admin", "user", "add", "s", user, password)
	s.mc(t, "admin", "policy", "create", "s", user, file)
	s.mc(t, "admin", "policy", "attach", "s", user, "--user", user)
}
