package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

// page walks the Go types beside the CRDs: the first know the order and what is
// shared, the second the defaults and rules that the API server really applies.
type page struct {
	strings.Builder
	structs map[string]*ast.StructType
	// nested holds the types that a table has linked to, each with a schema of it.
	nested map[string]schema
}

func writeFields() error {
	crds, err := manifest.CRDs()
	if err != nil {
		return err
	}
	p := &page{nested: map[string]schema{}}
	if p.structs, err = readStructs("sync/api/v1alpha1/*.go"); err != nil {
		return err
	}
	fmt.Fprintf(p, "<!-- %s -->\n# Field reference\n\n", generated)
	p.WriteString("`kubectl explain buckets.davit.dev.spec` gives the same text, and also describes the types of Kubernetes' own.\n\n")
	p.WriteString("| kind | scope | plural | short name |\n|---|---|---|---|\n")
	for _, crd := range crds {
		names := crd.Spec.Names
		fmt.Fprintf(p, "| %s | %s | `%s` | `%s` |\n", link(names.Kind), crd.Spec.Scope, crd.Name, strings.Join(names.ShortNames, "`, `"))
	}
	written := map[string]bool{}
	for _, crd := range crds {
		root := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		fmt.Fprintf(p, "\n## %s\n\n%s\n", crd.Spec.Names.Kind, oneLine(root.Description))
		p.table(crd.Spec.Names.Kind, root)
		for _, name := range []string{crd.Spec.Names.Kind + "Spec", crd.Spec.Names.Kind + "Status"} {
			if s, ok := p.nested[name]; ok {
				p.section(name, s)
				written[name] = true
			}
		}
	}

	// A table can link to further types, so those are gathered before any is placed.
	sections := map[string]string{}
	for more := true; more; {
		more = false
		for _, name := range slices.Sorted(maps.Keys(p.nested)) {
			if !written[name] {
				part := &page{structs: p.structs, nested: p.nested}
				part.section(name, p.nested[name])
				sections[name], written[name], more = part.String(), true, true
			}
		}
	}
	p.WriteString("\n## Nested types\n")
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		p.WriteString(sections[name])
	}
	return writeFile("docs/reference.md", []byte(p.String()))
}

func readStructs(pattern string) (map[string]*ast.StructType, error) {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, err
	}
	structs := map[string]*ast.StructType{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				if fields, ok := spec.Type.(*ast.StructType); ok {
					structs[spec.Name.Name] = fields
				}
			}
		}
	}
	return structs, nil
}

func (p *page) section(name string, s schema) {
	fmt.Fprintf(p, "\n### %s\n", name)
	p.table(name, s)
}

func (p *page) table(name string, s schema) {
	p.WriteString("\n| field | type | default | meaning |\n|---|---|---|---|\n")
	p.rows(name, s)
	if len(s.XValidations) > 0 {
		p.WriteString("\nRefused at apply, with these words:\n\n")
	}
	for _, rule := range s.XValidations {
		if rule.Message != "" {
			fmt.Fprintf(p, "- %s\n", oneLine(rule.Message))
		}
	}
}

func (p *page) rows(name string, s schema) {
	for _, field := range p.structs[name].Fields.List {
		if field.Tag == nil {
			continue
		}
		key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		if embedded, ok := field.Type.(*ast.Ident); ok && key == "" {
			p.rows(embedded.Name, s)
		}
		property, ok := s.Properties[key]
		if !ok || key == "metadata" {
			continue
		}
		fallback := ""
		if property.Default != nil {
			fallback = "`" + strings.Trim(string(property.Default.Raw), `"`) + "`"
		} else if slices.Contains(s.Required, key) {
			fallback = "required"
		}
		fmt.Fprintf(p, "| `%s` | %s | %s | %s |\n", key, p.typeOf(field.Type, property), fallback, oneLine(property.Description+limits(property)))
	}
}

func (p *page) typeOf(goType ast.Expr, s schema) string {
	switch t := goType.(type) {
	case *ast.StarExpr:
		return p.typeOf(t.X, s)
	case *ast.ArrayType:
		if s.Items != nil {
			return "list of " + p.typeOf(t.Elt, *s.Items.Schema)
		}
	case *ast.MapType:
		return "map of " + p.typeOf(t.Value, *s.AdditionalProperties.Schema)
	case *ast.SelectorExpr:
		if len(s.Properties) > 0 {
			return "Kubernetes " + t.Sel.Name
		}
	case *ast.Ident:
		if p.structs[t.Name] != nil && len(s.Properties) > 0 {
			if _, known := p.nested[t.Name]; !known {
				p.nested[t.Name] = s
			}
			return link(t.Name)
		}
	}
	var choices []string
	for _, choice := range s.Enum {
		choices = append(choices, "`"+strings.Trim(string(choice.Raw), `"`)+"`")
	}
	switch {
	case len(choices) > 0:
		return strings.Join(choices, ", ")
	case s.Format == "date-time":
		return "time"
	case s.XIntOrString:
		return "integer or string"
	}
	return s.Type
}

func limits(s schema) (text string) {
	switch {
	case s.Minimum != nil && s.Maximum != nil:
		text += fmt.Sprintf(" From %.0f to %.0f.", *s.Minimum, *s.Maximum)
	case s.Minimum != nil:
		text += fmt.Sprintf(" At least %.0f.", *s.Minimum)
	}
	for _, most := range []*int64{s.MaxItems, s.MaxProperties} {
		if most != nil {
			text += fmt.Sprintf(" At most %d entries.", *most)
		}
	}
	return text
}

func link(name string) string { return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name)) }

// oneLine fits a description into a table's cell, where <name> would be taken for a tag.
func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(strings.Join(strings.Fields(text), " "))
}
