package operator

import (
	"maps"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

// ReleaseLabel is on the objects of a release, and holds the ReleaseName of their OperatorInstall.
const ReleaseLabel = v1alpha1.Group + "/release"

// ReleaseName is an OperatorInstall's name as a label can hold it. It is not its
// UID, so that a resource which is restored or created again finds its objects.
func ReleaseName(install string) string { return composite.Name(install) }

// FieldManagerPrefix starts every FieldManager.
const FieldManagerPrefix = "davit/"

// FieldManager is the name under which an OperatorInstall applies its release.
func FieldManager(install string) string { return FieldManagerPrefix + ReleaseName(install) }

// RecordOf names the ConfigMap, with no owner, that lists what an OperatorInstall has applied.
func RecordOf(davitNamespace, install string) crds.ConfigMap {
	return crds.ConfigMap{Namespace: davitNamespace, Name: composite.Name(install, "release-record")}
}

// WorkloadKinds are the kinds that Ready follows.
func WorkloadKinds() []composite.Resource {
	return []composite.Resource{composite.Deployments, composite.StatefulSets, composite.DaemonSets}
}

// SpecHash is the digest by which sync sees that a workload was edited after a run.
func SpecHash(spec map[string]any, autoscaled bool) string {
	if autoscaled {
		spec = maps.Clone(spec)
		delete(spec, "replicas")
	}
	return composite.Hash(spec)
}

// ReleaseWorker applies the manifests of an operator.
var ReleaseWorker = task.Worker[ReleaseInput, ReleaseReport]{Command: "release", Failures: releaseFailures()}

// ReleaseInput is the document that `davit job release` reads.
type ReleaseInput struct {
	User crds.User `json:"user"`
	// Namespace is created if it is missing, and takes the objects that name none.
	Namespace string                  `json:"namespace"`
	Sources   []crds.Source           `json:"sources"`
	Patches   []v1alpha1.ReleasePatch `json:"patches,omitempty"`
	Images    []v1alpha1.ReleaseImage `json:"images,omitempty"`
	// RegistryMirror and PullSecrets are the server's, if the spec asks for them.
	RegistryMirror string   `json:"registryMirror,omitempty"`
	PullSecrets    []string `json:"pullSecrets,omitempty"`
	Adopt          bool     `json:"adopt,omitempty"`
	// Record lists what was applied.
	Record crds.ConfigMap `json:"record"`
	// Leftovers, if set, are the labels of the workers' objects that an earlier install of this name has left. The run adopts them.
	Leftovers map[string]string `json:"leftovers,omitempty"`
}

// ReleaseReport is what the release worker has to say beyond its exit code.
type ReleaseReport struct {
	crds.Report
	// Release is set by a run that succeeded.
	Release *v1alpha1.ReleaseStatus `json:"release,omitempty"`
}

// The failures of the workers that apply and delete a release, beside the shared ones and those of CRDs.
var (
	InvalidRelease = task.Failure{Code: 72, Reason: v1alpha1.ReasonInvalidRelease, Remedy: task.ByUser,
		Fix: "An object of spec.manifests cannot be applied. Correct the source or spec.patches, or the admission rule that refuses it."}
	WebhookNotReady = task.Failure{Code: 73, Reason: v1alpha1.ReasonWebhookNotReady, Remedy: task.ByUser,
		Fix: "A webhook or an APIService has no ready pod behind its Service, or does not answer. " + composite.StartCauses}
	ObjectsRemain = task.Failure{Code: 74, Reason: v1alpha1.ReasonObjectsRemain, Remedy: task.ByUser,
		Fix: "Objects that were deleted are still there, and davit removes no finalizer. Check their finalizers, and the nodes of their pods."}
)

func releaseFailures() []task.Failure {
	failures := []task.Failure{
		InvalidRelease, WebhookNotReady, ObjectsRemain,
		task.Conflict.WithFix("Objects of the release belong to someone else. If kubectl or Helm installed them, set spec.adopt to true."),
	}
	for _, failure := range []task.Failure{
		crds.InvalidCRD, crds.SourceUnavailable, crds.ChecksumMismatch, crds.Incompatible, crds.NotEstablished, crds.StillTerminating,
	} {
		failures = append(failures, failure.WithFix("%s", strings.ReplaceAll(failure.Fix, "spec.crds", "spec.manifests")))
	}
	return failures
}
