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
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

func TestBucketWorkersWithoutTheirBucket(t *testing.T) {
	run := startBucketServer(t)
	run("a leftover CronJob leaves the keys alone", func(t *testing.T, c bucketCase) {
		spec := []string{"verifyEvery: 24h", "access: [{name: app, role: ReadWrite}]"}
		c.ready(spec...)
		application := c.startClient("app", "app")
		c.delete("--cascade=orphan")
		c.awaitGone()
		keys := func() corev1.Secret { return kubetest.Get[corev1.Secret](t, c.namespace, "secrets/app-app-keys") }
		before := keys()
		gone := runCronJob(t, c.namespace, "app-bucket-verify")
		require.Equal(t, before, keys())
		assert.Contains(t, gone, "ParentChanged: nothing is changed, since buckets.davit.dev/app is gone")

		t.Log("A restore gives the Bucket a new UID.")
		c.apply(spec...)
		assert.Contains(t, runCronJob(t, c.namespace, "app-bucket-verify"), "davit adopt")
		require.Equal(t, before, keys())
		paste(t, c.await(v1alpha1.ReasonConflict))
		c.await(v1alpha1.ReasonReady)
		assert.Equal(t, before.Data, keys().Data)
		require.NoError(t, application.roundTrip())
	})
	// So it is for a Job that sync starts from a cache which does not show the orphaning yet.
	run("a Job that starts after an orphaning deletes nothing", func(t *testing.T, c bucketCase) {
		c.ready("deletionPolicy: Delete")
		c.put()
		c.kubectl("delete", "secret/minio")
		c.delete()
		kubetest.Eventually(t, func() error {
			if len(kubetest.List[corev1.Pod](t, c.namespace, "pods", "")) < 2 {
				return errors.New("the Job that deletes has no pod")
			}
			return nil
		})
		c.delete("--cascade=orphan")
		c.awaitGone()
		c.setCredentials(kubetest.MinIOAccessKey, kubetest.MinIOSecretKey)
		kubetest.Eventually(t, func() error {
			if status := kubetest.List[batchv1.Job](t, c.namespace, "jobs", task.Label+"=delete")[0].Status; status.Succeeded+status.Failed == 0 {
				return errors.New("the Job has not ended")
			}
			return nil
		})
		c.requireData()
		assert.Empty(t, kubetest.List[rbacv1.RoleBinding](t, c.namespace, "rolebindings", task.WhileRunningLabel))
	})
}

// TestOperatorRightsEndWithTheRun takes davit's controller away for a while, and so is not parallel.
func TestOperatorRightsEndWithTheRun(t *testing.T) {
	const controller = "../../manifests/controllers/operatorinstalls.yaml"
	for name, interrupt := range map[string]func(operatorCase){
		"the resource is orphaned": func(c operatorCase) { c.delete("--cascade=orphan"); c.awaitGone() },
		"davit is gone": func(c operatorCase) {
			kubetest.Kubectl(c, "delete", "-f", controller)
			c.Cleanup(func() { kubetest.Kubectl(c, "apply", "-f", controller) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newOperatorCase(t)
			// The run waits for the Service of this webhook, which has no rules.
			c.applyManifests(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: CASE},
				webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: CASE, name: late}}}]}`)
			kubetest.Kubectl(t, "wait", "--for=create", "validatingwebhookconfiguration/"+c.name, "--timeout=240s")
			t.Cleanup(func() { kubetest.Kubectl(t, "delete", "--ignore-not-found", "validatingwebhookconfiguration/"+c.name) })
			binding := kubetest.List[rbacv1.ClusterRoleBinding](t, "", "clusterrolebindings", "app.kubernetes.io/instance="+c.name)[0]
			interrupt(c)
			kubetest.Kubectl(t, "-n", c.name, "create", "service", "externalname", "late", "--external-name=late.invalid")
			kubetest.Eventually(t, func() error { return noBindingOfARun(t, c.name) })

			t.Log("A worker that is killed cannot give its rights up, and doctor reports them.")
			kubetest.Kubectl(t, "create", "clusterrolebinding", binding.Name, "--clusterrole="+binding.RoleRef.Name, "--serviceaccount=davit-system:"+binding.Subjects[0].Name)
			kubetest.Kubectl(t, "label", "clusterrolebinding", binding.Name, task.WhileRunningLabel+"=release")
			fix := "kubectl delete clusterrolebindings/" + binding.Name
			installAwaitDoctor(t, c.name, fix)
			kubetest.Kubectl(t, strings.Fields(fix)[1:]...)
		})
	}
}

func TestBootstrapIsNotPrunedByItsOwnArgoCD(t *testing.T) {
	t.Parallel()
	b := newBootstrap(t)
	b.git.commit("self/bootstrap.yaml", b.manifest(b.name))
	b.git.commit("self/other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}")
	b.git.commit("manifests/apps/self.yaml", strings.Replace(b.application("self", b.name), "selfHeal: true", "prune: true", 1))
	b.start()
	const self = "applications.argoproj.io/self"
	refreshUntil := func(path, want string) {
		t.Helper()
		kubetest.Eventually(t, func() error {
			if have, err := kubetest.Try("", "-n", b.name, "get", self, "-o", "jsonpath={"+path+"}"); !strings.Contains(have, want) {
				_, _ = kubetest.Try("", "-n", b.name, "annotate", "--overwrite", self, "argocd.argoproj.io/refresh=normal")
				time.Sleep(2 * time.Second)
				return errors.Join(fmt.Errorf("%s is %q", path, have), err)
			}
			return nil
		})
	}
	refreshUntil(".status.sync.status", "Synced")
	before := b.uids(bootstrapWorkloads...)

	b.git.run("cd /srv/cluster; git rm -q self/bootstrap.yaml; git -c user.name=e2e -c user.email=e2e@example.com commit -qm mistake")
	refreshUntil(".status.operationState", "Argo CD may not delete the bootstrap that runs it")
	b.git.commit("self/bootstrap.yaml", b.manifest(b.name))
	refreshUntil(".status.sync.status", "Synced")
	b.await(v1alpha1.ReasonReady)
	assert.Equal(t, before, b.uids(bootstrapWorkloads...))

	t.Log("A deletion on purpose still works.")
	b.kubectl("delete", "applications.argoproj.io/root", self)
	kubetest.Kubectl(t, "delete", b.ref, "--timeout=240s")
	kubetest.AwaitGone(t, b.name, bootstrapWorkloads[0])
}
