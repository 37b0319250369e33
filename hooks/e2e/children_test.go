//go:build cluster

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/hooks/internal/testing/specgen"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
)

// generatedSpecs is how many parents of each kind are tried.
const generatedSpecs = 150

func TestTheAPIServerStoresTheChildrenOfFixturesUnchanged(t *testing.T) {
	namespace := kubetest.Namespace(t)
	responses, err := filepath.Glob("../internal/server/testdata/*/*/response.json")
	require.NoError(t, err)
	require.NotEmpty(t, responses)
	for _, path := range responses {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		plural := filepath.Base(filepath.Dir(filepath.Dir(path)))
		controller := kinds.All()[slices.IndexFunc(kinds.All(), func(c *composite.Controller) bool { return c.Parent.Plural == plural })]
		for _, child := range synctest.As[struct {
			Created []*synctest.Object `json:"created"`
		}](t, json.RawMessage(text)).Created {
			assert.NoError(t, storedUnchanged(t, controller, namespace, child), path)
		}
	}
}

func TestTheAPIServerStoresTheChildrenOfGeneratedSpecsUnchanged(t *testing.T) {
	namespace := kubetest.Namespace(t)
	specs, err := specgen.New("../../manifests/examples")
	require.NoError(t, err)
	for _, controller := range kinds.All() {
		t.Run(controller.Parent.Kind, func(t *testing.T) {
			served, tried := 0, map[string]bool{}
			for seed := range generatedSpecs {
				parent := synctest.As[json.RawMessage](t, specs.Parent(controller.Parent.Kind).Example(seed))
				response, err := controller.Preview(parent, synctest.Settings(), time.Now())
				if _, refused := errors.AsType[*composite.RefusalError](err); refused {
					continue
				}
				require.NoError(t, err, "%s", parent)
				served++
				for _, child := range response.Children {
					if !tried[string(child)] {
						tried[string(child)] = true
						assert.NoError(t, storedUnchanged(t, controller, namespace, synctest.Parse(t, string(child))), "%s", parent)
					}
				}
			}
			assert.Greater(t, served, generatedSpecs/4, "most generated specs should be served")
		})
	}
}

// storedUnchanged creates a child as a strict dry run, and compares what would be stored.
func storedUnchanged(t *testing.T, controller *composite.Controller, namespace string, child *synctest.Object) error {
	t.Helper()
	resource := controller.Children[slices.IndexFunc(controller.Children, func(r composite.Resource) bool { return r.Kind == child.GetKind() })]
	if resource.Cluster {
		namespace = ""
		child.SetName("dry-" + child.GetName())
	}
	child.SetNamespace(namespace)
	client, err := kubetest.Resource(namespace, resource.Plural+"."+child.GroupVersionKind().Group)
	require.NoError(t, err)
	stored, err := client.Create(t.Context(), child, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return err
	}
	return differs(child.GetKind(), gjson.ParseBytes(synctest.As[json.RawMessage](t, child)), gjson.ParseBytes(synctest.As[json.RawMessage](t, stored)), false)
}

// differs finds a value that Metacontroller would write again. The API server may add
// fields, but not inside a list that Metacontroller replaces whole.
func differs(path string, sent, stored gjson.Result, exact bool) error {
	var errs []error
	switch {
	case sent.IsObject() && stored.IsObject() && (!exact || len(sent.Map()) == len(stored.Map())):
		for key, value := range sent.ForEach {
			errs = append(errs, differs(path+"."+key.Str, value, stored.Get(gjson.Escape(key.Str)), exact))
		}
	case sent.IsArray() && len(sent.Array()) == len(stored.Array()) && stored.IsArray():
		merged := slices.ContainsFunc(strings.Fields("containerPort port mountPath name uid ip path"), func(key string) bool {
			return len(sent.Get("#."+key).Array()) == len(sent.Array())
		})
		for i, item := range sent.Array() {
			errs = append(errs, differs(fmt.Sprintf("%s[%d]", path, i), item, stored.Array()[i], exact || !merged))
		}
	case sent.Raw != stored.Raw:
		return fmt.Errorf("%s: sent %s, stored %s", path, sent.Raw, stored.Raw)
	}
	return errors.Join(errs...)
}
