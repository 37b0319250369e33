package restore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// placement says which namespace each of a backup's namespaces is restored into.
type placement struct {
	// origin is the namespace of the Argo CD that was backed up, and home that of the restore.
	origin, home string
	mapping      map[string]string
}

func newPlacement(input backup.RestoreInput, origin string) placement {
	p := placement{origin: cmp.Or(origin, input.Namespace), home: input.Namespace, mapping: map[string]string{}}
	if input.Drill {
		p.mapping[backup.OtherNamespaces] = ""
	}
	if input.Selection != nil {
		maps.Copy(p.mapping, input.Selection.NamespaceMapping)
	}
	return p
}

// target is empty for a namespace that is skipped.
func (p placement) target(from string) string {
	if from == p.origin {
		return p.home
	}
	if to, named := p.mapped(from); named && to != backup.OtherNamespaces {
		return to
	}
	return from
}

func (p placement) mapped(from string) (to string, named bool) {
	if to, named = p.mapping[from]; !named {
		to, named = p.mapping[backup.OtherNamespaces]
	}
	return to, named
}

// check refuses a misspelt key, since the namespace that was meant would be written to.
func (p placement) check(others []string) error {
	for _, from := range slices.Sorted(maps.Keys(p.mapping)) {
		switch {
		case from == p.origin && p.mapping[from] != p.home:
			return backup.NothingMatched.Errorf("spec.namespaceMapping: %s was Argo CD's own namespace, which is always restored into the namespace of the ArgoCDRestore", from)
		case from != p.origin && from != backup.OtherNamespaces && !slices.Contains(others, from):
			return backup.NothingMatched.Errorf("spec.namespaceMapping: the backup has no namespace %s; its other namespaces are: %s",
				from, cmp.Or(argocd.Enumerate(others), "none"))
		}
	}
	return nil
}

// served rewrites a list of namespaces and patterns that Argo CD serves, so that it
// accepts the Applications in their new place and lets go of those in the old one.
func (p placement) served(entries, others []string) []string {
	if len(p.mapping) == 0 {
		return entries
	}
	var served []string
	add := func(namespace string) {
		if namespace != "" && !slices.Contains(served, namespace) {
			served = append(served, namespace)
		}
	}
	for _, entry := range entries {
		add(p.target(entry))
		for _, from := range others {
			if to := p.target(from); to != from && argocd.NamespaceMatches(entry, from) {
				add(to)
			}
		}
	}
	return served
}
