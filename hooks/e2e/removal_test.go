//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/guard"
)

// TestRemoval takes davit away in each ordinary way, in the middle of a run, and installs it again. It is not parallel.
func TestRemoval(t *testing.T) {
	w := newRemovalWorld(t)
	t.Cleanup(func() { w.T = t; w.reinstall() })
	for _, way := range []struct {
		name, manager string
		remove        func(*removalWorld)
	}{
		{"kubectl delete -k", "RolloutManager", func(w *removalWorld) { deleteTwice(w, "-k", w.overlay) }},
		{"helm uninstall", "RolloutManager", uninstallChart},
		{"deleting Metacontroller", "RolloutManager", deleteMetacontroller},
		{"deleting the CRDs past their guard", "RolloutManager", deleteCRDs},
		{"kubectl delete -f install.yaml", "ClusterRolloutManager", func(w *removalWorld) { deleteTwice(w, "-f", installYAML(w.T, w.image)) }},
		{"deleting davit's namespace", "ClusterRolloutManager", deleteNamespace},
		{"orphaning everything", "ClusterRolloutManager", orphanEverything},
	} {
		// Each way begins where the one before it has ended.
		if !t.Run(way.name, func(t *testing.T) {
			w.T = t
			w.useManager(way.manager)
			w.awaitReady()
			before := w.state()
			way.remove(w)
			w.reinstall()
			w.requireIntact(before)
		}) {
			return
		}
	}
}

// beginRun returns once the release's worker has all rights in the cluster.
func (w *removalWorld) beginRun() {
	w.Helper()
	release := w.operators[1]
	earlier := release.status().Install.Number
	kubetest.Kubectl(w, "annotate", "--overwrite", release.ref(), v1alpha1.RunAnnotation+"="+rand.String(8))
	kubetest.Eventually(w, func() error {
		if run := release.status().Install; run.Number == earlier {
			return errors.New("the run has not begun")
		}
		return nil
	})
}

// deleteTwice does what people do when a command fails.
func deleteTwice(w *removalWorld, manifests ...string) {
	w.beginRun()
	for range 2 {
		_, err := kubetest.Try("", append([]string{"delete", "--ignore-not-found", "--timeout=90s"}, manifests...)...)
		require.ErrorContains(w, err, guard.AllowCommand)
		kubetest.AwaitGone(w, "", "namespaces/davit-system")
	}
}

func installYAML(t *testing.T, image string) string {
	t.Helper()
	out := t.TempDir()
	dist := exec.CommandContext(t.Context(), "go", "run", "./hooks/tools/dist", "--platforms=", "--version=v0.0.1", "--image="+image, "--out="+out)
	dist.Dir, dist.Stderr = "../..", os.Stderr
	require.NoError(t, dist.Run())
	return filepath.Join(out, "install.yaml")
}

func uninstallChart(w *removalWorld) {
	tag := strings.LastIndex(w.image, ":")
	_, err := installHelm("", "install", "davit", installChart, "--namespace=davit-system", "--wait", "--take-ownership", "--force-conflicts",
		"--set-string=crdMirror="+crdMirror+",image.repository="+w.image[:tag]+",image.tag="+w.image[tag+1:])
	require.NoError(w, err)
	w.beginRun()
	_, err = installHelm("", "uninstall", "davit", "--namespace=davit-system", "--wait")
	require.NoError(w, err)
	kubetest.Eventually(w, func() error { return noBindingOfARun(w.T, "") })
}

func deleteMetacontroller(w *removalWorld) {
	if metacontroller != nil {
		w.Skip("Metacontroller runs outside the cluster")
	}
	w.beginRun()
	kubetest.Kubectl(w, "delete", "crds,clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/name=metacontroller")
	kubetest.Kubectl(w, "delete", "namespace", "metacontroller")
	install := exec.CommandContext(w.Context(), "make", "metacontroller")
	install.Dir = "../.."
	out, err := install.CombinedOutput()
	require.NoError(w, err, "%s", out)
	_, err = runMetacontroller()
	require.NoError(w, err)
}

func deleteNamespace(w *removalWorld) {
	w.beginRun()
	kubetest.Kubectl(w, "delete", "namespace", "davit-system", "--timeout=240s")
}

// deleteCRDs deletes those whose resources have a finalizer. That hangs until davit is back.
func deleteCRDs(w *removalWorld) {
	crds := []string{"crds/buckets.davit.dev", "crds/operatorinstalls.davit.dev", "crds/argocdbootstraps.davit.dev"}
	kubetest.Kubectl(w, "delete", "-f", "../../manifests/controllers")
	kubetest.Kubectl(w, slices.Concat([]string{"annotate", "--overwrite"}, crds, []string{v1alpha1.AllowDeletionAnnotation + "=true"})...)
	kubetest.Kubectl(w, append([]string{"delete", "--wait=false"}, crds...)...)
	w.reinstall()
	kubetest.Kubectl(w, append([]string{"wait", "--for=delete", "--timeout=240s"}, crds...)...)
	w.reinstall()
	w.recreate()
}

// orphanEverything follows the manual's way to remove davit for good.
func orphanEverything(w *removalWorld) {
	w.beginRun()
	kubetest.Kubectl(w, "delete", "--cascade=orphan", "--timeout=240s", w.class.ref())
	kubetest.Kubectl(w, "delete", "--cascade=orphan", "--timeout=240s", "bucketbindings.davit.dev/"+w.team.namespace+".app")
	kubetest.Kubectl(w, "delete", "--cascade=orphan", "--timeout=240s", "--namespace="+w.team.namespace, bucketRef)
	for _, m := range append([]member{w.manager, w.restore, {kind: "Bucket", namespace: w.bucket.namespace, name: "app"}, {kind: "ArgoCDBootstrap", name: w.argocd.name}}, w.members...) {
		kubetest.Kubectl(w, "delete", "--namespace="+m.namespace, m.ref(), "--cascade=orphan", "--timeout=240s")
	}
	kubetest.Eventually(w, func() error { return noBindingOfARun(w.T, "") })
	assert.Contains(w, runCronJob(w, w.bucket.namespace, "app-bucket-verify"), "is gone")
	assert.Contains(w, runCronJob(w, "davit-system", w.argocd.cronJob()), "is gone")

	kubetest.Kubectl(w, "delete", "-f", "../../manifests/controllers")
	// The resources of other tests would hold the CRDs.
	if kubetest.Kubectl(w, "get", "davit", "--all-namespaces", "-o", "name") == "" {
		kubetest.Kubectl(w, strings.Fields(guard.AllowCommand)[1:]...)
		kubetest.Kubectl(w, "delete", "-f", "../../manifests/crds", "-f", "../../manifests/deploy/admission.yaml")
		kubetest.AwaitGone(w, "", guard.Policies.Plural+"/"+guard.Name)
	}
	w.reinstall()
	w.recreate()
}
