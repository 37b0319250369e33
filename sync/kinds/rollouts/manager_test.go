package rollouts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/upstream"
)

var defaultChildren = []string{
	"ServiceAccount/shop/argo-rollouts", "Role/shop/argo-rollouts", "RoleBinding/shop/argo-rollouts",
	"Service/shop/argo-rollouts-metrics", "Deployment/shop/argo-rollouts",
}

func TestChildrenFollowTheSpec(t *testing.T) {
	for spec, more := range map[string][]string{
		`{}`: nil,
		`{namespaceScoped: true, skipNotificationSecretDeployment: true}`: nil,
		`{networkPolicy: {enabled: false}, ha: {enabled: false}}`:         nil,
		`{networkPolicy: {}}`:   {"NetworkPolicy/shop/argo-rollouts-network-policy"},
		`{ha: {enabled: true}}`: {"PodDisruptionBudget/shop/argo-rollouts"},
		`{plugins: {step: [{name: a/b, location: "file:///b"}]}}`: {"ConfigMap/shop/argo-rollouts-config"},
	} {
		w := managerWorld(t, spec)
		assert.ElementsMatch(t, append(more, defaultChildren...), keysOf(w.Settle().Children), spec)
		w.SetSpec(struct{}{})
		assert.ElementsMatch(t, defaultChildren, keysOf(w.Settle().Children), "after removing %s", spec)
	}
}

func TestPhaseFollowsThisGeneration(t *testing.T) {
	w := managerWorld(t, `{}`)
	w.Settle()
	assert.Equal(t, v1alpha1.RolloutsPending, phaseOf(w))
	assert.Equal(t, v1alpha1.RolloutsAvailable, phaseOf(ready(w)))

	w.SetSpec("v1.9.2", "version")
	w.Settle()
	assert.Equal(t, v1alpha1.RolloutsPending, phaseOf(w), "the old pod is still up")

	w.SetSpec(false, "namespaceScoped")
	answer := w.Step()
	assert.Equal(t, v1alpha1.RolloutsFailure, phaseOf(w))
	assert.Contains(t, answer.Message(), "ClusterRolloutManager")
	assert.ElementsMatch(t, defaultChildren, keysOf(answer.Children))
}

func TestImage(t *testing.T) {
	digest, version := "sha256:"+strings.Repeat("a", 64), upstream.Version(upstream.Rollouts.Image)
	for _, c := range []struct{ spec, server, want string }{
		{`{}`, "", "quay.io/argoproj/argo-rollouts:" + version},
		{`{version: v2}`, "", "quay.io/argoproj/argo-rollouts:v2"},
		{`{version: "` + digest + `"}`, "", "quay.io/argoproj/argo-rollouts@" + digest},
		{`{image: "r.test:5000/ro"}`, "", "r.test:5000/ro:" + version},
		{`{image: "r.test/ro:v3"}`, "", "r.test/ro:v3"},
		{`{image: "r.test/ro:v3", version: v4}`, "", "r.test/ro:v4"},
		{`{}`, "m.test/ro:v5", "m.test/ro:v5"},
		{`{}`, "m.test/ro", "m.test/ro"},
		{`{version: v2}`, "m.test/ro@" + digest, "m.test/ro:v2"},
		{`{image: r.test/ro, version: v2}`, "m.test/ro:v5", "r.test/ro:v2"},
		{`{image: r.test/ro}`, "m.test/ro@" + digest, "r.test/ro:" + version},
	} {
		w := managerWorld(t, c.spec)
		w.Settings.RolloutsImage = c.server
		w.Settle()
		assert.Equal(t, c.want, containerOf(w).Image, "%+v", c)
	}
}

func TestArguments(t *testing.T) {
	for spec, want := range map[string]string{
		`{}`: "--namespaced",
		`{extraCommandArgs: [--loglevel, debug, --qps=80]}`:                              "--namespaced --loglevel debug --qps=80",
		`{extraCommandArgs: [--namespaced, --loglevel, debug, --namespaced=true]}`:       "--namespaced --loglevel debug",
		`{extraCommandArgs: [--leader-elect=false]}`:                                     "--namespaced --leader-elect=false",
		`{extraCommandArgs: [--alb-ingress-classes, a, --alb-ingress-classes, b]}`:       "--namespaced --alb-ingress-classes a --alb-ingress-classes b",
		`{ha: {enabled: true}, extraCommandArgs: [--leader-elect, "true", --qps, "80"]}`: "--namespaced --leader-elect=true --qps 80",
	} {
		w := managerWorld(t, spec)
		w.Settle()
		assert.Equal(t, want, strings.Join(containerOf(w).Args, " "), spec)
	}
}

func TestPortArgumentsMoveThePorts(t *testing.T) {
	w := managerWorld(t, `{networkPolicy: {}, extraCommandArgs: [--metricsPort, "9090", --healthzPort=9080]}`)
	w.Settle()
	ports := containerOf(w).Ports
	assert.Equal(t, []int32{9080, 9090}, []int32{ports[0].ContainerPort, ports[1].ContainerPort})
	assert.Equal(t, "9090", synctest.As[corev1.Service](t, w.One("Service")).Spec.Ports[0].TargetPort.String())
	open := synctest.As[networkingv1.NetworkPolicy](t, w.One("NetworkPolicy")).Spec.Ingress[0].Ports
	assert.Equal(t, []int32{9080, 9090}, []int32{open[0].Port.IntVal, open[1].Port.IntVal})
}

func TestInvalidSpecNamesTheFieldAndKeepsTheChildren(t *testing.T) {
	for spec, field := range map[string]string{
		`{extraCommandArgs: [--qps=1, --namespaced=false]}`:                                                     `spec.extraCommandArgs[1]: Invalid value: "--namespaced=false"`,
		`{extraCommandArgs: [-n, other]}`:                                                                       "spec.extraCommandArgs[0]",
		`{extraCommandArgs: [--metricsPort]}`:                                                                   "must be a port",
		`{extraCommandArgs: [--metricsPort=70000]}`:                                                             "must be a port",
		`{extraCommandArgs: [--metricsPort=8080]}`:                                                              "must differ",
		`{ha: {enabled: true}, extraCommandArgs: [--leader-elect=false]}`:                                       "ha.enabled",
		`{additionalMetadata: {labels: {controller-uid: x}}}`:                                                   "spec.additionalMetadata.labels[controller-uid]",
		`{additionalMetadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}}`:                 "spec.additionalMetadata.labels[rbac",
		`{additionalMetadata: {annotations: {deployment.kubernetes.io/revision: "1"}}}`:                         "spec.additionalMetadata.annotations",
		`{controllerResources: {requests: {cpu: 2}, limits: {cpu: 1}}}`:                                         "spec.controllerResources.requests[cpu]",
		`{nodePlacement: {tolerations: [{effect: NoSchedule}]}}`:                                                "spec.nodePlacement.tolerations[0].key",
		`{extraRules: [{resources: [routes], verbs: [get]}]}`:                                                   "spec.extraRules[0].apiGroups",
		`{extraRules: [{apiGroups: [""], verbs: [get]}]}`:                                                       "spec.extraRules[0].resources",
		`{extraRules: [{apiGroups: [""], resources: [pods], verbs: []}]}`:                                       "spec.extraRules[0].verbs",
		`{extraRules: [{nonResourceURLs: [/metrics], verbs: [get]}]}`:                                           "spec.extraRules[0].nonResourceURLs",
		`{plugins: {step: [{name: a/b, location: "https://x.test/%zz"}]}}`:                                      "spec.plugins.step[0].location",
		`{plugins: {step: [{name: a/b, location: "file:///b", sha256: aa}]}}`:                                   "spec.plugins.step[0].sha256",
		`{plugins: {metric: [{name: a/b, location: "file:///a"}], step: [{name: a/b, location: "file:///b"}]}}`: "spec.plugins.step[0].name",
	} {
		w := ready(managerWorld(t, `{}`))
		before := deploymentOf(w).Spec
		w.SetSpec(managerWorld(t, spec).Parent.Object["spec"])
		answer := w.Step()
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason(), spec)
		assert.Contains(t, answer.Message(), field)
		assert.ElementsMatch(t, defaultChildren, keysOf(answer.Children))
		assert.Equal(t, before, deploymentOf(w).Spec)
	}
}

func TestAdditionalMetadataReachesAllButSelectors(t *testing.T) {
	w := managerWorld(t, `{ha: {enabled: true}, networkPolicy: {}, plugins: {step: [{name: a/b, location: "file:///b"}]},
		additionalMetadata: {labels: {team: a, app.kubernetes.io/name: mine}, annotations: {note: b}}}`)
	for _, child := range w.Settle().Children {
		assert.Equal(t, "a", child.GetLabels()["team"], child.GetKind())
		assert.Equal(t, "b", child.GetAnnotations()["note"], child.GetKind())
	}
	spec := deploymentOf(w).Spec
	assert.Equal(t, map[string]string{nameLabel: "argo-rollouts"}, spec.Selector.MatchLabels)
	assert.Equal(t, map[string]string{nameLabel: "argo-rollouts", "team": "a"}, spec.Template.Labels)
	assert.Equal(t, "b", spec.Template.Annotations["note"])
	assert.Equal(t, "argo-rollouts-metrics", w.One("Service").GetLabels()[nameLabel])
}

func TestSpecWinsOverDefaultsAndServer(t *testing.T) {
	w := managerWorld(t, `{env: [{name: HTTPS_PROXY, value: mine}], imagePullPolicy: Never, controllerResources: {limits: {memory: 32Mi}},
		nodePlacement: {nodeSelector: {pool: a}, tolerations: [{key: spot, operator: Exists}]}}`)
	w.Settings.HTTPProxy, w.Settings.HTTPSProxy = "plain", "secure"
	w.Settle()
	container, pod := containerOf(w), deploymentOf(w).Spec.Template.Spec
	assert.Subset(t, container.Env, []corev1.EnvVar{{Name: "HTTP_PROXY", Value: "plain"}, {Name: "HTTPS_PROXY", Value: "mine"}})
	assert.NotContains(t, container.Env, corev1.EnvVar{Name: "https_proxy", Value: "secure"})
	assert.Equal(t, corev1.PullNever, container.ImagePullPolicy)
	assert.Equal(t, "1Gi", container.Resources.Limits.StorageEphemeral().String())
	assert.Equal(t, "32Mi", container.Resources.Requests.Memory().String())
	assert.Equal(t, map[string]string{"kubernetes.io/os": "linux", "pool": "a"}, pod.NodeSelector)
	assert.Equal(t, []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}, pod.Tolerations)
}

func TestOwnAccountIsBoundAndNotCreated(t *testing.T) {
	w := managerWorld(t, `{pod: {serviceAccountName: mine}, extraRules: [{apiGroups: [route.openshift.io], resources: [routes], verbs: [get]}]}`)
	assert.Empty(t, synctest.OfKind(w.Settle().Children, "ServiceAccount"))
	assert.Equal(t, "mine", deploymentOf(w).Spec.Template.Spec.ServiceAccountName)
	assert.Equal(t, "mine", synctest.As[rbacv1.RoleBinding](t, w.One("RoleBinding")).Subjects[0].Name)
	assert.Contains(t, synctest.As[rbacv1.Role](t, w.One("Role")).Rules, rbac.Rule("route.openshift.io", "routes", "get"))
}

func TestHA(t *testing.T) {
	w := ready(managerWorld(t, `{ha: {enabled: true}}`))
	spec := deploymentOf(w).Spec
	assert.EqualValues(t, 2, *spec.Replicas)
	assert.Empty(t, spec.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	assert.Len(t, spec.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution, 2)
	assert.Equal(t, "/healthz", containerOf(w).ReadinessProbe.HTTPGet.Path)
}

func TestPluginsRestartThePodsOnlyWhenTheyChange(t *testing.T) {
	a := v1alpha1.RolloutsPlugin{Name: "x/a", Location: "https://x.test/a", SHA256: strings.Repeat("AB", 32)}
	b := v1alpha1.RolloutsPlugin{Name: "x/b", Location: "file:///b", Args: []string{"-v"}}
	w := ready(managerWorld(t, `{}`))
	setPlugins := func(plugins ...v1alpha1.RolloutsPlugin) corev1.PodTemplateSpec {
		w.SetSpec(plugins, "plugins", "trafficManagement")
		w.Step()
		return deploymentOf(w).Spec.Template
	}
	none, both := deploymentOf(w).Spec.Template, setPlugins(a, b)
	assert.NotEqual(t, none, both)
	require.True(t, deploymentOf(w).Spec.Paused, "no pod may start before the ConfigMap is there")
	w.Settle()
	require.False(t, deploymentOf(w).Spec.Paused)

	data := synctest.As[corev1.ConfigMap](t, w.One("ConfigMap")).Data
	assert.JSONEq(t, `[{"name": "x/a", "location": "https://x.test/a", "sha256": "`+strings.Repeat("ab", 32)+`"},
		{"name": "x/b", "location": "file:///b", "args": ["-v"]}]`, data["trafficRouterPlugins"])
	assert.Equal(t, "[]", data["metricProviderPlugins"])
	assert.Equal(t, "[]", data["stepPlugins"])

	assert.Equal(t, both, setPlugins(b, a), "another order")
	w.Set(w.One("ConfigMap"), "edited", "data", "stepPlugins")
	assert.Equal(t, both, setPlugins(a, b), "a hand edit of the ConfigMap")
	assert.NotEqual(t, both, setPlugins(a))
	assert.Equal(t, none, setPlugins())
}
