package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/hooks/internal/cli/rights"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/rbac"
)

// rights asks the API server whether Metacontroller may do what the installed controllers need.
func (e *doctor) rights(ctx context.Context) (string, error) {
	kinds := slices.DeleteFunc(kinds.All(), func(kind *composite.Controller) bool { return !e.serves(kind) })
	if len(kinds) == 0 || len(e.metacontrollers) == 0 {
		return "", nil
	}
	rules := rights.Metacontroller(kinds)
	fix := "give it the rules of this release's manifests/metacontroller/least-rights/clusterrole.yaml"
	if slices.ContainsFunc(e.controllers, func(c controller) bool { return c.Spec.Hooks.Sync.Webhook.readsSecret() }) {
		// It reads the one Secret through a cache of all, and without these rights waits for ever.
		rules = append(rules, rbac.Rule("", "secrets", "list watch"))
		fix += ", and list and watch on secrets for the hooks' token and CA"
	}
	for _, w := range e.metacontrollers {
		account := "system:serviceaccount:" + w.Namespace + ":" + cmp.Or(w.Spec.Template.Spec.ServiceAccountName, "default")
		denied, err := e.denied(ctx, account, w.Namespace, rules)
		if err != nil {
			return "", err
		}
		if len(denied) > 0 {
			e.add(Error, fmt.Sprintf("%s may not %s", account, some(denied)), fix)
		}
	}
	return "Metacontroller may do all that davit asks of it", nil
}

func (e *doctor) denied(ctx context.Context, account, namespace string, rules []rbacv1.PolicyRule) ([]string, error) {
	allowed := func(verb, group, resource string) (bool, error) {
		resource, subresource, _ := strings.Cut(resource, "/")
		review, err := kube.Post[authorizationv1.SubjectAccessReview](ctx, e.client, "/apis/authorization.k8s.io/v1/subjectaccessreviews",
			authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               account,
				Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: group, Resource: resource, Subresource: subresource},
			}})
		return err == nil && review.Status.Allowed, err
	}
	if all, err := allowed("*", "*", "*"); all || err != nil {
		return nil, err
	}
	var denied []string
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			var verbs []string
			for _, verb := range rule.Verbs {
				if ok, err := allowed(verb, rule.APIGroups[0], resource); err != nil {
					return nil, err
				} else if !ok {
					verbs = append(verbs, verb)
				}
			}
			if len(verbs) > 0 {
				denied = append(denied, strings.Join(verbs, "/")+" "+resource)
			}
		}
	}
	return denied, nil
}
