//go:build cluster || e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

// backupObjects is a small Argo CD. All of it has the label "saved", which is "extra" on
// what `argocd admin export` forgets.
const backupObjects = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {saved: "yes", app.kubernetes.io/part-of: argocd}}
data:
  url: https://argocd.example.com
  admin.enabled: "false"
  oidc.config: |
    name: Zürich SSO
    clientSecret: $sso:clientSecret
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-rbac-cm, labels: {saved: "yes"}}
data: {policy.csv: "g, ops, role:admin\np, role:dev, applications, get, */*, allow\n"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-ssh-known-hosts-cm, labels: {saved: "yes"}}, data: {ssh_known_hosts: "---\n#+ not a comment\n"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-tls-certs-cm, labels: {saved: "yes"}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm, labels: {saved: extra}}, data: {server.insecure: "true"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, labels: {saved: "yes"}}, stringData: {server.secretkey: plain-text-canary}}
---
{apiVersion: v1, kind: Secret, metadata: {name: sso, labels: {saved: extra}}, stringData: {clientSecret: plain-text-canary}}
---
apiVersion: v1
kind: Secret
metadata: {name: repo, labels: {saved: "yes", argocd.argoproj.io/secret-type: repository}}
stringData: {url: "https://git.example.com/shop.git", password: plain-text-canary}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: shop, labels: {saved: "yes"}}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: shop}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: cart, labels: {saved: "yes"}, annotations: {note: "1e3", "on": "~"}, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: shop
  revisionHistoryLimit: 3
  source: {repoURL: "https://git.example.com/shop.git", path: cart, targetRevision: "1.10"}
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
  syncPolicy: {automated: {prune: true}}
status: {history: [{id: 1, deployedAt: "2026-01-01T00:00:00Z"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: regions, labels: {saved: "yes"}}
spec:
  generators: [{list: {elements: [{region: eu}]}}]
  template:
    metadata: {name: "shop-{{region}}"}
    spec: {project: shop, destination: {name: "{{region}}"}, syncPolicy: {automated: {}}}
`

const backupObjectCount = 11

var backupResources = []string{"applicationsets.argoproj.io", "applications.argoproj.io", "appprojects.argoproj.io", "secrets", "configmaps"}

// backupCRDs lends the cluster schemaless stand-ins for those of Argo CD's CRDs that it lacks. It takes them
// back when the test ends, so that test must not run beside others.
func backupCRDs(t testing.TB) {
	t.Helper()
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		plural := strings.ToLower(kind) + "s"
		crd := "crd/" + plural + ".argoproj.io"
		if _, err := kubetest.Try("", "get", crd); err == nil {
			continue
		}
		kubetest.Apply(t, "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {plural: %[1]s, kind: %[2]s}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, plural, kind))
		t.Cleanup(func() { kubetest.Kubectl(t, "delete", crd, "--timeout=120s") })
		kubetest.Eventually(t, func() error {
			_, err := kubetest.Try("", "get", plural+".argoproj.io")
			return err
		})
	}
}

// backupNamespace makes a namespace that can be deleted with no Argo CD to serve finalizers.
func backupNamespace(t testing.TB) string {
	t.Helper()
	namespace := kubetest.Namespace(t)
	t.Cleanup(func() { backupDropFinalizers(t, namespace) })
	return namespace
}

func backupArgoCD(t testing.TB) string {
	t.Helper()
	namespace := backupNamespace(t)
	_, err := kubetest.Try(backupObjects, "create", "-n", namespace, "-f", "-")
	require.NoError(t, err)
	return namespace
}

func backupDropFinalizers(t testing.TB, namespace string) {
	t.Helper()
	client, err := kubetest.Resource(namespace, "applications.argoproj.io")
	require.NoError(t, err)
	for _, application := range kubetest.List[metav1.PartialObjectMetadata](t, namespace, "applications.argoproj.io", "") {
		if len(application.Finalizers) > 0 {
			_, err := client.Patch(context.Background(), application.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			require.NoError(t, err)
		}
	}
}

func backupWipe(t testing.TB, namespace string) {
	t.Helper()
	backupDropFinalizers(t, namespace)
	kubetest.Kubectl(t, "-n", namespace, "delete", strings.Join(backupResources, ","), "-l", "saved")
	require.Empty(t, backupSnapshot(t, namespace, "saved"))
}

// backupState is all of an object that a restore should bring back.
type backupState struct {
	Metadata struct {
		Name                string
		Labels, Annotations map[string]string
		Finalizers          []string
	}
	Type               string
	Spec, Data, Status any
}

func backupSnapshot(t testing.TB, namespace, selector string) map[string]backupState {
	t.Helper()
	snapshot := map[string]backupState{}
	for _, resource := range backupResources {
		for _, object := range kubetest.List[backupState](t, namespace, resource, selector) {
			snapshot[resource+"/"+object.Metadata.Name] = object
		}
	}
	return snapshot
}
