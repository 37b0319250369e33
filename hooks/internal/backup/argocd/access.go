package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

const accessReviews = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"

// Refused returns the namespaces in which the client may not do these things to Applications and ApplicationSets. The
// namespace "" is the whole cluster. Where its own account lacks the rights, the client acts as the SharedAccount of home, if that is set.
func (c *Client) Refused(ctx context.Context, home string, verbs, namespaces []string) (refused []string, err error) {
	for _, namespace := range namespaces {
		allowed, err := c.allowed(ctx, namespace, verbs)
		if err == nil && !allowed && home != "" {
			c.actAs[namespace] = fmt.Sprintf("system:serviceaccount:%s:%s", home, backup.SharedAccount)
			allowed, err = c.allowed(ctx, namespace, verbs)
		}
		if err != nil {
			return nil, kube.Error(err, "checking access to "+cmp.Or(namespace, "all namespaces"))
		}
		if !allowed {
			refused = append(refused, namespace)
		}
	}
	return refused, nil
}

func (c *Client) allowed(ctx context.Context, namespace string, verbs []string) (bool, error) {
	for _, kind := range []*Kind{Application, ApplicationSet} {
		for _, verb := range verbs {
			allowed, err := c.review(ctx, authorizationv1.ResourceAttributes{Namespace: namespace, Group: kind.Group(), Resource: kind.Resource, Verb: verb})
			if !allowed {
				return false, err
			}
		}
	}
	return true, nil
}

func (c *Client) review(ctx context.Context, question authorizationv1.ResourceAttributes) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &question}}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	request := c.kube.REST.Post().AbsPath(accessReviews).SetHeader("Content-Type", "application/json").Body(body)
	actAs(request, c.actAs[question.Namespace])
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return false, err
	}
	answer, _ := result.Raw()
	err = json.Unmarshal(answer, &review)
	return review.Status.Allowed, err
}

func actAs(request *rest.Request, user string) {
	if user != "" {
		request.SetHeader(authenticationv1.ImpersonateUserHeader, user)
	}
}
