package rollouts

import (
	"net/url"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// validate checks what the CRDs cannot.
func validate(spec *v1alpha1.RolloutManagerSpec, clusterWide bool) field.ErrorList {
	path := field.NewPath("spec")
	return slices.Concat(
		pod.Validate(spec.Pod),
		pod.ValidateEnv(spec.Env, path.Child("env")),
		pod.ValidatePlacement(spec.NodePlacement.NodeSelector, spec.NodePlacement.Tolerations, path.Child("nodePlacement")),
		pod.ValidateResources(spec.ControllerResources, path.Child("controllerResources")),
		validateMetadata(spec.AdditionalMetadata, path.Child("additionalMetadata")),
		validatePlugins(spec.Plugins, path.Child("plugins")),
		validateRules(spec.ExtraRules, clusterWide, path.Child("extraRules")),
	)
}

func validateMetadata(metadata v1alpha1.AdditionalMetadata, path *field.Path) field.ErrorList {
	errs := pod.ValidateMetadata(metadata.Labels, metadata.Annotations, path)
	for key := range metadata.Labels {
		if strings.HasPrefix(key, aggregationLabel) {
			errs = append(errs, field.Forbidden(path.Child("labels").Key(key), "it would give the controller's rights to users; remove it"))
		}
	}
	for key := range metadata.Annotations {
		if strings.HasPrefix(key, "deployment.kubernetes.io/") {
			errs = append(errs, field.Forbidden(path.Child("annotations").Key(key), "Kubernetes sets this annotation; remove it"))
		}
	}
	return errs
}

func validatePlugins(plugins v1alpha1.RolloutsPlugins, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	// The controller stores a plugin under its name, whichever list it is in.
	locations := map[string]string{}
	for _, list := range pluginLists(plugins) {
		for i, plugin := range list.plugins {
			at := path.Child(list.field).Index(i)
			location, err := url.ParseRequestURI(plugin.Location)
			switch earlier, seen := locations[plugin.Name]; {
			case err != nil:
				errs = append(errs, field.Required(at.Child("location"), "must be a valid URL, with % written as %25"))
			case location.Scheme == "file" && plugin.SHA256 != "":
				errs = append(errs, field.Forbidden(at.Child("sha256"), "the controller checks only downloads; remove it, and pin the image by its digest"))
			case seen && earlier != plugin.Location:
				errs = append(errs, field.Invalid(at.Child("name"), plugin.Name, "another plugin has this name and would be overwritten; rename one"))
			}
			locations[plugin.Name] = plugin.Location
		}
	}
	return errs
}

func validateRules(rules []rbacv1.PolicyRule, clusterWide bool, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, rule := range rules {
		at := path.Index(i)
		switch forURLs := len(rule.NonResourceURLs) > 0; {
		case len(rule.Verbs) == 0:
			errs = append(errs, field.Required(at.Child("verbs"), "name at least one"))
		case forURLs && !clusterWide:
			errs = append(errs, field.Forbidden(at.Child("nonResourceURLs"), "only a ClusterRolloutManager can grant them"))
		case forURLs && len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0:
			errs = append(errs, field.Forbidden(at.Child("nonResourceURLs"), "put them in a rule of their own"))
		case !forURLs && len(rule.APIGroups) == 0:
			errs = append(errs, field.Required(at.Child("apiGroups"), `name at least one; "" is the core group`))
		case !forURLs && len(rule.Resources) == 0:
			errs = append(errs, field.Required(at.Child("resources"), "name at least one"))
		}
	}
	return errs
}
