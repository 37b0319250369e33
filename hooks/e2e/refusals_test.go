//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// refuse puts an admission policy in force that refuses one operation on a resource in a namespace, and returns what lifts it.
func refuse(t *testing.T, namespace, operation, resource string) (lift func()) {
	t.Helper()
	name := namespace + "-" + strings.ToLower(operation)
	kubetest.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [%[3]s], resources: [%[4]s]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [%[1]s]}
  validations: [{expression: "false", message: refused by the test}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, name, namespace, operation, resource))
	lift = func() {
		kubetest.Kubectl(t, "delete", "--ignore-not-found", "validatingadmissionpolicybinding/"+name, "validatingadmissionpolicy/"+name)
	}
	t.Cleanup(lift)
	kubetest.Eventually(t, func() error {
		if _, err := kubetest.Try("", "create", "configmap", name, "-n", namespace, "--dry-run=server"); err == nil {
			return errors.New("the policy is not yet in force")
		}
		return nil
	})
	return lift
}

func TestARefusedChangeOfACronJobStallsTheExport(t *testing.T) {
	backupCRDs(t)
	namespace := backupArgoCD(t)
	const cronJob = "cronjobs/nightly-schedule"
	backupApplyExport(t, namespace, `schedule: "0 2 1 1 *"`)
	kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonReady)

	lift := refuse(t, namespace, "UPDATE", "cronjobs")
	backupApplyExport(t, namespace, `schedule: "0 2 1 1 *", suspend: true`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonChildOutdated), "CronJob "+namespace+"/nightly-schedule (spec.suspend)")
	tree, err := installDavit("", "status", backupExportRef, "-n", namespace)
	require.NoError(t, err)
	assert.Contains(t, tree, "refused by the test")
	lift()
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonReady), "The schedule is suspended")
	assert.True(t, *kubetest.Get[batchv1.CronJob](t, namespace, cronJob).Spec.Suspend)

	lift = refuse(t, namespace, "DELETE", "cronjobs")
	backupApplyExport(t, namespace, "")
	assert.Contains(t, kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonChildRemains), "CronJob "+namespace+"/nightly-schedule")
	lift()
	kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonReady)
	assert.Empty(t, kubetest.List[batchv1.CronJob](t, namespace, "cronjobs", ""))
}

func TestARefusedRemovalOfRulesStallsTheManager(t *testing.T) {
	rolloutsEnsureCRDs(t)
	t.Parallel()
	namespace := kubetest.Namespace(t)
	rolloutsReach(t, namespace, `{extraRules: [{apiGroups: [route.openshift.io], resources: [routes], verbs: [get]}]}`)

	lift := refuse(t, namespace, "UPDATE", "roles")
	rolloutsApply(t, namespace, "main", `{}`)
	assert.Contains(t, kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonChildOutdated), "Role "+namespace+"/argo-rollouts (rules)")
	lift()
	kubetest.AwaitReason(t, namespace, rolloutsManager, v1alpha1.ReasonReady)
	assert.NotContains(t, fmt.Sprint(kubetest.Get[rbacv1.Role](t, namespace, "roles/argo-rollouts").Rules), "route.openshift.io")
}

func TestARefusedChildIsTriedAgainAtLeastOnceAMinute(t *testing.T) {
	backupCRDs(t)
	namespace, audit := backupArgoCD(t), kubetest.Audit(t)
	lift := refuse(t, namespace, "CREATE", "serviceaccounts")
	backupApplyExport(t, namespace, "")
	kubetest.AwaitReason(t, namespace, backupExportRef, v1alpha1.ReasonChildMissing)
	// Metacontroller's own pauses have passed a minute by then.
	time.Sleep(2 * time.Minute)
	lift()
	backupAwait(t, namespace, "")

	var tries []time.Time
	for _, e := range audit() {
		if e.ByMetacontroller() && e.Writes() && e.ObjectRef.Namespace == namespace && e.ObjectRef.Resource == "serviceaccounts" {
			tries = append(tries, e.RequestReceivedTimestamp)
		}
	}
	require.Greater(t, len(tries), 4)
	for i := range tries[1:] {
		assert.Less(t, tries[i+1].Sub(tries[i]), time.Minute)
	}
}
