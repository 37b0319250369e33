package crds

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
)

const (
	// dropFieldsAnnotation on a CRD lists the fields that stored objects may lose.
	dropFieldsAnnotation = v1alpha1.Group + "/drop-fields"
	// maxNamed is how many fields a message names, and how many objects for each.
	maxNamed = 5
)

var listIndex = regexp.MustCompile(`\[\d*\]`)

// checkStoredFields refuses schemas under which a stored object would lose a field. It reads
// the objects only if a schema is narrowed, and tells whether one is.
func (in Installer) checkStoredFields(ctx context.Context, live, desired *apiextensionsv1.CustomResourceDefinition) (narrowed bool, err error) {
	lost := losses{}
	for _, stored := range live.Status.StoredVersions {
		successors := narrowerSchemas(live, desired, stored)
		version := readableAs(live, stored)
		if len(successors) == 0 || version == "" {
			continue
		}
		narrowed = true
		objects := in.Client.Resource(schema.GroupVersionResource{Group: live.Spec.Group, Version: version, Resource: live.Spec.Names.Plural})
		err := kube.AwaitRights(ctx, func(ctx context.Context) error {
			return kube.Each(ctx, objects, metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
				lost.add(object, successors)
				return nil
			})
		})
		if apierrors.IsForbidden(err) && in.User != nil {
			return true, crds.CheckingObjects.Errorf("CRD %s drops fields, and this run may not list its objects", live.Name)
		}
		if kube.IgnoreNotFound(err) != nil {
			return true, kube.Error(err, "listing the objects of CRD "+live.Name+", whose new schema drops fields")
		}
	}
	allowed := strings.FieldsFunc(desired.Annotations[dropFieldsAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	maps.DeleteFunc(lost, func(field string, _ map[string]bool) bool {
		return slices.ContainsFunc(allowed, func(path string) bool { return strings.HasPrefix(field+".", listIndex.ReplaceAllString(path, "")+".") })
	})
	if len(lost) == 0 {
		return narrowed, nil
	}
	return true, crds.Incompatible.Errorf("CRD %s would drop %s. To allow that: kubectl annotate --overwrite crd %[1]s %[3]s=%[4]s",
		live.Name, lost, dropFieldsAnnotation, strings.Join(append(allowed, slices.Sorted(maps.Keys(lost))...), ","))
}

// narrowerSchemas returns the new schemas that objects of a stored version will pass through, if they drop anything.
func narrowerSchemas(live, desired *apiextensionsv1.CustomResourceDefinition, stored string) (schemas []*structural.Structural) {
	_, before := schemaOf(live, stored)
	for _, version := range desired.Spec.Versions {
		// With no webhook, an object's next write stores it under the storage version's schema, unconverted.
		passes := version.Name == stored || version.Storage && webhookOf(desired) == nil
		if !passes || before == nil {
			continue
		}
		if _, after := schemaOf(desired, version.Name); after != nil && narrows(before, after) {
			schemas = append(schemas, after)
		}
	}
	return schemas
}

// readableAs prefers the stored version itself. It is empty if the CRD serves none.
func readableAs(crd *apiextensionsv1.CustomResourceDefinition, stored string) (name string) {
	for _, version := range crd.Spec.Versions {
		if version.Served && (version.Name == stored || name == "") {
			name = version.Name
		}
	}
	return name
}

// narrows tells whether an object that fits before could lose a field under after. In doubt it says yes.
func narrows(before, after *structural.Structural) bool {
	switch {
	case before == nil:
		return false
	case after == nil:
		return true
	case before.XPreserveUnknownFields && (!after.XPreserveUnknownFields || len(after.Properties) > len(before.Properties)):
		return true
	case before.AdditionalProperties != nil &&
		(after.AdditionalProperties == nil || narrows(before.AdditionalProperties.Structural, after.AdditionalProperties.Structural)):
		return true
	}
	for name, property := range before.Properties {
		successor, kept := after.Properties[name]
		if kept && narrows(&property, &successor) || !kept && !after.XPreserveUnknownFields {
			return true
		}
	}
	return narrows(before.Items, after.Items)
}

// losses holds, for each field that would be dropped, the names of the objects that use it.
type losses map[string]map[string]bool

func (l losses) add(object *unstructured.Unstructured, schemas []*structural.Structural) {
	name := strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
	for _, s := range schemas {
		for _, path := range prune(object.Object, s) {
			field := listIndex.ReplaceAllString(path, "")
			if l[field] == nil {
				l[field] = map[string]bool{}
			}
			l[field][name] = true
		}
	}
}

func (l losses) String() string {
	var fields []string
	for _, field := range slices.Sorted(maps.Keys(l)) {
		fields = append(fields, fmt.Sprintf("%s (used by %s)", field, composite.Some(slices.Sorted(maps.Keys(l[field])), maxNamed)))
	}
	return composite.Some(fields, maxNamed)
}
