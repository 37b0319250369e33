package kinds_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
)

const (
	fullPod = `pod: {labels: {a: b}, annotations: {c: d}, resources: {limits: {memory: 1Gi}}, nodeSelector: {e: f}, tolerations: [{key: g, operator: Exists}],
		affinity: {nodeAffinity: {}}, priorityClassName: h, securityContext: {runAsUser: 7}, imagePullSecrets: [{name: i}], serviceAccountName: j,
		env: [{name: K, value: l}]}`
	fullCA      = `caBundle: {configMapRef: {name: ca}, key: ca.pem}`
	fullStorage = `storage: {backend: s3, secretName: s, bucket: b, prefix: p, region: r, endpoint: "https://s3.example.com", workloadIdentity: true, ` + fullCA + `}`
	fullCRDs    = `crds: [{inline: "a: b"}, {configMapRef: {name: crds}},
		{url: "https://example.com/a.yaml", sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef}]`
)

// A Job's name holds the hash of its inputs. If one of these changes, an upgrade of davit runs that Job again for everyone.
func TestJobsKeepTheirReleasedNames(t *testing.T) {
	for i, c := range []struct {
		kind, spec string
		want       []string
	}{
		{"Bucket", `endpoint: "https://s3.example.com/", bucketName: b, region: r, addressing: Path, image: i, imagePullPolicy: Never, deletionPolicy: Delete,
			credentials: {secretRef: {name: s}, accessKeyKey: a, secretKeyKey: k, sessionTokenKey: t}, versioning: true, anonymousAccess: download,
			objectLock: {mode: Governance, days: 2}, tags: {a: b},
			lifecycle: [{prefix: p, expireDays: 1, expireOldVersionsDays: 2, abortUploadsDays: 3}], ` + fullCA,
			[]string{"cluster-bucket-899d49b8ab-1", "cluster-delete-9da79c0f7c-1"}},
		{"Bucket", `endpoint: "https://s3.example.com", credentials: {workloadIdentity: true}, policy: "{}", lifecycle: [], tags: {}`,
			[]string{"cluster-bucket-cd0bd5888f-1"}},
		{"ArgoCDExport", `image: i, version: v, imagePullPolicy: Never, applicationNamespaces: [a], retention: {keepLast: 3, maxAge: 48h}, ` + fullStorage,
			[]string{"cluster-backup-74d06a4717-1", "cluster-key-b9ab69f4b9-1"}},
		{"ArgoCDExport", `storage: {claimName: c, pvc: {storageClassName: fast}}`,
			[]string{"cluster-backup-c0c6d5c1bf-1", "cluster-claim-949db51d67-1", "cluster-key-80b79c6e44-1"}},
		{"ArgoCDRestore", `backup: b, dryRun: true, prune: true, suspendSync: true, from: {` + fullStorage + `}`,
			[]string{"cluster-restore-f9eade9292-1"}},
		{"ArgoCDRestore", `from: {exportName: nightly}`,
			[]string{"cluster-restore-06d718ef23-1"}},
		{"ClusterRolloutManager", `namespace: ns, ` + fullCRDs,
			[]string{"cluster-crds-fa393d851e-1"}},
		{"ArgoCDBootstrap", `namespace: ns, commonLabels: {a: b}, project: p, rootApplication: r, ` + fullCRDs + `,
			repository: {url: "https://git.example.com/a.git", revision: v1, path: apps, secretRef: {name: s}, ` + fullCA + `}`,
			[]string{"cluster-crds-fa393d851e-1", "cluster-follow-917390cc3e-1", "cluster-release-c6d7b9d3f9-1", "cluster-seed-0149ae1646-1"}},
		{"ArgoCDBootstrap", `repository: {url: "ssh://git@git.example.com/a.git", knownHosts: "git.example.com ssh-ed25519 AAAA"}`,
			[]string{"cluster-crds-872cc59648-1", "cluster-follow-917390cc3e-1", "cluster-release-c6d7b9d3f9-1", "cluster-seed-d28178d190-1"}},
		{"OperatorInstall", `namespace: ns, image: "a:v1", uninstall: {customResources: Delete, crds: Delete}, ` + fullCRDs,
			[]string{"cluster-crds-fa393d851e-1", "cluster-definitions-3ca291d947-1", "cluster-pods-2bdb6b4e6f-1", "cluster-resources-3ca291d947-1"}},
	} {
		t.Run(fmt.Sprint(c.kind, i), func(t *testing.T) {
			controller := kinds.Find(c.kind)
			w := synctest.New(t, controller, fmt.Sprintf("{apiVersion: davit.dev/v1alpha1, kind: %s, metadata: {name: cluster}, spec: {%s, %s}}", c.kind, c.spec, fullPod))
			if !controller.Parent.Cluster {
				w.Parent.SetNamespace("ns")
			}
			if c.kind == "ArgoCDBootstrap" {
				w.SetSpec("", "pod", "serviceAccountName")
			}
			w.Provide()
			names := map[string]bool{}
			for step := range 40 {
				if step == 20 {
					w.Set(w.Parent, []map[string]string{{"name": "widgets.example.com", "origin": "Source"}}, "status", "crds")
					w.Delete()
				}
				w.Now = w.Now.Add(time.Second)
				w.Step()
				w.RollOut()
				for _, job := range w.Unfinished() {
					names[job.GetName()] = true
					w.Finish(job, 0)
				}
			}
			assert.Equal(t, c.want, slices.Sorted(maps.Keys(names)))
		})
	}
}
