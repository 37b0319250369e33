package release

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// jobDigests identify what a Job does. The first is recorded. The second is of the whole manifest, which stored records have.
func jobDigests(manifest *unstructured.Unstructured) []string {
	template, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, "spec", "template")
	return []string{composite.Hash(template), composite.Hash(manifest.Object)}
}

// hasRun tells a Job that has succeeded as its manifest is now.
func (o *object) hasRun() bool { return slices.Contains(o.digests, o.Applied) }

// awaitJobs fails unless each Job succeeds. A Job gets its TTL only once the record says that it has run.
func (p *Plan) awaitJobs(ctx context.Context) error {
	deadline := time.Now().Add(readyTimeout)
	for _, o := range p.objects {
		if o.hasRun() {
			o.Applied = o.digests[0]
		}
		if o.digests == nil || o.hasRun() {
			continue
		}
		succeeded, err := awaitJob(ctx, o, deadline)
		if err != nil {
			return err
		}
		if !succeeded {
			continue
		}
		o.Applied = o.digests[0]
		if err := p.recordProgress(ctx); err != nil {
			return err
		}
		if err := kube.RetryRaces(ctx, func() error { return p.writeOne(ctx, o) }); err != nil {
			return err
		}
	}
	return nil
}

// awaitJob returns false, with no error, for a Job that is suspended.
func awaitJob(ctx context.Context, o *object, deadline time.Time) (succeeded bool, err error) {
	ended, err := retry.Until(ctx, deadline, pollEvery, func() (bool, error) {
		job, err := kube.Find[batchv1.Job](ctx, o.client(), o.Name)
		switch {
		case err != nil:
			return false, kube.Error(err, "reading "+o.String())
		case job == nil:
			return false, operator.JobRunning.Errorf("%s was deleted before it ended, so the next run creates it again", o.ref)
		}
		for _, condition := range job.Status.Conditions {
			if condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobFailed {
				return false, operator.JobFailed.Errorf("%s has failed: %s (look with: %s logs job/%s)",
					o.ref, condition.Message, composite.Kubectl(o.Namespace), o.Name)
			}
			succeeded = succeeded || condition.Status == corev1.ConditionTrue && condition.Type == batchv1.JobComplete
		}
		return succeeded || ptr.Deref(job.Spec.Suspend, false), nil
	})
	if !ended && err == nil {
		return false, operator.JobRunning.Errorf("%s has not ended (look with: %s describe job,pods %s)", o.ref, composite.Kubectl(o.Namespace), o.Name)
	}
	return succeeded, err
}
