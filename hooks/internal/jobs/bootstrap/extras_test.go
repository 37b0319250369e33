package bootstrap

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

func (c *fakeCluster) setting(key string) string {
	return c.field(configMaps, "argocd-cm", "data", key)
}

func TestCredentialsLoseTheirLineEnds(t *testing.T) {
	key, _, err := newKeyPair("")
	require.NoError(t, err)
	for _, saved := range []string{strings.ReplaceAll(key, "\n", "\r\n"), strings.TrimSpace(key), "\ufeff" + key} {
		c, in := newCluster(t), seedInput()
		in.DeployKey, in.CredentialsDir = false, mount(t, map[string]string{"sshPrivateKey": saved})
		in.Extras = &bootstrap.Extras{Repositories: []bootstrap.Repository{{
			Repository:     v1alpha1.Repository{URL: "https://git.example.com/a"},
			CredentialsDir: mount(t, map[string]string{"username": "bot\r\n", "password": "a b \n"}),
		}}}
		require.NoError(t, c.Seed(t.Context(), in))
		assert.Equal(t, key, c.entry(bootstrap.CredentialsSecret, "sshPrivateKey"))
		assert.Equal(t, "bot", c.entry(bootstrap.RepositorySecret(0), "username"))
		assert.Equal(t, "a b ", c.entry(bootstrap.RepositorySecret(0), "password"))
	}
}

func TestEntriesOfBothConfigMapsAreCarried(t *testing.T) {
	c, in := seeded(t)
	id := c.setting("installationID")
	c.set(configMaps, "argocd-cm", "theirs", "data", "url")
	in.Extras = &bootstrap.Extras{
		Settings: map[string]string{"resource.exclusions": "[]", "admin.enabled": "false", "url": "ours"},
		Params:   map[string]string{"applicationsetcontroller.namespaces": "team"},
	}
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, map[string]any{"resource.exclusions": "[]", "admin.enabled": "false", "url": "theirs", "installationID": id},
		c.get(configMaps, "argocd-cm").Object["data"])
	assert.Equal(t, []string{"configmaps/argocd-cm data.url"}, c.record().NotCarried)
	assert.True(t, c.record().SetsInOtherNamespaces)

	in.Extras = nil
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, map[string]any{"url": "theirs", "installationID": id}, c.get(configMaps, "argocd-cm").Object["data"])
	assert.False(t, c.record().SetsInOtherNamespaces)
}

func TestTheRootsOptionsAreCarried(t *testing.T) {
	c, in := seeded(t)
	options := func(extras *bootstrap.Extras) map[string]any {
		in.Extras = extras
		require.NoError(t, c.Seed(t.Context(), in))
		source := c.get(applications, "root").Object["spec"].(map[string]any)["source"].(map[string]any)
		for _, field := range []string{"repoURL", "path", "targetRevision"} {
			delete(source, field)
		}
		return source
	}
	assert.Equal(t, map[string]any{"directory": map[string]any{"recurse": true}}, options(&bootstrap.Extras{Recurse: true}))
	assert.Equal(t, map[string]any{"helm": map[string]any{"values": "a: b", "valueFiles": []any{"prod.yaml"}}},
		options(&bootstrap.Extras{Helm: &v1alpha1.HelmOptions{Values: "a: b", ValueFiles: []string{"prod.yaml"}}}))
	assert.Equal(t, map[string]any{"kustomize": map[string]any{"namePrefix": "a-"}},
		options(&bootstrap.Extras{Kustomize: &v1alpha1.KustomizeOptions{NamePrefix: "a-"}}))

	c.set(applications, "root", "theirs-", "spec", "source", "kustomize", "namePrefix")
	assert.Equal(t, map[string]any{"kustomize": map[string]any{"namePrefix": "theirs-"}}, options(nil))
}

func TestFurtherRepositoriesComeAndGo(t *testing.T) {
	key, _, err := newKeyPair("")
	require.NoError(t, err)
	c, in := seeded(t)
	charts := bootstrap.Repository{Repository: v1alpha1.Repository{URL: "registry.example.com/charts", Type: "helm"}}
	in.Extras = &bootstrap.Extras{Repositories: []bootstrap.Repository{
		{Repository: v1alpha1.Repository{URL: "git@new.example.com:team/", Prefix: true, KnownHosts: otherKey}, CredentialsDir: t.TempDir()},
		charts,
	}}
	require.ErrorContains(t, c.Seed(t.Context(), in), "repositories[0].secretRef must hold")

	in.Extras.Repositories[0].CredentialsDir = mount(t, map[string]string{"ssh-privatekey": key})
	require.NoError(t, c.Seed(t.Context(), in))
	first, second := bootstrap.RepositorySecret(0), bootstrap.RepositorySecret(1)
	assert.Equal(t, "repo-creds", c.get(secrets, first).GetLabels()[secretTypeLabel])
	assert.Equal(t, key, c.entry(first, "sshPrivateKey"))
	assert.Equal(t, "true", c.entry(second, "enableOCI"))
	assert.Equal(t, hostKey+"\n"+otherKey+"\n", c.field(configMaps, "argocd-ssh-known-hosts-cm", "data", "ssh_known_hosts"))

	in.Extras.Repositories = []bootstrap.Repository{charts}
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, "repository", c.get(secrets, first).GetLabels()[secretTypeLabel])
	assert.Equal(t, charts.URL, c.entry(first, "url"))
	assert.Empty(t, c.entry(first, "sshPrivateKey"))
	assert.NotContains(t, c.get(secrets, second).GetLabels(), secretTypeLabel)
	assert.Empty(t, c.get(secrets, second).Object["data"])
}

func TestOnlyANewArgoCDGetsAnInstallationID(t *testing.T) {
	c, in := seeded(t)
	id := c.setting("installationID")
	assert.Regexp(t, `^argocd-[0-9a-f]{10}$`, id)

	in.Owner = "second"
	c.remove(configMaps, "argocd-cm")
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, id, c.setting("installationID"), "a lost ConfigMap returns with it")

	c.set(configMaps, "argocd-cm", map[string]any{}, "data")
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Empty(t, c.setting("installationID"), "an Argo CD that has none")
	c.remove(configMaps, "argocd-cm")
	c.remove(configMaps, "davit-bootstrap")
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Empty(t, c.setting("installationID"), "its root shows that it is not new")
}

func TestCredentialsNeverOutliveTheirURL(t *testing.T) {
	repository := func(host string) bootstrap.Repository {
		return bootstrap.Repository{
			Repository:     v1alpha1.Repository{URL: "https://" + host + ".example.com/repo"},
			CredentialsDir: mount(t, map[string]string{"username": "bot", "password": "of-" + host}),
		}
	}
	c, in := seeded(t)
	first := bootstrap.RepositorySecret(0)
	lists := func(repositories ...bootstrap.Repository) string {
		in.Extras = &bootstrap.Extras{Repositories: repositories}
		require.NoError(t, c.Seed(t.Context(), in))
		return c.entry(first, "url") + " " + c.entry(first, "password") + c.entry(first, "bearerToken")
	}
	lists(repository("a"), repository("b"))
	c.set(secrets, first, encode("rotated-of-a"), "data", "password")
	c.set(secrets, first, encode("token-of-a"), "data", "bearerToken")
	assert.Equal(t, "https://b.example.com/repo of-b", lists(repository("b")))

	c.set(secrets, first, encode("https://theirs.example.com"), "data", "url")
	assert.Equal(t, "https://theirs.example.com of-b", lists(repository("c")), "c's password does not go there")
	assert.Equal(t, []string{"secrets/" + first + " data.url"}, c.record().NotCarried)
}
