package upstream_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/davit-dev/davit/sync/upstream"
)

func TestEveryDefaultVersionHasChecksumsAndARegistry(t *testing.T) {
	for _, program := range []upstream.Program{upstream.ArgoCD, upstream.Rollouts, upstream.Redis} {
		for _, image := range append([]string{program.Image}, program.Former...) {
			for _, crd := range program.CRDs {
				assert.Len(t, upstream.Checksum(program.Path(upstream.Version(image), crd)), 64, image)
			}
			assert.Regexp(t, `^[a-z]+\.[a-z.]+/`, image)
		}
		assert.False(t, program.Unsupported(upstream.Version(program.Image)))
	}
}

func TestTheReleaseThatATagNames(t *testing.T) {
	for tag, want := range map[string]string{
		"v3.3.0": "v3.3.0", "3.3.10-debian-12-r1": "v3.3.10", "v3.6.0-rc1": "v3.6.0-rc1", "v3.6.0-rcx": "v3.6.0",
		"latest": "", "v3.3": "", "sha256:1.2.3": "", "": "",
	} {
		assert.Equal(t, want, upstream.Release(tag), tag)
	}
	assert.Equal(t, "v3.3.14", upstream.ArgoCD.NewestPatch("v3.3.2"))
	assert.Empty(t, upstream.ArgoCD.NewestPatch("v1.9.0"), "that is a version of Argo Rollouts")
}

func TestAFormerDefaultStays(t *testing.T) {
	former, current := "quay.io/argoproj/argocd:v3.1.9", upstream.ArgoCD.Image
	assert.Equal(t, current, upstream.ArgoCD.Default())
	assert.Equal(t, former, upstream.ArgoCD.Default("", "mirror:5000/argoproj/argocd:v3.1.9@sha256:ab"))
	assert.Equal(t, current, upstream.ArgoCD.Default(current, former), "a hand edit of a workload")
	assert.Equal(t, current, upstream.ArgoCD.Default("quay.io/argoproj/argocd:typo"))
}

func TestUnsupported(t *testing.T) {
	for tag, want := range map[string]bool{"v3.1.9": true, "v2.14.3-custom": true, "v3.3.0": false, "v3.10.0": false, "latest": false, "sha256:12": false} {
		assert.Equal(t, want, upstream.ArgoCD.Unsupported(tag), tag)
	}
}
