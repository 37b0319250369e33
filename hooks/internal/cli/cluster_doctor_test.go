package cli

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/guard"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/upstream"
)

// installed is a healthy cluster, made of the manifests that install davit.
func installed(t *testing.T) *apiServer {
	s := newAPIServer(t)
	crds, err := manifest.CRDs()
	require.NoError(t, err)
	for _, crd := range crds {
		text, err := json.Marshal(crd)
		require.NoError(t, err)
		s.addAll([]manifest.Document{{JSON: text}})
		s.set(crd.Kind, crd.Name, "status", `{conditions: [{type: Established, status: "True"}]}`)
	}
	for _, dir := range []string{"controllers", "deploy"} {
		docs, err := manifest.Read("../../../manifests/"+dir, nil)
		require.NoError(t, err)
		s.addAll(docs)
	}
	for _, kind := range kinds.All() {
		s.codes[kinds.Route(kind, "sync")] = http.StatusBadRequest
	}
	s.set("Deployment", "davit-hooks", "status", "{readyReplicas: 2}")
	s.texts["/apis/metacontroller.k8s.io/v1alpha1"] = "{}"
	for _, attachment := range guard.Sync().Attachments {
		s.addAll([]manifest.Document{{JSON: synctest.As[json.RawMessage](t, attachment)}})
	}
	s.add(`
{apiVersion: v1, kind: Namespace, metadata: {name: metacontroller, labels: {kubernetes.io/metadata.name: metacontroller}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: metacontroller, namespace: metacontroller}
spec:
  replicas: 1
  template:
    metadata: {labels: {app.kubernetes.io/name: metacontroller}}
    spec: {containers: [{image: "registry:5000/metacontroller:v4.17.2@sha256:ab", args: [-client-go-qps, "100"]}]}
status: {readyReplicas: 1}
---
apiVersion: davit.dev/v1alpha1
kind: Bucket
metadata: {name: harbor, namespace: registry, uid: b1, generation: 1, creationTimestamp: "2020-01-01T00:00:00Z"}
status: {observedGeneration: 1, conditions: [{type: Ready, status: "True", reason: Ready}]}
`)
	return s
}

func TestDoctorFindsNothingInAHealthyCluster(t *testing.T) {
	s := installed(t)
	s.remove("CompositeController", "davit-rolloutmanagers")
	s.set("Deployment", "davit-hooks", "metadata.annotations", "{davit.dev/kinds-off: rolloutmanagers}")
	out := s.run("doctor")
	require.Zero(t, out.code, out.stdout)
	for line := range strings.Lines(out.stdout) {
		assert.True(t, strings.HasPrefix(line, "ok "), line)
	}
	for _, text := range []string{"switched off: rolloutmanagers", "2/2 ready, and answers", "1 of 1 are Ready"} {
		assert.Contains(t, out.stdout, text)
	}
}

func TestDoctorKnowsThatATokenNeedsANewerMetacontroller(t *testing.T) {
	s := installed(t)
	s.set("StatefulSet", "metacontroller", "spec.template.spec.containers", "[{image: 'metacontroller:v4.15.1'}]")
	assert.Zero(t, s.run("doctor").code)

	s.set("Deployment", "davit-hooks", "spec.template.spec.containers", "[{args: [--token-file=/token]}]")
	out := s.run("doctor")
	assert.Equal(t, 1, out.code)
	assert.Contains(t, out.stdout, "to v4.16.0 or later")
}

func TestDoctorWaitsForControllersThatWereJustInstalled(t *testing.T) {
	const warning, note = "has not started davit-buckets", "Waiting up to"
	justInstalled := func(t *testing.T) *apiServer {
		t.Parallel()
		s := installed(t)
		s.set("CompositeController", "davit-buckets", "metadata.uid", "c1")
		s.set("CompositeController", "davit-buckets", "metadata.creationTimestamp", `"`+time.Now().Format(time.RFC3339)+`"`)
		s.add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default}, type: Warning,
  involvedObject: {kind: CompositeController, uid: c1}, message: "discovery: can't find resource buckets"}`)
		return s
	}
	t.Run("until they have started", func(t *testing.T) {
		s, rounds := justInstalled(t), 0
		s.asked = func(path string) {
			if path != "/version" {
				return
			}
			if rounds++; rounds == 2 {
				s.remove("Event", "e")
			}
		}
		out := s.run("doctor")
		assert.Zero(t, out.code)
		assert.NotContains(t, out.stdout, "warning")
		assert.Contains(t, out.stderr, note)
	})
	t.Run("no longer than asked", func(t *testing.T) {
		out := justInstalled(t).run("doctor", "--wait=1ms")
		assert.Zero(t, out.code)
		assert.Contains(t, out.stdout, warning)
	})
	t.Run("not when there is an error", func(t *testing.T) {
		s := justInstalled(t)
		s.remove("Service", "davit-hooks")
		out := s.run("doctor")
		assert.Equal(t, 1, out.code)
		assert.Contains(t, out.stdout, warning)
		assert.NotContains(t, out.stderr, note)
	})
}

const bindingOfARun = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, subjects: [{kind: ServiceAccount, namespace: davit-system, name: worker}],
 metadata: {name: wide, labels: {davit.dev/while-running: release, controller-uid: u}}}`

func TestDoctorNamesEachFaultWithItsFix(t *testing.T) {
	runs := func(container string) func(*apiServer) {
		return func(s *apiServer) {
			s.set("StatefulSet", "metacontroller", "spec.template.spec.containers", "["+container+"]")
		}
	}
	event := func(about, message string) string {
		return `{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default}, type: Warning, lastTimestamp: "2020-01-02T00:00:00Z",
  involvedObject: ` + about + `, message: "` + message + `"}`
	}
	for _, c := range []struct {
		severity, message, fix string
		fault                  func(*apiServer)
	}{
		{"error", "lacks the admission policies", "1.30", func(s *apiServer) { s.texts["/version"] = `{"gitVersion":"v1.29.9-eks-1"}` }},
		{"error", "ClusterRole davit-removal is missing", "install davit again", func(s *apiServer) { s.remove("ClusterRole", guard.Name) }},
		{"error", "Binding davit-removal is missing", "describe decoratorcontroller", func(s *apiServer) { s.remove(guard.Bindings.Kind, guard.Name) }},
		{"error", "a run that is over", "kubectl delete clusterrolebindings/wide", func(s *apiServer) { s.add(bindingOfARun) }},
		{"warning", "a Job whose resource is gone", "kubectl delete clusterrolebindings/wide", func(s *apiServer) {
			s.add(bindingOfARun + `
---
{apiVersion: batch/v1, kind: Job, spec: {activeDeadlineSeconds: 900},
 metadata: {namespace: davit-system, name: job, creationTimestamp: "` + time.Now().Format(time.RFC3339) + `", labels: {davit.dev/task: release, controller-uid: u}}}`)
		}},
		{"error", "credentials", "kubectl version", func(s *apiServer) { s.codes["/version"] = http.StatusUnauthorized }},
		{"error", "not installed", "install Metacontroller", func(s *apiServer) { delete(s.texts, "/apis/metacontroller.k8s.io/v1alpha1") }},
		{"error", "no StatefulSet or Deployment runs it", "install Metacontroller", func(s *apiServer) { s.remove("StatefulSet", "metacontroller") }},
		{"error", "scaled to zero", "scale statefulset/metacontroller", func(s *apiServer) { s.set("StatefulSet", "metacontroller", "spec.replicas", "0") }},
		{"error", "v4.12.5, which is too old", "v4.17.2", runs("{image: 'metacontroller:v4.12.5', args: [--client-go-qps=99]}")},
		{"warning", "only 5 requests a second", "--client-go-qps", runs("{image: 'metacontroller:v4.18.0'}")},
		{"error", "leaves out davit-", "controllerLabels", runs("{image: 'metacontroller:v4.18.0', args: [--client-go-qps=99, --target-label-selector=a=b]}")},
		{"error", "may not create/delete/get/list/patch/update/watch jobs", "least-rights", func(s *apiServer) { s.denied = "jobs" }},
		{"error", "may not list/watch secrets", "token and CA", func(s *apiServer) {
			s.denied = "secrets"
			s.set("CompositeController", "davit-buckets", "spec.hooks.sync.webhook.authorization", "{secretRef: {name: token}}")
		}},
		{"error", "missing: buckets.davit.dev", "install davit again", func(s *apiServer) { s.remove("CustomResourceDefinition", "buckets.davit.dev") }},
		{"error", "is not established", "describe crd", func(s *apiServer) { s.set("CustomResourceDefinition", "buckets.davit.dev", "status", "{}") }},
		{"warning", "not those of this CLI", "upgrade", func(s *apiServer) {
			s.set("CustomResourceDefinition", "buckets.davit.dev", "spec.versions", "[{name: v1alpha1}]")
		}},
		{"error", "no CompositeController davit-rolloutmanagers", "install davit again", func(s *apiServer) { s.remove("CompositeController", "davit-rolloutmanagers") }},
		{"error", "has not started davit-buckets: no Secret", "provide what it names", func(s *apiServer) {
			s.set("CompositeController", "davit-buckets", "metadata.uid", "c1")
			s.add(event("{kind: CompositeController, uid: c1}", "no Secret"))
		}},
		{"error", "Service davit-system/davit-hooks, which does not exist", "install davit again", func(s *apiServer) { s.remove("Service", "davit-hooks") }},
		{"error", "no ready pod; pod p: ErrImagePull: not found", "an image that the nodes can pull", func(s *apiServer) {
			s.set("Deployment", "davit-hooks", "status", "{}")
			s.add(`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: davit-system, labels: {app.kubernetes.io/name: davit-hooks}},
  status: {containerStatuses: [{state: {waiting: {reason: ErrImagePull, message: not found}}}]}}`)
		}},
		{"error", "does not know /hooks/buckets/sync", "run the image", func(s *apiServer) { s.codes["/hooks/buckets/sync"] = http.StatusNotFound }},
		{"error", "does not admit StatefulSet metacontroller/metacontroller", "metacontroller.podSelector", func(s *apiServer) {
			s.set("StatefulSet", "metacontroller", "spec.template.metadata.labels", "{app: other}")
		}},
		{"error", "ValidatingAdmissionPolicy davit-cluster-kinds", "install davit again", func(s *apiServer) { s.remove("ValidatingAdmissionPolicy", "davit-cluster-kinds") }},
		{"error", "deny nothing", "install davit again", func(s *apiServer) {
			s.set("ValidatingAdmissionPolicyBinding", "davit-cluster-kinds", "spec.validationActions", "[Warn]")
		}},
		{"error", "harbor in registry was never synced: x509", "the chart's tls values", func(s *apiServer) {
			s.set("Bucket", "harbor", "status", "{observedGeneration: -1}")
			s.add(event("{apiVersion: davit.dev/v1alpha1, uid: b1}", "x509"))
		}},
		{"error", "has hung on its finalizer", `"/metadata/finalizers/1"`, func(s *apiServer) {
			s.set("Bucket", "harbor", "metadata.generation", "2")
			s.set("Bucket", "harbor", "metadata.deletionTimestamp", `"2020-01-02T00:00:00Z"`)
			s.set("Bucket", "harbor", "metadata.finalizers", "[example.com/other, metacontroller.io/compositecontroller-davit-buckets]")
		}},
		{"warning", "stalled with NameTaken", "davit status buckets.davit.dev/harbor -n registry", func(s *apiServer) {
			s.set("Bucket", "harbor", "status.conditions", `[{type: Stalled, status: "True", reason: NameTaken}]`)
		}},
		{"error", "rollouts, experiments", "davit crds ensure rollouts", func(s *apiServer) {
			s.add("{apiVersion: davit.dev/v1alpha1, kind: RolloutManager, metadata: {name: m, namespace: shop}}")
		}},
		{"warning", "Argo CD before v3.3.0 is out of support: ArgoCDBootstrap old runs v3.1.9", "set spec.version to a current release", func(s *apiServer) {
			s.add(`{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: old}, status: {image: "quay.io/argoproj/argocd:v3.1.9"}}`)
		}},
		{"warning", "behind runs v3.3.2 and not v3.3.14", "the newest patch", func(s *apiServer) {
			s.add(`{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: behind}, status: {image: "a:v3.3.2"}}`)
		}},
		{"skipped", "ArgoCDBootstrap default runs", "github.com/argoproj/argo-cd/releases", func(s *apiServer) {
			s.add(`{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: default}, status: {image: "` + upstream.ArgoCD.Image + `"}}`)
		}},
		{"warning", "old runs docker.io/library/redis:8.2.2", "set spec.redis.image", func(s *apiServer) {
			s.add(`{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: old}, status: {redisImage: "docker.io/library/redis:8.2.2"}}`)
		}},
		{"error", "accept a misspelt field: applications.argoproj.io", "own CRDs", func(s *apiServer) {
			s.add(`{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: cluster}}`)
			s.add(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: applications.argoproj.io,
  labels: {davit.dev/created: "true"}, annotations: {davit.dev/placeholder: 44136fa355b3678a}}}`)
		}},
		{"skipped", "", "cluster administrator", func(s *apiServer) { s.codes["/compositecontrollers"] = http.StatusForbidden }},
	} {
		t.Run(c.message, func(t *testing.T) {
			t.Parallel()
			s := installed(t)
			c.fault(s)
			out := s.run("doctor", "-o", "json")
			faults := out.get(`findings.#(severity!="ok")#`).Array()
			require.Len(t, faults, 1, out.stdout)
			assert.Equal(t, c.severity, faults[0].Get("severity").Str)
			assert.Contains(t, faults[0].Get("message").Str, c.message)
			assert.Contains(t, faults[0].Get("fix").Str, c.fix)
			assert.Equal(t, c.severity == "error", out.code == 1)
		})
	}
}
