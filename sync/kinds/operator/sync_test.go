package operator_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/synctest"
)

const nodeRule = "[{apiGroups: [''], resources: [nodes], verbs: [get]}]"

func TestInstallOrder(t *testing.T) {
	w := newWorld(t, "")
	w.Settle()
	assert.Empty(t, w.kinds("operator"))
	assert.Contains(t, w.kinds("worker"), "ClusterRoleBinding")
	assert.Equal(t, v1alpha1.OperatorStageCRDs, w.status().Stage)
	assert.Contains(t, inputOf[crds.Input](w, "crds").Claims, crds.Claim{Group: "apps", Resource: "deployments", Namespace: "shop", Name: "shop-operator"})

	w.finish("crds", 0, crds.Report{CRDs: []v1alpha1.CRDStatus{ownCRD}})
	w.Step()
	assert.Equal(t, []string{"Role", "ServiceAccount"}, w.kinds("operator"))
	w.Step()
	assert.Equal(t, []string{"Role", "RoleBinding", "ServiceAccount"}, w.kinds("operator"))
	assert.NotContains(t, w.kinds("worker"), "ClusterRoleBinding")
	assert.Equal(t, v1alpha1.OperatorStageRights, w.status().Stage)

	w.Settle()
	assert.Equal(t, v1alpha1.OperatorStageDeployment, w.status().Stage)
	w.RollOut()
	w.Settle()
	assert.Equal(t, v1alpha1.OperatorStageInstalled, w.status().Stage)
	assert.Equal(t, "shop:v1", w.status().Image)
}

func TestRights(t *testing.T) {
	for spec, want := range map[string]string{
		", rules: []":                                    "ServiceAccount",
		", rules: " + nodeRule:                           "Role RoleBinding ServiceAccount",
		", clusterRole: view":                            "ClusterRoleBinding Role RoleBinding ServiceAccount",
		", clusterMode: true, clusterRole: view":         "ClusterRoleBinding ServiceAccount",
		", clusterMode: true, clusterRules: " + nodeRule: "ClusterRole ClusterRoleBinding ServiceAccount",
		", pod: {serviceAccountName: mine}":              "Role RoleBinding",
	} {
		w := installed(t, spec)
		assert.ElementsMatch(t, strings.Fields(want+" Deployment"), w.kinds("operator"), spec)
		account := w.deployment().Spec.Template.Spec.ServiceAccountName
		for _, child := range w.Children {
			if strings.HasSuffix(child.GetKind(), "Binding") && child.GetLabels()["app.kubernetes.io/component"] == "operator" {
				assert.Equal(t, []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "shop", Name: account}}, synctest.As[rbacv1.RoleBinding](t, child).Subjects)
			}
		}
	}
}

func TestBindingIsReplacedOnlyByOneThatWorks(t *testing.T) {
	w := installed(t, ", clusterRole: view")
	w.SetSpec("edit", "clusterRole")
	assert.Equal(t, v1alpha1.ReasonClusterRoleMissing, w.Settle().Reason())
	assert.Len(t, synctest.OfKind(w.Children, "ClusterRoleBinding"), 2)

	w.relate("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: edit}}")
	assert.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	assert.Equal(t, "edit", synctest.As[rbacv1.ClusterRoleBinding](t, w.One("ClusterRoleBinding")).RoleRef.Name)
}

func TestNamesOfTwoInstallsDiffer(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"a.b", "a-b", strings.Repeat("x", 253), strings.Repeat("x", 252) + "y"} {
		w := newWorld(t, ", clusterRole: view, clusterRules: "+nodeRule)
		w.Parent.SetName(name)
		response, err := w.Controller.Preview(synctest.As[json.RawMessage](t, w.Parent), w.Settings, w.Now)
		require.NoError(t, err)
		for _, child := range synctest.As[synctest.Answer](t, response).Children {
			assert.False(t, seen[synctest.Key(child)], synctest.Key(child))
			assert.Empty(t, validation.IsDNS1123Label(child.GetName()))
			seen[synctest.Key(child)] = true
		}
	}
}

func TestUpgradeWaitsForTheCRDs(t *testing.T) {
	w := installed(t, "")
	w.editSource("second")
	w.SetSpec("shop:v2", "image")
	w.Settle()
	w.finish("crds", crds.Incompatible.Code, saying(v1alpha1.ReasonIncompatibleCRD, "it would drop version v1"))
	answer := w.Settle()
	assert.True(t, answer.Stalled())
	assert.True(t, strings.HasSuffix(answer.Message(), "\nThe worker said: it would drop version v1"), answer.Message())
	assert.Equal(t, "shop:v1", w.status().Image)
	assert.Equal(t, []v1alpha1.CRDStatus{theirsCRD, ownCRD}, w.status().CRDs)

	w.editSource("third")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Settle().Reason())
	added := v1alpha1.CRDStatus{Name: "things.example.com", Origin: v1alpha1.CRDFromSource}
	w.finish("crds", 0, crds.Report{CRDs: []v1alpha1.CRDStatus{added}})
	w.Settle()
	assert.Equal(t, "shop:v2", w.status().Image)
	assert.Equal(t, []v1alpha1.CRDStatus{added, ownCRD}, w.status().CRDs, "a CRD of ours that left the source is still ours")
}

func TestNewImageRunsNoJob(t *testing.T) {
	w := installed(t, "")
	before := w.deployment()
	w.SetSpec("shop:v2", "image")
	w.Step()
	assert.Equal(t, "v2", w.deployment().Spec.Template.Labels["app.kubernetes.io/version"])
	assert.Equal(t, before.Spec.Selector, w.deployment().Spec.Selector)
	assert.EqualValues(t, 1, w.status().Install.Number)
}

func TestMissingSourceKeepsTheOperator(t *testing.T) {
	w := installed(t, "")
	w.unrelate("ConfigMap")
	assert.Equal(t, v1alpha1.ReasonSourceUnavailable, w.Settle().Reason())
	assert.Len(t, w.kinds("operator"), 4)
}

func TestDeletedNamespaceIsMadeAgain(t *testing.T) {
	w := installed(t, "")
	w.unrelate("Namespace")
	w.Now = w.Now.Add(time.Minute)
	w.Settle()
	assert.EqualValues(t, 2, w.status().Install.Number)
}

func TestNamespaceIsMadeAgainBeforeTheFirstDeployment(t *testing.T) {
	w := newWorld(t, ", clusterRole: absent")
	w.Settle()
	w.finish("crds", 0, crds.Report{})
	require.Equal(t, v1alpha1.ReasonClusterRoleMissing, w.Settle().Reason())
	w.unrelate("Namespace")
	w.Now = w.Now.Add(time.Minute)
	w.Settle()
	assert.EqualValues(t, 2, w.status().Install.Number)
}

func TestRefusedCRDIsTriedAgain(t *testing.T) {
	w := newWorld(t, "")
	w.Settle()
	w.finish("crds", crds.InvalidCRD.Code, crds.Report{})
	w.Now = w.Now.Add(time.Minute)
	assert.True(t, w.Settle().Stalled())
	assert.EqualValues(t, 2, w.status().Install.Number)
}

func TestAdoptedDeploymentKeepsItsSelector(t *testing.T) {
	w := installed(t, "")
	theirs := map[string]string{"app.kubernetes.io/instance": "shop-operator-shop"}
	w.Set(w.One("Deployment"), theirs, "spec", "selector", "matchLabels")
	adopted := synctest.As[appsv1.Deployment](t, synctest.OfKind(w.Ask().Children, "Deployment")[0])
	assert.Equal(t, theirs, adopted.Spec.Selector.MatchLabels)
	assert.Subset(t, adopted.Spec.Template.Labels, theirs)
}

func TestImageAndVersionLabel(t *testing.T) {
	const digest = "@sha256:0123456789abcdef0123456789abcdef"
	for _, test := range []struct{ host, image, want, version string }{
		{"registry.example.com:5000/", "team/shop", "registry.example.com:5000/team/shop", ""},
		{"mirror.example.com", "quay.io/team/shop:v1" + digest, "mirror.example.com/quay.io/team/shop:v1" + digest, "v1"},
		{"", "shop" + digest, "shop" + digest, ""},
		{"", "shop:_odd", "shop:_odd", ""},
	} {
		w := installed(t, "")
		w.SetSpec(test.host, "registryHost")
		w.SetSpec(test.image, "image")
		w.Settle()
		assert.Equal(t, test.want, w.status().Image)
		assert.Equal(t, test.version, w.deployment().Labels["app.kubernetes.io/version"])
	}
}

func TestInvalidSpecNamesItsField(t *testing.T) {
	for field, spec := range map[string]string{
		"spec.namePrefix": ", namePrefix: default",
		"spec.env[0]":     ", env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
		"spec.pod.labels": ", pod: {labels: {'a b': c}}",
	} {
		answer := newWorld(t, spec).Ask()
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason())
		assert.Contains(t, answer.Message(), field)
	}
}
