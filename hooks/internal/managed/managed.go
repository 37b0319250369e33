// Package managed reads and rewrites an object's managedFields, the API server's
// record of who has set which field. It does no I/O.
package managed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/davit-dev/davit/sync/kinds/operator"
)

// BeforeAdoption is the manager of the fields that an adoption leaves as they are.
const BeforeAdoption = "before-adoption"

// installers write whole manifests. Commands such as `kubectl patch` have other names.
var installers = []string{
	"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-last-applied", "before-first-apply",
	"helm", "argocd-controller", "kustomize-controller", "helm-controller",
}

// Fields returns the fields of the entries that match. An entry that cannot be read has none.
func Fields(object metav1.Object, match func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	all := &fieldpath.Set{}
	for _, entry := range object.GetManagedFields() {
		if match(entry) {
			all = all.Union(fieldsOf(entry))
		}
	}
	return all
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return &fieldpath.Set{}
	}
	return fields
}

// Has tells whether a manager has written the object with an operation.
func Has(object metav1.Object, manager string, operation metav1.ManagedFieldsOperationType) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == operation && entry.Subresource == ""
	})
}

// By returns the fields that one manager has set.
func By(object metav1.Object, manager string) *fieldpath.Set {
	return Fields(object, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}

// IsInstaller tells a manager that is known to write whole manifests.
func IsInstaller(manager string) bool {
	return slices.Contains(installers, manager) || strings.HasPrefix(manager, operator.FieldManagerPrefix)
}

// LikelyInstaller returns the manager that owns most of some fields, which are those that a manifest has in common
// with the live object. It is "" if no manager owns any. A tool that has only edited the object does not count.
func LikelyInstaller(object metav1.Object, common *fieldpath.Set) (manager string) {
	most := 0
	for _, entry := range object.GetManagedFields() {
		edits := strings.HasPrefix(entry.Manager, "kubectl-") || entry.Manager == "kube-controller-manager" || entry.Manager == BeforeAdoption
		known := IsInstaller(entry.Manager)
		count := By(object, entry.Manager).Intersection(common).Size()
		if entry.Subresource == "" && (known || !edits) && (count > most || known && count == most) {
			manager, most = entry.Manager, count
		}
	}
	return manager
}

// TakeOver gives a manager the fields of whatever installed the object: the known installers, and some others.
// Without it, a field that a later release leaves out would stay for ever.
func TakeOver(object metav1.Object, successor metav1.ManagedFieldsEntry, others ...string) error {
	installed := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "" && (IsInstaller(entry.Manager) || entry.Manager == successor.Manager || slices.Contains(others, entry.Manager))
	}
	fields := Fields(object, installed)
	object.SetManagedFields(slices.DeleteFunc(slices.Clone(object.GetManagedFields()), installed))
	return add(object, successor, fields)
}

// Assign makes a manager the only owner of some fields, and the owner of no others.
func Assign(object metav1.Object, owner metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	entries := object.GetManagedFields()
	object.SetManagedFields(nil)
	var errs []error
	for _, entry := range entries {
		if entry.Manager != owner.Manager || entry.Subresource != "" {
			errs = append(errs, add(object, entry, fieldsOf(entry).Difference(fields)))
		}
	}
	return errors.Join(append(errs, add(object, owner, fields))...)
}

func add(object metav1.Object, entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	if fields.Empty() {
		return nil
	}
	text, err := fields.ToJSON()
	if err != nil {
		return fmt.Errorf("encoding the managed fields: %w", err)
	}
	entry.FieldsType, entry.FieldsV1, entry.Time = "FieldsV1", metav1.NewFieldsV1(string(text)), cmp.Or(entry.Time, new(metav1.Now()))
	object.SetManagedFields(append(object.GetManagedFields(), entry))
	return nil
}
