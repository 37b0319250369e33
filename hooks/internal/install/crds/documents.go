package crds

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

const (
	// maxText bounds all sources together, after decompression.
	maxText = 32 << 20
	// maxDocument is above what the API server takes for one object.
	maxDocument = 4 << 20
)

var (
	secretKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b`)
	lineNumber = regexp.MustCompile(` line \d+`)
)

// Document is one object of a source. It is held as JSON, which takes a fraction of the memory of a decoded object.
type Document struct {
	metav1.TypeMeta
	Name string
	JSON []byte
	// Where names the source and the place in it.
	Where string
}

// reader reads several files within one budget.
type reader struct {
	text    int
	aliases manifest.Budget
}

// read returns a file's objects, with the items of a List in its place.
func (r *reader) read(content []byte, where string) ([]Document, error) {
	texts, err := r.split(content, where)
	if err != nil {
		return nil, err
	}
	found := make([][]Document, len(texts))
	err = inParallel(len(texts), func(i int) error {
		at := fmt.Sprintf("%s, document %d", where, i+1)
		text, err := toJSON(texts[i])
		if err != nil {
			return fmt.Errorf("%s: %w", at, withoutSecrets(err, texts[i]))
		}
		found[i], err = objectsOf(text, at, true)
		return err
	})
	var documents []Document
	for _, objects := range found {
		documents = append(documents, objects...)
	}
	return documents, err
}

// split returns a file's documents, unless one is too large as it is or with its aliases written out.
func (r *reader) split(content []byte, where string) ([][]byte, error) {
	text, err := r.unpack(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	var texts [][]byte
	for next := splitter(text); ; {
		document, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return texts, nil
		case err != nil:
		case len(document) > maxDocument:
			err = fmt.Errorf("it is larger than %d MiB", maxDocument>>20)
		case !json.Valid(document):
			err = withoutSecrets(r.aliases.Check(document), document)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, document %d: %w", where, len(texts)+1, err)
		}
		texts = append(texts, document)
	}
}

// toJSON gives the same bytes for the same value, however it was written.
func toJSON(document []byte) ([]byte, error) {
	if !json.Valid(document) {
		return yaml.YAMLToJSON(document)
	}
	var value any
	if err := utiljson.Unmarshal(document, &value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// withoutSecrets drops the parser's words about a Secret, since they can quote it.
func withoutSecrets(err error, document []byte) error {
	if err == nil || !secretKind.Match(document) {
		return err
	}
	return errors.New(strings.TrimSuffix("the Secret is not valid YAML, at"+lineNumber.FindString(err.Error()), ", at"))
}

// unpack returns content as UTF-8, whether or not it is gzipped or has a byte order mark.
func (r *reader) unpack(content []byte) ([]byte, error) {
	var source io.Reader = bytes.NewReader(content)
	if bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		var err error
		if source, err = gzip.NewReader(source); err != nil {
			return nil, fmt.Errorf("unpacking: %w", err)
		}
	}
	source = transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(source, int64(maxText-r.text)+1))
	if err != nil {
		return nil, fmt.Errorf("unpacking: %w", err)
	}
	r.text += len(text)
	if r.text > maxText {
		return nil, fmt.Errorf("the sources unpack to more than %d MiB", maxText>>20)
	}
	return text, nil
}

// splitter returns a function that yields text's documents, and then io.EOF.
func splitter(text []byte) func() ([]byte, error) {
	// The YAML parser would read the first of several JSON objects and drop the rest in silence.
	var first json.RawMessage
	if !utilyaml.IsJSONBuffer(text) || json.NewDecoder(bytes.NewReader(text)).Decode(&first) != nil ||
		bytes.Contains(text, []byte("\n---")) {
		return utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))).Read
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	return func() ([]byte, error) {
		var document json.RawMessage
		err := decoder.Decode(&document)
		return document, err
	}
}

func objectsOf(text []byte, where string, mayBeList bool) ([]Document, error) {
	if string(text) == "null" {
		return nil, nil
	}
	var head struct {
		metav1.TypeMeta
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(text, &head); err != nil || head.Kind == "" {
		return nil, fmt.Errorf("%s is not a Kubernetes object: it needs a kind, and a name that is text", where)
	}
	isList := strings.HasSuffix(head.Kind, "List") && head.Metadata.Name == ""
	if !mayBeList || !isList {
		return []Document{{TypeMeta: head.TypeMeta, Name: head.Metadata.Name, JSON: text, Where: where}}, nil
	}
	var documents []Document
	for i, item := range head.Items {
		objects, err := objectsOf(item, fmt.Sprintf("%s, item %d", where, i+1), false)
		if err != nil {
			return nil, err
		}
		documents = append(documents, objects...)
	}
	return documents, nil
}
