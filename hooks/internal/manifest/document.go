// Package manifest reads Kubernetes manifests as people keep them, for commands and workers, and
// judges davit's kinds as the API server would. It touches files, never a cluster.
package manifest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// Document is one object from a file. Each item of a List is one Document.
type Document struct {
	File string
	// Index counts the file's documents that are not empty, from 1.
	Index int

	APIVersion string
	Kind       string
	Namespace  string
	Name       string

	JSON []byte
	// YAML is the source with its comments. It is nil for JSON and for an item of a List.
	YAML []byte

	// item is the path within the document, such as "items[2].".
	item  string
	lines map[string]int
	// duplicates are the fields that are given twice, and conflicts those of them whose values differ.
	duplicates, conflicts []string
}

// Group returns the API group.
func (d Document) Group() string {
	group, _, _ := strings.Cut(d.APIVersion, "/")
	return group
}

// IsDavit tells whether the document is meant for davit, be its version right or not.
func (d Document) IsDavit() bool {
	return strings.EqualFold(d.Group(), v1alpha1.Group)
}

// Errorf returns an error that says where the field at path is. The path may be empty.
func (d Document) Errorf(path, format string, args ...any) error {
	return fmt.Errorf("%s: %w", d.Locate(path), fmt.Errorf(format, args...))
}

// Locate names the file, the line, the document and the field at path, which may be empty.
func (d Document) Locate(path string) string {
	where := d.File
	if line := d.line(path); line > 0 {
		where += fmt.Sprintf(":%d", line)
	}
	where += fmt.Sprintf(": document %d", d.Index)
	if d.item != "" {
		where += ", " + strings.TrimSuffix(d.item, ".")
	}
	if d.Kind != "" {
		where += " (" + strings.TrimSpace(d.Kind+" "+d.Name) + ")"
	}
	if path != "" {
		where += ": " + path
	}
	// A name or a key may hold anything, and this goes to a terminal.
	return strings.ReplaceAll(composite.Printable(where), "\n", `\n`)
}

// line finds the field or, if it is absent, the nearest one around it.
func (d Document) line(path string) int {
	path = strings.TrimSuffix(d.item+path, ".")
	for d.lines[path] == 0 && path != "" {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return d.lines[path]
}

// Duplicates reports each field that is given twice. Read leaves this to the
// caller: kubectl accepts such fields, and charts of other kinds are full of them.
func (d Document) Duplicates() error { return d.report(d.duplicates) }

// Conflicts is Duplicates for the fields whose values differ. JSON holds only the last of those values.
func (d Document) Conflicts() error { return d.report(d.conflicts) }

func (d Document) report(paths []string) error {
	var errs []error
	for _, path := range paths {
		if path, ok := strings.CutPrefix(path, d.item); ok {
			errs = append(errs, d.Errorf(path, "duplicate field; keep one"))
		}
	}
	return errors.Join(errs...)
}
