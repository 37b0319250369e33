package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	yamlv3 "go.yaml.in/yaml/v3"
)

// A small file can stand for a huge value, through aliases or through the indentation of deep nesting.
const (
	// maxDepth is several times that of the deepest CRDs.
	maxDepth = 200
	// maxExpansion is what aliases may add to a file, beyond the file's own size.
	maxExpansion = 1 << 20
	// maxDocuments bounds the documents and the items of Lists. Each takes memory, however short it is.
	maxDocuments = 50_000
	// valueSize is counted for each value beside its text, since it takes memory however short it is.
	valueSize = 32
)

// limitError is a document that is well-formed, and too costly to read.
type limitError struct{ error }

var (
	errTooDeep     = limitError{fmt.Errorf("it is nested more than %d levels deep", maxDepth)}
	errTooExpanded = limitError{fmt.Errorf("its aliases expand to too much text (over %d MiB more than the file has); write the values out", maxExpansion>>20)}
)

// admit counts a document, before it is parsed.
func (r *Reader) admit(document []byte) error {
	if len(document) > r.MaxDocument {
		return limitError{fmt.Errorf("it is larger than %d MiB", r.MaxDocument>>20)}
	}
	return r.count(1)
}

func (r *Reader) count(documents int) error {
	r.documents += documents
	if r.documents > maxDocuments {
		return limitError{fmt.Errorf("the input has more than %d documents", maxDocuments)}
	}
	return nil
}

// Budget bounds what the aliases of one file expand to. The zero value is ready for use.
type Budget struct{ used int }

// Check refuses a YAML document whose aliases exceed the budget, before a parser writes them out.
func (b *Budget) Check(document []byte) error {
	var root yamlv3.Node
	if !bytes.ContainsRune(document, '&') || !bytes.ContainsRune(document, '*') {
		return nil
	}
	if err := yamlv3.Unmarshal(document, &root); err != nil {
		return err
	}
	return b.spend(&root, len(document))
}

func (b *Budget) spend(root *yamlv3.Node, size int) error {
	b.used -= size
	return b.visit(root, 0, false)
}

// visit follows aliases as a parser would, and stops at the first limit.
func (b *Budget) visit(node *yamlv3.Node, depth int, aliased bool) error {
	if aliased {
		b.used += valueSize + len(node.Value)
	}
	switch {
	case depth > maxDepth:
		return errTooDeep
	case b.used > maxExpansion:
		return errTooExpanded
	case node.Alias != nil:
		return b.visit(node.Alias, depth+1, true)
	}
	for _, inner := range node.Content {
		if err := b.visit(inner, depth+1, aliased); err != nil {
			return err
		}
	}
	return nil
}

// checkDepth is for decoded JSON, which has no aliases.
func checkDepth(value any, depth int) (err error) {
	if depth > maxDepth {
		return errTooDeep
	}
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			err = cmp.Or(err, checkDepth(inner, depth+1))
		}
	case []any:
		for _, inner := range value {
			err = cmp.Or(err, checkDepth(inner, depth+1))
		}
	}
	return err
}

func pastLimit(err error) bool {
	_, ok := errors.AsType[limitError](err)
	return ok
}
