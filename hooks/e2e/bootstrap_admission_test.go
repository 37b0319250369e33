//go:build cluster

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

func TestBootstrapMistakesFailAtApply(t *testing.T) {
	name := kubetest.Namespace(t)
	apply := func(spec string, flags ...string) error {
		_, err := kubetest.Try(`{apiVersion: davit.dev/v1alpha1, kind: ArgoCDBootstrap, metadata: {name: `+name+`}, spec: {`+spec+`}}`,
			append([]string{"apply", "-f", "-"}, flags...)...)
		return err
	}
	const https = `repository: {url: "https://git.invalid/a.git"}, `
	for _, test := range []struct{ spec, want string }{
		{https, ""},
		{`repository: {url: "git@git.invalid:a/b.git", knownHosts: k, path: .}`, ""},
		{`repository: {url: "ssh://git@git.invalid:2222/a", knownHosts: k}`, ""},
		{`repository: {url: "git@git.invalid:a/b.git"}`, "needs knownHosts"},
		{`repository: {url: "ssh://git@git.invalid/a", knownHosts: " "}`, "needs knownHosts"},
		{`repository: {url: "ssh://git.invalid/a", knownHosts: k}`, "ssh://user@host"},
		{`repository: {url: "http://git.invalid/a"}`, "must be https://"},
		{`repository: {url: "https://me:token@git.invalid/a"}`, "goes into secretRef"},
		{`repository: {url: "https://example@dev.azure.invalid/example/a/_git/b"}, repositories: [{url: "https://example@dev.azure.invalid/example/c"}]`, ""},
		{`repository: {url: "https://token@git.invalid/a"}`, "remove the user name"},
		{https + `repositories: [{url: "https://token@git.invalid/a"}]`, "remove the user name"},
		{https + `repositories: [{url: "https://token@git.invalid"}]`, "remove the user name"},
		{https + `repositories: [{url: "https://a:token@git.invalid/a:token"}]`, "remove the user name"},
		{https + `repositories: [{url: "https://a@example.com:token@git.invalid/a"}]`, "remove the user name"},
		{`repository: {url: "https://git.invalid/a", path: ../b}`, "relative path"},
		{`repository: {url: "git@git.invalid:a", knownHosts: k, caBundle: {configMapRef: {name: ca}}}`, "for an https url"},
		{https + `operator: {namespace: operators}`, "podSelector: Required"},
		{https + `operator: {namespace: operators, podSelector: {matchLabels: {}}}`, "must not be empty"},
		{https + `pod: {serviceAccountName: admin}`, "cannot be set"},
		{https + `watchEvery: 7m`, `"5m"`},
	} {
		if err := apply(test.spec, "--dry-run=server"); test.want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, test.want, test.spec)
		}
	}

	spec := https + "suspend: true, namespace: " + name
	require.NoError(t, apply(spec))
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "argocdbootstraps.davit.dev", name) })
	assert.ErrorContains(t, apply(https), "namespace is immutable")
	assert.ErrorContains(t, apply(spec+", rootApplication: other"), "rootApplication is immutable")
}
