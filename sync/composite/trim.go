package composite

import (
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/davit-dev/davit/sync/pod"
)

// maxSkippedSize is the longest JSON that an object in etcd can have: each of its 1.5 MiB can be escaped as six bytes.
const maxSkippedSize = 10 << 20

// ErrTooLarge says that a request does not fit, even when it is trimmed.
var ErrTooLarge = errors.New("the request is too large")

var errSkip = errors.New("leave this member out")

// Uses tells whether an object is the parent's concern. One that a tenant has labelled in their own namespace is not.
func (r *Request) Uses(o *Observed) bool {
	return o.Namespace == "" || o.Namespace == r.Home() || r.parent.uses(o)
}

// Filter gets the text of each object that Trim would keep, children first. It returns a shorter text, or nil to leave the object out.
type Filter func(o *Observed, text []byte) []byte

// Trim copies a request into buffer, without the objects that its parent does not use. Metacontroller
// selects the objects of a cluster-scoped parent in all namespaces, so tenants could fill its requests
// until the server refused them. Trim holds one object at a time, however long the request is.
func (c *Controller) Trim(body io.Reader, settings *pod.Settings, buffer []byte) ([]byte, error) {
	t := &trimmer{reader: newReader(&Request{Settings: settings, controller: c}, body, maxSkippedSize), out: buffer}
	err := t.copyMembers(func(key string) error {
		if key == "children" || key == "related" {
			return t.copyMembers(t.copyGroup)
		}
		return t.value(func(text []byte) error {
			if key == "parent" {
				t.readParent(text)
			}
			return t.write(text)
		})
	})
	if err != nil && !errors.Is(err, ErrTooLarge) {
		return nil, badRequest("the body must be a JSON object with parent and children: %.300s", err)
	}
	return t.out, err
}

type trimmer struct {
	reader
	out []byte
}

// readParent leaves it to the hook to refuse a parent that is not valid.
func (t *trimmer) readParent(text []byte) {
	if parent, err := readerOf(t.request, text).object(t.request.controller.Parent.group()); err == nil {
		_ = t.request.bind(parent)
	}
}

func (t *trimmer) copyGroup(group string) error {
	return t.copyMembers(func(string) error {
		return t.value(func(text []byte) error {
			var outline struct {
				Metadata struct {
					Namespace, Name   string
					CreationTimestamp time.Time
				}
				Status json.RawMessage
			}
			// Metacontroller sends the parent first.
			if t.request.Parent == nil || json.Unmarshal(text, &outline) != nil {
				return t.write(text)
			}
			object := &Observed{
				Namespace: outline.Metadata.Namespace,
				Name:      outline.Metadata.Name,
				request:   t.request,
				group:     group,
				metadata:  metadata{CreationTimestamp: outline.Metadata.CreationTimestamp},
				content:   map[string]json.RawMessage{"status": outline.Status},
			}
			if !t.request.Uses(object) {
				return errSkip
			}
			if text = t.request.parent.filter(object, text); text == nil {
				return errSkip
			}
			return t.write(text)
		})
	})
}

// copyMembers writes the object that comes next. copyValue writes the value of each member, or returns errSkip.
func (t *trimmer) copyMembers(copyValue func(key string) error) error {
	if err := t.write([]byte("{")); err != nil {
		return err
	}
	separator := ""
	err := t.members(func(key string) error {
		start := len(t.out)
		name, err := json.Marshal(key)
		if err == nil {
			err = t.write([]byte(separator + string(name) + ":"))
		}
		if err == nil {
			err = copyValue(key)
		}
		if errors.Is(err, errSkip) {
			t.out = t.out[:start]
			return nil
		}
		separator = ","
		return err
	})
	if err != nil {
		return err
	}
	return t.write([]byte("}"))
}

// value passes the text of the next value to use, which must not keep it.
func (t *trimmer) value(use borrowed) error {
	return t.limited(func() error { return t.Decode(&use) })
}

// borrowed gets a value's text from the decoder's own buffer, with no copy.
type borrowed func(text []byte) error

func (b *borrowed) UnmarshalJSON(text []byte) error { return (*b)(text) }

func (t *trimmer) write(text []byte) error {
	if len(t.out)+len(text) > cap(t.out) {
		return ErrTooLarge
	}
	t.out = append(t.out, text...)
	return nil
}
