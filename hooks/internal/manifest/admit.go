package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	kjson "sigs.k8s.io/json"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// Admit gives an object of one of davit's kinds its CRD's defaults and
// validation, and returns the JSON that the API server would store on creating
// it. A missing namespace is "default". A uid is kept but none is made up.
// The error has one line for each fault.
func Admit(doc Document) ([]byte, error) {
	return AdmitIn(doc, "")
}

// AdmitIn is Admit for a file that is applied with kubectl's --namespace.
func AdmitIn(doc Document, namespace string) ([]byte, error) {
	rules, err := rulesFor(doc)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(doc.JSON, &object); err != nil {
		return nil, doc.Errorf("", "%w", err)
	}

	faults := []error{doc.Duplicates()}
	faults = append(faults, unknownFields(doc, object, rules.structure)...)
	meta, _, err := objectmeta.GetObjectMeta(object, false)
	if err != nil {
		return nil, errors.Join(append(faults, metadataFault(doc, err))...)
	}
	// A misspelt field makes the right one missing too, which is the same fault.
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}

	meta = created(meta, namespace, rules.namespaced)
	if err := objectmeta.SetObjectMeta(object, meta); err != nil {
		return nil, doc.Errorf("metadata", "%w", err)
	}
	delete(object, "status")
	defaulting.PruneNonNullableNullsWithoutDefaults(object, rules.structure)
	defaulting.Default(object, rules.structure)

	if invalid := rules.validate(object, meta); len(invalid) > 0 {
		return nil, describe(doc, invalid)
	}
	return json.Marshal(object)
}

func rulesFor(doc Document) (*rules, error) {
	if doc.APIVersion != v1alpha1.APIVersion {
		return nil, doc.Errorf("apiVersion", "%q is not served; write %s", doc.APIVersion, v1alpha1.APIVersion)
	}
	byKind, err := rulesByKind()
	if err != nil {
		return nil, err
	}
	if rules, ok := byKind[doc.Kind]; ok {
		return rules()
	}
	kinds := slices.Sorted(maps.Keys(byKind))
	if kind, ok := Nearest(doc.Kind, kinds); ok {
		return nil, doc.Errorf("kind", "unknown kind; did you mean %q?", kind)
	}
	return nil, doc.Errorf("kind", "unknown kind; davit has %s", strings.Join(kinds, ", "))
}

// created returns the metadata as the API server sets it for a new object.
func created(given *metav1.ObjectMeta, namespace string, namespaced bool) *metav1.ObjectMeta {
	meta := cmp.Or(given, &metav1.ObjectMeta{})
	meta.Namespace = cmp.Or(meta.Namespace, namespace, metav1.NamespaceDefault)
	if !namespaced {
		meta.Namespace = ""
	}
	if meta.Name == "" && meta.GenerateName != "" {
		// The API server's suffix is random, and as long.
		meta.Name = meta.GenerateName[:min(len(meta.GenerateName), 58)] + "xxxxx"
	}
	meta.Generation, meta.ResourceVersion, meta.ManagedFields = 1, "", nil
	meta.DeletionTimestamp, meta.DeletionGracePeriodSeconds = nil, nil
	return meta
}

func (r *rules) validate(object map[string]any, meta *metav1.ObjectMeta) field.ErrorList {
	errs := metavalidation.ValidateObjectMeta(meta, r.namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	errs = append(errs, validation.ValidateCustomResource(nil, object, r.openAPI)...)
	errs = append(errs, objectmeta.Validate(context.Background(), nil, object, r.structure, false)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, r.structure, object)...)

	// CEL rules may rely on these, so the API server does not run them either.
	blocking := []field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}
	if r.cel == nil || slices.ContainsFunc(errs, func(err *field.Error) bool { return slices.Contains(blocking, err.Type) }) {
		return errs
	}
	broken, _ := r.cel.Validate(context.Background(), nil, r.structure, object, nil, celconfig.RuntimeCELCostBudget)
	return append(errs, broken...)
}

// describe lists the faults in the order of the file.
func describe(doc Document, invalid field.ErrorList) error {
	slices.SortStableFunc(invalid, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(doc.line(a.Field), doc.line(b.Field)), cmp.Compare(a.Field, b.Field))
	})
	var errs []error
	for _, err := range invalid {
		path := strings.TrimPrefix(err.Field, "<nil>")
		message := err.ErrorBody()
		// The value is left out: it is on the line named, and may be a password in a URL.
		if err.Type == field.ErrorTypeInvalid || err.Type == field.ErrorTypeTypeInvalid {
			message = strings.TrimPrefix(err.Detail, path+" in body ")
		}
		for _, typed := range []string{"integer", "number", "boolean"} {
			if message == fmt.Sprintf("must be of type string: %q", typed) {
				message = "must be a string; put the value in quotes"
			}
		}
		errs = append(errs, doc.Errorf(path, "%s", message))
	}
	return errors.Join(errs...)
}

func metadataFault(doc Document, err error) error {
	var object struct {
		Metadata struct{ Labels, Annotations map[string]any }
	}
	// Metadata that does not even have this shape gets the decoder's own words.
	_ = json.Unmarshal(doc.JSON, &object)
	for _, entries := range []struct {
		path   string
		values map[string]any
	}{{"metadata.labels.", object.Metadata.Labels}, {"metadata.annotations.", object.Metadata.Annotations}} {
		for _, key := range slices.Sorted(maps.Keys(entries.values)) {
			if _, ok := entries.values[key].(string); !ok && entries.values[key] != nil {
				return doc.Errorf(entries.path+key, "must be a string; put the value in quotes")
			}
		}
	}
	return doc.Errorf("metadata", "%w", err)
}
