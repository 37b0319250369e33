//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// These tests change davit's server or its namespace, so none of them is parallel.

func setServerEnv(t *testing.T, variables ...string) {
	t.Helper()
	set := func(variables ...string) {
		kubetest.Kubectl(t, append([]string{"-n", "davit-system", "set", "env", "deployment/davit-hooks"}, variables...)...)
		require.NoError(t, setCRDMirror(crdMirror))
	}
	t.Cleanup(func() {
		var unset []string
		for _, variable := range variables {
			name, _, _ := strings.Cut(variable, "=")
			unset = append(unset, name+"-")
		}
		set(unset...)
	})
	set(variables...)
}

func TestInstallWorkersRunUnderALimitRangeAndAQuota(t *testing.T) {
	for name, limit := range map[string]string{
		"limitranges/limit":    "{apiVersion: v1, kind: LimitRange, metadata: {name: limit}, spec: {limits: [{type: Container, default: {memory: 128Mi}}]}}",
		"resourcequotas/limit": "{apiVersion: v1, kind: ResourceQuota, metadata: {name: limit}, spec: {hard: {limits.cpu: 8, limits.memory: 8Gi}}}",
	} {
		t.Run(name, func(t *testing.T) {
			c := newOperatorCase(t)
			kubetest.Apply(t, "davit-system", limit)
			defer kubetest.Kubectl(t, "-n", "davit-system", "delete", name)
			c.applyManifests(sleeper)
			c.await(v1alpha1.ReasonReady)
			c.delete()
			c.awaitGone()
		})
	}
	t.Run("a setting fits them to a maximum", func(t *testing.T) {
		c := newOperatorCase(t)
		kubetest.Apply(t, "davit-system", "{apiVersion: v1, kind: LimitRange, metadata: {name: limit}, spec: {limits: [{type: Container, max: {memory: 200Mi}}]}}")
		defer kubetest.Kubectl(t, "-n", "davit-system", "delete", "limitranges/limit")
		c.applyManifests(sleeper)
		c.await(v1alpha1.ReasonProgressing)
		setServerEnv(t, `DAVIT_WORKER_RESOURCES={"limits":{"memory":"200Mi"}}`)
		kubetest.Kubectl(t, "annotate", c.ref(), "davit.dev/run=now")
		c.await(v1alpha1.ReasonReady)
	})
}

func TestInstallProxyPasswordIsInNoPodsSpec(t *testing.T) {
	minio := kubetest.StartMinIO(t, kubetest.Namespace(t))
	c := newBucketCase(t, minio)
	setServerEnv(t, "DAVIT_PROXY_SECRET=proxy")
	t.Log("A namespace without the Secret has no proxy.")
	c.ready()

	t.Log("The worker uses the proxy of the Secret, at which nothing listens, for a name outside the cluster.")
	c.kubectl("create", "secret", "generic", "proxy", "--from-literal=HTTP_PROXY=http://me:hunter22@127.0.0.1:1")
	c.patch(`{"endpoint":"http://s3.invalid"}`)
	kubetest.AwaitMessage(t, c.namespace, bucketRef, v1alpha1.ReasonUnreachable, "proxyconnect")
	assert.NotContains(t, c.kubectl("get", "pods,jobs,configmaps,buckets.davit.dev", "-o", "yaml"), "hunter22")
	c.kubectl("delete", bucketRef)
}
