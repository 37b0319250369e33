package bootstrap

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// withDefaults repeats the CRD's defaults, for a request that did not pass through the API server.
func withDefaults(spec v1alpha1.ArgoCDBootstrapSpec) v1alpha1.ArgoCDBootstrapSpec {
	spec.Namespace = cmp.Or(spec.Namespace, defaultNamespace)
	spec.Project = cmp.Or(spec.Project, "bootstrap")
	spec.RootApplication = cmp.Or(spec.RootApplication, "root")
	spec.WatchEvery = cmp.Or(spec.WatchEvery, "5m")
	spec.Repository.Revision = cmp.Or(spec.Repository.Revision, "HEAD")
	spec.Repository.Path = cmp.Or(spec.Repository.Path, "manifests/apps/")
	return spec
}

// validate checks what CEL cannot, and again the rules that safety depends on.
func validate(spec v1alpha1.ArgoCDBootstrapSpec) error {
	path := field.NewPath("spec")
	var own field.ErrorList
	switch repository := path.Child("repository"); {
	case spec.Repository.URL == "":
		own = append(own, field.Required(repository.Child("url"), "name the Git repository"))
	case overSSH(spec.Repository) && strings.TrimSpace(spec.Repository.KnownHosts) == "":
		own = append(own, field.Required(repository.Child("knownHosts"), "an SSH url needs the host's keys, as ssh-keyscan prints them"))
	}
	if spec.Pod.ServiceAccountName != "" {
		own = append(own, field.Forbidden(path.Child("pod", "serviceAccountName"), "remove it: one account for all pods would give each the controller's rights"))
	}
	if spec.Operator != nil {
		selector := path.Child("operator", "podSelector")
		own = append(own, metavalidation.ValidateLabelSelector(&spec.Operator.PodSelector, metavalidation.LabelSelectorValidationOptions{}, selector)...)
		if !namesPods(spec.Operator.PodSelector) {
			own = append(own, field.Required(selector, "name a label that the operator's pods have: davit may delete every pod that this selects"))
		}
	}
	return pod.Error(own, pod.Validate(spec.Pod),
		pod.ValidateMetadata(spec.CommonLabels, nil, path.Child("commonLabels")),
		pod.ValidateResources(spec.Controller.Resources, path.Child("controller", "resources")),
		pod.ValidateResources(spec.RepoServer.Resources, path.Child("repoServer", "resources")),
		pod.ValidateResources(spec.Server.Resources, path.Child("server", "resources")),
		pod.ValidateResources(spec.Redis.Resources, path.Child("redis", "resources")))
}

// namesPods is false for a selector that only excludes, which can match a whole namespace.
func namesPods(selector metav1.LabelSelector) bool {
	return len(selector.MatchLabels) > 0 || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists
	})
}
