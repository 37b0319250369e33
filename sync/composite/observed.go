package composite

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"
)

// maxObjects bounds the children, and the related objects, of one request.
const maxObjects = 10000

// Observed is an object as it is in the cluster. It is decoded only as far as it is read.
type Observed struct {
	Namespace, Name string

	request *Request
	group   string
	raw     string
	// Parts of raw.
	metadata, labels, annotations, spec, status gjson.Result
	generation                                  int64
	terminating                                 bool
	// beyondSpec is set if the object has content outside spec, such as a ConfigMap's data.
	beyondSpec bool
}

// Kind is the object's kind.
func (o *Observed) Kind() string {
	kind, _, _ := strings.Cut(o.group, ".")
	return kind
}

// UID is the object's UID.
func (o *Observed) UID() types.UID { return types.UID(o.metadata.Get("uid").Str) }

// Label returns a label's value, or "".
func (o *Observed) Label(key string) string { return member(o.labels, key).Str }

// Annotation returns an annotation's value, or "".
func (o *Observed) Annotation(key string) string { return member(o.annotations, key).Str }

// Data returns an entry of a ConfigMap, or "".
func (o *Observed) Data(key string) string { return member(gjson.Get(o.raw, "data"), key).Str }

// Terminating tells whether the object is being deleted.
func (o *Observed) Terminating() bool { return o.terminating }

// Created is when the object was created, or the zero time.
func (o *Observed) Created() time.Time { return o.metadata.Get("creationTimestamp").Time() }

// Controller returns the kind, name and UID of the owner that controls the object, if any.
func (o *Observed) Controller() (kind, name string, uid types.UID) {
	for _, owner := range o.metadata.Get("ownerReferences").ForEach {
		if owner.Get("controller").Bool() {
			return owner.Get("kind").Str, owner.Get("name").Str, types.UID(owner.Get("uid").Str)
		}
	}
	return "", "", ""
}

// Decode fills a typed object, but for managedFields and last-applied annotations.
// If that fails, the whole request is answered 400.
func (o *Observed) Decode(into any) { o.decode(withoutRecords(gjson.Parse(o.raw)), into) }

// DecodeStatus is Decode for the status alone, and far cheaper.
func (o *Observed) DecodeStatus(into any) {
	if o.status.Exists() {
		o.decode([]byte(o.status.Raw), into)
	}
}

// DecodeSpec is Decode for the spec alone. It is cheapest into a type with few fields.
func (o *Observed) DecodeSpec(into any) {
	if o.spec.Exists() {
		o.decode([]byte(o.spec.Raw), into)
	}
}

func (o *Observed) decode(text []byte, into any) {
	if err := unmarshal(text, into); err != nil {
		o.request.fail("%s is not valid: %.300s", o, err)
	}
}

// content yields the members that are neither type, metadata nor status.
func (o *Observed) content(yield func(key, value gjson.Result) bool) {
	if !o.beyondSpec {
		// This spares a second pass over the metadata, which is most of the text.
		if o.spec.Exists() {
			yield(gjson.Parse(`"spec"`), o.spec)
		}
		return
	}
	for key, value := range gjson.Parse(o.raw).ForEach {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key.Str) && !yield(key, value) {
			return
		}
	}
}

func (o *Observed) String() string { return describe(o.Kind(), o.Namespace, o.Name) }

func (o *Observed) key() objectKey { return objectKey{o.group, o.Namespace, o.Name} }

func describe(kind, namespace, name string) string {
	if namespace == "" {
		return kind + " " + name
	}
	return kind + " " + namespace + "/" + name
}

type objectKey struct{ group, namespace, name string }

func (k objectKey) compare(other objectKey) int {
	return cmp.Or(cmp.Compare(k.group, other.group), cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name))
}

// index holds the children of a request, or its related objects.
type index struct {
	all   []*Observed
	byKey map[objectKey]*Observed
}

func (r *Request) newIndex(field string, groups gjson.Result) *index {
	found := &index{byKey: map[objectKey]*Observed{}}
	if groups.Type == gjson.Null {
		return found
	}
	if !groups.IsObject() {
		r.fail("%s must be an object keyed by Kind.apiVersion", field)
		return found
	}
	for group, objects := range groups.ForEach {
		if objects.Type == gjson.Null {
			continue
		}
		if !objects.IsObject() || !strings.Contains(group.Str, ".") {
			r.fail("%s[%.80q] must be keyed Kind.apiVersion and hold an object keyed by namespace/name", field, group.Str)
			return found
		}
		for key, object := range objects.ForEach {
			observed := r.newObserved(group.Str, object)
			switch {
			case observed.Name == "":
				r.fail("%s[%.80q][%.320q] must be an object with metadata.name", field, group.Str, key.Str)
				return found
			case len(object.Raw) > maxObjectSize:
				r.fail("%s[%.80q][%.320q] is larger than %d MiB", field, group.Str, key.Str, maxObjectSize>>20)
				return found
			case len(found.all) == maxObjects:
				r.fail("%s holds more than %d objects", field, maxObjects)
				return found
			case found.byKey[observed.key()] == nil:
				found.all = append(found.all, observed)
				found.byKey[observed.key()] = observed
			}
		}
	}
	slices.SortFunc(found.all, func(a, b *Observed) int { return a.key().compare(b.key()) })
	return found
}

func (r *Request) newObserved(group string, object gjson.Result) *Observed {
	o := &Observed{request: r, group: group, raw: object.Raw}
	for key, value := range object.ForEach {
		switch key.Str {
		case "metadata":
			o.metadata = value
		case "spec":
			o.spec = value
		case "status":
			o.status = value
		case "apiVersion", "kind":
		default:
			o.beyondSpec = true
		}
	}
	for key, value := range o.metadata.ForEach {
		switch key.Str {
		case "name":
			o.Name = value.Str
		case "namespace":
			o.Namespace = value.Str
		case "labels":
			o.labels = value
		case "annotations":
			o.annotations = value
		case "generation":
			o.generation = value.Int()
		case "deletionTimestamp":
			o.terminating = value.Type != gjson.Null
		}
	}
	return o
}

func (i *index) of(resources []Resource) []*Observed {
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
