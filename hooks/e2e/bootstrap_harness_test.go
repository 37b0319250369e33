//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/upstream"
)

var bootstrapWorkloads = []string{
	"statefulsets/argocd-application-controller", "deployments/argocd-redis", "deployments/argocd-repo-server", "deployments/argocd-server",
}

// bootstrapped is an ArgoCDBootstrap whose namespace has its name.
type bootstrapped struct {
	t    *testing.T
	git  gitServer
	name string
	ref  string
}

// newBootstrap fills a repository with one Application, which deploys Deployment demo beside the Git server.
func newBootstrap(t *testing.T) bootstrapped {
	t.Helper()
	name := "e2e-" + rand.String(6)
	b := bootstrapped{t: t, git: startGitServer(t), name: name, ref: "argocdbootstraps.davit.dev/" + name}
	t.Cleanup(func() {
		if !t.Failed() {
			b.wipe()
		}
	})
	b.git.commit("demo/demo.yaml", bootstrapDeployment("demo", 0))
	b.git.commit("manifests/apps/demo.yaml", b.application("demo", b.git.namespace))
	return b
}

func bootstrapDeployment(name string, minReadySeconds int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  minReadySeconds: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
      containers:
        - {name: demo, image: %[3]q, args: [--save, ""], securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
`, name, minReadySeconds, upstream.Redis.Image)
}

// application syncs the repository's folder of its name.
func (b bootstrapped) application(name, destination string) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s}
spec:
  project: default
  source: {repoURL: %[2]q, path: %[1]s, targetRevision: HEAD}
  destination: {server: "https://kubernetes.default.svc", namespace: %[3]s}
  syncPolicy: {automated: {selfHeal: true}}
`, name, b.git.url(), destination)
}

// manifest takes further fields of the spec, in YAML's flow style.
func (b bootstrapped) manifest(name string, fields ...string) string {
	return fmt.Sprintf(`
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata: {name: %s}
spec: {namespace: %s, repository: {url: %q, knownHosts: %q}, %s}
`, name, b.name, b.git.url(), b.git.knownHosts, strings.Join(fields, ", "))
}

func (b bootstrapped) apply(fields ...string) { kubetest.Apply(b.t, "", b.manifest(b.name, fields...)) }

// start goes all the way to a running demo.
func (b bootstrapped) start(fields ...string) {
	b.t.Helper()
	b.apply(fields...)
	b.await(v1alpha1.ReasonReady)
	b.git.register(b.status().PublicKey)
	b.awaitSynced(v1alpha1.ReasonSynced)
	b.awaitDemo()
}

func (b bootstrapped) wipe() {
	kubetest.Kubectl(b.t, "delete", b.ref, "--ignore-not-found", "--timeout=240s")
	// An ApplicationSet gives its Applications a finalizer. A controller that was handed over would put that back.
	b.kubectl("delete", "statefulsets,deployments", "--all", "--cascade=foreground", "--timeout=240s")
	for _, application := range strings.Fields(b.kubectl("get", "applications.argoproj.io", "-o", "name")) {
		b.kubectl("patch", application, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	}
	kubetest.Kubectl(b.t, "delete", "namespace", b.name, "--ignore-not-found", "--timeout=240s")
	kubetest.Kubectl(b.t, "delete", "clusterroles,clusterrolebindings", "--ignore-not-found", "argocd-server-"+b.name, "argocd-application-controller-"+b.name)
}

func (b bootstrapped) kubectl(args ...string) string {
	b.t.Helper()
	return kubetest.Kubectl(b.t, append([]string{"-n", b.name}, args...)...)
}

func (b bootstrapped) status() v1alpha1.ArgoCDBootstrapStatus {
	return kubetest.Get[v1alpha1.ArgoCDBootstrap](b.t, "", b.ref).Status
}

func (b bootstrapped) await(reason v1alpha1.Reason) string {
	b.t.Helper()
	return kubetest.AwaitReason(b.t, "", b.ref, reason)
}

func (b bootstrapped) awaitSynced(reason v1alpha1.Reason) (message string) {
	b.t.Helper()
	kubetest.Eventually(b.t, func() error {
		synced := meta.FindStatusCondition(b.status().Conditions, v1alpha1.ConditionSynced)
		if synced == nil || synced.Reason != string(reason) {
			return fmt.Errorf("want Synced with reason %s, have %+v", reason, synced)
		}
		message = synced.Message
		return nil
	})
	return message
}

func (b bootstrapped) awaitDemo() {
	b.t.Helper()
	kubetest.Kubectl(b.t, "-n", b.git.namespace, "wait", "--for=create", "deployment/demo", "--timeout=240s")
	kubetest.Kubectl(b.t, "-n", b.git.namespace, "wait", "--for=condition=Available", "deployment/demo", "--timeout=240s")
}

func (b bootstrapped) object(ref string) metav1.PartialObjectMetadata {
	b.t.Helper()
	return kubetest.Get[metav1.PartialObjectMetadata](b.t, b.name, ref)
}

func (b bootstrapped) uids(refs ...string) []types.UID {
	var uids []types.UID
	for _, ref := range refs {
		uids = append(uids, b.object(ref).UID)
	}
	return uids
}

func (b bootstrapped) cronJob() string {
	b.t.Helper()
	found := kubetest.List[metav1.PartialObjectMetadata](b.t, "davit-system", "cronjobs", "app.kubernetes.io/instance="+b.name)
	require.Len(b.t, found, 1)
	return found[0].Name
}

// watch runs the CronJob's Job now, and waits until it has succeeded.
func (b bootstrapped) watch() {
	b.t.Helper()
	_, log, failed := kubetest.RunCronJob(b.t, "davit-system", b.cronJob())
	require.False(b.t, failed, "the watch failed: %s", log)
}

// requireQuiet waits for the Jobs, whose end is a reason to write, and then wants no write at all.
func (b bootstrapped) requireQuiet() {
	b.t.Helper()
	kubetest.Eventually(b.t, func() error {
		runs := b.status().Runs
		if slices.ContainsFunc([]*v1alpha1.Run{runs.Seed, runs.Follow, runs.HandOver}, func(run *v1alpha1.Run) bool {
			return run != nil && run.Result != v1alpha1.RunSucceeded
		}) {
			return fmt.Errorf("a Job has not succeeded: %+v, %+v, %+v", runs.Seed, runs.Follow, runs.HandOver)
		}
		return nil
	})
	// Outside its namespace, all that a bootstrap has bears its name.
	kubetest.RequireQuietFor(b.t, "", b.ref, func(e kubetest.Event) bool {
		return e.ObjectRef.Namespace == b.name || strings.Contains(e.ObjectRef.Name, b.name)
	})
}
