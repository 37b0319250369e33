package bootstrap

import (
	"crypto/rand"
	"encoding/base64"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/bootstrap"
)

const (
	secretTypeLabel = "argocd.argoproj.io/secret-type" //nolint:gosec // The name of a label.
	thisCluster     = "https://kubernetes.default.svc"

	// These change all the time and never come from Git; watching them only costs.
	exclusions = `- apiGroups: ["", discovery.k8s.io, coordination.k8s.io]
  kinds: [Endpoints, EndpointSlice, Lease]
`
)

// seeds lists what Argo CD needs, with the root Application last: it may be acted on at once.
func seeds(in bootstrap.SeedInput, files mounted) []seed {
	settings := configMap(in, bootstrap.SettingsConfigMap, map[string]string{"resource.exclusions": exclusions}, nil)
	knownHosts := configMap(in, bootstrap.KnownHostsConfigMap, nil, func(e *editor) {
		e.setLines(hostLines(in.KnownHosts), "data", "ssh_known_hosts")
	})
	authorities := configMap(in, bootstrap.TLSCertsConfigMap, nil, nil)
	switch {
	case in.CAFile == "":
		authorities.fill = visible(func(e *editor) { e.setData(nil) })
	case files.authorities != "":
		authorities.fill = visible(func(e *editor) { e.setData(map[string]string{in.CAHost: files.authorities}) })
		authorities.rotates = true
	}
	all := []seed{
		settings,
		configMap(in, bootstrap.ParamsConfigMap, nil, nil),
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
	if in.Project != "default" {
		all = append(all, project(in, in.Project, thisCluster))
	}
	return append(all, project(in, "default", "*"), root(in))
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
			private, public, err := newKeyPair()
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
	data := map[string]string{"type": encode("git"), "url": encode(in.URL)}
	for key, value := range entries {
		data[key] = encode(value)
	}
	s := secret(in, bootstrap.CredentialsSecret, func(e *editor) {
		e.set("repository", "metadata", "labels", secretTypeLabel)
		e.setData(data)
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
	return seed{
		resource: applications, name: in.Root,
		object: &application{
			TypeMeta:   metav1.TypeMeta{APIVersion: applications.GroupVersion().String(), Kind: "Application"},
			ObjectMeta: meta(in, in.Root),
			Spec: applicationSpec{
				Destination: destination{Server: thisCluster, Namespace: in.Namespace},
				SyncPolicy:  syncPolicy{Automated: automated{SelfHeal: true}},
			},
		},
		fill: func(e *editor) {
			e.set(in.Project, "spec", "project")
			e.set(in.URL, "spec", "source", "repoURL")
			e.set(in.Revision, "spec", "source", "targetRevision")
			e.set(in.Path, "spec", "source", "path")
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
