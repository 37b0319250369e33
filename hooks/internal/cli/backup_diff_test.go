package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/jobs/backup/export"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

const diffBefore = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {policy.csv: "g, a, admin\ng, b, admin\n"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls}, data: {tls.key: canary1, old: canary2, same: canary3}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: gone, namespace: team}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: quiet}, status: {sync: Synced}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {source: {targetRevision: v1}, info: [a, c], auto: true}}`

const diffAfter = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {policy.csv: "g, a, admin\ng, c, admin\n"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls, annotations: {copy: canary4}}, data: {tls.key: canary5, same: canary3}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: new}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: quiet, uid: u}, operation: {sync: {}}, status: {sync: OutOfSync}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {source: {targetRevision: v2}, info: [a, b, c], auto: false}}`

const diffText = `~ ConfigMap argocd-cm
    ~ data["policy.csv"]:
        - g, b, admin
        + g, c, admin
~ Secret tls
    - data.old
    ~ data["tls.key"]
    + metadata.annotations.copy
+ Application new
~ Application shop
    ~ spec.auto: true -> false
    + spec.info[1]: "b"
    ~ spec.source.targetRevision: "v1" -> "v2"
- Application team/gone
`

func TestBackupDiff(t *testing.T) {
	server := argocdtest.Start(t, diffBefore)
	var keys []string
	backUp := func(key string) string {
		input := backup.ExportInput{
			Namespace: argocdtest.Namespace, Access: argocdtest.Access(t, key), Export: "nightly",
			ApplicationNamespaces: []string{"team"}, Extras: []v1alpha1.ObjectFilter{{Kind: "Secret", Names: []string{"tls"}}},
		}
		report, err := server.Run(export.Worker, input)
		require.NoError(t, err)
		keys = append(keys, "--key-file="+filepath.Join(input.SecretDir, backup.KeyEntry))
		return filepath.Join(input.Storage.Directory, report.LastBackup.Name)
	}
	diff := func(args ...string) outcome {
		return command(t, "", append(append([]string{"backup", "diff"}, keys...), args...)...)
	}
	old := backUp("first key")
	assert.Equal(t, outcome{0, "", ""}, diff(old, "--live"))

	server.Put(diffAfter)
	server.Remove("team/applications/gone")
	differs := outcome{1, diffText, "davit: they differ: 1 added, 1 removed, 3 changed\n"}
	assert.Equal(t, differs, diff(old, "--live"))
	newer := backUp("second key")
	assert.Equal(t, differs, diff(old, newer))

	out := diff(old, newer, "-o", "json")
	assert.NotContains(t, out.stdout, "canary")
	assert.JSONEq(t, `{"path": "spec.auto", "change": "changed", "old": true, "new": false}`, out.get(`objects.#(name=="shop").fields.0`).Raw)
	assert.JSONEq(t, `{"objects": []}`, diff(old, old, "-o", "json").stdout)
	assert.True(t, strings.HasPrefix(diff(old, "--live", "-n", "wiped").stdout, "- ConfigMap argocd-cm\n"))

	for _, args := range [][]string{{old}, {old, newer, "--live"}, {old, old + ".yaml"}, {old, newer, "--typo"}, {old, newer, "-o", "xml"}} {
		out := diff(args...)
		assert.Equal(t, outcome{2, "", out.stderr}, out, args)
	}
	keys = keys[:1]
	assert.Equal(t, 2, diff(old, newer).code, "a wrong key")
}
