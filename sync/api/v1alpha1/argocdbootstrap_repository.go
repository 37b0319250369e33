package v1alpha1

// GitRepository is a folder in a Git repository, and how to reach it.
// +kubebuilder:validation:XValidation:rule="self.url.startsWith('https://') || has(self.knownHosts) && self.knownHosts.matches('[^[:space:]]')",message="an SSH url needs knownHosts: put there what ssh-keyscan prints for the host, after you have checked it"
// +kubebuilder:validation:XValidation:rule="self.url.startsWith('https://') || !has(self.caBundle)",message="caBundle is for an https url: remove it"
type GitRepository struct {
	// The repository, as https://host/path, ssh://user@host[:port]/path or user@host:path. An https URL may
	// have a user name that is also the first folder of its path, as those of Azure DevOps do.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^((https://([-a-zA-Z0-9._]+@)?|ssh://[-a-zA-Z0-9._]+@)[a-zA-Z0-9][-a-zA-Z0-9._]*(:[0-9]{1,5})?/|[a-zA-Z0-9][-a-zA-Z0-9._]*@[a-zA-Z0-9][-a-zA-Z0-9._]*:)[^@[:space:]]+$')",message="must be https://host/path, ssh://user@host[:port]/path or user@host:path; a password or token goes into secretRef"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^https://[^/:]*@.*/') || self.startsWith('https://' + self.split('/')[3] + '@')",message="remove the user name and its @, since it could be a token; credentials go into secretRef"
	URL string `json:"url"`

	// The branch, tag or commit.
	// +kubebuilder:default=HEAD
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Revision string `json:"revision,omitempty"`

	// The folder with the root's manifests; . is the top.
	// +kubebuilder:default=manifests/apps/
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.matches('^/|(^|/)[.][.](/|$)')",message="must be a relative path inside the repository"
	Path string `json:"path,omitempty"`

	// The SSH server's host keys, in the format of known_hosts.
	// +kubebuilder:validation:MaxLength=32768
	KnownHosts string `json:"knownHosts,omitempty"`

	// A Secret in davit's namespace with the entries that Argo CD knows:
	// sshPrivateKey, or username and password. Without it, an SSH url gets a
	// generated deploy key and an https url no credentials.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`

	// Certificate authorities to trust for an https url, in davit's namespace.
	CABundle *CABundle `json:"caBundle,omitempty"`

	// Also reads the plain manifests in the folders below path. Set at most one of recurse, helm and kustomize.
	Recurse bool `json:"recurse,omitempty"`

	// Options for a path that holds a Helm chart.
	Helm *HelmOptions `json:"helm,omitempty"`

	// Options for a path that holds a kustomization.
	Kustomize *KustomizeOptions `json:"kustomize,omitempty"`
}

// HelmOptions are those of an Application's source.helm.
type HelmOptions struct {
	// The release's name; by default the root Application's.
	// +kubebuilder:validation:MaxLength=53
	ReleaseName string `json:"releaseName,omitempty"`

	// Files of values, relative to path.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	ValueFiles []string `json:"valueFiles,omitempty"`

	// Values as YAML text, which win over the files.
	// +kubebuilder:validation:MaxLength=32768
	Values string `json:"values,omitempty"`
}

// KustomizeOptions are those of an Application's source.kustomize.
type KustomizeOptions struct {
	// The namespace of every object.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// Goes before every name.
	// +kubebuilder:validation:MaxLength=63
	NamePrefix string `json:"namePrefix,omitempty"`

	// Goes after every name.
	// +kubebuilder:validation:MaxLength=63
	NameSuffix string `json:"nameSuffix,omitempty"`

	// Images to replace, as old=new:tag.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Images []string `json:"images,omitempty"`

	// Components to add, relative to path.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Components []string `json:"components,omitempty"`

	// Labels for every object.
	// +kubebuilder:validation:MaxProperties=64
	CommonLabels map[string]string `json:"commonLabels,omitempty"`

	// Annotations for every object.
	// +kubebuilder:validation:MaxProperties=64
	CommonAnnotations map[string]string `json:"commonAnnotations,omitempty"`
}

// Repository is a Git repository, a Helm repository or an OCI registry, and how to reach it.
type Repository struct {
	// The address, as the Applications name it. A Helm repository with no scheme is an OCI registry.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[^[:space:]]+$`
	// +kubebuilder:validation:XValidation:rule="!self.matches('^(https?|oci)://[^/]*@') || self.matches('^https://[^/:@]*@[^/@]*/') && self.startsWith('https://' + self.split('/')[3] + '@')",message="remove the user name and its @; a user name, password or token goes into secretRef"
	URL string `json:"url"`

	// What the repository serves.
	// +kubebuilder:validation:Enum=git;helm;oci
	// +kubebuilder:default=git
	Type string `json:"type,omitempty"`

	// Uses the credentials for every repository whose address begins with url.
	Prefix bool `json:"prefix,omitempty"`

	// A Secret in davit's namespace, with the entries of repository.secretRef. An SSH url needs one.
	SecretRef *ObjectRef `json:"secretRef,omitempty"`

	// The SSH server's host keys, unless another repository lists them.
	// +kubebuilder:validation:MaxLength=8192
	KnownHosts string `json:"knownHosts,omitempty"`
}
