package backup

import (
	"cmp"
	"maps"
	"slices"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

func selectionOf(spec v1alpha1.ArgoCDRestoreSpec) *Selection {
	if len(spec.Include)+len(spec.Exclude)+len(spec.NamespaceMapping) == 0 {
		return nil
	}
	return &Selection{Include: spec.Include, Exclude: spec.Exclude, NamespaceMapping: spec.NamespaceMapping}
}

func validateSelection(spec v1alpha1.ArgoCDRestoreSpec) field.ErrorList {
	path := field.NewPath("spec")
	errs := append(validateFilters(path.Child("include"), spec.Include), validateFilters(path.Child("exclude"), spec.Exclude)...)
	path = path.Child("namespaceMapping")
	for _, from := range slices.Sorted(maps.Keys(spec.NamespaceMapping)) {
		if from != OtherNamespaces && len(validation.IsDNS1123Label(from)) > 0 {
			errs = append(errs, field.Invalid(path, from, `a key must be the name of a namespace, or "*" for all others`))
		}
		if to := spec.NamespaceMapping[from]; to != "" && to != OtherNamespaces && len(validation.IsDNS1123Label(to)) > 0 {
			errs = append(errs, field.Invalid(path.Key(from), to, `must be the name of a namespace, "" to skip it, or "*" to leave it where it was`))
		}
	}
	return errs
}

func validateFilters(path *field.Path, filters []v1alpha1.ObjectFilter) (errs field.ErrorList) {
	for i, filter := range filters {
		selector := path.Index(i).Child("selector")
		errs = append(errs, metavalidation.ValidateLabelSelector(filter.Selector, metavalidation.LabelSelectorValidationOptions{}, selector)...)
	}
	// Labels are checked in the order of a map, and the same spec must get the same message.
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errs
}
