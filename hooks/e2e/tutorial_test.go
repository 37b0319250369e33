//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

var tutorialNamespaces = []string{"namespace/tutorial", "namespace/argocd", "namespace/shop"}

// tutorialSteps returns a page's commands as one script, and the output that the page promises.
// The cluster under test takes the place of the one that the page creates and deletes.
func tutorialSteps(page string) (script string, promised []string) {
	for _, block := range regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "text":
			promised = append(promised, text)
		case !strings.HasPrefix(text, "kind "):
			script += text
		}
	}
	return script, promised
}

// The tutorial installs davit again, so this test is not parallel.
func TestTutorial(t *testing.T) {
	if taken := kubetest.Kubectl(t, append([]string{"get", "--ignore-not-found", "-o", "name"}, tutorialNamespaces...)...); taken != "" {
		t.Skipf("the tutorial's namespaces exist already: %s", strings.Fields(taken))
	}
	if out, err := exec.CommandContext(t.Context(), "make", "--silent", "--dry-run", "-C", "../..", "load").CombinedOutput(); err != nil {
		t.Skipf("`make load` cannot reach this cluster: %s", strings.Join(strings.Fields(string(out)), " "))
	}
	script, promised := tutorialSteps(readFile(t, "../../docs/tutorial.md"))
	require.NotEmpty(t, promised)
	crdsBefore := tutorialArgoCDCRDs(t)
	t.Cleanup(func() { tutorialCleanUp(t, crdsBefore) })

	server := kubetest.Get[appsv1.Deployment](t, "davit-system", "deployments/davit-hooks")
	shell := exec.CommandContext(t.Context(), "bash", "-euc", script)
	shell.Dir = "../.."
	shell.Env = append(os.Environ(), "IMAGE="+server.Spec.Template.Spec.Containers[0].Image, "CRD_MIRROR="+crdMirror)
	out, err := shell.CombinedOutput()
	if err != nil {
		status, _ := installDavit("", "status", "--all-namespaces")
		require.NoError(t, err, "%s\n%s", out, status)
	}
	t.Logf("%s", out)
	for _, text := range promised {
		assert.Contains(t, string(out), "\n"+text)
	}
}

func tutorialArgoCDCRDs(t *testing.T) []string {
	return strings.Fields(kubetest.Kubectl(t, "get", "crds", "--ignore-not-found", "-o", "name",
		"applications.argoproj.io", "applicationsets.argoproj.io", "appprojects.argoproj.io"))
}

// tutorialCleanUp also runs after a failure, since other tests need the namespace argocd.
func tutorialCleanUp(t *testing.T, crdsBefore []string) {
	remove := func(objects ...string) {
		kubetest.Kubectl(t, append([]string{"delete", "--ignore-not-found", "--timeout=" + kubetest.Patience.String()}, objects...)...)
	}
	remove("argocdbootstraps.davit.dev/tutorial")
	// With Argo CD gone, nothing else would remove this finalizer. The Application is missing after an early failure.
	_, _ = kubetest.Try("", "-n", "argocd", "patch", "applications.argoproj.io/shop", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	remove("--namespace=argocd", "buckets.davit.dev/backups")
	remove("--namespace=davit-system", "bucketclasses.davit.dev/tutorial", "secret/s3-admin")
	remove(tutorialNamespaces...)
	for _, crd := range tutorialArgoCDCRDs(t) {
		if !slices.Contains(crdsBefore, crd) {
			remove(crd)
		}
	}
}
