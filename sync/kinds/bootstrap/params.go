package bootstrap

import (
	_ "embed" // for the table of parameters
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/composite"
)

//go:embed params.yaml
var paramsText string

// params maps the entries of argocd-cmd-params-cm to each component's variables.
var params = sync.OnceValue(func() (table map[component]map[string]string) {
	if err := yaml.UnmarshalStrict([]byte(paramsText), &table); err != nil {
		panic(fmt.Sprintf("params.yaml: %v", err))
	}
	return table
})

// timeouts are the only entries of argocd-cm that reach a component as variables.
var timeouts = map[component]map[string]string{
	controller: {
		"timeout.hard.reconciliation":   "ARGOCD_HARD_RECONCILIATION_TIMEOUT",
		"timeout.reconciliation":        "ARGOCD_RECONCILIATION_TIMEOUT",
		"timeout.reconciliation.jitter": "ARGOCD_RECONCILIATION_JITTER",
	},
	repoServer: {"timeout.reconciliation": "ARGOCD_RECONCILIATION_TIMEOUT"},
}

// paramsEnv lets a component read its entries of both ConfigMaps. A variable in pod.env wins.
func (b *bootstrap) paramsEnv(c component) []corev1.EnvVar {
	env := slices.Concat(fromConfigMap(ParamsConfigMap, params()[c]), fromConfigMap(SettingsConfigMap, timeouts[c]))
	return slices.DeleteFunc(env, func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(b.spec.Pod.Env, func(own corev1.EnvVar) bool { return own.Name == variable.Name })
	})
}

func fromConfigMap(name string, variables map[string]string) []corev1.EnvVar {
	var env []corev1.EnvVar
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, corev1.EnvVar{Name: variables[key], ValueFrom: &corev1.EnvVarSource{
			ConfigMapKeyRef: &corev1.ConfigMapKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: name},
				Key:                  key,
				Optional:             new(true),
			},
		}})
	}
	return env
}

// paramsHash stands for the spec's entries that a component reads only when it starts. It is "" for none.
func (b *bootstrap) paramsHash(c component) string {
	var entries []string
	add := func(values, variables map[string]string) {
		for key, value := range values {
			if variables[key] != "" {
				entries = append(entries, key+"="+value)
			}
		}
	}
	add(b.spec.CmdParams, params()[c])
	add(b.spec.ExtraConfig, timeouts[c])
	if len(entries) == 0 {
		return ""
	}
	slices.Sort(entries)
	return composite.Hash(entries)
}

// unreadParams returns what the message of Ready must add about entries that have no effect, or "".
func (b *bootstrap) unreadParams() string {
	unread := slices.Sorted(maps.Keys(b.spec.CmdParams))
	for _, variables := range params() {
		unread = slices.DeleteFunc(unread, func(key string) bool { return variables[key] != "" })
	}
	if len(unread) == 0 {
		return ""
	}
	return " These entries of cmdParams have no effect, since no Argo CD component that davit runs reads them: " + strings.Join(unread, ", ") + "."
}
