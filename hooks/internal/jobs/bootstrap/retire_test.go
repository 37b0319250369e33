package bootstrap

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

func TestRetireDeletesOnlyWhatNobodyTook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := withChildren(t)
		c.addOperatorInstance()
		require.NoError(t, c.HandOver(t.Context(), in))
		assert.Equal(t, c.setting("installationID"), c.field(argoCDs, "main", "spec", "installationID"))

		c.remove(argoCDs, "main")
		c.writes()
		require.NoError(t, c.Retire(t.Context(), in))
		assert.Empty(t, c.writes(), "davit's Argo CD is the only one again")

		c.addOperatorInstance()
		require.NoError(t, c.Retire(t.Context(), in))
		assert.Equal(t, []string{"patch argocds/main", "delete services/plain", "patch argocds/main", "update configmaps/davit-bootstrap"}, c.writes())
		assert.Equal(t, []string{"Service/tracked"}, c.record().HandedOver)
	})
}

func TestTheOperatorKeepsAnInstallationIDOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := withChildren(t)
		c.addOperatorInstance()
		c.set(argoCDs, "main", "theirs", "spec", "installationID")
		require.NoError(t, c.HandOver(t.Context(), in))
		assert.Equal(t, "theirs", c.field(argoCDs, "main", "spec", "installationID"))
	})
}

func TestTheTakeoverIsFollowedUntilItIsSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, in := seeded(t)
		c.add(applications, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: argocd, namespace: argocd},
			status: {sync: {status: OutOfSync}, operationState: {phase: Failed, message: Too long}}}`)
		done := make(chan error)
		go func() {
			done <- c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Takeover: "argocd", FollowSeconds: 900})
		}()
		time.Sleep(10 * time.Second)
		c.set(applications, "argocd", map[string]any{"phase": "Running", "retryCount": int64(1), "message": "Retrying operation. Attempt #1"}, "status", "operationState")
		time.Sleep(10 * time.Second)
		assert.Equal(t, bootstrap.Takeover{Application: "argocd", State: bootstrap.RootState{Exists: true, Sync: "OutOfSync", Error: "Too long"}}, c.record().Takeover)

		c.set(applications, "argocd", "Synced", "status", "sync", "status")
		c.set(applications, "argocd", map[string]any{"phase": "Succeeded"}, "status", "operationState")
		require.NoError(t, <-done)
		c.set(applications, "argocd", "OutOfSync", "status", "sync", "status")
		require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Takeover: "argocd"}))
		assert.True(t, c.record().Takeover.Complete, "later drift is no part of the hand-over")
	})
}

func TestATakeoverWhoseSyncsFailIsNotCompleteEvenIfNothingDiffers(t *testing.T) {
	for _, tt := range []struct {
		name, options, operation string
		want                     bootstrap.RootState
	}{
		{"failed", "", "phase: Failed, message: Too long", bootstrap.RootState{Exists: true, Sync: "OutOfSync", Error: "Too long"}},
		{"not ended", "", "phase: Running, message: applying", bootstrap.RootState{Exists: true, Sync: "OutOfSync", Detail: "applying"}},
		{"mended since", "ServerSideApply=true", "phase: Failed, message: Too long", bootstrap.RootState{Exists: true, Sync: "Synced"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c, in := seeded(t)
			c.add(applications, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: argocd, namespace: argocd},
				spec: {syncPolicy: {syncOptions: [`+tt.options+`]}}, status: {sync: {status: Synced}, operationState: {`+tt.operation+`}}}`)
			require.NoError(t, c.followTakeover(t.Context(), recordStore{c.Cluster, in.Namespace, in.Owner}, bootstrap.WatchInput{SeedInput: in, Takeover: "argocd"}))
			assert.Equal(t, tt.want, c.record().Takeover.State)
		})
	}
}

func TestATakeoverThatArgoCDHasGivenUpOnIsSyncedAgain(t *testing.T) {
	c, in := seeded(t)
	c.add(applications, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: argocd, namespace: argocd},
		spec: {syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}}, status: {sync: {status: OutOfSync}, operationState: {phase: Failed}}}`)
	require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Takeover: "argocd"}))
	options, _, _ := unstructured.NestedStringSlice(c.get(applications, "argocd").Object, "operation", "sync", "syncOptions")
	assert.Equal(t, []string{"ServerSideApply=true"}, options)
}
