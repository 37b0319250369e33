package crds

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const (
	sizeAndLease = "properties: {size: {type: integer}, lease: {type: string}}"
	onlySize     = "properties: {size: {type: integer}}"
	// sizeAndColor has a field that sizeAndLease lacks, so the live CRD cannot simply stay.
	sizeAndColor = "properties: {size: {type: integer}, color: {type: string}}"
	open         = "x-kubernetes-preserve-unknown-fields: true"
)

func withSpec(schema string) string {
	return crdtest.CRD("Widget", "description: first", "properties: {spec: {type: object, "+schema+"}}")
}

func storing(t *testing.T, schema, spec string) *crdtest.Cluster {
	t.Helper()
	cluster := crdtest.New(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: team, name: db}, spec: "+spec+"}")
	mustEnsure(t, cluster, inputOf("shop", withSpec(schema)))
	return cluster
}

func TestAFieldInUseIsNotDropped(t *testing.T) {
	list := func(item string) string {
		return "properties: {parts: {type: array, items: {type: object, " + item + "}}}"
	}
	byName := func(value string) string { return "additionalProperties: {type: object, " + value + "}" }
	for name, test := range map[string]struct{ before, after, spec, lost string }{
		"a field":                        {sizeAndLease, sizeAndColor, "{lease: a}", "spec.lease"},
		"in a list":                      {list(sizeAndLease), list(sizeAndColor), "{parts: [{size: 1}, {lease: a}]}", "spec.parts.lease"},
		"in a map":                       {byName(sizeAndLease), byName(sizeAndColor), "{x: {lease: a}}", "spec.x.lease"},
		"an open schema closes":          {open, onlySize, "{size: 1, typo: a}", "spec.typo"},
		"only a default":                 {strings.Replace(sizeAndLease, "string", "string, default: a", 1), sizeAndColor, "{lease: a}", ""},
		"another value than the default": {strings.Replace(sizeAndLease, "string", "string, default: a", 1), sizeAndColor, "{lease: b}", "spec.lease"},
		"nothing uses it":                {sizeAndLease, onlySize, "{size: 1}", ""},
		"the schema opens":               {sizeAndLease, open, "{lease: a}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := storing(t, test.before, test.spec)
			_, err := ensure(t, cluster, inputOf("shop", crdtest.CRD("Gadget"), withSpec(test.after)))
			if test.lost == "" {
				require.NoError(t, err)
				return
			}
			require.EqualError(t, err, "CRD "+widgets+" would drop "+test.lost+" (used by team/db). "+
				"To allow that: kubectl annotate --overwrite crd "+widgets+" davit.dev/drop-fields="+test.lost)
			assert.Equal(t, crds.Incompatible, task.FailureOf(err))
			assert.Equal(t, []string{widgets}, Narrowed(err))
			assert.Empty(t, cluster.Writes)
		})
	}
}

func TestTheLiveCRDStaysIfItHasAllThatTheSourceHas(t *testing.T) {
	for live, kept := range map[string]bool{
		sizeAndLease:                         true,
		sizeAndLease + ", required: [lease]": false,
		strings.Replace(sizeAndLease, "integer", "string", 1): false,
	} {
		cluster := storing(t, live, "{lease: a}")
		statuses, err := ensure(t, cluster, inputOf("shop", withSpec(onlySize)))
		assert.Empty(t, cluster.Writes, live)
		if !kept {
			assert.Equal(t, crds.Incompatible, task.FailureOf(err), live)
			continue
		}
		require.NoError(t, err)
		assert.Contains(t, crds.Note(statuses), "stay as they are, since they have all that the source has, and stored objects need the rest: "+widgets)
	}
}

func TestAllCRDsThatDropAStoredVersionAreNamedAtOnce(t *testing.T) {
	cluster := crdtest.New(t)
	mustEnsure(t, cluster, inputOf("shop", crdtest.CRD("Gadget"), crdtest.CRD("Widget")))
	_, err := ensure(t, cluster, inputOf("shop", crdtest.CRD("Gadget", "name: v1", "name: v2"), crdtest.CRD("Widget", "name: v1", "name: v2")))
	assert.ErrorContains(t, err, "CRD gadgets.example.com would drop version v1")
	assert.ErrorContains(t, err, "CRD widgets.example.com would drop version v1")
	assert.ErrorContains(t, err, "spec.migrateStoredVersions")
}

func TestANewStorageVersionMustHoldTheStoredFields(t *testing.T) {
	second := withSpec(sizeAndLease) + "    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}\n"
	_, err := ensure(t, storing(t, sizeAndLease, "{lease: a}"), inputOf("shop", second))
	require.ErrorContains(t, err, "would drop spec (used by team/db)")

	converted := second + "  conversion: {strategy: Webhook, webhook: {clientConfig: {url: 'https://example.com'}}}"
	mustEnsure(t, storing(t, sizeAndLease, "{lease: a}"), inputOf("shop", converted))
}

func TestTheAnnotationAllowsOnlyWhatItNames(t *testing.T) {
	for allowed, passes := range map[string]bool{"spec.lease": true, "status.x, spec": true, "spec.leas": false, "spec.size": false} {
		cluster := storing(t, sizeAndLease, "{lease: a}")
		editWidgets(t, cluster, func(crd *apiextensionsv1.CustomResourceDefinition) {
			metav1.SetMetaDataAnnotation(&crd.ObjectMeta, dropFieldsAnnotation, allowed)
		})
		_, err := ensure(t, cluster, inputOf("shop", withSpec(sizeAndColor)))
		assert.Equal(t, passes, err == nil, "%s: %v", allowed, err)
	}
}

func TestObjectsAreReadOnlyForASchemaThatNarrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := storing(t, onlySize, "{size: 1}")
		cluster.PrependReactor("list", "widgets", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no right"))
		})
		mustEnsure(t, cluster, inputOf("shop", withSpec(sizeAndLease)))

		_, err := ensure(t, cluster, inputOf("shop", withSpec(onlySize)))
		assert.Equal(t, crds.CheckingObjects, task.FailureOf(err))
		assert.Equal(t, []string{widgets}, Narrowed(err))
		assert.Empty(t, cluster.Writes)
	})
}

func TestTheServersReasonForNotServingIsGiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := crdtest.New(t, crdtest.CRD("Widget")+"status: {conditions: [{type: Established, status: 'False', reason: InvalidCABundle, message: bad}]}")
		_, err := ensure(t, cluster, inputOf("shop", crdtest.CRD("Widget")))
		require.ErrorContains(t, err, "not Established after 1m0s: InvalidCABundle: bad")
	})
}
