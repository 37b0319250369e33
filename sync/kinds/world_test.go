package kinds_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
)

// The tests of this package hold all kinds to the rules that they share.

var parents = map[string]string{
	"Bucket": `metadata: {name: a, namespace: ns}, spec: {endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}},
		verifyEvery: 1h, deletionPolicy: Delete}`,
	"BucketClass": `metadata: {name: a}, spec: {endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}}, namespaceSelector: {}}`,
	"BucketBinding": `metadata: {name: ns.a}, spec: {className: a, clusterName: c, claim: {namespace: ns, name: a, uid: u},
		bucket: {endpoint: "http://minio:9000", credentials: {secretRef: {name: minio}}, bucketName: c-ns-a, verifyEvery: 1h, access: [{name: a, role: ReadOnly}]}}`,
	"RolloutManager":        `metadata: {name: a, namespace: ns}, spec: {extraRules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}`,
	"ClusterRolloutManager": `metadata: {name: cluster}, spec: {namespace: ns, networkPolicy: {}, ha: {enabled: true}}`,
	"ArgoCDExport":          `metadata: {name: a, namespace: ns}, spec: {schedule: "0 * * * *", storage: {backend: aws, bucket: old}}`,
	"ArgoCDRestore":         `metadata: {name: a, namespace: ns}, spec: {from: {exportName: nightly}}`,
	"ArgoCDBootstrap":       `metadata: {name: a}, spec: {namespace: ns, watchEvery: 30m, repository: {url: "https://git.example.com/a.git"}}`,
	"OperatorInstall":       `metadata: {name: a}, spec: {namespace: ns, image: "a:v1", uninstall: {customResources: Delete, crds: Delete}}`,
}

type world struct{ *synctest.World }

// each runs a test for some kinds, or with none for all, under both apply strategies.
func each(t *testing.T, test func(*testing.T, world), only ...string) {
	t.Helper()
	for _, controller := range kinds.All() {
		kind := controller.Parent.Kind
		for _, serverSide := range []bool{false, true} {
			if len(only) > 0 && !slices.Contains(only, kind) {
				continue
			}
			t.Run(fmt.Sprintf("%s/serverSide=%v", kind, serverSide), func(t *testing.T) {
				t.Parallel()
				w := world{synctest.New(t, controller, "{apiVersion: davit.dev/v1alpha1, kind: "+kind+", "+parents[kind]+"}")}
				w.ServerSide = serverSide
				w.Provide()
				test(t, w)
			})
		}
	}
}

func (w world) ready() world {
	answer := w.Converge()
	require.EqualValues(w.T, "Ready", answer.Reason(), answer.Message())
	return w
}

func (w world) wait(pause time.Duration) synctest.Answer {
	w.Now = w.Now.Add(pause)
	return w.Settle()
}

// follow syncs only when an answer asks for it, until the parent stalls, and returns how long that took.
func (w world) follow() (synctest.Answer, time.Duration) {
	start := w.Now
	for answer := w.Settle(); ; answer = w.wait(time.Duration(answer.ResyncAfterSeconds) * time.Second) {
		if answer.Stalled() {
			return answer, w.Now.Sub(start)
		}
		require.Positive(w.T, answer.ResyncAfterSeconds, "nothing would sync it again: %s", answer.Message())
	}
}

func (w world) status(path string) gjson.Result {
	return gjson.GetBytes(synctest.As[json.RawMessage](w.T, w.Parent), "status."+path)
}

func (w world) annotate(value string) {
	w.Parent.SetAnnotations(map[string]string{"davit.dev/run": value})
}

func (w world) running() *synctest.Object {
	w.Settle()
	jobs := w.Unfinished()
	require.Len(w.T, jobs, 1, "unfinished Jobs")
	return jobs[0]
}

func (w world) has(kind string) bool { return len(synctest.OfKind(w.Children, kind)) > 0 }

func ofKind(only ...string) func(*synctest.Object) bool {
	return func(o *synctest.Object) bool { return slices.Contains(only, o.GetKind()) }
}

// named is how a message names a child.
func named(child *synctest.Object) string {
	return child.GetKind() + " " + strings.TrimPrefix(child.GetNamespace()+"/", "/") + child.GetName()
}

// hasRunRights tells whether a child exists that grants what only a running Job may do.
func (w world) hasRunRights() bool {
	return slices.ContainsFunc(w.Children, func(o *synctest.Object) bool { return o.GetLabels()["davit.dev/while-running"] != "" })
}
