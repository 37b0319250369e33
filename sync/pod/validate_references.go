package pod

import (
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	podFields         = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['[^']+'\])|spec\.(nodeName|serviceAccountName)|status\.(host|pod)IPs?)$`)
	containerResource = regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$`)
)

// validateSource checks where a variable's value comes from.
func validateSource(source *corev1.EnvVarSource, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	sources := 0
	entry := func(kind, name, key string) {
		sources++
		errs = append(errs, invalid(path.Child(kind, "name"), name, validation.IsDNS1123Subdomain(name))...)
		errs = append(errs, invalid(path.Child(kind, "key"), key, validation.IsConfigMapKey(key))...)
	}
	if ref := source.SecretKeyRef; ref != nil {
		entry("secretKeyRef", ref.Name, ref.Key)
	}
	if ref := source.ConfigMapKeyRef; ref != nil {
		entry("configMapKeyRef", ref.Name, ref.Key)
	}
	if ref := source.FieldRef; ref != nil {
		if sources++; !podFields.MatchString(ref.FieldPath) || ref.APIVersion != "" && ref.APIVersion != "v1" {
			errs = append(errs, field.Invalid(path.Child("fieldRef"), ref.FieldPath, "must be a field of a v1 Pod that env can read, such as metadata.name"))
		}
	}
	if ref := source.ResourceFieldRef; ref != nil {
		if sources++; !containerResource.MatchString(ref.Resource) {
			errs = append(errs, field.Invalid(path.Child("resourceFieldRef", "resource"), ref.Resource, "must be a request or a limit, such as limits.memory"))
		}
	}
	if sources != 1 || source.FileKeyRef != nil {
		errs = append(errs, field.Required(path, "set exactly one of secretKeyRef, configMapKeyRef, fieldRef and resourceFieldRef"))
	}
	return errs
}

func invalid(path *field.Path, value string, faults []string) field.ErrorList {
	if len(faults) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, faults[0])}
}

func validateAffinity(affinity *corev1.Affinity, path *field.Path) field.ErrorList {
	if affinity == nil {
		return nil
	}
	const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	var errs field.ErrorList
	weight := func(weight int32, at *field.Path) {
		errs = append(errs, invalid(at.Child("weight"), strconv.Itoa(int(weight)), validation.IsInRange(int(weight), 1, 100))...)
	}
	pods := func(at *field.Path, must []corev1.PodAffinityTerm, should []corev1.WeightedPodAffinityTerm) {
		for i, term := range must {
			errs = append(errs, validatePodTerm(term, at.Child(required).Index(i))...)
		}
		for i, term := range should {
			weight(term.Weight, at.Child(preferred).Index(i))
			errs = append(errs, validatePodTerm(term.PodAffinityTerm, at.Child(preferred).Index(i).Child("podAffinityTerm"))...)
		}
	}
	if a := affinity.PodAffinity; a != nil {
		pods(path.Child("podAffinity"), a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		pods(path.Child("podAntiAffinity"), a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	nodes := affinity.NodeAffinity
	if nodes == nil {
		return errs
	}
	if must := nodes.RequiredDuringSchedulingIgnoredDuringExecution; must != nil {
		at := path.Child("nodeAffinity", required, "nodeSelectorTerms")
		if len(must.NodeSelectorTerms) == 0 {
			errs = append(errs, field.Required(at, "list at least one term"))
		}
		for i, term := range must.NodeSelectorTerms {
			errs = append(errs, validateNodeTerm(term, at.Index(i))...)
		}
	}
	for i, term := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child("nodeAffinity", preferred).Index(i)
		weight(term.Weight, at)
		errs = append(errs, validateNodeTerm(term.Preference, at.Child("preference"))...)
	}
	return errs
}

func validateNodeTerm(term corev1.NodeSelectorTerm, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, match := range term.MatchExpressions {
		operator := metav1.LabelSelectorOperator(match.Operator)
		if compares := match.Operator == corev1.NodeSelectorOpGt || match.Operator == corev1.NodeSelectorOpLt; compares && len(match.Values) == 1 {
			operator = metav1.LabelSelectorOpIn
		}
		errs = append(errs, metavalidation.ValidateLabelSelectorRequirement(
			metav1.LabelSelectorRequirement{Key: match.Key, Operator: operator, Values: match.Values},
			metavalidation.LabelSelectorValidationOptions{}, path.Child("matchExpressions").Index(i))...)
	}
	for i, match := range term.MatchFields {
		if match.Key != "metadata.name" || len(match.Values) != 1 || len(validation.IsDNS1123Subdomain(match.Values[0])) > 0 ||
			match.Operator != corev1.NodeSelectorOpIn && match.Operator != corev1.NodeSelectorOpNotIn {
			errs = append(errs, field.Invalid(path.Child("matchFields").Index(i), match.Key, "must match metadata.name, with In or NotIn and one node's name"))
		}
	}
	return errs
}

func validatePodTerm(term corev1.PodAffinityTerm, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		metavalidation.ValidateLabelName(term.TopologyKey, path.Child("topologyKey")),
		metavalidation.ValidateLabelSelector(term.LabelSelector, metavalidation.LabelSelectorValidationOptions{}, path.Child("labelSelector")),
		metavalidation.ValidateLabelSelector(term.NamespaceSelector, metavalidation.LabelSelectorValidationOptions{}, path.Child("namespaceSelector")),
	)
	for i, namespace := range term.Namespaces {
		errs = append(errs, invalid(path.Child("namespaces").Index(i), namespace, validation.IsDNS1123Label(namespace))...)
	}
	for _, key := range slices.Concat(term.MatchLabelKeys, term.MismatchLabelKeys) {
		if term.LabelSelector == nil || len(validation.IsQualifiedName(key)) > 0 {
			errs = append(errs, field.Invalid(path, key, "matchLabelKeys and mismatchLabelKeys need a labelSelector, and valid label names"))
		}
	}
	return errs
}
