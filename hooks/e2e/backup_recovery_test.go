//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// TestRecovery goes by what a real Argo CD deploys. RECOVERY_MANIFESTS is its install.yaml, of 3.2 or later.
//
// Only a folder with the backups and their key passes from the first half to the second. To replace
// the whole cluster between them, name that folder in RECOVERY_DIR and run each half by itself.
func TestRecovery(t *testing.T) {
	manifests := os.Getenv("RECOVERY_MANIFESTS")
	if manifests == "" {
		t.Skip("RECOVERY_MANIFESTS does not name Argo CD's install.yaml")
	}
	folder := cmp.Or(os.Getenv("RECOVERY_DIR"), t.TempDir())
	for _, half := range []struct {
		name string
		run  func(t *testing.T, manifests, folder string)
	}{{"old-cluster", recoveryBackUp}, {"new-cluster", recoveryRestore}} {
		require.True(t, t.Run(half.name, func(t *testing.T) {
			half.run(t, manifests, folder)
			if !t.Failed() && os.Getenv("RECOVERY_DIR") == "" {
				recoveryDestroy(t, manifests)
			}
		}))
	}
}

const recoverySettings = `
apiVersion: v1
kind: Secret
metadata: {name: repo, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {url: %[1]q, sshPrivateKey: %[2]q, insecure: "true"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tenants}, data: {baseUrl: "http://plugin.%[3]s.svc:8080", token: "$tenants:token"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tenants}, stringData: {token: plugin-canary}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: shop}
spec: {sourceRepos: ["*"], sourceNamespaces: [%[4]s], destinations: [{name: "*", namespace: %[5]s}]}`

func recoveryAwaitAllDeployed(t *testing.T) {
	t.Helper()
	for name, version := range map[string]string{"healing": "v2", "plain": "v2", "pinned": "v1", "elsewhere": "v2", "tenant": "v2", "rolling": "v2"} {
		assert.Equal(t, version, recoveryAwaitDeployed(t, name).Labels["version"], name)
	}
}

func recoveryField(t *testing.T, application, path string) string {
	t.Helper()
	return kubetest.Kubectl(t, "-n", recoveryArgoCD, "get", "applications.argoproj.io", application, "-o", "jsonpath={"+path+"}")
}

func recoveryAwaitField(t *testing.T, application, path, value string) {
	t.Helper()
	for _, condition := range []string{"create", "jsonpath={" + path + "}=" + value} {
		kubetest.Kubectl(t, "-n", recoveryArgoCD, "wait", "applications.argoproj.io/"+application, "--for="+condition, "--timeout="+recoveryPatience.String())
	}
}

func recoveryBackUp(t *testing.T, manifests, folder string) {
	recoveryCluster(t, manifests, "--from-literal=application.namespaces="+recoveryTeam, "--from-literal=applicationsetcontroller.enable.progressive.syncs=true")
	deployKey, _ := recoveryKey(t, "deploy")
	kubetest.Apply(t, recoveryArgoCD, strings.Join([]string{
		fmt.Sprintf(recoverySettings, recoveryURL, deployKey, recoveryOutside, recoveryTeam, recoveryApps),
		recoveryApplication("healing", "main", "selfHeal: true"),
		recoveryApplication("plain", "main", ""),
		recoveryApplication("pinned", "v1", ""),
		recoverySet("tenants", "{plugin: {configMapRef: {name: tenants}}}", ""),
		recoveryRollingSet("rolling", "AllAtOnce"),
	}, "\n---\n"))
	kubetest.Apply(t, recoveryTeam, recoveryApplication("elsewhere", "main", ""))
	recoveryAwaitAllDeployed(t)
	recoveryAwaitField(t, "plain", ".status.operationState.phase", "Succeeded")

	backupApplyExport(t, recoveryArgoCD, "retention: {keepLast: 1}")
	backupGrant(t, kubetest.AwaitReason(t, recoveryArgoCD, backupExportRef, v1alpha1.ReasonBackupIncomplete))
	backupDavit(t, recoveryArgoCD, "run", backupExportRef)
	made := backupAwait(t, recoveryArgoCD, "")
	assert.Empty(t, made.Notes)
	assert.EqualValues(t, 6, made.Counts["Application"])

	recoveryCopyOffTheClaim(t, folder)
	require.FileExists(t, filepath.Join(folder, "backups", made.Name))
	key := kubetest.Get[corev1.Secret](t, recoveryArgoCD, "secrets/nightly-export").Data["backup.key"]
	require.NoError(t, os.WriteFile(filepath.Join(folder, "backup.key"), key, 0o600))
}

// recoveryCopyOffTheClaim runs the commands of the manual.
func recoveryCopyOffTheClaim(t *testing.T, folder string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/argocdexport.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)## Copying backups off a claim.*?```sh\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, block)
	shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.Replace(string(block[1]), "busybox:1.37", backupBusybox(), 1))
	shell.Dir = folder
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// recoveryUpload puts the backups on a claim, and their key into a Secret.
func recoveryUpload(t *testing.T, folder string) (source, backup string) {
	t.Helper()
	kubetest.Apply(t, recoveryArgoCD, fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: rescued}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: upload}, spec: {terminationGracePeriodSeconds: 0, securityContext: {runAsUser: 999, fsGroup: 999},
  containers: [{name: upload, image: %q, command: [sleep, "9999"], volumeMounts: [{name: rescued, mountPath: /backups}]}],
  volumes: [{name: rescued, persistentVolumeClaim: {claimName: rescued}}]}}`, backupBusybox()))
	kubetest.Kubectl(t, "-n", recoveryArgoCD, "wait", "--for=condition=Ready", "pod/upload", "--timeout="+recoveryPatience.String())
	files, err := filepath.Glob(filepath.Join(folder, "backups", "argocd-backup-*"))
	require.NoError(t, err)
	require.Len(t, files, 2, "one backup and its manifest")
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		kubetest.Upload(t, recoveryArgoCD, "upload", "/backups/"+filepath.Base(file), string(content))
	}
	kubetest.Kubectl(t, "-n", recoveryArgoCD, "delete", "pod/upload")
	kubetest.Kubectl(t, "-n", recoveryArgoCD, "create", "secret", "generic", "rescued", "--from-file="+filepath.Join(folder, "backup.key"))
	return "from: {storage: {claimName: rescued, secretName: rescued}}", filepath.Base(files[0])
}

func recoveryRestore(t *testing.T, manifests, folder string) {
	recoveryCluster(t, manifests)
	source, backup := recoveryUpload(t, folder)
	restore := func(spec string) *v1alpha1.RestoreResult {
		t.Helper()
		result, _ := backupRestore(t, recoveryArgoCD, source+", "+spec, v1alpha1.ReasonReady)
		return result
	}
	argoCD := func(args ...string) { kubetest.Kubectl(t, append([]string{"-n", recoveryArgoCD}, args...)...) }

	t.Log("everything comes back")
	_, refusal := backupRestore(t, recoveryArgoCD, source, v1alpha1.ReasonAccessDenied)
	backupGrant(t, refusal)
	assert.Contains(t, kubetest.AwaitReason(t, recoveryArgoCD, backupRestoreRef, v1alpha1.ReasonReady), "Restart Argo CD's pods")
	argoCD("rollout", "restart", "statefulset/argocd-application-controller", "deployment/argocd-applicationset-controller", "deployment/argocd-server")
	recoveryAwaitArgoCD(t)
	recoveryAwaitAllDeployed(t)
	recoveryAwaitField(t, "plain", ".status.operationState.phase", "Succeeded")
	assert.Equal(t, "0 1", recoveryField(t, "plain", ".status.history[*].id"), "the old cluster's sync, and this one")
	// Only a set that can generate takes its Application back.
	recoveryAwaitField(t, "tenant", ".metadata.ownerReferences[0].name", "tenants")

	t.Log("one Application comes back, and a change to another stays")
	argoCD("delete", "applications.argoproj.io/plain", "--timeout="+recoveryPatience.String())
	kubetest.AwaitGone(t, recoveryApps, "deployments/plain")
	argoCD("patch", "applications.argoproj.io/pinned", "--type=merge", "-p", `{"spec":{"source":{"targetRevision":"v2"}}}`)
	assert.Equal(t, [4]int32{1, 0, 0, 0}, backupCounts(restore("include: [{kind: Application, names: [plain]}]")))
	recoveryAwaitDeployed(t, "plain")
	assert.Equal(t, "v2", recoveryField(t, "pinned", ".spec.source.targetRevision"))

	t.Log("prune leaves the workloads of a set that deletes in reverse")
	kubetest.Apply(t, recoveryArgoCD, recoveryRollingSet("later", "Reverse"))
	later := recoveryAwaitDeployed(t, "later")
	assert.EqualValues(t, 1, restore("prune: true, include: [{kind: ApplicationSet}], backup: "+backup).Pruned)
	kubetest.AwaitGone(t, recoveryArgoCD, "applicationsets.argoproj.io/later")
	assert.Empty(t, recoveryField(t, "later", ".metadata.deletionTimestamp"))
	assert.EqualValues(t, 1, restore("prune: true, backup: "+backup).Pruned)
	kubetest.AwaitGone(t, recoveryArgoCD, "applications.argoproj.io/later")

	t.Log("suspendSync stops RollingSync")
	argoCD("delete", "applicationsets.argoproj.io/rolling")
	kubetest.AwaitGone(t, recoveryArgoCD, "applications.argoproj.io/rolling")
	restore("suspendSync: true, include: [{kind: ApplicationSet, names: [rolling]}]")
	recoveryAwaitField(t, "rolling", ".status.sync.status", "OutOfSync")
	// This takes long enough for a sync to have begun.
	restore("dryRun: true")
	assert.Empty(t, recoveryField(t, "rolling", ".operation")+recoveryField(t, "rolling", ".status.operationState"))
	restore("include: [{kind: ApplicationSet, names: [rolling]}]")
	recoveryAwaitDeployed(t, "rolling")

	assert.Equal(t, later.UID, recoveryAwaitDeployed(t, "later").UID)
}
