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

var (
	buckets  = composite.Namespaced("Bucket", "buckets")
	children = []composite.Resource{
		composite.ConfigMaps, composite.CronJobs, composite.Jobs, composite.RoleBindings, composite.Roles, composite.ServiceAccounts,
	}
)

// Controller serves Bucket.
func Controller() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.Bucket]{
		Parent:       buckets,
		Children:     children,
		RelatedKinds: []composite.Resource{composite.BucketBindings, composite.Namespaces},
		Status:       func(b *v1alpha1.Bucket) composite.Status { return &b.Status },
		Related: func(b *v1alpha1.Bucket, settings *pod.Settings) []composite.Rule {
			if ofClass(b) {
				return relatedToClaim(b, settings)
			}
			rules := []composite.Rule{composite.ConfigMaps.Named(b.Namespace, append(published(b), reportName(b))...)}
			if revokes(b) {
				rules = append(rules, composite.Namespaces.Named("", b.Namespace))
			}
			return append(rules, relatedJobs(b, b.Namespace)...)
		},
		Sync: func(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
			if ofClass(b) {
				return syncClaim(r, b)
			}
			return sync(r, b)
		},
		Finalize: func(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
			if ofClass(b) {
				return finalizeClaim(r, b)
			}
			return finalize(r, b)
		},
		Expired: task.Expired,
	})
}

// published names the ConfigMaps that tell the Bucket's namespace of the bucket and its keys.
func published(b *v1alpha1.Bucket) []string {
	names := []string{connectionName(b)}
	for _, entry := range b.Spec.Access {
		names = append(names, secretName(b, entry.Name))
	}
	return names
}

// relatedJobs asks for Jobs only where they matter, since each rule has a price. The
// answer is cached by generation, which deleting a resource raises.
func relatedJobs(b *v1alpha1.Bucket, home string) (rules []composite.Rule) {
	if b.Spec.VerifyEvery != "" {
		rules = append(rules, composite.CronJobs.Named(home, task.Schedule{Suffix: cronJobSuffix}.Name(parentName(b))))
	}
	if b.Spec.VerifyEvery != "" || deletes(b) || revokes(b) {
		rules = append(rules, composite.Jobs.Labelled(home, uidLabels(b)))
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
	var connections []composite.Object
	if !ofClass(b) {
		connections = append(connections, connection(b))
	}
	return composite.Plan{
		Stages: []composite.Stage{
			// First, since the CronJob cannot be changed while its account is missing.
			{Name: "account", Children: account(r, b).Children(r)},
			// Before the gate, which would hold the CronJob at settings that no longer apply.
			schedule(r, b, verifier, ensured.Outcome, verification),
			pause(r, b, verifier, ensured.Outcome),
			ensured,
			{Name: "connection", Children: connections, Outcome: verification},
			{Name: "rotation", Outcome: composite.Outcome{}.Until(nextRevocation(b))},
			{Name: "loss", Outcome: unseenLoss(r, b)},
		},
		Ready: fmt.Sprintf("Bucket %s exists at %s.", bucketName(b), endpoint(b)) + originNote(b) + keysNote(b),
	}
}

func ofClass(b *v1alpha1.Bucket) bool { return b.Spec.ClassName != "" }

// parentName is that of the resource whose children do the Bucket's work.
func parentName(b *v1alpha1.Bucket) string {
	if ofClass(b) {
		return bindingName(b.Namespace, b.Name)
	}
	return b.Name
}

// parentRef is how kubectl names that resource.
func parentRef(b *v1alpha1.Bucket) string {
	if ofClass(b) {
		return "bucketbindings.davit.dev/" + parentName(b)
	}
	return "buckets.davit.dev/" + b.Name
}

// ownChildren leaves out what tenants have labelled, which a binding would adopt from any namespace.
func ownChildren(r *composite.Request, kind composite.Resource) []*composite.Observed {
	return slices.DeleteFunc(r.Children(kind), func(child *composite.Observed) bool { return child.Namespace != r.Home() })
}

func bucketName(b *v1alpha1.Bucket) string { return cmp.Or(b.Spec.BucketName, b.Name) }

func endpoint(b *v1alpha1.Bucket) string { return strings.TrimSuffix(b.Spec.Endpoint, "/") }
