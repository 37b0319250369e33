package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

// health gives the verdicts of Argo CD, from the script as it is shipped, and of kstatus.
func health(t *testing.T, object []byte) (argoCD string, status kstatus.Status) {
	t.Helper()
	var parent unstructured.Unstructured
	require.NoError(t, parent.UnmarshalJSON(object))
	result, err := kstatus.Compute(&parent)
	require.NoError(t, err)

	var patch corev1.ConfigMap
	require.NoError(t, yaml.Unmarshal([]byte(readText(t, root+"manifests/argocd/argocd-cm.yaml")), &patch))
	// Argo CD opens little more than the base library.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", luaValue(state, gjson.ParseBytes(object)))
	require.NoError(t, state.DoString(patch.Data["resource.customizations.health.davit.dev_"+parent.GetKind()]))
	return state.GetField(state.Get(-1), "status").String(), result.Status
}

func luaValue(state *lua.LState, value gjson.Result) lua.LValue {
	switch value.Type {
	case gjson.Number:
		return lua.LNumber(value.Num)
	case gjson.JSON:
		table := state.NewTable()
		for key, member := range value.ForEach {
			if value.IsArray() {
				table.Append(luaValue(state, member))
			} else {
				table.RawSetString(key.Str, luaValue(state, member))
			}
		}
		return table
	default:
		return lua.LString(value.String())
	}
}

func TestANewResourceIsProgressing(t *testing.T) {
	for _, doc := range examples(t) {
		stored, err := manifest.Admit(doc)
		require.NoError(t, err)
		argoCD, status := health(t, stored)
		assert.Equal(t, "Progressing", argoCD, doc.File)
		assert.Equal(t, kstatus.InProgressStatus, status, doc.File)
	}
}

func TestHealthFollowsEveryFixture(t *testing.T) {
	seen := map[string]bool{}
	for _, path := range glob(t, "hooks/internal/server/testdata/*/*/response.json") {
		status := gjson.Get(readText(t, path), "status")
		parent := gjson.Get(readText(t, filepath.Join(filepath.Dir(path), "request.json")), "parent")
		if !status.IsObject() || parent.Get("metadata.deletionTimestamp").Exists() {
			continue
		}
		object := func(generation int64) []byte {
			text, err := json.Marshal(map[string]any{
				"apiVersion": parent.Get("apiVersion").Str, "kind": parent.Get("kind").Str,
				"metadata": map[string]int64{"generation": generation}, "status": json.RawMessage(status.Raw),
			})
			require.NoError(t, err)
			return text
		}
		holds := func(condition string) bool {
			return status.Get(`conditions.#(type=="`+condition+`").status`).Str == "True"
		}
		wantArgoCD, wantStatus := "Progressing", kstatus.InProgressStatus
		if holds("Ready") {
			wantArgoCD, wantStatus = "Healthy", kstatus.CurrentStatus
		}
		if status.Get(`conditions.#(type=="Ready").reason`).Str == "Suspended" {
			wantArgoCD = "Suspended"
		}
		if holds("Stalled") {
			wantArgoCD, wantStatus = "Degraded", kstatus.FailedStatus
		}
		name, generation := strings.TrimPrefix(path, root), parent.Get("metadata.generation").Int()
		seen[wantArgoCD] = true

		argoCD, computed := health(t, object(generation))
		assert.Equal(t, wantArgoCD, argoCD, name)
		assert.Equal(t, wantStatus, computed, name)

		argoCD, computed = health(t, object(generation+1))
		assert.Equal(t, "Progressing", argoCD, "%s after an edit", name)
		assert.Equal(t, kstatus.InProgressStatus, computed, "%s after an edit", name)
	}
	assert.True(t, seen["Healthy"] && seen["Progressing"] && seen["Degraded"], "the fixtures show only %v", seen)
}
