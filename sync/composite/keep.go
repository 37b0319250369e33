package composite

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"
)

const lastAppliedAnnotation = "metacontroller.k8s.io/last-applied-configuration"

// maxShapeDepth is far beyond any child. A tenant can edit the annotation that
// gives the shape, so its depth must not set the cost.
const maxShapeDepth = 24

// mergeKeys are the fields by which Metacontroller merges a list, best first.
var mergeKeys = []string{"containerPort", "port", "mountPath", "name", "uid", "ip", "path"}

// kept is the answer that leaves a child as it is: its live values for the fields
// that we own. Fewer fields would be removed from it, more would never settle, and
// the values in the last-applied annotation are text that a tenant can edit.
func (o *Observed) kept(parent types.UID) json.RawMessage {
	owned := o.ownedFields(parent)
	kind, apiVersion, _ := strings.Cut(o.group, ".")

	var metadata object
	metadata.addString("name", o.Name)
	if o.Namespace != "" {
		metadata.addString("namespace", o.Namespace)
	}
	for _, name := range []string{"labels", "annotations"} {
		live, fields := member(o.metadata, name), owned.field("metadata").field(name)
		if live.Exists() && fields.exists() {
			metadata.add(name, project(live, fields, 2))
		}
	}

	var answer object
	answer.addString("apiVersion", apiVersion)
	answer.addString("kind", kind)
	answer.add("metadata", metadata.close())
	for key, live := range gjson.Parse(o.raw).ForEach {
		if fields := owned.field(key.Str); fields.exists() && !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key.Str) {
			answer.add(key.Str, project(live, fields, 1))
		}
	}
	return answer.close()
}

func (o *Observed) ownedFields(parent types.UID) shape {
	if applied := o.Annotation(lastAppliedAnnotation); json.Valid([]byte(applied)) {
		return appliedShape{gjson.Parse(applied)}
	}
	// The manager's name is the user's choice, but only ours applies our owner reference.
	owner := `k:{"uid":"` + string(parent) + `"}`
	for _, entry := range o.metadata.Get("managedFields").ForEach {
		fields := entry.Get("fieldsV1")
		if entry.Get("operation").Str == "Apply" && member(fields.Get("f:metadata.f:ownerReferences"), owner).Exists() {
			return managedShape{fields}
		}
	}
	// Adopted and never applied: under either strategy nothing is ours yet, and
	// claiming a field now would remove it later.
	if o.metadata.Get("managedFields").Exists() {
		return appliedShape{gjson.Parse(`{"metadata":{"labels":{"` + ownerLabel + `":""}}}`)}
	}
	return everything{}
}

// shape names the fields of an object that we own.
type shape interface {
	exists() bool
	// whole tells that the live value is ours with all that is in it.
	whole(live gjson.Result) bool
	field(name string) shape
	// items calls yield with the live items of a list that are ours.
	items(live gjson.Result, yield func(gjson.Result, shape))
}

func project(live gjson.Result, owned shape, depth int) []byte {
	if live.Type != gjson.JSON || depth > maxShapeDepth || owned.whole(live) {
		return []byte(live.Raw)
	}
	if live.IsArray() {
		text := []byte{'['}
		owned.items(live, func(item gjson.Result, fields shape) {
			if len(text) > 1 {
				text = append(text, ',')
			}
			text = append(text, project(item, fields, depth+1)...)
		})
		return append(text, ']')
	}
	var result object
	for key, value := range live.ForEach {
		if fields := owned.field(key.Str); fields.exists() && key.Str != lastAppliedAnnotation {
			result.add(key.Str, project(value, fields, depth+1))
		}
	}
	return result.close()
}

// appliedShape is read from the last-applied annotation of dynamic apply.
type appliedShape struct{ gjson.Result }

func (s appliedShape) exists() bool            { return s.Exists() }
func (s appliedShape) field(name string) shape { return appliedShape{member(s.Result, name)} }

func (s appliedShape) whole(live gjson.Result) bool {
	return live.IsArray() && s.mergeKey(live) == ""
}

func (s appliedShape) items(live gjson.Result, yield func(gjson.Result, shape)) {
	key := s.mergeKey(live)
	byKey := map[string]gjson.Result{}
	for _, item := range live.ForEach {
		byKey[item.Get(key).String()] = item
	}
	// In the order that was applied, or the annotation would be written again.
	for _, applied := range s.ForEach {
		if item, ok := byKey[applied.Get(key).String()]; ok {
			delete(byKey, applied.Get(key).String())
			yield(item, appliedShape{applied})
		}
	}
}

func (s appliedShape) mergeKey(live gjson.Result) string {
	items := append(live.Array(), s.Array()...)
	for _, key := range mergeKeys {
		if len(items) > 0 && !slices.ContainsFunc(items, func(item gjson.Result) bool { return !item.IsObject() || !item.Get(key).Exists() }) {
			return key
		}
	}
	return ""
}

// managedShape is read from the managedFields of server-side apply.
type managedShape struct{ gjson.Result }

func (s managedShape) exists() bool            { return s.Exists() }
func (s managedShape) field(name string) shape { return managedShape{member(s.Result, "f:"+name)} }

func (s managedShape) whole(gjson.Result) bool {
	for range s.ForEach {
		return false
	}
	return true
}

func (s managedShape) items(live gjson.Result, yield func(gjson.Result, shape)) {
	for _, item := range live.ForEach {
		for key, fields := range s.ForEach {
			if selects(key.Str, item) {
				yield(item, managedShape{fields})
				break
			}
		}
	}
}

// selects tells whether a managedFields key, `k:{"name":"x"}` or `v:"x"`, means this item.
func selects(key string, item gjson.Result) bool {
	if value, ok := strings.CutPrefix(key, "v:"); ok {
		return gjson.Parse(value).String() == item.String()
	}
	fields, ok := strings.CutPrefix(key, "k:")
	for name, value := range gjson.Parse(fields).ForEach {
		ok = ok && member(item, name.Str).String() == value.String()
	}
	return ok
}

// everything is the shape of an object that came with no record of its fields.
type everything struct{}

func (everything) exists() bool                                  { return true }
func (everything) field(string) shape                            { return everything{} }
func (everything) whole(live gjson.Result) bool                  { return live.IsArray() }
func (everything) items(gjson.Result, func(gjson.Result, shape)) {}

// object builds a JSON object from encoded values.
type object []byte

func (o *object) add(name string, value []byte) {
	*o = append(*o, ',')
	*o = append(append(gjson.AppendJSONString(*o, name), ':'), value...)
}

func (o *object) addString(name, value string) { o.add(name, gjson.AppendJSONString(nil, value)) }

func (o *object) close() []byte {
	if len(*o) == 0 {
		return []byte("{}")
	}
	(*o)[0] = '{'
	return append(*o, '}')
}
