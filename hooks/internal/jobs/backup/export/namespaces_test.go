package export

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestNamespacesAreThoseThatArgoCDServes(t *testing.T) {
	w := newWorld(t)
	w.Put(`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {application.namespaces: "team-[!c]*, absent"}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: controller}, spec: {template: {spec: {containers: [{command: [x, --application-namespaces, "team,/^(?!un)...g$/"]}]}}}}`)
	for _, namespace := range []string{"team-a", "team-b", "team-c", "unag", "flag", "unrelated"} {
		w.Put("{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: x, namespace: " + namespace + "}}")
	}
	w.input.ExcludeNamespaces = []string{"team-b"}
	made := w.export()
	assert.EqualValues(t, 3+3, made.Counts["Application"], "of team, team-a and flag")
	assert.Empty(t, made.Unsaved)

	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews") {
			return false
		}
		question, _ := io.ReadAll(r.Body)
		fmt.Fprintf(rw, `{"status":{"allowed":%t}}`, gjson.GetBytes(question, "spec.resourceAttributes.namespace").Str == "team")
		return true
	}
	made = w.export()
	assert.EqualValues(t, 3+1, made.Counts["Application"])
	assert.Equal(t, []string{"absent", "/^(?!un)...g$/", "team-[!c]*"}, made.Unsaved)

	w.input.ExcludeNamespaces, w.input.ApplicationNamespaces = []string{"*", "gone"}, []string{"team", "gone"}
	made = w.export()
	assert.EqualValues(t, 3+1, made.Counts["Application"])
	assert.Empty(t, made.Unsaved)
}
