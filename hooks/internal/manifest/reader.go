package manifest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Reader is the one reader of YAML and JSON, for commands and for workers. Its limits hold for all that it reads together.
type Reader struct {
	// MaxText bounds the bytes of all files after unpacking, and MaxDocument those of one document.
	MaxText, MaxDocument int

	text, documents int
	aliases         Budget
}

// Each visits the objects of a file one by one, with the items of a List in its place.
func (r *Reader) Each(name string, file io.Reader, visit func(Document) error) error {
	return r.values(name, file, func(value Document) error {
		objects, err := r.objects(value)
		for i := 0; err == nil && i < len(objects); i++ {
			err = visit(objects[i])
		}
		return err
	})
}

// values visits the documents of a file that are not empty.
func (r *Reader) values(name string, file io.Reader, visit func(Document) error) error {
	text, err := r.readText(file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	index := 0
	for firstLine, source := range sections(text) {
		docs, err := r.decode(source, firstLine)
		if err != nil {
			return fmt.Errorf("%s: document %d: %w", name, index+1, err)
		}
		for _, doc := range docs {
			index++
			doc.File, doc.Index = name, index
			if err := visit(doc); err != nil {
				return err
			}
		}
	}
	return nil
}

// maxListDepth bounds Lists within Lists, each level of which is decoded again.
const maxListDepth = 8

// objects identifies a document, and unpacks it if it is a List.
func (r *Reader) objects(doc Document) ([]Document, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(doc.JSON, &fields) != nil {
		return nil, doc.Errorf("", "not a Kubernetes object: it must be a mapping with apiVersion and kind")
	}
	for _, head := range []struct {
		name  string
		value *string
	}{{"apiVersion", &doc.APIVersion}, {"kind", &doc.Kind}} {
		// The last one would win, and the object before it vanish.
		if len(doc.conflicts) > 0 && slices.Contains(doc.duplicates, doc.item+head.name) {
			return nil, doc.Errorf(head.name, "duplicate field; keep one, or put a line with --- between two objects")
		}
		if json.Unmarshal(fields[head.name], head.value) == nil && *head.value != "" {
			continue
		}
		if found, ok := Nearest(head.name, slices.Collect(maps.Keys(fields))); ok && found != head.name {
			return nil, doc.Errorf(found, "unknown field; did you mean %q?", head.name)
		}
		return nil, doc.Errorf(head.name, "every object needs this field, as a string")
	}

	var meta struct{ Name, Namespace string }
	// Faulty metadata is for Admit to report, and only in davit's kinds.
	_ = json.Unmarshal(fields["metadata"], &meta)
	// A custom resource such as an AllowList can have items too, but it also has a name.
	listKind := doc.Kind == "List" || meta.Name == "" && (Misspells(doc.Kind, "List") || strings.HasSuffix(doc.Kind, "List"))
	if fields["items"] == nil || !listKind {
		doc.Name, doc.Namespace = meta.Name, meta.Namespace
		return []Document{doc}, nil
	}

	var items []json.RawMessage
	switch {
	case json.Unmarshal(fields["items"], &items) != nil:
		return nil, doc.Errorf("items", "must be a list of objects")
	case slices.Contains(doc.duplicates, doc.item+"items"):
		return nil, doc.Errorf("items", "duplicate field; keep one")
	case strings.Count(doc.item, ".") >= maxListDepth:
		return nil, doc.Errorf("items", "Lists are nested more than %d deep", maxListDepth)
	}
	if err := r.count(len(items)); err != nil {
		return nil, doc.Errorf("items", "%w", err)
	}
	var docs []Document
	for i, data := range items {
		found, err := r.objects(Document{
			File: doc.File, Index: doc.Index, JSON: data,
			item: fmt.Sprintf("%sitems[%d].", doc.item, i), lines: doc.lines, duplicates: doc.duplicates, conflicts: doc.conflicts,
		})
		if err != nil {
			return nil, err
		}
		docs = append(docs, found...)
	}
	return docs, nil
}
