package crds

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/composite"
)

// outline copies a CRD's spec without its schemas, which are too large to keep.
func outline(crd *apiextensionsv1.CustomResourceDefinition) apiextensionsv1.CustomResourceDefinitionSpec {
	spec := crd.Spec
	spec.Versions = nil
	for _, version := range crd.Spec.Versions {
		spec.Versions = append(spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{Name: version.Name, Served: version.Served})
	}
	return spec
}

// Templated tells whether a template of a chart has rendered the CRD.
func (c Change) Templated() bool { return c.source.templated }

// Defines tells whether the CRD is that of a kind.
func (c Change) Defines(group, kind string) bool {
	return c.spec.Group == group && c.spec.Names.Kind == kind
}

// Serves returns the CRD's kind in a version, or nil if it will not serve that one.
func (c Change) Serves(version string) *composite.Resource {
	for _, v := range c.spec.Versions {
		if v.Name == version && v.Served {
			return &composite.Resource{
				APIVersion: c.spec.Group + "/" + version,
				Kind:       c.spec.Names.Kind,
				Plural:     c.spec.Names.Plural,
				Cluster:    c.spec.Scope == apiextensionsv1.ClusterScoped,
			}
		}
	}
	return nil
}

// ConversionService returns the Service of the CRD's conversion webhook, or nil.
func (c Change) ConversionService() *apiextensionsv1.ServiceReference {
	if webhook := webhookOf(&apiextensionsv1.CustomResourceDefinition{Spec: c.spec}); webhook != nil {
		return webhook.Service
	}
	return nil
}

// Validate checks an object against the source's schema, before the API server has that. A field that is
// required may yet come from a mutating webhook, and CEL rules are left to the API server.
func (c Change) Validate(object *unstructured.Unstructured) error {
	crd, err := c.source.decode()
	if err != nil {
		return err
	}
	props, structure := schemaOf(crd, object.GroupVersionKind().Version)
	if structure == nil {
		return nil
	}
	content := object.DeepCopy().Object
	if unknown := prune(content, structure); len(unknown) > 0 {
		return fmt.Errorf("its CRD has no field %s", strings.Join(unknown, ", "))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(content, structure)
	defaulting.Default(content, structure)
	validator, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return err
	}
	var faults []error
	for _, fault := range validation.ValidateCustomResource(nil, content, validator) {
		if fault.Type != field.ErrorTypeRequired {
			faults = append(faults, fault)
		}
	}
	return errors.Join(faults...)
}

// schemaOf returns nil for a version that is absent, or whose schema the API server would refuse.
func schemaOf(crd *apiextensionsv1.CustomResourceDefinition, version string) (*apiextensions.JSONSchemaProps, *structural.Structural) {
	for _, v := range crd.Spec.Versions {
		if v.Name != version || v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			continue
		}
		props := &apiextensions.JSONSchemaProps{}
		if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, props, nil) != nil {
			break
		}
		if structure, err := structural.NewStructural(props); err == nil {
			return props, structure
		}
	}
	return nil, nil
}

// prune removes the fields that a schema lacks, as the API server does, and returns their paths.
func prune(object map[string]any, schema *structural.Structural) []string {
	return pruning.PruneWithOptions(object, schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}
