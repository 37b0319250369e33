package bootstrap

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

const (
	secretTypeLabel = "argocd.argoproj.io/secret-type" //nolint:gosec // The name of a label.
	thisCluster     = "https://kubernetes.default.svc"

	installationIDEntry = "installationID"
	exclusionsEntry     = "resource.exclusions"

	// These change all the time and never come from Git; watching them only costs.
	exclusions = `- apiGroups: ["", discovery.k8s.io, coordination.k8s.io]
  kinds: [Endpoints, EndpointSlice, Lease]
`
)

// seeds lists what Argo CD needs, with the root Application last: it may be acted on at once.
func seeds(in bootstrap.SeedInput, files mounted, earlier bootstrap.Record) []seed {
	extras := extrasOf(in)
	hosts := hostLines(in.KnownHosts)
	for _, repository := range extras.Repositories {
		hosts = append(hosts, hostLines(repository.KnownHosts)...)
	}
	knownHosts := configMap(in, bootstrap.KnownHostsConfigMap, nil, func(e *editor) { e.setLines(hosts, "data", "ssh_known_hosts") })
	authorities := configMap(in, bootstrap.TLSCertsConfigMap, nil, nil)
	switch {
	case in.CAFile == "":
		authorities.fill = visible(func(e *editor) { e.setData(nil) })
	case files.authorities != "":
		authorities.fill = visible(func(e *editor) { e.setData(map[string]string{in.CAHost: files.authorities}) })
		authorities.rotates = true
	}
	all := []seed{
		settings(in, earlier),
		configMap(in, bootstrap.ParamsConfigMap, nil, func(e *editor) { e.setData(extras.Params) }),
		configMap(in, bootstrap.RBACConfigMap, nil, nil),
		configMap(in, bootstrap.GPGKeysConfigMap, nil, nil),
		knownHosts,
		authorities,
		secret(in, bootstrap.ServerSecret, func(e *editor) { e.setOnce(encode(rand.Text()+rand.Text()), "data", "server.secretkey") }),
		secret(in, bootstrap.RedisSecret, func(e *editor) { e.setOnce(encode(rand.Text()), "data", bootstrap.RedisPasswordKey) }),
	}
	if in.DeployKey {
		all = append(all, deployKey(in))
	}
	if in.CredentialsDir == "" || files.credentials != nil {
		all = append(all, credentials(in, files.credentials))
	}
	all = append(all, repositories(in, files, earlier)...)
	if in.Project != "default" {
		all = append(all, project(in, in.Project, thisCluster))
	}
	return append(all, project(in, "default", "*"), root(in))
}

func extrasOf(in bootstrap.SeedInput) *bootstrap.Extras {
	return cmp.Or(in.Extras, &bootstrap.Extras{})
}

// settings has defaults that are written once, and that the spec's entries replace.
func settings(in bootstrap.SeedInput, earlier bootstrap.Record) seed {
	entries := extrasOf(in).Settings
	return configMap(in, bootstrap.SettingsConfigMap, map[string]string{exclusionsEntry: exclusions}, func(e *editor) {
		if entries[exclusionsEntry] != "" {
			e.claim(exclusions, "data", exclusionsEntry)
		}
		if entries[installationIDEntry] != "" {
			e.claim(earlier.InstallationID, "data", installationIDEntry)
		}
		hadID := e.get("data", installationIDEntry) != ""
		e.setData(entries)
		// One that a user has removed stays away. One that only left the spec stays, as Argo CD's objects carry it.
		if hadID || e.isNew || earlier.Redis == "" {
			e.setOnce(earlier.InstallationID, "data", installationIDEntry)
		}
	})
}

func meta(in bootstrap.SeedInput, name string) metav1.ObjectMeta {
	labels := map[string]string{}
	maps.Copy(labels, in.Labels)
	labels["app.kubernetes.io/name"] = name
	labels[bootstrap.PartOfLabel] = bootstrap.PartOf
	return metav1.ObjectMeta{
		Name: name, Namespace: in.Namespace, Labels: labels,
		Annotations: map[string]string{bootstrap.SyncOptionsAnnotation: bootstrap.NoPrune},
	}
}

func configMap(in bootstrap.SeedInput, name string, data map[string]string, fill func(*editor)) seed {
	return seed{resource: configMaps, name: name, fill: visible(fill), object: &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: meta(in, name), Data: data,
	}}
}

// visible adds the label without which Argo CD does not see a ConfigMap that a user made beforehand.
func visible(fill func(*editor)) func(*editor) {
	return func(e *editor) {
		e.setOnce(bootstrap.PartOf, "metadata", "labels", bootstrap.PartOfLabel)
		if fill != nil {
			fill(e)
		}
	}
}

func secret(in bootstrap.SeedInput, name string, fill func(*editor)) seed {
	return seed{resource: secrets, name: name, fill: fill, object: &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: meta(in, name), Type: corev1.SecretTypeOpaque,
	}}
}

func deployKey(in bootstrap.SeedInput) seed {
	return secret(in, bootstrap.DeployKeySecret, func(e *editor) {
		if !e.frozen && e.get("data", privateKeyEntry) == "" {
			private, public, err := newKeyPair(in.URL)
			if e.err = err; err != nil {
				return
			}
			e.put(encode(private), "data", privateKeyEntry)
			e.put(encode(public), "data", "sshPublicKey")
		}
		e.setOnce("repo-creds", "metadata", "labels", secretTypeLabel)
		e.set(encode(in.URL), "data", "url")
	})
}

// credentials is the copy of repository.secretRef. As a repository it wins over
// the deploy key, which is a template. Without secretRef, a copy is switched
// off and not deleted: its source may be gone.
func credentials(in bootstrap.SeedInput, entries map[string]string) seed {
	if entries == nil {
		return seed{resource: secrets, name: bootstrap.CredentialsSecret, fill: func(e *editor) {
			e.set("", "metadata", "labels", secretTypeLabel)
		}}
	}
	return repository(in, bootstrap.CredentialsSecret, v1alpha1.Repository{URL: in.URL}, entries)
}

// repositories returns a Secret for each of spec.repositories, and empties those that are left from a longer list.
func repositories(in bootstrap.SeedInput, files mounted, earlier bootstrap.Record) []seed {
	var all []seed
	listed := extrasOf(in).Repositories
	for i, entries := range files.further {
		if listed[i].CredentialsDir == "" || entries != nil {
			all = append(all, repository(in, bootstrap.RepositorySecret(i), listed[i].Repository, entries))
		}
	}
	for i := len(listed); i < min(earlier.Repositories, bootstrap.MaxRepositories); i++ {
		all = append(all, seed{resource: secrets, name: bootstrap.RepositorySecret(i), fill: func(e *editor) {
			e.set("", "metadata", "labels", secretTypeLabel)
			e.setData(nil)
		}})
	}
	return all
}

func repository(in bootstrap.SeedInput, name string, given v1alpha1.Repository, entries map[string]string) seed {
	data := map[string]string{"type": encode(cmp.Or(given.Type, "git")), "url": encode(given.URL)}
	if given.Type == "helm" {
		// Argo CD hands a Helm repository's credentials to Helm under this name.
		data["name"] = encode(name)
		if !strings.Contains(given.URL, "://") {
			data["enableOCI"] = encode("true")
		}
	}
	for key, value := range entries {
		data[key] = encode(value)
	}
	secretType := "repository"
	if given.Prefix {
		secretType = "repo-creds"
	}
	s := secret(in, name, func(e *editor) {
		if e.moveTo(data["url"]) {
			e.set(secretType, "metadata", "labels", secretTypeLabel)
			e.setData(data)
		}
	})
	s.rotates = true
	return s
}

func project(in bootstrap.SeedInput, name, server string) seed {
	return seed{resource: projects, name: name, object: &appProject{
		TypeMeta:   metav1.TypeMeta{APIVersion: projects.GroupVersion().String(), Kind: "AppProject"},
		ObjectMeta: meta(in, name),
		Spec: appProjectSpec{
			SourceRepos:              []string{"*"},
			Destinations:             []destination{{Server: server, Namespace: "*"}},
			ClusterResourceWhitelist: []metav1.GroupKind{{Group: "*", Kind: "*"}},
		},
	}}
}

func root(in bootstrap.SeedInput) seed {
	extras := extrasOf(in)
	return seed{
		resource: applications, name: in.Root,
		object: &application{
			TypeMeta:   metav1.TypeMeta{APIVersion: applications.GroupVersion().String(), Kind: "Application"},
			ObjectMeta: meta(in, in.Root),
			Spec: applicationSpec{
				Destination: destination{Server: thisCluster, Namespace: in.Namespace},
				SyncPolicy:  syncPolicy{Automated: &automated{SelfHeal: true}},
			},
		},
		fill: func(e *editor) {
			e.set(in.Project, "spec", "project")
			e.set(in.URL, "spec", "source", "repoURL")
			e.set(in.Revision, "spec", "source", "targetRevision")
			e.set(in.Path, "spec", "source", "path")
			var folder *directory
			if extras.Recurse {
				folder = &directory{Recurse: true}
			}
			e.setObject(folder, "spec", "source", "directory")
			e.setObject(extras.Helm, "spec", "source", "helm")
			e.setObject(extras.Kustomize, "spec", "source", "kustomize")
			if in.Retry {
				e.setObject(&rootRetry, "spec", "syncPolicy", "retry")
			}
		},
	}
}

func hostLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func encode(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }
