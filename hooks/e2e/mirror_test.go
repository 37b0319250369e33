//go:build e2e

package e2e

import (
	"archive/tar"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/upstream"
)

const (
	mirrorNamespace = "davit-test-mirror"
	// crdMirror serves the folder UPSTREAM_CRDS to davit's Jobs.
	crdMirror = "http://mirror." + mirrorNamespace + ".svc:8080"
)

const mirrorManifests = `---
{apiVersion: v1, kind: Namespace, metadata: {name: ` + mirrorNamespace + `}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: mirror}}
---
{apiVersion: v1, kind: Service, metadata: {name: mirror}, spec: {selector: {app: mirror}, ports: [{port: 8080}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: mirror, labels: {app: mirror}}, spec: {terminationGracePeriodSeconds: 0, serviceAccountName: mirror,
  securityContext: {runAsNonRoot: true, runAsUser: 1000}, volumes: [{name: files, emptyDir: {}}],
  containers: [{name: httpd, image: %q, command: [httpd, -f, -p, "8080", -h, /files], volumeMounts: [{name: files, mountPath: /files}]}]}}`

func inMirror(stdin string, args ...string) error {
	_, err := kubetest.Try(stdin, append([]string{"-n", mirrorNamespace}, args...)...)
	return err
}

func tarOf(dir string) (string, error) {
	var files strings.Builder
	archive := tar.NewWriter(&files)
	err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
	return files.String(), err
}

// startCRDMirror leaves the mirror running, since the deployed server goes on naming it.
func startCRDMirror() error {
	dir := os.Getenv("UPSTREAM_CRDS")
	if dir == "" {
		return errors.New("run `make crd-mirror`, and set UPSTREAM_CRDS to the whole path of bin/crd-mirror")
	}
	files, err := tarOf(dir)
	if err != nil {
		return fmt.Errorf("reading UPSTREAM_CRDS: %w", err)
	}
	if err := inMirror(fmt.Sprintf(mirrorManifests, kubetest.BusyboxImage()), "apply", "-f", "-"); err != nil {
		return err
	}
	if err := inMirror("", "wait", "--for=condition=Ready", "pod/mirror", "--timeout=180s"); err != nil {
		return err
	}
	// A runtime may lose the input of an exec, which tar then finds too short.
	for range 5 {
		if err = inMirror(files, "exec", "-i", "mirror", "--", "tar", "-xo", "-C", "/files"); err == nil {
			break
		}
	}
	return err
}

// turnDownloadsOff lasts until the returned function is called, or the test ends.
func turnDownloadsOff(t *testing.T) (turnOn func()) {
	t.Helper()
	turnOn = func() { require.NoError(t, setCRDMirror(crdMirror)) }
	t.Cleanup(turnOn)
	require.NoError(t, setCRDMirror(upstream.Off))
	return turnOn
}

// deleteCRDsOf removes a program's CRDs, which other tests leave behind.
func deleteCRDsOf(t *testing.T, program upstream.Program) {
	t.Helper()
	for _, crd := range program.CRDs {
		kubetest.Kubectl(t, "delete", "crd", crd.Name(), "--ignore-not-found", "--timeout=120s")
	}
}
