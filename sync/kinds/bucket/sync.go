package bucket

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// Controller serves Bucket.
func Controller() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.Bucket]{
		Parent: composite.Namespaced("Bucket", "buckets"),
		Children: []composite.Resource{
			composite.ConfigMaps, composite.CronJobs, composite.Jobs, composite.RoleBindings, composite.Roles, composite.ServiceAccounts,
		},
		Status:   func(b *v1alpha1.Bucket) composite.Status { return &b.Status },
		Related:  related,
		Sync:     sync,
		Finalize: finalize,
	})
}

// related asks for Jobs only where they matter, since each rule has a price. The
// answer is cached by generation, which deleting a resource raises.
func related(b *v1alpha1.Bucket, _ *pod.Settings) []composite.Rule {
	configMaps := []string{connectionName(b)}
	for _, entry := range b.Spec.Access {
		configMaps = append(configMaps, secretName(b, entry.Name))
	}
	rules := []composite.Rule{composite.ConfigMaps.Named(b.Namespace, configMaps...)}
	if b.Spec.VerifyEvery != "" {
		rules = append(rules, composite.CronJobs.Named(b.Namespace, task.Schedule{Suffix: cronJobSuffix}.Name(b.Name)))
	}
	if b.Spec.VerifyEvery != "" || deletes(b) || revokes(b) {
		rules = append(rules, composite.Jobs.Labelled(b.Namespace, uidLabels(b)))
	}
	return rules
}

func sync(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
	if err := validate(b.Spec); err != nil {
		return composite.Invalid(err)
	}
	b.Status.BucketName = bucketName(b)
	readFindings(r, b)
	readKeys(r, b)

	ensured := ensureStage(r, b)
	verifier := ensureTemplate(r, b, Verification)
	verification := verified(r, b, verifier)
	return composite.Plan{
		Stages: []composite.Stage{
			// First, since the CronJob cannot be changed while its account is missing.
			accountStage(r, b),
			// Before the gate, which would hold the CronJob at settings that no longer apply.
			schedule(r, b, verifier, ensured.Outcome, verification),
			pause(r, b, verifier, ensured.Outcome),
			ensured,
			{Name: "connection", Children: []composite.Object{connection(b)}, Outcome: verification},
			{Name: "rotation", Outcome: composite.Outcome{}.Until(nextRevocation(b))},
			{Name: "loss", Outcome: unseenLoss(r, b)},
		},
		Ready: fmt.Sprintf("Bucket %s exists at %s.", bucketName(b), endpoint(b)) + originNote(b) + keysNote(b),
	}
}

// ensureStage deletes a Job that only told of the bucket's origin, once status has recorded
// it. Kubernetes shows such a Job as failed, which would set off alerts for as long as it is there.
func ensureStage(r *composite.Request, b *v1alpha1.Bucket) composite.Stage {
	recorded, ensuring := b.Status.Run, ensure(r, b)
	stage := ensuring.Stage(r, &b.Status.Run)
	if recorded.SucceededAt().IsZero() {
		return stage
	}
	told := slices.IndexFunc(stage.Keep, func(job *composite.Observed) bool {
		return job.Name == recorded.Job && origins[ensuring.Template.Inspect(job).Notice] != ""
	})
	if told >= 0 {
		stage.Drop = append(stage.Drop, stage.Keep[told])
		stage.Keep = slices.Delete(stage.Keep, told, told+1)
	}
	return stage
}

func bucketName(b *v1alpha1.Bucket) string { return cmp.Or(b.Spec.BucketName, b.Name) }

func endpoint(b *v1alpha1.Bucket) string { return strings.TrimSuffix(b.Spec.Endpoint, "/") }
