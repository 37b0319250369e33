package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func untar(t *testing.T, data []byte) map[string]string {
	t.Helper()
	compressed, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(compressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		text, err := io.ReadAll(archive)
		require.NoError(t, err)
		files[header.Name] = string(text) + header.Linkname
	}
}

func TestReleaseNamesItsVersionAndImage(t *testing.T) {
	t.Chdir("../../..")
	r := release{version: "v1.2.3", image: "example.com:5000/davit:v1.2.3", out: t.TempDir()}
	require.NoError(t, r.build(nil))
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(r.out, name))
		require.NoError(t, err)
		return data
	}

	var sums string
	for _, name := range []string{"install.yaml", "davit-1.2.3.tgz", "davit_v1.2.3_manifests.tar.gz"} {
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(read(name)), name)
	}
	assert.Equal(t, sums, string(read("checksums.txt")))
	assert.Equal(t, 2, bytes.Count(read("install.yaml"), []byte(r.image)), "the server's image and the workers'")
	chart := untar(t, read("davit-1.2.3.tgz"))["davit/Chart.yaml"]
	for _, line := range []string{"\nversion: 1.2.3\n", "\nappVersion: \"v1.2.3\"\n", "davit.dev/image: " + r.image + "\n"} {
		assert.Contains(t, chart, line)
	}
	assert.Contains(t, untar(t, read("davit_v1.2.3_manifests.tar.gz")), "manifests/metacontroller/tuned/kustomization.yaml")
}

func TestReleaseRefusesAnImageWithNoTag(t *testing.T) {
	r := release{version: "v1.2.3", image: "example.com:5000/davit", out: t.TempDir()}
	assert.ErrorContains(t, r.build(nil), "needs a tag or a digest")
}

func TestChartVersionIsSemVer(t *testing.T) {
	for release, want := range map[string]string{"v1.2.3-4-gabc": "1.2.3-4-gabc", "0123456": "0.0.0-g0123456", "v1.2": "0.0.0-gv1-2"} {
		assert.Equal(t, want, chartVersion(release))
	}
}

func TestArchivesKeepLinksAndModes(t *testing.T) {
	program := entry{name: "davit", mode: 0o755, data: []byte("program")}
	var data bytes.Buffer
	require.NoError(t, writeTar(&data, []entry{program, {name: "kubectl-davit", link: "davit"}}))
	assert.Equal(t, map[string]string{"davit": "program", "kubectl-davit": "davit"}, untar(t, data.Bytes()))

	data.Reset()
	require.NoError(t, writeZip(&data, []entry{program}))
	archive, err := zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
	require.NoError(t, err)
	assert.Equal(t, program.mode, archive.File[0].Mode())
}
