package rollouts

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// liveDeployment is the little of the observed Deployment that the desired one depends on.
type liveDeployment struct {
	*composite.Observed `json:"-"`

	Selector *metav1.LabelSelector `json:"selector"`
	Template struct {
		Metadata struct {
			Labels map[string]string `json:"labels"`
		} `json:"metadata"`
		Spec struct {
			Containers []struct {
				Name string          `json:"name"`
				Env  []corev1.EnvVar `json:"env"`
			} `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

func readDeployment(observed *composite.Observed) *liveDeployment {
	if observed == nil {
		return nil
	}
	live := &liveDeployment{Observed: observed}
	observed.DecodeSpec(live)
	return live
}

// selector returns the Deployment's selector, and the pod labels that satisfy it.
// A selector cannot change, so an adopted Deployment keeps its own.
func (in *installation) selector() (*metav1.LabelSelector, map[string]string) {
	labels := map[string]string{nameLabel: controllerName}
	if in.live == nil || in.live.Selector == nil {
		return &metav1.LabelSelector{MatchLabels: labels}, labels
	}
	for _, requirement := range in.live.Selector.MatchExpressions {
		if value, ok := in.live.Template.Metadata.Labels[requirement.Key]; ok {
			labels[requirement.Key] = value
		}
	}
	return in.live.Selector, pod.Merge(labels, in.live.Selector.MatchLabels)
}

// pods is the label by which everything but the Deployment selects the pods.
func (in *installation) pods() map[string]string {
	_, labels := in.selector()
	return map[string]string{nameLabel: labels[nameLabel]}
}

// occupied stalls a RolloutManager beside a controller that someone else installed.
// composite would too, but its command would adopt only the Deployment, the one
// object that is worth a related rule for every parent.
func (in *installation) occupied(r *composite.Request, children []composite.Object) composite.Outcome {
	other, uid := r.Related(composite.Deployments, in.namespace, controllerName), r.Parent.GetUID()
	if in.live != nil || other == nil || other.Terminating() || other.Label("controller-uid") == string(uid) {
		return composite.Outcome{}
	}
	first := "adopt it"
	if kind, name, _ := other.Controller(); kind != "" {
		first = "stop what manages it, delete its owner " + kind + " " + name + " with --cascade=orphan, and adopt it"
	}
	var objects []string
	for _, child := range children {
		objects = append(objects, strings.ToLower(composite.KindOf(child))+"/"+child.GetName())
	}
	return composite.Stalled(v1alpha1.ReasonConflict,
		"%s is not this resource's, and is left alone. Delete that installation, or %s (it is then deleted with this resource): %s label --overwrite %s controller-uid=%s",
		other, first, composite.Kubectl(in.namespace), strings.Join(objects, " "), uid)
}
