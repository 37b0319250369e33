//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// applicationHealth is the check with which a sync wave waits for an Application.
const applicationHealth = `local h = obj.status and obj.status.health
return {status = h and h.status or "Progressing", message = h and h.message or ""}`

// recoveringCluster has a repository with waves. The Application platform is slow, and then brings a CRD that later ones need.
type recoveringCluster struct {
	bootstrapped
	minio      kubetest.MinIO
	work, team string
	wave       time.Duration
	fields     []string
}

func newRecoveringCluster(t *testing.T, waveSeconds int) recoveringCluster {
	b := newBootstrap(t)
	c := recoveringCluster{bootstrapped: b, minio: kubetest.StartMinIO(t, b.git.namespace), work: b.name + "-work", team: b.name + "-team", wave: time.Duration(waveSeconds) * time.Second}
	t.Cleanup(func() {
		if !t.Failed() {
			c.destroy()
		}
	})
	storage := fmt.Sprintf("storage: {backend: s3, secretName: %s, endpoint: %q, bucket: backups}", b.name, c.minio.Endpoint())
	c.fields = []string{
		"watchEvery: 30m", "restoreFrom: {allowEmpty: true, " + storage + "}", "cmdParams: {application.namespaces: '" + c.team + "*'}",
		fmt.Sprintf("extraConfig: {resource.customizations.health.argoproj.io_Application: %q}", applicationHealth),
	}
	b.addSecretForDavit(b.name, "backup.key=a key", "aws.access.key.id="+kubetest.MinIOAccessKey, "aws.secret.access.key="+kubetest.MinIOSecretKey)

	inWave := func(wave int, manifest string) string {
		return strings.Replace(manifest, "metadata: {", fmt.Sprintf(`metadata: {annotations: {argocd.argoproj.io/sync-wave: "%d"}, `, wave), 1)
	}
	widget := func(name string) string {
		return "{apiVersion: " + b.name + ".example.com/v1, kind: Widget, metadata: {name: " + name + "}}"
	}
	b.git.commit("manifests/apps/first.yaml", inWave(-2, "{apiVersion: v1, kind: Namespace, metadata: {name: "+c.work+"}}")+"\n---\n"+
		inWave(-2, "{apiVersion: davit.dev/v1alpha1, kind: ArgoCDExport, metadata: {name: nightly}, spec: {retention: {keepLast: 2}, "+storage+"}}"))
	b.git.commit("manifests/apps/platform.yaml", b.application("platform", c.work))
	b.git.commit("platform/all.yaml", bootstrapDeployment("platform", waveSeconds)+"---\n"+inWave(1, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: `+c.crd()+`}, spec: {group: `+b.name+`.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`))
	// The parent of shop and of the set applies server-side, and the root does not.
	b.git.commit("manifests/apps/teams.yaml", inWave(1, strings.Replace(b.application("teams", b.name), "{selfHeal: true}", "{}, syncOptions: [ServerSideApply=true]", 1)))
	b.git.commit("teams/shop.yaml", b.application("shop", c.work))
	b.addChartSet("teams/colours.yaml")
	b.git.commit("shop/all.yaml", bootstrapDeployment("shop", 0)+"---\n"+widget("shop"))
	b.git.commit("elsewhere/widget.yaml", widget("elsewhere"))
	b.git.commit("by-hand/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}, data: {version: deployed}}")
	return c
}

func (c recoveringCluster) crd() string { return "widgets." + c.name + ".example.com" }

func (c recoveringCluster) inWork(args ...string) string {
	c.t.Helper()
	return kubetest.Kubectl(c.t, append([]string{"-n", c.work}, args...)...)
}

// destroy leaves only Git, the bucket, and the Secret in davit's namespace.
func (c recoveringCluster) destroy() {
	c.wipe()
	kubetest.Kubectl(c.t, "delete", "--ignore-not-found", "--timeout=240s", "namespace/"+c.team, "namespace/"+c.work, "crd/"+c.crd(), "clusterrolebinding/davit-backup:"+c.name)
	kubetest.Kubectl(c.t, "-n", c.git.namespace, "delete", "--ignore-not-found", "deployment/demo", "configmap/blue")
}

func (c recoveringCluster) recovered() metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(c.status().Conditions, v1alpha1.ConditionRecovered), &metav1.Condition{})
}

func (c recoveringCluster) patience() string {
	return "--timeout=" + (c.wave + 2*kubetest.Patience).String()
}

// install returns how long the first day takes, until the last wave runs.
func (c recoveringCluster) install() time.Duration {
	c.apply(c.fields...)
	assert.Contains(c.t, c.await(v1alpha1.ReasonBackupNotFound), "it does not exist", "a missing bucket is no empty one")
	kubetest.Kubectl(c.t, "delete", c.ref, "--timeout=240s")
	kubetest.Kubectl(c.t, "delete", "namespace", c.name, "--timeout=240s")
	_, err := c.minio.MC("", "mb", "s3/backups")
	require.NoError(c.t, err)

	began := time.Now()
	c.start(c.fields...)
	return time.Since(began)
}

// start differs from that of a plain repository in what it waits for.
func (c recoveringCluster) start(fields ...string) {
	c.apply(fields...)
	c.await(v1alpha1.ReasonReady)
	c.git.register(c.status().PublicKey)
	c.kubectl("wait", "--for=create", "applications.argoproj.io/shop", c.patience())
	c.awaitHealthy("shop")
}

// backUp makes a backup, and sees that argocd-backup.yaml follows it.
func (c recoveringCluster) backUp() *v1alpha1.BackupSummary {
	c.t.Helper()
	out, err := installDavit("", "run", backupExportRef, "-n", c.name)
	require.NoError(c.t, err, out)
	made := backupAwait(c.t, c.name, "")
	tag := func(name string) string {
		stat, err := c.minio.MC("", "stat", "--json", "s3/backups/"+name)
		require.NoError(c.t, err)
		return gjson.Get(stat, "etag").Str
	}
	require.NotEmpty(c.t, tag(made.Name))
	assert.Equal(c.t, tag(made.Name), tag("argocd-backup.yaml"))
	return made
}

// recover returns how long it takes until Recovered is true.
func (c recoveringCluster) recover() time.Duration {
	began := time.Now()
	c.apply(c.fields...)
	kubetest.Eventually(c.t, func() error {
		if condition := c.recovered(); !strings.Contains(condition.Message, "/platform is ") || !strings.Contains(condition.Message, "/shop waits for its turn in teams") {
			return fmt.Errorf("Recovered is %+v", condition)
		}
		return nil
	})
	c.t.Log(c.recovered().Message)
	kubetest.Kubectl(c.t, "wait", c.ref, "--for=condition=Recovered", c.patience())
	return time.Since(began)
}

// RECOVERY_WAVE is how many seconds the first wave takes, and RECOVERY_ROUNDS how often all is lost.
func TestBootstrapRecoversAgainAndAgain(t *testing.T) {
	number := func(name, fallback string) int {
		value, err := strconv.Atoi(cmp.Or(os.Getenv(name), fallback))
		require.NoError(t, err, name)
		return value
	}
	c := newRecoveringCluster(t, number("RECOVERY_WAVE", "45"))
	install := c.install()
	assert.EqualValues(t, v1alpha1.ReasonNothingToRecover, c.recovered().Reason)
	deployKey := c.status().PublicKey

	t.Log("what only the backup has: an Application in another namespace that gives up at once, and one that is synced by hand")
	kubetest.Kubectl(t, "create", "namespace", c.team)
	c.kubectl("patch", "appprojects.argoproj.io/default", "--type=merge", "-p", `{"spec":{"sourceNamespaces":["`+c.team+`"]}}`)
	kubetest.Apply(t, c.team, strings.Replace(c.application("elsewhere", c.work), "{selfHeal: true}", "{}, retry: {limit: 1}", 1))
	kubetest.Apply(t, c.name, strings.Replace(c.application("by-hand", c.work), "syncPolicy: {automated: {selfHeal: true}}", "\noperation: {sync: {}}", 1))
	kubetest.Kubectl(t, "-n", c.team, "wait", "applications.argoproj.io/elsewhere", "--for=jsonpath={.status.sync.status}=Synced", c.patience())
	c.awaitHealthy("by-hand", "platform", "blue", "teams", "root")
	backupGrant(t, kubetest.AwaitReason(t, c.name, backupExportRef, v1alpha1.ReasonBackupIncomplete))

	added := []string{}
	for round := range number("RECOVERY_ROUNDS", "2") {
		name := fmt.Sprint("added-", round)
		added = append(added, "configmap/"+name)
		c.git.commit(name+"/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}}")
		kubetest.Apply(t, c.name, c.application(name, c.work))
		c.refresh(name)
		c.awaitHealthy(name, "by-hand")
		made := c.backUp()
		c.git.commit("by-hand/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}, data: {version: never-synced}}")
		c.destroy()

		took := c.recover()
		t.Logf("recovery %d took %s, which is %.2f times the first install's %s", round+1, took.Round(time.Second), took.Seconds()/install.Seconds(), install.Round(time.Second))
		c.inWork(append([]string{"get", c.crd() + "/shop", c.crd() + "/elsewhere"}, added...)...)
		assert.Equal(t, "1 1", c.inWork("get", "deployments/platform", "deployments/shop", "-o", "jsonpath={.items[*].status.availableReplicas}"))
		assert.Equal(t, "deployed", c.inWork("get", "configmap/by-hand", "-o", "jsonpath={.data.version}"))
		crd := kubetest.Get[metav1.PartialObjectMetadata](t, "", "customresourcedefinitions/"+c.crd())
		blue := kubetest.Get[metav1.PartialObjectMetadata](t, c.git.namespace, "configmaps/blue")
		assert.False(t, blue.CreationTimestamp.Before(&crd.CreationTimestamp), "the set waits for its wave")
		assert.Len(t, strings.Fields(c.kubectl("get", "applications.argoproj.io/shop", "-o", "jsonpath={.status.history[*].id}")), round+2)
		assert.Equal(t, made.Name, c.status().Restored.Backup)
		assert.Equal(t, deployKey, c.status().PublicKey)
		kubetest.AwaitGone(t, c.name, "configmaps/davit-bootstrap-pending")

		c.git.commit("by-hand/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}, data: {version: deployed}}")
		c.refresh("by-hand")
	}
	c.backUp()
	export := kubetest.Get[v1alpha1.ArgoCDExport](t, c.name, backupExportRef).Status
	assert.Len(t, export.Backups, 2, "those of the former clusters are pruned")
	assert.Nil(t, meta.FindStatusCondition(export.Conditions, v1alpha1.ConditionBackupLost))
	assert.Empty(t, kubetest.Kubectl(t, "get", "clusterrolebindings", "-l", "davit.dev/while-running=recovered", "-o", "name"))

	t.Log("the field can stay, also in a resource that is made again")
	kubetest.Kubectl(t, "-n", c.team, "delete", "applications.argoproj.io/elsewhere")
	kubetest.Kubectl(t, "delete", c.ref, "--timeout=240s")
	c.kubectl("delete", "configmaps", "davit-bootstrap", "davit-bootstrap-restore")
	c.apply(c.fields...)
	assert.Contains(t, c.await(v1alpha1.ReasonReady), "restoreFrom was not used")
	assert.Empty(t, kubetest.Kubectl(t, "-n", c.team, "get", "applications.argoproj.io", "-o", "name"))
}
