//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/guard"
	"github.com/davit-dev/davit/sync/upstream"
)

// TestUpgrade is `make e2e-upgrade`, which builds and loads the two images.
func TestUpgrade(t *testing.T) {
	older := os.Getenv("UPGRADE_FROM_DIR")
	if older == "" {
		t.Skip("run it with `make e2e-upgrade FROM=<commit>`")
	}
	t.Run("stand-in CRDs", func(t *testing.T) { upgradeStandIns(t, older) })
	t.Run("keys and other credentials", func(t *testing.T) { upgradeKeys(t, older) })
	// The two kinds that run Argo Rollouts cannot be Ready side by side.
	for _, name := range []string{"ClusterRolloutManager", "the other kinds"} {
		t.Run(name, func(t *testing.T) {
			deploy(t, older, "UPGRADE_FROM_IMAGE", crdMirror)
			e := newEstate(t)
			w := newWitness(e)
			var members []member
			add := func(more ...member) {
				settle(e, more...)
				members = append(members, more...)
			}
			if name == "ClusterRolloutManager" {
				add(e.clusterManager())
			} else {
				// Argo CD's server writes its certificate at its first start, and restarts if a restore takes that away.
				add(e.manager(), defaultBootstrap(e), e.operator(), e.bucket())
				if !fromFirstRelease() {
					add(e.bucketWithKeys(), e.release())
				}
				once := e.exportOnce()
				add(e.exportEveryMinute(), once)
				add(e.restore(kubetest.Get[v1alpha1.ArgoCDExport](t, e.argocd, once.ref()).Status.LastBackup.Name))
			}
			w.look()
			before, templatesBefore, start := upgradeSnapshot(e), templates(e), time.Now()

			w.mayRestart = mayRestart()
			deploy(t, "../..", "UPGRADE_TO_IMAGE", crdMirror)
			syncAll(e, members, "upgraded")
			requireRollingRestartFailsNoSync(e, members, start)
			kubetest.Eventually(t, allReady(members...))
			assert.Equal(t, before, upgradeSnapshot(e), "no other pod restarts, no version or key changes, and no Job runs again")
			for workload, count := range templates(e) {
				assert.LessOrEqual(t, count, templatesBefore[workload]+1, "%s may restart only once", workload)
			}
			if len(members) > 1 {
				w.check()
			}
			requireBucketsCarryOn(e, members)
		})
	}
}

func deploy(t *testing.T, dir, image, mirror string) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "make", "-C", dir, "deploy", "IMAGE="+os.Getenv(image), "CRD_MIRROR="+mirror).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.NoError(t, setCRDMirror(mirror))
}

// upgradeStandIns begins with the CRDs that earlier releases installed when they could download nothing.
func upgradeStandIns(t *testing.T, older string) {
	deleteCRDsOf(t, upstream.ArgoCD)
	deleteCRDsOf(t, upstream.Rollouts)
	deploy(t, older, "UPGRADE_FROM_IMAGE", upstream.Off)
	e := estate{T: t, argocd: kubetest.Namespace(t), rollouts: kubetest.Namespace(t)}
	members := []member{defaultBootstrap(e), e.clusterManager()}
	settle(e, members...)
	require.Zero(t, refusedTypos())
	rollout := func(name, field string) {
		kubetest.Apply(t, e.rollouts, `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: `+name+`},
			spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}, strategy: {canary: {`+field+`: [{pause: {}}]}}}}`)
	}
	rollout("good", "steps")
	rollout("typo", "step")
	objects := func() string {
		const path = "jsonpath={range .items[*]}{.metadata.uid} {.spec.source} {.spec.destinations} {.spec.strategy.canary.*}{end}"
		return kubetest.Kubectl(t, "-n", e.argocd, "get", "applications.argoproj.io,appprojects.argoproj.io", "-o", path) +
			kubetest.Kubectl(t, "-n", e.rollouts, "get", "rollouts.argoproj.io", "-o", path)
	}
	before := objects()

	deploy(t, "../..", "UPGRADE_TO_IMAGE", upstream.Off)
	syncAll(e, members, "upgraded")
	for _, m := range members {
		kubetest.AwaitMessage(t, "", m.ref(), v1alpha1.ReasonCRDsUnavailable, "is a stand-in")
	}
	require.NoError(t, setCRDMirror(crdMirror))
	kubetest.AwaitMessage(t, "", rolloutsCluster, v1alpha1.ReasonIncompatibleCRD, "spec.strategy.canary.step")
	assert.Equal(t, before, objects())
	rollout("typo", "steps")
	kubetest.Within(t, recovery, allReady(members...))
	requireTyposRefused(t)
	assert.False(t, applicationAccepted("targetRevison"))
	assert.Equal(t, before, objects())
}

// upgradeKeys deletes a Bucket that has not run since the upgrade, with credentials that cannot see its keys.
func upgradeKeys(t *testing.T, older string) {
	if fromFirstRelease() {
		t.Skip("the first release issued no keys")
	}
	deploy(t, older, "UPGRADE_FROM_IMAGE", crdMirror)
	c := newBucketCase(t, kubetest.StartMinIO(t, kubetest.Namespace(t)))
	c.ready(readWrite)
	deploy(t, "../..", "UPGRADE_TO_IMAGE", crdMirror)
	c.kubectl("annotate", bucketRef, "example.com/poke=upgraded")
	c.kubectl("wait", bucketRef, "--for=jsonpath={.status.record.earlierKeys}=true", "--timeout="+kubetest.Patience.String())
	c.deleteWithOtherCredentials()
}

// requireBucketsCarryOn runs each Bucket's worker, which tries the keys of the older release, and would replace any that fail.
func requireBucketsCarryOn(e estate, members []member) {
	for _, m := range members {
		if m.kind != "Bucket" {
			continue
		}
		keys := func() string {
			return kubetest.Kubectl(e, "-n", m.namespace, "get", "--ignore-not-found", "secret/"+m.name+"-app-keys", "-o", "jsonpath={.data.AWS_ACCESS_KEY_ID}")
		}
		before := keys()
		out, err := installDavit("", "run", m.ref(), "-n", m.namespace, "--timeout=4m")
		require.NoError(e, err, out)
		kubetest.Eventually(e, allReady(m))
		assert.Equal(e, before, keys())
	}
}

func settle(e estate, members ...member) {
	for _, m := range members {
		require.NoError(e, m.apply(0))
		e.Cleanup(func() {
			kubetest.Kubectl(e.T, "delete", "--namespace="+m.namespace, m.ref(), "--timeout="+kubetest.Patience.String())
		})
	}
	kubetest.Within(e, recovery, allReady(members...))
}

func syncAll(e estate, members []member, note string) {
	for _, m := range members {
		kubetest.Kubectl(e, "annotate", "--overwrite", "--namespace="+m.namespace, m.ref(), "example.com/poke="+note)
	}
}

func fromFirstRelease() bool { return os.Getenv("UPGRADE_FROM_FIRST_RELEASE") != "" }

// newWorkload is the one that an upgrade from the first release adds.
const newWorkload = "argocd-applicationset-controller"

// mayRestart are the workloads that docs/changelog.md lists. An upgrade from any release but the first restarts none.
func mayRestart() []string {
	if !fromFirstRelease() {
		return nil
	}
	return []string{"argo-rollouts", "argocd-application-controller", "argocd-redis", "argocd-repo-server", "argocd-server", newWorkload}
}

// defaultBootstrap names no version, and so runs the older release's default.
func defaultBootstrap(e estate) member {
	return member{"ArgoCDBootstrap", "", e.argocd, func(int) string {
		return fmt.Sprintf(`namespace: %s, repository: {url: "ssh://git@git.%[1]s.svc/cluster.git", knownHosts: "# none"}`, e.argocd)
	}}
}

// templates counts the pod templates that each workload has had.
func templates(e estate) map[string]int {
	counts := map[string]int{}
	for _, namespace := range []string{e.argocd, e.rollouts} {
		for _, resource := range []string{"replicasets.apps", "controllerrevisions.apps"} {
			for _, revision := range kubetest.List[metav1.PartialObjectMetadata](e, namespace, resource, "") {
				counts[revision.OwnerReferences[0].Name]++
			}
		}
	}
	return counts
}

// upgradeSnapshot lists the pods of workloads with their restarts, or for those that may restart their
// versions. It adds Argo CD's deploy key and Applications, and the Jobs that are children.
func upgradeSnapshot(e estate) []string {
	var lines []string
	for _, namespace := range []string{e.argocd, e.rollouts, e.argocd + "-operator", e.argocd + "-release"} {
		for _, pod := range kubetest.List[corev1.Pod](e, namespace, "pods", "!"+batchv1.JobNameLabel) {
			switch name := pod.Labels["app.kubernetes.io/name"]; {
			case pod.DeletionTimestamp != nil || name == newWorkload && fromFirstRelease():
			case slices.Contains(mayRestart(), name):
				lines = append(lines, fmt.Sprintln(name, upstream.Version(pod.Spec.Containers[0].Image)))
			default:
				lines = append(lines, fmt.Sprintln(pod.Name, pod.UID, pod.Status.ContainerStatuses[0].RestartCount))
			}
		}
	}
	if bootstrap, err := kubetest.Find[v1alpha1.ArgoCDBootstrap]("", "argocdbootstraps.davit.dev/"+e.argocd); err == nil {
		require.NotEmpty(e, bootstrap.Status.PublicKey)
		lines = append(lines, bootstrap.Status.PublicKey,
			kubetest.Kubectl(e, "-n", e.argocd, "get", "applications.argoproj.io", "-o", "jsonpath={.items[*].metadata.uid}"),
			kubetest.Kubectl(e, "-n", e.argocd, "get", "configmap/argocd-cm", "-o", "jsonpath={.data}"))
	}
	for _, job := range kubetest.List[metav1.PartialObjectMetadata](e, "", "jobs.batch", "davit.dev/task") {
		// The first release's stand-in CRDs are replaced.
		if !fromFirstRelease() || job.Labels["davit.dev/task"] != "crds" {
			lines = append(lines, fmt.Sprintln(job.Name, job.UID))
		}
	}
	require.NotEmpty(e, lines)
	return lines
}

func requireRollingRestartFailsNoSync(e estate, members []member, since time.Time) {
	kubetest.Kubectl(e, "-n", "davit-system", "rollout", "restart", "deployment/davit-hooks")
	round := 0
	kubetest.Eventually(e, func() error {
		round++
		syncAll(e, members, fmt.Sprint(round))
		_, err := kubetest.Try("", "-n", "davit-system", "rollout", "status", "deployment/davit-hooks", "--timeout=1s")
		if pods := kubetest.List[corev1.Pod](e, "davit-system", "pods", "!"+batchv1.JobNameLabel); err == nil && len(pods) > 2 {
			return fmt.Errorf("%d pods are left", len(pods))
		}
		return err
	})
	syncAll(e, members, "restarted")
	time.Sleep(3 * time.Second)
	for _, event := range kubetest.List[corev1.Event](e, "", "events", "") {
		// Metacontroller cancels its own calls when an upgrade changes a CompositeController.
		failed := strings.Contains(event.Message, "hook") && !strings.HasSuffix(event.Message, "context canceled")
		// The older server, which answers until it is replaced, may have no hook for the guard.
		if event.Reason == "SyncError" && failed && event.InvolvedObject.Name != guard.Name && event.LastTimestamp.After(since) {
			assert.Fail(e, "a sync failed", event.Message)
		}
	}
}
