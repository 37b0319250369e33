package crds

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

const (
	// maxText bounds all sources together, after decompression.
	maxText = 32 << 20
	// maxDocument is above what the API server takes for one object.
	maxDocument = 4 << 20
)

// Document is one object of a source. It is held as JSON, which takes a fraction of the memory of a decoded object.
type Document struct {
	metav1.TypeMeta
	Name, Namespace string
	// JSON has the same bytes for the same value, however the source spells it.
	JSON []byte
	// Where names the source and the place in it.
	Where string
	// Templated is set for an object that a template of a chart has rendered, and that is no hook.
	Templated bool
}

// newReader returns the reader for all sources of one run.
func newReader() *manifest.Reader {
	return &manifest.Reader{MaxText: maxText, MaxDocument: maxDocument}
}

// read returns a file's objects. It refuses a file of which a value would be lost, since what a release lacks is pruned.
func read(reader *manifest.Reader, content []byte, where string) (documents []Document, err error) {
	err = reader.Each(where, bytes.NewReader(content), func(object manifest.Document) (err error) {
		if err := object.Conflicts(); err != nil {
			return err
		}
		document := Document{Name: object.Name, Namespace: object.Namespace, JSON: object.JSON, Where: object.Locate("")}
		document.APIVersion, document.Kind = object.APIVersion, object.Kind
		if object.YAML == nil {
			document.JSON, err = canonical(object.JSON)
		}
		documents = append(documents, document)
		return err
	})
	return documents, err
}

func canonical(text []byte) ([]byte, error) {
	var value any
	if err := utiljson.Unmarshal(text, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
