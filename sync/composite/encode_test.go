package composite_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
)

func answerWith(t *testing.T, children ...composite.Object) synctest.Answer {
	t.Helper()
	return world(t, func(*composite.Request) composite.Plan { return stages(stage(children...)) }).Ask()
}

func TestChildrenAreWhatTheAPIServerStores(t *testing.T) {
	app := deployment("v1")
	container := &app.Spec.Template.Spec.Containers[0]
	container.Args, container.Env = []string{}, []corev1.EnvVar{{Name: "EMPTY"}}
	container.Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("0.5"), "memory": resource.MustParse("1024Mi")}
	container.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("100u")}
	app.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "token", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "t"}}},
	}}}}
	text := synctest.As[json.RawMessage](t, answerWith(t, app,
		&corev1.Service{ObjectMeta: composite.Meta("ns", "s"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}},
		&rbacv1.RoleBinding{ObjectMeta: composite.Meta("ns", "b"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "r"}},
		&networkingv1.NetworkPolicy{ObjectMeta: composite.Meta("ns", "n"), Spec: networkingv1.NetworkPolicySpec{
			Ingress: []networkingv1.NetworkPolicyIngressRule{{Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(80))}}}},
		}},
	).Children)

	for path, want := range map[string]string{
		"0.spec.template.spec.containers.0":                  `{"name":"app","image":"v1","env":[{"name":"EMPTY"}],"resources":{"limits":{"cpu":"500m","memory":"1Gi"},"requests":{"cpu":"1m"}}}`,
		"0.spec.template.spec.volumes.0.projected.sources.0": `{"serviceAccountToken":{"path":"t","expirationSeconds":3600}}`,
		"1.spec.ports":           `[{"port":80,"targetPort":80,"protocol":"TCP"}]`,
		"2.roleRef.apiGroup":     `"rbac.authorization.k8s.io"`,
		"3.spec.ingress.0.ports": `[{"port":80,"protocol":"TCP"}]`,
	} {
		assert.JSONEq(t, want, gjson.GetBytes(text, path).Raw, path)
	}
	assert.NotContains(t, string(text), "creationTimestamp")
	assert.NotContains(t, string(text), `"status"`)
}

func TestWhatMetacontrollerCannotApplyIsRefused(t *testing.T) {
	env, ports := deployment("v1"), deployment("v1")
	env.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "A"}, {Name: "A"}}
	ports.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 53}, {ContainerPort: 53, Protocol: "UDP"}}
	for want, child := range map[string]composite.Object{
		"env name A appears twice": env, "port 53 appears twice": ports, "would be 300 KiB": configMap("c", strings.Repeat("x", 300<<10)),
	} {
		answer := answerWith(t, child)
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason())
		assert.Contains(t, answer.Message(), want)
		assert.Empty(t, answer.Children)
	}
}

func TestKeepingSendsLiveValuesOfOurFields(t *testing.T) {
	const live = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: ns, uid: u, resourceVersion: "7", labels: {ours: "1", theirs: "2"}}
spec:
  revisionHistoryLimit: 10
  template:
    spec:
      tolerations: [{operator: Exists}]
      containers:
      - {name: sidecar, image: theirs}
      - {name: app, image: live, args: [a, b], terminationMessagePath: /dev/termination-log, ports: [{containerPort: 80, protocol: TCP}]}
status: {replicas: 1}`
	const want = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app","namespace":"ns","labels":{"ours":"1"}},"spec":{"template":{"spec":{
		"tolerations":[{"operator":"Exists"}],"containers":[{"name":"app","image":"live","args":["a","b"],"ports":[{"containerPort":80,"protocol":"TCP"}]}]}}}}`

	keep := func(t *testing.T, value any, path ...string) string {
		t.Helper()
		w := world(t, func(*composite.Request) composite.Plan { return composite.Refuse(v1alpha1.ReasonInvalidSpec, "no") })
		w.Children = append(w.Children, synctest.Parse(t, live))
		w.Set(w.Children[0], value, path...)
		children := w.Ask().Children
		require.Len(t, children, 1)
		return string(synctest.As[json.RawMessage](t, children[0]))
	}
	t.Run("dynamic apply, with a forged annotation", func(t *testing.T) {
		assert.JSONEq(t, want, keep(t, `{"metadata":{"name":"other","namespace":"kube-system","labels":{"ours":"forged"}},"spec":{"template":{"spec":{"hostPID":true,
			"tolerations":[{}],"containers":[{"name":"app","image":"forged","args":["x"],"ports":[{"containerPort":80,"protocol":"TCP"}]},{"name":"forged"}]}}}}`,
			"metadata", "annotations", synctest.LastApplied))
	})
	t.Run("server-side apply, under any manager's name", func(t *testing.T) {
		assert.JSONEq(t, want, keep(t, json.RawMessage(`[
			{"manager":"kubectl","operation":"Apply","fieldsV1":{"f:metadata":{"f:labels":{"f:theirs":{}}}}},
			{"manager":"renamed","operation":"Apply","fieldsV1":{
				"f:metadata":{"f:labels":{"f:ours":{}},"f:ownerReferences":{"k:{\"uid\":\"11111111-2222-3333-4444-555555555555\"}":{}}},
				"f:spec":{"f:template":{"f:spec":{"f:tolerations":{},"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:name":{},"f:image":{},"f:args":{},
					"f:ports":{"k:{\"containerPort\":80,\"protocol\":\"TCP\"}":{".":{},"f:containerPort":{},"f:protocol":{}}}}}}}}}}]`),
			"metadata", "managedFields"))
	})
	t.Run("adopted and never applied", func(t *testing.T) {
		assert.JSONEq(t, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app","namespace":"ns","labels":{}}}`,
			keep(t, json.RawMessage(`[{"manager":"upstream","operation":"Update","fieldsV1":{"f:spec":{}}}]`), "metadata", "managedFields"))
	})
}

func TestNames(t *testing.T) {
	assert.Equal(t, "harbor-bucket", composite.Name("harbor", "bucket"))
	assert.Equal(t, "a-b-"+composite.Hash("a.b")+"-x", composite.Name("a.b", "x"))
	seen := map[string]bool{}
	long := strings.Repeat("a-", 126)
	for _, parent := range []string{long + "a", long + "b", "a.b", "a-b", "a.b.c", "a-b.c"} {
		name := composite.NameWithin(52, parent, "suffix")
		assert.Empty(t, validation.IsDNS1123Label(name))
		assert.LessOrEqual(t, len(name), 52)
		assert.False(t, seen[name], name)
		seen[name] = true
	}
	assert.Equal(t, "0eb5b8d6f8", composite.Hash("a"), "hashes are in the names of stored Jobs")
}
