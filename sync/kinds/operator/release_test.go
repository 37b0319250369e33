package operator_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

const rolledOut = "{observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}"

func newRelease(t *testing.T, spec string) world {
	t.Helper()
	return world{synctest.New(t, operator.Controller(), `{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop},
		spec: {namespace: shop, manifests: [{inline: first}]`+spec+`}}`), t}
}

// released is newRelease, brought to Ready with one Deployment.
func released(t *testing.T, spec string) world {
	t.Helper()
	w := newRelease(t, spec)
	w.Settle()
	w.applyRelease("Deployment", rolledOut, false)
	require.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	return w
}

// applyRelease does what the worker would, for a release with one workload.
func (w world) applyRelease(kind, status string, autoscaled bool) {
	w.t.Helper()
	w.unrelate(kind)
	w.relate(`{apiVersion: apps/v1, kind: %s, spec: {replicas: 1}, status: %s,
		metadata: {namespace: shop, name: op, uid: u, generation: 1, creationTimestamp: %q, labels: {davit.dev/release: shop}}}`, kind, status, w.Now.Format(time.RFC3339))
	job := w.job("release")
	report := operator.ReleaseReport{
		Report: crds.Report{Job: job.GetName(), CRDs: []v1alpha1.CRDStatus{ownCRD}},
		Release: &v1alpha1.ReleaseStatus{Job: job.GetName(), Objects: 2, LeftOut: []string{"Pod smoke (test)"}, Workloads: []v1alpha1.ReleaseWorkload{{
			Kind: kind, Namespace: "shop", Name: "op", UID: "u", Generation: 1,
			SpecHash: operator.SpecHash(map[string]any{"replicas": 1}, autoscaled), Autoscaled: autoscaled,
		}}},
	}
	w.Set(w.One("ConfigMap"), string(synctest.As[json.RawMessage](w.t, report)), "data", task.ReportKey)
	w.Finish(job, 0)
}

func (w world) workload() *synctest.Object { return synctest.OfKind(w.Related, "Deployment")[0] }

func (w world) after(pause time.Duration) synctest.Answer {
	w.Now = w.Now.Add(pause)
	return w.Settle()
}

func TestAReleaseHasRightsOnlyWhileItIsApplied(t *testing.T) {
	w := newRelease(t, ", usePullSecrets: true")
	w.Settings.RegistryMirror, w.Settings.PullSecrets = "mirror.test", []string{"key"}
	w.Settle()
	assert.Contains(t, w.kinds("worker"), "ClusterRoleBinding")
	input := inputOf[operator.ReleaseInput](w, "release")
	assert.Equal(t, []string{"key"}, input.PullSecrets)
	assert.Empty(t, input.RegistryMirror)

	w.applyRelease("Deployment", "{}", false)
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason())
	assert.NotContains(t, w.kinds("worker"), "ClusterRoleBinding")
	assert.Equal(t, v1alpha1.OperatorStageWorkloads, w.status().Stage)

	w.Set(w.workload(), synctest.Parse(t, "{kind: a, status: "+rolledOut+"}").Object["status"], "status")
	answer := w.Settle()
	assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
	assert.Contains(t, answer.Message(), "left out: Pod smoke (test).")
	assert.Zero(t, answer.ResyncAfterSeconds)
}

func TestAWorkloadThatDoesNotRollOutStallsWithinTwoMinutes(t *testing.T) {
	for kind, status := range map[string]string{
		"Deployment":  "{observedGeneration: 1, replicas: 2, updatedReplicas: 1, availableReplicas: 1}",
		"StatefulSet": "{observedGeneration: 1, replicas: 1, updatedReplicas: 1}",
		"DaemonSet":   "{observedGeneration: 1, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 1}",
	} {
		w := newRelease(t, "")
		w.Settle()
		w.applyRelease(kind, status, false)
		answer := w.Settle()
		require.False(t, answer.Stalled(), kind)
		require.Less(t, answer.ResyncAfterSeconds, 120.0, kind)

		answer = w.after(time.Duration(answer.ResyncAfterSeconds) * time.Second)
		assert.True(t, answer.Stalled(), kind)
		assert.Equal(t, v1alpha1.ReasonRolloutFailed, answer.Reason(), kind)
	}
}

func TestADamagedWorkloadIsRepairedAtOnce(t *testing.T) {
	for message, damage := range map[string]func(world){
		"is missing":                         func(w world) { w.unrelate("Deployment") },
		"was changed after davit applied it": func(w world) { w.Set(w.workload(), 0, "spec", "replicas") },
	} {
		w := released(t, "")
		w.after(time.Hour)
		damage(w)
		answer := w.Step()
		assert.Contains(t, answer.Message(), "Deployment shop/op "+message)
		w.Settle()
		require.Len(t, w.Unfinished(), 1)

		w.applyRelease("Deployment", rolledOut, false)
		assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	}
}

func TestAControllerThatKeepsEditingAWorkloadIsNamed(t *testing.T) {
	w := released(t, "")
	owning := func(manager, field string, at time.Time) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, Time: new(metav1.NewTime(at)), FieldsV1: metav1.NewFieldsV1(`{"f:` + field + `":{}}`)}
	}
	edit := func() {
		w.Set(w.workload(), 2, "spec", "replicas")
		w.workload().SetManagedFields([]metav1.ManagedFieldsEntry{
			owning("davit/shop", "spec", w.Now), owning("tuner", "spec", w.Now),
			owning("kubectl-rollout", "spec", w.Now.Add(-time.Hour)), owning("kube-controller-manager", "status", w.Now),
		})
	}
	edit()
	repairs := 0
	for end := w.Now.Add(3 * time.Minute); w.Now.Before(end); w.after(5 * time.Second) {
		if len(w.Unfinished()) > 0 {
			repairs++
			w.applyRelease("Deployment", rolledOut, false)
			edit()
		}
	}
	assert.Equal(t, 3, repairs)
	answer := w.Ask()
	assert.True(t, answer.Stalled())
	assert.Contains(t, answer.Message(), "Deployment shop/op was changed by tuner after")
	assert.NotContains(t, w.kinds("worker"), "ClusterRoleBinding")

	w.after(5 * time.Minute)
	w.applyRelease("Deployment", rolledOut, false)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason(), "once the controller has stopped")
}

func TestAMissingSourceIsNotTakenForTheEarlierSpec(t *testing.T) {
	w := world{synctest.New(t, operator.Controller(),
		`{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop}, spec: {namespace: shop, image: "shop:v1"}}`), t}
	w.Provide()
	require.Equal(t, v1alpha1.ReasonReady, w.Converge().Reason())
	w.SetSpec([]v1alpha1.CRDSource{{ConfigMapRef: &v1alpha1.ObjectRef{Name: "absent"}}}, "crds")
	assert.Equal(t, v1alpha1.ReasonSourceUnavailable, w.Settle().Reason())
}

func TestAnAutoscalersWorkAndALostReportRunNothing(t *testing.T) {
	w := newRelease(t, "")
	w.Settle()
	w.applyRelease("Deployment", rolledOut, true)
	w.Settle()
	w.Set(w.workload(), 3, "spec", "replicas")
	w.Remove(w.One("ConfigMap"))
	w.after(time.Minute)
	assert.Empty(t, w.Unfinished())
}

func TestReadyStaysTrueThroughAVerification(t *testing.T) {
	w := released(t, ", verifyEvery: 1h")
	staysReady := func() (answer synctest.Answer) {
		for range 6 {
			answer = w.Step()
			require.Equal(t, v1alpha1.ReasonReady, answer.Reason(), answer.Message())
		}
		return answer
	}
	for range 2 {
		require.InDelta(t, time.Hour.Seconds(), staysReady().ResyncAfterSeconds, 0)
		require.NotContains(t, w.kinds("worker"), "ClusterRoleBinding")
		w.Now = w.Now.Add(time.Hour)
		staysReady()
		require.Len(t, w.Unfinished(), 1)
		w.applyRelease("Deployment", rolledOut, false)
	}

	w.after(time.Hour)
	w.finish("release", task.Conflict.Code, saying(v1alpha1.ReasonConflict, "taken"))
	assert.Equal(t, v1alpha1.ReasonConflict, w.Settle().Reason())
	assert.Equal(t, v1alpha1.ReasonConflict, w.after(time.Minute).Reason(), "the retry is no verification")
}

func TestAnUpgradeIsNoVerification(t *testing.T) {
	w := released(t, ", verifyEvery: 1h")
	w.Now = w.Now.Add(time.Hour)
	w.Step()
	w.SetSpec([]any{map[string]string{"inline": "second"}}, "manifests")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason())
}

func TestAReleaseIsDrainedBeforeItIsRemoved(t *testing.T) {
	w := released(t, ", uninstall: {customResources: Delete, crds: Delete, order: [Widget]}")
	w.Delete()
	for _, step := range []string{"resources", "objects", "definitions"} {
		require.False(t, w.Settle().Finalized)
		require.Equal(t, []*synctest.Object{w.job(step)}, w.Unfinished())
		assert.False(t, inputOf[operator.UninstallInput](w, step).Unserved)
		w.finish(step, 0, crds.Report{})
	}
	assert.Equal(t, []string{"Widget"}, inputOf[operator.UninstallInput](w, "resources").Order)
	assert.True(t, w.Step().Finalized)
}

func TestAStoppedOperatorIsNotSaidToRun(t *testing.T) {
	assert.Contains(t, installed(t, ", replicas: 0").Ask().Message(), "stopped: spec.replicas is 0")
}

func TestReadyNamesAForeignCRDThatDiffers(t *testing.T) {
	w := newWorld(t, "")
	w.Settle()
	w.finish("crds", 0, crds.Report{CRDs: []v1alpha1.CRDStatus{{Name: theirsCRD.Name, Origin: v1alpha1.CRDForeign, Differs: true}}})
	answer := w.Converge()
	assert.Equal(t, v1alpha1.ReasonReady, answer.Reason())
	assert.Contains(t, answer.Message(), "differ from the source and are left as they are: "+theirsCRD.Name)
}

func TestTheCRDJobMayListOnlyWhatItMayChange(t *testing.T) {
	w := installed(t, "")
	w.editSource("second")
	w.Settle()
	rules := func() string { return string(synctest.As[json.RawMessage](t, w.One("ClusterRole").Object["rules"])) }
	assert.Contains(t, rules(), `"resources":["widgets"],"verbs":["list"]`)
	assert.NotContains(t, rules(), "gadgets")

	report := saying(v1alpha1.ReasonCheckingObjects, "")
	report.Narrowed = []string{"things.example.com"}
	w.finish("crds", crds.CheckingObjects.Code, report)
	assert.False(t, w.Settle().Stalled())
	w.after(time.Minute)
	assert.Contains(t, rules(), `"resources":["things"],"verbs":["list"]`)
}

func TestAWebhookThatCanStopJobsIsNamed(t *testing.T) {
	for webhook, named := range map[string]bool{
		`rules: [{apiGroups: [""], resources: [pods]}]`:                        true,
		`rules: [{apiGroups: ["*"], resources: ["*"]}]`:                        true,
		`rules: [{apiGroups: [""], resources: [pods]}], failurePolicy: Ignore`: false,
		`rules: [{apiGroups: [example.com], resources: ["*"]}]`:                false,
	} {
		w := newRelease(t, "")
		w.relate(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: policy}, webhooks: [{name: a.example.com, %s}]}`, webhook)
		assert.NotContains(t, w.Settle().Message(), "a.example.com")
		answer := w.after(2 * time.Minute)
		require.Equal(t, v1alpha1.ReasonPodNotStarted, answer.Reason())
		assert.Equal(t, named, strings.Contains(answer.Message(), "a.example.com of MutatingWebhookConfiguration policy"), webhook)
	}
}

func TestARunAdoptsWhatAnEarlierInstallHasLeft(t *testing.T) {
	w := released(t, "")
	w.relate(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: davit-system, name: shop-release-earlier,
		labels: {controller-uid: earlier, app.kubernetes.io/component: worker}}}`)
	assert.Contains(t, w.after(time.Minute).Message(), "shop-release-earlier is left from an earlier resource")
	assert.Equal(t, "shop", inputOf[operator.ReleaseInput](w, "release").Leftovers["app.kubernetes.io/instance"])
}

func TestATenantCannotMakeAnUninstallLookLikeAnOrphaning(t *testing.T) {
	w := released(t, "")
	w.Delete()
	w.relate(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: tenant, name: x, labels: {davit.dev/release: shop, controller-uid: %s}}}`, w.Parent.GetUID())
	assert.Contains(t, w.uninstall(), v1alpha1.OperatorStageDeletingRelease)
}

func TestTheWorkloadsOfAFailedInstallServeItsUninstall(t *testing.T) {
	for manager, unserved := range map[string]bool{"davit/shop": false, "kubectl": true} {
		w := newRelease(t, "")
		w.Settle()
		w.Finish(w.job("release"), operator.WebhookNotReady.Code)
		w.relate(`{apiVersion: apps/v1, kind: Deployment,
			metadata: {namespace: kube-system, name: op, labels: {davit.dev/release: shop}, managedFields: [{manager: %s}]}}`, manager)
		w.Delete()
		w.Settle()
		assert.Equal(t, unserved, inputOf[operator.UninstallInput](w, "objects").Unserved, manager)
	}
}

func TestNothingIsRepairedOrUpgradedWhileSuspended(t *testing.T) {
	w := released(t, "")
	w.SetSpec(true, "suspend")
	w.Set(w.workload(), 0, "spec", "replicas")
	w.SetSpec([]any{map[string]string{"inline": "second"}}, "manifests")
	assert.Equal(t, v1alpha1.ReasonSuspended, w.after(time.Hour).Reason())
	assert.Empty(t, w.Unfinished())

	w.SetSpec(false, "suspend")
	w.Settle()
	assert.Len(t, w.Unfinished(), 1)
}

func TestTheEndOfASuspensionAppliesTheSameSpecAgain(t *testing.T) {
	w := released(t, "")
	w.SetSpec(true, "suspend")
	w.after(time.Hour)
	w.SetSpec(false, "suspend")
	w.Settle()
	assert.Len(t, w.Unfinished(), 1)
}

func TestASuspendedImageKeepsItsDeploymentAsItIs(t *testing.T) {
	w := installed(t, "")
	before := w.One("Deployment").DeepCopy()
	w.SetSpec(true, "suspend")
	w.SetSpec("shop:next", "image")
	assert.Equal(t, v1alpha1.ReasonSuspended, w.Settle().Reason())
	assert.Equal(t, before.Object["spec"], w.One("Deployment").Object["spec"])
}

func TestARunPrunesOnceTheWorkloadsHaveRolledOut(t *testing.T) {
	w := newRelease(t, "")
	w.Settle()
	w.applyRelease("Deployment", "{}", false)
	report := w.One("ConfigMap")
	text := report.Object["data"].(map[string]any)[task.ReportKey].(string)
	w.Set(report, strings.Replace(text, `"objects":2`, `"objects":2,"unpruned":["ConfigMap shop/old"]`, 1), "data", task.ReportKey)
	assert.Contains(t, w.after(time.Minute).Message(), "stay until it has rolled out: ConfigMap shop/old.")
	assert.Empty(t, w.Unfinished())

	w.Set(w.workload(), synctest.Parse(t, "{kind: a, status: "+rolledOut+"}").Object["status"], "status")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason())
	w.applyRelease("Deployment", rolledOut, false)
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
}

func TestAFailedHookIsNotRepeatedUnasked(t *testing.T) {
	w := world{synctest.New(t, operator.Controller(), `{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop},
		spec: {namespace: shop, chart: {repository: "oci://example.com", name: op, version: "1", valuesFrom: [{secretRef: {name: key}}]}}}`), t}
	w.Settle()
	assert.Equal(t, "shop", inputOf[operator.ReleaseInput](w, "release").Chart.ReleaseName)
	w.finish("release", operator.HookFailed.Code, saying(v1alpha1.ReasonHookFailed, "Job shop/migrate"))
	assert.Contains(t, w.after(time.Hour).Message(), "Job shop/migrate")
	assert.Empty(t, w.Unfinished())

	w.SetSpec("2", "chart", "version")
	w.Settle()
	assert.Len(t, w.Unfinished(), 1)
}
