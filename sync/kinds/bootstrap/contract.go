package bootstrap

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// The workers. What they have done and seen is in the Record, which outlives the bootstrap.
var (
	RecoverWorker  = task.Worker[RecoverInput, task.NoReport]{Command: "bootstrap-recover", Failures: recoveryFailures()}
	ComebackWorker = task.Worker[ComebackInput, task.NoReport]{Command: "bootstrap-recovered"}
	SeedWorker     = task.Worker[SeedInput, task.NoReport]{Command: "bootstrap-seed", Failures: []task.Failure{CRDMissing, invalidSeed}}
	WatchWorker    = task.Worker[WatchInput, task.NoReport]{Command: "bootstrap-watch", Failures: []task.Failure{CRDMissing, RepairFailed}}
	HandOverWorker = task.Worker[PartsInput, task.NoReport]{Command: "bootstrap-release"}
	RetireWorker   = task.Worker[PartsInput, task.NoReport]{Command: "bootstrap-retire"}
)

// The objects that workers create in Argo CD's namespace, and that sync mounts or grants rights to.
const (
	SettingsConfigMap   = "argocd-cm"
	ParamsConfigMap     = "argocd-cmd-params-cm"
	RBACConfigMap       = "argocd-rbac-cm"
	GPGKeysConfigMap    = "argocd-gpg-keys-cm"
	KnownHostsConfigMap = "argocd-ssh-known-hosts-cm"
	TLSCertsConfigMap   = "argocd-tls-certs-cm"

	ServerSecret      = "argocd-secret"
	RedisSecret       = "argocd-redis"
	RedisPasswordKey  = "auth"
	DeployKeySecret   = "argo-ssh-key"
	CredentialsSecret = "argocd-bootstrap-repository" //nolint:gosec // The name of a Secret.

	// RecordConfigMap holds a Record under RecordKey. It has no owner, and no
	// label that would make it count as one of Argo CD's own ConfigMaps.
	RecordConfigMap = "davit-bootstrap"
	// RestoreRecordConfigMap, beside it, holds the progress of restoreFrom.
	RestoreRecordConfigMap = RecordConfigMap + "-restore"
	// PendingConfigMap lists the restored Applications that are not back yet.
	PendingConfigMap = RecordConfigMap + "-pending"
	RecordKey        = "record.json"
)

// The Secrets in which users keep the certificates for the calls between Argo CD's components.
//
//nolint:gosec // These are names.
const (
	TLSSecret       = "argocd-repo-server-tls"
	MutualTLSSecret = "argocd-repo-server-mtls"
	DexTLSSecret    = "argocd-dex-server-tls"
)

// TLSSecrets lists them.
var TLSSecrets = []string{TLSSecret, MutualTLSSecret, DexTLSSecret}

// MaxRepositories is the length of the longest spec.repositories.
const MaxRepositories = 16

// RepositorySecret names the Secret for an entry of spec.repositories.
func RepositorySecret(index int) string { return fmt.Sprintf("%s-%d", CredentialsSecret, index+1) }

// The marks on Argo CD's objects.
const (
	PartOfLabel = "app.kubernetes.io/part-of"
	PartOf      = "argocd"
	// SyncOptionsAnnotation, set to NoPrune, keeps Argo CD from pruning itself.
	SyncOptionsAnnotation = "argocd.argoproj.io/sync-options"
	NoPrune               = "Prune=false"
	// TrackingAnnotation or TrackingManager shows that Argo CD has applied an object
	// from Git. The field manager shows it under label tracking too, where the
	// label itself proves nothing: commonLabels may have put it there.
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"
	TrackingManager    = "argocd-controller"
	// HandedOverAnnotation tells a later bootstrap that an object is not someone else's.
	HandedOverAnnotation = v1alpha1.Group + "/released"
)

// CRDMissing is the failure of a worker that finds no Application or AppProject CRD.
var CRDMissing = task.Failure{
	Code: 80, Reason: v1alpha1.ReasonArgoCDCRDMissing, Remedy: task.ByWaiting,
	Fix: "Argo CD's Application or AppProject CRD was deleted. It is created again.",
}

// RepairFailed is the failure of a deadlock repair that was only partly done.
var RepairFailed = task.Failure{
	Code: 81, Reason: v1alpha1.ReasonRepairFailed, Remedy: task.ByWaiting,
	Fix: "The Argo CD operator is stuck, and davit could not restart it; status.lastRepair says why.",
}

var invalidSeed = task.InvalidInput.WithFix(
	"The worker cannot use a knownHosts, secretRef or caBundle, or Secret %s or %s. Correct the one that its log names.", DeployKeySecret, RedisSecret)

// RecoverInput is the input of the worker that serves restoreFrom.
type RecoverInput struct {
	Owner   types.UID           `json:"owner"`
	Restore backup.RestoreInput `json:"restore"`
	// AllowEmpty accepts a storage that holds no backup.
	AllowEmpty bool `json:"allowEmpty,omitempty"`
}

// ComebackInput is the input of the worker that follows the restored Applications.
type ComebackInput struct {
	Owner     types.UID `json:"owner"`
	Namespace string    `json:"namespace"`
	// FollowSeconds is how long one run may keep looking.
	FollowSeconds int `json:"followSeconds,omitempty"`
}

// SeedInput is what the objects that outlive the bootstrap are made from.
type SeedInput struct {
	Owner     types.UID         `json:"owner"`
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels,omitempty"`
	Project   string            `json:"project"`
	Root      string            `json:"root"`

	URL        string `json:"url"`
	Revision   string `json:"revision"`
	Path       string `json:"path"`
	KnownHosts string `json:"knownHosts,omitempty"`
	// DeployKey asks for a generated SSH key.
	DeployKey bool `json:"deployKey,omitempty"`
	// Retry gives the root a retry strategy, which needs Argo CD 3.2.
	Retry bool `json:"retry,omitempty"`
	// CredentialsDir is where the Secret of repository.secretRef is mounted.
	CredentialsDir string `json:"credentialsDir,omitempty"`
	// CAFile holds the authorities to trust for the host CAHost.
	CAFile string `json:"caFile,omitempty"`
	CAHost string `json:"caHost,omitempty"`
	// Extras is nil if the spec has none.
	Extras *Extras `json:"extras,omitempty"`
}

// Extras is what a repository may need beyond its root.
type Extras struct {
	// Settings and Params are entries of SettingsConfigMap and ParamsConfigMap.
	Settings map[string]string `json:"settings,omitempty"`
	Params   map[string]string `json:"params,omitempty"`

	Repositories []Repository `json:"repositories,omitempty"`

	// The root's options.
	Recurse   bool                       `json:"recurse,omitempty"`
	Helm      *v1alpha1.HelmOptions      `json:"helm,omitempty"`
	Kustomize *v1alpha1.KustomizeOptions `json:"kustomize,omitempty"`
}

// Repository is an entry of spec.repositories.
type Repository struct {
	v1alpha1.Repository

	// CredentialsDir is where the Secret of its secretRef is mounted.
	CredentialsDir string `json:"credentialsDir,omitempty"`
}

// OverSSH tells ssh://user@host/path and user@host:path from other addresses.
func OverSSH(url string) bool {
	return strings.HasPrefix(url, "ssh://") || !strings.Contains(url, "://") && strings.Contains(url, "@")
}

var azureDevOps = regexp.MustCompile(`@(ssh\.dev\.azure\.com|[^:/]+\.visualstudio\.com)[:/]|/_git/`)

// NeedsRSA tells an SSH address of Azure DevOps, in the cloud or on a server of one's own.
func NeedsRSA(url string) bool { return azureDevOps.MatchString(url) }

// WatchInput is the input of the Job that follows a sync, and of the CronJob.
type WatchInput struct {
	SeedInput `json:",inline"`

	// Generation is the spec's. It comes back in Record.Root, so that sync can tell a stale report.
	Generation int64 `json:"generation"`
	// Recreate has missing objects created again.
	Recreate bool `json:"restore,omitempty"`
	// FollowSeconds is how long to keep looking until the root is synced; 0 looks once.
	FollowSeconds int `json:"followSeconds,omitempty"`
	// Operator, when set, allows the repair of its deadlock.
	Operator *v1alpha1.ArgoCDOperator `json:"operator,omitempty"`
	// Takeover names the Application that has applied one of Argo CD's workloads, if any.
	Takeover string `json:"takeover,omitempty"`
}

// PartsInput lists the children that may have to be handed over, or deleted. The worker finds out which.
type PartsInput struct {
	Owner     types.UID `json:"owner"`
	Namespace string    `json:"namespace"`
	Children  []Child   `json:"children"`
}

// Child names one of Argo CD's objects.
type Child struct {
	// Group and Resource address it in version v1, which all of them have.
	Group       string `json:"group,omitempty"`
	Resource    string `json:"resource"`
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	ClusterWide bool   `json:"clusterWide,omitempty"`
}

// String is how the record and the status name the child.
func (c Child) String() string { return c.Kind + "/" + c.Name }

// Record is what the workers have done and seen. It holds no time of day but a
// repair's, so that a quiet cluster causes no writes.
type Record struct {
	// Owner is the bootstrap that the record belongs to. A new one starts afresh.
	Owner types.UID `json:"owner"`
	// HandedOver lists the children that must never be created again.
	HandedOver []string `json:"released,omitempty"`
	// Operator is the name of the ArgoCD resource that took over. It is never cleared.
	Operator string `json:"operator,omitempty"`
	// Retire allows davit to delete what the operator does not take. The first release never set it.
	Retire   bool                     `json:"retire,omitempty"`
	Takeover Takeover                 `json:"takeover,omitzero"`
	Repair   *v1alpha1.DeadlockRepair `json:"repair,omitempty"`

	Recovery Recovery `json:"recovery,omitzero"`
	// EmptyStorage says that restoreFrom found no backup, and was allowed to.
	EmptyStorage bool `json:"emptyStorage,omitempty"`

	PublicKey string `json:"publicKey,omitempty"`
	// Redis changes with redis's password, and says nothing about it.
	Redis string `json:"redis,omitempty"`
	// TLS is like Redis for the TLSSecrets. It is empty if none exists.
	TLS string `json:"tls,omitempty"`
	// HelmRelease is that of the chart which the settings were from when Argo CD first started here.
	HelmRelease string `json:"helmRelease,omitempty"`
	// InstallationID is the one in argocd-cm, kept for when that ConfigMap is lost or replaced.
	InstallationID string `json:"installationID,omitempty"`
	// SetsInOtherNamespaces says that argocd-cmd-params-cm allows ApplicationSets there.
	SetsInOtherNamespaces bool `json:"setsInOtherNamespaces,omitempty"`
	// Repositories is the length of spec.repositories at the last seed.
	Repositories int `json:"repositories,omitempty"`
	// NotCarried lists the values that differ from the spec because others wrote them.
	NotCarried []string  `json:"notCarried,omitempty"`
	Root       RootState `json:"root,omitzero"`
}

// Recovery is how far restoreFrom has come.
type Recovery struct {
	// Started is set from the first write until the last.
	Started bool                    `json:"started,omitempty"`
	Result  *v1alpha1.RestoreResult `json:"result,omitempty"`
	// Comeback is nil for a recovery by the release b703f93.
	Comeback *Comeback `json:"comeback,omitempty"`
}

// Comeback is how many of the restored Applications run again.
type Comeback struct {
	// Awaited were Synced and Healthy in the backup, and Missing of them are not so yet.
	Awaited int `json:"awaited"`
	Missing int `json:"missing"`
	// Words name some of the missing, with what Argo CD says of them.
	Words string `json:"words,omitempty"`
	// Ended is set once there is nothing more to follow.
	Ended bool `json:"ended,omitempty"`
}

// Takeover is what the watch saw of the Application that takes Argo CD over.
type Takeover struct {
	Application string    `json:"application,omitempty"`
	State       RootState `json:"state,omitzero"`
	// Complete is set once it was synced with all workloads given to it, and is never cleared.
	Complete bool `json:"complete,omitempty"`
}

// RootState is what Argo CD says of the root Application, or of another.
type RootState struct {
	Generation int64 `json:"generation,omitempty"`
	Exists     bool  `json:"exists,omitempty"`
	// Sync is Synced or OutOfSync, and empty until Argo CD has compared the current source.
	Sync     string `json:"sync,omitempty"`
	Revision string `json:"revision,omitempty"`
	Error    string `json:"error,omitempty"`
	// Detail is what Argo CD says of an Application that is out of sync.
	Detail string `json:"detail,omitempty"`
}

// Synced tells whether the cluster holds what the root's folder in Git holds.
func (s RootState) Synced() bool { return s.Sync == "Synced" && s.Error == "" }

// TooLarge is in the API server's refusal of an object that is too large for a client-side apply.
const TooLarge = "Too long"
