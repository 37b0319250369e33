//go:build cluster

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

func TestBucketMistakesFailAtApply(t *testing.T) {
	namespace := kubetest.Namespace(t)
	type bucket struct{ name, endpoint, credentials, more string }
	apply := func(b bucket, flags ...string) error {
		_, err := kubetest.Try(fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: %q}, spec: {endpoint: %q, credentials: {%s}, %s}}`,
			cmp.Or(b.name, "harbor"), cmp.Or(b.endpoint, "http://minio:9000"), cmp.Or(b.credentials, "secretRef: {name: minio}"), b.more),
			append([]string{"apply", "-n", namespace, "-f", "-"}, flags...)...)
		return err
	}
	for b, want := range map[bucket]string{
		{endpoint: "https://[::1]:9000/"}:                                 "",
		{name: "db", more: "bucketName: www.example.com"}:                 "",
		{credentials: "workloadIdentity: true"}:                           "",
		{more: `policy: "", tags: {}, lifecycle: [], verifyEvery: 1h30m`}: "",

		{endpoint: "minio:9000"}:              "such as http://minio.storage.svc:9000",
		{endpoint: "http://minio/harbor"}:     "no path",
		{endpoint: "http://me:secret@minio"}:  "no credentials",
		{name: "db"}:                          "set spec.bucketName",
		{name: "192.168.1.1"}:                 "set spec.bucketName",
		{more: "bucketName: Harbor"}:          "lower-case",
		{more: "bucketName: a..b"}:            "beside each dot",
		{more: "bucketName: xn--harbor"}:      "reserves",
		{credentials: "accessKeyKey: id"}:     "exactly one of secretRef and workloadIdentity",
		{more: "objectLock: {}"}:              "objectLock needs versioning",
		{more: "lifecycle: [{prefix: a}]"}:    "at least one of expireDays",
		{more: "policy: download"}:            "must be a JSON document",
		{more: "tags: {davit.dev/owner: me}"}: "reserved",
		{more: `tags: {"a&b": c}`}:            "a tag's key",
		{more: "verifyEvery: 1d"}:             "such as 30m or 24h",
		{more: "verifyEvery: 30s"}:            "at least a minute",
		{more: "deletionPolicy: delete"}:      `"DeleteIfEmpty"`,

		{more: `quota: 1.5Ti, encryption: {algorithm: "aws:kms", kmsKeyID: a}, cors: []`}:                 "",
		{more: `quota: "", encryption: {}, access: [{name: a, role: ReadOnly, prefix: a/, overlap: 0s}]`}: "",
		{more: "quota: 50GB"}:                                                     "such as 500Mi",
		{more: "encryption: {kmsKeyID: a}"}:                                       "needs algorithm",
		{more: `cors: [{allowedOrigins: ["*"], allowedMethods: [get]}]`}:          `"GET"`,
		{more: "access: [{name: a}]"}:                                             "role: Required",
		{more: `access: [{name: a, role: ReadOnly, prefix: "a/*"}]`}:              "such as reports/",
		{more: "access: [{name: a, role: ReadOnly, overlap: 1d}]"}:                "such as 30m",
		{more: "access: [{name: a, role: ReadOnly}, {name: a, role: ReadWrite}]"}: "Duplicate",

		{more: `policy: "{}", anonymousAccess: none`}:               "not both",
		{more: "versioning: true, objectLock: {mode: Compliance}"}:  "both mode and days",
		{credentials: "workloadIdentity: true, sessionTokenKey: t"}: "set secretRef",
	} {
		if err := apply(b, "--dry-run=server"); want == "" {
			assert.NoError(t, err, "%+v", b)
		} else {
			assert.ErrorContains(t, err, want, "%+v", b)
		}
	}

	const locked = "versioning: true, objectLock: {mode: Governance, days: 1}"
	require.NoError(t, apply(bucket{more: locked}))
	require.ErrorContains(t, apply(bucket{more: locked + ", bucketName: other"}), "immutable")
	require.ErrorContains(t, apply(bucket{more: "versioning: true"}), "cannot be undone")
	require.NoError(t, apply(bucket{more: "versioning: true, objectLock: {}, bucketName: harbor"}))
}

func TestBucketAccessNeedsTheRightToCreateSecrets(t *testing.T) {
	namespace := kubetest.Namespace(t)
	grant := func(name, verbs, resources string) {
		kubetest.Kubectl(t, "-n", namespace, "create", "role", name, "--verb="+verbs, "--resource="+resources)
		kubetest.Kubectl(t, "-n", namespace, "create", "rolebinding", name, "--role="+name, "--user="+namespace)
	}
	create := func(more string) error {
		_, err := kubetest.Try(`{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: harbor},
			spec: {endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}}, `+more+`}}`,
			"create", "-n", namespace, "--as="+namespace, "--dry-run=server", "-f", "-")
		return err
	}
	const access = "access: [{name: app, role: ReadOnly}]"
	grant("author", "create", "buckets.davit.dev,pods")
	grant("reader", "get", "secrets")
	kubetest.Eventually(t, func() error { return create("") })
	require.ErrorContains(t, create(access), "the right to create secrets")
	grant("writer", "create", "secrets")
	kubetest.Eventually(t, func() error { return create(access) })
}

func TestMistakesAboutAClassFailAtApply(t *testing.T) {
	namespace := kubetest.Namespace(t)
	apply := func(kind, spec string, flags ...string) error {
		_, err := kubetest.Try(fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: %s, metadata: {name: db}, spec: {%s}}`, kind, spec),
			append([]string{"apply", "-n", namespace, "-f", "-"}, flags...)...)
		return err
	}
	for _, field := range []string{
		`endpoint: "http://mine"`, "credentials: {workloadIdentity: true}", "bucketName: theirs", "region: a", "caBundle: {secretRef: {name: a}}",
		"addressing: Path", "allowUnconfinedKeys: true", "adopt: true", "image: mine", "imagePullPolicy: Never", "pod: {}",
	} {
		require.ErrorContains(t, apply("Bucket", "className: a, "+field), "the class decides", field)
	}
	require.ErrorContains(t, apply("Bucket", "bucketName: harbor"), "spec.endpoint: Required value: set it, or set className")
	require.NoError(t, apply("Bucket", "className: a"))
	require.ErrorContains(t, apply("Bucket", "className: b"), "className is immutable")

	const server = `endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}}`
	for more, want := range map[string]string{
		"": "namespaceSelector: Required",
		"namespaceSelector: {}, limits: {quota: 5GB}":               "such as 500Mi",
		"namespaceSelector: {}, limits: {bucketsPerNamespace: 501}": "less than or equal to 500",
		`namespaceSelector: {}, defaults: {policy: "{}"}`:           "cannot be a default",
	} {
		require.ErrorContains(t, apply("BucketClass", server+", "+more, "--dry-run=server"), want)
	}
}

// This test deletes the CRD of Bucket, so it is not parallel.
func TestANamespaceWithLiveKeysStays(t *testing.T) {
	namespace, other := kubetest.Namespace(t), kubetest.Namespace(t)
	remove := func(namespace string) error {
		_, err := kubetest.Try("", "delete", "namespace", namespace, "--dry-run=server")
		return err
	}
	refused := func() error {
		if err := remove(namespace); err == nil || !strings.Contains(err.Error(), "delete buckets.davit.dev/harbor") {
			return errors.Join(errors.New("the deletion is not refused"), err)
		}
		return nil
	}
	allowed := func() error { return remove(namespace) }
	setBucket := func(spec, status string) {
		kubetest.Apply(t, namespace, `{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {name: harbor},
			spec: {endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}}, `+spec+`}}`)
		kubetest.Kubectl(t, "-n", namespace, "patch", "buckets.davit.dev/harbor", "--subresource=status", "--type=json",
			"-p", `[{op: add, path: /status, value: {`+status+`}}]`)
	}
	const issued = `access: [{name: a, secretName: a, issuedAt: "2026-01-01T00:00:00Z"}]`
	// The policy sees a change a moment later, so refusals and permissions take turns.
	for _, step := range []struct {
		name, spec, status string
		want               func() error
	}{
		{"a Job may be issuing the first keys", "access: [{name: a, role: ReadOnly}]", "", refused},
		{"no keys", "", "record: {applied: [policy]}", allowed},
		{"only the record knows of keys", "", "record: {applied: [access, policy]}", refused},
		{"the keys are revoked", "", issued + ", deletion: {since: '2026-01-01T00:00:00Z', revocation: {job: a, number: 1, inputs: a, result: Succeeded}}", allowed},
		{"an entry has left the spec", "", issued, refused},
	} {
		t.Log(step.name)
		setBucket(step.spec, step.status)
		kubetest.Eventually(t, step.want)
	}
	require.NoError(t, remove(other))
	kubetest.Kubectl(t, "annotate", "namespace", namespace, "davit.dev/allow-deletion=true")
	require.NoError(t, remove(namespace))
	kubetest.Kubectl(t, "annotate", "namespace", namespace, "davit.dev/allow-deletion-")

	kubetest.Kubectl(t, "annotate", "crds/buckets.davit.dev", "davit.dev/allow-deletion=true")
	kubetest.Kubectl(t, "delete", "crds/buckets.davit.dev", "--timeout="+kubetest.Patience.String())
	kubetest.Eventually(t, allowed)
	_, err := installAPI()
	require.NoError(t, err)
	setBucket("", issued)
	kubetest.Eventually(t, refused)
}
