package argocd

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// State is what a recovery reads of an Application or an ApplicationSet, saved or live.
type State struct {
	Metadata struct {
		Annotations       map[string]string `json:"annotations"`
		DeletionTimestamp *metav1.Time      `json:"deletionTimestamp"`
		ResourceVersion   string            `json:"resourceVersion"`
	} `json:"metadata"`
	Spec struct {
		Sources
		Project     string `json:"project"`
		Destination struct {
			Server string `json:"server"`
			Name   string `json:"name"`
		} `json:"destination"`
		SyncPolicy struct {
			Automated *struct {
				Enabled *bool `json:"enabled"`
			} `json:"automated"`
			SyncOptions []string        `json:"syncOptions"`
			Retry       json.RawMessage `json:"retry"`
			// ApplicationsSync and Strategy are a set's.
			ApplicationsSync string `json:"applicationsSync"`
		} `json:"syncPolicy"`
		Strategy struct {
			Type string `json:"type"`
		} `json:"strategy"`
	} `json:"spec"`
	Operation json.RawMessage `json:"operation"`
	Status    struct {
		Sync struct {
			Revisions
			Status string `json:"status"`
		} `json:"sync"`
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
		Conditions []struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"conditions"`
		ReconciledAt   metav1.Time  `json:"reconciledAt"`
		History        []Deployment `json:"history"`
		OperationState struct {
			Operation  json.RawMessage `json:"operation"`
			Phase      string          `json:"phase"`
			Message    string          `json:"message"`
			RetryCount int             `json:"retryCount"`
			StartedAt  metav1.Time     `json:"startedAt"`
			SyncResult Deployment      `json:"syncResult"`
		} `json:"operationState"`
		// Resources are what an Application has in Git, or what a set generates.
		Resources []Resource `json:"resources"`
	} `json:"status"`
}

// Sources has one of its fields set.
type Sources struct {
	Source  map[string]any `json:"source"`
	Sources []any          `json:"sources"`
}

// Revisions has one of its fields set.
type Revisions struct {
	Revision  string   `json:"revision,omitempty"`
	Revisions []string `json:"revisions,omitempty"`
}

// Deployment is one sync of the past.
type Deployment struct {
	Sources
	Revisions
}

// Resource is an object as the status of its Application or set lists it.
type Resource struct {
	Group           string `json:"group"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	Status          string `json:"status"`
	RequiresPruning bool   `json:"requiresPruning"`
}

// Ref names the resource, if it is an Application or a set.
func (r Resource) Ref() (Ref, bool) {
	kind, known := KindOf(r.Group+"/v1alpha1", r.Kind)
	return Ref{kind, r.Namespace, r.Name}, known && kind.AnyNamespace
}

// ReadState passes over a field of another type than Argo CD gives it.
func ReadState(object []byte) *State {
	var state State
	_ = json.Unmarshal(object, &state)
	return &state
}

// Automated tells whether Argo CD syncs the Application by itself.
func (s *State) Automated() bool {
	automated := s.Spec.SyncPolicy.Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

// Synced tells whether the cluster held what Git held at the last comparison.
func (s *State) Synced() bool { return s.Status.Sync.Status == "Synced" }

// Healthy tells whether all that the Application has deployed works.
func (s *State) Healthy() bool { return s.Status.Health.Status == "Healthy" }

// Retrying tells whether a sync has failed, and is being tried again.
func (s *State) Retrying() bool {
	return s.Status.OperationState.Phase == "Running" && s.Status.OperationState.RetryCount > 0
}

// Failed tells whether the last sync has ended badly.
func (s *State) Failed() bool {
	return s.Status.OperationState.Phase == "Failed" || s.Status.OperationState.Phase == "Error"
}
