// Package guard holds the admission policy that keeps davit's CRDs from being deleted by
// mistake. Like all of sync, it does no I/O.
//
// The policy cannot be among davit's manifests: `kubectl delete -f` would delete it along with
// the CRDs, and no policy can protect a policy. So Metacontroller creates it, as an attachment
// of an empty ClusterRole that is among them. The policy protects that ClusterRole too, and
// Kubernetes deletes the policy once the ClusterRole is gone.
//
// The policy cannot ask whether a CRD still has resources: for a request about a CRD,
// Kubernetes shows a policy no namespaced object. It asks for an annotation instead.
package guard

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const (
	// Name is that of the policy, its binding, the ClusterRole and the DecoratorController.
	Name = "davit-removal"
	// Label, with the value Name, marks the ClusterRole.
	Label = v1alpha1.Group + "/guard"
	// Route is the path of the hook.
	Route = "/hooks/guard/sync"

	// AllowCommand lifts the guard.
	AllowCommand = "kubectl annotate crds,clusterroles -l app.kubernetes.io/part-of=davit " + v1alpha1.AllowDeletionAnnotation + "=true"

	// heartbeatSeconds is how often Metacontroller calls, so that an alert can tell when it stops.
	heartbeatSeconds = 60
)

// The kinds of the attachments.
var (
	Policies = composite.Resource{
		APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingAdmissionPolicy", Plural: "validatingadmissionpolicies", Cluster: true,
	}
	Bindings = composite.Resource{
		APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingAdmissionPolicyBinding", Plural: "validatingadmissionpolicybindings", Cluster: true,
	}
)

// Response is the answer to a DecoratorController's sync request.
type Response struct {
	Attachments        []composite.Object `json:"attachments"`
	ResyncAfterSeconds float64            `json:"resyncAfterSeconds"`
}

// Sync gives the same answer to every request.
func Sync() Response {
	return Response{Attachments: []composite.Object{policy(), binding()}, ResyncAfterSeconds: heartbeatSeconds}
}

func policy() *admissionv1.ValidatingAdmissionPolicy {
	deletionOf := func(group, resource string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Delete},
			Rule: admissionv1.Rule{
				APIGroups:   []string{group},
				APIVersions: []string{"v1"},
				Resources:   []string{resource},
				Scope:       new(admissionv1.ClusterScope),
			},
		}}
	}
	return &admissionv1.ValidatingAdmissionPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: Policies.APIVersion, Kind: Policies.Kind},
		ObjectMeta: composite.Meta("", Name),
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{
				deletionOf("apiextensions.k8s.io", "customresourcedefinitions"),
				deletionOf(composite.ClusterRoles.Group(), composite.ClusterRoles.Plural),
			}},
			MatchConditions: []admissionv1.MatchCondition{{
				Name:       "davits-own",
				Expression: fmt.Sprintf("oldObject.metadata.name == '%s' || oldObject.?spec.?group.orValue('') == '%s'", Name, v1alpha1.Group),
			}},
			Validations: []admissionv1.Validation{{
				Expression: fmt.Sprintf("oldObject.metadata.?annotations[?'%s'].orValue('') == 'true'", v1alpha1.AllowDeletionAnnotation),
				Reason:     new(metav1.StatusReasonForbidden),
				Message: "davit's CRDs stay, since deleting them deletes your resources and stops all that they run. Install davit again to carry on. " +
					"To remove it for good, first delete your resources until `kubectl get davit -A` lists none, and then run: " + AllowCommand,
			}},
		},
	}
}

func binding() *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: Bindings.APIVersion, Kind: Bindings.Kind},
		ObjectMeta: composite.Meta("", Name),
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        Name,
			ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}
}
