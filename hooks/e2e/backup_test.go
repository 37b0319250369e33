//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	backupExportRef  = "argocdexports.davit.dev/nightly"
	backupRestoreRef = "argocdrestores.davit.dev/back"
)

func TestBackup(t *testing.T) {
	backupCRDs(t)
	for name, test := range map[string]func(*testing.T){
		"claim": backupToClaim, "restore-once": backupRestoresOnce, "restore-options": backupRestoreOptions,
		"schedule": backupOnSchedule, "other-namespaces": backupOtherNamespaces, "hold": backupHoldsAcrossANewKey, "drill": backupDrill,
		"s3-disaster": backupDisaster, "azure": backupToAzure, "gcp": backupToGCP, "bucket-keys": backupWithABucketsKeys,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func backupApplyExport(t *testing.T, namespace, spec string) {
	t.Helper()
	kubetest.Apply(t, namespace, "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: nightly}, spec: {"+spec+"}}")
}

// backupAwait waits for a good backup that is not the one named.
func backupAwait(t *testing.T, namespace, not string) *v1alpha1.BackupSummary {
	t.Helper()
	var last *v1alpha1.BackupSummary
	kubetest.Eventually(t, func() error {
		export := kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef)
		if err := (kubetest.Parent{ObjectMeta: export.ObjectMeta, Status: export.Status.Status}).Shows(v1alpha1.ReasonReady); err != nil {
			return err
		}
		if last = export.Status.LastBackup; last == nil || last.Name == not || export.Status.Phase != v1alpha1.PhaseCompleted {
			return errors.New("no new backup")
		}
		return nil
	})
	return last
}

// backupRestore replaces the restore with one of this spec, and waits for a reason.
func backupRestore(t *testing.T, namespace, spec string, reason v1alpha1.Reason) (*v1alpha1.RestoreResult, string) {
	t.Helper()
	kubetest.Kubectl(t, "-n", namespace, "delete", backupRestoreRef, "--ignore-not-found", "--cascade=foreground")
	kubetest.Apply(t, namespace, "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDRestore, metadata: {name: back}, spec: {"+spec+"}}")
	message := kubetest.AwaitReason(t, namespace, backupRestoreRef, reason)
	return kubetest.Get[v1alpha1.ArgoCDRestore](t, namespace, backupRestoreRef).Status.Result, message
}

func backupCounts(result *v1alpha1.RestoreResult) [4]int32 {
	return [4]int32{result.Created, result.Updated, result.Unchanged, result.Pruned}
}

// backupRoundTrip exports, wipes and restores, and returns the backup.
func backupRoundTrip(t *testing.T, namespace, spec string) *v1alpha1.BackupSummary {
	t.Helper()
	before := backupSnapshot(t, namespace, "saved")
	require.Len(t, before, backupObjectCount)
	backupApplyExport(t, namespace, spec)
	made := backupAwait(t, namespace, "")
	assert.Equal(t, map[string]int32{"ConfigMap": 5, "Secret": 3, "AppProject": 1, "Application": 1, "ApplicationSet": 1}, made.Counts)

	backupWipe(t, namespace)
	result, _ := backupRestore(t, namespace, "from: {exportName: nightly}", v1alpha1.ReasonReady)
	assert.Equal(t, made.Name, result.Backup)
	assert.True(t, result.Verified)
	assert.Equal(t, [4]int32{backupObjectCount, 0, 0, 0}, backupCounts(result))
	assert.Equal(t, before, backupSnapshot(t, namespace, "saved"))
	return made
}

func backupToClaim(t *testing.T) {
	namespace := backupArgoCD(t)
	made := backupRoundTrip(t, namespace, "")
	kubetest.RequireQuiet(t, namespace, backupExportRef)
	kubetest.RequireQuiet(t, namespace, backupRestoreRef)
	logs := kubetest.Kubectl(t, "-n", namespace, "logs", "-l", "davit.dev/parent", "--tail=-1")
	assert.Contains(t, logs, made.Name)
	assert.NotContains(t, logs, "canary")
	key := kubetest.Get[corev1.Secret](t, namespace, "secrets/nightly-export")

	for _, cascade := range []string{"foreground", "background"} {
		kubetest.Kubectl(t, "-n", namespace, "delete", backupExportRef, "--cascade="+cascade)
		kubetest.AwaitGone(t, namespace, "serviceaccounts/nightly-export")
		assert.Nil(t, kubetest.Get[corev1.PersistentVolumeClaim](t, namespace, "persistentvolumeclaims/nightly").DeletionTimestamp)
		assert.Equal(t, key, kubetest.Get[corev1.Secret](t, namespace, "secrets/nightly-export"))
		if cascade == "foreground" {
			backupApplyExport(t, namespace, "")
			assert.Equal(t, made.KeyFingerprint, backupAwait(t, namespace, made.Name).KeyFingerprint)
		}
	}
	result, _ := backupRestore(t, namespace, "from: {storage: {claimName: nightly, secretName: nightly-export}}, backup: "+made.Name, v1alpha1.ReasonReady)
	assert.Equal(t, [4]int32{0, 0, backupObjectCount, 0}, backupCounts(result))

	kubetest.Kubectl(t, "-n", namespace, "delete", "secret/nightly-export")
	backupApplyExport(t, namespace, "")
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonKeyMissing), "holds backups")
	kubetest.AwaitGone(t, namespace, "secrets/nightly-export")
}

func backupRestoresOnce(t *testing.T) {
	namespace := backupArgoCD(t)
	backupRoundTrip(t, namespace, "")
	kubetest.Kubectl(t, "-n", namespace, "patch", "configmap/argocd-cm", "-p", `{"data":{"url":"https://since.example.com"}}`)
	url := func() string { return kubetest.Get[corev1.ConfigMap](t, namespace, "configmaps/argocd-cm").Data["url"] }

	// A resource that is created again has lost its Job, its report and its status at once.
	result, message := backupRestore(t, namespace, "from: {exportName: nightly}", v1alpha1.ReasonAlreadyRestored)
	assert.Contains(t, message, result.Time.UTC().Format(time.RFC3339))
	assert.Equal(t, [4]int32{backupObjectCount, 0, 0, 0}, backupCounts(result), "the first run's result")
	assert.Equal(t, "https://since.example.com", url())
	assert.False(t, meta.IsStatusConditionTrue(kubetest.Get[v1alpha1.ArgoCDRestore](t, namespace, backupRestoreRef).Status.Conditions, v1alpha1.ConditionReady))

	out, err := installDavit("n\n", "restore", "nightly", "-n", namespace)
	require.Error(t, err)
	assert.Contains(t, out, "update ConfigMap "+namespace+"/argocd-cm\n      data.url\n")
	assert.Equal(t, "https://since.example.com", url())

	kubetest.Kubectl(t, "-n", namespace, "annotate", backupRestoreRef, v1alpha1.RunAnnotation+"=again")
	kubetest.Eventually(t, func() error {
		status := kubetest.Get[v1alpha1.ArgoCDRestore](t, namespace, backupRestoreRef).Status
		if status.Phase != v1alpha1.PhaseCompleted || backupCounts(status.Result) != [4]int32{0, 1, backupObjectCount - 1, 0} {
			return fmt.Errorf("%s: %+v", status.Phase, status.Result)
		}
		return nil
	})
	assert.Equal(t, "https://argocd.example.com", url())
	kubetest.AwaitReason(t, namespace, backupRestoreRef, v1alpha1.ReasonReady)
	kubetest.AwaitGone(t, namespace, "rolebindings/back-restore")
}

func backupRestoreOptions(t *testing.T) {
	namespace := backupArgoCD(t)
	backupApplyExport(t, namespace, "")
	made := backupAwait(t, namespace, "")
	kubetest.Apply(t, namespace, `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: later, labels: {saved: "no"}, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec: {project: shop, destination: {name: in-cluster}}`)
	before := backupSnapshot(t, namespace, "saved")

	_, message := backupRestore(t, namespace, "from: {exportName: nightly}, prune: true", v1alpha1.ReasonBackupAmbiguous)
	assert.Contains(t, message, made.Name)

	spec := "from: {exportName: nightly}, prune: true, suspendSync: true, backup: " + made.Name
	want := [4]int32{0, 2, backupObjectCount - 2, 1}
	result, _ := backupRestore(t, namespace, spec+", dryRun: true", v1alpha1.ReasonReady)
	assert.Equal(t, want, backupCounts(result))
	assert.Contains(t, result.Changes, v1alpha1.RestoreChange{
		Object: "Application " + namespace + "/cart", Action: "update", Fields: []string{"spec.syncPolicy.automated.prune"},
	})
	assert.Equal(t, before, backupSnapshot(t, namespace, "saved"))

	result, _ = backupRestore(t, namespace, spec, v1alpha1.ReasonReady)
	assert.Equal(t, want, backupCounts(result))
	// With its finalizer it would stay, since no Argo CD runs here.
	kubetest.AwaitGone(t, namespace, "applications.argoproj.io/later")
	assert.NotContains(t, fmt.Sprint(backupSnapshot(t, namespace, "saved")), "automated")
}

func backupOnSchedule(t *testing.T) {
	namespace := backupArgoCD(t)
	backupApplyExport(t, namespace, `schedule: "0 25 * * *"`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonInvalidSpec), "spec.schedule")

	backupApplyExport(t, namespace, `schedule: "@every 20s", timeZone: Europe/Zurich, retention: {keepLast: 2}`)
	made := backupAwait(t, namespace, "")
	kubetest.Kubectl(t, "-n", namespace, "delete", "configmap/argocd-cm")
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonArgoCDNotFound), "no ConfigMap argocd-cm")
	status := kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef).Status
	assert.Equal(t, v1alpha1.PhaseFailed, status.Phase)
	assert.Equal(t, v1alpha1.ReasonArgoCDNotFound, status.LastFailure.Reason)
	assert.NotNil(t, status.NextRun)
	kubetest.Kubectl(t, "-n", namespace, "create", "configmap", "argocd-cm")
	backupAwait(t, namespace, status.LastBackup.Name)

	kubetest.Kubectl(t, "-n", namespace, "create", "serviceaccount", "argocd-application-controller")
	backupApplyExport(t, namespace, `schedule: "0 2 * * *", suspend: true, pod: {serviceAccountName: argocd-application-controller}`)
	made = backupAwait(t, namespace, made.Name)
	cronJob := kubetest.Get[batchv1.CronJob](t, namespace, "cronjobs/nightly-schedule").Spec
	assert.Equal(t, "0 2 * * *", cronJob.Schedule)
	assert.Equal(t, "Etc/UTC", *cronJob.TimeZone)
	assert.True(t, *cronJob.Suspend)
	assert.Equal(t, "argocd-application-controller", cronJob.JobTemplate.Spec.Template.Spec.ServiceAccountName)

	kubetest.Kubectl(t, "-n", namespace, "annotate", backupExportRef, v1alpha1.RunAnnotation+"=now")
	kubetest.Eventually(t, func() error {
		if run := kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef).Status.Run; run == nil || run.Result != v1alpha1.RunSucceeded {
			return fmt.Errorf("the run is %+v", run)
		}
		return nil
	})
	backupAwait(t, namespace, made.Name)
	kubetest.RequireQuiet(t, namespace, backupExportRef)
}

func backupOtherNamespaces(t *testing.T) {
	namespace, team, excluded := backupArgoCD(t), backupNamespace(t), backupNamespace(t)
	for _, other := range []string{team, excluded} {
		kubetest.Apply(t, other, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: cart}, spec: {project: shop, destination: {name: team}}}`)
	}
	served := fmt.Sprintf("/^(%s|%s)$/,does-not-exist", team, excluded)
	kubetest.Apply(t, namespace, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {application.namespaces: %q}}", served))
	backupApplyExport(t, namespace, "excludeNamespaces: ["+excluded+"]")
	refusal := kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonBackupIncomplete)
	assert.EqualValues(t, 1, kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef).Status.LastBackup.Counts["Application"], "it is made all the same")
	backupGrant(t, refusal)
	backupDavit(t, namespace, "run", backupExportRef)
	assert.EqualValues(t, 2, backupAwait(t, namespace, "").Counts["Application"])

	// The one grant serves each later restore too.
	for range 2 {
		kubetest.Kubectl(t, "-n", team, "delete", "applications.argoproj.io/cart")
		assert.Contains(t, backupDavit(t, namespace, "restore", "nightly", "--yes"), "create Application "+team+"/cart\n")
		assert.Contains(t, backupSnapshot(t, team, ""), "applications.argoproj.io/cart")
	}

	kubetest.Kubectl(t, "delete", "clusterrolebinding", "davit-backup:"+namespace)
	backupWipe(t, namespace)
	_, refusal = backupRestore(t, namespace, "from: {exportName: nightly}", v1alpha1.ReasonAccessDenied)
	assert.Empty(t, backupSnapshot(t, namespace, "saved"), "nothing is written before all can be")
	backupGrant(t, refusal)
	kubetest.AwaitReason(t, namespace, backupRestoreRef, v1alpha1.ReasonReady)
}

// backupGrant runs the command that a refusal prints.
func backupGrant(t *testing.T, refusal string) {
	t.Helper()
	command := strings.Fields(regexp.MustCompile("kubectl create clusterrolebinding [^`]+").FindString(refusal))
	require.NotEmpty(t, command, refusal)
	kubetest.Kubectl(t, command[1:]...)
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "clusterrolebinding", command[3], "--ignore-not-found") })
}

// backupDavit runs a command that must succeed.
func backupDavit(t *testing.T, namespace string, args ...string) string {
	t.Helper()
	out, err := installDavit("", append(args, "-n", namespace)...)
	require.NoError(t, err, out)
	return out
}

// backupAgain asks for another backup, and waits for it.
func backupAgain(t *testing.T, namespace string, last *v1alpha1.BackupSummary) *v1alpha1.BackupSummary {
	t.Helper()
	kubetest.Kubectl(t, "-n", namespace, "annotate", "--overwrite", backupExportRef, v1alpha1.RunAnnotation+"=after-"+last.Name)
	return backupAwait(t, namespace, last.Name)
}

func backupHoldsAcrossANewKey(t *testing.T) {
	namespace := backupArgoCD(t)
	status := func() v1alpha1.ArgoCDExportStatus {
		return kubetest.Get[v1alpha1.ArgoCDExport](t, namespace, backupExportRef).Status
	}
	backupApplyExport(t, namespace, "retention: {keepLast: 1}")
	good := backupAwait(t, namespace, "")

	key := kubetest.Get[corev1.Secret](t, namespace, "secrets/nightly-export").Data["backup.key"]
	kubetest.Kubectl(t, "-n", namespace, "patch", "secret/nightly-export", "-p", fmt.Sprintf(`{"stringData": {"backup.key": "new", "backup.key.old": %q}}`, key))
	backupDropFinalizers(t, namespace)
	kubetest.Kubectl(t, "-n", namespace, "delete", "applications.argoproj.io/cart")
	wiped := backupAgain(t, namespace, good)
	assert.NotEqual(t, good.KeyFingerprint, wiped.KeyFingerprint)
	require.Len(t, status().Backups, 2)
	assert.Equal(t, v1alpha1.RetainedBackup{Name: good.Name, Time: good.Time, Counts: good.Counts, Held: true}, status().Backups[1])

	const cart = "from: {exportName: nightly}, include: [{kind: Application, names: [cart]}]"
	_, message := backupRestore(t, namespace, cart, v1alpha1.ReasonBackupAmbiguous)
	assert.Contains(t, message, good.Name+" (Applications: 1), by export "+namespace+"/nightly")
	backupRestore(t, namespace, cart+", backup: "+wiped.Name, v1alpha1.ReasonNothingMatched)
	result, _ := backupRestore(t, namespace, cart+", backup: "+good.Name, v1alpha1.ReasonReady)
	assert.Equal(t, [4]int32{1, 0, 0, 0}, backupCounts(result))

	held := meta.FindStatusCondition(status().Conditions, v1alpha1.ConditionBackupHeld)
	require.NotNil(t, held)
	release := strings.Fields(strings.Split(held.Message, "`")[1])
	kubetest.Kubectl(t, release[1:]...)
	backupAgain(t, namespace, wiped)
	assert.Len(t, status().Backups, 1)
	assert.Nil(t, meta.FindStatusCondition(status().Conditions, v1alpha1.ConditionBackupHeld))
	kubetest.RequireQuiet(t, namespace, backupExportRef)
}
