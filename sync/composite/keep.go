package composite

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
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
	lastApplied := member(o.annotations, lastAppliedAnnotation)
	owned := o.ownedFields(parent, lastApplied.Str).members()
	kind, apiVersion, _ := strings.Cut(o.group, ".")
	answer := make(object, 0, min(len(o.raw)/2, 4<<10)).open().text(`"apiVersion"`, apiVersion).text(`"kind"`, kind)

	answer = answer.key(`"metadata"`).open().text(`"name"`, o.Name)
	if o.Namespace != "" {
		answer = answer.text(`"namespace"`, o.Namespace)
	}
	metadata := owned.find("metadata").members()
	if fields := metadata.find("labels"); fields.exists() && o.labels.Exists() {
		answer = project(answer.key(`"labels"`), o.labels, fields, 2)
	}
	if fields := metadata.find("annotations"); fields.exists() && o.annotations.Exists() {
		answer = project(answer.key(`"annotations"`), blanked(o.annotations, lastApplied), fields, 2)
	}
	answer = answer.close()

	for key, live := range o.content {
		if fields := owned.find(key.Str); fields.exists() {
			answer = project(answer.key(key.Raw), live, fields, 1)
		}
	}
	return json.RawMessage(answer.close())
}

func (o *Observed) ownedFields(parent types.UID, lastApplied string) shape {
	if valid(lastApplied) && !crowded(lastApplied) {
		return shape{applied, lastApplied}
	}
	records := o.metadata.Get("managedFields")
	// The manager's name is the user's choice, but only ours applies our owner reference.
	owner := `k:{"uid":"` + string(parent) + `"}`
	for _, entry := range records.ForEach {
		fields := entry.Get("fieldsV1")
		if entry.Get("operation").Str == "Apply" && member(fields.Get("f:metadata.f:ownerReferences"), owner).Exists() && !crowded(fields.Raw) {
			return shape{managed, fields.Raw}
		}
	}
	// Adopted and never applied: under either strategy nothing is ours yet, and
	// claiming a field now would remove it later.
	if records.Exists() {
		return shape{applied, `{"metadata":{"labels":{"` + ownerLabel + `":""}}}`}
	}
	return shape{source: unrecorded}
}

// project appends the part of a live value that is ours.
func project(into object, live gjson.Result, owned shape, depth int) object {
	if live.Type != gjson.JSON || depth > maxShapeDepth || owned.covers(live) || crowded(live.Raw) {
		return append(into, live.Raw...)
	}
	if live.IsObject() {
		members := owned.members()
		into = into.open()
		for key, value := range live.ForEach {
			if fields := members.find(key.Str); fields.exists() && key.Str != lastAppliedAnnotation {
				into = project(into.key(key.Raw), value, fields, depth+1)
			}
		}
		return into.close()
	}
	items, merged := owned.items(live.Array())
	if !merged {
		return append(into, live.Raw...)
	}
	into = append(into, '[')
	for item, fields := range items {
		if into[len(into)-1] != '[' {
			into = append(into, ',')
		}
		into = project(into, item, fields, depth+1)
	}
	return append(into, ']')
}

// source is where a shape is read from.
type source int

const (
	// applied is the last-applied annotation of dynamic apply.
	applied source = iota
	// managed is the managedFields of server-side apply.
	managed
	// unrecorded is for an object that came with neither: all of it is kept.
	unrecorded
)

// shape names the fields that we own in one value.
type shape struct {
	source source
	text   string
}

func (s shape) exists() bool { return s.text != "" || s.source == unrecorded }

// covers tells at a glance that a value is ours with all that is in it.
func (s shape) covers(live gjson.Result) bool {
	if s.source == managed {
		return strings.Trim(s.text, "{} \t\r\n") == ""
	}
	return s.text == live.Raw
}

// memberShapes are the shapes of an object's members, sorted by name.
type memberShapes struct {
	source source
	list   [][2]string
}

func (s shape) members() memberShapes {
	m := memberShapes{s.source, make([][2]string, 0, 8)}
	for key, value := range gjson.Parse(s.text).ForEach {
		if name, isField := strings.CutPrefix(key.Str, "f:"); s.source == managed && isField {
			m.list = append(m.list, [2]string{name, value.Raw})
		} else if s.source == applied {
			m.list = append(m.list, [2]string{key.Str, value.Raw})
		}
	}
	slices.SortFunc(m.list, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return m
}

func (m memberShapes) find(name string) shape {
	if i, found := slices.BinarySearchFunc(m.list, name, func(entry [2]string, name string) int { return strings.Compare(entry[0], name) }); found {
		return shape{m.source, m.list[i][1]}
	}
	return shape{source: m.source}
}

// items gives the live items of a list that are ours, or false if the list is one value.
func (s shape) items(live []gjson.Result) (iter.Seq2[gjson.Result, shape], bool) {
	record := gjson.Parse(s.text)
	if s.source == managed {
		return managedItems(record, live), true
	}
	sent := record.Array()
	key := mergeKey(slices.Concat(live, sent))
	return func(yield func(gjson.Result, shape) bool) {
		byKey := make(map[string]gjson.Result, len(live))
		for _, item := range live {
			byKey[item.Get(key).String()] = item
		}
		// In the order that was applied, or the annotation would be written again.
		for _, entry := range sent {
			id := entry.Get(key).String()
			if item, ok := byKey[id]; ok && !yield(item, shape{applied, entry.Raw}) {
				return
			}
			delete(byKey, id)
		}
	}, key != "" && s.source == applied
}

func mergeKey(items []gjson.Result) string {
	for _, key := range mergeKeys {
		if len(items) > 0 && !slices.ContainsFunc(items, func(item gjson.Result) bool { return !item.IsObject() || !item.Get(key).Exists() }) {
			return key
		}
	}
	return ""
}

// managedItems matches items with the keys of managedFields: `k:{"name":"x"}`, or `v:"x"` in a set.
func managedItems(record gjson.Result, live []gjson.Result) iter.Seq2[gjson.Result, shape] {
	var names []string
	identity := func(item gjson.Result) string {
		if names == nil {
			return item.String()
		}
		var id strings.Builder
		for _, name := range names {
			id.WriteString(strconv.Quote(member(item, name).String()))
		}
		return id.String()
	}
	owned := map[string]string{}
	for key, fields := range record.ForEach {
		kind, text, _ := strings.Cut(key.Str, ":")
		if kind == "k" && names == nil {
			for name := range gjson.Parse(text).ForEach {
				names = append(names, name.Str)
			}
			// No list of Kubernetes has more keys.
			names = names[:min(len(names), 4)]
		}
		if kind == "k" || kind == "v" {
			owned[identity(gjson.Parse(text))] = fields.Raw
		}
	}
	return func(yield func(gjson.Result, shape) bool) {
		for _, item := range live {
			if fields, ok := owned[identity(item)]; ok && !yield(item, shape{managed, fields}) {
				return
			}
			delete(owned, identity(item))
		}
	}
}
