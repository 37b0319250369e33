package bootstrap

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

		Spec   applicationSpec    `json:"spec"`
		Status *applicationStatus `json:"status,omitempty"`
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
		Automated   automated `json:"automated"`
		SyncOptions []string  `json:"syncOptions,omitempty"`
	}
	retryStrategy struct {
		// Limit is -1 for no limit. The pause between two attempts grows to three minutes.
		Limit int `json:"limit"`
		// Refresh has each attempt take the latest commit.
		Refresh bool `json:"refresh"`
	}
	automated struct {
		SelfHeal bool `json:"selfHeal"`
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
	failing := operation.Phase == "Failed" || operation.Phase == "Error" || operation.Phase == "Running" && operation.RetryCount > 0
	if len(problems) == 0 && state.Sync == "OutOfSync" && failing {
		problems = append(problems, operation.Message)
	}
	state.Error = shorten(strings.Join(slices.Compact(problems), "; "))
	if state.Sync == "OutOfSync" && state.Error == "" {
		state.Detail = shorten(status.detail())
	}
	return state
}

// retriesAnotherSource tells a sync that keeps failing on a source which the spec has since replaced. Argo CD
// starts no other while it retries. Both sources that are compared are as Argo CD wrote them.
func retriesAnotherSource(app *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(app.Object, "status", "operationState", "phase")
	retries, _, _ := unstructured.NestedInt64(app.Object, "status", "operationState", "retryCount")
	retried, _, _ := unstructured.NestedMap(app.Object, "status", "operationState", "operation", "sync", "source")
	current, _, _ := unstructured.NestedMap(app.Object, "status", "sync", "comparedTo", "source")
	automated, _, _ := unstructured.NestedBool(app.Object, "status", "operationState", "operation", "initiatedBy", "automated")
	return automated && phase == "Running" && retries > 0 && retried != nil && current != nil && !reflect.DeepEqual(retried, current)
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
