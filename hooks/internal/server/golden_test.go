package server

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/fielddiff"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

// effect is a response, written as what it does to the request's children. Together with
// the request it gives every field of the response, and it leaves out what nobody would read.
type effect struct {
	Status             json.RawMessage              `json:"status"`
	ResyncAfterSeconds float64                      `json:"resyncAfterSeconds,omitempty"`
	Finalized          bool                         `json:"finalized,omitempty"`
	Unchanged          []string                     `json:"unchanged,omitempty"`
	Deleted            []string                     `json:"deleted,omitempty"`
	Changed            map[string][]fielddiff.Field `json:"changed,omitempty"`
	Created            []*synctest.Object           `json:"created,omitempty"`
}

func effectOf(t *testing.T, observed []*synctest.Object, answer synctest.Answer) effect {
	t.Helper()
	e := effect{Status: answer.Status, ResyncAfterSeconds: answer.ResyncAfterSeconds, Finalized: answer.Finalized}
	e.Changed = map[string][]fielddiff.Field{}
	before := map[string]*synctest.Object{}
	for _, child := range observed {
		before[synctest.Key(child)] = child
	}
	for _, child := range answer.Children {
		key := synctest.Key(child)
		if before[key] == nil {
			e.Created = append(e.Created, child)
		} else if fields := fielddiff.Between(lastAnswer(t, before[key]), withoutOthersFields(child)); len(fields) > 0 {
			e.Changed[key] = fields
		} else {
			e.Unchanged = append(e.Unchanged, key)
		}
		delete(before, key)
	}
	for key := range before {
		e.Deleted = append(e.Deleted, key)
	}
	slices.Sort(e.Unchanged)
	slices.Sort(e.Deleted)
	return e
}

// omitting leaves out the changed fields whose path contains a text, unless that is empty.
func (e effect) omitting(text string) effect {
	for key, fields := range e.Changed {
		e.Changed[key] = slices.DeleteFunc(fields, func(field fielddiff.Field) bool { return text != "" && strings.Contains(field.Path, text) })
	}
	return e
}

// lastAnswer is what a child was last applied as. A captured child has that in an
// annotation. A trimmed one has nothing else than that, and what the API server adds.
func lastAnswer(t *testing.T, child *synctest.Object) map[string]any {
	t.Helper()
	if applied := child.GetAnnotations()[synctest.LastApplied]; applied != "" {
		return withoutOthersFields(synctest.Parse(t, applied))
	}
	child = child.DeepCopy()
	delete(child.Object, "status")
	for _, field := range []string{"uid", "generation", "creationTimestamp", "deletionTimestamp", "ownerReferences", "managedFields", "resourceVersion"} {
		unstructured.RemoveNestedField(child.Object, "metadata", field)
	}
	return withoutOthersFields(child)
}

// withoutOthersFields leaves out Metacontroller's label and a worker's report.
func withoutOthersFields(child *synctest.Object) map[string]any {
	fields := child.DeepCopy().Object
	unstructured.RemoveNestedField(fields, "metadata", "labels", composite.OwnerLabel)
	if data, _ := fields["data"].(map[string]any); len(data) == 1 && data[task.ReportKey] != nil {
		delete(fields, "data")
	}
	return fields
}

// indent writes a value on one line if that is short, and otherwise each of its members on a line of its own.
func indent(value gjson.Result, margin string) string {
	const width = 120
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var members []string
	value.ForEach(func(key, member gjson.Result) bool {
		members = append(members, strings.TrimPrefix(key.Raw+": ", ": ")+indent(member, margin+"  "))
		return true
	})
	open, end := value.Raw[:1], value.Raw[len(value.Raw)-1:]
	if line := strings.Join(members, ", "); len(margin+line) <= width && !strings.Contains(line, "\n") {
		return open + line + end
	}
	return open + "\n  " + margin + strings.Join(members, ",\n  "+margin) + "\n" + margin + end
}
