package release

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/managed"
	"github.com/davit-dev/davit/sync/composite"
)

// mergeAndUpdate does the merge of server-side apply here, and sends the result as an update. It is for what the API
// server's own merge gets wrong or cannot try in a dry run:
//   - an adoption, which changes the owners of fields and their values together
//   - a map or a list that is emptied, which would become null
//   - a default that does not fit the new manifest, such as rollingUpdate beside the strategy Recreate
//   - a list with a repeated key
func (p *Plan) mergeAndUpdate(ctx context.Context, o *object, dryRun []string) (*unstructured.Unstructured, error) {
	version := o.manifest.GroupVersionKind().GroupVersion()
	converter, err := p.schemaOf(ctx, version)
	if err != nil {
		return nil, err
	}
	merged, fields, err := p.merge(o, converter)
	if err != nil {
		delete(p.schemas, version) // It may be that of a CRD which has just changed.
		return nil, apierrors.NewBadRequest(err.Error())
	}
	update := func() (*unstructured.Unstructured, error) {
		if o.live == nil {
			return o.client().Create(ctx, merged, metav1.CreateOptions{FieldManager: p.manager, DryRun: dryRun})
		}
		return o.client().Update(ctx, merged, metav1.UpdateOptions{FieldManager: p.manager, DryRun: dryRun})
	}
	written, err := update()
	if paths := leftovers(err, merged, o.manifest); len(paths) > 0 {
		for _, path := range paths {
			unstructured.RemoveNestedField(merged.Object, path...)
		}
		written, err = update()
	}
	if err != nil || dryRun != nil {
		return written, err
	}
	return p.claim(ctx, o, written, fields)
}

// leftovers returns the fields that the API server forbids in an object, and that do not come from its manifest.
func leftovers(err error, object, manifest *unstructured.Unstructured) (paths [][]string) {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || immutable(err) || status.ErrStatus.Details == nil {
		return nil
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		path := strings.Split(cause.Field, ".")
		left, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		wanted, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...)
		// A StatefulSet calls its rollingUpdate invalid, where a Deployment calls it forbidden.
		if left != nil && wanted == nil && (cause.Type == metav1.CauseTypeForbidden || path[len(path)-1] == "rollingUpdate") {
			paths = append(paths, path)
		}
	}
	return paths
}

// claim records the fields as applied by the release, as if the write had been a server-side apply.
func (p *Plan) claim(ctx context.Context, o *object, written *unstructured.Unstructured, fields *fieldpath.Set) (*unstructured.Unstructured, error) {
	err := kube.RetryRaces(ctx, func() error {
		live, err := o.client().Get(ctx, o.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := managed.Assign(live, p.asOwner(o), fields); err != nil {
			return err
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
			"resourceVersion": live.GetResourceVersion(),
			"managedFields":   live.GetManagedFields(),
		}})
		if err == nil {
			written, err = o.client().Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: p.manager})
		}
		return err
	})
	return written, err
}

func (p *Plan) asOwner(o *object) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: p.manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: o.manifest.GetAPIVersion()}
}

// estimate is the result of a write that no dry run can try yet, or nil. It lacks the defaults of new fields.
func (p *Plan) estimate(ctx context.Context, o *object) *unstructured.Unstructured {
	if o.live == nil {
		return nil
	}
	if converter, err := p.schemaOf(ctx, o.manifest.GroupVersionKind().GroupVersion()); err == nil {
		if merged, _, err := p.merge(o, converter); err == nil {
			return merged
		}
	}
	// The manifest may have fields that only the new CRD knows.
	merged, _, _ := p.merge(o, managedfields.NewDeducedTypeConverter())
	return merged
}

// merge returns what the object should become, and the fields of it that are the release's.
func (p *Plan) merge(original *object, converter managedfields.TypeConverter) (*unstructured.Unstructured, *fieldpath.Set, error) {
	o := *original
	o.live = o.live.DeepCopy()
	if p.inherits(&o) {
		if err := p.takeOver(&o, converter); err != nil {
			return nil, nil, err
		}
	}
	manifest := p.toSend(&o)
	fields, err := fieldsOf(manifest, converter)
	if err != nil || o.live == nil {
		return manifest, fields, err
	}

	repeating, rest := withRepeatedKeys(manifest.Object, fields), manifest.DeepCopy()
	for _, list := range repeating {
		setAt(rest.Object, list, nil)
	}
	ours := managed.By(o.live, p.manager)
	others := managed.Fields(o.live, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != p.manager })
	merged, err := apply(o.live, rest, ours, others, converter)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range emptied(manifest.Object, ours) {
		if valueAt(merged.Object, path) == nil {
			setAt(merged.Object, path, runtime.DeepCopyJSONValue(valueAt(manifest.Object, path)))
		}
	}
	for _, list := range repeating {
		items, _ := valueAt(manifest.Object, list).([]any)
		added, _ := valueAt(merged.Object, list).([]any)
		for path := range fields.All() {
			if len(path) == len(list)+1 && list.Equals(path[:len(list)]) {
				added = slices.DeleteFunc(added, func(item any) bool { return selects(path[len(list)], item) })
			}
		}
		setAt(merged.Object, list, slices.Concat(items, added))
	}
	merged.SetManagedFields(o.live.GetManagedFields())
	return merged, fields, nil
}

// apply is the API server's merge. It removes the fields that only we have set, and that the manifest lacks.
func apply(live, manifest *unstructured.Unstructured, ours, others *fieldpath.Set, converter managedfields.TypeConverter) (*unstructured.Unstructured, error) {
	before, liveErr := typedValue(live, converter)
	wanted, err := typedValue(manifest, converter)
	if err = errors.Join(err, liveErr); err != nil {
		return nil, err
	}
	const version = "any"
	owners := fieldpath.ManagedFields{"us": fieldpath.NewVersionedSet(ours, version, true), "others": fieldpath.NewVersionedSet(others, version, false)}
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	after, _, err := updater.Apply(before, wanted, version, owners, "us", true)
	if err != nil {
		return nil, err
	}
	content, _ := after.AsValue().Unstructured().(map[string]any)
	return (&unstructured.Unstructured{Object: content}).DeepCopy(), nil
}

// oneVersion converts nothing, since the live object is read in the version of its manifest.
type oneVersion struct{}

func (oneVersion) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }

func typedValue(object *unstructured.Unstructured, converter managedfields.TypeConverter) (*typed.TypedValue, error) {
	object = object.DeepCopy()
	object.SetManagedFields(nil)
	return converter.ObjectToTyped(object, typed.AllowDuplicates)
}

// identity are the fields that no manager owns.
var identity = fieldpath.NewSet(
	fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"), fieldpath.MakePathOrDie("metadata"),
	fieldpath.MakePathOrDie("metadata", "name"), fieldpath.MakePathOrDie("metadata", "namespace"),
)

func fieldsOf(manifest *unstructured.Unstructured, converter managedfields.TypeConverter) (*fieldpath.Set, error) {
	value, err := typedValue(manifest, converter)
	if err != nil {
		return nil, err
	}
	fields, err := value.ToFieldSet()
	if err != nil {
		return nil, err
	}
	return fields.Difference(identity), nil
}

// schemaOf reads the schemas of an API's kinds, which say how their lists merge.
func (c cluster) schemaOf(ctx context.Context, version schema.GroupVersion) (managedfields.TypeConverter, error) {
	if known := c.schemas[version]; known != nil {
		return known, nil
	}
	document, err := kube.Get[struct {
		Components struct{ Schemas map[string]*spec.Schema }
	}](ctx, c.client, "/openapi/v3", kube.Path(composite.Resource{APIVersion: version.String()}, ""))
	if apierrors.IsNotFound(err) {
		return managedfields.NewDeducedTypeConverter(), nil
	}
	if err == nil {
		c.schemas[version], err = managedfields.NewTypeConverter(document.Components.Schemas, false)
	}
	return c.schemas[version], err
}
