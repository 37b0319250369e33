package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// OperatorChart is a Helm chart, and the values to install it with.
// +kubebuilder:validation:XValidation:rule="has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName) || self.releaseName == oldSelf.releaseName)",message="releaseName is immutable: create another OperatorInstall",fieldPath=".releaseName"
// +kubebuilder:validation:XValidation:rule="!has(self.plainHTTP) || !self.plainHTTP || self.repository.startsWith('oci://')",message="plainHTTP is for an oci:// repository; write any other with http://",fieldPath=".plainHTTP"
type OperatorChart struct {
	// A chart repository, as in https://charts.example.com. Or a path in an OCI registry
	// without the chart's name, as in oci://registry.example.com/charts.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^(https?|oci)://[^/@?#[:space:]]+(/[^@?#[:space:]]*)?$')",message="must be an oci://, https:// or http:// URL, with no user name, password or query"
	Repository string `json:"repository"`

	// The chart's name in the repository.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][-a-zA-Z0-9._]*$`
	Name string `json:"name"`

	// The chart's version. Changing it upgrades the release.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="self.matches('^v?[0-9]+([.][0-9]+){0,2}([-+][-+.a-zA-Z0-9]+)?$')",message="must be one version, such as 1.2.3, and not a range"
	Version string `json:"version"`

	// Pins the chart's content: the SHA-256 of its archive, or the digest that helm push prints.
	// +kubebuilder:validation:Pattern=`^sha256:[a-f0-9]{64}$`
	Digest string `json:"digest,omitempty"`

	// Reaches an OCI registry without TLS.
	PlainHTTP bool `json:"plainHTTP,omitempty"`

	// A Secret in davit's namespace for a private repository. It has the entries username and password, or .dockerconfigjson.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`

	// The name of the Helm release. By default the name of this resource.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ReleaseName string `json:"releaseName,omitempty"`

	// The chart's values. They win over those of valuesFrom.
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`

	// Files of values, in ConfigMaps and Secrets. A later one wins over an earlier one.
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`

	// How long each of the chart's hooks may take. By default 300.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	HookTimeoutSeconds int32 `json:"hookTimeoutSeconds,omitempty"`
}

// ValuesSource is a file of a chart's values.
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.secretRef)",message="set exactly one of configMapRef and secretRef"
type ValuesSource struct {
	// A ConfigMap in davit's namespace. Editing it upgrades the release.
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`

	// A Secret in davit's namespace. An edit takes effect at the next run.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`

	// The entry that holds the file. By default values.yaml.
	Key DataKey `json:"key,omitempty"`
}

// Reasons of an OperatorInstall with a chart.
const (
	// A hook of the chart has failed, or has not ended in time.
	// Fix: Read the log of the Job that the message names. Then change the spec, or use `davit run`. An uninstall
	// tries again by itself, and `uninstall.skipHooks` lets it go on without the hooks.
	ReasonHookFailed Reason = "HookFailed"
)
