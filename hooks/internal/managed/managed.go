// Package managed reads and rewrites an object's managedFields, the API server's
// record of who has set which field. It does no I/O.
package managed

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/davit-dev/davit/sync/kinds/operator"
)

// beforeAdoption has the fields that TakeOver excepts.
const beforeAdoption = "before-adoption"

// installers write whole manifests. Commands such as `kubectl patch` have other names.
var installers = []string{
	"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-last-applied", "before-first-apply",
	"helm", "argocd-controller", "kustomize-controller", "helm-controller",
}

// Fields returns the fields of the entries that match. An entry that cannot be read has none.
func Fields(object metav1.Object, match func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	all := &fieldpath.Set{}
	for _, entry := range object.GetManagedFields() {
		fields := &fieldpath.Set{}
		if match(entry) && entry.FieldsV1 != nil && fields.FromJSON(entry.FieldsV1.GetRawReader()) == nil {
			all = all.Union(fields)
		}
	}
	return all
}

// By returns the fields that one manager has set.
func By(object metav1.Object, manager string) *fieldpath.Set {
	return Fields(object, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}

// TakeOver gives a manager the fields of whatever installed the object, and tells whether there were any.
// Without it, a field that a later release leaves out would stay for ever. The excepted fields stay someone else's.
func TakeOver(object metav1.Object, successor metav1.ManagedFieldsEntry, excepted ...fieldpath.Path) (bool, error) {
	installed := func(entry metav1.ManagedFieldsEntry) bool {
		installer := slices.Contains(installers, entry.Manager) || strings.HasPrefix(entry.Manager, operator.FieldManagerPrefix)
		return installer && entry.Subresource == "" && entry.Manager != successor.Manager
	}
	if !slices.ContainsFunc(object.GetManagedFields(), installed) {
		return false, nil
	}
	merged := func(entry metav1.ManagedFieldsEntry) bool {
		return installed(entry) || entry.Manager == successor.Manager && entry.Operation == successor.Operation
	}
	entries := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), merged)
	add := func(entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
		text, err := fields.ToJSON()
		entry.FieldsType, entry.FieldsV1, entry.Time = "FieldsV1", metav1.NewFieldsV1(string(text)), new(metav1.Now())
		if !fields.Empty() {
			entries = append(entries, entry)
		}
		return err
	}
	left := fieldpath.NewSet(excepted...)
	keeper := metav1.ManagedFieldsEntry{Manager: beforeAdoption, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: successor.APIVersion}
	if err := errors.Join(add(successor, Fields(object, merged).Difference(left)), add(keeper, left)); err != nil {
		return false, fmt.Errorf("encoding the managed fields: %w", err)
	}
	object.SetManagedFields(entries)
	return true, nil
}
