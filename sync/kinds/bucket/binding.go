package bucket

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

// tenantAnnotation on a binding holds Input.Tenant.
const tenantAnnotation = v1alpha1.Group + "/tenant"

// BindingController serves BucketBinding, with the code that serves a Bucket.
//
// A binding is cluster-scoped. So its Jobs run in davit's namespace, it can have a Role in the
// team's, and its finalizer does not hold davit's namespace when someone removes davit.
func BindingController() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.BucketBinding]{
		Parent:       composite.BucketBindings,
		Children:     slices.Concat([]composite.Resource{composite.ClusterRoleBindings, composite.ClusterRoles}, children),
		RelatedKinds: []composite.Resource{buckets},
		Status:       func(binding *v1alpha1.BucketBinding) composite.Status { return &binding.Status },
		Related:      relatedToBinding,
		Uses:         bindingUses,
		Sync:         syncBinding,
		Finalize:     finalizeBinding,
		Expired:      task.Expired,
	})
}

// bindingName is not shared by two Buckets, since the name of a namespace has no dot.
func bindingName(namespace, name string) string {
	if whole := namespace + "." + name; len(whole) <= validation.DNS1123SubdomainMaxLength {
		return whole
	}
	return namespace + "." + composite.Name(name)
}

// bucketOf is the team's Bucket as the binding has it.
func bucketOf(binding *v1alpha1.BucketBinding) *v1alpha1.Bucket {
	claim := binding.Spec.Claim
	b := &v1alpha1.Bucket{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         claim.Namespace,
			Name:              claim.Name,
			UID:               types.UID(claim.UID),
			Annotations:       binding.Annotations,
			DeletionTimestamp: binding.DeletionTimestamp,
		},
		Spec:   binding.Spec.Bucket,
		Status: binding.Status,
	}
	b.Spec.ClassName = binding.Spec.ClassName
	// The consent names the Bucket, since a binding can outlast it.
	b.Spec.Adopt = b.Spec.Adopt || claim.UID != "" && binding.Annotations[v1alpha1.AdoptAnnotation] == claim.UID
	if binding.Spec.Idle {
		// The lost binding knew whether there are keys. Now only the server does.
		b.Status.Record = &v1alpha1.BucketRecord{Endpoint: endpoint(b), Applied: []string{AppliedAccess}}
	}
	return b
}

// serve runs a Bucket's sync or finalize for a binding, and stores what that has put into status.
func serve(r *composite.Request, binding *v1alpha1.BucketBinding, b *v1alpha1.Bucket, hook func(*composite.Request, *v1alpha1.Bucket) composite.Plan) composite.Plan {
	settings := *r.Settings
	settings.ClusterName = binding.Spec.ClusterName
	r.Settings = &settings
	plan := hook(r, b)
	b.Status.Status = binding.Status.Status
	binding.Status = b.Status
	return plan
}

func relatedToBinding(binding *v1alpha1.BucketBinding, settings *pod.Settings) []composite.Rule {
	b := bucketOf(binding)
	rules := relatedJobs(b, settings.Namespace)
	if binding.DeletionTimestamp == nil {
		return append(rules, composite.ConfigMaps.Named(b.Namespace, published(b)...))
	}
	return append(rules, composite.ConfigMaps.Named(settings.Namespace, reportName(b)), buckets.Named(b.Namespace, b.Name))
}

// bindingUses nothing of the team's but its Bucket during a deletion. Otherwise a label on one of the team's
// objects would pass for the sign of --cascade=orphan, and keep the keys alive.
func bindingUses(binding *v1alpha1.BucketBinding, o *composite.Observed) bool {
	b := bucketOf(binding)
	if o.Kind() == buckets.Kind {
		return o.Namespace == b.Namespace && o.Name == b.Name
	}
	return binding.DeletionTimestamp == nil && o.Namespace == b.Namespace && (o.Name == keysRoleName(b) || slices.Contains(published(b), o.Name))
}

func syncBinding(r *composite.Request, binding *v1alpha1.BucketBinding) composite.Plan {
	b, hook := bucketOf(binding), sync
	if binding.Spec.Idle {
		hook = idle
	}
	plan := serve(r, binding, b, hook)
	plan.Namespaces = []string{b.Namespace}
	return plan
}

// idle runs no Job. It has the account, since a deletion that finds no child cannot rule out --cascade=orphan.
func idle(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
	return composite.Plan{Stages: []composite.Stage{{
		Name:     "account",
		Children: account(r, b).Children(r),
		Outcome:  composite.Stalled(v1alpha1.ReasonRefusedByClass, "Nothing is applied until BucketClass %s accepts the Bucket.", b.Spec.ClassName),
	}}}
}

// finalizeBinding acts only for a Bucket that is gone or going, whatever has deleted the binding.
// The worker asks the API server once more, since a stale cache can lack a Bucket.
func finalizeBinding(r *composite.Request, binding *v1alpha1.BucketBinding) composite.Plan {
	b := bucketOf(binding)
	b.Spec.DeletionPolicy = v1alpha1.BucketRetain
	if live, found := readClaim(r.Related(buckets, b.Namespace, b.Name)); found && live.Metadata.UID == b.UID {
		if live.Metadata.DeletionTimestamp == nil {
			return composite.Plan{Ready: "The bucket and its keys are retained: the Bucket still exists."}
		}
		if live.Status.Cascades {
			b.Spec.DeletionPolicy = live.choices().DeletionPolicy
		}
	}
	return serve(r, binding, b, finalize)
}

// bindingGrants leave out the team's namespace during a deletion, since nothing can be created there if it is being deleted too.
func bindingGrants(r *composite.Request, b *v1alpha1.Bucket) (grants []task.Grant) {
	if b.DeletionTimestamp != nil {
		return nil
	}
	if rules := keyRules(b); rules != nil {
		rules = append(rules, rbac.Rule(v1alpha1.Group, buckets.Plural, "get", b.Name))
		grants = append(grants, task.Grant{Name: keysRoleName(b), Namespace: b.Namespace, Rules: rules})
	}
	if b.Spec.VerifyEvery != "" {
		grants = append(grants, task.Grant{Rules: []rbacv1.PolicyRule{task.ReadParent(r)}})
	}
	return grants
}

// keysRoleName differs from the name of the account's own Role, which is in the same namespace for a Bucket in davit's.
func keysRoleName(b *v1alpha1.Bucket) string { return composite.Name(b.Name, "bucket-keys") }

// claimGrants let a step of the deletion check the team's Bucket, and orphan it if its CRD is being deleted.
func claimGrants(b *v1alpha1.Bucket, step string) []task.Grant {
	if !ofClass(b) {
		return nil
	}
	return []task.Grant{{
		Name:  composite.Name(parentName(b), "bucket", step),
		Rules: []rbacv1.PolicyRule{rbac.Rule(v1alpha1.Group, buckets.Plural, "get delete", b.Name)},
	}}
}
