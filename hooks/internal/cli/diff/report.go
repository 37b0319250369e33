package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/fielddiff"
	"github.com/davit-dev/davit/sync/composite"
)

// Report lists the objects that differ, in the order of a backup.
type Report struct {
	Objects []Object `json:"objects"`
}

// Object is one object that differs. One of Argo CD's own namespace names none.
type Object struct {
	Kind      string            `json:"kind"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name"`
	Change    fielddiff.Change  `json:"change"`
	Fields    []fielddiff.Field `json:"fields,omitempty"`

	ref argocd.Ref
}

// Compare says what has happened between two states.
func Compare(before, after Objects) Report {
	report := Report{Objects: []Object{}}
	add := func(ref argocd.Ref, change fielddiff.Change, fields []fielddiff.Field) {
		report.Objects = append(report.Objects, Object{ref.Kind.Name, ref.Namespace, ref.Name, change, fields, ref})
	}
	for ref, old := range before {
		if after[ref] == nil {
			add(ref, fielddiff.Removed, nil)
		} else if fields := argocd.Diff(ref.Kind, old, after[ref]); len(fields) > 0 {
			add(ref, fielddiff.Changed, fields)
		}
	}
	for ref := range after {
		if before[ref] == nil {
			add(ref, fielddiff.Added, nil)
		}
	}
	slices.SortFunc(report.Objects, func(a, b Object) int {
		byKind := slices.Index(argocd.Kinds, a.ref.Kind) - slices.Index(argocd.Kinds, b.ref.Kind)
		return cmp.Or(byKind, cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return report
}

// Summary counts the objects.
func (r Report) Summary() string {
	counts := map[fielddiff.Change]int{}
	for _, object := range r.Objects {
		counts[object.Change]++
	}
	return fmt.Sprintf("%d added, %d removed, %d changed", counts[fielddiff.Added], counts[fielddiff.Removed], counts[fielddiff.Changed])
}

// Text is the report for a terminal. It is empty if nothing differs.
func (r Report) Text() string {
	var text strings.Builder
	for _, object := range r.Objects {
		fmt.Fprintf(&text, "%s %s\n", object.Change.Sign(), object.ref)
		for _, field := range object.Fields {
			fmt.Fprintf(&text, "    %s\n", field)
		}
	}
	return composite.Printable(text.String())
}
