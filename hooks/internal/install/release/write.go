package release

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/managed"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

// newSchemaTimeout is how long the API server may go on judging objects by a CRD's earlier schema.
const newSchemaTimeout = 10 * time.Second

// write applies the objects of some phases that would change.
func (p *Plan) write(ctx context.Context, phases ...phase) error {
	for _, o := range p.writtenIn(phases...) {
		if o.action == installcrds.Leave {
			continue
		}
		if err := p.remove(ctx, o.portHolder, readyTimeout); err != nil {
			return err
		}
		var failure error
		patientUntil := time.Now().Add(o.retryFor)
		// A webhook, a CRD or a quota that has just appeared can take a moment to answer.
		answered, err := retry.Until(ctx, time.Now().Add(readyTimeout), pollEvery, func() (bool, error) {
			failure = kube.RetryRaces(ctx, func() error { return p.writeOne(ctx, o) })
			passing := unanswered(failure) || apierrors.IsNotFound(failure) || says(failure, "status unknown for quota")
			return !passing && (failure == nil || !time.Now().Before(patientUntil)), nil
		})
		switch {
		case err != nil:
			return err
		case !answered && unanswered(failure):
			return operator.WebhookNotReady.Errorf("%w", failure)
		case failure != nil:
			return failure
		}
		p.log.Info(string(o.action), "object", o.String())
	}
	return nil
}

// writeOne reads the object again, since others may have created it or filled in fields since the check.
func (p *Plan) writeOne(ctx context.Context, o *object) error {
	conflict, err := p.read(ctx, o)
	switch {
	case err != nil:
		return err
	case conflict != "":
		return task.Conflict.Errorf("%s", conflict)
	case o.action == installcrds.Leave:
		return nil
	}
	written, err := p.send(ctx, o, nil)
	if o.live != nil && o.replaceable() && immutable(err) {
		if err := deleteObject(ctx, o.client(), o.live, metav1.DeletePropagationBackground); err != nil {
			return refusal(o, err)
		}
		o.action, o.live = Replace, nil
		written, err = p.send(ctx, o, nil)
	}
	if err != nil {
		return refusal(o, err)
	}
	o.live = written
	return nil
}

// send writes the manifest, less the fields that others fill in. That is one server-side apply, where it gives the right result.
func (p *Plan) send(ctx context.Context, o *object, dryRun []string) (*unstructured.Unstructured, error) {
	var err error
	if o.autoscaled, err = p.hasAutoscaler(ctx, o); err != nil {
		return nil, err
	}
	if o.Phase == namespaces {
		// A Namespace that was there before gets the release's labels, but keeps the values of its own.
		shared := o.live != nil && !p.owns(o.entry, o.live) && !p.input.Adopt
		options := metav1.ApplyOptions{FieldManager: p.ownManager(), Force: !shared, DryRun: dryRun}
		return o.client().Apply(ctx, o.Name, o.withoutTheirFields(p.ownManager()), options)
	}
	manifest := p.toSend(o)
	switch {
	case o.live == nil:
		// No object has this version. So the apply can only create, and takes none that another run has just made.
		manifest.SetResourceVersion("1")
	case p.inherits(o), len(emptied(manifest.Object, managed.By(o.live, p.manager))) > 0:
		return p.mergeAndUpdate(ctx, o, dryRun)
	}
	result, err := o.client().Apply(ctx, o.Name, manifest, metav1.ApplyOptions{FieldManager: p.manager, Force: true, DryRun: dryRun})
	if says(err, "duplicate entries for key") || o.live != nil && len(leftovers(err, o.live, manifest)) > 0 {
		return p.mergeAndUpdate(ctx, o, dryRun)
	}
	return result, err
}

// refusal gives an error of the API server its failure, and keeps it from quoting a Secret.
func refusal(o *object, err error) error {
	deniedByAdmission := apierrors.IsForbidden(err) && !strings.Contains(err.Error(), " cannot ")
	invalid := malformed(err) || deniedByAdmission
	switch {
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict):
		return task.Conflict.Errorf("%s exists with other values: %s", o.ref, err.Error())
	case o.groupKind() == secretKind && (invalid || apierrors.IsInternalError(err) && !unanswered(err)):
		return operator.InvalidRelease.Errorf("%s is refused%s", o.ref, causesWithoutValues(err))
	case immutable(err):
		return operator.InvalidRelease.Errorf("%s cannot take this change; if it holds no data, delete it: %w", o.ref, err)
	case invalid:
		return operator.InvalidRelease.Errorf("%s: %w", o.ref, err)
	}
	return kube.Error(err, "applying "+o.String())
}

func causesWithoutValues(err error) (text string) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			text += fmt.Sprintf("; %s: %s", cause.Field, cause.Type)
		}
	}
	return text + ". The API server's error is not shown, since it could quote the Secret's values; see it with `kubectl apply --server-side --dry-run=server`"
}

// malformed tells whether the object itself is at fault. The API server answers 500 for a field that its schema lacks.
func malformed(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		says(err, "failed to create typed patch object", "denied the request", "denied request")
}

func immutable(err error) bool {
	return apierrors.IsInvalid(err) && says(err, "immutable", "cannot change roleRef", "updates to statefulset spec")
}

// unanswered tells whether a webhook or an aggregated API is down.
func unanswered(err error) bool {
	return apierrors.IsServiceUnavailable(err) || says(err, "failed calling webhook", "conversion webhook for")
}

func ignoreUnanswered(err error) error {
	if unanswered(err) {
		return nil
	}
	return err
}

// says reads the causes that the API server gives only in words.
func says(err error, phrases ...string) bool {
	for _, phrase := range phrases {
		if err != nil && strings.Contains(err.Error(), phrase) {
			return true
		}
	}
	return false
}
