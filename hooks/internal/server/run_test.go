package server

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

type running struct {
	address string
	stop    context.CancelFunc
	exit    chan int
}

func run(t *testing.T, env map[string]string, args ...string) running {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	log, stderr := io.Pipe()
	r := running{stop: stop, exit: make(chan int, 1)}
	go func() {
		r.exit <- Main(ctx, append(args, "--listen=127.0.0.1:0"), func(name string) string { return env[name] }, io.Discard, stderr)
		assert.NoError(t, stderr.Close())
	}()
	line, err := bufio.NewReader(log).ReadString('\n')
	require.NoError(t, err)
	go func() { _, _ = io.Copy(io.Discard, log) }()
	r.address = gjson.Get(line, "address").Str
	require.NotEmpty(t, r.address, line)
	return r
}

func call(t *testing.T, client *http.Client, url, token string, body io.Reader) (int, string, error) {
	t.Helper()
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	r, err := http.NewRequestWithContext(t.Context(), method, url, body)
	require.NoError(t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(r)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func TestSettingsReachTheChildren(t *testing.T) {
	server := run(t, map[string]string{"https_proxy": "http://proxy:3128", "ARGO_ROLLOUTS_IMAGE": "env/rollouts:1"}, "--pull-secrets=one,two")
	f := loadFixture(t, "testdata/rolloutmanagers/settled")
	_, text, err := call(t, http.DefaultClient, "http://"+server.address+syncRoute, "", bytes.NewReader(f.request))
	require.NoError(t, err)
	pod := gjson.Get(text, `children.#(kind=="Deployment").spec.template.spec`)
	assert.Equal(t, "env/rollouts:1", pod.Get("containers.0.image").Str)
	assert.Equal(t, "http://proxy:3128", pod.Get(`containers.0.env.#(name=="HTTPS_PROXY").value`).Str)
	assert.JSONEq(t, `["one","two"]`, pod.Get("imagePullSecrets.#.name").Raw)
}

func TestBadSettingsEndTheServerWithTheirName(t *testing.T) {
	dir := t.TempDir()
	issue(t, dir)
	for arg, want := range map[string]string{
		`--worker-resources={"limit":{}}`:                "--worker-resources must have a form",
		`--worker-resources={"limits":{"memroy":"1Gi"}}`: "resources.limits[memroy]",
		"--worker-pull-policy=Sometimes":                 "Always, IfNotPresent or Never",
		"--davit-namespace=A_B":                          "--davit-namespace",
		"--registry-mirror=https://m":                    "--registry-mirror",
		"--crd-mirror=https://me:secret@m":               "--crd-mirror must be off, or",
		"--crd-mirror=false":                             "--crd-mirror must be off, or",
		"--tls-cert-file=" + dir + "/tls.crt":            "set both",
		"--token-file=" + dir + "/none":                  "--token-file",
		"--ca-bundle-file=" + dir + "/tls.key":           "PRIVATE KEY that is no valid certificate",
		"--listen=127.0.0.1:port-that-is-no-port":        "--listen",
		"serve": "takes only flags",
	} {
		var stderr bytes.Buffer
		assert.NotZero(t, Main(t.Context(), []string{arg}, func(string) string { return "" }, io.Discard, &stderr), arg)
		assert.Contains(t, stderr.String(), want)
	}
}

func TestAProxysPasswordIsRefused(t *testing.T) {
	var stderr bytes.Buffer
	getenv := func(name string) string { return map[string]string{"https_proxy": "http://me:hunter2@proxy"}[name] }
	assert.NotZero(t, Main(t.Context(), nil, getenv, io.Discard, &stderr))
	assert.Contains(t, stderr.String(), "--proxy-secret")
	assert.NotContains(t, stderr.String(), "hunter2")
}

func TestShutdownFinishesARequestInFlight(t *testing.T) {
	server := run(t, nil, "--drain=2s")
	body, writer := io.Pipe()
	status := make(chan int)
	go func() {
		code, _, err := call(t, &http.Client{Transport: &http.Transport{}}, "http://"+server.address+syncRoute, "", body)
		assert.NoError(t, err)
		status <- code
	}()
	_, err := io.WriteString(writer, request[:10])
	require.NoError(t, err)

	server.stop()
	sawDraining := false
	require.Eventually(t, func() bool {
		code, _, err := call(t, http.DefaultClient, "http://"+server.address+"/readyz", "", nil)
		sawDraining = sawDraining || code == http.StatusServiceUnavailable
		return err != nil
	}, time.Minute, 20*time.Millisecond, "the listener closes")
	assert.True(t, sawDraining)

	_, err = io.WriteString(writer, request[10:])
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	assert.Equal(t, http.StatusOK, <-status)
	assert.Zero(t, <-server.exit)
}

// replace swaps a file in as the kubelet does, by renaming.
func replace(t *testing.T, path string, text []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(path+".new", text, 0o600))
	require.NoError(t, os.Rename(path+".new", path))
}

// issue writes a new certificate and key, and returns a client that trusts only that one.
func issue(t *testing.T, dir string) *http.Client {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	replace(t, filepath.Join(dir, "tls.crt"), certificate)
	replace(t, filepath.Join(dir, "tls.key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(certificate))
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}}
}

func TestCertificateAndTokenAreReloaded(t *testing.T) {
	dir := t.TempDir()
	first := issue(t, dir)
	replace(t, dir+"/token", []byte("one\n"))
	server := run(t, nil, "--tls-cert-file="+dir+"/tls.crt", "--tls-key-file="+dir+"/tls.key", "--token-file="+dir+"/token")
	status := func(client *http.Client, token string) int {
		code, _, _ := call(t, client, "https://"+server.address+syncRoute, token, strings.NewReader(request))
		return code
	}
	assert.Equal(t, http.StatusOK, status(first, "one"))
	assert.Equal(t, http.StatusUnauthorized, status(first, ""))
	code, _, err := call(t, first, "https://"+server.address+"/healthz", "", nil)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, code, "probes need no token")

	second := issue(t, dir)
	replace(t, dir+"/token", []byte("two"))
	assert.Zero(t, status(first, "two"), "the old certificate is gone")
	assert.Equal(t, http.StatusUnauthorized, status(second, "one"))
	assert.Equal(t, http.StatusOK, status(second, "two"))

	replace(t, dir+"/tls.key", []byte("half written"))
	replace(t, dir+"/token", nil)
	assert.Equal(t, http.StatusOK, status(second, "two"), "damaged files leave the last good ones in use")
	assert.Equal(t, http.StatusUnauthorized, status(second, ""))
}
