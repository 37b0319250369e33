//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// TestSmoke is `make smoke`. It takes each kind once from apply to delete, and looks at what its user would.
func TestSmoke(t *testing.T) {
	minio := kubetest.StartMinIO(t, kubetest.Namespace(t))
	for name, life := range map[string]func(*testing.T){
		"Bucket": func(t *testing.T) { smokeBucket(t, minio) },
		"ArgoCDBootstrap, ArgoCDExport and ArgoCDRestore": func(t *testing.T) { smokeArgoCD(t, minio) },
		"RolloutManager and ClusterRolloutManager":        smokeRollouts,
		"OperatorInstall": smokeOperators,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			life(t)
		})
	}
}

func smokeBucket(t *testing.T, minio kubetest.MinIO) {
	c := newBucketCase(t, minio)
	c.ready("tags: {team: finance}", "verifyEvery: 1m", "deletionPolicy: Delete", "access: [{name: harbor, role: ReadWrite}]")
	application := c.startClient("harbor", "harbor")
	require.NoError(t, application.roundTrip())

	c.mc("tag", "set", c.path(), "davit.dev/owner="+string(kubetest.Get[kubetest.Parent](t, c.namespace, bucketRef).UID))
	kubetest.Eventually(t, func() error {
		if status := c.status(); status.LastRepair == nil || status.LastCheck.Before(status.LastRepair) {
			return fmt.Errorf("no verification has repaired the tags and ended: %+v", status)
		}
		return nil
	})
	assert.Contains(t, c.mc("tag", "list", c.path()), "finance")
	c.await(v1alpha1.ReasonReady)
	c.requireNoFailedJob()

	c.delete()
	c.awaitGone()
	assert.False(t, c.exists())
	require.NoError(t, application.isDead())
}

func smokeArgoCD(t *testing.T, minio kubetest.MinIO) {
	b := newBootstrap(t)
	b.start()

	const project = "appprojects.argoproj.io/made-by-hand"
	kubetest.Apply(t, b.name, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: made-by-hand}, spec: {description: saved}}`)
	kubetest.Apply(t, b.name, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: backups},
		stringData: {aws.access.key.id: %s, aws.secret.access.key: %s}}`, kubetest.MinIOAccessKey, kubetest.MinIOSecretKey))
	backupApplyExport(t, b.name, fmt.Sprintf(`storage: {backend: s3, secretName: backups, bucket: backups, endpoint: %q}`, minio.Endpoint()))
	backupAwait(t, b.name, "")
	b.kubectl("delete", project)
	backupRestore(t, b.name, "from: {exportName: nightly}", v1alpha1.ReasonReady)
	assert.Equal(t, "saved", b.kubectl("get", project, "-o", "jsonpath={.spec.description}"))

	b.kubectl("delete", "argocdrestores.davit.dev,argocdexports.davit.dev", "--all")
	kubetest.Kubectl(t, "delete", b.ref, "--timeout="+kubetest.Patience.String())
	for _, workload := range bootstrapWorkloads {
		kubetest.AwaitGone(t, b.name, workload)
	}
	assert.NotEmpty(t, kubetest.Get[corev1.Secret](t, b.name, "secrets/backups").Data["backup.key"], "the key outlives the export")
	b.awaitDemo()
}

// smokeRollouts runs one kind after the other, since they cannot be Ready side by side.
func smokeRollouts(t *testing.T) {
	home, team := kubetest.Namespace(t), kubetest.Namespace(t)
	kubetest.Apply(t, "", `{apiVersion: davit.dev/v1alpha1, kind: ClusterRolloutManager, metadata: {name: cluster}, spec: {namespace: `+home+`}}`)
	kubetest.AwaitReason(t, "", rolloutsCluster, v1alpha1.ReasonReady)
	rolloutsAwaitAdmission(t)
	rolloutsPromote(t, home, team)
	kubetest.Kubectl(t, "delete", rolloutsCluster)
	kubetest.AwaitGone(t, home, rolloutsDeployment)

	rolloutsReach(t, team, "{}")
	rolloutsRelease(t, team, "three")
	kubetest.Kubectl(t, "-n", team, "delete", rolloutsManager)
	kubetest.AwaitGone(t, team, rolloutsDeployment)
}

func smokeOperators(t *testing.T) {
	fromImage := newOperatorCase(t)
	fromImage.install(operatorDeleteAll)

	fromManifests := newOperatorCase(t)
	fromManifests.applyRelease("", operatorDeleteAll)
	fromManifests.await(v1alpha1.ReasonReady)
	fromManifests.requireWebhookAnswers()
	run := fromManifests.status().Install.Number
	kubetest.Kubectl(t, "-n", fromManifests.name, "delete", fromManifests.deploymentRef())
	fromManifests.awaitRunAfter(run)
	assert.EqualValues(t, 1, fromManifests.deployment().Status.ReadyReplicas)

	for _, c := range []operatorCase{fromImage, fromManifests} {
		c.delete()
		c.awaitGone()
		assert.False(t, c.has(c.name, c.deploymentRef()))
		kubetest.AwaitGone(t, "", c.crdRef())
	}
}
