//go:build cluster || e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// chartRepository serves charts of the name shop.
type chartRepository struct {
	t        *testing.T
	dir, url string
}

func newChartRepository(t *testing.T, host string) chartRepository {
	t.Helper()
	dir := t.TempDir()
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(dir)))
	require.NoError(t, server.Listener.Close())
	var err error
	server.Listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(host, "0"))
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Close)
	return chartRepository{t, dir, server.URL}
}

// publish returns the path of the chart's archive.
func (c chartRepository) publish(version string, files map[string]string) string {
	c.t.Helper()
	source := c.t.TempDir()
	files["Chart.yaml"] = fmt.Sprintf("{apiVersion: v2, name: shop, version: %s}", version)
	for name, text := range files {
		require.NoError(c.t, os.MkdirAll(filepath.Dir(filepath.Join(source, name)), 0o700))
		require.NoError(c.t, os.WriteFile(filepath.Join(source, name), []byte(strings.ReplaceAll(text, "\t", " ")), 0o600))
	}
	helmCommand(c.t, "package", source, "-d", c.dir)
	helmCommand(c.t, "repo", "index", c.dir)
	return filepath.Join(c.dir, "shop-"+version+".tgz")
}

func helmCommand(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "helm", args...).CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// helmHistory returns the status of each revision, as the helm command shows them.
func helmHistory(t *testing.T, name string) string {
	t.Helper()
	var statuses []string
	for _, status := range gjson.Get(helmCommand(t, "history", "-n", name, name, "-o", "json"), "#.status").Array() {
		statuses = append(statuses, status.Str)
	}
	return strings.Join(statuses, " ")
}
