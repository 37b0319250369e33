package crds

import (
	"context"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
)

// protectStored judges a new spec by the objects that are stored. If they would suffer, it plans their
// migration, or puts the live spec back into desired, or refuses the change.
func (in Installer) protectStored(ctx context.Context, change *Change, live, desired *apiextensionsv1.CustomResourceDefinition) error {
	if live.Spec.Scope != desired.Spec.Scope {
		return crds.Incompatible.Errorf("CRD %s would change its scope from %s to %s", live.Name, live.Spec.Scope, desired.Spec.Scope)
	}
	if live.Spec.Names.Kind != desired.Spec.Names.Kind {
		return crds.Incompatible.Errorf("CRD %s would change its kind from %s to %s", live.Name, live.Spec.Names.Kind, desired.Spec.Names.Kind)
	}
	keep := func() error {
		change.Kept, desired.Spec = true, live.Spec
		return nil
	}
	dropped := slices.DeleteFunc(slices.Clone(live.Status.StoredVersions), func(name string) bool { return versionOf(desired, name) != nil })
	before, after := live, desired
	switch {
	case len(dropped) == 0:
	case in.Migrate && canConvert(live, desired):
		change.Migrates = dropped
		before, after = migrated(live, desired)
	case covers(live, desired):
		return keep()
	default:
		return crds.Incompatible.Errorf("CRD %s would drop version %s, which its status.storedVersions lists%s",
			live.Name, strings.Join(dropped, " and "), migrationAdvice(live, desired))
	}

	lost, err := in.lostFields(ctx, change, before, after)
	switch {
	case err != nil:
		return err
	case len(lost.all) > 0 && covers(live, desired):
		change.Migrates = nil
		return keep()
	case len(lost.beyondDefaults) > 0:
		return lost.refusal(desired)
	case len(change.Migrates) > 0:
		// Until the objects are migrated, the API server accepts the CRD only with their versions.
		for _, name := range dropped {
			version := *versionOf(live, name)
			version.Storage = false
			desired.Spec.Versions = append(desired.Spec.Versions, version)
		}
	}
	return nil
}

func versionOf(crd *apiextensionsv1.CustomResourceDefinition, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	for i, version := range crd.Spec.Versions {
		if version.Name == name {
			return &crd.Spec.Versions[i]
		}
	}
	return nil
}

func storageVersion(crd *apiextensionsv1.CustomResourceDefinition) string {
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			return version.Name
		}
	}
	return ""
}

// covers tells whether a program that was built for the source can run on the live CRD, as after going back to an earlier release.
func covers(live, source *apiextensionsv1.CustomResourceDefinition) bool {
	// The program's webhook cannot convert to a version that it does not know.
	unconvertible := webhookOf(live) != nil && (webhookOf(source) == nil || versionOf(source, storageVersion(live)) == nil)
	if unconvertible || OriginOf(live) == v1alpha1.CRDPlaceholder {
		return false
	}
	for _, wanted := range source.Spec.Versions {
		have := versionOf(live, wanted.Name)
		if have == nil || wanted.Served && !have.Served || have.Schema == nil || wanted.Schema == nil {
			return false
		}
		if hasStatus(have) != hasStatus(&wanted) || !accepts(have.Schema.OpenAPIV3Schema, wanted.Schema.OpenAPIV3Schema) {
			return false
		}
		// With no webhook, what the program writes is stored under the live storage version's schema.
		stored := versionOf(live, storageVersion(live))
		if webhookOf(live) == nil && wanted.Storage && (stored == nil || stored.Schema == nil || !accepts(stored.Schema.OpenAPIV3Schema, wanted.Schema.OpenAPIV3Schema)) {
			return false
		}
	}
	return true
}

func hasStatus(version *apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return version.Subresources != nil && version.Subresources.Status != nil
}

// accepts tells whether a schema has each field of another, with its type and its choices, and requires no more.
func accepts(have, wanted *apiextensionsv1.JSONSchemaProps) bool {
	if have == nil || wanted == nil {
		return wanted == nil
	}
	open := func(s *apiextensionsv1.JSONSchemaProps) bool { return ptr.Deref(s.XPreserveUnknownFields, false) }
	lacksChoice := func(choice apiextensionsv1.JSON) bool {
		return !slices.ContainsFunc(have.Enum, func(other apiextensionsv1.JSON) bool { return reflect.DeepEqual(choice, other) })
	}
	newlyRequired := func(name string) bool {
		return !slices.Contains(wanted.Required, name) && have.Properties[name].Default == nil
	}
	switch {
	case have.Type != wanted.Type, open(wanted) && !open(have), slices.ContainsFunc(have.Required, newlyRequired):
		return false
	case len(have.Enum) > 0 && slices.ContainsFunc(wanted.Enum, lacksChoice):
		return false
	case wanted.Items != nil && (have.Items == nil || !accepts(have.Items.Schema, wanted.Items.Schema)):
		return false
	case wanted.AdditionalProperties != nil &&
		(have.AdditionalProperties == nil || !accepts(have.AdditionalProperties.Schema, wanted.AdditionalProperties.Schema)):
		return false
	}
	for name, property := range wanted.Properties {
		if own, found := have.Properties[name]; !found || !accepts(&own, &property) {
			return false
		}
	}
	return true
}
