package bootstrap

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/rbac"
)

const (
	argoGroup = "argoproj.io"
	manage    = "get list watch create update patch delete"
)

// accounts returns Argo CD's accounts and rights. The controller applies whatever
// Git holds. The server may look at live objects and, unlike in Argo CD's own
// manifests, not change them. Redis and the repo server have no rights.
func (b *bootstrap) accounts() []composite.Object {
	var accounts []composite.Object
	for _, c := range []component{controller, redis, repoServer, server, setController} {
		accounts = append(accounts, &corev1.ServiceAccount{ObjectMeta: b.meta(c, b.spec.Namespace, string(c))})
	}
	return slices.Concat(accounts,
		b.clusterRole(controller, rbac.Rule("*", "*", "*"), rbacv1.PolicyRule{NonResourceURLs: []string{"*"}, Verbs: []string{"get"}}),
		b.clusterRole(server,
			rbac.Rule("*", "*", "get"),
			rbac.Rule("", "events", "list"),
			// With application.namespaces set, the server does not start without these.
			rbac.Rule(argoGroup, "applications applicationsets", "list watch")),
		b.role(server,
			rbac.Rule("", "configmaps secrets", manage),
			rbac.Rule(argoGroup, "applications applicationsets appprojects", manage),
			rbac.Rule("", "events", "create")),
		b.setRights())
}

func (b *bootstrap) clusterRole(c component, rules ...rbacv1.PolicyRule) []composite.Object {
	meta := b.meta(c, "", c.clusterName(b.spec.Namespace))
	return []composite.Object{
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules},
		&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: b.subjects(c), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}},
	}
}

func (b *bootstrap) role(c component, rules ...rbacv1.PolicyRule) []composite.Object {
	meta := b.meta(c, b.spec.Namespace, string(c))
	return []composite.Object{
		&rbacv1.Role{ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: b.subjects(c), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}},
	}
}

func (b *bootstrap) subjects(c component) []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: b.spec.Namespace, Name: string(c)}}
}

// recordRules let a worker keep the record and notice the operator.
func recordRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rbac.Rule("", "configmaps", "create"),
		rbac.Rule("", "configmaps", "get update", RecordConfigMap),
		rbac.Rule(argoGroup, "argocds", "list"),
	}
}

// seedRules let a worker create what is missing, and with carry change what it wrote.
func (b *bootstrap) seedRules(carry bool) []rbacv1.PolicyRule {
	verbs := "get"
	if carry {
		verbs = "get update"
	}
	secrets := []string{ServerSecret, RedisSecret, DeployKeySecret, CredentialsSecret}
	return append(recordRules(),
		rbac.Rule("", "secrets", "create"),
		rbac.Rule(argoGroup, "applications appprojects", "create"),
		rbac.Rule("", "configmaps", verbs, SettingsConfigMap, ParamsConfigMap, RBACConfigMap, GPGKeysConfigMap, KnownHostsConfigMap, TLSCertsConfigMap),
		rbac.Rule("", "secrets", verbs, append(secrets, b.repositorySecrets()...)...),
		rbac.Rule("", "secrets", "get", TLSSecrets...),
		rbac.Rule(argoGroup, "appprojects", "get", b.spec.Project, "default"),
		rbac.Rule(argoGroup, "applications", verbs, b.spec.RootApplication))
}

// repositorySecrets includes those of repositories that have left the spec, which the seed switches off.
func (b *bootstrap) repositorySecrets() []string {
	var names []string
	for i := range max(len(b.spec.Repositories), min(b.stored.Repositories, MaxRepositories)) {
		names = append(names, RepositorySecret(i))
	}
	return names
}

func (b *bootstrap) watchRules(in WatchInput) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	if in.Takeover != "" {
		rules = append(rules, rbac.Rule(argoGroup, "applications", "get patch", in.Takeover))
	}
	if !in.Recreate {
		rules = append(append(rules, recordRules()...), rbac.Rule(argoGroup, "applications", "get patch", in.Root))
		if in.Operator != nil {
			rules = append(rules, rbac.Rule("", "configmaps", "list"), rbac.Rule("", "secrets", "create"), rbac.Rule("", "secrets", "get delete", ServerSecret))
		}
		return rules
	}
	rules = append(append(rules, b.seedRules(false)...), rbac.Rule(argoGroup, "applications", "patch", in.Root))
	if in.CredentialsDir != "" {
		rules = append(rules, rbac.Rule("", "secrets", "update", CredentialsSecret))
	}
	if len(b.spec.Repositories) > 0 {
		rules = append(rules, rbac.Rule("", "secrets", "update", b.repositorySecrets()...))
	}
	if in.CAFile != "" {
		rules = append(rules, rbac.Rule("", "configmaps", "update", TLSCertsConfigMap))
	}
	return rules
}

// partsRules let a worker patch the metadata of the parts. The API server asks
// for delete to change an owner reference, and for escalate and bind to change
// anything on a role or a binding.
func partsRules(parts []part, clusterWide bool) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, p := range parts {
		if p.Cluster != clusterWide {
			continue
		}
		if last := len(rules) - 1; last >= 0 && rules[last].Resources[0] == p.Plural {
			rules[last].ResourceNames = append(rules[last].ResourceNames, p.name)
			continue
		}
		verbs := "get patch delete"
		if p.Resource == composite.Roles || p.Resource == composite.ClusterRoles {
			verbs += " escalate bind"
		}
		rules = append(rules, rbac.Rule(p.child().Group, p.Plural, verbs, p.name))
	}
	return rules
}
