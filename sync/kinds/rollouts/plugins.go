package rollouts

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// pluginList is one list of spec.plugins, and its entry in the controller's ConfigMap.
type pluginList struct {
	field, key string
	plugins    []v1alpha1.RolloutsPlugin
}

func pluginLists(plugins v1alpha1.RolloutsPlugins) []pluginList {
	return []pluginList{
		{"trafficManagement", "trafficRouterPlugins", plugins.TrafficManagement},
		{"metric", "metricProviderPlugins", plugins.Metric},
		{"step", "stepPlugins", plugins.Step},
	}
}

func hasPlugins(plugins v1alpha1.RolloutsPlugins) bool {
	return len(plugins.TrafficManagement)+len(plugins.Metric)+len(plugins.Step) > 0
}

// pluginConfig returns the ConfigMap's data, or nil with no plugins. Each value is
// JSON, which the controller reads as YAML. Empty lists are there too, so that
// nothing lingers in an adopted ConfigMap.
func pluginConfig(plugins v1alpha1.RolloutsPlugins) map[string]string {
	if !hasPlugins(plugins) {
		return nil
	}
	config := map[string]string{}
	for _, list := range pluginLists(plugins) {
		// Sorted, so that a new order in the spec restarts nothing.
		sorted := append([]v1alpha1.RolloutsPlugin{}, list.plugins...)
		slices.SortFunc(sorted, func(a, b v1alpha1.RolloutsPlugin) int { return strings.Compare(a.Name, b.Name) })
		for i := range sorted {
			// The controller compares checksums as text.
			sorted[i].SHA256 = strings.ToLower(sorted[i].SHA256)
		}
		text, _ := json.MarshalIndent(sorted, "", "  ") // strings always encode
		config[list.key] = string(text)
	}
	return config
}

func (in *installation) configMap(config map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: in.meta(in.namespace, configName), Data: config}
}

func holds(observed *composite.Observed, config map[string]string) bool {
	if observed == nil {
		return false
	}
	for key, value := range config {
		if observed.Data(key) != value {
			return false
		}
	}
	return true
}
