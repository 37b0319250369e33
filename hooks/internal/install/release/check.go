package release

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/fielddiff"
	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// maxConflicts is how many objects of others a message names.
const maxConflicts = 10

// checkObjects gives each object its action, or fails. Conflicts come first, and all in one message.
func (p *Plan) checkObjects(ctx context.Context) error {
	absent, err := p.absentNamespaces(ctx)
	if err != nil {
		return err
	}
	var conflicts []string
	for _, o := range p.objects {
		conflict, err := p.read(ctx, o)
		o.postponed = unanswered(err)
		if err != nil && !o.postponed {
			return err
		}
		if conflict != "" {
			conflicts = append(conflicts, conflict)
		}
	}
	if len(conflicts) > 0 {
		return task.Conflict.Errorf("nothing was written: %s", composite.Some(conflicts, maxConflicts))
	}
	for _, o := range p.objects {
		if err := p.tryOut(ctx, o, absent[o.Namespace]); err != nil {
			return err
		}
	}
	return nil
}

// absentNamespaces returns those that the run has yet to create, and fails for one that it would not.
func (p *Plan) absentNamespaces(ctx context.Context) (map[string]bool, error) {
	absent := map[string]bool{"": false}
	for _, o := range p.objects {
		if _, seen := absent[o.Namespace]; seen {
			continue
		}
		live, err := kube.Find[metav1.PartialObjectMetadata](ctx, kube.Of(p.client, composite.Namespaces, ""), o.Namespace)
		switch {
		case err != nil:
			return nil, kube.Error(err, "reading Namespace "+o.Namespace)
		case live == nil && p.object(ref{Kind: namespaceKind, Name: o.Namespace}) == nil:
			return nil, operator.InvalidRelease.Errorf("%s: that Namespace does not exist, is not in the release and is not spec.namespace", o.ref)
		case live != nil && live.DeletionTimestamp != nil:
			return nil, crds.StillTerminating.Errorf("the Namespace %s is being deleted", o.Namespace)
		}
		absent[o.Namespace] = live == nil
	}
	return absent, nil
}

// read fetches the live object and makes a first choice of the action. It returns why the object may not be written, or "".
func (p *Plan) read(ctx context.Context, o *object) (conflict string, err error) {
	o.action = installcrds.Update
	if o.live, err = kube.Find[unstructured.Unstructured](ctx, o.client(), o.Name); err != nil {
		return "", kube.Error(err, "reading "+o.String())
	}
	switch {
	case o.live == nil && o.digest != "" && o.digest == o.Applied, o.live != nil && o.implied:
		o.action = installcrds.Leave
	case o.live == nil:
		o.action = installcrds.Create
	case o.live.GetDeletionTimestamp() != nil:
		return "", crds.StillTerminating.Errorf("%s is being deleted", o.ref)
	case p.owns(o.entry, o.live), o.Phase == namespaces:
	default:
		o.action = Adopt
		return p.conflict(ctx, o)
	}
	return "", nil
}

func (p *Plan) conflict(ctx context.Context, o *object) (string, error) {
	if owner := metav1.GetControllerOf(o.live); owner != nil {
		return fmt.Sprintf("%s belongs to %s %s and cannot be adopted", o.ref, owner.Kind, owner.Name), nil
	}
	if label := o.live.GetLabels()[operator.ReleaseLabel]; label != "" {
		installs, err := kube.List[metav1.PartialObjectMetadata](ctx, p.client, composite.ClusterScoped("", p.input.User.Resource), "", metav1.ListOptions{})
		if err != nil {
			return "", kube.Error(err, "listing the OperatorInstalls")
		}
		for _, other := range installs {
			if operator.ReleaseName(other.Name) == label {
				return fmt.Sprintf("%s belongs to OperatorInstall %s and cannot be adopted", o.ref, other.Name), nil
			}
		}
	}
	if p.input.Adopt {
		return "", nil
	}
	if release := o.live.GetAnnotations()["meta.helm.sh/release-name"]; release != "" {
		return fmt.Sprintf("%s belongs to the Helm release %s", o.ref, release), nil
	}
	return o.String() + " exists already", nil
}

// tryOut checks an object as far as the cluster allows before the run, and finds out whether it would change.
func (p *Plan) tryOut(ctx context.Context, o *object, namespaceAbsent bool) error {
	if o.action == installcrds.Leave || o.postponed {
		return nil
	}
	if crd := p.crdOf(o.ref); crd != nil && crd.Action != installcrds.Leave {
		// The API server would judge it by the earlier CRD, or by none.
		if err := crd.Validate(o.manifest); err != nil {
			return operator.InvalidRelease.Errorf("%s: %w", o.ref, err)
		}
		return nil
	}
	if namespaceAbsent {
		return p.tryElsewhere(ctx, o)
	}
	result, err := p.send(ctx, o, []string{metav1.DryRunAll})
	switch {
	case unanswered(err):
		o.postponed, o.unanswered = o.live != nil, err
	case o.live != nil && o.replaceable() && immutable(err):
		o.action = Replace
	case err != nil && strings.Contains(err.Error(), "error looking up service account"):
		// A Pod's account can be part of the release.
	case err != nil:
		return refusal(o, err)
	case o.action == installcrds.Update:
		o.changed = ChangedFields(o.live, result)
		if len(o.changed) == 0 {
			o.action = installcrds.Leave
		}
	case o.action == Adopt:
		o.changed = ChangedFields(o.live, result)
	}
	return nil
}

// tryElsewhere makes the dry run in davit's namespace, for an object whose own does not exist yet.
// Only a fault of the object itself counts: quotas and most policies depend on the namespace.
func (p *Plan) tryElsewhere(ctx context.Context, o *object) error {
	moved := *o
	moved.Namespace, moved.manifest = p.input.Record.Namespace, o.manifest.DeepCopy()
	moved.manifest.SetNamespace(moved.Namespace)
	if _, err := moved.client().Get(ctx, o.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return nil
	}
	if _, err := p.send(ctx, &moved, []string{metav1.DryRunAll}); malformed(err) {
		return refusal(o, err)
	}
	return nil
}

// ChangedFields returns the paths at which the result of a dry run differs from the live object.
func ChangedFields(live, result *unstructured.Unstructured) (paths []string) {
	for _, field := range fielddiff.Between(withoutBookkeeping(live), withoutBookkeeping(result)) {
		paths = append(paths, field.Path)
	}
	return paths
}

func withoutBookkeeping(object *unstructured.Unstructured) map[string]any {
	content := object.DeepCopy().Object
	delete(content, "status")
	for _, field := range []string{"generation", "managedFields", "resourceVersion"} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	return content
}
