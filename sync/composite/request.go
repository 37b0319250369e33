package composite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/pod"
)

// Request is what Metacontroller knows of one parent.
type Request struct {
	Parent   metav1.Object
	Settings *pod.Settings
	// Now is in UTC and whole seconds, as status stores it.
	Now time.Time
	// Preview is set when nothing is observed and every stage's children are wanted.
	Preview bool

	controller        *Controller
	parent            *boundParent
	observedParent    *Observed
	finalizing        bool
	registration      registration
	children, related index
	// err is the first fault found in a part of the request that is read lazily.
	err error
}

// registration is the part of the CompositeController that is read.
type registration struct {
	Spec struct {
		ParentResource struct {
			LabelSelector *struct{} `json:"labelSelector"`
		} `json:"parentResource"`
	} `json:"spec"`
}

// RequestError says why a request cannot be understood.
type RequestError struct{ text string }

func (e *RequestError) Error() string { return e.text }

func badRequest(format string, args ...any) error {
	return &RequestError{fmt.Sprintf(format, args...)}
}

func (c *Controller) parse(body []byte, settings *pod.Settings, now time.Time) (*Request, error) {
	if !utf8.Valid(body) {
		return nil, badRequest("the body is not JSON: it is not UTF-8")
	}
	r := &Request{Settings: settings, Now: now.UTC().Truncate(time.Second), controller: c}
	parent, err := r.read(body)
	if err == nil {
		return r, r.bind(parent)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, &struct{}{})); ok {
		return nil, badRequest("the body is not JSON: %v", syntax)
	}
	if _, ok := errors.AsType[*RequestError](err); ok {
		return nil, err
	}
	return nil, badRequest("the body must be a JSON object with parent and children")
}

// read fills the request from its body, and returns the parent.
func (r *Request) read(body []byte) (parent *Observed, err error) {
	d := readerOf(r, body)
	err = d.members(func(key string) (err error) {
		switch key {
		case "children":
			r.children, err = d.index(key)
			return err
		case "related":
			r.related, err = d.index(key)
			return err
		case "finalizing":
			if d.Decode(&r.finalizing) != nil {
				return badRequest("finalizing must be true or false")
			}
		case "parent":
			parent, err = d.object(r.controller.Parent.group())
		case "controller":
			err = d.limited(func() error { return d.Decode(&r.registration) })
		default:
			err = d.limited(func() error { return d.Decode(&json.RawMessage{}) })
		}
		if err != nil {
			return badRequest("%.80s: %.300s", key, err)
		}
		return nil
	})
	if err == nil && len(bytes.TrimSpace(body)) != len(bytes.TrimSpace(body[:d.InputOffset()])) {
		err = errors.New("text follows the object")
	}
	return parent, err
}

// bind decodes the parent into its kind's type.
func (r *Request) bind(parent *Observed) error {
	want := r.controller.Parent
	if parent == nil {
		return badRequest("parent is missing: it must be a %s", want.Kind)
	}
	version, kind := lenient[string](parent.content["apiVersion"]), lenient[string](parent.content["kind"])
	if version != want.APIVersion || kind != want.Kind {
		return badRequest("parent has apiVersion %.80q and kind %.80q, but this hook serves %s %s", version, kind, want.APIVersion, want.Kind)
	}
	var err error
	if r.parent, err = r.controller.decode(parent); err != nil {
		return badRequest("parent is not a valid %s: %.300s", want.Kind, err)
	}
	r.Parent, r.observedParent = r.parent.meta, parent
	if parent.Name == "" {
		return badRequest("parent.metadata.name is missing")
	}
	if !want.Cluster && parent.Namespace == "" {
		return badRequest("parent.metadata.namespace is missing")
	}
	return nil
}

// Kind is the parent's kind.
func (r *Request) Kind() Resource { return r.controller.Parent }

// Changed is when the parent was last written, not counting its status.
func (r *Request) Changed() time.Time { return r.observedParent.Changed() }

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
	return r.Child(ResourceOf(desired), desired.GetNamespace(), desired.GetName())
}

// Children returns the observed children of some kinds, ordered by namespace and
// name within each. A cluster-scoped parent adopts labelled objects from every
// namespace, so check the namespace before you believe one.
func (r *Request) Children(resources ...Resource) []*Observed {
	return r.children.of(resources)
}

// Related returns a related object, or nil. The parent's own children can be among them.
func (r *Request) Related(resource Resource, namespace, name string) *Observed {
	return r.related.byKey[objectKey{resource.group(), namespace, name}]
}

// Asked tells whether a related rule for a kind is in force. After an upgrade of
// davit, Metacontroller can go on with the earlier rules for twenty minutes.
func (r *Request) Asked(resource Resource) bool {
	return slices.Contains(r.related.groups, resource.group())
}

// AllRelated returns the related objects of some kinds, ordered as Children are.
func (r *Request) AllRelated(resources ...Resource) []*Observed {
	return r.related.of(resources)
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
