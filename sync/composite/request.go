package composite

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/pod"
)

// maxObjectSize is above what etcd stores, and bounds what is decoded in full.
const maxObjectSize = 4 << 20

// Request is what Metacontroller knows of one parent.
type Request struct {
	Parent   metav1.Object
	Settings *pod.Settings
	// Now is in UTC and whole seconds, as status stores it.
	Now time.Time
	// Preview is set when nothing is observed and every stage's children are wanted.
	Preview bool

	controller     *Controller
	parent         *boundParent
	finalizing     bool
	controllerJSON gjson.Result
	children       *index
	relatedJSON    gjson.Result
	related        *index
	// err is the first fault found in a part of the request that is read lazily.
	err error
}

// RequestError says why a request cannot be understood.
type RequestError struct{ text string }

func (e *RequestError) Error() string { return e.text }

func badRequest(format string, args ...any) error {
	return &RequestError{fmt.Sprintf(format, args...)}
}

// parse decodes the parent and finds the children. Most of a request is the
// controller, managedFields and last-applied text, which is only skipped over.
func (c *Controller) parse(body []byte, settings *pod.Settings, now time.Time) (*Request, error) {
	text := unsafe.String(unsafe.SliceData(body), len(body)) //nolint:gosec // read only; saves a copy of up to 32 MiB
	if !valid(text) {
		return nil, badRequest("the body is not JSON: %v", json.Unmarshal(body, &struct{}{}))
	}
	document := newCursor(text)
	if !document.atObject() {
		return nil, badRequest("the body must be a JSON object with parent and children")
	}
	r := &Request{Settings: settings, Now: now.UTC().Truncate(time.Second), controller: c, children: &index{}}
	var parent gjson.Result
	for key := range document.keys {
		switch key {
		case "controller":
			r.controllerJSON = document.next()
		case "parent":
			parent = document.next()
		case "children":
			r.children = r.newIndex("children", document)
		case "related":
			r.relatedJSON = document.next()
		case "finalizing":
			value := document.next()
			if !value.IsBool() {
				return nil, badRequest("finalizing must be true or false")
			}
			r.finalizing = value.Bool()
		}
	}
	if err := r.parseParent(parent); err != nil {
		return nil, err
	}
	if r.relatedJSON.Type != gjson.Null && !r.relatedJSON.IsObject() {
		return nil, badRequest("related must be an object keyed by Kind.apiVersion")
	}
	return r, r.err
}

func (r *Request) parseParent(parent gjson.Result) error {
	want := r.controller.Parent
	if !parent.IsObject() {
		return badRequest("parent is missing: it must be a %s", want.Kind)
	}
	if len(parent.Raw) > maxObjectSize {
		return badRequest("parent is larger than %d MiB", maxObjectSize>>20)
	}
	if version, kind := parent.Get("apiVersion").Str, parent.Get("kind").Str; version != want.APIVersion || kind != want.Kind {
		return badRequest("parent has apiVersion %.80q and kind %.80q, but this hook serves %s %s", version, kind, want.APIVersion, want.Kind)
	}
	var err error
	if r.parent, err = r.controller.decode(withoutRecords(parent)); err != nil {
		return badRequest("parent is not a valid %s: %.300s", want.Kind, err)
	}
	r.Parent = r.parent.meta
	if r.Parent.GetName() == "" {
		return badRequest("parent.metadata.name is missing")
	}
	if !want.Cluster && r.Parent.GetNamespace() == "" {
		return badRequest("parent.metadata.namespace is missing")
	}
	return nil
}

func (r *Request) fail(format string, args ...any) {
	if r.err == nil {
		r.err = badRequest(format, args...)
	}
}

// Home is where the parent's Jobs run: its own namespace, or davit's for a cluster-scoped kind.
func (r *Request) Home() string {
	if r.controller.Parent.Cluster {
		return r.Settings.Namespace
	}
	return r.Parent.GetNamespace()
}

// Meta is the metadata of a child. Later labels win.
func Meta(namespace, name string, labels ...map[string]string) metav1.ObjectMeta {
	merged := map[string]string{"app.kubernetes.io/managed-by": "davit"}
	for _, more := range labels {
		maps.Copy(merged, more)
	}
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: merged}
}

// Child returns an observed child, or nil.
func (r *Request) Child(resource Resource, namespace, name string) *Observed {
	return r.children.byKey[objectKey{resource.group(), namespace, name}]
}

// ChildOf returns the observed counterpart of a desired child, or nil.
func (r *Request) ChildOf(desired Object) *Observed {
	return r.Child(resourceOf(desired), desired.GetNamespace(), desired.GetName())
}

// Children returns the observed children of some kinds, ordered by namespace and
// name within each. A cluster-scoped parent adopts labelled objects from every
// namespace, so check the namespace before you believe one.
func (r *Request) Children(resources ...Resource) []*Observed {
	return r.children.of(resources)
}

// Related returns a related object, or nil. The parent's own children can be among them.
func (r *Request) Related(resource Resource, namespace, name string) *Observed {
	return r.relatedIndex().byKey[objectKey{resource.group(), namespace, name}]
}

// AllRelated returns the related objects of some kinds, ordered as Children are.
func (r *Request) AllRelated(resources ...Resource) []*Observed {
	return r.relatedIndex().of(resources)
}

func (r *Request) relatedIndex() *index {
	if r.related == nil {
		r.related = r.newIndex("related", newCursor(r.relatedJSON.Raw))
	}
	return r.related
}

// Kubectl is the start of a kubectl command for a message, aimed at one namespace.
func Kubectl(namespace string) string {
	if namespace == "" {
		return "kubectl"
	}
	return "kubectl -n " + namespace
}

// Ref names the parent as kubectl takes it, with its group: upstream's plurals equal ours.
func (r *Request) Ref() string {
	return r.controller.Parent.Plural + ".davit.dev/" + r.Parent.GetName()
}
