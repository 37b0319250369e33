package cli

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/sync/composite"
)

func leftBy(uid, apiVersion, kind, namespace, name string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s, labels: {controller-uid: %s}}}\n", apiVersion, kind, namespace, name, uid)
}

// restored has a Bucket and a release, each with what a predecessor has left, and the leftovers of others.
func restored(t *testing.T) *apiServer {
	s := installed(t)
	s.set("Bucket", "harbor", "spec", `{endpoint: "http://s3", credentials: {secretRef: {name: s3}}}`)
	s.add(`---
{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop, uid: o1}, spec: {namespace: shop, manifests: [{inline: a}]}}
` + leftBy("b0", "v1", "ServiceAccount", "registry", "harbor-bucket-worker") +
		leftBy("b0", "batch/v1", "CronJob", "registry", "harbor-bucket-verify") +
		leftBy("b0", "batch/v1", "Job", "registry", "harbor-bucket-1") +
		leftBy("b0", "v1", "ConfigMap", "tenant", "forged") +
		leftBy("x0", "v1", "ServiceAccount", "registry", "other-bucket-worker") +
		leftBy("o0", "v1", "ServiceAccount", "davit-system", "shop-release-"+composite.Hash("o0")) +
		leftBy("o0", "apps/v1", "Deployment", "tenant", "forged") +
		leftBy("o0, davit.dev/release: shop", "apps/v1", "Deployment", "shop", "taken-over") +
		leftBy("y0", "v1", "ServiceAccount", "davit-system", "other-release-"+composite.Hash("y0")))
	return s
}

func TestAdoptTakesAllThatAPredecessorHasLeftAndNothingElse(t *testing.T) {
	s := restored(t)
	var labelled []string
	s.patched = func(patch gjson.Result) { labelled = append(labelled, patch.Get("metadata.labels.controller-uid").Str) }
	planned := s.run("adopt", "--dry-run")
	assert.Empty(t, labelled)
	out := s.run("adopt")
	require.Zero(t, out.code, out.stderr)
	assert.Equal(t, planned, out)
	assert.Equal(t, `Bucket registry/harbor
  adopt  CronJob registry/harbor-bucket-verify
  delete Job registry/harbor-bucket-1
  adopt  ServiceAccount registry/harbor-bucket-worker
OperatorInstall shop
  adopt  ServiceAccount davit-system/shop-release-`+composite.Hash("o0")+"\n", out.stdout)
	assert.Equal(t, []string{"b1", "b1", "o1"}, labelled)

	assert.NotContains(t, s.run("adopt", "-n", "registry").stdout, "OperatorInstall")
	assert.NotContains(t, s.run("adopt", "operatorinstalls/shop").stdout, "Bucket")
	assert.Contains(t, s.run("adopt", "buckets/absent", "-n", "registry").stderr, "there is no Bucket absent")
}

func TestAdoptHasNoWorkloadDeleted(t *testing.T) {
	s := restored(t)
	s.add(leftBy("o0", "apps/v1", "Deployment", "shop", "shop-operator"))
	out := s.run("adopt")
	assert.Equal(t, 1, out.code)
	assert.Contains(t, out.stderr, "OperatorInstall shop adopts nothing, since it would then delete Deployment shop/shop-operator")
	assert.Contains(t, out.stdout, "Bucket registry/harbor", "the others go on")
}
