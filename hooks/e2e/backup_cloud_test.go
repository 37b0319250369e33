//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/hooks/internal/testing/storagetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// backupDisaster plays the rebuilt cluster in a second namespace, which like a new cluster has a new UID.
func backupDisaster(t *testing.T) {
	minio := kubetest.StartMinIO(t, kubetest.Namespace(t))
	storage := fmt.Sprintf("storage: {backend: AWS, secretName: cloud, endpoint: %q, prefix: production}", minio.Endpoint())
	spec := storage + ", retention: {keepLast: 1}"
	credentials := map[string]string{"aws.bucket.name": "backups", "aws.access.key.id": kubetest.MinIOAccessKey, "aws.secret.access.key": kubetest.MinIOSecretKey}
	files := func() []string {
		listing, err := minio.MC("", "ls", "--json", "s3/backups/production/")
		require.NoError(t, err)
		return strings.Split(strings.TrimSpace(listing), "\n")
	}

	old := backupArgoCD(t)
	backupApplyExport(t, old, spec)
	kubetest.AwaitReason(t, old, backupExportRef, v1alpha1.ReasonSecretMissing)
	backupSecret(t, old, credentials)
	made := backupRoundTrip(t, old, spec)
	want, stored := backupSnapshot(t, old, "saved"), files()
	require.Len(t, stored, 3)
	policy, err := minio.MC("", "anonymous", "get", "s3/backups")
	require.NoError(t, err)
	assert.Contains(t, policy, "private")

	rebuilt := backupNamespace(t)
	kubetest.Kubectl(t, "-n", rebuilt, "create", "configmap", "argocd-cm")
	backupSecret(t, rebuilt, credentials)
	backupApplyExport(t, rebuilt, spec)
	kubetest.AwaitReason(t, rebuilt, backupExportRef, v1alpha1.ReasonKeyMissing)

	credentials["backup.key"] = string(kubetest.Get[corev1.Secret](t, old, "secrets/cloud").Data["backup.key"])
	backupSecret(t, rebuilt, credentials)
	empty := backupAwait(t, rebuilt, "")
	assert.Contains(t, strings.Join(empty.Notes, ""), "another export or cluster")
	assert.Subset(t, files(), stored)

	_, message := backupRestore(t, rebuilt, "from: {exportName: nightly}", v1alpha1.ReasonBackupAmbiguous)
	assert.Contains(t, message, made.Name+" (Applications: 1)")
	assert.Contains(t, message, empty.Name+" (Applications: 0)")
	backupRestore(t, rebuilt, "from: {"+storage+"}, backup: "+made.Name, v1alpha1.ReasonReady)
	assert.Equal(t, want, backupSnapshot(t, rebuilt, "saved"))

	t.Log("the old one was only cloned, so each keeps its own line")
	made = backupAgain(t, old, made)
	cloned := backupAgain(t, rebuilt, empty)
	assert.Len(t, files(), 5)
	for namespace, latest := range map[string]string{old: made.Name, rebuilt: cloned.Name} {
		assert.Contains(t, backupDavit(t, namespace, "restore", "nightly", "--dry-run"), "A restore of "+latest)
	}
}

func backupWithABucketsKeys(t *testing.T) {
	minio, namespace := kubetest.StartMinIO(t, kubetest.Namespace(t)), backupArgoCD(t)
	kubetest.Apply(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: admin}, stringData: {accesskey: %s, secretkey: %s}}
---
{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: backups}, spec: {endpoint: %q, credentials: {secretRef: {name: admin}},
  access: [{name: argocd, role: ReadWrite}]}}`, kubetest.MinIOAccessKey, kubetest.MinIOSecretKey, minio.Endpoint()))
	t.Cleanup(func() { kubetest.Kubectl(t, "-n", namespace, "delete", "buckets.davit.dev/backups", "--timeout=240s") })
	kubetest.AwaitReason(t, namespace, "buckets.davit.dev/backups", v1alpha1.ReasonReady)
	const keys = "backups-argocd-keys"
	first := backupRoundTrip(t, namespace, "storage: {backend: s3, secretName: "+keys+"}")
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonReady), "from Secret "+keys+"-backup-key")

	t.Log("new keys of the Bucket leave the encryption key as it is")
	kubetest.Kubectl(t, "-n", namespace, "delete", "secret", keys)
	kubetest.Kubectl(t, "-n", namespace, "wait", "--for=create", "secret/"+keys, "--timeout=240s")
	kubetest.AwaitReason(t, namespace, "buckets.davit.dev/backups", v1alpha1.ReasonReady)
	second := backupAgain(t, namespace, first)
	assert.Equal(t, first.KeyFingerprint, second.KeyFingerprint)

	t.Log("a backup that vanishes is reported until the user has seen that")
	_, err := minio.MC("", "rm", "s3/backups/"+first.Name, "s3/backups/"+first.Name+".manifest.json")
	require.NoError(t, err)
	lost := func() *metav1.Condition {
		return meta.FindStatusCondition(kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef).Status.Conditions, v1alpha1.ConditionBackupLost)
	}
	backupAgain(t, namespace, backupAgain(t, namespace, second))
	require.NotNil(t, lost())
	assert.Contains(t, lost().Message, first.Name+" is gone")
	kubetest.Kubectl(t, strings.Fields(strings.Split(lost().Message, "`")[1])[1:]...)
	kubetest.Eventually(t, func() error {
		if condition := lost(); condition != nil {
			return errors.New(condition.Message)
		}
		return nil
	})
}

func backupDrill(t *testing.T) {
	minio := kubetest.StartMinIO(t, kubetest.Namespace(t))
	for _, command := range [][]string{{"mb", "s3/backups"}, {"version", "enable", "s3/backups"}} {
		_, err := minio.MC("", command...)
		require.NoError(t, err)
	}
	storage := fmt.Sprintf("storage: {backend: s3, secretName: cloud, endpoint: %q, bucket: backups}", minio.Endpoint())
	secret := map[string]string{"aws.access.key.id": kubetest.MinIOAccessKey, "aws.secret.access.key": kubetest.MinIOSecretKey, "backup.key": "key"}
	production, team := backupArgoCD(t), backupNamespace(t)
	kubetest.Apply(t, team, `---
{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {name: cart, finalizers: [resources-finalizer.argocd.argoproj.io]}, spec: {project: shop, destination: {name: team}}}`)
	backupSecret(t, production, secret)
	backupApplyExport(t, production, storage+", retention: {keepLast: 1}, applicationNamespaces: ["+team+"]")
	backupGrant(t, kubetest.AwaitReason(t, production, backupExportRef, v1alpha1.ReasonBackupIncomplete))
	assert.Contains(t, strings.Join(backupAgain(t, production, &v1alpha1.BackupSummary{Name: "the-grant"}).Notes, ""), "The bucket keeps versions")

	kubetest.Kubectl(t, "-n", team, "label", "applications.argoproj.io/cart", "changed=since")
	before := backupSnapshot(t, team, "")
	scratch, teamCopy := kubetest.Namespace(t), kubetest.Namespace(t)
	backupSecret(t, scratch, secret)
	_, refusal := backupRestore(t, scratch, "from: {"+storage+"}", v1alpha1.ReasonMappingMissing)
	assert.Contains(t, refusal, "namespaces that the original may still use: "+team)

	_, refusal = backupRestore(t, scratch, fmt.Sprintf("from: {%s}, drill: true, namespaceMapping: {%s: %s}", storage, team, teamCopy), v1alpha1.ReasonAccessDenied)
	backupGrant(t, refusal)
	kubetest.AwaitReason(t, scratch, backupRestoreRef, v1alpha1.ReasonReady)
	assert.Len(t, backupSnapshot(t, scratch, "saved"), backupObjectCount-3, "all but the Secrets")
	assert.Equal(t, "secret/cloud", strings.TrimSpace(kubetest.Kubectl(t, "-n", scratch, "get", "secrets", "-o", "name")))
	assert.Contains(t, backupSnapshot(t, teamCopy, ""), "applications.argoproj.io/cart")
	assert.Equal(t, before, backupSnapshot(t, team, ""))
	kubetest.Kubectl(t, "delete", "namespace", scratch, teamCopy, "--timeout="+kubetest.Patience.String())
}

func backupSecret(t *testing.T, namespace string, entries map[string]string) {
	t.Helper()
	text := "apiVersion: v1\nkind: Secret\nmetadata: {name: cloud}\nstringData:\n"
	for name, value := range entries {
		text += fmt.Sprintf("  %s: %q\n", name, value)
	}
	kubetest.Apply(t, namespace, text)
}

// backupHost is the address at which pods reach a process of this machine.
func backupHost(t *testing.T) string {
	t.Helper()
	host := os.Getenv("NODE_IP")
	if host == "" {
		t.Skip("NODE_IP does not say how pods reach this machine")
	}
	return host
}

func backupToAzure(t *testing.T) {
	endpoint := storagetest.Azurite(t, backupHost(t))
	namespace := backupArgoCD(t)
	backupSecret(t, namespace, map[string]string{
		"azure.storage.account": storagetest.AzureAccount, "azure.storage.key": storagetest.AzureKey, "azure.container.name": "backups",
	})
	backupRoundTrip(t, namespace, fmt.Sprintf("storage: {backend: azure, secretName: cloud, endpoint: %q}", endpoint))
}

func backupToGCP(t *testing.T) {
	endpoint := storagetest.FakeGCS(t, backupHost(t))
	namespace := backupArgoCD(t)
	backupSecret(t, namespace, map[string]string{"gcp.bucket.name": "backups", "gcp.project.id": "shop"})
	backupRoundTrip(t, namespace, fmt.Sprintf("storage: {backend: gcp, secretName: cloud, endpoint: %q}", endpoint))
}
