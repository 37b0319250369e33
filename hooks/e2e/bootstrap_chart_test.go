//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

// newChartBootstrap has Argo CD's chart in its repository. The chart has cluster-wide names, so its tests are not parallel.
func newChartBootstrap(t *testing.T) bootstrapped {
	t.Helper()
	dir := os.Getenv("ARGOCD_CHART")
	if dir == "" {
		t.Skip("ARGOCD_CHART does not name the folder of Argo CD's Helm chart")
	}
	t.Cleanup(func() {
		if !t.Failed() {
			removeChartLeftovers(t)
		}
	})
	b := newBootstrap(t)
	files, err := tarOf(dir)
	require.NoError(t, err)
	kubetest.Upload(t, b.git.namespace, "git", "/srv/chart.tar", files)
	b.git.run("mkdir /srv/cluster/argo-cd; tar -xof /srv/chart.tar -C /srv/cluster/argo-cd")
	return b
}

func removeChartLeftovers(t *testing.T) {
	t.Helper()
	kubetest.Kubectl(t, "delete", "clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/instance=argocd")
	deleteCRDsOf(t, upstream.ArgoCD)
}

// commitChart follows manifests/argocd/self-managed, with the images that the other tests use.
func (b bootstrapped) commitChart(syncOptions string) {
	redis, tag, _ := strings.Cut(upstream.Redis.Image, ":")
	b.git.commit("manifests/apps/argocd.yaml", strings.NewReplacer(
		"namespace: argocd\n", "namespace: "+b.name+"\n",
		"https://argoproj.github.io/argo-helm", b.git.url(), "chart: argo-cd", "path: argo-cd", "10.1.1", "HEAD",
		"git.example.com ssh-ed25519 AAAA…\n", b.git.knownHosts,
		"valuesObject:\n", fmt.Sprintf("valuesObject:\n        global: {image: {tag: %s}}\n        dex: {enabled: false}\n        redis: {image: {repository: %s, tag: %s}}\n",
			upstream.Version(upstream.ArgoCD.Image), redis, tag),
		"{selfHeal: true}\n", "{selfHeal: true}\n    syncOptions: ["+syncOptions+"]\n",
	).Replace(readFile(b.t, "../../manifests/argocd/self-managed/helm-chart.yaml")))
	b.refresh("root")
}

// awaitChart also sees that there is never more than one application controller.
func (b bootstrapped) awaitChart() {
	b.t.Helper()
	kubetest.Within(b.t, 3*kubetest.Patience, func() error {
		controllers := 0
		for _, pod := range kubetest.List[corev1.Pod](b.t, b.name, "pods", "app.kubernetes.io/name=argocd-application-controller") {
			controllers += len(pod.Spec.Containers)
		}
		require.LessOrEqual(b.t, controllers, 1)
		return kubetest.Get[kubetest.Parent](b.t, "", b.ref).Shows(v1alpha1.ReasonHandedOver)
	})
	b.awaitHealthy("argocd")
	for _, workload := range bootstrapWorkloads {
		assert.Empty(b.t, b.object(workload).OwnerReferences, workload)
	}
}

func (b bootstrapped) adminPassword() string {
	password, err := base64.StdEncoding.DecodeString(b.kubectl("get", "secret/argocd-initial-admin-secret", "-o", "jsonpath={.data.password}"))
	require.NoError(b.t, err)
	return string(password)
}

// argocd runs Argo CD's own command in the repo server's pod, against the server's Service.
func (b bootstrapped) argocd(args ...string) (string, error) {
	return kubetest.Try("", append([]string{"-n", b.name, "exec", "deployment/argocd-repo-server", "--", "argocd", "--config=/tmp/login", "--insecure"}, args...)...)
}

func (b bootstrapped) login(password string) {
	b.t.Helper()
	kubetest.Eventually(b.t, func() error {
		_, err := b.argocd("login", "argocd-server", "--username=admin", "--password="+password)
		return err
	})
}

func (b bootstrapped) requireDeploysACommit(name string) {
	b.t.Helper()
	b.git.commit("demo/"+name+".yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")
	b.refresh("demo")
	b.awaitConfigMap(name)
}

// withBackups returns the field that makes a bootstrap recover, and a function that makes a backup for it.
func (b bootstrapped) withBackups() (restoreFrom string, backUp func()) {
	minio := kubetest.StartMinIO(b.t, b.git.namespace)
	_, err := minio.MC("", "mb", "s3/backups")
	require.NoError(b.t, err)
	storage := fmt.Sprintf("storage: {backend: s3, secretName: %s, endpoint: %q, bucket: backups}", b.name, minio.Endpoint())
	b.addSecretForDavit(b.name, "backup.key=a key", "aws.access.key.id="+kubetest.MinIOAccessKey, "aws.secret.access.key="+kubetest.MinIOSecretKey)
	return "restoreFrom: {allowEmpty: true, " + storage + "}", func() {
		backupApplyExport(b.t, b.name, storage)
		backupAwait(b.t, b.name, "")
	}
}

func TestBootstrapHandsOverToTheChartAndRecovers(t *testing.T) {
	b := newChartBootstrap(t)
	restoreFrom, backUp := b.withBackups()
	b.start(restoreFrom)
	password := b.adminPassword()

	t.Log("the chart arrives unannounced")
	b.commitChart("")
	b.awaitChart()
	b.login(password)
	b.requireDeploysACommit("handed-over")
	b.awaitHealthy("root")
	b.watch()
	b.awaitSynced(v1alpha1.ReasonSynced)
	b.await(v1alpha1.ReasonHandedOver)
	b.requireQuiet()
	assert.Equal(t, "0 * * * *", kubetest.Get[batchv1.CronJob](t, "davit-system", "cronjobs/"+b.cronJob()).Spec.Schedule)

	t.Log("everything is lost")
	b.awaitHealthy("root", "demo", "argocd")
	backUp()
	b.wipe()
	removeChartLeftovers(t)
	kubetest.Kubectl(t, "-n", b.git.namespace, "delete", "deployment/demo", "configmap/handed-over")
	b.apply(restoreFrom)
	b.kubectl("wait", "--for=create", bootstrapWorkloads[0], "--timeout=240s")
	first := b.uids(bootstrapWorkloads...)
	b.awaitChart()
	kubetest.Kubectl(t, "wait", b.ref, "--for=condition=Recovered", "--timeout=240s")
	assert.Equal(t, first, b.uids(bootstrapWorkloads...), "the backup has shown the layout")
	b.login(password)
	b.requireDeploysACommit("recovered")

	t.Log("the chart's Argo CD outlives the bootstrap")
	kubetest.Kubectl(t, "delete", b.ref, "--timeout=240s")
	b.requireDeploysACommit("alone")
}

func TestBootstrapStartsAsTheChartNeedsIt(t *testing.T) {
	b := newChartBootstrap(t)
	b.start("helmRelease: argocd")
	before := b.uids(bootstrapWorkloads...)
	b.commitChart("ServerSideApply=true")
	b.awaitChart()
	assert.Equal(t, before, b.uids(bootstrapWorkloads...))
	b.login(b.adminPassword())
	b.requireDeploysACommit("handed-over")
}
