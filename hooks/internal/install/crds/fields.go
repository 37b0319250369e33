package crds

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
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

// dropped is what stored objects would lose, beyond the fields that the annotation allows.
type dropped struct {
	all losses
	// beyondDefaults leaves out the objects that would lose only what the old schema has filled in.
	beyondDefaults losses
}

// lostFields reads the objects only if a schema is narrowed, and notes in the change whether one is.
func (in Installer) lostFields(ctx context.Context, change *Change, live, desired *apiextensionsv1.CustomResourceDefinition) (dropped, error) {
	lost := dropped{losses{}, losses{}}
	for _, stored := range live.Status.StoredVersions {
		successors := narrowerSchemas(live, desired, stored)
		version := readableAs(live, stored)
		if len(successors) == 0 || version == "" {
			continue
		}
		change.narrowed = true
		_, before := schemaOf(live, stored)
		objects := in.Client.Resource(schema.GroupVersionResource{Group: live.Spec.Group, Version: version, Resource: live.Spec.Names.Plural})
		err := kube.AwaitRights(ctx, func(ctx context.Context) error {
			return kube.Each(ctx, objects, metav1.ListOptions{}, func(object *unstructured.Unstructured) error {
				lost.add(object, before, successors)
				return nil
			})
		})
		if apierrors.IsForbidden(err) && in.User != nil {
			return lost, crds.CheckingObjects.Errorf("CRD %s drops fields, and this run may not list its objects", live.Name)
		}
		if kube.IgnoreNotFound(err) != nil {
			return lost, kube.Error(err, "listing the objects of CRD "+live.Name+", whose new schema drops fields")
		}
	}
	allowed := func(field string, _ map[string]bool) bool {
		return slices.ContainsFunc(allowedDrops(desired), func(path string) bool {
			return strings.HasPrefix(field+".", listIndex.ReplaceAllString(path, "")+".")
		})
	}
	maps.DeleteFunc(lost.all, allowed)
	maps.DeleteFunc(lost.beyondDefaults, allowed)
	return lost, nil
}

func allowedDrops(crd *apiextensionsv1.CustomResourceDefinition) []string {
	return strings.FieldsFunc(crd.Annotations[dropFieldsAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (d dropped) add(object *unstructured.Unstructured, before *structural.Structural, successors []*structural.Structural) {
	name, stored := strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/"), object.DeepCopy().Object
	var paths []string
	for _, successor := range successors {
		paths = append(paths, prune(object.Object, successor)...)
	}
	d.all.add(name, paths)
	defaulting.Default(object.Object, before)
	if !reflect.DeepEqual(stored, object.Object) {
		d.beyondDefaults.add(name, paths)
	}
}

func (d dropped) refusal(crd *apiextensionsv1.CustomResourceDefinition) error {
	fields := append(allowedDrops(crd), slices.Sorted(maps.Keys(d.beyondDefaults))...)
	return crds.Incompatible.Errorf("CRD %s would drop %s. To allow that: kubectl annotate --overwrite crd %[1]s %[3]s=%[4]s",
		crd.Name, d.beyondDefaults, dropFieldsAnnotation, strings.Join(fields, ","))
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

func (l losses) add(object string, paths []string) {
	for _, path := range paths {
		field := listIndex.ReplaceAllString(path, "")
		if l[field] == nil {
			l[field] = map[string]bool{}
		}
		l[field][object] = true
	}
}

func (l losses) String() string {
	var fields []string
	for _, field := range slices.Sorted(maps.Keys(l)) {
		fields = append(fields, fmt.Sprintf("%s (used by %s)", field, composite.Some(slices.Sorted(maps.Keys(l[field])), maxNamed)))
	}
	return composite.Some(fields, maxNamed)
}
