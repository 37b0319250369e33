package bootstrap_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/synctest"
)

const (
	instance          = "app.kubernetes.io/instance"
	repoServerService = "Service/argocd-repo-server"
)

func (w *world) selectedRelease(id string) string {
	return synctest.As[appsv1.Deployment](w.T, w.child(id)).Spec.Selector.MatchLabels[instance]
}

func (w *world) requireChartLayout(release string) {
	for id, container := range map[string]string{
		controller: "application-controller", server: "server", repoServer: "repo-server", setController: "applicationset-controller",
	} {
		require.Equal(w.T, release, w.selectedRelease(id), id)
		require.Equal(w.T, container, w.template(id).Spec.Containers[0].Name)
	}
	require.Empty(w.T, w.selectedRelease(redis), "the chart selects redis by its name alone")
	require.Equal(w.T, release, w.template(redis).Labels[instance])
	require.Nil(w.T, w.template(redis).Spec.Containers[0].ReadinessProbe, "the chart's would be a second handler")
}

// applyChartService does to the repo server's Service what Argo CD does when it applies the chart.
func (w *world) applyChartService() {
	service := w.child(repoServerService)
	w.Set(service, "argo-cd-10.1.1", "metadata", "labels", "helm.sh/chart")
	w.Set(service, "prod", "spec", "selector", instance)
	w.Set(service, []map[string]any{{"port": 8081, "targetPort": "repo-server"}}, "spec", "ports")
	w.track(repoServerService)
}

func TestTheFieldOrABackupChoosesTheChartsLayout(t *testing.T) {
	w := newWorld(t)
	w.SetSpec("argocd", "helmRelease")
	w.seed()
	require.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	w.requireChartLayout("argocd")

	w = newWorld(t)
	w.settle()
	w.namespace = true
	w.finish("crds")
	w.record = &bootstrap.Record{Owner: w.Parent.GetUID(), Redis: "first", HelmRelease: "restored", Root: bootstrap.RootState{Exists: true}}
	w.finish("seed")
	require.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	w.requireChartLayout("restored")
}

func TestWorkloadsAreReplacedWhenTheChartArrives(t *testing.T) {
	w := readyWorld(t)
	w.applyChartService()
	answer := w.Ask()
	assert.Equal(t, v1alpha1.ReasonHandingOver, answer.Reason())
	assert.Empty(t, synctest.OfKind(answer.Children, "StatefulSet"), "it stops before any Job has run")
	assert.Len(t, synctest.OfKind(answer.Children, "Deployment"), 1, "redis fits both")

	w.release(repoServerService)
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	w.requireChartLayout("prod")

	w.record.Takeover = bootstrap.Takeover{Application: "argocd", State: bootstrap.RootState{
		Exists: true, Sync: "OutOfSync", Error: `Deployment.apps "argocd-server" is invalid: spec.selector: Invalid value`,
	}}
	answer = w.giveToGit(redis)
	assert.Equal(t, v1alpha1.ReasonHandingOver, answer.Reason(), "there is nothing to fix in Git")
}

func TestAWorkloadThatGitCreatesMeanwhileIsGits(t *testing.T) {
	w := readyWorld(t)
	theirs := w.child(server).DeepCopy()
	w.applyChartService()
	w.release(repoServerService)
	w.Remove(w.child(server))
	w.Remove(w.child(controller))
	theirs.SetLabels(nil)
	theirs.SetOwnerReferences(nil)
	theirs.SetAnnotations(map[string]string{bootstrap.TrackingAnnotation: "argocd:server"})
	w.others = append(w.others, theirs)
	w.settle()
	w.record.HandedOver = append(w.record.HandedOver, server)
	w.finish("release")
	w.rollOut()
	assert.NotNil(t, w.child(controller))
}

func TestANewFieldReplacesNothingWhileTheSeedIsStalled(t *testing.T) {
	w := readyWorld(t)
	w.SetSpec("argocd", "helmRelease")
	w.SetSpec("other", "repository", "path")
	w.settle()
	assert.Empty(t, w.selectedRelease(controller))
	w.finish("seed")
	w.rollOut()
	w.requireChartLayout("argocd")
}

func TestThePlainManifestsReplaceNothingWhileTheSeedIsStalled(t *testing.T) {
	w := newWorld(t)
	w.SetSpec("argocd", "helmRelease")
	w.seed()
	w.rollOut()
	w.SetSpec("other", "repository", "path")
	w.giveToGit(repoServerService)
	assert.Equal(t, "argocd", w.selectedRelease(controller))
	w.finish("seed")
	w.rollOut()
	assert.Empty(t, w.selectedRelease(controller))
}

func TestTheControllerDoesNotWaitForTheServer(t *testing.T) {
	w := newWorld(t)
	w.seed()
	w.RollOut()
	if failing := w.child(server); failing != nil {
		w.Set(failing, 0, "status", "availableReplicas")
	}
	w.settle()
	assert.NotNil(t, w.child(controller))
}

func TestReadyNeedsServicesThatReachPods(t *testing.T) {
	for name, breakIt := range map[string]func(*world, *synctest.Object){
		"a label that no pod has": func(w *world, service *synctest.Object) { w.Set(service, "b", "spec", "selector", "a") },
		"a port that no pod has": func(w *world, service *synctest.Object) {
			w.Set(service, []map[string]any{{"port": 8081, "targetPort": "grpc"}}, "spec", "ports")
		},
	} {
		w := readyWorld(t)
		require.Equal(t, v1alpha1.ReasonReady, w.giveToGit(repoServerService).Reason())
		breakIt(w, w.other(repoServerService))
		answer := w.settle()
		assert.Equal(t, v1alpha1.ReasonNoEndpoints, answer.Reason(), name)
		assert.Contains(t, answer.Message(), "Service argocd/argocd-repo-server", name)
	}
}

func TestTheControllerStopsWhileGitRunsOneUnderAnotherName(t *testing.T) {
	w := readyWorld(t)
	replicas := func() int32 { return *synctest.As[appsv1.StatefulSet](t, w.child(controller)).Spec.Replicas }
	twin := synctest.Parse(t, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: argocd, name: argo-cd-application-controller,
		labels: {app.kubernetes.io/part-of: argocd, app.kubernetes.io/component: application-controller},
		annotations: {argocd.argoproj.io/tracking-id: "argocd:twin"}}}`)
	w.others = append(w.others, twin)
	w.settle()
	assert.EqualValues(t, 1, replicas(), "the other one may never start")
	w.Set(twin, 1, "status", "readyReplicas")
	assert.Contains(t, w.rollOut().Message(), "Git runs StatefulSet argocd/argo-cd-application-controller")
	assert.Zero(t, replicas())
}

func TestCertificatesAreMountedOnceThereAreAny(t *testing.T) {
	w := readyWorld(t)
	mounted := func(id string) (paths []string) {
		for _, mount := range w.template(id).Spec.Containers[0].VolumeMounts {
			if mount.Name == bootstrap.TLSSecret || mount.Name == bootstrap.MutualTLSSecret {
				paths = append(paths, mount.MountPath)
			}
		}
		return paths
	}
	assert.Empty(t, mounted(controller))
	w.record.TLS = "first"
	w.rollOut()
	for id, folder := range map[string]string{controller: "controller", server: "server", repoServer: "reposerver", setController: "reposerver"} {
		assert.Equal(t, []string{"/app/config/" + folder + "/tls", "/app/config/reposerver/mtls"}, mounted(id))
	}
	before := map[string]corev1.PodTemplateSpec{repoServer: w.template(repoServer), redis: w.template(redis)}
	w.record.TLS = "renewed"
	w.rollOut()
	assert.NotEqual(t, before[repoServer], w.template(repoServer))
	assert.Equal(t, before[redis], w.template(redis))
}

func TestTheWatchSlowsDownAfterAHandOver(t *testing.T) {
	schedule := func(w *world) string {
		w.settle()
		return synctest.As[batchv1.CronJob](t, w.One("CronJob")).Spec.Schedule
	}
	w := readyWorld(t)
	w.giveToGit(controller, redis, repoServer, server)
	assert.Equal(t, "*/5 * * * *", schedule(w), "the hand-over has not ended")
	w.record.Takeover.Complete = true
	assert.Equal(t, "0 * * * *", schedule(w))
	w.record.Root.Generation, w.record.Root.Sync = w.Parent.GetGeneration(), "OutOfSync"
	assert.Equal(t, "*/5 * * * *", schedule(w), "someone may be waiting for the root")
	w.Now = w.Now.Add(time.Hour)
	assert.Equal(t, "0 * * * *", schedule(w))
	w.record.Operator = "main"
	w.trackAndHandOver(w.argoCD()...)
	assert.Equal(t, "0 * * * *", schedule(w))
	w.SetSpec(map[string]any{"namespace": "operators", "podSelector": map[string]any{"matchLabels": map[string]string{"a": "b"}}}, "operator")
	assert.Equal(t, "*/5 * * * *", schedule(w))
	w.SetSpec("10m", "watchEvery")
	assert.Equal(t, "*/10 * * * *", schedule(w))
}

func TestOnlyAnArgoCDThatKnowsRefreshGetsARetryStrategy(t *testing.T) {
	assert.True(t, readyWorld(t).watchInput().Retry)
	assert.False(t, firstReleaseWorld(t).watchInput().Retry)
}
