package bootstrap

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

const comparedToRoot = `comparedTo: {source: {repoURL: "ssh://git@git.example.com/cluster.git", targetRevision: HEAD, path: manifests/apps/}}`

func (c *fakeCluster) setRootStatus(text string) {
	var status map[string]any
	require.NoError(c.t, yaml.Unmarshal([]byte(text), &status))
	c.set(applications, "root", status, "status")
}

func TestWatchRestoresTheMissingAndAcceptsTheRest(t *testing.T) {
	c, in := seeded(t)
	c.refuse("list", "argocds", apierrors.NewNotFound(argoCDs.GroupResource(), ""))
	before := c.record()
	private, public, err := newKeyPair("")
	require.NoError(t, err)
	c.set(secrets, "argo-ssh-key", encode(private), "data", "sshPrivateKey")
	c.set(applications, "root", "elsewhere", "spec", "source", "path")
	c.remove(configMaps, "argocd-cm")
	c.remove(secrets, "argocd-redis")

	watch := bootstrap.WatchInput{SeedInput: in, Recreate: true}
	require.NoError(t, c.Watch(t.Context(), watch))
	assert.Equal(t, []string{"create configmaps/argocd-cm", "create secrets/argocd-redis", "update configmaps/davit-bootstrap"}, c.writes())
	assert.Equal(t, public, c.record().PublicKey)
	assert.NotEqual(t, before.Redis, c.record().Redis, "the pods must restart with the new password")

	require.NoError(t, c.Watch(t.Context(), watch))
	assert.Empty(t, c.writes())
}

func TestWatchRestoresNothingOnceTheOperatorWasSeen(t *testing.T) {
	c, in := seeded(t)
	c.remove(configMaps, "argocd-cm")
	c.addOperatorInstance()
	watch := bootstrap.WatchInput{SeedInput: in, Recreate: true}
	require.NoError(t, c.Watch(t.Context(), watch))
	c.remove(argoCDs, "main")
	require.NoError(t, c.Watch(t.Context(), watch))
	assert.Equal(t, []string{"update configmaps/davit-bootstrap"}, c.writes())
}

func TestAnOrphanedWatchLeavesItsSuccessorAlone(t *testing.T) {
	c, in := seeded(t)
	in.Owner = "earlier"
	assert.Equal(t, task.Conflict, task.FailureOf(c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Recreate: true})))
	assert.Empty(t, c.writes())
}

func TestRootState(t *testing.T) {
	for name, test := range map[string]struct {
		status string
		want   bootstrap.RootState
	}{
		"a retry that goes well": {
			`{sync: {status: OutOfSync, ` + comparedToRoot + `}, operationState: {phase: Running, retryCount: 2, message: waiting for a hook}}`,
			bootstrap.RootState{Exists: true, Sync: "OutOfSync", Detail: "waiting for a hook"},
		},
		"synced, with a warning and an old failure": {
			`{sync: {status: Synced, revision: abc, ` + comparedToRoot + `}, conditions: [{type: SharedResourceWarning, message: w}], operationState: {phase: Failed, message: old}}`,
			bootstrap.RootState{Sync: "Synced", Revision: "abc"},
		},
		"synced with an earlier source": {`{sync: {status: Synced, comparedTo: {source: {path: old}}}}`, bootstrap.RootState{}},
		"key not registered": {
			`{sync: {status: Unknown, ` + comparedToRoot + `}, conditions: [{type: ComparisonError, message: denied}]}`,
			bootstrap.RootState{Error: "denied"},
		},
		"project missing": {`{conditions: [{type: InvalidSpecError, message: no project}]}`, bootstrap.RootState{Error: "no project"}},
		"a wave waits": {
			`{sync: {status: OutOfSync, ` + comparedToRoot + `}, operationState: {phase: Running, message: waiting for a},
				resources: [{kind: A, name: a, status: Synced}, {kind: B, name: b, status: OutOfSync}, {kind: C, name: c, status: OutOfSync, requiresPruning: true}]}`,
			bootstrap.RootState{Sync: "OutOfSync", Detail: "waiting for a; out of sync: B/b, C/c (no longer in Git)"},
		},
		"sync is retried": {
			`{sync: {status: OutOfSync, ` + comparedToRoot + `}, operationState: {phase: Running, retryCount: 1, message: invalid}}`,
			bootstrap.RootState{Sync: "OutOfSync", Error: "invalid"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, in := seeded(t)
			c.setRootStatus(test.status)
			require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Generation: 7}))
			test.want.Exists, test.want.Generation = true, 7
			assert.Equal(t, test.want, c.record().Root)
		})
	}
}

func TestFollowAsksAgainUntilTheKeyIsRegistered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := seeded(t)
		c.setRootStatus(`{sync: {status: Unknown, ` + comparedToRoot + `}, conditions: [{type: ComparisonError, message: denied}]}`)
		done := make(chan error)
		go func() {
			done <- c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Recreate: true, FollowSeconds: 900})
		}()

		time.Sleep(20 * time.Second)
		assert.Equal(t, []string{"patch applications/root", "update configmaps/davit-bootstrap", "patch applications/root"}, c.writes())
		assert.Equal(t, "denied", c.record().Root.Error)

		c.setRootStatus(`{sync: {status: Synced, ` + comparedToRoot + `}}`)
		time.Sleep(6 * time.Second)
		assert.False(t, c.record().Root.Synced(), "a status from before the refresh proves nothing")

		c.set(applications, "root", "", "metadata", "annotations", refreshAnnotation)
		require.NoError(t, <-done)
		assert.True(t, c.record().Root.Synced())
	})
}

func TestWatchNoticesNewAndRenewedCertificates(t *testing.T) {
	c, in := seeded(t)
	look := func() string {
		require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Recreate: true}))
		return c.record().TLS
	}
	assert.Empty(t, look())
	c.add(secrets, `{apiVersion: v1, kind: Secret, metadata: {name: argocd-repo-server-tls, namespace: argocd}, data: {tls.crt: YQ==, tls.key: Yg==}}`)
	first := look()
	assert.NotEmpty(t, first)
	assert.Equal(t, first, look())
	c.set(secrets, bootstrap.TLSSecret, encode("renewed"), "data", "tls.crt")
	assert.NotEqual(t, first, look())
}

func TestWatchSyncsARootAgainThatArgoCDHasGivenUpOn(t *testing.T) {
	const failed = `{sync: {status: OutOfSync}, operationState: {phase: Failed, message: no CRD}}`
	for name, test := range map[string]struct {
		status    string
		automated any
		again     bool
	}{
		"given up":          {failed, map[string]any{}, true},
		"still retrying":    {strings.Replace(failed, "Failed", "Running", 1), map[string]any{}, false},
		"synced since":      {strings.Replace(failed, "OutOfSync", "Synced", 1), map[string]any{}, false},
		"stopped by a user": {strings.Replace(failed, "no CRD", "Operation terminated", 1), map[string]any{}, false},
		"paused":            {failed, map[string]any{"enabled": false}, false},
		"synced by hand":    {failed, nil, false},
	} {
		c, in := seeded(t)
		c.setRootStatus(test.status)
		c.set(applications, "root", test.automated, "spec", "syncPolicy", "automated")
		require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in}))
		sync, started, _ := unstructured.NestedMap(c.get(applications, "root").Object, "operation", "sync")
		assert.Equal(t, test.again, started, name)
		assert.Empty(t, sync, "it takes the latest commit and all objects, and prunes nothing")
	}
}
