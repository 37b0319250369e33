package pod

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func overrides(t *testing.T, text string) (p v1alpha1.Pod) {
	t.Helper()
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &p))
	return p
}

func TestImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, c := range [][3]string{
		{"", "", "quay.io/a/b:v1"},
		{"", "v2", "quay.io/a/b:v2"},
		{"", digest, "quay.io/a/b@" + digest},
		{"", "@" + digest, "quay.io/a/b@" + digest},
		{"", "v2@" + digest, "quay.io/a/b:v2@" + digest},
		{"host:5000/c", "", "host:5000/c:v1"},
		{"host:5000/c:v3", "", "host:5000/c:v3"},
		{"host:5000/c:v3", "v2", "host:5000/c:v2"},
		{"c@" + digest, "", "c@" + digest},
		{"c:v3@" + digest, "v2", "c:v2"},
	} {
		assert.Equal(t, c[2], Image(v1alpha1.Image(c[0]), v1alpha1.ImageVersion(c[1]), "quay.io/a/b:v1"))
	}
}

func TestMirrored(t *testing.T) {
	s := &Settings{RegistryMirror: "mirror.example.com/all/"}
	for image, want := range map[string]string{"quay.io/a/b:v1": "a/b:v1", "redis:8": "library/redis:8", "a/b": "a/b"} {
		assert.Equal(t, "mirror.example.com/all/"+want, s.Mirrored(image))
	}
}

func TestLaterLayersWin(t *testing.T) {
	s := &Settings{HTTPProxy: "http://server", HTTPSProxy: "http://p$(X)", NoProxy: "corp, .svc", APIServerHost: "10.0.0.1", PullSecrets: []string{"a"}}
	template := s.Template(Spec{
		Labels: map[string]string{"app": "ours"}, DefaultLabels: map[string]string{"mesh": "off"},
		Containers:   []corev1.Container{{Env: []corev1.EnvVar{{Name: "OWN", Value: "kind"}}}},
		NodeSelector: map[string]string{"zone": "kind"},
		User:         999,
		Overrides: overrides(t, `{labels: {app: theirs, mesh: "on"}, nodeSelector: {zone: pod, disk: ssd}, imagePullSecrets: [{name: b}, {name: a}],
			securityContext: {runAsUser: 7}, env: [{name: OWN, value: pod}, {name: http_proxy, value: pod}]}`),
	})
	assert.Equal(t, map[string]string{"app": "ours", "mesh": "on"}, template.Labels)
	assert.Equal(t, map[string]string{"kubernetes.io/os": "linux", "zone": "kind", "disk": "ssd"}, template.Spec.NodeSelector)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "a"}, {Name: "b"}}, template.Spec.ImagePullSecrets)
	assert.EqualValues(t, 7, *template.Spec.SecurityContext.RunAsUser)
	assert.EqualValues(t, 999, *template.Spec.SecurityContext.RunAsGroup)
	const direct = "corp,.svc,localhost,127.0.0.1,.cluster.local,10.0.0.1"
	assert.Equal(t, []corev1.EnvVar{
		{Name: "HTTPS_PROXY", Value: "http://p$$(X)"}, {Name: "https_proxy", Value: "http://p$$(X)"},
		{Name: "NO_PROXY", Value: direct}, {Name: "no_proxy", Value: direct},
		{Name: "http_proxy", Value: "pod"}, {Name: "OWN", Value: "kind"},
	}, template.Spec.Containers[0].Env)
}

func TestADefaultNeverPutsARequestAboveItsLimit(t *testing.T) {
	template := new(Settings).Template(Spec{
		Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: Requests("1", "1Gi").Requests}}},
		Overrides:  overrides(t, `{resources: {requests: {cpu: 2}, limits: {memory: 16Mi}}}`),
	})
	resources := template.Spec.Containers[0].Resources
	assert.Equal(t, "2", resources.Limits.Cpu().String())
	assert.Equal(t, "16Mi", resources.Requests.Memory().String())
}

func TestSettingsForRealClusters(t *testing.T) {
	s := &Settings{OmitUserIDs: true, CABundle: "PEM"}
	template := s.Template(Spec{User: 999, OwnVolumes: true, InitContainers: []corev1.Container{{}}, Containers: []corev1.Container{{}}})
	assert.Nil(t, template.Spec.SecurityContext.RunAsUser)
	assert.Nil(t, template.Spec.SecurityContext.FSGroup)
	assert.Equal(t, "PEM", template.Annotations[trustAnnotation])
	for _, container := range append(template.Spec.InitContainers, template.Spec.Containers...) {
		assert.Equal(t, trustDir, container.VolumeMounts[0].MountPath)
		assert.Equal(t, "/etc/ssl/certs:"+trustDir, container.Env[0].Value)
	}
}

func TestAProxyWithAPasswordComesFromASecret(t *testing.T) {
	env := (&Settings{ProxySecret: "proxy"}).Template(Spec{Containers: []corev1.Container{{}}}).Spec.Containers[0].Env
	require.Len(t, env, 6)
	for _, variable := range env[:4] {
		assert.Empty(t, variable.Value)
		assert.Equal(t, []string{"proxy", strings.ToUpper(variable.Name)}, []string{variable.ValueFrom.SecretKeyRef.Name, variable.ValueFrom.SecretKeyRef.Key})
	}
	assert.Contains(t, env[4].Value, ".svc")
	assert.Empty(t, Validate(overrides(t, `env: [{name: HTTP_PROXY, value: "http://me:$(PASSWORD)@proxy"}]`)))
}

func TestOnlyWorkersGetLimits(t *testing.T) {
	for _, c := range []struct {
		worker               bool
		settings, user, want string
	}{
		{false, "{limits: {memory: 1Gi}}", "{}", "{requests: {cpu: 10m, memory: 32Mi}}"},
		{true, "{}", "{}", "{requests: {cpu: 10m, memory: 32Mi}, limits: {cpu: 1, memory: 256Mi}}"},
		{true, "{}", "{requests: {cpu: 2, memory: 1Gi}}", "{requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 4, memory: 2Gi}}"},
		{true, "{limits: {cpu: 2, memory: 16Mi}}", "{limits: {cpu: 3}}", "{requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 3, memory: 16Mi}}"},
	} {
		resources := func(text string) *corev1.ResourceRequirements { return overrides(t, "resources: "+text).Resources }
		spec := Spec{Worker: c.worker, Containers: []corev1.Container{{}}, Overrides: v1alpha1.Pod{Resources: resources(c.user)}}
		have := (&Settings{WorkerResources: resources(c.settings)}).Template(spec).Spec.Containers[0].Resources
		assert.True(t, equality.Semantic.DeepEqual(*resources(c.want), have), "want %s, have %v", c.want, have)
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for text, want := range map[string]string{
		`labels: {"no spaces": a}`:             "spec.pod.labels",
		`labels: {controller-uid: x}`:          "spec.pod.labels[controller-uid]",
		`annotations: {davit.dev/input: "{}"}`: "spec.pod.annotations[davit.dev/input]",
		`annotations: {container.apparmor.security.beta.kubernetes.io/a: unconfined}`: "spec.pod.annotations[container.apparmor",
		`nodeSelector: {a: "b c"}`:                                                                  "spec.pod.nodeSelector",
		`tolerations: [{key: a, operator: exists}]`:                                                 "spec.pod.tolerations[0].operator",
		`tolerations: [{key: a, effect: Never}]`:                                                    "spec.pod.tolerations[0].effect",
		`env: [{name: A, value: hunter2, valueFrom: {}}]`:                                           "spec.pod.env[0].valueFrom",
		`resources: {requests: {cpu: 2}, limits: {cpu: 1}}`:                                         "spec.pod.resources.requests[cpu]",
		`resources: {limits: {memroy: 1}}`:                                                          "spec.pod.resources.limits[memroy]",
		`securityContext: {runAsUser: 0}`:                                                           "spec.pod.securityContext.runAsUser",
		`securityContext: {seLinuxOptions: {type: spc_t}}`:                                          "spec.pod.securityContext.seLinuxOptions",
		`securityContext: {sysctls: [{name: kernel.msgmax, value: "1"}]}`:                           "spec.pod.securityContext.sysctls",
		`securityContext: {appArmorProfile: {type: Unconfined}}`:                                    "spec.pod.securityContext.appArmorProfile",
		`env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.hostname}}}]`:                       "spec.pod.env[0].valueFrom.fieldRef",
		`affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0}]}}`: "[0].weight",
		`env: [{name: https_proxy, value: "http://me:hunter2@proxy"}]`:                              "spec.pod.env[0].value",
		`serviceAccountName: ../x`:                                                                  "spec.pod.serviceAccountName",
	} {
		err := Error(Validate(overrides(t, text)))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	assert.Empty(t, Validate(overrides(t, `{tolerations: [{operator: Exists}], resources: {limits: {cpu: 1}}, securityContext: {runAsUser: 1, fsGroup: 0}}`)))
}
