package composite

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/internal/owner"
)

// OwnerLabel holds a parent's UID. Metacontroller selects the parent's children by it.
const OwnerLabel = owner.Label

// Ownership is how an object stands to a parent.
type Ownership int

// The kinds of ownership.
const (
	// Ownerless objects have no controller, and not the parent's label.
	Ownerless Ownership = iota
	// Foreign objects have another controller.
	Foreign
	// Labelled objects have the parent's label and no controller. Metacontroller adopts
	// them, unless the parent is being deleted: then they were orphaned.
	Labelled
	// Owned objects have the parent as their controller.
	Owned
)

// OwnershipOf tells how an object stands to a parent.
func OwnershipOf(object metav1.Object, parent types.UID) Ownership {
	switch controller := metav1.GetControllerOfNoCopy(object); {
	case controller != nil && controller.UID == parent:
		return Owned
	case controller != nil:
		return Foreign
	case parent != "" && object.GetLabels()[OwnerLabel] == string(parent):
		return Labelled
	}
	return Ownerless
}

// Ours tells whether the object is a child of the parent, or about to become one.
func (o Ownership) Ours() bool { return o == Owned || o == Labelled }

func (o *Observed) ownership() Ownership {
	return OwnershipOf(&metav1.ObjectMeta{
		Labels:          lenient[map[string]string](o.metadata.Labels),
		OwnerReferences: lenient[[]metav1.OwnerReference](o.metadata.OwnerReferences),
	}, o.request.Parent.GetUID())
}

// IsLeftover tells a child of an earlier parent, which was deleted with --cascade=orphan or was restored with a new UID.
func (o *Observed) IsLeftover() bool {
	return o != nil && o.Label(OwnerLabel) != "" && o.ownership() == Ownerless && !o.Terminating()
}

// AwaitAdoption stalls if one of the objects is a leftover. A kind calls it for those that have no child's name, and so cause no conflict.
func (r *Request) AwaitAdoption(objects ...*Observed) Outcome {
	i := slices.IndexFunc(objects, (*Observed).IsLeftover)
	if i < 0 {
		return Outcome{}
	}
	return Stalled(v1alpha1.ReasonConflict,
		"%s is left from an earlier resource, as after --cascade=orphan or a restore by Velero. Adopt all that it left (that is then deleted with this resource): %s",
		objects[i], r.davitAdopt())
}

func (r *Request) davitAdopt() string {
	if namespace := r.Parent.GetNamespace(); namespace != "" {
		return "davit adopt " + r.Ref() + " -n " + namespace
	}
	return "davit adopt " + r.Ref()
}

// Taken tells whether a related rule shows someone else's object under a name.
func (r *Request) Taken(resource Resource, namespace, name string) bool {
	return r.holder(objectKey{resource.group(), namespace, name}) != nil
}

func (r *Request) holder(key objectKey) *Observed {
	if other := r.related.byKey[key]; other != nil && r.children.byKey[key] == nil && !other.ownership().Ours() {
		return other
	}
	return nil
}

// conflict looks for an object of someone else under a desired name. Nothing of such a stage is answered.
func (w *walk) conflict(children []child) Outcome {
	var ownerless *Observed
	for _, child := range children {
		switch other := w.holder(child.key); {
		case other == nil:
		case other.Terminating():
			return Waiting(v1alpha1.ReasonProgressing, "Waiting for the earlier %s to be deleted.", other)
		case other.IsLeftover():
			return w.AwaitAdoption(other)
		case other.ownership() == Foreign:
			kind, name, _ := other.Controller()
			return Stalled(v1alpha1.ReasonConflict,
				"%s belongs to %s %s and is left alone. Delete one of the two. To adopt it, delete that owner with --cascade=orphan, then run: %s",
				other, kind, name, w.adoptCommand(other.Namespace))
		case ownerless == nil || ownerless.Namespace == "":
			ownerless = other
		}
	}
	if ownerless == nil {
		return Outcome{}
	}
	return Stalled(v1alpha1.ReasonConflict,
		"%s exists, is not davit's, and is left alone. Delete it, or adopt it (it is then deleted with this resource): %s",
		ownerless, w.adoptCommand(ownerless.Namespace))
}

// adoptCommand labels, in one namespace, whatever holds the name of a child that any stage lacks.
// It is empty if no such object can exist.
func (w *walk) adoptCommand(namespace string) string {
	var refs []string
	allExist := true
	for _, key := range w.planned {
		elsewhere := key.namespace != "" && key.namespace != namespace
		if elsewhere || key.group == Jobs.group() || w.children.byKey[key] != nil {
			continue
		}
		exists := w.related.byKey[key] != nil
		if exists || !w.watched(key) {
			allExist = allExist && exists
			refs = append(refs, key.ref())
		}
	}
	if len(refs) == 0 {
		return ""
	}
	kubectl, list, label := Kubectl(namespace), strings.Join(refs, " "), OwnerLabel+"="+string(w.Parent.GetUID())
	if allExist {
		return fmt.Sprintf("%s label --overwrite %s %s", kubectl, list, label)
	}
	return fmt.Sprintf("%[1]s get --ignore-not-found -o yaml %[2]s | %[1]s label --overwrite -f - %[3]s", kubectl, list, label)
}

// watched tells whether a related rule would show an object of this name.
func (w *walk) watched(key objectKey) bool {
	return slices.ContainsFunc(w.parent.related(w.Settings), func(rule Rule) bool {
		resource, _ := w.controller.child(key.group)
		return rule.Resource == resource.Plural && rule.Namespace == key.namespace && slices.Contains(rule.Names, key.name)
	})
}
