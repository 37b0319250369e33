// Package crds is the first stage of every cluster-scoped kind: a Job that
// ensures a Namespace and CRDs, neither of which may be a child. It also holds
// the contract with that Job's worker. Like all of sync, it does no I/O.
package crds

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
	"github.com/davit-dev/davit/sync/upstream"
)

// Worker ensures a Namespace and CRDs.
var Worker = task.Worker[Input, Report]{
	Command: "crds",
	Failures: []task.Failure{
		InvalidCRD, SourceUnavailable, ChecksumMismatch, Incompatible, NotEstablished, StillTerminating, CheckingObjects, Unavailable,
		task.Conflict.WithFix("Nothing was written."),
	},
}

// Input is the document that `davit job crds` reads.
type Input struct {
	// User is the resource that needs the CRDs. It is nil on the command line.
	User *User `json:"user,omitempty"`
	// Namespace is created, with NamespaceLabels, if it is missing.
	Namespace       string            `json:"namespace,omitempty"`
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
	// Claims are checked before anything is written.
	Claims  []Claim  `json:"claims,omitempty"`
	Sources []Source `json:"sources,omitempty"`
	// Download has the CRDs that are needed even if no source has them.
	Download *Download `json:"download,omitempty"`
}

// User is a resource of one of davit's cluster-scoped kinds.
type User struct {
	// Resource is the kind's plural, such as operatorinstalls.
	Resource string    `json:"resource"`
	Name     string    `json:"name"`
	UID      types.UID `json:"uid"`
}

// Claim is a name that the user is about to give to a child. It must be free,
// or hold an object that is the user's or is labelled for adoption.
type Claim struct {
	// Group is empty for the core group. The version is always v1.
	Group     string `json:"group,omitempty"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Source is one place to read CRDs from: exactly one field besides SHA256 is set.
type Source struct {
	Text string `json:"text,omitempty"`
	// InSpec stands for the inline text at the same index of the user's spec.crds or spec.manifests,
	// which can be larger than a pod's annotation.
	InSpec    bool       `json:"inSpec,omitempty"`
	ConfigMap *ConfigMap `json:"configMap,omitempty"`
	URL       string     `json:"url,omitempty"`
	// SHA256 pins the content, so that a run installs what it was started for.
	SHA256 string `json:"sha256,omitempty"`
}

// ConfigMap names a ConfigMap.
type ConfigMap struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Report is what the worker has to say beyond its exit code.
type Report struct {
	// Job names the run that wrote the report, if that run succeeded.
	Job  string               `json:"job"`
	CRDs []v1alpha1.CRDStatus `json:"crds,omitempty"`
	// Narrowed are the CRDs whose objects a failed run had to read. The next run gets the right to.
	Narrowed []string `json:"narrowed,omitempty"`
	// NotDownloaded says why the CRDs in the cluster serve in place of Input.Download.
	NotDownloaded string `json:"notDownloaded,omitempty"`
	task.SharedReport
	// Reason marks a failed run in a report that the first release stored.
	Reason v1alpha1.Reason `json:"reason,omitempty"`
}

// The failures of the CRD worker, beside the shared ones.
var (
	InvalidCRD = task.Failure{Code: 60, Reason: v1alpha1.ReasonInvalidCRD, Remedy: task.ByUser,
		Fix: "A source in spec.crds cannot be installed, and no CRD was written. Correct the source, or the admission rule that refuses it."}
	SourceUnavailable = task.Failure{Code: 61, Reason: v1alpha1.ReasonSourceUnavailable, Remedy: task.ByUser,
		Fix: "A source in spec.crds cannot be read. Check its URL or its ConfigMap."}
	ChecksumMismatch = task.Failure{Code: 62, Reason: v1alpha1.ReasonChecksumMismatch, Remedy: task.ByUser,
		Fix: "A download in spec.crds does not match its sha256. Find out why before you change the checksum."}
	Incompatible = task.Failure{Code: 63, Reason: v1alpha1.ReasonIncompatibleCRD, Remedy: task.ByUser,
		Fix: "The change would make stored objects unreadable or drop their fields, so no CRD was written. Migrate the objects, allow the loss, or use a source that has those fields and versions."}
	NotEstablished = task.Failure{Code: 64, Reason: v1alpha1.ReasonCRDNotEstablished, Remedy: task.ByUser,
		Fix: "The API server does not serve a CRD. The CRD's conditions say why."}
	StillTerminating = task.Failure{Code: 65, Reason: v1alpha1.ReasonStillTerminating, Remedy: task.ByWaiting,
		Fix: "The namespace or a CRD is being deleted. It is created again once it is gone."}
	CheckingObjects = task.Failure{Code: 66, Reason: v1alpha1.ReasonCheckingObjects, Remedy: task.ByWaiting,
		Fix: "A new CRD drops fields. davit runs the Job again, with the right to list the CRD's objects, to check whether any of them uses those fields."}
	Unavailable = task.Failure{Code: 67, Reason: v1alpha1.ReasonCRDsUnavailable, Remedy: task.ByUser,
		Fix: "davit could not download the CRDs of the version that is to run. Correct the version, let Jobs reach " + upstream.Origin +
			", set davit's crdMirror, or name the CRDs in spec.crds."}
)

// Digest is the SHA-256 of text or of a download, in hexadecimal.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Files returns a ConfigMap's entries, text and binary alike.
func Files(source *corev1.ConfigMap) map[string][]byte {
	files := make(map[string][]byte, len(source.Data)+len(source.BinaryData))
	maps.Copy(files, source.BinaryData)
	for key, text := range source.Data {
		files[key] = []byte(text)
	}
	return files
}

// DigestFiles is the SHA-256 that pins a ConfigMap's entries.
func DigestFiles(files map[string][]byte) string {
	var list []byte
	for _, key := range slices.Sorted(maps.Keys(files)) {
		list = fmt.Appendf(list, "%s %s\n", Digest(files[key]), key)
	}
	return Digest(list)
}
