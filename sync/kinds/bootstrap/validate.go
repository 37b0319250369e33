package bootstrap

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// withDefaults repeats the CRD's defaults, for a request that did not pass through the API server.
func withDefaults(spec v1alpha1.ArgoCDBootstrapSpec) v1alpha1.ArgoCDBootstrapSpec {
	spec.Namespace = cmp.Or(spec.Namespace, defaultNamespace)
	spec.Project = cmp.Or(spec.Project, "bootstrap")
	spec.RootApplication = cmp.Or(spec.RootApplication, "root")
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
	case OverSSH(spec.Repository.URL) && strings.TrimSpace(spec.Repository.KnownHosts) == "":
		own = append(own, field.Required(repository.Child("knownHosts"), "an SSH url needs the host's keys, as ssh-keyscan prints them"))
	}
	if spec.Pod.ServiceAccountName != "" {
		own = append(own, field.Forbidden(path.Child("pod", "serviceAccountName"), "remove it: one account for all pods would give each the controller's rights"))
	}
	if from := spec.RestoreFrom; from != nil && from.Storage.SecretName == "" {
		own = append(own, field.Required(path.Child("restoreFrom", "storage", "secretName"), "name the Secret in davit's namespace that holds backup.key"))
	}
	if spec.Operator != nil {
		selector := path.Child("operator", "podSelector")
		own = append(own, metavalidation.ValidateLabelSelector(&spec.Operator.PodSelector, metavalidation.LabelSelectorValidationOptions{}, selector)...)
		if !namesPods(spec.Operator.PodSelector) {
			own = append(own, field.Required(selector, "name a label that the operator's pods have: davit may delete every pod that this selects"))
		}
	}
	return pod.Error(own, validateExtras(spec), pod.Validate(spec.Pod),
		pod.ValidateMetadata(spec.CommonLabels, nil, path.Child("commonLabels")),
		pod.ValidateResources(spec.Controller.Resources, path.Child("controller", "resources")),
		pod.ValidateResources(spec.ApplicationSet.Resources, path.Child("applicationSet", "resources")),
		pod.ValidateResources(spec.RepoServer.Resources, path.Child("repoServer", "resources")),
		pod.ValidateResources(spec.Server.Resources, path.Child("server", "resources")),
		pod.ValidateResources(spec.Redis.Resources, path.Child("redis", "resources")))
}

// maxExtras leaves room in the annotation that carries a worker's input, and in the Job's record of that.
const maxExtras = 64 << 10

func validateExtras(spec v1alpha1.ArgoCDBootstrapSpec) field.ErrorList {
	path := field.NewPath("spec")
	errs := slices.Concat(validateKeys(spec.ExtraConfig, path.Child("extraConfig")), validateKeys(spec.CmdParams, path.Child("cmdParams")))
	root := spec.Repository
	if rootOptions(root) > 1 {
		errs = append(errs, field.Forbidden(path.Child("repository"), "set at most one of recurse, helm and kustomize"))
	}
	if root.Helm != nil && yaml.Unmarshal([]byte(root.Helm.Values), new(map[string]any)) != nil {
		errs = append(errs, field.Invalid(path.Child("repository", "helm", "values"), field.OmitValueType{}, "must be a map in YAML, as a values.yaml is"))
	}
	for i, repository := range spec.Repositories {
		at := path.Child("repositories").Index(i)
		if OverSSH(repository.URL) && repository.SecretRef == nil {
			errs = append(errs, field.Required(at.Child("secretRef"), "an SSH url needs a Secret with sshPrivateKey"))
		}
		if repository.URL == root.URL && !repository.Prefix {
			errs = append(errs, field.Forbidden(at, "remove it: it is spec.repository, which takes a secretRef of its own"))
		}
	}
	// Values of these types always have a JSON form.
	if text, _ := json.Marshal([]any{spec.ExtraConfig, spec.CmdParams, spec.Repositories, root.Helm, root.Kustomize}); len(text) > maxExtras {
		errs = append(errs, field.Forbidden(path, "extraConfig, cmdParams, repositories and the root's options may take 64 KiB together: move the rest into Git"))
	}
	return errs
}

func validateKeys(entries map[string]string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if len(validation.IsConfigMapKey(key)) > 0 {
			errs = append(errs, field.Invalid(path, key, "a ConfigMap's key has only letters, digits and -._"))
		}
	}
	return errs
}

// rootOptions counts the kinds of source that the root has options for.
func rootOptions(root v1alpha1.GitRepository) (count int) {
	for _, set := range []bool{root.Recurse, root.Helm != nil, root.Kustomize != nil} {
		if set {
			count++
		}
	}
	return count
}

// namesPods is false for a selector that only excludes, which can match a whole namespace.
func namesPods(selector metav1.LabelSelector) bool {
	return len(selector.MatchLabels) > 0 || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists
	})
}
