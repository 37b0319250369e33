package pod

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Literal is a variable whose value the kubelet will not expand.
func Literal(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", "$$")}
}

// FromSecret is a variable read from an entry of a Secret.
func FromSecret(name, secret, key string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key,
	}}}
}

// FromField is a variable read from a field of the pod, such as metadata.namespace.
func FromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
}

// overlayEnv puts later variables after earlier ones, in place of those of the
// same name, so that each list keeps the order that its $(VAR) references need.
func overlayEnv(earlier, later []corev1.EnvVar) []corev1.EnvVar {
	var merged []corev1.EnvVar
	for _, variable := range earlier {
		if !slices.ContainsFunc(later, func(e corev1.EnvVar) bool { return e.Name == variable.Name }) {
			merged = append(merged, variable)
		}
	}
	return append(merged, later...)
}

// proxyEnv gives the server's proxies in both cases, since programs disagree on
// which they read. For that reason too, one that the user sets replaces both.
func (s *Settings) proxyEnv(user []corev1.EnvVar, direct []string) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, variable := range s.proxies(direct) {
		unset := variable.Value == "" && variable.ValueFrom == nil
		if !unset && !slices.ContainsFunc(user, func(e corev1.EnvVar) bool { return strings.EqualFold(e.Name, variable.Name) }) {
			lower := variable
			lower.Name = strings.ToLower(variable.Name)
			env = append(env, variable, lower)
		}
	}
	return env
}

func (s *Settings) proxies(direct []string) []corev1.EnvVar {
	proxy := func(name, address string) corev1.EnvVar {
		if s.ProxySecret == "" {
			return Literal(name, address)
		}
		// A namespace that needs no proxy then needs no copy of the password.
		variable := FromSecret(name, s.ProxySecret, name)
		variable.ValueFrom.SecretKeyRef.Optional = new(true)
		return variable
	}
	return []corev1.EnvVar{proxy("HTTP_PROXY", s.HTTPProxy), proxy("HTTPS_PROXY", s.HTTPSProxy), Literal("NO_PROXY", s.noProxy(direct))}
}

// showsProxyCredentials tells a proxy's URL with a user name or a password, other than by a reference to another variable.
func showsProxyCredentials(variable corev1.EnvVar) bool {
	credentials, _, found := strings.Cut(variable.Value, "@")
	return found && !strings.Contains(credentials, "$(") && strings.HasSuffix(strings.ToUpper(variable.Name), "_PROXY")
}

func (s *Settings) noProxy(direct []string) string {
	if s.HTTPProxy == "" && s.HTTPSProxy == "" && s.ProxySecret == "" {
		return s.NoProxy
	}
	hosts := strings.FieldsFunc(s.NoProxy, func(r rune) bool { return r == ',' || r == ' ' })
	for _, host := range append([]string{"localhost", "127.0.0.1", ".svc", ".cluster.local", s.APIServerHost}, direct...) {
		if host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return strings.Join(hosts, ",")
}
