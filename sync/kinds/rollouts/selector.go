package rollouts

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// selectorOf returns the selector for a Deployment that may be nil, and the pod
// labels that satisfy it. A selector cannot change, so an adopted one stays.
func selectorOf(deployment *composite.Observed) (*metav1.LabelSelector, map[string]string) {
	var live struct {
		Selector *metav1.LabelSelector `json:"selector"`
		Template struct {
			Metadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
		} `json:"template"`
	}
	if deployment != nil {
		deployment.DecodeSpec(&live)
	}
	labels := map[string]string{nameLabel: controllerName}
	if live.Selector == nil {
		return &metav1.LabelSelector{MatchLabels: labels}, labels
	}
	for _, requirement := range live.Selector.MatchExpressions {
		if value, ok := live.Template.Metadata.Labels[requirement.Key]; ok {
			labels[requirement.Key] = value
		}
	}
	return live.Selector, pod.Merge(labels, live.Selector.MatchLabels)
}

// pods is the label by which everything but the Deployment selects the pods.
func (in *installation) pods() map[string]string {
	return map[string]string{nameLabel: in.podLabels[nameLabel]}
}
