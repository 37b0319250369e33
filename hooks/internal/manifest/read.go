package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFileSize is far above any manifest, and stops a stream that never ends.
const maxFileSize = 64 << 20

// Read returns the objects in a file, in the .yaml, .yml and .json files of a
// directory, or, for "-", in stdin.
func Read(path string, stdin io.Reader) ([]Document, error) {
	return read(path, stdin, false)
}

// ReadRecursive is Read that also enters subdirectories, except hidden ones.
func ReadRecursive(path string, stdin io.Reader) ([]Document, error) {
	return read(path, stdin, true)
}

func read(path string, stdin io.Reader, recursive bool) ([]Document, error) {
	if path == "-" {
		return parse("<stdin>", stdin, false)
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readFile(path, false)
	}

	var docs []Document
	var errs []error
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case entry.IsDir() && name != "." && (hidden || !recursive):
			return fs.SkipDir
		case entry.IsDir(), hidden, !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		found, err := readFile(filepath.Join(path, name), true)
		docs, errs = append(docs, found...), append(errs, err)
		return nil
	})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	return docs, nil
}

func readFile(path string, inDirectory bool) ([]Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parse(path, file, inDirectory)
}

// ReadValues is Read for a stream whose documents need not be Kubernetes objects.
func ReadValues(name string, source io.Reader) ([]Document, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than %d MiB; split it", name, maxFileSize>>20)
	}
	text, err := toUTF8(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	docs, err := split(text)
	if err != nil {
		return nil, fmt.Errorf("%s: document %d: %w", name, len(docs)+1, err)
	}
	for i := range docs {
		docs[i].File, docs[i].Index = name, i+1
	}
	return docs, nil
}

func parse(name string, source io.Reader, inDirectory bool) ([]Document, error) {
	values, err := ReadValues(name, source)
	if err != nil {
		return nil, err
	}
	var docs []Document
	for _, value := range values {
		if inDirectory && !looksLikeObject(value.JSON) {
			continue
		}
		found, err := objects(value)
		if err != nil {
			return nil, err
		}
		docs = append(docs, found...)
	}
	return docs, nil
}

// looksLikeObject tells a manifest, even a faulty one, from the values files,
// kustomizations and patch lists that share its directory.
func looksLikeObject(data []byte) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(data, &fields) == nil && (fields["kind"] != nil || fields["metadata"] != nil || fields["spec"] != nil)
}

// maxListDepth bounds Lists within Lists, each level of which is decoded again.
const maxListDepth = 8

// objects identifies a document, and unpacks it if it is a List.
func objects(doc Document) ([]Document, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(doc.JSON, &fields) != nil {
		return nil, doc.Errorf("", "not a Kubernetes object: it must be a mapping with apiVersion and kind")
	}
	for _, head := range []struct {
		name  string
		value *string
	}{{"apiVersion", &doc.APIVersion}, {"kind", &doc.Kind}} {
		// The last one would win, and the object before it vanish.
		if slices.Contains(doc.duplicates, doc.item+head.name) {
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

	if fields["items"] == nil || !strings.HasSuffix(doc.Kind, "List") && !Misspells(doc.Kind, "List") {
		var meta struct{ Name, Namespace string }
		// Faulty metadata is for Admit to report, and only in davit's kinds.
		_ = json.Unmarshal(fields["metadata"], &meta)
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
	var docs []Document
	for i, data := range items {
		found, err := objects(Document{
			File: doc.File, Index: doc.Index, JSON: data,
			item: fmt.Sprintf("%sitems[%d].", doc.item, i), lines: doc.lines, duplicates: doc.duplicates,
		})
		if err != nil {
			return nil, err
		}
		docs = append(docs, found...)
	}
	return docs, nil
}
