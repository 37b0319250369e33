// Package composite turns a kind's list of stages into answers to Metacontroller.
// It owns what is subtle: waiting, keeping, conflicts, conditions and the wire
// form. It does no I/O and has no clock of its own.
package composite

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// Status is a kind's status, which embeds v1alpha1.Status.
type Status interface{ Common() *v1alpha1.Status }

// Definition is all that a kind says about itself. P is its API type.
type Definition[P metav1.Object] struct {
	Parent   Resource
	Children []Resource
	// Status points into the parent. Sync and Finalize edit that status in place,
	// so a field that they leave alone keeps its observed value.
	Status func(P) Status
	// Related, if set, names other objects that Sync needs to see. If they include a
	// child's name, someone else's object under that name is reported as a conflict.
	Related func(P, *pod.Settings) []Rule
	// RelatedKinds are the kinds that Related names and Children does not.
	RelatedKinds []Resource
	// Uses tells whether a cluster-scoped parent needs an object that is in another namespace than davit's.
	// Tenants can make any number of others appear in its requests; see Trim. The object may have only its metadata and its status.
	Uses func(P, *Observed) bool
	// Abridge, if set, returns a Filter for one request. It is for a parent that uses objects of which tenants can make any number.
	Abridge func(P) Filter
	Sync    func(*Request, P) Plan
	// Finalize, if set, gives the kind a finalizer.
	Finalize func(*Request, P) Plan
	// Expired, if set, returns children that are never kept: they go unless a stage that is
	// answered asks for them, also while the spec is refused. It also says when more will expire.
	// A kind with tasks sets task.Expired.
	Expired func(*Request) ([]*Observed, time.Time)
}

// Controller answers the hooks of one kind.
type Controller struct {
	Parent       Resource
	Children     []Resource
	RelatedKinds []Resource
	// HasRelated and HasFinalizer say which hooks Metacontroller should call.
	HasRelated, HasFinalizer bool

	decode  func(parent *Observed) (*boundParent, error)
	expired func(*Request) ([]*Observed, time.Time)
}

// boundParent is a decoded parent with its kind's functions, free of its type.
type boundParent struct {
	meta           metav1.Object
	status         Status
	related        func(*pod.Settings) []Rule
	uses           func(*Observed) bool
	filter         Filter
	sync, finalize func(*Request) Plan
}

// New makes the controller of a kind.
func New[T any, P interface {
	*T
	metav1.Object
}](d Definition[P]) *Controller {
	decode := func(observed *Observed) (*boundParent, error) {
		parent := P(new(T))
		if err := observed.decode(parent); err != nil {
			return nil, err
		}
		filter := func(_ *Observed, text []byte) []byte { return text }
		if d.Abridge != nil {
			filter = d.Abridge(parent)
		}
		return &boundParent{
			filter: filter,
			meta:   parent,
			status: d.Status(parent),
			uses:   func(o *Observed) bool { return d.Uses == nil || d.Uses(parent, o) },
			sync:   func(r *Request) Plan { return d.Sync(r, parent) },
			finalize: func(r *Request) Plan {
				if d.Finalize == nil {
					return Plan{}
				}
				return d.Finalize(r, parent)
			},
			related: func(settings *pod.Settings) []Rule {
				if d.Related == nil {
					return nil
				}
				return d.Related(parent, settings)
			},
		}, nil
	}
	return &Controller{
		Parent: d.Parent, Children: d.Children, RelatedKinds: d.RelatedKinds,
		HasRelated: d.Related != nil, HasFinalizer: d.Finalize != nil, decode: decode, expired: d.Expired,
	}
}

// Name is the CompositeController's name. It is part of the finalizer, and so for ever.
func (c *Controller) Name() string { return "davit-" + c.Parent.Plural }

// child returns the declared kind of child that a request lists under group.
func (c *Controller) child(group string) (Resource, bool) {
	for _, resource := range c.Children {
		if resource.group() == group {
			return resource, true
		}
	}
	return Resource{}, false
}

// Sync answers a sync request.
func (c *Controller) Sync(body []byte, settings *pod.Settings, now time.Time) (*Response, error) {
	r, err := c.parse(body, settings, now)
	if err != nil {
		return nil, err
	}
	if r.finalizing {
		return r.answerFinalize()
	}
	return r.answer(r.parent.sync(r))
}

// Finalize answers a finalize request.
func (c *Controller) Finalize(body []byte, settings *pod.Settings, now time.Time) (*Response, error) {
	r, err := c.parse(body, settings, now)
	if err != nil {
		return nil, err
	}
	r.finalizing = true
	return r.answerFinalize()
}

// Customize answers a customize request.
func (c *Controller) Customize(body []byte, settings *pod.Settings) (*Customization, error) {
	r, err := c.parse(body, settings, time.Time{})
	if err != nil {
		return nil, err
	}
	return &Customization{Rules: append([]Rule{}, r.parent.related(settings)...)}, nil
}

// Preview answers with the children of all stages of a parent, as if each stage
// were reached. A spec that sync would refuse is a *RefusalError.
func (c *Controller) Preview(parent []byte, settings *pod.Settings, now time.Time) (*Response, error) {
	r, err := c.parse([]byte(`{"parent":`+string(parent)+`}`), settings, now)
	if err != nil {
		return nil, err
	}
	r.Preview = true
	return r.answer(r.parent.sync(r))
}

func (r *Request) answerFinalize() (*Response, error) {
	if !r.leavesShard() {
		return r.answer(r.parent.finalize(r))
	}
	response := r.response()
	response.Finalized = true
	for _, child := range r.children.all {
		response.Children = append(response.Children, child.kept())
	}
	return response, nil
}

// leavesShard tells a parent that no longer matches its controller's label
// selector from one that is being deleted. Metacontroller finalizes both, but
// the first lives on under another controller and must lose nothing.
func (r *Request) leavesShard() bool {
	return r.Parent.GetDeletionTimestamp() == nil && r.registration.Spec.ParentResource.LabelSelector != nil
}
