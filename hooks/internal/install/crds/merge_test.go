package crds

import (
	"encoding/base64"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func certificate(t *testing.T) string {
	t.Helper()
	text, _, err := cert.GenerateSelfSignedCertKey("example.com", nil, nil)
	require.NoError(t, err)
	return base64.StdEncoding.EncodeToString(text)
}

func TestConversionKeepsWhatOthersSet(t *testing.T) {
	webhook := func(service, more string) string {
		return "{strategy: Webhook, webhook: {clientConfig: {service: {namespace: a, name: b" + service + "}" + more + "}}}"
	}
	standIn, injected := ", caBundle: "+certificate(t), ", caBundle: "+certificate(t)
	const (
		port        = ", port: 443"
		ourStrategy = `{"f:strategy":{}}`
		ourConfig   = `{"f:strategy":{},"f:webhook":{"f:clientConfig":{"f:caBundle":{},"f:service":{"f:path":{},"f:port":{}}}}}`
	)
	for name, test := range map[string]struct{ live, ours, source, want string }{
		"a webhook that the operator switched on": {webhook(port, ""), "{}", "null", webhook(port, "")},
		"also against a generator's None":         {webhook(port, ""), "{}", "{strategy: None}", webhook(port, "")},
		"a webhook that left the source goes":     {webhook(port, injected), ourStrategy, "null", "{strategy: None}"},
		"an injected path and port":               {webhook(", path: /x, port: 9443", ""), ourStrategy, webhook("", ""), webhook(", path: /x, port: 9443", "")},
		"a path that left the source goes":        {webhook(", path: /x"+port, ""), ourConfig, webhook("", ""), webhook(port, "")},
		"the source's own path wins":              {webhook(", path: /x"+port, ""), ourStrategy, webhook(", path: /y", ""), webhook(", path: /y"+port, "")},
		"an injected caBundle against a stand-in": {webhook(port, injected), ourStrategy, webhook("", standIn), webhook(port, injected)},
		"the source's own caBundle is renewed":    {webhook(port, injected), ourConfig, webhook("", standIn), webhook(port, standIn)},
		"a line feed is no caBundle":              {"null", "{}", webhook("", ", caBundle: Cg=="), webhook(port, "")},
		"nor is one that an earlier run wrote":    {webhook(port, ", caBundle: XG4="), ourConfig, webhook("", ", caBundle: XG4="), webhook(port, "")},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(conversion string) *apiextensionsv1.CustomResourceDefinition {
				crd := &apiextensionsv1.CustomResourceDefinition{}
				require.NoError(t, yaml.Unmarshal([]byte(crdtest.CRD("Widget")+"  conversion: "+conversion), crd))
				return crd
			}
			crd := with(test.live)
			crd.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "davit", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:conversion":` + test.ours + `}}`)}}
			overwrite(crd, with(test.source))
			assert.Equal(t, with(test.want).Spec.Conversion, crd.Spec.Conversion)
		})
	}
}

const established = "status: {conditions: [{type: Established, status: 'True'}]}"

func TestForeignCRDSaysWhetherItDiffers(t *testing.T) {
	for source, want := range map[string]bool{
		crdtest.CRD("Widget"):                      false,
		crdtest.CRD("Widget", "first", "upgraded"): true,
	} {
		cluster := crdtest.New(t, crdtest.CRD("Widget")+"  conversion: {strategy: Webhook}\n"+established)
		statuses, err := ensure(t, cluster, inputOf("shop", source))
		require.NoError(t, err)
		assert.Equal(t, []v1alpha1.CRDStatus{{Name: widgets, Origin: v1alpha1.CRDForeign, Differs: want}}, statuses)
	}
}

func TestAdoptionDropsHelmsMarks(t *testing.T) {
	cluster := crdtest.New(t, crdtest.CRD("Widget", "metadata:", `metadata:
  labels: {app.kubernetes.io/managed-by: Helm, team: a}
  annotations: {meta.helm.sh/release-name: shop}
  managedFields: [{manager: helm, operation: Update, fieldsV1: {"f:metadata": {"f:labels": {"f:app.kubernetes.io/managed-by": {}}}}}]`)+established)
	input := inputOf("shop", crdtest.CRD("Widget"))
	installer := Installer{Client: cluster, User: input.User, Adopt: true, Log: slog.New(slog.DiscardHandler)}
	changes, err := installer.CheckSources(t.Context(), input.Sources)
	require.NoError(t, err)
	_, err = installer.Apply(t.Context(), changes)
	require.NoError(t, err)

	crd := liveWidgets(t, cluster)
	assert.Equal(t, v1alpha1.CRDFromSource, OriginOf(crd))
	assert.Equal(t, map[string]string{"team": "a", CreatedLabel: "true"}, crd.Labels)
}
