package v1alpha1

import "k8s.io/apimachinery/pkg/types"

// OperatorRelease is the part of an OperatorInstall's spec that installs a vendor's own chart or manifests.
type OperatorRelease struct {
	// The operator's Helm chart. Set one of chart, manifests and image.
	Chart *OperatorChart `json:"chart,omitempty"`

	// The operator's manifests, as its vendor publishes them or as kustomize build
	// prints them. Set one of chart, manifests and image.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	Manifests []CRDSource `json:"manifests,omitempty"`

	// Changes to the objects of the chart or the manifests, as in a kustomization.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Patches []ReleasePatch `json:"patches,omitempty"`

	// Other names, tags or digests for the release's images, as in a kustomization.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Images []ReleaseImage `json:"images,omitempty"`

	// Pulls the release's images from the server's registry mirror, except those that images gives a newName.
	UseRegistryMirror bool `json:"useRegistryMirror,omitempty"`

	// Adds the server's pull secrets to the release's pods.
	UsePullSecrets bool `json:"usePullSecrets,omitempty"`

	// Takes over the objects, the CRDs and the Helm release that another tool has installed.
	Adopt bool `json:"adopt,omitempty"`

	// Lets an upgrade drop a version of a CRD in which objects are stored. davit first writes them again in the new version.
	MigrateStoredVersions bool `json:"migrateStoredVersions,omitempty"`

	// How often to apply the release again, such as 30m or 24h. By default only
	// a workload that is deleted or edited causes that.
	// +kubebuilder:validation:MaxLength=18
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}[hms]){1,3}$') && duration(self) >= duration('1m')",message="must be at least a minute, in hours and minutes, such as 30m or 24h"
	VerifyEvery string `json:"verifyEvery,omitempty"`
}

// IsRelease tells whether the operator comes from its vendor's chart or manifests, and not from an image.
func (r OperatorRelease) IsRelease() bool { return r.Chart != nil || len(r.Manifests) > 0 }

// ReleasePatch changes some objects of a release.
type ReleasePatch struct {
	// A strategic merge patch or a JSON patch, as YAML or JSON.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	Patch string `json:"patch"`

	// The objects to patch. A strategic merge patch that names its object needs none.
	Target *PatchTarget `json:"target,omitempty"`

	// What the patch may change beyond the usual.
	Options *PatchOptions `json:"options,omitempty"`
}

// PatchTarget selects the objects that match all of its fields.
type PatchTarget struct {
	// The API group, as a regular expression.
	Group string `json:"group,omitempty"`

	// The API version, as a regular expression.
	Version string `json:"version,omitempty"`

	// The kind, as a regular expression.
	Kind string `json:"kind,omitempty"`

	// The name, as a regular expression.
	Name string `json:"name,omitempty"`

	// The namespace that the manifests give, as a regular expression.
	Namespace string `json:"namespace,omitempty"`

	// A selector of labels, such as app=shop.
	LabelSelector string `json:"labelSelector,omitempty"`

	// A selector of annotations, in the same form.
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// PatchOptions widens what a strategic merge patch may change.
type PatchOptions struct {
	// Lets the patch rename the object.
	AllowNameChange bool `json:"allowNameChange,omitempty"`

	// Lets the patch change the object's kind.
	AllowKindChange bool `json:"allowKindChange,omitempty"`
}

// ReleaseImage replaces parts of an image in a release.
// +kubebuilder:validation:XValidation:rule="has(self.newName) || has(self.newTag) || has(self.digest)",message="set at least one of newName, newTag and digest"
type ReleaseImage struct {
	// The image as the manifests name it, without its tag.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Name string `json:"name"`

	// Replaces the registry and the name.
	NewName Image `json:"newName,omitempty"`

	// Replaces the tag.
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][-a-zA-Z0-9._]{0,127}$`
	NewTag string `json:"newTag,omitempty"`

	// Pins the image to a digest, such as sha256:0123….
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^sha(256|512):[a-f0-9]+$`
	Digest string `json:"digest,omitempty"`
}

// ReleaseStatus is what the latest successful run applied.
type ReleaseStatus struct {
	// That run's Job.
	Job string `json:"job"`

	// How many objects the release has.
	Objects int32 `json:"objects"`

	// With a chart, the revision of the Helm release.
	Revision int32 `json:"revision,omitempty"`

	// The Deployments, StatefulSets and DaemonSets that Ready follows.
	// +listType=atomic
	Workloads []ReleaseWorkload `json:"workloads,omitempty"`

	// Helm's test, delete and rollback hooks, which are not applied.
	// +listType=atomic
	LeftOut []string `json:"leftOut,omitempty"`

	// Claims and Namespaces that have left the release, and were not pruned.
	// +listType=atomic
	Retained []string `json:"retained,omitempty"`

	// Objects that have left the release, and are pruned once its workloads have rolled out.
	// +listType=atomic
	Unpruned []string `json:"unpruned,omitempty"`

	// Entries of adopted Secrets that keep their values, although the release has others.
	// +listType=atomic
	KeptEntries []string `json:"keptEntries,omitempty"`
}

// ReleaseWorkload is a workload as a run left it.
type ReleaseWorkload struct {
	// Its kind.
	Kind string `json:"kind"`

	// Its namespace.
	Namespace string `json:"namespace"`

	// Its name.
	Name string `json:"name"`

	// Its UID.
	UID types.UID `json:"uid"`

	// Its generation.
	Generation int64 `json:"generation"`

	// A hash of its spec, by which davit sees an edit.
	SpecHash string `json:"specHash"`

	// Set if an autoscaler decides its replicas.
	Autoscaled bool `json:"autoscaled,omitempty"`
}

// Reasons of an OperatorInstall with manifests or dependencies.
const (
	// The chart cannot be rendered, or an object of the chart or the manifests cannot be applied.
	// Fix: Correct what the message names, in the values, in the source or with a patch.
	ReasonInvalidRelease Reason = "InvalidRelease"
	// A Job of the release has failed.
	// Fix: Read its log. To run it again, delete it.
	ReasonJobFailed Reason = "JobFailed"
	// A Job of the release has not ended yet.
	// Fix: Wait, or look at its pods.
	ReasonJobRunning Reason = "JobRunning"
	// A webhook or an APIService of the operator has no ready endpoint, or does not respond.
	// Fix: Look at the pods behind the Service that the message names.
	ReasonWebhookNotReady Reason = "WebhookNotReady"
	// davit deleted objects of the operator's release, and they are still there.
	// Fix: Check their finalizers, and the nodes of their pods.
	ReasonObjectsRemain Reason = "ObjectsRemain"
	// An OperatorInstall in `dependsOn` is missing or not Ready.
	// Fix: Wait, or create or fix that OperatorInstall.
	ReasonDependencyNotReady Reason = "DependencyNotReady"
	// Following `dependsOn` leads back to this resource.
	// Fix: Remove one dependency of the cycle that the message shows.
	ReasonDependencyCycle Reason = "DependencyCycle"
	// The deletion waits for OperatorInstalls that depend on this one.
	// Fix: Delete them, or change their `dependsOn`.
	ReasonDependentsRemain Reason = "DependentsRemain"
)
