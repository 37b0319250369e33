package release

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/fielddiff"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// phase orders the writes of a run. Deletion goes the other way. CRDs follow the Namespaces.
type phase string

const (
	namespaces    phase = "namespaces"
	configuration phase = "configuration"
	workloads     phase = "workloads"
	webhooks      phase = "webhooks"
	// lateJobs is only in stored records, for Helm's post-install and post-upgrade hooks.
	lateJobs        phase = "lateJobs"
	customResources phase = "customResources"
)

// The kinds that get special treatment, as ref.groupKind gives them.
const (
	namespaceKind  = "Namespace"
	secretKind     = "Secret"
	jobKind        = "Job.batch"
	podKind        = "Pod"
	apiServiceKind = "APIService.apiregistration.k8s.io"
	crdKind        = "CustomResourceDefinition"
)

var phaseOfKind = map[string]phase{
	namespaceKind: namespaces,

	"CronJob.batch":         workloads,
	"DaemonSet.apps":        workloads,
	"Deployment.apps":       workloads,
	jobKind:                 workloads,
	podKind:                 workloads,
	"ReplicaSet.apps":       workloads,
	"ReplicationController": workloads,
	"StatefulSet.apps":      workloads,

	apiServiceKind: webhooks,
	"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io":   webhooks,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":     webhooks,
	"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": webhooks,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   webhooks,
}

// ref identifies an object, in whichever version it is written.
type ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r ref) groupKind() string { return strings.TrimSuffix(r.Kind+"."+r.Group, ".") }

// followed tells whether Ready follows the object's rollout.
func (r ref) followed() bool {
	return slices.ContainsFunc(operator.WorkloadKinds(), func(kind composite.Resource) bool { return kind.Kind == r.Kind && kind.Group() == r.Group })
}

// limits tells a kind that restricts what else its namespace may hold.
func (r ref) limits() bool { return r.groupKind() == "ResourceQuota" || r.groupKind() == "LimitRange" }

// replaceable tells whether the object holds no state, and so is deleted and created again for a change that it cannot take.
func (r ref) replaceable() bool {
	return r.groupKind() == jobKind || r.Group == composite.RoleBindings.Group() && strings.HasSuffix(r.Kind, "Binding")
}

// entry is what the record keeps of an object.
type entry struct {
	ref
	Phase phase `json:"phase"`
	// UID is that of the object as the last complete run left it.
	UID types.UID `json:"uid,omitempty"`
	// Applied is the digest of a Job that has succeeded. It is not run again when its TTL has removed it.
	Applied string `json:"applied,omitempty"`
	// Found is set for an object that a search has found. It may be one that an earlier uninstall has kept on purpose.
	Found bool `json:"found,omitempty"`

	// custom is set for a custom resource, wherever its CRD came from.
	custom bool
	// doubtful is set for an object that only a search has found, in a namespace that may be a
	// tenant's. It is deleted like any other, but a run waits only a short while for that.
	doubtful bool
}

// removedIn takes every custom resource away while its operator may still run, also one that was written early.
func (e entry) removedIn() phase {
	if e.custom {
		return customResources
	}
	return e.Phase
}

func phaseOf(r ref) phase { return cmp.Or(phaseOfKind[r.groupKind()], configuration) }

func inPhase(entries []entry, wanted phase) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.removedIn() != wanted })
}

// object is one object of a release, other than a CRD.
type object struct {
	entry
	manifest *unstructured.Unstructured
	resource dynamic.NamespaceableResourceInterface
	// implied is spec.namespace, where the release has no such Namespace.
	implied bool
	// digests are set for a Job.
	digests []string

	action Action
	// changed are the fields that an update changes.
	changed []fielddiff.Field
	// live is the object as it was last read or written, or nil.
	live       *unstructured.Unstructured
	autoscaled bool
	// postponed is set for an object that is written last, since the other writes may clear the way for it.
	postponed bool
	// unanswered is the error of a webhook that is down, and keeps the object from being checked.
	unanswered error
	// refused is any other error of the dry run.
	refused error
	// retryFor is how long a refusal may last, where the run itself changes its cause.
	retryFor time.Duration
	// portHolder has left the release, and has a port or an address that this Service asks for.
	portHolder []entry
	plural     string
}

func (o *object) client() dynamic.ResourceInterface { return o.resource.Namespace(o.Namespace) }

func (o *object) writtenIn() phase {
	if o.postponed && (o.Phase == configuration || o.Phase == workloads && o.refused != nil) {
		return customResources
	}
	return o.Phase
}
