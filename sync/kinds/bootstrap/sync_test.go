package bootstrap_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/synctest"
)

const (
	controller = "StatefulSet/argocd-application-controller"
	server     = "Deployment/argocd-server"
	redis      = "Deployment/argocd-redis"
	repoServer = "Deployment/argocd-repo-server"
)

func (w *world) replicas(id string) int32 {
	return *synctest.As[appsv1.Deployment](w.T, w.child(id)).Spec.Replicas
}

func (w *world) template(id string) corev1.PodTemplateSpec {
	return synctest.As[appsv1.Deployment](w.T, w.child(id)).Spec.Template
}

func TestTheControllerComesLast(t *testing.T) {
	w := newWorld(t)
	w.settle()
	assert.Empty(t, w.argoCD())
	w.seed()
	assert.NotNil(t, w.child(repoServer))
	assert.Nil(t, w.child(controller))
	assert.Equal(t, "ssh-ed25519 KEY", w.status().PublicKey, "the key can be registered while the images are pulled")

	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	assert.NotNil(t, w.running("follow"), "Ready does not wait for Git")
	assert.Equal(t, []string{"argocd-application-controller"}, w.writingClusterRoles(), "no worker keeps cluster-wide rights")
	for _, id := range w.argoCD() {
		assert.Equal(t, "argocd", w.child(id).GetLabels()["app.kubernetes.io/part-of"], id)
		assert.Equal(t, "Prune=false", w.child(id).GetAnnotations()["argocd.argoproj.io/sync-options"], id)
	}
}

func TestSuspend(t *testing.T) {
	w := newWorld(t)
	w.SetSpec(true, "suspend")
	w.seed()
	assert.Equal(t, v1alpha1.ReasonSuspended, w.rollOut().Reason())
	assert.Zero(t, w.replicas(controller))
	assert.Nil(t, w.running("follow"))

	w.SetSpec(false, "suspend")
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	assert.EqualValues(t, 1, w.replicas(controller))
	assert.NotNil(t, w.running("follow"))
	assert.EqualValues(t, 1, w.status().Runs.Seed.Number, "a second seed could undo the restore")
}

func TestSynced(t *testing.T) {
	w := readyWorld(t)
	for _, test := range []struct {
		root            bootstrap.RootState
		reason, message string
	}{
		{bootstrap.RootState{Generation: 1, Exists: true, Sync: "Synced"}, "Synced", "is synced"},
		{bootstrap.RootState{Generation: 0, Exists: true, Sync: "Synced"}, "Progressing", "Waiting"},
		{bootstrap.RootState{Generation: 1, Exists: true, Sync: "OutOfSync"}, "OutOfSync", "never prunes"},
		{bootstrap.RootState{Generation: 1, Exists: true, Error: "ssh: unable to authenticate"}, "SyncFailed", "Register status.publicKey"},
		{bootstrap.RootState{Generation: 1, Exists: true, Sync: "OutOfSync", Detail: "waiting"}, "OutOfSync", "Argo CD says: waiting"},
		{bootstrap.RootState{Generation: 1}, "RootMissing", "does not exist"},
	} {
		w.record.Root = test.root
		answer := w.settle()
		assert.Equal(t, test.reason, answer.Condition("Synced").Reason)
		assert.Contains(t, answer.Condition("Synced").Message, test.message)
		assert.Equal(t, test.root.Exists, answer.Reason() == v1alpha1.ReasonReady)
	}
}

func TestANewRedisPasswordRestartsEveryPod(t *testing.T) {
	w := readyWorld(t)
	w.record.Redis = "second"
	w.settle()
	for _, id := range []string{controller, server, redis, repoServer} {
		assert.Equal(t, "second", w.template(id).Annotations["davit.dev/redis-password"], id)
	}
}

func TestADeletedNamespaceIsBuiltAgain(t *testing.T) {
	w := readyWorld(t)
	for _, id := range w.argoCD() {
		if child := w.child(id); child.GetNamespace() != "" {
			w.Remove(child)
		}
	}
	w.namespace, w.record = false, nil
	w.wait(time.Minute)
	assert.Nil(t, w.child(server))
	w.seed()
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
}

func (w *world) watchEnds(exitCode int32) synctest.Answer {
	w.Now = w.Now.Add(time.Minute)
	job := w.Fire()
	w.Finish(job, exitCode)
	w.others = append(w.others, job)
	return w.settle()
}

func TestAFailedWatchShowsUntilOneSucceeds(t *testing.T) {
	w := readyWorld(t)
	w.finish("follow")
	assert.Equal(t, v1alpha1.ReasonAccessDenied, w.watchEnds(13).Reason())
	assert.Equal(t, v1alpha1.ReasonReady, w.watchEnds(0).Reason())
}

func TestADeletedCRDIsCreatedAgain(t *testing.T) {
	w := readyWorld(t)
	w.finish("follow")
	w.watchEnds(80)
	w.finish("crds")
	w.finish("seed")
	assert.Equal(t, v1alpha1.ReasonReady, w.wait(time.Minute).Reason())
	assert.Nil(t, w.running("crds"))
	assert.Nil(t, w.running("seed"))
}

func TestCallsBetweenComponentsAvoidTheProxy(t *testing.T) {
	w := newWorld(t)
	w.Settings.HTTPSProxy = "http://proxy.example.com:3128"
	w.seed()
	w.rollOut()
	assert.Contains(t, w.template(server).Spec.Containers[0].Env,
		corev1.EnvVar{Name: "NO_PROXY", Value: "argocd-repo-server,argocd-redis,localhost,127.0.0.1,.svc,.cluster.local"})
}

func TestABadSpecKeepsArgoCD(t *testing.T) {
	for field, change := range map[string]func(*world){
		"spec.repository.knownHosts":  func(w *world) { w.SetSpec(" ", "repository", "knownHosts") },
		"spec.pod.serviceAccountName": func(w *world) { w.SetSpec("admin", "pod", "serviceAccountName") },
		"spec.commonLabels":           func(w *world) { w.SetSpec("mine", "commonLabels", "controller-uid") },
		"spec.operator.podSelector": func(w *world) {
			w.SetSpec([]map[string]string{{"key": "x", "operator": "DoesNotExist"}}, "operator", "podSelector", "matchExpressions")
		},
	} {
		w := readyWorld(t)
		before := w.argoCD()
		change(w)
		answer := w.settle()
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason())
		assert.Contains(t, answer.Message(), field)
		assert.ElementsMatch(t, before, w.argoCD())
	}
}

func TestOthersAreLeftAlone(t *testing.T) {
	for want, other := range map[string]string{
		"argo-cd-server": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: argo-cd-server, namespace: argocd,
			labels: {app.kubernetes.io/part-of: argocd, app.kubernetes.io/component: server}}}`,
		"argocd-application-controller": `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: argocd-application-controller, namespace: argocd,
			annotations: {argocd.argoproj.io/tracking-id: self-managed}}}`,
		"ArgoCDBootstrap older": `{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: older, uid: o, creationTimestamp: "2025-01-01T00:00:00Z"}}`,
	} {
		w := newWorld(t)
		w.others = append(w.others, synctest.Parse(t, other))
		answer := w.settle()
		assert.Equal(t, v1alpha1.ReasonConflict, answer.Reason())
		assert.Contains(t, answer.Message(), want)
		assert.Empty(t, answer.Children)
	}
}

func TestAnotherArgoCDsClusterRoleIsNotTakenForAHandOver(t *testing.T) {
	w := newWorld(t)
	w.others = append(w.others, synctest.Parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
		metadata: {name: argocd-server, annotations: {argocd.argoproj.io/tracking-id: elsewhere}}}`))
	w.seed()
	assert.Equal(t, v1alpha1.ReasonConflict, w.settle().Reason())
	assert.Empty(t, w.argoCD())
}

func TestTheBootstrapAtWorkWinsATie(t *testing.T) {
	w := readyWorld(t)
	twin := w.Parent.DeepCopy()
	twin.SetName("a")
	twin.SetUID("twin")
	w.others = append(w.others, twin)
	assert.Equal(t, v1alpha1.ReasonReady, w.settle().Reason())
}

func TestFinalizeStopsTheControllerFirst(t *testing.T) {
	w := readyWorld(t)
	all := w.argoCD()
	w.Delete()
	w.settle()
	assert.EqualValues(t, 1, w.replicas(controller), "the operator may have come")
	w.finish("release")
	assert.Zero(t, w.replicas(controller))
	assert.ElementsMatch(t, all, w.argoCD())

	w.RollOut()
	require.False(t, w.Step().Finalized)
	assert.Empty(t, w.argoCD())
	assert.True(t, w.Step().Finalized)
}

func TestFinalizeEnds(t *testing.T) {
	w := readyWorld(t)
	w.namespace = false
	w.Delete()
	assert.True(t, w.settle().Finalized, "with the namespace gone")

	w = readyWorld(t)
	w.SetSpec("-", "pod", "labels", "not valid")
	w.Delete()
	w.settle()
	assert.True(t, w.finish("release").Finalized, "with a spec that is refused")
}

func TestReadyMeansThatNothingIsLeftOver(t *testing.T) {
	for _, id := range []string{"Deployment/argocd-applicationset-controller", "CronJob"} {
		w := readyWorld(t)
		left := w.Disown(cmp.Or(w.child(id), w.One("CronJob")))
		w.Set(left, "an-earlier-bootstrap", "metadata", "labels", "controller-uid")
		if id == "CronJob" {
			left.SetName("cluster-watch-earlier")
		}
		w.others = append(w.others, left)
		answer := w.settle()
		assert.Equal(t, v1alpha1.ReasonConflict, answer.Reason(), id)
		assert.Contains(t, answer.Message(), ": davit adopt argocdbootstraps.davit.dev/cluster")
		assert.NotNil(t, w.child("ServiceAccount/argocd-applicationset-controller"), "what is adopted first is not deleted meanwhile")
	}
}
