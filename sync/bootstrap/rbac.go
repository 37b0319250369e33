package bootstrap

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/composite"
)

const argoGroup = "argoproj.io"

// accounts returns Argo CD's accounts and rights. The controller applies whatever
// Git holds. The server may look at live objects and, unlike in Argo CD's own
// manifests, not change them. Redis and the repo server have no rights.
func (b *bootstrap) accounts() []composite.Object {
	namespace := b.spec.Namespace
	var objects []composite.Object
	for _, c := range []component{controller, redis, repoServer, server} {
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: b.meta(c, namespace, string(c))})
	}
	subjects := func(c component) []rbacv1.Subject {
		return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: string(c)}}
	}
	clusterWide := func(c component, rules ...rbacv1.PolicyRule) {
		meta := b.meta(c, "", c.clusterName(namespace))
		objects = append(objects,
			&rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules},
			&rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects(c), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}})
	}
	clusterWide(controller, rule("*", "*", "*"), rbacv1.PolicyRule{NonResourceURLs: []string{"*"}, Verbs: []string{"get"}})
	clusterWide(server, rule("*", "*", "get"), rule("", "events", "list"))

	const manage = "get list watch create update patch delete"
	meta := b.meta(server, namespace, string(server))
	return append(objects,
		&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
			rule("", "configmaps secrets", manage),
			rule(argoGroup, "applications applicationsets appprojects", manage),
			rule("", "events", "create"),
		}},
		&rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects(server), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}})
}

// recordRules let a worker keep the record and notice the operator.
func recordRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		rule("", "configmaps", "create"),
		rule("", "configmaps", "get update", RecordConfigMap),
		rule(argoGroup, "argocds", "list"),
	}
}

// seedRules let a worker create what is missing, and with carry change what it wrote.
func (b *bootstrap) seedRules(carry bool) []rbacv1.PolicyRule {
	verbs := "get"
	if carry {
		verbs = "get update"
	}
	return append(recordRules(),
		rule("", "secrets", "create"),
		rule(argoGroup, "applications appprojects", "create"),
		rule("", "configmaps", verbs, SettingsConfigMap, ParamsConfigMap, RBACConfigMap, GPGKeysConfigMap, KnownHostsConfigMap, TLSCertsConfigMap),
		rule("", "secrets", verbs, ServerSecret, RedisSecret, DeployKeySecret, CredentialsSecret),
		rule(argoGroup, "appprojects", "get", b.spec.Project, "default"),
		rule(argoGroup, "applications", verbs, b.spec.RootApplication))
}

func (b *bootstrap) watchRules(in WatchInput) []rbacv1.PolicyRule {
	if !in.Restore {
		rules := append(recordRules(), rule(argoGroup, "applications", "get", in.Root))
		if in.Operator != nil {
			rules = append(rules, rule("", "configmaps", "list"), rule("", "secrets", "create"), rule("", "secrets", "get delete", ServerSecret))
		}
		return rules
	}
	rules := append(b.seedRules(false), rule(argoGroup, "applications", "patch", in.Root))
	if in.CredentialsDir != "" {
		rules = append(rules, rule("", "secrets", "update", CredentialsSecret))
	}
	if in.CAFile != "" {
		rules = append(rules, rule("", "configmaps", "update", TLSCertsConfigMap))
	}
	return rules
}

// releaseRules let a worker patch the metadata of the parts. The API server asks
// for delete to change an owner reference, and for escalate and bind to change
// anything on a role or a binding.
func releaseRules(parts []part, clusterWide bool) []rbacv1.PolicyRule {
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
		rules = append(rules, rule(p.child().Group, p.Plural, verbs, p.name))
	}
	return rules
}

// rule takes its resources and verbs as lists of words.
func rule(group, resources, verbs string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs), ResourceNames: names}
}
