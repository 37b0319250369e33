package composite

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// freshDeletion is how long the absence of orphans proves that there were none. Later, the user may have cleared them.
const freshDeletion = time.Minute

// Cascade says what a parent's deletion does to its children.
type Cascade int

// The kinds of deletion.
const (
	// CascadeUnknown is a deletion that was first seen long after it began, with no child or orphan left.
	CascadeUnknown Cascade = iota
	// CascadeOrphan is --cascade=orphan.
	CascadeOrphan
	// CascadeDelete is a deletion in the background or in the foreground. Only this one may delete data.
	CascadeDelete
)

// Cascade tells how the parent is being deleted. The kind's related rules must show at least
// one of its children: an orphan is no child, and is often the only sign of --cascade=orphan.
func (r *Request) Cascade() Cascade {
	orphan := func(o *Observed) bool {
		return o.ownership() == Labelled && r.Uses(o) && slices.ContainsFunc(r.controller.Children, func(kind Resource) bool { return kind.Kind == o.Kind() })
	}
	if Orphans(r.Parent) || slices.ContainsFunc(r.related.all, orphan) {
		return CascadeOrphan
	}
	status, began := r.parent.status.Common(), r.Parent.GetDeletionTimestamp()
	fresh := began == nil || r.Now.Before(began.Add(freshDeletion))
	if !status.Cascades && !fresh && !r.InForeground() && len(r.children.all) == 0 {
		return CascadeUnknown
	}
	status.Cascades = true
	return CascadeDelete
}

// AwaitOrphans is for a kind that has work left after --cascade=orphan. Metacontroller's cache can still show an
// orphan as a child, and server-side apply would give that its owner back. No answer can prevent this, since
// leaving the child out deletes it. So the request fails, and Metacontroller sends it again.
func (r *Request) AwaitOrphans() {
	began := r.Parent.GetDeletionTimestamp()
	if Orphans(r.Parent) || !r.Now.Before(began.Add(freshDeletion)) || r.err != nil {
		return
	}
	if i := slices.IndexFunc(r.children.all, func(child *Observed) bool { return child.Created().Before(began.Time) }); i >= 0 {
		r.err = badRequest("%s was orphaned, but the cache still shows it as a child", r.children.all[i])
	}
}

// InForeground tells whether the garbage collector is deleting the children. Until it is
// through, Metacontroller creates and deletes nothing.
func (r *Request) InForeground() bool {
	return slices.Contains(r.Parent.GetFinalizers(), metav1.FinalizerDeleteDependents)
}

// Orphans tells whether the garbage collector is orphaning a parent's children. Once it is through, only the former children show that.
func Orphans(parent metav1.Object) bool {
	return slices.Contains(parent.GetFinalizers(), metav1.FinalizerOrphanDependents)
}
