package bootstrap

import (
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

func TestSeedCreatesEverythingOnce(t *testing.T) {
	c, in := newCluster(t), seedInput()
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, []string{
		"create configmaps/argocd-cm", "create configmaps/argocd-cmd-params-cm", "create configmaps/argocd-rbac-cm",
		"create configmaps/argocd-gpg-keys-cm", "create configmaps/argocd-ssh-known-hosts-cm", "create configmaps/argocd-tls-certs-cm",
		"create secrets/argocd-secret", "create secrets/argocd-redis", "create secrets/argo-ssh-key",
		"create appprojects/bootstrap", "create appprojects/default", "create applications/root", "create configmaps/davit-bootstrap",
	}, c.writes())

	root := c.get(applications, "root")
	spec, err := yaml.YAMLToJSON([]byte(`{project: bootstrap, syncPolicy: {automated: {selfHeal: true}},
		source: {repoURL: "ssh://git@git.example.com/cluster.git", targetRevision: HEAD, path: manifests/apps/},
		destination: {server: "https://kubernetes.default.svc", namespace: argocd}}`))
	require.NoError(t, err)
	got, err := yaml.Marshal(root.Object["spec"])
	require.NoError(t, err)
	assert.YAMLEq(t, string(spec), string(got))
	assert.Empty(t, root.GetFinalizers())
	assert.Empty(t, root.GetOwnerReferences())
	assert.Equal(t, "platform", root.GetLabels()["team"])
	assert.Equal(t, "Prune=false", root.GetAnnotations()["argocd.argoproj.io/sync-options"])

	assert.Regexp(t, `^ssh-ed25519 \S+$`, c.record().PublicKey)
	assert.Equal(t, c.entry("argo-ssh-key", "sshPublicKey"), c.record().PublicKey)
	assert.Equal(t, in.URL, c.entry("argo-ssh-key", "url"))
	assert.Equal(t, "repo-creds", c.get(secrets, "argo-ssh-key").GetLabels()[secretTypeLabel])
	assert.GreaterOrEqual(t, len(c.entry("argocd-secret", "server.secretkey")), 32)
	assert.NotContains(t, c.get(configMaps, "davit-bootstrap").GetLabels(), bootstrap.PartOfLabel, "it would count against the deadlock repair")

	require.NoError(t, c.Seed(t.Context(), in))
	assert.Empty(t, c.writes())
}

func TestANewBootstrapKeepsTheKey(t *testing.T) {
	c, in := seeded(t)
	key := c.record().PublicKey
	in.Owner = "second"
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, []string{"update configmaps/davit-bootstrap"}, c.writes())
	assert.Equal(t, key, c.record().PublicKey)
	assert.EqualValues(t, "second", c.record().Owner)
}

func TestSeedCarriesChangesIntoItsOwnValuesOnly(t *testing.T) {
	c, in := seeded(t)
	c.set(applications, "root", "hotfix", "spec", "source", "targetRevision")
	c.set(configMaps, "argocd-ssh-known-hosts-cm", "# theirs\n"+hostKey+"\n", "data", "ssh_known_hosts")
	in.URL, in.Revision, in.Path, in.KnownHosts = "git@new.example.com:cluster.git", "v2", "apps", otherKey
	require.NoError(t, c.Seed(t.Context(), in))

	assert.Equal(t, in.URL, c.field(applications, "root", "spec", "source", "repoURL"))
	assert.Equal(t, "apps", c.field(applications, "root", "spec", "source", "path"))
	assert.Equal(t, in.URL, c.entry("argo-ssh-key", "url"))
	assert.Equal(t, "# theirs\n"+otherKey+"\n", c.field(configMaps, "argocd-ssh-known-hosts-cm", "data", "ssh_known_hosts"))
	assert.Equal(t, "hotfix", c.field(applications, "root", "spec", "source", "targetRevision"))
	assert.Equal(t, []string{"applications/root spec.source.targetRevision"}, c.record().NotCarried)
}

func TestAValueThatMeetsTheSpecAgainIsCarriedAgain(t *testing.T) {
	c, in := seeded(t)
	c.set(applications, "root", "hotfix", "spec", "source", "targetRevision")
	for _, in.Revision = range []string{"hotfix", "v2"} {
		require.NoError(t, c.Seed(t.Context(), in))
	}
	assert.Equal(t, "v2", c.field(applications, "root", "spec", "source", "targetRevision"))
}

func TestSeedLeavesWhatGitTracks(t *testing.T) {
	c, in := seeded(t)
	c.set(applications, "root", "root:x", "metadata", "annotations", bootstrap.TrackingAnnotation)
	c.set(configMaps, "argocd-ssh-known-hosts-cm", []any{map[string]any{"manager": "argocd-controller"}}, "metadata", "managedFields")
	in.Path, in.KnownHosts = "apps", otherKey
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, []string{"update configmaps/davit-bootstrap"}, c.writes())
	assert.Equal(t, []string{"configmaps/argocd-ssh-known-hosts-cm data.ssh_known_hosts", "applications/root spec.source.path"}, c.record().NotCarried)
}

func TestSeedCompletesWhatAUserPrepared(t *testing.T) {
	private, public, err := newKeyPair("")
	require.NoError(t, err)
	c := newCluster(t)
	c.add(secrets, `{apiVersion: v1, kind: Secret, metadata: {name: argo-ssh-key, namespace: argocd}, data: {sshPrivateKey: `+encode(private)+`}}`)
	c.add(secrets, `{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, namespace: argocd}, data: {admin.password: `+encode("hash")+`}}`)
	c.add(configMaps, `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {url: theirs}}`)
	require.NoError(t, c.Seed(t.Context(), seedInput()))

	assert.Equal(t, public, c.record().PublicKey)
	assert.Equal(t, private, c.entry("argo-ssh-key", "sshPrivateKey"))
	assert.Equal(t, "hash", c.entry("argocd-secret", "admin.password"))
	assert.NotEmpty(t, c.entry("argocd-secret", "server.secretkey"))
	assert.Equal(t, map[string]any{"url": "theirs", "installationID": c.record().InstallationID}, c.get(configMaps, "argocd-cm").Object["data"])
	assert.Equal(t, "argocd", c.get(configMaps, "argocd-cm").GetLabels()[bootstrap.PartOfLabel])
}

func TestCredentialsAreCopiedRotatedAndSwitchedOff(t *testing.T) {
	git := httptest.NewTLSServer(nil)
	defer git.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: git.Certificate().Raw}))
	c, in := newCluster(t), seedInput()
	in.URL, in.DeployKey, in.KnownHosts = "https://git.example.com/cluster.git", false, ""
	in.CredentialsDir = mount(t, map[string]string{"username": "bot", "password": "one", "insecure": "true"})
	in.CAFile, in.CAHost = filepath.Join(mount(t, map[string]string{"ca.crt": authority}), "ca.crt"), "git.example.com"
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Equal(t, "one", c.entry(bootstrap.CredentialsSecret, "password"))
	assert.Empty(t, c.entry(bootstrap.CredentialsSecret, "insecure"))
	assert.Equal(t, authority, c.field(configMaps, "argocd-tls-certs-cm", "data", "git.example.com"))
	assert.Empty(t, c.record().PublicKey)

	in.CredentialsDir = mount(t, map[string]string{"bearerToken": "two"})
	require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Recreate: true}))
	assert.Equal(t, "two", c.entry(bootstrap.CredentialsSecret, "bearerToken"))
	assert.Empty(t, c.entry(bootstrap.CredentialsSecret, "password"))

	c.writes()
	in.CredentialsDir, in.CAFile = t.TempDir(), filepath.Join(t.TempDir(), "ca.crt")
	require.NoError(t, c.Watch(t.Context(), bootstrap.WatchInput{SeedInput: in, Recreate: true}))
	assert.Empty(t, c.writes(), "the copies outlive their sources")

	in.CredentialsDir, in.CAFile = "", ""
	require.NoError(t, c.Seed(t.Context(), in))
	assert.NotContains(t, c.get(secrets, bootstrap.CredentialsSecret).GetLabels(), secretTypeLabel)
	assert.Equal(t, "two", c.entry(bootstrap.CredentialsSecret, "bearerToken"))
	assert.Empty(t, c.field(configMaps, "argocd-tls-certs-cm", "data", "git.example.com"))
}

func TestSeedRefusesBadInputBeforeItWrites(t *testing.T) {
	for want, change := range map[string]func(*bootstrap.SeedInput){
		"entry 2 of repository.knownHosts": func(in *bootstrap.SeedInput) { in.KnownHosts += "\ngit.example.com ssh-ed25519 AAAA…" },
		"must hold sshPrivateKey":          func(in *bootstrap.SeedInput) { in.CredentialsDir = mount(t, map[string]string{"password": "x"}) },
		"without a passphrase":             func(in *bootstrap.SeedInput) { in.CredentialsDir = mount(t, map[string]string{"ssh-privatekey": "x"}) },
		"no PEM certificate":               func(in *bootstrap.SeedInput) { in.CAFile = filepath.Join(mount(t, map[string]string{"ca": "x"}), "ca") },
	} {
		c, in := newCluster(t), seedInput()
		change(&in)
		err := c.Seed(t.Context(), in)
		require.ErrorContains(t, err, want)
		assert.Equal(t, task.InvalidInput, task.FailureOf(err))
		assert.Empty(t, c.writes())
	}
}

func TestSeedNeedsARedisPassword(t *testing.T) {
	c := newCluster(t)
	c.add(secrets, `{apiVersion: v1, kind: Secret, metadata: {name: argocd-redis, namespace: argocd, ownerReferences: [{uid: theirs}]}}`)
	require.ErrorContains(t, c.Seed(t.Context(), seedInput()), "has no entry auth")
}

func TestSeedNamesAMissingCRD(t *testing.T) {
	c := newCluster(t)
	c.refuse("create", "appprojects", apierrors.NewNotFound(projects.GroupResource(), ""))
	assert.Equal(t, bootstrap.CRDMissing, task.FailureOf(c.Seed(t.Context(), seedInput())))
}

func TestSeedStepsAsideForTheOperator(t *testing.T) {
	c := newCluster(t)
	c.addOperatorInstance()
	require.NoError(t, c.Seed(t.Context(), seedInput()))
	assert.Equal(t, []string{"create configmaps/davit-bootstrap"}, c.writes())
	assert.Equal(t, "main", c.record().Operator)
}

func TestAzureDevOpsGetsAnRSAKey(t *testing.T) {
	for url, keyType := range map[string]string{
		"git@ssh.dev.azure.com:v3/example/platform/cluster":                "ssh-rsa",
		"example@vs-ssh.visualstudio.com:v3/example/platform/cluster":      "ssh-rsa",
		"ssh://git@devops.example.com:22/Collection/platform/_git/cluster": "ssh-rsa",
		"git@git.example.com:ssh.dev.azure.com/cluster":                    "ssh-ed25519",
	} {
		c, in := newCluster(t), seedInput()
		in.URL = url
		require.NoError(t, c.Seed(t.Context(), in))
		assert.Regexp(t, "^"+keyType+" ", c.record().PublicKey, url)
	}
}

func TestAnEarlierRootGetsItsRetry(t *testing.T) {
	c, in := seeded(t)
	in.Retry = true
	require.NoError(t, c.Seed(t.Context(), in))
	retry, _, _ := unstructured.NestedMap(c.get(applications, "root").Object, "spec", "syncPolicy", "retry")
	assert.JSONEq(t, `{"limit": 10, "refresh": true, "backoff": {"maxDuration": "30s"}}`, canonical(retry))
}

func TestRestoredSettingsShowTheChartsRelease(t *testing.T) {
	params := func(chart, address string) string {
		return `{apiVersion: v1, kind: ConfigMap, data: {repo.server: "` + address + `"}, metadata: {name: argocd-cmd-params-cm, namespace: argocd,
			labels: {helm.sh/chart: ` + chart + `, app.kubernetes.io/instance: prod}}}`
	}
	for restored, release := range map[string]string{
		params("argo-cd-10.1.1", "argocd-repo-server:8081"):      "prod",
		params("argo-cd-10.1.1", "prod-argocd-repo-server:8081"): "",
		params("alias-10.1.1", "argocd-repo-server:8081"):        "prod",
		params(`""`, "argocd-repo-server:8081"):                  "",
	} {
		c, in := newCluster(t), seedInput()
		c.add(configMaps, restored)
		require.NoError(t, c.Seed(t.Context(), in))
		c.remove(configMaps, bootstrap.ParamsConfigMap)
		in.Owner = "second"
		require.NoError(t, c.Seed(t.Context(), in))
		assert.Equal(t, release, c.record().HelmRelease)
	}

	c, in := seeded(t)
	c.remove(configMaps, bootstrap.ParamsConfigMap)
	c.add(configMaps, params("argo-cd-10.1.1", "argocd-repo-server:8081"))
	require.NoError(t, c.Seed(t.Context(), in))
	assert.Empty(t, c.record().HelmRelease, "an Argo CD that runs is not replaced for a restored ConfigMap")
}
