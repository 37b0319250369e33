//go:build e2e

package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

// installArgoCDOperator installs argocd-operator from a checkout, as docs/argocdbootstrap.md says.
func (b bootstrapped) installArgoCDOperator(source string) {
	const namespace, deployment = "argocd-operator-system", "deployment/argocd-operator-controller-manager"
	manifests := kubetest.Kubectl(b.t, "kustomize", filepath.Join(source, "config", "default"))
	_, err := kubetest.Try(manifests, "apply", "--server-side", "--force-conflicts", "-f", "-")
	require.NoError(b.t, err)
	b.t.Cleanup(func() {
		if !b.t.Failed() {
			b.kubectl("delete", "applications.argoproj.io/root")
			kubetest.Kubectl(b.t, "delete", "crd/argocds.argoproj.io", "--timeout=240s")
			kubetest.Kubectl(b.t, "delete", "namespace", namespace, "--timeout=240s")
		}
	})
	kubetest.Kubectl(b.t, "-n", namespace, "set", "image", deployment, "manager="+kubetest.ArgoCDOperatorImage())
	kubetest.Kubectl(b.t, "-n", namespace, "set", "env", deployment,
		"ARGOCD_CLUSTER_CONFIG_NAMESPACES="+b.name, "ARGOCD_IMAGE="+upstream.ArgoCD.Image, "ARGOCD_REDIS_IMAGE="+upstream.Redis.Image)
	kubetest.Kubectl(b.t, "-n", namespace, "rollout", "status", deployment, "--timeout=240s")
}

func TestBootstrapLeavesOneArgoCDToTheRealOperator(t *testing.T) {
	source := os.Getenv("ARGOCD_OPERATOR_SOURCE")
	if source == "" {
		t.Skip("ARGOCD_OPERATOR_SOURCE names no checkout of argocd-operator")
	}
	for _, name := range []string{"argocd", "main"} {
		t.Run(name, func(t *testing.T) {
			b := newBootstrap(t)
			b.addChartSet("manifests/apps/colours.yaml")
			b.start("watchEvery: 30m")
			b.awaitHealthy("blue")
			password := kubetest.Get[corev1.Secret](t, b.name, "secrets/argocd-initial-admin-secret").Data["password"]
			b.installArgoCDOperator(source)

			b.git.commit("manifests/apps/argocd.yaml", `{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: `+name+`}, spec: {applicationSet: {}}}`)
			b.refresh("root")
			b.await(v1alpha1.ReasonHandedOver)
			assert.Equal(t, v1alpha1.SuccessorOperator, b.status().HandedOverTo)
			assert.NotContains(t, b.status().HandedOver, "Deployment/argocd-server")
			b.kubectl("wait", "argocds.argoproj.io/"+name, "--for=jsonpath={.status.phase}=Available", "--timeout=120s")
			for _, resource := range []string{"deployments.apps", "statefulsets.apps", "services", "serviceaccounts"} {
				objects := kubetest.List[metav1.PartialObjectMetadata](t, b.name, resource, "app.kubernetes.io/part-of")
				require.NotEmpty(t, objects)
				for _, object := range objects {
					assert.Equal(t, "ArgoCD", cmp.Or(metav1.GetControllerOf(&object), &metav1.OwnerReference{}).Kind, "%s/%s", resource, object.Name)
				}
			}
			assert.Empty(t, kubetest.Kubectl(t, "get", "clusterrolebinding", "argocd-application-controller-"+b.name, "--ignore-not-found"))

			b.git.commit("demo/after.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: after}}")
			b.refresh("demo")
			b.awaitConfigMap("after")
			b.refresh("blue")
			b.awaitHealthy("root", "demo", "blue")
			assert.True(t, strings.HasPrefix(b.kubectl("get", "configmap/argocd-cm", "-o", "jsonpath={.data.installationID}"), b.name))
			hash := kubetest.Get[corev1.Secret](t, b.name, "secrets/argocd-secret").Data["admin.password"]
			assert.NoError(t, bcrypt.CompareHashAndPassword(hash, password), "the first admin password still applies")
		})
	}
}
