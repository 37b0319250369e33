package bootstrap_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

func (w *world) image(id string) string { return w.template(id).Spec.Containers[0].Image }

// firstReleaseWorld runs the first release's default images, of which its status and its Job said nothing.
func firstReleaseWorld(t *testing.T) *world {
	w := newWorld(t)
	w.SetSpec("v3.1.9", "version")
	w.SetSpec("redis:8.2.2", "redis", "image")
	w.seed()
	w.rollOut()
	for _, field := range [][]string{{"spec", "version"}, {"spec", "redis"}, {"status", "image"}, {"status", "redisImage"}} {
		unstructured.RemoveNestedField(w.Parent.Object, field...)
	}
	w.Set(w.child("Job/"+w.status().Runs.CRDs.Job), "{}", "spec", "template", "metadata", "annotations", "davit.dev/input")
	return w
}

func TestANewArgoCDIsCurrent(t *testing.T) {
	w := readyWorld(t)
	assert.Equal(t, upstream.ArgoCD.Image, w.image(controller))
	assert.Equal(t, upstream.Redis.Image, w.image(redis))
}

func TestARunningArgoCDKeepsItsVersion(t *testing.T) {
	w := firstReleaseWorld(t)
	w.wait(time.Minute)
	assert.Nil(t, w.running("crds"))
	for _, id := range []string{controller, server, repoServer, redis} {
		w.Remove(w.child(id))
	}
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	assert.Equal(t, "quay.io/argoproj/argocd:v3.1.9", w.image(controller))
	assert.Equal(t, "docker.io/library/redis:8.2.2", w.image(redis))
}

func TestANewVersionGetsItsCRDsFirst(t *testing.T) {
	w := firstReleaseWorld(t)
	w.SetSpec("v3.5.1", "version")
	w.wait(time.Minute)
	require.NotNil(t, w.running("crds"))
	assert.Contains(t, w.template("Job/" + w.running("crds").GetName()).Annotations["davit.dev/input"], "/argo-cd/v3.5.1/")
	assert.Equal(t, "quay.io/argoproj/argocd:v3.1.9", w.image(server))
	w.finish("crds")
	assert.Equal(t, "quay.io/argoproj/argocd:v3.5.1", w.image(server))
	w.wait(time.Minute)
	assert.Nil(t, w.running("crds"))
}
