//go:build cluster

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/kinds"
)

// installMutations yields a value with each of its parts in turn removed, misspelt, repeated or replaced.
func installMutations(value any, yield func(any)) {
	for _, other := range []any{nil, "", "A b", strings.Repeat("a", 300), -1, 1.5, true, []any{}, map[string]any{}} {
		yield(other)
	}
	switch v := value.(type) {
	case []any:
		yield(slices.Concat(v, v))
		for i := range v {
			installMutations(v[i], func(item any) { yield(slices.Concat(v[:i], []any{item}, v[i+1:])) })
		}
	case map[string]any:
		for key := range v {
			changed := maps.Clone(v)
			installMutations(v[key], func(member any) { changed[key] = member; yield(changed) })
			delete(changed, key)
			yield(changed)
			changed[key+"x"] = v[key]
			yield(changed)
		}
	}
}

func TestInstallOfflineVerdictsAgreeWithTheAPIServer(t *testing.T) {
	namespace := kubetest.Namespace(t)
	docs, err := manifest.ReadRecursive("../../manifests/examples", nil)
	require.NoError(t, err)
	verdicts := map[bool]int{}
	for _, doc := range slices.DeleteFunc(docs, func(doc manifest.Document) bool { return !doc.IsDavit() }) {
		kind, home := kinds.Find(doc.Kind).Parent, namespace
		if kind.Cluster {
			home = ""
		}
		client, err := kubetest.Resource(home, kind.Plural+".davit.dev")
		require.NoError(t, err)
		try := func(name string, spec any) {
			text, err := json.Marshal(spec)
			require.NoError(t, err)
			doc.JSON = fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":%q},"spec":%s}`, doc.APIVersion, doc.Kind, name, text)
			var object unstructured.Unstructured
			require.NoError(t, object.UnmarshalJSON(doc.JSON))
			stored, serverErr := client.Create(t.Context(), &object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
			if apierrors.IsAlreadyExists(serverErr) {
				return
			}
			admitted, offlineErr := manifest.Admit(doc)
			verdicts[serverErr == nil]++
			if assert.Equal(t, serverErr == nil, offlineErr == nil, "%s\nserver: %v\noffline: %v", doc.JSON, serverErr, offlineErr) && serverErr == nil {
				want, err := json.Marshal(stored.Object["spec"])
				require.NoError(t, err)
				assert.JSONEq(t, string(want), cmp.Or(gjson.GetBytes(admitted, "spec").Raw, "null"))
			}
		}
		spec := gjson.GetBytes(doc.JSON, "spec").Value()
		for _, name := range []string{"", "a", "A", "1.2.3.4", "a_b", strings.Repeat("a", 64), strings.Repeat("a", 254)} {
			try(name, spec)
		}
		installMutations(spec, func(changed any) { try(doc.Name, changed) })
	}
	t.Logf("%d accepted and %d refused by both", verdicts[true], verdicts[false])
	assert.True(t, verdicts[true] > 0 && verdicts[false] > 0)
}
