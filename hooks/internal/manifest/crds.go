package manifest

import (
	"fmt"
	"io/fs"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/manifests"
)

// CRDs returns davit's CustomResourceDefinitions by name. Callers share them, and must not change them.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return loadCRDs()
}

var loadCRDs = sync.OnceValues(func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	files, err := fs.Glob(manifests.CRDs, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		data, err := manifests.CRDs.ReadFile(file)
		if err != nil {
			return nil, err
		}
		crd := new(apiextensionsv1.CustomResourceDefinition)
		if err := yaml.Unmarshal(data, crd); err != nil {
			return nil, fmt.Errorf("built-in %s: %w", file, err)
		}
		if crd.Kind == "CustomResourceDefinition" {
			crds = append(crds, crd)
		}
	}
	return crds, nil
})

// rules is what the API server makes of a CRD.
type rules struct {
	namespaced bool
	structure  *schema.Structural
	openAPI    validation.SchemaValidator
	cel        *cel.Validator
}

// rulesByKind compiles a kind's rules when they are first asked for.
var rulesByKind = sync.OnceValues(func() (map[string]func() (*rules, error), error) {
	crds, err := CRDs()
	byKind := map[string]func() (*rules, error){}
	for _, crd := range crds {
		byKind[crd.Spec.Names.Kind] = sync.OnceValues(func() (*rules, error) { return compile(crd) })
	}
	return byKind, err
})

func compile(crd *apiextensionsv1.CustomResourceDefinition) (*rules, error) {
	var props apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil)
	if err != nil {
		return nil, err
	}
	structure, err := schema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	return &rules{
		namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		structure:  structure,
		openAPI:    openAPI,
		cel:        cel.NewValidator(structure, true, celconfig.PerCallLimit),
	}, nil
}
