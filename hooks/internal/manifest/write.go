package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"
)

// WriteYAML writes the documents as one stream, each in its own words where it has them.
func WriteYAML(w io.Writer, docs []Document) error {
	for _, doc := range docs {
		text := doc.YAML
		if text == nil {
			var err error
			if text, err = yaml.JSONToYAML(doc.JSON); err != nil {
				return err
			}
		}
		// Without a final newline, adding one would change a block scalar at the end.
		if !bytes.HasSuffix(text, []byte("\n")) {
			text = append(bytes.Clone(text), '\n')
			if before, _ := yaml.YAMLToJSON(doc.YAML); !sameValue(text, before) {
				text, _ = yaml.JSONToYAML(doc.JSON)
			}
		}
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

func sameValue(text, value []byte) bool {
	parsed, err := yaml.YAMLToJSON(text)
	return err == nil && bytes.Equal(parsed, value)
}

// WriteList writes the documents as one v1 List in JSON.
func WriteList(w io.Writer, docs []Document) error {
	items := make([]json.RawMessage, len(docs))
	for i, doc := range docs {
		items[i] = doc.JSON
	}
	return WriteJSON(w, struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}{"v1", "List", items})
}

// WriteJSON writes a value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
