package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
func ReadValues(name string, source io.Reader) (docs []Document, err error) {
	reader := Reader{MaxText: maxFileSize, MaxDocument: maxFileSize}
	err = reader.values(name, source, func(doc Document) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, err
}

func parse(name string, source io.Reader, inDirectory bool) (docs []Document, err error) {
	reader := Reader{MaxText: maxFileSize, MaxDocument: maxFileSize}
	err = reader.values(name, source, func(value Document) error {
		if inDirectory && !looksLikeObject(value.JSON) {
			return nil
		}
		found, err := reader.objects(value)
		docs = append(docs, found...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return docs, nil
}

// looksLikeObject tells a manifest, even a faulty one, from the values files,
// kustomizations and patch lists that share its directory.
func looksLikeObject(data []byte) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(data, &fields) == nil && (fields["kind"] != nil || fields["metadata"] != nil || fields["spec"] != nil)
}
