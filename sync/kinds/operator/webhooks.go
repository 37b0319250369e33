package operator

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
)

// WebhookKinds are the kinds that register admission webhooks.
func WebhookKinds() []composite.Resource {
	version := admissionv1.SchemeGroupVersion.String()
	return []composite.Resource{
		{APIVersion: version, Kind: "MutatingWebhookConfiguration", Plural: "mutatingwebhookconfigurations", Cluster: true},
		{APIVersion: version, Kind: "ValidatingWebhookConfiguration", Plural: "validatingwebhookconfigurations", Cluster: true},
	}
}

// webhook is the part that both kinds of admission webhook have.
type webhook struct {
	Name          string                           `json:"name"`
	FailurePolicy admissionv1.FailurePolicyType    `json:"failurePolicy"`
	Rules         []admissionv1.RuleWithOperations `json:"rules"`
}

// stopsJobs tells whether the webhook, when it is down, can refuse something that a Job needs in order to start.
func (w webhook) stopsJobs() bool {
	needed := append(crds.Children(), composite.Resource{APIVersion: "v1", Plural: "pods"})
	return w.FailurePolicy != admissionv1.Ignore && slices.ContainsFunc(w.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return slices.ContainsFunc(needed, func(kind composite.Resource) bool {
			return (slices.Contains(rule.APIGroups, kind.Group()) || slices.Contains(rule.APIGroups, "*")) &&
				slices.ContainsFunc(rule.Resources, func(resource string) bool { return slices.Contains([]string{kind.Plural, "*", "*/*"}, resource) })
		})
	})
}

// lockout names the release's webhooks that may keep its own Jobs from starting, or is empty.
func (in install) lockout() string {
	var names []string
	for _, observed := range in.r.AllRelated(WebhookKinds()...) {
		var configuration struct {
			Webhooks []webhook `json:"webhooks"`
		}
		observed.Decode(&configuration)
		for _, webhook := range configuration.Webhooks {
			if webhook.stopsJobs() {
				names = append(names, webhook.Name+" of "+observed.String())
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("While the release's webhook %s is down, it can keep davit's Jobs from starting. If so, do their work from your machine: davit run --local %s.",
		composite.Some(names, maxNamed), in.r.Ref())
}
