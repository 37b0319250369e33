package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// marker matches the lines that start and end a YAML document.
var marker = regexp.MustCompile(`^(---|\.\.\.)(\s|#|$)`)

// sections yields the text between the markers of a YAML stream, each with the number of its first line.
func sections(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var source []byte
		first, number := 1, 0
		for line := range bytes.Lines(text) {
			number++
			switch {
			case marker.Match(line):
				if !yield(first, source) {
					return
				}
				source, first = nil, number+1
				if rest := bytes.TrimLeft(line[3:], " \t\n"); len(rest) > 0 {
					source, first = append(source, rest...), number
				}
			case bytes.HasPrefix(line, []byte("%YAML ")):
				source = append(source, '\n')
			default:
				source = append(source, line...)
			}
		}
		yield(first, source)
	}
}

// decode reads one section, which begins on line first. It holds one YAML document, or any number of JSON objects.
func (r *Reader) decode(source []byte, first int) ([]Document, error) {
	if len(bytes.TrimSpace(source)) == 0 {
		return nil, nil
	}
	var jsonErr error
	if bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) {
		var docs []Document
		if docs, jsonErr = r.decodeJSON(source, first); jsonErr == nil || pastLimit(jsonErr) {
			return docs, jsonErr
		}
	}
	if err := r.admit(source); err != nil {
		return nil, err
	}
	docs, err := decodeYAML(source, first, &r.aliases)
	switch {
	case err == nil || pastLimit(err):
		return docs, err
	case jsonErr != nil && bytes.HasPrefix(bytes.TrimLeft(source, "{ \t\n"), []byte(`"`)):
		return nil, jsonErr
	default:
		return nil, explainYAML(source, first)
	}
}

func (r *Reader) decodeJSON(source []byte, first int) ([]Document, error) {
	var docs []Document
	for decoder := json.NewDecoder(bytes.NewReader(source)); ; {
		var data json.RawMessage
		err := decoder.Decode(&data)
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			end := len(source)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				end = min(end, int(syntax.Offset))
			}
			return nil, fmt.Errorf("line %d: invalid JSON: %w", first+bytes.Count(source[:end], []byte("\n")), err)
		}
		if err := r.admit(data); err != nil {
			return nil, err
		}
		var value any
		strict, err := kjson.UnmarshalStrict(data, &value, kjson.DisallowDuplicateFields)
		if err != nil {
			return nil, fmt.Errorf("invalid JSON: %w", err)
		}
		if err := checkDepth(value, 0); err != nil {
			return nil, err
		}
		doc := Document{JSON: data}
		for _, err := range strict {
			if field, ok := errors.AsType[kjson.FieldError](err); ok {
				doc.duplicates = append(doc.duplicates, field.FieldPath())
			}
		}
		doc.conflicts = doc.duplicates // the decoder does not tell whether their values differ
		docs = append(docs, doc)
	}
}

// decodeYAML takes the values from kubectl's own parser, for which `no` is false,
// and the lines and duplicates from one that keeps them.
func decodeYAML(source []byte, first int, budget *Budget) ([]Document, error) {
	var root yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(source))
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		// kubectl's parser names the line better. With no field to fill, it expands no alias.
		return nil, cmp.Or(yamlv2.Unmarshal(source, &struct{}{}), err)
	}
	if err := budget.spend(&root, len(source)); err != nil {
		return nil, err
	}
	data, err := yaml.YAMLToJSON(source)
	if err != nil {
		return nil, err
	}
	// kubectl's parser drops whatever follows the first value.
	if err := decoder.Decode(new(yamlv3.Node)); err == nil {
		return nil, errors.New("two documents need a line with --- between them")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(data) == "null" || len(root.Content) == 0 {
		return nil, nil
	}
	doc := Document{JSON: data, YAML: source, lines: map[string]int{"": first - 1 + root.Content[0].Line}}
	doc.index(root.Content[0], "", first-1)
	return []Document{doc}, nil
}

// slips are common causes of a syntax error that the parser's words do not reveal.
var slips = []struct {
	sign *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "YAML is indented with spaces, not tabs"},
	{regexp.MustCompile("(?m)^```"), "remove Markdown's ``` lines"},
	{regexp.MustCompile(`(?m)^\s*//`), "a comment starts with #, not //"},
	{regexp.MustCompile("\u00a0"), "the text has no-break spaces; replace them with plain ones"},
	{regexp.MustCompile(`\{\{`), "if this is a template, render it first"},
}

var (
	secretKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b`)
	lineNumber = regexp.MustCompile(`line \d+`)
)

// explainYAML parses a faulty document again at its place in the file, so that
// the parser's line numbers are the file's.
func explainYAML(source []byte, first int) error {
	_, err := decodeYAML(append(bytes.Repeat([]byte("\n"), first-1), source...), 1, &Budget{})
	message := strings.TrimPrefix(fmt.Sprint(err), "yaml: ")
	if secretKind.Match(source) {
		// The parser's words can quote a value.
		message = strings.TrimPrefix(lineNumber.FindString(message)+": the Secret is not valid YAML", ": ")
	}
	for _, slip := range slips {
		if slip.sign.Match(source) {
			return fmt.Errorf("%s (%s)", message, slip.hint)
		}
	}
	return errors.New(message)
}

// maxPath bounds what deep nesting costs: each field's path is stored whole.
const maxPath = 1024

// index notes the line of every field under node, and those that repeat.
func (d *Document) index(node *yamlv3.Node, path string, offset int) {
	path = path[:min(len(path), maxPath)]
	if node.Kind == yamlv3.SequenceNode {
		for i, item := range node.Content {
			at := fmt.Sprintf("%s[%d]", path, i)
			d.lines[at] = offset + item.Line
			d.index(item, at, offset)
		}
		return
	}
	seen := map[string]*yamlv3.Node{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := cmp.Or(node.Content[i].Alias, node.Content[i])
		if key.Tag == "!!merge" {
			d.index(node.Content[i+1], path, offset)
			continue
		}
		at := strings.TrimPrefix(path+"."+key.Value, ".")
		name, value := keyName(key), node.Content[i+1]
		if earlier := seen[name]; earlier != nil {
			d.duplicates = append(d.duplicates, at)
			if !sameNode(earlier, value) {
				d.conflicts = append(d.conflicts, at)
			}
		}
		seen[name], d.lines[at] = value, offset+node.Content[i].Line
		d.index(value, at, offset)
	}
}

// truthWord matches the words that only kubectl's parser takes for true or false.
var truthWord = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off)$`)

// keyName is what a key becomes in JSON, where `on` and `y` are the same, and `1` and `01`.
func keyName(key *yamlv3.Node) string {
	var value any = key.Value
	if key.Style == 0 && (key.Tag != "!!str" || truthWord.MatchString(key.Value)) {
		_ = yamlv2.Unmarshal([]byte(key.Value), &value) // the whole document has been parsed before
	}
	return fmt.Sprint(value)
}

func sameNode(a, b *yamlv3.Node) bool {
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameNode)
}
