package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

func examples(t *testing.T) (found []manifest.Document) {
	t.Helper()
	docs, err := manifest.ReadRecursive(root+"manifests/examples", nil)
	require.NoError(t, err)
	for _, doc := range docs {
		if doc.IsDavit() {
			found = append(found, doc)
		}
	}
	require.NotEmpty(t, found)
	return found
}

func TestSchemasAcceptTheExamplesAndRefuseMistakes(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	for _, doc := range examples(t) {
		compiled, err := compiler.Compile(root + "manifests/schemas/" + strings.ToLower(doc.Kind) + "_v1alpha1.json")
		require.NoError(t, err)
		validate := func(old, text string) error {
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.Replace(doc.JSON, []byte(old), []byte(text), 1)))
			require.NoError(t, err)
			return compiled.Validate(value)
		}
		assert.NoError(t, validate("", ""), doc.File)
		assert.ErrorContains(t, validate(`"spec":`, `"spce":`), "spce", doc.File)
		assert.ErrorContains(t, validate(`davit.dev/v1alpha1`, `davit.dev/v1`), "apiVersion", doc.File)
	}
}
