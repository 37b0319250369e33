package crds

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const widgets = "widgets.example.com"

func inputOf(user string, texts ...string) crds.Input {
	input := crds.Input{User: &crds.User{Resource: "operatorinstalls", Name: user, UID: types.UID("uid-" + user)}}
	for _, text := range texts {
		input.Sources = append(input.Sources, crds.Source{Text: text})
	}
	return input
}

func ensure(t *testing.T, cluster *crdtest.Cluster, input crds.Input) ([]v1alpha1.CRDStatus, error) {
	t.Helper()
	cluster.Writes = nil
	result, err := Ensure(t.Context(), cluster, input, slog.New(slog.DiscardHandler))
	return result.CRDs, err
}

func mustEnsure(t *testing.T, cluster *crdtest.Cluster, input crds.Input) v1alpha1.CRDOrigin {
	t.Helper()
	statuses, err := ensure(t, cluster, input)
	require.NoError(t, err)
	return statuses[0].Origin
}

func liveWidgets(t *testing.T, cluster *crdtest.Cluster) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	crd, err := kube.Find[apiextensionsv1.CustomResourceDefinition](t.Context(), cluster.Resource(Resource), widgets)
	require.NoError(t, err)
	return crd
}

func description(crd *apiextensionsv1.CustomResourceDefinition) string {
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description
}

func editWidgets(t *testing.T, cluster *crdtest.Cluster, edit func(*apiextensionsv1.CustomResourceDefinition)) {
	t.Helper()
	crd := liveWidgets(t, cluster)
	edit(crd)
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	require.NoError(t, err)
	_, err = cluster.Resource(Resource).Update(t.Context(), &unstructured.Unstructured{Object: object}, metav1.UpdateOptions{})
	require.NoError(t, err)
}

func TestCreatesAndThenRests(t *testing.T) {
	cluster := crdtest.New(t)
	input := inputOf("shop", crdtest.CRD("Widget", "metadata:", "metadata:\n  ownerReferences: [{name: x}]\n  resourceVersion: '7'"))
	input.Namespace = "shop"

	assert.Equal(t, v1alpha1.CRDFromSource, mustEnsure(t, cluster, input))
	assert.Equal(t, []string{"create namespaces/shop", "create customresourcedefinitions/" + widgets}, cluster.Writes)
	assert.Equal(t, metav1.ObjectMeta{
		Name:        widgets,
		Labels:      map[string]string{"davit.dev/created": "true"},
		Annotations: map[string]string{"used-by.davit.dev/uid-shop": "operatorinstalls/shop"},
	}, liveWidgets(t, cluster).ObjectMeta)

	mustEnsure(t, cluster, input)
	assert.Empty(t, cluster.Writes)
}

func TestUpgradeKeepsWhatOthersAdded(t *testing.T) {
	cluster := crdtest.New(t)
	converted := []string{"  scope:", "  conversion: {strategy: Webhook, webhook: {clientConfig: {url: 'https://example.com'}}}\n  scope:"}
	mustEnsure(t, cluster, inputOf("shop", crdtest.CRD("Widget", converted...)))
	editWidgets(t, cluster, func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Labels["team"] = "a"
		webhookOf(crd).CABundle = []byte("injected")
	})

	mustEnsure(t, cluster, inputOf("shop", crdtest.CRD("Widget", append(converted, "first", "second")...)))
	crd := liveWidgets(t, cluster)
	assert.Equal(t, "second", description(crd))
	assert.Equal(t, "a", crd.Labels["team"])
	assert.Equal(t, "injected", string(webhookOf(crd).CABundle))
}

func TestStrandingChangeWritesNothing(t *testing.T) {
	for message, replace := range map[string][]string{
		"would drop version v1":                             {"name: v1", "name: v2"},
		"would change its scope from Namespaced to Cluster": {"Namespaced", "Cluster"},
		"would change its kind from Widget to Thing":        {"kind: Widget", "kind: Thing"},
	} {
		t.Run(message, func(t *testing.T) {
			cluster := crdtest.New(t)
			mustEnsure(t, cluster, inputOf("shop", crdtest.CRD("Widget")))
			_, err := ensure(t, cluster, inputOf("shop", crdtest.CRD("Gadget"), crdtest.CRD("Widget", replace...)))
			require.ErrorContains(t, err, "CRD "+widgets+" "+message)
			assert.Equal(t, crds.Incompatible, task.FailureOf(err))
			assert.Empty(t, cluster.Writes)
		})
	}
}

func TestFailedDryRunWritesNothing(t *testing.T) {
	cluster := crdtest.New(t)
	cluster.PrependReactor("create", Resource.Resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
		name := action.(clienttesting.CreateAction).GetObject().(metav1.Object).GetName()
		return name == widgets, nil, apierrors.NewInvalid(schema.GroupKind{Kind: crdKind}, name, nil)
	})
	input := inputOf("shop", crdtest.CRD("Gadget"), crdtest.CRD("Widget"))
	input.Namespace = "shop"
	_, err := ensure(t, cluster, input)
	require.ErrorContains(t, err, "crds[1]:1: document 1")
	assert.Equal(t, crds.InvalidCRD, task.FailureOf(err))
	assert.Empty(t, cluster.Writes)
}

func TestForeignCRDIsUsedAsItIs(t *testing.T) {
	cluster := crdtest.New(t, crdtest.CRD("Widget")+"status: {conditions: [{type: Established, status: 'True'}]}")
	assert.Equal(t, v1alpha1.CRDForeign, mustEnsure(t, cluster, inputOf("shop", crdtest.CRD("Widget", "Namespaced", "Cluster"))))
	assert.Empty(t, cluster.Writes)
}

func TestCRDThatGitTookOverIsTheirs(t *testing.T) {
	for _, key := range trackingKeys {
		cluster := crdtest.New(t)
		exported := inputOf("shop", crdtest.CRD("Widget", "metadata:", "metadata:\n  annotations: {"+key+": elsewhere}"))
		assert.Equal(t, v1alpha1.CRDFromSource, mustEnsure(t, cluster, exported), key)

		editWidgets(t, cluster, func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Annotations[key] = "platform" })
		assert.Equal(t, v1alpha1.CRDForeign, mustEnsure(t, cluster, inputOf("shop", crdtest.CRD("Widget", "first", "older"))), key)
		assert.Empty(t, cluster.Writes)
	}
}

func TestMarksNameOnlyLiveUsers(t *testing.T) {
	cluster := crdtest.New(t, crdtest.Install("live", false), crdtest.Install("leaving", true), crdtest.Install("reborn", false))
	byHand, earlierLife := inputOf("", crdtest.CRD("Widget")), inputOf("reborn", crdtest.CRD("Widget"))
	byHand.User, earlierLife.User.UID = nil, "old"
	mustEnsure(t, cluster, byHand)
	mustEnsure(t, cluster, earlierLife)
	for _, user := range []string{"live", "leaving", "gone", "shop"} {
		mustEnsure(t, cluster, inputOf(user, crdtest.CRD("Widget")))
	}
	assert.Equal(t, map[string]string{
		"used-by.davit.dev/command-line": "command-line",
		"used-by.davit.dev/uid-live":     "operatorinstalls/live",
		"used-by.davit.dev/uid-shop":     "operatorinstalls/shop",
	}, liveWidgets(t, cluster).Annotations)
}

func TestClaims(t *testing.T) {
	for name, test := range map[string]struct{ metadata, problem string }{
		"ours":                  {"ownerReferences: [{controller: true, uid: uid-shop}]", ""},
		"labelled for adoption": {"labels: {controller-uid: uid-shop}", ""},
		"unowned":               {"labels: {}", "kubectl label --overwrite deployments.apps/op -n shop controller-uid=uid-shop"},
		"another's, with our label": {
			"labels: {controller-uid: uid-shop}, ownerReferences: [{controller: true, uid: x, kind: Chart, name: c}]",
			"Deployment shop/op belongs to Chart c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := crdtest.New(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: op, namespace: shop, "+test.metadata+"}}")
			input := inputOf("shop", crdtest.CRD("Widget"))
			input.Claims = []crds.Claim{
				{Resource: "serviceaccounts", Namespace: "shop", Name: "op"},
				{Group: "apps", Resource: "deployments", Namespace: "shop", Name: "op"},
			}
			_, err := ensure(t, cluster, input)
			if test.problem == "" {
				require.NoError(t, err)
				return
			}
			require.ErrorContains(t, err, test.problem)
			assert.Equal(t, task.Conflict, task.FailureOf(err))
			assert.Empty(t, cluster.Writes)
		})
	}
}

func TestWhatIsBeingDeletedIsAwaited(t *testing.T) {
	const deleted = `deletionTimestamp: "2026-01-01T00:00:00Z"`
	for _, object := range []string{
		"{apiVersion: v1, kind: Namespace, metadata: {name: shop, " + deleted + "}}",
		crdtest.CRD("Widget", "metadata:", "metadata:\n  "+deleted),
	} {
		cluster := crdtest.New(t, object)
		input := inputOf("shop", crdtest.CRD("Widget"))
		input.Namespace = "shop"
		_, err := ensure(t, cluster, input)
		assert.Equal(t, crds.StillTerminating, task.FailureOf(err))
		assert.Empty(t, cluster.Writes)
	}
}

func TestNameClashIsReported(t *testing.T) {
	cluster := crdtest.New(t, crdtest.CRD("Widget")+"status: {conditions: [{type: NamesAccepted, status: 'False', message: wd is in use}]}")
	statuses, err := ensure(t, cluster, inputOf("shop", crdtest.CRD("Widget")))
	require.ErrorContains(t, err, "wd is in use")
	assert.Equal(t, crds.NotEstablished, task.FailureOf(err))
	assert.Len(t, statuses, 1)
}
