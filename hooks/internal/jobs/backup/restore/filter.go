package restore

import (
	"fmt"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// filter is spec.include and spec.exclude. It is given objects under the namespace that they were saved from.
type filter struct{ include, exclude tally }

func newFilter(selection *backup.Selection) (f filter, err error) {
	if selection == nil {
		return f, nil
	}
	f.include = tally{field: "spec.include", seen: map[hit][]string{}}
	f.exclude = tally{field: "spec.exclude", seen: map[hit][]string{}}
	if f.include.filters, err = argocd.ParseFilters(f.include.field, selection.Include); err == nil {
		f.exclude.filters, err = argocd.ParseFilters(f.exclude.field, selection.Exclude)
	}
	return f, err
}

func (f filter) all() bool { return len(f.include.filters) == 0 }

// names tells whether an object is asked for by its name.
func (f filter) names(ref argocd.Ref) bool {
	return slices.ContainsFunc(f.include.filters, func(include argocd.Filter) bool {
		return include.Kind == ref.Kind && slices.Contains(include.Names, ref.Name)
	})
}

func (f filter) includes(ref argocd.Ref, labels map[string]string) bool {
	return f.all() || f.include.filters.Match(ref, labels)
}

// reaches tells whether the filter can pick anything in a namespace other than Argo CD's.
func (f filter) reaches(namespace string) bool {
	return f.all() || slices.ContainsFunc(f.include.filters, func(include argocd.Filter) bool {
		return include.Kind.AnyNamespace && (len(include.Namespaces) == 0 || slices.Contains(include.Namespaces, namespace))
	})
}

// tally remembers what a list of filters has matched, to find the ones with a mistake.
type tally struct {
	field   string
	filters argocd.Filters
	// seen has the namespaces of the matches.
	seen map[hit][]string
}

// hit is one name of a filter, or a filter that has no names.
type hit struct {
	filter int
	name   string
}

// count tells whether any filter matches.
func (t tally) count(ref argocd.Ref, labels map[string]string) (matched bool) {
	for i, filter := range t.filters {
		if !filter.Matches(ref, labels) {
			continue
		}
		matched = true
		key := hit{filter: i}
		if len(filter.Names) > 0 {
			key.name = ref.Name
		}
		if !slices.Contains(t.seen[key], ref.Namespace) {
			t.seen[key] = append(t.seen[key], ref.Namespace)
		}
	}
	return matched
}

func (t tally) requireMatches(where string) error {
	var misses []string
	for i, filter := range t.filters {
		if len(filter.Names) == 0 && t.seen[hit{filter: i}] == nil {
			misses = append(misses, fmt.Sprintf("%s[%d] matches no %s", t.field, i, filter.Kind.Name))
		}
		for _, name := range filter.Names {
			if t.seen[hit{i, name}] == nil {
				misses = append(misses, fmt.Sprintf("%s[%d] matches no %s %s", t.field, i, filter.Kind.Name, name))
			}
		}
	}
	if len(misses) > 0 {
		return backup.NothingMatched.Errorf("%s %s", argocd.Enumerate(misses), where)
	}
	return nil
}

// requireDistinct keeps a name from reaching the object that another team has given the same name.
func (t tally) requireDistinct() error {
	for i, filter := range t.filters {
		for _, name := range filter.Names {
			if namespaces := t.seen[hit{i, name}]; len(namespaces) > 1 && len(filter.Namespaces) == 0 {
				return backup.ObjectAmbiguous.Errorf("%s[%d]: there is an %s %s in each of %s; list those that you mean in namespaces",
					t.field, i, filter.Kind.Name, name, argocd.Enumerate(namespaces))
			}
		}
	}
	return nil
}
