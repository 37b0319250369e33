//go:build e2e

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/rbac"
)

// paste runs the command with which a message ends, in a shell as a user would.
func paste(t *testing.T, message string) {
	t.Helper()
	if _, args, found := strings.Cut(message, ": davit adopt "); found {
		out, err := installDavit("", strings.Fields("adopt "+args)...)
		require.NoError(t, err, out)
		return
	}
	start := strings.LastIndex(message, ": kubectl ")
	require.Positive(t, start, message)
	out, err := exec.CommandContext(t.Context(), "sh", "-c", message[start+2:]).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

const usersOwnObjects = `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: argocd-export}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: argocd-restore}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: argocd-export}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: argocd-export}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: argocd-export}
subjects: [{kind: ServiceAccount, name: argocd-export}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: argocd-schedule}
spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: theirs, image: theirs}]}}}}}
`

func TestTheUsersOwnObjectsAreNotTaken(t *testing.T) {
	backupCRDs(t)
	namespace := backupArgoCD(t)
	const export, restore, cronJob = "argocdexports.davit.dev/argocd", "argocdrestores.davit.dev/argocd", "cronjobs/argocd-schedule"
	others := []string{"serviceaccounts/argocd-export", "serviceaccounts/argocd-restore", "roles/argocd-export", "rolebindings/argocd-export"}
	snapshot := func(refs ...string) (objects []map[string]any) {
		for _, ref := range refs {
			objects = append(objects, kubetest.Get[map[string]any](t, namespace, ref))
		}
		return objects
	}
	kubetest.Apply(t, namespace, usersOwnObjects)
	before, theirCronJob := snapshot(others...), snapshot(cronJob)

	kubetest.Apply(t, namespace, `{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: argocd}, spec: {schedule: "0 2 1 1 *"}}`)
	kubetest.Apply(t, namespace, `{apiVersion: davit.dev/v1alpha1, kind: ArgoCDRestore, metadata: {name: argocd}, spec: {from: {exportName: argocd}}}`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, export, v1alpha1.ReasonChildMissing), "ServiceAccount "+namespace+"/argocd-export")
	assert.Contains(t, kubetest.AwaitReason(t, namespace, restore, v1alpha1.ReasonChildMissing), "ServiceAccount "+namespace+"/argocd-restore")
	assert.Len(t, kubetest.List[rbacv1.RoleBinding](t, namespace, "rolebindings", ""), 1, "their accounts gain no right")
	assert.Empty(t, kubetest.List[batchv1.Job](t, namespace, "jobs", ""), "no pod runs as their accounts")
	kubetest.Kubectl(t, "delete", "-n", namespace, restore, "--cascade=foreground")
	require.Equal(t, before, snapshot(others...))

	t.Log("With the other names free, the export comes as far as the CronJob.")
	kubetest.Kubectl(t, append([]string{"delete", "-n", namespace}, others...)...)
	kubetest.AwaitMessage(t, namespace, export, v1alpha1.ReasonChildMissing, "CronJob "+namespace+"/argocd-schedule")
	kubetest.Kubectl(t, "delete", "-n", namespace, export, "--cascade=foreground")
	assert.Equal(t, theirCronJob, snapshot(cronJob))
}

// A tool such as Velero brings children back with the old parent's label and no owner, and the parent with a new UID.
func TestOneCommandAdoptsTheChildrenOfAnEarlierParent(t *testing.T) {
	backupCRDs(t)
	namespace := backupArgoCD(t)
	const spec, cronJob = `schedule: "0 2 1 1 *"`, "cronjobs/nightly-schedule"
	backupApplyExport(t, namespace, spec)
	kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonReady)
	before := kubetest.Get[batchv1.CronJob](t, namespace, cronJob)
	kubetest.Kubectl(t, "delete", "-n", namespace, backupExportRef, "--cascade=orphan")

	backupApplyExport(t, namespace, spec)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonChildMissing), "davit adopt "+backupExportRef)
	kubetest.Kubectl(t, "-n", namespace, "create", "job", "theirs", "--image=theirs")
	planned, err := installDavit("", "adopt", "-n", namespace, "--dry-run")
	require.NoError(t, err)
	assert.Empty(t, kubetest.Get[batchv1.CronJob](t, namespace, cronJob).OwnerReferences)
	adopted, err := installDavit("", "adopt", "-n", namespace)
	require.NoError(t, err)
	assert.Equal(t, planned, adopted)
	assert.NotContains(t, adopted, "theirs")
	kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonReady)
	after := kubetest.Get[batchv1.CronJob](t, namespace, cronJob)
	assert.Equal(t, before.UID, after.UID)
	assert.Equal(t, kubetest.Get[kubetest.Parent](t, namespace, backupExportRef).UID, after.OwnerReferences[0].UID)

	t.Log("`davit run` ends with the result of its own run.")
	out, err := installDavit("", "run", backupExportRef, "-n", namespace, "--timeout", kubetest.Patience.String())
	require.NoError(t, err)
	assert.Contains(t, out, "The last backup is "+kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef).Status.LastBackup.Name)
	kubetest.Kubectl(t, "delete", "-n", namespace, "configmap/argocd-cm")
	_, err = installDavit("", "run", backupExportRef, "-n", namespace, "--timeout", kubetest.Patience.String())
	require.ErrorContains(t, err, "the run ended with ArgoCDNotFound")
	assert.Regexp(t, `(?s)History:.*ChildMissing.*Ready.*ArgoCDNotFound`, kubetest.Kubectl(t, "describe", "-n", namespace, backupExportRef))
}

func TestAForgedJobDoesNotReopenARestore(t *testing.T) {
	backupCRDs(t)
	namespace := backupArgoCD(t)
	backupRoundTrip(t, namespace, "")
	kubetest.Kubectl(t, "-n", namespace, "create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	before := kubetest.Get[v1alpha1.ArgoCDRestore](t, namespace, backupRestoreRef).Status

	job := kubetest.Get[batchv1.Job](t, namespace, "jobs/"+before.Run.Job)
	forged := unstructured.Unstructured{Object: map[string]any{"apiVersion": "batch/v1", "kind": "Job", "spec": map[string]any{
		"suspend":  true,
		"template": map[string]any{"spec": map[string]any{"restartPolicy": "Never", "containers": []any{map[string]any{"name": "a", "image": "a"}}}},
	}}}
	forged.SetName(job.Name)
	forged.SetLabels(job.Labels)
	forged.SetAnnotations(job.Annotations)
	text, err := forged.MarshalJSON()
	require.NoError(t, err)
	kubetest.Kubectl(t, "--as=editor", "-n", namespace, "delete", "job/"+job.Name, "configmap/back-restore-record")
	_, err = kubetest.Try(string(text), "--as=editor", "-n", namespace, "create", "-f", "-")
	require.NoError(t, err)

	kubetest.AwaitGone(t, namespace, "jobs/"+job.Name)
	kubetest.RequireQuiet(t, namespace, backupRestoreRef)
	assert.Equal(t, before, kubetest.Get[v1alpha1.ArgoCDRestore](t, namespace, backupRestoreRef).Status)
	roles := kubetest.List[rbacv1.Role](t, namespace, "roles", "app.kubernetes.io/name=argocd-restore")
	require.Len(t, roles, 1)
	assert.Equal(t, []rbacv1.PolicyRule{rbac.Rule("", "configmaps", "get patch", "back-restore-report"), rbac.Rule("davit.dev", "argocdrestores", "get", "back")}, roles[0].Rules)
}
