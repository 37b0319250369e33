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

func (r *Request) newIndex(field string, text *cursor) *index {
	found := &index{byKey: map[objectKey]*Observed{}}
	if text.atNothing() {
		return found
	}
	if !text.atObject() {
		r.fail("%s must be an object keyed by Kind.apiVersion", field)
		return found
	}
	for group := range text.keys {
		if text.atNothing() {
			continue
		}
		if !text.atObject() || !strings.Contains(group, ".") {
			r.fail("%s[%.80q] must be keyed Kind.apiVersion and hold an object keyed by namespace/name", field, group)
			return found
		}
		for key := range text.keys {
			observed := r.newObserved(group, text)
			switch {
			case observed.Name == "":
				r.fail("%s[%.80q][%.320q] must be an object with metadata.name", field, group, key)
				return found
			case len(observed.raw) > maxObjectSize:
				r.fail("%s[%.80q][%.320q] is larger than %d MiB", field, group, key, maxObjectSize>>20)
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

func (r *Request) newObserved(group string, text *cursor) *Observed {
	o, start := &Observed{request: r, group: group}, *text
	for key := range text.keys {
		switch key {
		case "metadata":
			o.readMetadata(text)
		case "spec":
			o.spec = text.next()
		case "status":
			o.status = text.next()
		case "apiVersion", "kind":
		default:
			o.beyondSpec = true
		}
	}
	o.raw = text.since(start)
	return o
}

func (o *Observed) readMetadata(text *cursor) {
	start := *text
	for key := range text.keys {
		switch key {
		case "name":
			o.Name = text.next().Str
		case "namespace":
			o.Namespace = text.next().Str
		case "labels":
			o.labels = text.next()
		case "annotations":
			o.annotations = text.next()
		case "generation":
			o.generation = text.next().Int()
		case "deletionTimestamp":
			o.terminating = !text.atNothing()
		}
	}
	o.metadata = gjson.Parse(text.since(start))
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
