// Package pod holds what all of davit's pods share: secure defaults, the server's
// settings and the user's overrides. It does no I/O.
package pod

import corev1 "k8s.io/api/core/v1"

// Settings are the server's, read once at its start.
type Settings struct {
	// Namespace is davit's own, where the Jobs of cluster-scoped kinds run.
	Namespace string
	// ClusterName, if set, tells this cluster's buckets and keys from those of other clusters.
	ClusterName string
	// WorkerImage and WorkerPullPolicy are davit's own.
	WorkerImage      string
	WorkerPullPolicy corev1.PullPolicy
	// WorkerResources, if set, replace the workers' default requests and limits.
	WorkerResources *corev1.ResourceRequirements
	// RolloutsImage replaces the default image of Argo Rollouts.
	RolloutsImage string
	// RegistryMirror replaces the registry of every default image.
	RegistryMirror string
	// CRDMirror serves upstream's CRDs. It is a URL, empty for upstream itself, or "off".
	CRDMirror string
	// PullSecrets are names of Secrets, looked up in each pod's namespace.
	PullSecrets []string

	HTTPProxy, HTTPSProxy, NoProxy string
	// ProxySecret, looked up in each pod's namespace, holds proxy URLs with passwords in place of the first two.
	ProxySecret string
	// APIServerHost is the address at which pods reach the API server, never through a proxy.
	APIServerHost string
	// CABundle is PEM text that every pod trusts beside its image's roots.
	CABundle string

	// OmitUserIDs leaves user and group ids to the platform, as OpenShift demands.
	OmitUserIDs bool
}
