//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// argoCDInGit returns Argo CD's own install.yaml, with other arguments for the server than davit's.
func (b bootstrapped) argoCDInGit(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(b.t, err)
	text := strings.NewReplacer(
		"namespace: argocd\n", "namespace: "+b.name+"\n",
		"  ssh_known_hosts: |\n", "  ssh_known_hosts: |\n    "+b.git.knownHosts,
	).Replace(string(content))
	const argument = "        - /usr/local/bin/argocd-server\n"
	require.Contains(b.t, text, argument)
	return strings.Replace(text, argument, argument+"        - --loglevel=warn\n", 1)
}

func TestBootstrapHandsOverToGit(t *testing.T) {
	manifests := os.Getenv("ARGOCD_MANIFESTS")
	if manifests == "" {
		t.Skip("set ARGOCD_MANIFESTS to Argo CD's own install.yaml")
	}
	b := newBootstrap(t)
	b.start("watchEvery: 30m")
	before := b.uids(bootstrapWorkloads...)

	b.git.commit("argocd/install.yaml", b.argoCDInGit(manifests))
	b.git.commit("manifests/apps/argocd.yaml", strings.Replace(b.application("argocd", b.name), "syncPolicy: {", "syncPolicy: {syncOptions: [ServerSideApply=true], ", 1))
	b.kubectl("annotate", "applications.argoproj.io/root", "argocd.argoproj.io/refresh=normal")
	assert.Contains(t, b.await(v1alpha1.ReasonHandedOver), "ClusterRole/argocd-server-"+b.name, "what is not in Git")
	assert.Equal(t, v1alpha1.SuccessorGit, b.status().HandedOverTo)
	for _, workload := range bootstrapWorkloads {
		b.kubectl("rollout", "status", workload, "--timeout=240s")
		assert.Empty(t, b.object(workload).OwnerReferences)
	}
	b.kubectl("wait", "applications.argoproj.io/argocd", "--for=jsonpath={.status.sync.status}=Synced", "--timeout=240s")
	b.await(v1alpha1.ReasonHandedOver)
	b.requireQuiet()
	b.watch()
	server := kubetest.Get[appsv1.Deployment](t, b.name, "deployments/argocd-server")
	assert.Contains(t, server.Spec.Template.Spec.Containers[0].Args, "--loglevel=warn")

	kubetest.Kubectl(t, "delete", b.ref, "--timeout=240s")
	kubetest.AwaitGone(t, "", "clusterroles/argocd-server-"+b.name)
	assert.Equal(t, before, b.uids(bootstrapWorkloads...))

	t.Log("a new resource knows that Git has taken over")
	b.apply()
	b.await(v1alpha1.ReasonHandedOver)
	assert.Empty(t, b.object("deployments/argocd-server").OwnerReferences)
}

// addOperatorInstance creates the ArgoCD resource, and its CRD if the cluster has none.
func (b bootstrapped) addOperatorInstance() {
	const crd = "customresourcedefinitions/argocds.argoproj.io"
	if _, err := kubetest.Find[metav1.PartialObjectMetadata]("", crd); err != nil {
		kubetest.Apply(b.t, "", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: argocds.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: ArgoCD, plural: argocds}
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
		kubetest.Kubectl(b.t, "wait", "--for=condition=Established", crd)
		b.t.Cleanup(func() { kubetest.Kubectl(b.t, "delete", crd, "--ignore-not-found") })
	}
	kubetest.Apply(b.t, b.name, `{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: main}}`)
}

func TestBootstrapDeletionNoticesTheOperator(t *testing.T) {
	b := newBootstrap(t)
	b.apply("watchEvery: 30m", "suspend: true")
	b.await(v1alpha1.ReasonSuspended)
	before, cronJob := b.uids(bootstrapWorkloads...), b.cronJob()
	b.addOperatorInstance()
	kubetest.Kubectl(t, "delete", b.ref, "--timeout=240s")
	kubetest.AwaitGone(t, "davit-system", "cronjobs/"+cronJob)
	assert.Equal(t, before, b.uids(bootstrapWorkloads...))
}

// The operator's pods have to be ten minutes old, and age while the other tests run.
func TestBootstrapHandsOverToTheOperator(t *testing.T) {
	operators := kubetest.Namespace(t)
	addPod := func(name, app string) {
		kubetest.Apply(t, operators, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %s}}, spec: {
			schedulingGates: [{name: example.com/never}], securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
			containers: [{name: a, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, name, app))
	}
	podNames := func() []string {
		return strings.Fields(kubetest.Kubectl(t, "-n", operators, "get", "pods", "-o", "name"))
	}
	addPod("bystander", "other")
	addPod("first", "operator")
	addPod("second", "operator")
	oldEnough := time.Now().Add(10*time.Minute + 5*time.Second)
	t.Parallel()

	b := newBootstrap(t)
	operator := func(app string) string {
		return fmt.Sprintf("operator: {namespace: %s, podSelector: {matchLabels: {app: %s}}}", operators, app)
	}
	b.start("watchEvery: 30m", operator("operator"))
	before := b.uids(bootstrapWorkloads...)
	b.addOperatorInstance()
	b.watch()
	b.await(v1alpha1.ReasonHandingOver)
	assert.Empty(t, b.status().HandedOverTo, "no operator starts an Argo CD here")
	assert.Len(t, b.status().HandedOver, 26)
	assert.Equal(t, before, b.uids(bootstrapWorkloads...))

	t.Log("nothing is created or corrected any more")
	b.kubectl("delete", "deployment/argocd-server", "configmap/argocd-gpg-keys-cm")
	b.kubectl("scale", "--replicas=0", "statefulset/argocd-application-controller", "deployment/argocd-repo-server")
	b.watch()
	b.requireQuiet()
	assert.Empty(t, b.kubectl("get", "deployment/argocd-server", "configmap/argocd-gpg-keys-cm", "--ignore-not-found"))
	assert.Equal(t, "0", b.kubectl("get", "deployment/argocd-repo-server", "-o", "jsonpath={.spec.replicas}"))

	if !testing.Short() {
		time.Sleep(time.Until(oldEnough))
		secret := kubetest.Get[corev1.Secret](t, b.name, "secrets/argocd-secret")
		untouched := func(why string, fields ...string) {
			b.apply(append(fields, "watchEvery: 30m")...)
			b.await(v1alpha1.ReasonHandingOver)
			b.watch()
			require.Subset(t, podNames(), []string{"pod/bystander", "pod/first", "pod/second"}, why)
			require.Equal(t, secret.UID, b.object("secrets/argocd-secret").UID, why)
			require.Nil(t, b.status().LastRepair, why)
		}
		b.kubectl("delete", "configmaps", "argocd-rbac-cm", "argocd-cmd-params-cm")
		untouched("three ConfigMaps", operator("operator"))
		addPod("young", "operator")
		b.kubectl("delete", "configmaps", "argocd-cm")
		untouched("a young pod", operator("operator"))
		untouched("no pod is selected", operator("nothing"))
		kubetest.Kubectl(t, "-n", operators, "delete", "pod/young")
		untouched("no operator in the spec")

		b.apply("watchEvery: 30m", operator("operator"))
		b.await(v1alpha1.ReasonHandingOver)
		b.watch()
		b.await(v1alpha1.ReasonHandingOver)
		assert.Equal(t, []string{"pod/bystander"}, podNames())
		kubetest.AwaitGone(t, b.name, "secrets/argocd-secret")
		repair := b.status().LastRepair
		require.NotNil(t, repair)
		assert.Equal(t, []string{"first", "second"}, repair.Pods)
		assert.Equal(t, secret.Data, kubetest.Get[corev1.Secret](t, b.name, "secrets/"+repair.SecretCopy).Data)
	}

	kubetest.Kubectl(t, "delete", b.ref, "--timeout=240s")
	assert.Equal(t, before[:3], b.uids(bootstrapWorkloads[:3]...))
}
