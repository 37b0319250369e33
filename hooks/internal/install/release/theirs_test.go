package release

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/synctest"
)

func TestStandInsThatOthersFilledInAreNotApplied(t *testing.T) {
	const (
		bundle   = `{"f:webhooks":{"k:{\"name\":\"a\"}":{"f:clientConfig":{"f:caBundle":{}}}}}`
		key      = `{"f:data":{"f:a":{}}}`
		replicas = `{"f:spec":{"f:replicas":{}}}`
	)
	for name, test := range map[string]struct {
		kind, manifest, ours, theirs, want string
		autoscaled                         bool
	}{
		"an injected caBundle": {
			manifest: "webhooks: [{name: a, clientConfig: {caBundle: x}}, {name: b, clientConfig: {caBundle: x}}]", theirs: bundle,
			want: "webhooks: [{name: a, clientConfig: {}}, {name: b, clientConfig: {caBundle: x}}]",
		},
		"that of an APIService":         {manifest: "spec: {caBundle: x}", theirs: `{"f:spec":{"f:caBundle":{}}}`, want: "spec: {}"},
		"an entry of a Secret":          {kind: "Secret", manifest: "data: {a: x, b: x}", theirs: key, want: "data: {b: x}"},
		"one with the release's value":  {kind: "Secret", manifest: "data: {a: x}", ours: key, theirs: key, want: "data: {a: x}"},
		"a blank entry of a ConfigMap":  {manifest: "data: {a: ''}", theirs: key, want: "data: {}"},
		"an edited one is put back":     {manifest: "data: {a: x}", theirs: key, want: "data: {a: x}"},
		"aggregated rules":              {manifest: "rules: []", theirs: `{"f:rules":{}}`},
		"replicas under an autoscaler":  {kind: "Deployment", manifest: "spec: {replicas: 1}", theirs: replicas, autoscaled: true, want: "spec: {}"},
		"one that has not scaled yet":   {kind: "Deployment", manifest: "spec: {replicas: 1}", ours: replicas, autoscaled: true, want: "spec: {replicas: 5}"},
		"replicas that a person scaled": {kind: "Deployment", manifest: "spec: {replicas: 1}", theirs: replicas, want: "spec: {replicas: 1}"},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(fields string) *synctest.Object { return synctest.Parse(t, "kind: Any\n"+fields) }
			o := object{manifest: parse(test.manifest), live: parse("spec: {replicas: 5}"), autoscaled: test.autoscaled}
			o.Kind = test.kind
			o.live.SetManagedFields([]metav1.ManagedFieldsEntry{
				{Manager: "davit/shop", FieldsV1: metav1.NewFieldsV1(cmp.Or(test.ours, "{}"))},
				{Manager: "operator", FieldsV1: metav1.NewFieldsV1(cmp.Or(test.theirs, "{}"))},
			})
			assert.Equal(t, parse(test.want), o.withoutTheirFields("davit/shop"))
		})
	}
}
