package bootstrap

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// refreshAnnotation asks Argo CD to compare an Application now. It removes it when it has.
const refreshAnnotation = "argocd.argoproj.io/refresh"

// These types hold the fields of Argo CD's kinds that davit writes or reads.
type (
	appProject struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`

		Spec appProjectSpec `json:"spec"`
	}
	appProjectSpec struct {
		SourceRepos              []string           `json:"sourceRepos"`
		Destinations             []destination      `json:"destinations"`
		ClusterResourceWhitelist []metav1.GroupKind `json:"clusterResourceWhitelist"`
	}
	destination struct {
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
	}

	application struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`

		Spec      applicationSpec    `json:"spec"`
		Operation *operation         `json:"operation,omitempty"`
		Status    *applicationStatus `json:"status,omitempty"`
	}
	applicationSpec struct {
		Source      *source     `json:"source,omitempty"`
		Destination destination `json:"destination"`
		SyncPolicy  syncPolicy  `json:"syncPolicy"`
	}
	source struct {
		RepoURL        string `json:"repoURL"`
		Path           string `json:"path"`
		TargetRevision string `json:"targetRevision"`
	}
	directory struct {
		Recurse bool `json:"recurse"`
	}
	syncPolicy struct {
		Automated   *automated `json:"automated"`
		SyncOptions []string   `json:"syncOptions,omitempty"`
	}
	retryStrategy struct {
		Limit int `json:"limit"`
		// Refresh has each attempt take the latest commit.
		Refresh bool    `json:"refresh"`
		Backoff backoff `json:"backoff"`
	}
	backoff struct {
		MaxDuration string `json:"maxDuration"`
	}
	automated struct {
		Enabled  *bool `json:"enabled,omitempty"`
		Prune    bool  `json:"prune,omitempty"`
		SelfHeal bool  `json:"selfHeal"`
	}
	operation struct {
		InitiatedBy struct {
			Automated bool `json:"automated"`
		} `json:"initiatedBy"`
		Sync struct {
			Prune       bool     `json:"prune,omitempty"`
			SyncOptions []string `json:"syncOptions,omitempty"`
		} `json:"sync"`
		Retry retryStrategy `json:"retry"`
	}

	applicationStatus struct {
		Sync struct {
			Status     string `json:"status"`
			Revision   string `json:"revision"`
			ComparedTo struct {
				Source source `json:"source"`
			} `json:"comparedTo"`
		} `json:"sync"`
		Conditions []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"conditions"`
		OperationState struct {
			Phase      string `json:"phase"`
			Message    string `json:"message"`
			RetryCount int64  `json:"retryCount"`
		} `json:"operationState"`
		Resources []struct {
			Kind            string `json:"kind"`
			Name            string `json:"name"`
			Status          string `json:"status"`
			RequiresPruning bool   `json:"requiresPruning"`
		} `json:"resources"`
	}
)

// state sums up what Argo CD says of the Application's current source.
func (a *application) state() bootstrap.RootState {
	state, status := bootstrap.RootState{Exists: true}, a.Status
	if status == nil {
		return state
	}
	// An invalid spec is never compared, so its error counts whatever the source.
	compared := a.Spec.Source == nil || *a.Spec.Source == status.Sync.ComparedTo.Source
	var problems []string
	for _, condition := range status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") && (compared || condition.Type == "InvalidSpecError") {
			problems = append(problems, condition.Message)
		}
	}
	if compared && status.Sync.Status != "Unknown" {
		state.Sync, state.Revision = status.Sync.Status, status.Sync.Revision
	}
	operation := status.OperationState
	failing := operation.Phase == "Failed" || operation.Phase == "Error" || status.betweenRetries()
	if len(problems) == 0 && state.Sync == "OutOfSync" && failing {
		problems = append(problems, operation.Message)
	}
	state.Error = shorten(strings.Join(slices.Compact(problems), "; "))
	if state.Sync == "OutOfSync" && state.Error == "" {
		state.Detail = shorten(status.detail())
	}
	return state
}

// rootRetry lasts about four minutes, and the watch then starts the sync again. It must end: while Argo CD
// retries, it takes no new source, and a self-heal keeps to the objects that it began with.
var rootRetry = retryStrategy{Limit: 10, Refresh: true, Backoff: backoff{MaxDuration: "30s"}}

// gaveUp tells an automated sync that has failed for good. Argo CD never tries that commit again.
func (a *application) gaveUp() bool {
	automated := a.Spec.SyncPolicy.Automated
	if a.Status == nil || a.Operation != nil || automated == nil || !ptr.Deref(automated.Enabled, true) {
		return false
	}
	last := a.Status.OperationState
	failed := last.Phase == "Failed" || last.Phase == "Error"
	return failed && a.Status.Sync.Status == "OutOfSync" && !strings.HasPrefix(last.Message, "Operation terminated")
}

// nextSync is the operation that Argo CD would start for a new commit.
func (a *application) nextSync() *operation {
	next := &operation{Retry: rootRetry}
	next.InitiatedBy.Automated = true
	next.Sync.Prune, next.Sync.SyncOptions = a.Spec.SyncPolicy.Automated.Prune, a.Spec.SyncPolicy.SyncOptions
	return next
}

// betweenRetries is false for a retry that has got as far as waiting for hooks or for health.
func (s *applicationStatus) betweenRetries() bool {
	operation := s.OperationState
	return operation.Phase == "Running" && operation.RetryCount > 0 && !strings.HasPrefix(operation.Message, "waiting for")
}

// withCause keeps the last attempt's error in view. While the next one runs, Argo CD says only that it retries.
func withCause(state, before bootstrap.RootState) bootstrap.RootState {
	if strings.HasPrefix(state.Error, "Retrying operation") && before.Error != "" {
		state.Error = before.Error
	}
	return state
}

// detail says what a sync waits for, what Argo CD warns of, and which objects differ.
func (s *applicationStatus) detail() string {
	var parts, differing []string
	if operation := s.OperationState; operation.Phase == "Running" && operation.Message != "" {
		parts = append(parts, operation.Message)
	}
	for _, condition := range s.Conditions {
		parts = append(parts, condition.Message)
	}
	for _, resource := range s.Resources {
		switch name := resource.Kind + "/" + resource.Name; {
		case resource.RequiresPruning:
			differing = append(differing, name+" (no longer in Git)")
		case resource.Status == "OutOfSync":
			differing = append(differing, name)
		}
	}
	if len(differing) > 0 {
		parts = append(parts, "out of sync: "+strings.Join(differing, ", "))
	}
	return strings.Join(parts, "; ")
}

// shorten keeps an error that lists every object of a large sync fit for a condition.
func shorten(text string) string {
	const limit = 1500
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
