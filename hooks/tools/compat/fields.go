package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// fields maps each path of a schema to its own constraints.
type fields map[string]schema

func (f fields) add(path string, s schema) {
	for name, property := range s.Properties {
		// Status is davit's to write, and the inside of affinity is Kubernetes' to keep compatible.
		if name != "status" && !strings.HasSuffix(path, ".affinity") {
			f.add(path+"."+name, property)
		}
	}
	if s.Items != nil {
		f.add(path+"[]", *s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		f.add(path+"{}", *s.AdditionalProperties.Schema)
	}
	s.Description, s.Properties, s.Items, s.AdditionalProperties = "", nil, nil, nil
	rules := s.XValidations
	s.XValidations = nil
	for _, rule := range rules {
		s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{Rule: rule.Rule})
	}
	f[path] = s
}

// breaks lists each way in which the new schemas allow less than the old.
func breaks(released, now fields) []error {
	var found []error
	for _, path := range slices.Sorted(maps.Keys(released)) {
		changes := []string{fieldGone}
		if after, kept := now[path]; kept {
			changes = tightened(released[path], after)
		}
		for _, change := range changes {
			if !accepted(path, change) {
				found = append(found, fmt.Errorf("%s: %s", path, change))
			}
		}
	}
	return found
}

func tightened(before, after schema) []string {
	var changes []string
	note := func(happened bool, change string) {
		if happened {
			changes = append(changes, change)
		}
	}
	note(before.Type != after.Type || before.XIntOrString && !after.XIntOrString, "the type changed")
	note(after.Format != "" && after.Format != before.Format, "the format changed")
	note(after.Pattern != "" && after.Pattern != before.Pattern, "the pattern changed")
	note(before.Nullable && !after.Nullable, "null is no longer allowed")
	note(before.XPreserveUnknownFields != nil && after.XPreserveUnknownFields == nil, "unknown fields are no longer kept")
	note(before.Default != nil && !reflect.DeepEqual(before.Default, after.Default), "the default changed")
	note(after.XListType != nil && *after.XListType != "atomic" &&
		(!reflect.DeepEqual(before.XListType, after.XListType) || !slices.Equal(before.XListMapKeys, after.XListMapKeys)), "items must now be distinct")
	note(lowered(before.MaxLength, after.MaxLength) || lowered(before.MaxItems, after.MaxItems) || lowered(before.MaxProperties, after.MaxProperties) ||
		lowered(before.Maximum, after.Maximum) || after.ExclusiveMaximum && !before.ExclusiveMaximum, "a maximum is lower")
	note(raised(before.MinLength, after.MinLength) || raised(before.MinItems, after.MinItems) || raised(before.MinProperties, after.MinProperties) ||
		raised(before.Minimum, after.Minimum) || after.ExclusiveMinimum && !before.ExclusiveMinimum, "a minimum is higher")
	note(len(after.Enum) > 0 && (len(before.Enum) == 0 || len(without(before.Enum, after.Enum)) > 0), "the enum allows less")
	for _, name := range without(after.Required, before.Required) {
		note(true, name+" is now required")
	}
	for _, rule := range without(after.XValidations, before.XValidations) {
		note(true, "new CEL rule: "+rule.Rule)
	}
	return changes
}

func lowered[T int64 | float64](before, after *T) bool {
	return after != nil && (before == nil || *after < *before)
}

func raised[T int64 | float64](before, after *T) bool {
	return after != nil && (before == nil || *after > *before)
}

func without[T any](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}
