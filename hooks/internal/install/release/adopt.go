package release

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/davit-dev/davit/hooks/internal/managed"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// inherits tells whether the release has yet to take over the fields that an installer has set.
func (p *Plan) inherits(o *object) bool {
	if o.live == nil || o.Phase == namespaces {
		return false
	}
	// An update under the release's name is that of Helm 3, or of a run that was stopped before it claimed its fields.
	return p.changesForm(o) || p.keepsEntries(o) || managed.Has(o.live, p.manager, metav1.ManagedFieldsOperationUpdate) ||
		o.action == Adopt && !managed.Has(o.live, p.manager, metav1.ManagedFieldsOperationApply)
}

// changesForm tells an object that the resource has applied as a manifest and now has in a chart, or the reverse.
func (p *Plan) changesForm(o *object) bool {
	if p.chart != nil {
		return managed.Has(o.live, p.ownManager(), metav1.ManagedFieldsOperationApply)
	}
	return p.recordedHelm != "" && managed.Has(o.live, operator.HelmFieldManager, metav1.ManagedFieldsOperationApply)
}

// keepsEntries tells a Secret whose live values stay as it is taken over. Helm makes keys and passwords anew each time that
// it renders a chart, and the live ones may be the only copy. Within one Helm release, that is the chart's own business.
func (p *Plan) keepsEntries(o *object) bool {
	if o.groupKind() != secretKind || o.live == nil {
		return false
	}
	return p.changesForm(o) || o.action == Adopt && !p.inHelmRelease(o.live) && !p.isHook(o.ref)
}

// differingEntries returns the entries of a live Secret that its manifest would change or remove.
func (o *object) differingEntries() []string {
	live, wanted := dataOf(o.live), dataOf(o.manifest)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(live)), func(key string) bool { return live[key] == wanted[key] })
}

func dataOf(secret *unstructured.Unstructured) map[string]any {
	data, _ := secret.Object["data"].(map[string]any)
	return data
}

// keptEntries returns the entries of a Secret for which the release has another value than the one from before the adoption.
func (p *Plan) keptEntries(o *object) []string {
	if o.groupKind() != secretKind || o.live == nil {
		return nil
	}
	earlier := managed.By(o.live, managed.BeforeAdoption)
	return slices.DeleteFunc(o.differingEntries(), func(key string) bool {
		kept := p.keepsEntries(o) || earlier.Has(fieldpath.MakePathOrDie("data", key))
		return !kept || dataOf(o.manifest)[key] == nil
	})
}

// takeOver makes the fields of whatever installed the object the release's own. It changes only o.live's managedFields.
func (p *Plan) takeOver(o *object, converter managedfields.TypeConverter) error {
	live, liveErr := typedValue(o.live, converter)
	wanted, wantedErr := typedValue(o.manifest, converter)
	if err := errors.Join(wantedErr, liveErr); err != nil {
		return err
	}
	differences, compareErr := live.Compare(wanted)
	fields, err := fieldsOf(o.manifest, converter)
	if err := errors.Join(compareErr, err); err != nil {
		return err
	}

	kept := managed.By(o.live, managed.BeforeAdoption)
	if p.keepsEntries(o) {
		for _, key := range o.differingEntries() {
			kept.Insert(fieldpath.MakePathOrDie("data", key))
		}
	}
	if len(o.live.GetManagedFields()) == 0 {
		// Nothing says who has set what, so any value that differs may be one that a controller has filled in.
		kept = kept.Union(differences.Modified)
		if err := managed.Assign(o.live, p.asOwner(o), lastApplied(o.live, converter)); err != nil {
			return err
		}
	}
	var unknown []string
	if o.action == Adopt {
		unknown = append(unknown, managed.LikelyInstaller(o.live, fields.Leaves().Difference(differences.Modified)))
	}
	if err := managed.TakeOver(o.live, p.asOwner(o), unknown...); err != nil {
		return err
	}
	// The installer can be an operator, whose own state is no part of any manifest.
	for path := range managed.By(o.live, p.manager).Difference(fields).All() {
		if operatorsState.MatchString(path.String()) {
			kept.Insert(path.Copy())
		}
	}
	keeper := metav1.ManagedFieldsEntry{
		Manager: managed.BeforeAdoption, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: o.live.GetAPIVersion(),
	}
	return managed.Assign(o.live, keeper, kept)
}

var operatorsState = regexp.MustCompile(`^\.(status|metadata\.finalizers|metadata\.ownerReferences)\b`)

// lastApplied returns the fields that kubectl's annotation lists, if the object has one.
func lastApplied(live *unstructured.Unstructured, converter managedfields.TypeConverter) *fieldpath.Set {
	applied := &unstructured.Unstructured{}
	if applied.UnmarshalJSON([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])) == nil {
		if fields, err := fieldsOf(applied, converter); err == nil {
			fields.Insert(fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation))
			return fields
		}
	}
	return &fieldpath.Set{}
}
