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

// HelmFieldManager is the name under which a chart is applied. It is Helm's own, so that the helm command meets no conflict.
const HelmFieldManager = "helm"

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

// ReleaseWorker applies the chart or the manifests of an operator.
var ReleaseWorker = task.Worker[ReleaseInput, ReleaseReport]{Command: "release", Failures: releaseFailures()}

// ReleaseInput is the document that `davit job release` reads.
type ReleaseInput struct {
	User crds.User `json:"user"`
	// Namespace is created if it is missing, and takes the objects that name none.
	Namespace string `json:"namespace"`
	// Either Sources or Chart is set. The chart has its defaults, and its Secrets and ConfigMaps are beside Record.
	Sources []crds.Source           `json:"sources"`
	Chart   *v1alpha1.OperatorChart `json:"chart,omitempty"`
	Patches []v1alpha1.ReleasePatch `json:"patches,omitempty"`
	Images  []v1alpha1.ReleaseImage `json:"images,omitempty"`
	// RegistryMirror and PullSecrets are the server's, if the spec asks for them.
	RegistryMirror        string   `json:"registryMirror,omitempty"`
	PullSecrets           []string `json:"pullSecrets,omitempty"`
	Adopt                 bool     `json:"adopt,omitempty"`
	MigrateStoredVersions bool     `json:"migrateStoredVersions,omitempty"`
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
		Fix: "The release cannot be applied. Correct its source, its values or spec.patches, or the admission rule that refuses it."}
	WebhookNotReady = task.Failure{Code: 73, Reason: v1alpha1.ReasonWebhookNotReady, Remedy: task.ByUser,
		Fix: "A webhook or an APIService has no ready pod behind its Service, or does not answer. " + composite.StartCauses}
	ObjectsRemain = task.Failure{Code: 74, Reason: v1alpha1.ReasonObjectsRemain, Remedy: task.ByUser,
		Fix: "Objects that were deleted are still there, and davit removes no finalizer. Check their finalizers, and the nodes of their pods."}
	// HookFailed is not retried by itself, since a hook can be a migration that stopped half-way.
	HookFailed = task.Failure{Code: 75, Reason: v1alpha1.ReasonHookFailed, Remedy: task.BySpec,
		Fix: "A hook of the chart has failed. Read its log. Then change the spec, or try again with `davit run`."}
	DeleteHookFailed = task.Failure{Code: 76, Reason: v1alpha1.ReasonHookFailed, Remedy: task.ByUser,
		Fix: "A hook of the chart stops the uninstall. Read its log. To go on without the hooks, set spec.uninstall.skipHooks to true."}
	JobFailed = task.Failure{Code: 77, Reason: v1alpha1.ReasonJobFailed, Remedy: task.ByUser,
		Fix: "A Job of the release has failed. Read its log. To run it again, delete it."}
	JobRunning = task.Failure{Code: 78, Reason: v1alpha1.ReasonJobRunning, Remedy: task.ByWaiting,
		Fix: "A Job of the release has not ended yet."}
)

func releaseFailures() []task.Failure {
	failures := []task.Failure{
		InvalidRelease, WebhookNotReady, ObjectsRemain, HookFailed, JobFailed, JobRunning,
		crds.SourceUnavailable.WithFix("A source of the release cannot be read. Check the URL, the version, the ConfigMap or the Secret."),
		crds.ChecksumMismatch.WithFix("A download does not match its checksum in the spec. Find out why before you change the checksum."),
		task.Conflict.WithFix("Objects of the release belong to someone else. If kubectl or Helm installed them, set spec.adopt to true."),
	}
	for _, failure := range []task.Failure{
		crds.InvalidCRD, crds.Incompatible, crds.NotEstablished, crds.StillTerminating,
	} {
		failures = append(failures, failure.WithFix("%s", strings.ReplaceAll(failure.Fix, "A source in spec.crds", "A CRD of the release")))
	}
	return failures
}
