package composite

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Observed is an object as it is in the cluster. It is decoded only as far as it is read.
type Observed struct {
	Namespace, Name string

	request  *Request
	group    string
	metadata metadata
	// content holds the fields beside metadata.
	content map[string]json.RawMessage
}

// metadata leaves the maps and lists as text, since a tenant can make them long.
type metadata struct {
	Name              string          `json:"name"`
	Namespace         string          `json:"namespace,omitempty"`
	UID               types.UID       `json:"uid,omitempty"`
	Generation        int64           `json:"generation,omitempty"`
	CreationTimestamp time.Time       `json:"creationTimestamp,omitzero"`
	DeletionTimestamp *time.Time      `json:"deletionTimestamp,omitempty"`
	Labels            json.RawMessage `json:"labels,omitempty"`
	Annotations       json.RawMessage `json:"annotations,omitempty"`
	Finalizers        json.RawMessage `json:"finalizers,omitempty"`
	OwnerReferences   json.RawMessage `json:"ownerReferences,omitempty"`
	ManagedFields     json.RawMessage `json:"managedFields,omitempty"`
}

// lenient decodes a part of an object. One that is absent, damaged or past the limits counts as empty.
func lenient[T any](text []byte) T {
	var value, none T
	if len(text) == 0 || unmarshal(text, &value) != nil {
		return none
	}
	return value
}

// Kind is the object's kind.
func (o *Observed) Kind() string {
	kind, _, _ := strings.Cut(o.group, ".")
	return kind
}

// UID is the object's UID.
func (o *Observed) UID() types.UID { return o.metadata.UID }

// Label returns a label's value, or "".
func (o *Observed) Label(key string) string {
	return lenient[map[string]string](o.metadata.Labels)[key]
}

// Annotation returns an annotation's value, or "".
func (o *Observed) Annotation(key string) string {
	return lenient[map[string]string](o.metadata.Annotations)[key]
}

// Data returns an entry of a ConfigMap, or "".
func (o *Observed) Data(key string) string { return lenient[map[string]string](o.content["data"])[key] }

// Terminating tells whether the object is being deleted.
func (o *Observed) Terminating() bool { return o.metadata.DeletionTimestamp != nil }

// Created is when the object was created, or the zero time.
func (o *Observed) Created() time.Time { return o.metadata.CreationTimestamp }

// Controller returns the kind, name and UID of the owner that controls the object, if any.
func (o *Observed) Controller() (kind, name string, uid types.UID) {
	for _, owner := range lenient[[]metav1.OwnerReference](o.metadata.OwnerReferences) {
		if owner.Controller != nil && *owner.Controller {
			return owner.Kind, owner.Name, owner.UID
		}
	}
	return "", "", ""
}

// WrittenBy tells whether a field manager owns any of the object's fields.
func (o *Observed) WrittenBy(manager string) bool {
	return slices.ContainsFunc(o.managers(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}

// Changed is when the object was last written, not counting its status.
func (o *Observed) Changed() time.Time {
	changed := o.Created()
	for _, entry := range o.managers() {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(changed) {
			changed = entry.Time.UTC()
		}
	}
	return changed
}

// SpecWritersAfter names the field managers that own a part of the spec, and have written no earlier than one manager.
// A write to the subresource scale has no time, and always counts.
func (o *Observed) SpecWritersAfter(manager string) (names []string) {
	entries := o.managers()
	var since *metav1.Time
	if i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }); i >= 0 {
		since = entries[i].Time
	}
	for _, entry := range entries {
		ownsSpec := entry.FieldsV1 != nil && lenient[map[string]json.RawMessage](entry.FieldsV1.GetRawBytes())["f:spec"] != nil
		if entry.Manager != manager && ownsSpec && !entry.Time.Before(since) {
			names = append(names, entry.Manager)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (o *Observed) managers() []metav1.ManagedFieldsEntry {
	return lenient[[]metav1.ManagedFieldsEntry](o.metadata.ManagedFields)
}

// Decode fills a typed object, but for managedFields. If that fails, the whole request is answered 400.
func (o *Observed) Decode(into any) { o.check(o.decode(into)) }

// TryDecode is Decode for someone else's object, which must not be able to fail the request. It tells whether that worked.
func (o *Observed) TryDecode(into any) bool { return o.decode(into) == nil }

func (o *Observed) decode(into any) error {
	metadata := o.metadata
	metadata.ManagedFields = nil
	whole := map[string]any{"metadata": metadata}
	for name, text := range o.content {
		whole[name] = text
	}
	text, err := marshal(whole)
	if err != nil {
		return err
	}
	return unmarshal(text, into)
}

// DecodeStatus is Decode for the status alone.
func (o *Observed) DecodeStatus(into any) { o.decodeField("status", into) }

// DecodeSpec is Decode for the spec alone.
func (o *Observed) DecodeSpec(into any) { o.decodeField("spec", into) }

func (o *Observed) decodeField(name string, into any) {
	if text := o.content[name]; text != nil {
		o.check(unmarshal(text, into))
	}
}

func (o *Observed) check(err error) {
	if err != nil && o.request.err == nil {
		o.request.err = badRequest("%s is not valid: %.300s", o, err)
	}
}

func (o *Observed) String() string { return o.key().String() }

func (o *Observed) key() objectKey { return objectKey{o.group, o.Namespace, o.Name} }

type objectKey struct{ group, namespace, name string }

func (k objectKey) kind() string {
	kind, _, _ := strings.Cut(k.group, ".")
	return kind
}

func (k objectKey) String() string {
	if k.namespace == "" {
		return k.kind() + " " + k.name
	}
	return k.kind() + " " + k.namespace + "/" + k.name
}

// ref names the object as kubectl takes it.
func (k objectKey) ref() string { return strings.ToLower(k.kind()) + "/" + k.name }

func (k objectKey) compare(other objectKey) int {
	return cmp.Or(cmp.Compare(k.group, other.group), cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name))
}

// index holds the children of a request, or its related objects.
type index struct {
	all   []*Observed
	byKey map[objectKey]*Observed
	// groups includes those that are empty.
	groups []string
}

func (i index) of(resources []Resource) []*Observed {
	var found []*Observed
	for _, resource := range resources {
		group := resource.group()
		for _, object := range i.all {
			if object.group == group {
				found = append(found, object)
			}
		}
	}
	return found
}
