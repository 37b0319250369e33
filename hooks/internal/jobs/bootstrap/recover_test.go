package bootstrap

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/restore"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// recoverEndingIn stands in for a restore that writes one Application with its old status. It reports whether that ran.
func (c *fakeCluster) recoverEndingIn(failure error) (ran bool) {
	in := bootstrap.RecoverInput{Owner: "parent"}
	in.Restore.Namespace, in.Restore.SecretName = "argocd", "backups"
	in.Restore.SecretDir = mount(c.t, map[string]string{"backup.key": "key\n"})
	err := c.Recover(c.t.Context(), in, func(prepare restore.Prepare) (*v1alpha1.RestoreResult, error) {
		ran = true
		manifest := &archive.Manifest{Origin: archive.Origin{Export: "nightly"}, ApplicationNamespaces: []string{"team"}}
		require.NoError(c.t, prepare(c.t.Context(), restore.Recovery{Identity: "uid", Namespaces: []string{"team"}, Manifest: manifest}))
		if old, _ := c.find(c.t.Context(), applications, "argocd", "old"); old == nil {
			c.add(applications, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: old, namespace: argocd}, status: {history: []}}`)
		}
		return &v1alpha1.RestoreResult{Backup: "a.yaml"}, failure
	})
	if ran {
		require.ErrorIs(c.t, err, failure)
	}
	return ran
}

func TestARecoveryGoesOnUntilItIsDoneAndThenNeverAgain(t *testing.T) {
	c := newCluster(t)
	require.True(t, c.recoverEndingIn(errors.New("the node went down")))
	assert.Equal(t, []string{
		"create configmaps/davit-bootstrap", "create secrets/backups", "create configmaps/davit-bootstrap-pending",
		"create namespaces/team", "create clusterrolebindings/davit-backup:argocd",
	}, c.writes())
	assert.Equal(t, "key\n", c.entry("backups", "backup.key"))
	require.True(t, c.recoverEndingIn(nil))

	in := seedInput()
	in.Owner = "second"
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Empty(t, c.setting("installationID"), "what the lost Argo CD deployed elsewhere has none")
	c.remove(applications, "old")
	assert.False(t, c.recoverEndingIn(nil))
}

func TestARecoveryLeavesAnArgoCDThatHasRun(t *testing.T) {
	c, _ := seeded(t)
	c.setRootStatus(`{sync: {status: Unknown}}`)
	assert.False(t, c.recoverEndingIn(nil))
	assert.Empty(t, c.writes())

	c, in := seeded(t)
	require.True(t, c.recoverEndingIn(errors.New("given up")), "a suspended one has not run")
	require.NoError(t, c.Seed(t.Context(), in))
	assert.False(t, c.recoverEndingIn(nil))
}

func TestOnlyAnEmptyStorageIsTakenForOne(t *testing.T) {
	in := bootstrap.RecoverInput{Owner: "parent"}
	in.Restore.Namespace, in.Restore.SecretName = "argocd", "keys"
	in.Restore.SecretDir = mount(t, map[string]string{"backup.key": "key", "BUCKET_NAME": "b", "AWS_ACCESS_KEY_ID": "a"})
	c := newCluster(t)
	ends := func(failure error) error {
		return c.Recover(t.Context(), in, func(restore.Prepare) (*v1alpha1.RestoreResult, error) { return nil, failure })
	}
	require.Error(t, ends(restore.ErrEmpty))
	in.AllowEmpty = true
	require.Error(t, ends(storage.ErrNoBucket))
	assert.Empty(t, c.writes())

	require.NoError(t, ends(restore.ErrEmpty))
	assert.Equal(t, []string{"create secrets/keys-backup-key", "create configmaps/davit-bootstrap"}, c.writes(), "a Bucket's Secret is left to the Bucket")
	require.NoError(t, c.Seed(t.Context(), seedInput()))
	assert.NotEmpty(t, c.setting("installationID"))
}
