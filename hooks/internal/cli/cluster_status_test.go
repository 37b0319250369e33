package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func failingBucket(t *testing.T) *apiServer {
	s := newAPIServer(t)
	s.texts["/pods/harbor-1-x/log"] = "signing in\n\x1b[2Jrefused\n"
	s.add(`
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata: {name: harbor, namespace: default, uid: b1, generation: 1}
status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: InvalidCredentials, message: Check the Secret.}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: harbor-1, namespace: default, uid: j1, labels: {controller-uid: b1}, ownerReferences: [{uid: b1, controller: true}]}
status: {conditions: [{type: Failed, status: "True", reason: PodFailurePolicy, message: matched rule 1}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: other, namespace: default, uid: j2, labels: {controller-uid: b2}, ownerReferences: [{uid: b2, controller: true}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: harbor-2, namespace: default, uid: j3, labels: {controller-uid: b1}, ownerReferences: [{uid: b1, controller: true}]}
---
{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default}, type: Warning, involvedObject: {uid: j3}, message: exceeded quota}
---
apiVersion: v1
kind: Pod
metadata: {name: harbor-1-x, namespace: default, ownerReferences: [{uid: j1, controller: true}]}
status: {phase: Failed, containerStatuses: [{name: init-minio, state: {terminated: {exitCode: 12, reason: Error, message: from the kubelet}}}]}
`)
	return s
}

func TestStatusDrawsATreeWithLastWords(t *testing.T) {
	s := failingBucket(t)
	for _, args := range []string{"", "dbk", "Bucket/harbor", "buckets.davit.dev harbor", "buckets.v1alpha1.davit.dev/harbor -A"} {
		out := s.run(strings.Fields("status " + args)...)
		require.Zero(t, out.code, out.stderr)
		assert.Equal(t, `Bucket default/harbor  InvalidCredentials
│  Check the Secret.
├─ Job harbor-1  Failed
│  └─ Pod harbor-1-x  Error
│        container init-minio exited with code 12
│        > signing in
│        > \x1b[2Jrefused
└─ Job harbor-2  Pending
      exceeded quota
`, out.stdout, args)
	}
}

func TestStatusShowsWhatARunningWorkerWaitsFor(t *testing.T) {
	s := failingBucket(t)
	s.texts["/pods/harbor-1-x/log"] = "waiting for the server\n"
	s.set("Pod", "harbor-1-x", "spec", "{restartPolicy: Never, containers: [{name: init-minio}]}")
	s.set("Pod", "harbor-1-x", "status", `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	assert.Contains(t, s.run("status").stdout, "Pod harbor-1-x  Running\n│        waiting for the server\n")
}

func TestStatusSeesASidecarThatOutlivesItsWorker(t *testing.T) {
	s := failingBucket(t)
	s.set("Pod", "harbor-1-x", "spec", "{restartPolicy: Never}")
	s.set("Pod", "harbor-1-x", "status", `{phase: Running, containerStatuses: [
		{name: init-minio, state: {terminated: {exitCode: 0}}}, {name: mesh-proxy, ready: true, state: {running: {}}}]}`)
	assert.Regexp(t, `Pod harbor-1-x  SidecarRunning\n.*the injected sidecar mesh-proxy keeps the pod alive`, s.run("status").stdout)
}

func TestStatusShowsTheHistory(t *testing.T) {
	s := failingBucket(t)
	s.set("Bucket", "harbor", "status.history", `[
		{time: "2026-01-01T10:00:00Z", reason: Repairing, message: "ConfigMap default/a is missing, and is created again."},
		{time: "2026-01-01T11:00:00Z", reason: Unreachable, message: "Retrying now. The server does not answer. Check its address."}]`)
	assert.Contains(t, s.run("status").stdout, `│  History:
│    2026-01-01T10:00:00Z  Repairing  ConfigMap default/a is missing, and is created again.
│    2026-01-01T11:00:00Z  Unreachable  The server does not answer.
`)
}

func TestStatusPrintsAManifestSoThatItCanBePasted(t *testing.T) {
	const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nrules:\n- apiGroups: [argoproj.io]\n  verbs: [list]"
	s := failingBucket(t)
	s.set("Bucket", "harbor", "status.conditions", fmt.Sprintf(`[{type: Ready, status: "False", reason: AccessDenied, message: %q}]`, "Apply this:\n"+role))
	assert.True(t, strings.HasSuffix(s.run("status").stdout, "\n\n"+role+"\n"))
}

func TestStatusShowsWhatATenantMayRead(t *testing.T) {
	s := failingBucket(t)
	for _, end := range []string{"/log", "/events", "/operatorinstalls"} {
		s.codes[end] = http.StatusForbidden
	}
	out := s.run("status", "-o", "json")
	require.Zero(t, out.code, out.stderr)
	assert.JSONEq(t, `["from the kubelet"]`, out.get("resources.0.children.0.children.0.lastWords").Raw)
	assert.JSONEq(t, `["events in default: forbidden"]`, out.get("unread").Raw)
}

func TestStatusDoesNotBelieveAStaleReady(t *testing.T) {
	s := failingBucket(t)
	s.set("Bucket", "harbor", "status.conditions", `[{type: Ready, status: "True", reason: Ready}]`)
	assert.Zero(t, s.run("status", "--watch").code)

	s.set("Bucket", "harbor", "metadata.generation", "2")
	s.add("{apiVersion: v1, kind: Event, metadata: {name: f, namespace: default}, type: Warning, involvedObject: {uid: b1}, message: connection refused}")
	assert.Regexp(t, `(?s)harbor  NotSynced.*Metacontroller: connection refused`, s.run("status").stdout)
	out := s.run("status", "--watch", "--timeout", "50ms")
	assert.Equal(t, 1, out.code)
	assert.Contains(t, out.stderr, "not Ready after 50ms")
}

func TestStatusExplainsWrongUse(t *testing.T) {
	s := failingBucket(t)
	for args, want := range map[string]string{
		"bukcets/harbor":              "did you mean buckets.davit.dev?",
		"harbor":                      "give KIND or KIND/NAME",
		"rolloutmanagers.argoproj.io": "did you mean rolloutmanagers.davit.dev?",
		"bucket/":                     "is not KIND/NAME",
		"bucket/harbor -n other":      "in namespace other",
		"--timeout 1s":                "needs --watch",
	} {
		out := s.run(strings.Fields("status " + args)...)
		assert.Equal(t, 1, out.code, args)
		assert.Contains(t, out.stderr, want, args)
	}
}

func TestStatusCompletesKindsAndNames(t *testing.T) {
	s := failingBucket(t)
	for typed, want := range map[string]string{"buckets": "buckets.davit.dev/\n:", "dbk/h": "dbk/harbor\n:", "dbk/x": ":"} {
		out := command(t, "", "__complete", "status", "--kubeconfig", tempFile(t, ""), "--server", s.url, typed)
		assert.True(t, strings.HasPrefix(out.stdout, want), "%s: %s", typed, out.stdout)
	}
}
