//go:build cluster

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/cli"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

func TestBackupMistakesFailAtApply(t *testing.T) {
	namespace := kubetest.Namespace(t)
	apply := func(kind, spec string, flags ...string) error {
		_, err := kubetest.Try(fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: ArgoCD%s, metadata: {name: a}, %s}", kind, spec),
			append([]string{"apply", "-n", namespace, "-f", "-"}, flags...)...)
		return err
	}
	for _, c := range []struct{ kind, spec, want string }{
		{"Export", "", ""},
		{"Export", `spec: {argocd: example, schedule: "", image: "", version: "", storage: {backend: "", secretName: ""}}`, ""},
		{"Export", "spec: {storage: {backend: AzUrE, endpoint: 'http://azurite:10000/account', prefix: /a/b.c/}, retention: {maxAge: 1d12h}}", ""},
		{"Export", "spec: {storage: {backend: awz}}", "must be local, aws (or s3), azure or gcp"},
		{"Export", "spec: {storage: {bucket: backups}}", "need a cloud"},
		{"Export", "spec: {storage: {backend: gcp, claimName: c}}", "needs the backend local"},
		{"Export", "spec: {storage: {backend: s3, endpoint: 'http://minio/backups'}}", "has no path"},
		{"Export", "spec: {storage: {backend: s3, endpoint: 'http://me:secret@minio'}}", "no credentials"},
		{"Export", "spec: {storage: {prefix: a/../b}}", "begins with a dot"},
		{"Export", "spec: {retention: {keepLast: 0}}", "greater than or equal to 1"},
		{"Export", "spec: {retention: {maxAge: 0h}}", "above zero"},
		{"Export", "spec: {retention: {maxAge: 2w}}", "such as 30d"},
		{"Export", "spec: {applicationNamespaces: ['team-*']}", "spec.applicationNamespaces[0]"},
		{"Export", "spec: {extras: [{kind: Secret, names: [tls]}], storage: {backend: s3, serverSideEncryption: {type: KMS, kmsKeyID: alias/a}}}", ""},
		{"Export", "spec: {extras: [{kind: Secret}]}", "set names or selector"},
		{"Export", "spec: {extras: [{kind: Application, names: [a]}]}", "kind must be ConfigMap or Secret"},
		{"Export", "spec: {storage: {backend: gcp, serverSideEncryption: {type: S3}}}", "needs the backend aws or s3"},
		{"Export", "spec: {storage: {backend: s3, serverSideEncryption: {type: S3, kmsKeyID: a}}}", "needs the type KMS"},
		{"Export", "spec: {storage: {azureCloud: AzureChina}}", "needs the backend azure"},
		{"Restore", "spec: {from: {exportName: e}, include: []}", "at least 1 items"},
		{"Restore", "spec: {from: {exportName: e}, include: [{kind: Application, names: []}]}", "at least 1 items"},
		{"Restore", "spec: {from: {exportName: e}, exclude: [{kind: Secret, namespaces: [a]}]}", "remove namespaces"},
		{"Restore", "spec: {from: {exportName: e}, drill: true}", "belongs in a scratch namespace"},
		{"Restore", "spec: {from: {}}", "exactly one of exportName and storage"},
		{"Restore", "spec: {from: {storage: {backend: s3}}}", "set secretName"},
		{"Restore", "spec: {from: {storage: {secretName: s}}}", "set claimName"},
		{"Restore", "spec: {from: {exportName: e}, backup: ../b.yaml}", "must be a file name"},
	} {
		if err := apply(c.kind, c.spec, "--dry-run=server"); c.want == "" {
			assert.NoError(t, err, c.spec)
		} else {
			assert.ErrorContains(t, err, c.want, c.spec)
		}
	}
	require.NoError(t, apply("Restore", "spec: {from: {exportName: e}, dryRun: true}"))
	require.ErrorContains(t, apply("Restore", "spec: {from: {exportName: e}}"), "spec is immutable")
}

// backupPeer is the argocd binary that ARGOCD names.
func backupPeer(t testing.TB) string {
	t.Helper()
	path := os.Getenv("ARGOCD")
	if path == "" {
		t.Skip("ARGOCD does not name an argocd binary")
	}
	return path
}

// backupShelf is a folder for backups, with a key in it.
type backupShelf string

func newBackupShelf(t testing.TB) backupShelf {
	t.Helper()
	shelf := backupShelf(t.TempDir())
	require.NoError(t, os.WriteFile(shelf.path(backup.KeyEntry), []byte("a key\n"), 0o600))
	return shelf
}

func (s backupShelf) path(name string) string { return filepath.Join(string(s), name) }

func (s backupShelf) openssl(flags ...string) []string {
	return append([]string{"openssl", "enc", "-aes-256-cbc", "-pbkdf2", "-pass", "file:" + s.path(backup.KeyEntry)}, flags...)
}

// job returns the arguments of davit that run the worker export or restore.
func (s backupShelf) job(t testing.TB, worker, namespace string) []string {
	t.Helper()
	access := backup.Access{SecretDir: string(s), Storage: backup.Location{Backend: backup.Local, Directory: string(s)}}
	var input any = backup.ExportInput{Namespace: namespace, Access: access, Export: "nightly", Retention: backup.Retention{KeepLast: 1}}
	if worker == "restore" {
		input = backup.RestoreInput{Namespace: namespace, Access: access, Record: "record", Spec: "spec"}
	}
	text, err := json.Marshal(input)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path("input.json"), text, 0o600))
	return []string{"job", worker, "--input", s.path("input.json")}
}

func TestBackupAgreesWithArgoCDAndOpenSSL(t *testing.T) {
	argocd := backupPeer(t)
	backupCRDs(t)
	run := func(stdin string, command ...string) string {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
		output, err := cmd.Output()
		require.NoError(t, err, stderr.String())
		return string(output)
	}
	davit := func(args []string) string {
		var output bytes.Buffer
		require.Zero(t, cli.Run(t.Context(), args, nil, &output, &output), output.String())
		return output.String()
	}
	source := backupArgoCD(t)
	want, theirs := backupSnapshot(t, source, "saved=yes"), run("", argocd, "admin", "export", "-n", source)

	shelf := newBackupShelf(t)
	davit(shelf.job(t, "export", source))
	ours := run("", shelf.openssl("-d", "-in", shelf.path("argocd-backup.yaml"))...)
	theirDocuments, ourDocuments := strings.Split(theirs, "\n---\n"), strings.Split(ours, "\n---\n")
	require.Len(t, ourDocuments, len(theirDocuments))
	for i, document := range theirDocuments[:len(theirDocuments)-1] {
		assert.YAMLEq(t, document+"\n", ourDocuments[i]+"\n")
	}

	target := backupNamespace(t)
	kubetest.Kubectl(t, "-n", target, "create", "configmap", "argocd-cmd-params-cm")
	run(ours, argocd, "admin", "import", "-n", target, "-")
	assert.Equal(t, want, backupSnapshot(t, target, "saved"))
	run(ours, argocd, "admin", "import", "-n", source, "-") // where the extras exist already
	kubetest.Apply(t, target, run(ours, "sed", "-n", "s/^#+ //p"))
	assert.Len(t, backupSnapshot(t, target, "saved"), backupObjectCount)

	shelf, target = newBackupShelf(t), backupNamespace(t)
	run(theirs, shelf.openssl("-out", shelf.path("argocd-backup.yaml"))...)
	assert.Contains(t, davit(shelf.job(t, "restore", target)), "unverified")
	assert.Equal(t, want, backupSnapshot(t, target, "saved"))
}

// The CRD under test does not know the made-up field, as an older one does not know a newer Argo CD's.
func TestRestoreRejectsWhatACRDWouldDrop(t *testing.T) {
	backupCRDs(t)
	const schema = "/spec/versions/0/schema/openAPIV3Schema"
	// Only the stand-in has this field, and it is deleted with the test. A real CRD is strict already.
	_, _ = kubetest.Try("", "patch", "crd/applications.argoproj.io", "--type=json", "-p", `[{"op": "remove", "path": "`+schema+`/x-kubernetes-preserve-unknown-fields"},
		{"op": "add", "path": "`+schema+`/properties", "value": {"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]`)
	namespace, shelf := backupNamespace(t), newBackupShelf(t)
	kubetest.Eventually(t, func() error {
		const unknown = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {project: a, destination: {}}, later: true}"
		if _, err := kubetest.Try(unknown, "create", "-n", namespace, "--dry-run=server", "-f", "-"); err == nil {
			return errors.New("the CRD still accepts any field")
		}
		return nil
	})
	encrypt := shelf.openssl("-out", shelf.path("argocd-backup.yaml"))
	openssl := exec.CommandContext(t.Context(), encrypt[0], encrypt[1:]...)
	openssl.Stdin = strings.NewReader(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: paused}, spec: {project: a, destination: {}}, later: true}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: fine}, spec: {project: a, destination: {}}}
`)
	require.NoError(t, openssl.Run())
	var output bytes.Buffer
	assert.EqualValues(t, backup.ObjectsRejected.Code, cli.Run(t.Context(), shelf.job(t, "restore", namespace), nil, &output, &output))
	assert.Contains(t, output.String(), "/paused: its CRD is older than the backup's, and would drop later")
	assert.Equal(t, "fine", kubetest.Kubectl(t, "-n", namespace, "get", "applications.argoproj.io", "-o", "jsonpath={.items[*].metadata.name}"))
}
