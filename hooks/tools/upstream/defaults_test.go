package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/upstream"
)

func serveRelease(w http.ResponseWriter, r *http.Request) {
	if !strings.Contains(r.URL.Path, "/v9.0.0/") {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	for _, crd := range append(upstream.ArgoCD.CRDs, upstream.Rollouts.CRDs...) {
		if path.Base(r.URL.Path) == crd.File {
			fmt.Fprint(w, strings.ReplaceAll(crdtest.CRD(crd.Kind), "example.com", "argoproj.io"))
			return
		}
	}
	fmt.Fprint(w, "        image: registry.example.com/redis:9.1-alpine\n")
}

func TestDefaultsMoveTogetherOrNotAtAll(t *testing.T) {
	mirror, root := httptest.NewServer(http.HandlerFunc(serveRelease)), t.TempDir()
	defer mirror.Close()
	read := func(root, file string) string {
		text, err := os.ReadFile(filepath.Join(root, file))
		require.NoError(t, err)
		return string(text)
	}
	for _, file := range append([]string{imagesFile, checksumsFile}, mentions...) {
		require.NoError(t, os.MkdirAll(filepath.Join(root, path.Dir(file)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, file), []byte(read("../../..", file)), 0o600))
	}
	images, checksums := read(root, imagesFile), read(root, checksumsFile)
	releases := []release{{upstream.ArgoCD, "v9.0.0", mirror.URL}, {upstream.Rollouts, "v8.0.0", mirror.URL}}
	require.ErrorContains(t, moveDefaults(t.Context(), root, releases), "answers 404")
	assert.Equal(t, images, read(root, imagesFile))

	releases[1].tag = "v9.0.0"
	require.NoError(t, moveDefaults(t.Context(), root, releases))
	assert.Equal(t, images+`argocd quay.io/argoproj/argocd:v9.0.0
redis registry.example.com/redis:9.1-alpine
rollouts quay.io/argoproj/argo-rollouts:v9.0.0
`, read(root, imagesFile))
	assert.Regexp(t, `^([0-9a-f]{64}  argoproj/\S+/v9.0.0/manifests/crds/\S+\n){8}$`, strings.TrimPrefix(read(root, checksumsFile), checksums))
	for _, file := range mentions {
		assert.Contains(t, read(root, file), "v9.0.0", file)
	}
}
