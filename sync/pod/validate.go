package pod

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/internal/owner"
)

// Validate checks spec.pod for what the CRD cannot, so that a mistake is named in
// status and not by a child that the API server refuses.
func Validate(p v1alpha1.Pod) field.ErrorList {
	path := field.NewPath("spec", "pod")
	errs := slices.Concat(
		ValidateMetadata(p.Labels, p.Annotations, path),
		ValidatePlacement(p.NodeSelector, p.Tolerations, path),
		ValidateEnv(p.Env, path.Child("env")),
		ValidateResources(p.Resources, path.Child("resources")),
		validateAffinity(p.Affinity, path.Child("affinity")),
		validateSecurity(p.SecurityContext, path.Child("securityContext")),
	)
	for name, value := range map[string]string{"serviceAccountName": p.ServiceAccountName, "priorityClassName": p.PriorityClassName} {
		if value != "" && len(validation.IsDNS1123Subdomain(value)) > 0 {
			errs = append(errs, field.Invalid(path.Child(name), value, "must be a name of lower-case letters, digits, hyphens and dots"))
		}
	}
	return errs
}

// Error joins field errors into one, in a stable order, or returns nil.
func Error(lists ...field.ErrorList) error {
	var texts []string
	for _, err := range slices.Concat(lists...) {
		texts = append(texts, err.Error())
	}
	if len(texts) == 0 {
		return nil
	}
	slices.Sort(texts)
	return errors.New(strings.Join(slices.Compact(texts), "; "))
}

// ValidateMetadata checks the fields labels and annotations under path.
func ValidateMetadata(labels, annotations map[string]string, path *field.Path) field.ErrorList {
	errs := append(metavalidation.ValidateLabels(labels, path.Child("labels")), apivalidation.ValidateAnnotations(annotations, path.Child("annotations"))...)
	for key := range labels {
		if slices.Contains([]string{owner.Label, "job-name", "pod-template-hash"}, key) || hasPrefix(key, "batch.kubernetes.io/", v1alpha1.Group+"/") {
			errs = append(errs, field.Forbidden(path.Child("labels").Key(key), "davit or Kubernetes sets this label; remove it"))
		}
	}
	for key, value := range annotations {
		unconfined := strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) && value == corev1.DeprecatedAppArmorBetaProfileNameUnconfined
		if unconfined || hasPrefix(key, v1alpha1.Group+"/", "metacontroller.k8s.io/") {
			errs = append(errs, field.Forbidden(path.Child("annotations").Key(key), "this annotation is reserved; remove it"))
		}
	}
	return errs
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// ValidatePlacement checks the fields nodeSelector and tolerations under path.
func ValidatePlacement(selector map[string]string, tolerations []corev1.Toleration, path *field.Path) field.ErrorList {
	errs := metavalidation.ValidateLabels(selector, path.Child("nodeSelector"))
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	operators := []corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpLt, corev1.TolerationOpGt}
	for i, t := range tolerations {
		at := path.Child("tolerations").Index(i)
		if t.Key != "" {
			errs = append(errs, metavalidation.ValidateLabelName(t.Key, at.Child("key"))...)
		}
		switch exists := t.Operator == corev1.TolerationOpExists; {
		case t.Operator != "" && !slices.Contains(operators, t.Operator):
			errs = append(errs, field.NotSupported(at.Child("operator"), t.Operator, operators))
		case t.Key == "" && !exists:
			errs = append(errs, field.Required(at.Child("key"), "name a taint, or set operator to Exists"))
		case t.Value != "" && exists:
			errs = append(errs, field.Forbidden(at.Child("value"), "remove it, or set operator to Equal"))
		case len(validation.IsValidLabelValue(t.Value)) > 0:
			errs = append(errs, field.Invalid(at.Child("value"), t.Value, "must be a valid label value"))
		case t.Effect != "" && !slices.Contains(effects, t.Effect):
			errs = append(errs, field.NotSupported(at.Child("effect"), t.Effect, effects))
		case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
			errs = append(errs, field.Forbidden(at.Child("tolerationSeconds"), "remove it, or set effect to NoExecute"))
		}
	}
	return errs
}

// ValidateEnv checks a list of variables. No error repeats a value: it may be a credential.
func ValidateEnv(env []corev1.EnvVar, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, variable := range env {
		at := path.Index(i)
		switch {
		case len(validation.IsRelaxedEnvVarName(variable.Name)) > 0:
			errs = append(errs, field.Required(at.Child("name"), "must be printable ASCII without ="))
		case slices.ContainsFunc(env[:i], func(e corev1.EnvVar) bool { return e.Name == variable.Name }):
			errs = append(errs, field.Duplicate(at.Child("name"), variable.Name))
		case variable.Value != "" && variable.ValueFrom != nil:
			errs = append(errs, field.Forbidden(at.Child("valueFrom"), "set value or valueFrom, not both"))
		case showsProxyCredentials(variable):
			errs = append(errs, field.Forbidden(at.Child("value"), "whoever may read pods would see the proxy's password; put the URL into a Secret, and use valueFrom.secretKeyRef"))
		case variable.ValueFrom != nil:
			errs = append(errs, validateSource(variable.ValueFrom, at.Child("valueFrom"))...)
		}
	}
	return errs
}

// ValidateResources checks requests and limits.
func ValidateResources(resources *corev1.ResourceRequirements, path *field.Path) field.ErrorList {
	if resources == nil {
		return nil
	}
	var errs field.ErrorList
	if len(resources.Claims) > 0 {
		errs = append(errs, field.Forbidden(path.Child("claims"), "davit's pods have no resource claims; remove it"))
	}
	for list, quantities := range map[string]corev1.ResourceList{"requests": resources.Requests, "limits": resources.Limits} {
		for _, name := range slices.Sorted(maps.Keys(quantities)) {
			at, quantity := path.Child(list).Key(string(name)), quantities[name]
			limit, limited := resources.Limits[name]
			switch {
			case !slices.Contains([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}, name) &&
				!strings.Contains(string(name), "/") && !hasPrefix(string(name), corev1.ResourceHugePagesPrefix):
				errs = append(errs, field.NotSupported(at, name, []string{"cpu", "memory", "ephemeral-storage"}))
			case quantity.Sign() < 0:
				errs = append(errs, field.Invalid(at, quantity.String(), "must not be negative"))
			case limited && quantity.Cmp(limit) > 0:
				errs = append(errs, field.Invalid(at, quantity.String(), "must not be above its limit of "+limit.String()))
			}
		}
	}
	return errs
}

// validateSecurity holds the pod to the level restricted, also in a namespace that does not.
func validateSecurity(c *corev1.PodSecurityContext, path *field.Path) field.ErrorList {
	if c == nil {
		return nil
	}
	var errs field.ErrorList
	forbid := func(set bool, name string) {
		if set {
			errs = append(errs, field.Forbidden(path.Child(name), "davit's pods stay within the Pod Security level restricted; remove it"))
		}
	}
	forbid(c.RunAsUser != nil && *c.RunAsUser <= 0, "runAsUser")
	forbid(c.RunAsNonRoot != nil && !*c.RunAsNonRoot, "runAsNonRoot")
	forbid(c.SELinuxOptions != nil && (c.SELinuxOptions.User != "" || c.SELinuxOptions.Role != "" ||
		!slices.Contains([]string{"", "container_t"}, c.SELinuxOptions.Type)), "seLinuxOptions")
	forbid(c.WindowsOptions != nil, "windowsOptions")
	forbid(len(c.Sysctls) > 0, "sysctls")

	for name, ids := range map[string][]int64{
		"runAsUser": present(c.RunAsUser), "runAsGroup": present(c.RunAsGroup), "fsGroup": present(c.FSGroup), "supplementalGroups": c.SupplementalGroups,
	} {
		for _, id := range ids {
			errs = append(errs, invalid(path.Child(name), strconv.FormatInt(id, 10), validation.IsValidGroupID(id))...)
		}
	}
	errs = slices.Concat(errs,
		oneOf(path.Child("fsGroupChangePolicy"), c.FSGroupChangePolicy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch),
		oneOf(path.Child("supplementalGroupsPolicy"), c.SupplementalGroupsPolicy, corev1.SupplementalGroupsPolicyMerge, corev1.SupplementalGroupsPolicyStrict),
		oneOf(path.Child("seLinuxChangePolicy"), c.SELinuxChangePolicy, corev1.SELinuxChangePolicyRecursive, corev1.SELinuxChangePolicyMountOption),
	)
	if p := c.SeccompProfile; p != nil {
		errs = append(errs, validateProfile(string(p.Type), p.LocalhostProfile, path.Child("seccompProfile"))...)
	}
	if p := c.AppArmorProfile; p != nil {
		errs = append(errs, validateProfile(string(p.Type), p.LocalhostProfile, path.Child("appArmorProfile"))...)
	}
	return errs
}

func validateProfile(kind string, local *string, path *field.Path) field.ErrorList {
	if kind == "RuntimeDefault" && local == nil || kind == "Localhost" && local != nil && strings.TrimSpace(*local) != "" && fs.ValidPath(*local) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, kind, "must have the type RuntimeDefault, or Localhost with a relative localhostProfile")}
}

func oneOf[T ~string](path *field.Path, value *T, allowed ...T) field.ErrorList {
	if value == nil || slices.Contains(allowed, *value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, *value, allowed)}
}

func present(id *int64) []int64 {
	if id == nil {
		return nil
	}
	return []int64{*id}
}
