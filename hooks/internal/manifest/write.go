package manifest

import (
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
		if _, err := fmt.Fprintf(w, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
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
