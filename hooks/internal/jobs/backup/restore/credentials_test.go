package restore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestRevokedCredentialsStayRevoked(t *testing.T) {
	state := func(password, accounts, tokens string) []string {
		return []string{
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {url: " + password + ", " + accounts + "}}",
			"{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret}, data: {admin.password: " + password + "}}",
			argo("AppProject", "name: p", fmt.Sprintf("spec: {roles: [{name: ci, jwtTokens: %[1]s}]}, status: {jwtTokensByRole: {ci: {items: %[1]s}}}", tokens)),
		}
	}
	const live, saved = "new||[2]|[2]", "old|apiKey|[1]|[1]"
	for name, c := range map[string]struct {
		origin, want string
		prepare      func(*world)
	}{
		"the same Argo CD":        {"first-cluster", live, func(*world) {}},
		"the same, when asked":    {"first-cluster", saved, func(w *world) { w.input.Credentials = true }},
		"a Secret by its name":    {"first-cluster", "old||[2]|[2]", func(w *world) { w.selects("include: [{kind: ConfigMap}, {kind: Secret, names: [argocd-secret]}]") }},
		"a new cluster":           {"lost", saved, func(*world) {}},
		"one that was new before": {"lost", live, func(w *world) { w.restore(); w.input.Spec += "x" }},
	} {
		w := newWorld(t)
		w.backUp(c.origin, state("old", "accounts.bot: apiKey", "[{iat: 1}]")...)
		c.prepare(w)
		w.Put(strings.Join(state("new", "", "[{iat: 2}]"), "\n---\n"))
		notes := strings.Join(w.restore().Notes, " ")
		settings, project := w.Object("argocd/configmaps/argocd-cm"), w.Object("argocd/appprojects/p")
		assert.Equal(t, c.want, strings.Join([]string{
			gjson.Get(w.Object("argocd/secrets/argocd-secret"), `data.admin\.password`).Str, gjson.Get(settings, `data.accounts\.bot`).Str,
			gjson.Get(project, "spec.roles.0.jwtTokens.#.iat").Raw, gjson.Get(project, "status.jwtTokensByRole.ci.items.#.iat").Raw,
		}, "|"), name)
		assert.Equal(t, "old", gjson.Get(settings, "data.url").Str, name)
		assert.Equal(t, c.want != saved, strings.Contains(notes, "set restoreCredentials"), name)
	}
}

func TestATokenThatOnlyTheSpecHasWorksAtOnce(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", argo("AppProject", "name: p", "spec: {roles: [{name: ci, jwtTokens: [{iat: 1}]}]}"))
	w.restore()
	assert.Contains(t, w.Object("argocd/appprojects/p"), `"status":{"jwtTokensByRole":{"ci":{"items":[{"iat":1}]}}}`)
}

func TestTheSigningKeyShowsTheSameArgoCD(t *testing.T) {
	const withPassword = "{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret}, data: {server.secretkey: same, admin.password: %s}}"
	w := newWorld(t, fmt.Sprintf(withPassword, "new"))
	w.backUp("recovered-from-by-an-earlier-release", fmt.Sprintf(withPassword, "old"))
	w.restore()
	assert.Contains(t, w.Object("argocd/secrets/argocd-secret"), `"admin.password":"new"`)
}
