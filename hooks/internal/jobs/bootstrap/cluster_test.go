package bootstrap

import (
	"encoding/base64"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

const (
	hostKey  = "git.example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPJsbnoKHdk2XgJm8U6Rs9whtN8AguEUFKtyfkmfYvn8"
	otherKey = "new.example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAII+cynyZkkVYnPXRdxXhJ3ZhY+XRoWnOJOquVLLN3I/D"
)

var argoCDs = schema.GroupVersionResource{Group: argoGroup, Version: "v1beta1", Resource: "argocds"}

// fakeCluster is an API server in memory, with Argo CD in the namespace argocd.
type fakeCluster struct {
	Cluster

	t    *testing.T
	fake *fake.FakeDynamicClient
}

func newCluster(t *testing.T) *fakeCluster {
	t.Helper()
	client := fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		configMaps: "ConfigMapList", secrets: "SecretList", pods: "PodList", applications: "ApplicationList", argoCDs: "ArgoCDList",
		argoCDs.GroupResource().WithVersion("v1alpha1"): "ArgoCDList",
	})
	return &fakeCluster{Cluster{client, slog.New(slog.DiscardHandler), time.Now}, t, client}
}

// seeded returns a cluster after a first seed, and that seed's input.
func seeded(t *testing.T) (*fakeCluster, bootstrap.SeedInput) {
	t.Helper()
	c, in := newCluster(t), seedInput()
	require.NoError(t, c.Seed(t.Context(), in))
	c.writes()
	return c, in
}

func seedInput() bootstrap.SeedInput {
	return bootstrap.SeedInput{
		Owner: "parent", Namespace: "argocd", Project: "bootstrap", Root: "root", Labels: map[string]string{"team": "platform"},
		URL: "ssh://git@git.example.com/cluster.git", Revision: "HEAD", Path: "manifests/apps/", KnownHosts: hostKey, DeployKey: true,
	}
}

func (c *fakeCluster) add(resource schema.GroupVersionResource, manifest string) {
	c.t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(c.t, yaml.Unmarshal([]byte(manifest), &object.Object))
	require.NoError(c.t, c.fake.Tracker().Create(resource, object, object.GetNamespace()))
}

func (c *fakeCluster) addOperatorInstance() {
	c.add(argoCDs, `{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: main, namespace: argocd}}`)
}

func (c *fakeCluster) get(resource schema.GroupVersionResource, name string) *unstructured.Unstructured {
	c.t.Helper()
	object, err := c.Client.Resource(resource).Namespace("argocd").Get(c.t.Context(), name, metav1.GetOptions{})
	require.NoError(c.t, err)
	return object
}

func (c *fakeCluster) field(resource schema.GroupVersionResource, name string, path ...string) string {
	c.t.Helper()
	value, _, err := unstructured.NestedString(c.get(resource, name).Object, path...)
	require.NoError(c.t, err)
	return value
}

func (c *fakeCluster) entry(secret, key string) string {
	c.t.Helper()
	value, err := base64.StdEncoding.DecodeString(c.field(secrets, secret, "data", key))
	require.NoError(c.t, err)
	return string(value)
}

func (c *fakeCluster) set(resource schema.GroupVersionResource, name string, value any, path ...string) {
	c.t.Helper()
	object := c.get(resource, name)
	require.NoError(c.t, unstructured.SetNestedField(object.Object, value, path...))
	require.NoError(c.t, c.fake.Tracker().Update(resource, object, "argocd"))
}

func (c *fakeCluster) remove(resource schema.GroupVersionResource, name string) {
	c.t.Helper()
	require.NoError(c.t, c.fake.Tracker().Delete(resource, "argocd", name))
}

func (c *fakeCluster) record() bootstrap.Record {
	c.t.Helper()
	record, err := recordStore{Cluster: c.Cluster, namespace: "argocd"}.read(c.t.Context())
	require.NoError(c.t, err)
	return record
}

// writes returns the workers' writes since it was last called, as "verb resource/name".
func (c *fakeCluster) writes() []string {
	var writes []string
	for _, action := range c.fake.Actions() {
		prefix := action.GetVerb() + " " + action.GetResource().Resource + "/"
		switch a := action.(type) {
		case clienttesting.CreateAction:
			writes = append(writes, prefix+a.GetObject().(metav1.Object).GetName())
		case clienttesting.PatchAction:
			writes = append(writes, prefix+a.GetName())
		case clienttesting.DeleteAction:
			writes = append(writes, prefix+a.GetName())
		}
	}
	c.fake.ClearActions()
	return writes
}

func (c *fakeCluster) refuse(verb, resource string, err error) {
	c.fake.PrependReactor(verb, resource, func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, err })
}

func mount(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}
