package bucket

import (
	"cmp"
	"fmt"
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
		Expired:  task.Expired,
	})
}

// related asks for Jobs only where they matter, since each rule has a price. The
// answer is cached by generation, which deleting a resource raises.
func related(b *v1alpha1.Bucket, _ *pod.Settings) []composite.Rule {
	configMaps := []string{connectionName(b), reportName(b)}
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
	readReport(r, b)
	readKeys(r, b)

	ensured := ensure(r, b).Stage(r, &b.Status.Run, task.Want{Repeat: task.Because(cmp.Or(keysNeedRun(r, b), spareNeedsRun(r, b)))})
	if ensured.Outcome.Done() {
		forgetRemovedEntries(b)
	}
	verifier := ensureTemplate(r, b, Verification)
	readLossCodes(r, b, verifier)
	verification := verified(r, b, verifier)
	return composite.Plan{
		Stages: []composite.Stage{
			// First, since the CronJob cannot be changed while its account is missing.
			{Name: "account", Children: account(b).Children(r)},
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

func bucketName(b *v1alpha1.Bucket) string { return cmp.Or(b.Spec.BucketName, b.Name) }

func endpoint(b *v1alpha1.Bucket) string { return strings.TrimSuffix(b.Spec.Endpoint, "/") }
