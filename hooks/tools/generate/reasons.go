package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	reasonsPage = "docs/reasons.md"
	// reasonsMarker ends the part of that page which is written by hand.
	reasonsMarker = "<!-- `make generate` writes the rest of this page from the comments of the Reason constants. -->\n"
)

// reason is one row of the table.
type reason struct{ name, meaning, fix string }

func writeReasons() error {
	page, err := os.ReadFile(reasonsPage)
	if err != nil {
		return err
	}
	introduction, _, found := strings.Cut(string(page), reasonsMarker)
	if !found {
		return fmt.Errorf("%s must have this line where its table begins: %s", reasonsPage, reasonsMarker)
	}
	reasons, err := readReasons(".")
	if err != nil {
		return err
	}
	text := []byte(introduction + reasonsMarker + "\n| Reason | Meaning | Fix |\n|---|---|---|\n")
	for _, r := range reasons {
		text = fmt.Appendf(text, "| `%s` | %s | %s |\n", r.name, oneLine(r.meaning), oneLine(r.fix))
	}
	return writeFile(reasonsPage, text)
}

// readReasons returns the reasons of the repository in dir, in alphabetical order.
func readReasons(dir string) ([]reason, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "sync/api/v1alpha1/*.go"))
	if err != nil {
		return nil, err
	}
	var reasons []reason
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		reasons = append(reasons, reasonsIn(file)...)
	}
	for _, r := range reasons {
		if r.meaning == "" || r.fix == "" {
			return nil, fmt.Errorf(`the comment of reason %s must say what it means, and then have a line that begins with "Fix: "`, r.name)
		}
	}
	slices.SortFunc(reasons, func(a, b reason) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })
	return reasons, nil
}

func reasonsIn(file *ast.File) (reasons []reason) {
	// A constant that stands alone has its comment on the declaration.
	var alone *ast.CommentGroup
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.GenDecl:
			alone = nil
			if !node.Lparen.IsValid() {
				alone = node.Doc
			}
		case *ast.ValueSpec:
			if node.Type != nil && types.ExprString(node.Type) == "Reason" {
				meaning, fix, _ := strings.Cut(cmp.Or(node.Doc, alone).Text(), "\nFix: ")
				reasons = append(reasons, reason{strings.Trim(types.ExprString(node.Values[0]), `"`), meaning, fix})
			}
		}
	}
	return reasons
}
