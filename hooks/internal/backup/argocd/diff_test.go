package argocd

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestDiffShowsNoCredential(t *testing.T) {
	for fields, shown := range map[string]bool{
		`data: {oidc.config: "name: VALUE"}`:                           false,
		`data: {service.webhook.chat: "url: https://chat/VALUE"}`:      false,
		`data: {anything: "a: b\n  clientSecret: 'VALUE'"}`:            false,
		`data: {api-key: VALUE}`:                                       false,
		`spec: {source: {repoURL: "https://me:VALUE@git/a.git"}}`:      false,
		`spec: {parameters: [{name: db.password, value: VALUE}]}`:      false,
		`spec: {sources: [{valuesObject: {auth: {token: VALUE}}}]}`:    false,
		`data: {anything: "clientSecret: $VALUE"}`:                     true,
		`spec: {secretName: VALUE, parameters: [{name: a, value: b}]}`: true,
	} {
		object := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte("{"+fields+"}"), &object.Object))
		text, err := json.Marshal(Diff(ConfigMap, ConfigMap.New("", ""), object))
		require.NoError(t, err)
		assert.Equal(t, shown, strings.Contains(string(text), "VALUE"), string(text))
		assert.Equal(t, !shown, strings.Contains(string(text), "(hidden)"), string(text))
	}
}
