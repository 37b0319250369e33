package export

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const secretKey = "argocd/secrets/nightly-export"

func secretWith(metadata, rest string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: nightly-export, " + metadata + "}, " + rest + "}"
}

func TestKeyIsGeneratedOnce(t *testing.T) {
	for _, secret := range []string{"", secretWith("", "data: {other: eA==}")} {
		server := argocdtest.Start(t, secret)
		input := backup.KeyInput{Namespace: argocdtest.Namespace, Access: argocdtest.Access(t, ""), CreateSecret: true}
		for range 2 {
			_, err := server.Run(KeyWorker, input)
			require.NoError(t, err)
		}
		assert.Len(t, server.Writes(), 1)
		assert.Regexp(t, `"backup.key":"[^"]{88}"`, server.Object(secretKey))
		assert.NotContains(t, server.Object(secretKey), "ownerReferences")
		if secret != "" {
			assert.Contains(t, server.Object(secretKey), `"other":"eA=="`)
		}
	}
}

func TestKeyIsNotWritten(t *testing.T) {
	for want, c := range map[string]struct {
		secret  string
		backups bool
		failure task.Failure
	}{
		"there is no Secret":             {"", false, backup.SecretMissing},
		"holds backups":                  {secretWith("", ""), true, backup.KeyMissing},
		"belongs to SealedSecret s":      {secretWith("ownerReferences: [{kind: SealedSecret, name: s, controller: true}]", ""), false, backup.KeyMissing},
		"is managed by External Secrets": {secretWith(`labels: {reconcile.external-secrets.io/managed: "true"}`, ""), false, backup.KeyMissing},
		"is immutable":                   {secretWith("", "immutable: true"), false, backup.KeyMissing},
		"first line is empty":            {secretWith("", `data: {backup.key: ""}`), false, task.InvalidInput},
	} {
		server := argocdtest.Start(t, c.secret)
		input := backup.KeyInput{Namespace: argocdtest.Namespace, Access: argocdtest.Access(t, "")}
		if c.backups {
			require.NoError(t, os.WriteFile(filepath.Join(input.Storage.Directory, archive.ImportName), nil, 0o600))
		}
		_, err := server.Run(KeyWorker, input)
		require.ErrorContains(t, err, want)
		assert.Equal(t, c.failure, task.FailureOf(err), want)
		assert.Empty(t, server.Writes(), want)
	}
}

func TestKeyThatAppearsMeanwhileWins(t *testing.T) {
	server := argocdtest.Start(t, secretWith("", ""))
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			server.Put(secretWith("", "data: {backup.key: dGhlaXJz}"))
		}
		return false
	}
	_, err := server.Run(KeyWorker, backup.KeyInput{Namespace: argocdtest.Namespace, Access: argocdtest.Access(t, "")})
	require.Error(t, err)
	assert.Contains(t, server.Object(secretKey), "dGhlaXJz")
}

func TestClaimIsCreatedOnce(t *testing.T) {
	server := argocdtest.Start(t, "")
	for range 2 {
		_, err := server.Run(ClaimWorker, backup.ClaimInput{Namespace: argocdtest.Namespace, Name: "nightly"})
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"POST argocd/persistentvolumeclaims/nightly"}, server.Writes())
}
