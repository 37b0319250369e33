package main

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

type schema = apiextensionsv1.JSONSchemaProps

// writeSchemas names its files as kubeconform looks for them.
func writeSchemas() error {
	const dir = "manifests/schemas/"
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	crds, err := manifest.CRDs()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		root := jsonSchema(*crd.Spec.Versions[0].Schema.OpenAPIV3Schema.DeepCopy())
		root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", crd.Spec.Names.Kind
		root.Required = append([]string{"apiVersion", "kind", "metadata"}, slices.DeleteFunc(root.Required, func(name string) bool { return name == "metadata" })...)
		for field, value := range map[string]string{"apiVersion": v1alpha1.APIVersion, "kind": crd.Spec.Names.Kind} {
			quoted, err := json.Marshal(value)
			if err != nil {
				return err
			}
			root.Properties[field] = schema{Type: "string", Enum: []apiextensionsv1.JSON{{Raw: quoted}}}
		}
		// Nobody writes a status, and the API server ignores one in a manifest.
		root.Properties["metadata"], root.Properties["status"] = schema{Type: "object"}, schema{Type: "object"}

		var text bytes.Buffer
		if err := manifest.WriteJSON(&text, root); err != nil {
			return err
		}
		if err := writeFile(dir+strings.ToLower(crd.Spec.Names.Kind)+"_"+v1alpha1.Version+".json", text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// jsonSchema refuses unknown fields, as kubectl does, and drops what only Kubernetes understands.
func jsonSchema(s schema) schema {
	if len(s.Properties) > 0 && s.XPreserveUnknownFields == nil {
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name].Default != nil })
	s.XValidations, s.XListType, s.XListMapKeys, s.XMapType, s.XPreserveUnknownFields = nil, nil, nil, nil, nil
	s.XIntOrString, s.XEmbeddedResource = false, false
	for name, property := range s.Properties {
		s.Properties[name] = jsonSchema(property)
	}
	if s.Items != nil {
		s.Items.Schema = new(jsonSchema(*s.Items.Schema))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		s.AdditionalProperties.Schema = new(jsonSchema(*s.AdditionalProperties.Schema))
	}
	return s
}
