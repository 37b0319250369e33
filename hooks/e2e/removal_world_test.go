//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// removalWorld has a running resource of every kind. Each asks for the deletion of all that it can delete.
type removalWorld struct {
	*testing.T
	// overlay is a kustomization that installs davit as the tests found it.
	overlay, image string

	argocd           bootstrapped
	bucket           bucketCase
	application      bucketClient
	class            classCase
	team             classTeam
	teamsApplication bucketClient
	operators        []operatorCase
	rollouts         string
	// manager is a RolloutManager or a ClusterRolloutManager, which cannot run side by side.
	manager member
	members []member
	restore member
	backup  string
}

func newRemovalWorld(t *testing.T) *removalWorld {
	t.Helper()
	w := &removalWorld{T: t, rollouts: kubetest.Namespace(t)}
	w.overlay, w.image = davitOverlay(t)
	minio := kubetest.StartMinIO(t, kubetest.Namespace(t))
	w.argocd, w.bucket = newBootstrap(t), newBucketCase(t, minio)
	w.class = newClassCase(t, minio.Endpoint(), "")
	w.team = w.class.team()
	e := estate{T: t, minio: minio, argocd: w.argocd.name, rollouts: w.rollouts}
	for _, suffix := range []string{"-operator", "-release"} {
		name := e.argocd + suffix
		t.Cleanup(func() {
			// The namespace goes last, since the operator in it must first let go of its Widget.
			for _, ref := range []string{"operatorinstalls.davit.dev/", "namespace/"} {
				kubetest.Kubectl(t, "delete", "--ignore-not-found", ref+name, "--timeout=240s")
			}
		})
	}
	w.operators = []operatorCase{{t, e.argocd + "-operator", e.argocd + ".example.com"}, {t, e.argocd + "-release", e.argocd + "-release.example.com"}}
	w.members = []member{e.operator(), e.release()}
	rolloutsEnsureCRDs(t)
	w.applyAll()

	w.argocd.start()
	w.bucket.await(v1alpha1.ReasonReady)
	w.bucket.put()
	w.application = w.bucket.startClient("app", "app")
	w.teamsApplication = w.team.startClient("app", "app")
	require.NoError(t, w.teamsApplication.roundTrip())
	kubetest.Eventually(t, allReady(w.members...))
	kubetest.Apply(t, w.operators[0].name, "{apiVersion: "+w.operators[0].group+"/v1, kind: Widget, metadata: {name: one}}")
	// Its finalizer needs the operator.
	t.Cleanup(func() {
		kubetest.Kubectl(t, "-n", w.operators[0].name, "delete", "widgets."+w.operators[0].group+"/one", "--timeout=240s")
	})

	kubetest.Apply(t, e.argocd, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: backups},
		stringData: {aws.access.key.id: %s, aws.secret.access.key: %s}}`, kubetest.MinIOAccessKey, kubetest.MinIOSecretKey))
	export := member{"ArgoCDExport", e.argocd, "nightly", func(int) string { return e.s3Storage() + `, schedule: "0 2 1 1 *"` }}
	require.NoError(t, export.apply(0))
	w.davit("run", export.ref(), "-n", e.argocd)
	w.backup = backupAwait(t, e.argocd, "").Name
	w.members, w.restore = append(w.members, export), e.restoreOfAPart(w.backup)
	require.NoError(t, w.restore.apply(0))
	t.Cleanup(func() { _, _ = kubetest.Try("", "delete", "--namespace="+w.manager.namespace, w.manager.ref()) })
	return w
}

// davitOverlay writes a kustomization for the image that is deployed.
func davitOverlay(t *testing.T) (dir, image string) {
	t.Helper()
	dir = t.TempDir()
	image = kubetest.Get[appsv1.Deployment](t, "davit-system", "deployments/davit-hooks").Spec.Template.Spec.Containers[0].Image
	base, err := filepath.Abs("../../manifests")
	require.NoError(t, err)
	base, err = filepath.Rel(dir, base)
	require.NoError(t, err)
	tag := strings.LastIndex(image, ":")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, `
resources: [%s]
images: [{name: davit, newName: %q, newTag: %q}]
patches:
  - target: {kind: Deployment}
    patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "DAVIT_CRD_MIRROR", "value": %q}}]'
`, base, image[:tag], image[tag+1:], crdMirror), 0o600))
	return dir, image
}

// applyAll applies every resource, as Git would.
func (w *removalWorld) applyAll() {
	w.argocd.apply()
	w.bucket.apply("deletionPolicy: Delete", "verifyEvery: 24h", "access: [{name: app, role: ReadWrite}]")
	w.class.apply("")
	w.team.order("deletionPolicy: Delete, " + readWrite)
	for _, m := range append([]member{w.manager, w.restore}, w.members...) {
		if m.kind != "" {
			require.NoError(w, m.apply(0))
		}
	}
}

func (w *removalWorld) useManager(kind string) {
	if w.manager.kind == kind {
		return
	}
	if w.manager.kind != "" {
		kubetest.Kubectl(w, "delete", "--namespace="+w.manager.namespace, w.manager.ref(), "--cascade=foreground")
	}
	e := estate{rollouts: w.rollouts}
	w.manager = map[string]member{"RolloutManager": e.manager(), "ClusterRolloutManager": e.clusterManager()}[kind]
	require.NoError(w, w.manager.apply(0))
}

func (w *removalWorld) davit(args ...string) string {
	w.Helper()
	out, err := installDavit("", args...)
	require.NoError(w, err, out)
	return out
}

func (w *removalWorld) awaitReady() {
	w.Helper()
	kubetest.Eventually(w, allReady(append([]member{w.manager}, w.members...)...))
	kubetest.Eventually(w, func() error {
		// One that is created again does not restore again.
		if restore := kubetest.Get[kubetest.Parent](w, w.restore.namespace, w.restore.ref()); restore.Shows(v1alpha1.ReasonAlreadyRestored) != nil {
			return restore.Shows(v1alpha1.ReasonReady)
		}
		return nil
	})
	// A watch that the removal has stopped counts as failed until the next one, five minutes later.
	kubetest.Within(w, kubetest.Patience+5*time.Minute, func() error {
		return kubetest.Get[kubetest.Parent](w, "", w.argocd.ref).Shows(v1alpha1.ReasonReady)
	})
	w.bucket.await(v1alpha1.ReasonReady)
	w.team.await(v1alpha1.ReasonReady)
}

// state names, with their UIDs, the objects that hold data and the pods of all workloads.
func (w *removalWorld) state() (state []string) {
	w.Helper()
	note := func(kind string, object metav1.ObjectMeta) {
		state = append(state, fmt.Sprint(kind, " ", object.Namespace, "/", object.Name, " ", object.UID, " ", object.DeletionTimestamp))
	}
	for _, namespace := range []string{w.argocd.name, w.argocd.git.namespace, w.rollouts, w.operators[0].name, w.operators[1].name} {
		for _, pod := range kubetest.List[corev1.Pod](w, namespace, "pods", "!"+batchv1.JobNameLabel) {
			note("Pod "+string(pod.Status.Phase), pod.ObjectMeta)
		}
		for _, account := range kubetest.List[corev1.ServiceAccount](w, namespace, "serviceaccounts", "") {
			note("ServiceAccount", account.ObjectMeta)
		}
	}
	for _, c := range w.operators {
		note("Widget", c.widget().ObjectMeta)
	}
	note("Application", w.argocd.object("applications.argoproj.io/demo").ObjectMeta)
	note("Secret", w.argocd.object("secrets/backups").ObjectMeta)
	for _, namespace := range []string{w.bucket.namespace, w.team.namespace} {
		keys := kubetest.Get[corev1.Secret](w, namespace, "secrets/app-app-keys")
		note("Secret "+string(keys.Data["AWS_ACCESS_KEY_ID"]), keys.ObjectMeta)
	}
	return state
}

// reinstall installs davit again, once what was deleted is gone.
func (w *removalWorld) reinstall() {
	w.Helper()
	kubetest.Eventually(w, func() error {
		if namespace, _ := kubetest.Find[corev1.Namespace]("", "namespaces/davit-system"); namespace.DeletionTimestamp != nil {
			return errors.New("davit's namespace is being deleted")
		}
		_, err := kubetest.Try("", "apply", "--server-side", "--force-conflicts", "-k", w.overlay)
		return err
	})
	kubetest.Kubectl(w, "-n", "davit-system", "rollout", "status", "deployment/davit-hooks", "--timeout=180s")
}

// recreate applies the resources again after they were deleted, and adopts their children.
func (w *removalWorld) recreate() {
	w.Helper()
	kubetest.Kubectl(w, "wait", "--for=condition=Established", "--timeout=60s", "-f", "../../manifests/crds")
	w.applyAll()
	w.argocd.await(v1alpha1.ReasonConflict)
	assert.Contains(w, w.davit("adopt"), "adopt  Deployment "+w.argocd.name+"/argocd-applicationset-controller")
}

func (w *removalWorld) requireIntact(before []string) {
	w.Helper()
	// The class's Secret may have gone with davit's namespace.
	w.class.apply("")
	w.awaitReady()
	// A run shows that davit serves the resources again, and is the moment at which a wrong one would do harm.
	w.davit("run", bucketRef, "-n", w.bucket.namespace, "--timeout=4m")
	w.davit("run", bucketRef, "-n", w.team.namespace, "--timeout=4m")
	w.davit("run", w.operators[1].ref(), "--timeout=4m")
	w.argocd.watch()

	require.Equal(w, before, w.state())
	w.bucket.requireData()
	require.NoError(w, w.application.roundTrip())
	_, err := w.teamsApplication.run("mc cat $own/reports/file")
	require.NoError(w, err)
	assert.Contains(w, w.bucket.mc("ls", "--recursive", "s3/backups"), w.backup)
	kubetest.Eventually(w, func() error { return noBindingOfARun(w.T, "") })
	kubetest.Eventually(w, func() error {
		for _, resource := range []string{"cronjobs", "serviceaccounts", "clusterrolebindings"} {
			for _, object := range kubetest.List[metav1.PartialObjectMetadata](w, "", resource, composite.OwnerLabel) {
				if len(object.OwnerReferences) == 0 && strings.Contains(object.Namespace+object.Name, w.argocd.name) {
					return fmt.Errorf("%s %s/%s is left over", resource, object.Namespace, object.Name)
				}
			}
		}
		return nil
	})
}

// noBindingOfARun looks for the bindings of runs whose names contain a text.
func noBindingOfARun(t *testing.T, name string) error {
	t.Helper()
	for _, resource := range []string{"clusterrolebindings", "rolebindings"} {
		for _, binding := range kubetest.List[rbacv1.RoleBinding](t, "", resource, task.WhileRunningLabel) {
			if strings.Contains(binding.Name, name) {
				return fmt.Errorf("%s %s is left", resource, binding.Name)
			}
		}
	}
	return nil
}

// runCronJob returns the log of one run, and leaves no Job.
func runCronJob(t testing.TB, namespace, cronJob string) string {
	t.Helper()
	job, log, _ := kubetest.RunCronJob(t, namespace, cronJob)
	kubetest.Kubectl(t, "-n", namespace, "delete", "job/"+job, "--ignore-not-found")
	return log
}
