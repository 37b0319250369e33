package v1alpha1

// CRDSource says where manifests come from. Its content is YAML or JSON with any
// number of objects. Under crds, all of them must be CRDs.
// +kubebuilder:validation:XValidation:rule="[has(self.inline), has(self.configMapRef), has(self.url)].filter(set, set).size() == 1",message="set exactly one of inline, configMapRef and url"
// +kubebuilder:validation:XValidation:rule="has(self.url) == has(self.sha256)",message="url and sha256 go together: sha256 is what sha256sum prints for the download"
type CRDSource struct {
	// The objects themselves, as text.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1048576
	Inline string `json:"inline,omitempty"`

	// A ConfigMap in davit's namespace. Every entry is read, and may be gzipped.
	ConfigMapRef *ObjectRef `json:"configMapRef,omitempty"`

	// A file to download, which may be gzipped.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+([/?][^[:space:]]*)?$')",message="must be an https:// or http:// URL, with no user name or password"
	URL string `json:"url,omitempty"`

	// The SHA-256 of the download, in hexadecimal.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[a-fA-F0-9]{64}$`
	SHA256 string `json:"sha256,omitempty"`
}

// CRDOrigin says who wrote a CRD, and so what davit may do to it.
// +kubebuilder:validation:Enum=Source;Placeholder;Foreign
type CRDOrigin string

// The origins of a CRD.
const (
	// CRDFromSource is a CRD that davit wrote from a source, and upgrades.
	CRDFromSource CRDOrigin = "Source"
	// CRDPlaceholder is a stand-in with an open schema, as releases up to b703f93 installed them.
	CRDPlaceholder CRDOrigin = "Placeholder"
	// CRDForeign is someone else's CRD, which davit uses as it is.
	CRDForeign CRDOrigin = "Foreign"
)

// CRDStatus reports one CRD that a resource needs.
type CRDStatus struct {
	// The CRD's name.
	Name string `json:"name"`

	// Source: davit wrote it from a source. Foreign: someone else wrote it, and davit leaves it as it is.
	// Placeholder: an earlier release of davit wrote it with an open schema, and it is still to be replaced.
	Origin CRDOrigin `json:"origin"`

	// The SHA-256 of the file that davit downloaded from upstream, if it wrote the CRD from one.
	SHA256 string `json:"sha256,omitempty"`

	// Set if the CRD is Foreign, and its versions or schemas were not the source's at the latest run.
	Differs bool `json:"differs,omitempty"`

	// Set if the CRD has kept its schemas: they have all that the source has, and stored objects need the rest.
	Kept bool `json:"kept,omitempty"`
}

// Reasons of the kinds that ensure CRDs.
const (
	// A source contains a document that is not a valid CRD.
	// Fix: Correct the document that the message names.
	ReasonInvalidCRD Reason = "InvalidCRD"
	// A source of CRDs or manifests cannot be read.
	// Fix: Create the ConfigMap in davit's namespace, or correct the URL.
	ReasonSourceUnavailable Reason = "SourceUnavailable"
	// The CRDs of Argo CD or Argo Rollouts cannot be downloaded, and the cluster has none that fit the version.
	// Fix: [Make the download work, or name the CRDs](crds.md#upstreams-crds). For a RolloutManager, run `davit crds ensure rollouts`.
	ReasonCRDsUnavailable Reason = "CRDsUnavailable"
	// A download does not match its `sha256`.
	// Fix: Find out why it differs before you copy the checksum from the message.
	ReasonChecksumMismatch Reason = "ChecksumMismatch"
	// A change to a CRD would make stored objects unreadable, or drop a field that they use.
	// Fix: [Migrate the objects, or allow the loss](crds.md#changes-that-would-lose-data).
	ReasonIncompatibleCRD Reason = "IncompatibleCRD"
	// A CRD was written, but the API server does not serve it.
	// Fix: Read the conditions in `kubectl describe crd`.
	ReasonCRDNotEstablished Reason = "CRDNotEstablished"
	// A namespace, a CRD or another object that davit must create is still being deleted.
	// Fix: Wait, or check the finalizers that hold it.
	ReasonStillTerminating Reason = "StillTerminating"
	// A new CRD drops fields. The Job needs the right to list the CRD's objects, to see whether they use those fields.
	// Fix: None: the next run gets that right.
	ReasonCheckingObjects Reason = "CheckingObjects"
)
