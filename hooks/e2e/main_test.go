//go:build cluster || e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/davit-dev/davit/hooks/internal/server/settings"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/upstream"
)

// prepare readies the cluster for a tier, and returns what undoes that.
var prepare = installAPI

func TestMain(m *testing.M) {
	// No test may download from upstream. This is for the commands and servers that run outside the cluster.
	mirror := upstream.Off
	if dir := os.Getenv("UPSTREAM_CRDS"); dir != "" {
		mirror = httptest.NewServer(http.FileServer(http.Dir(dir))).URL
	}
	if err := os.Setenv(settings.CRDMirrorVariable, mirror); err != nil {
		panic(err)
	}
	undo, err := prepare()
	if err != nil {
		fmt.Fprintln(os.Stderr, "preparing the cluster:", err)
		os.Exit(1)
	}
	code := m.Run()
	undo()
	os.Exit(code)
}

// installAPI applies the CRDs, the admission policies and davit's namespace.
func installAPI() (func(), error) {
	for _, args := range [][]string{
		{"apply", "--server-side", "--force-conflicts", "-f", "../../manifests/crds"},
		{"wait", "--for=condition=Established", "--timeout=120s", "-f", "../../manifests/crds"},
		{"apply", "-k", "../../manifests/deploy", "-l", "app.kubernetes.io/component in (namespace,admission)"},
	} {
		if _, err := kubetest.Try("", args...); err != nil {
			return nil, err
		}
	}
	return func() {}, nil
}
