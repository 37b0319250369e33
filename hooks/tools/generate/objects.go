package main

import (
	"os"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/cli/rights"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds"
)

func clusterRole(name string, labels map[string]string, rules []rbacv1.PolicyRule) rbacv1.ClusterRole {
	return rbacv1.ClusterRole{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Rules:      rules,
	}
}

func writeRoles() error {
	aggregated := func(role string, rules []rbacv1.PolicyRule) rbacv1.ClusterRole {
		return clusterRole("davit-aggregate-to-"+role, map[string]string{
			"app.kubernetes.io/part-of": "davit", rbacv1.GroupName + "/aggregate-to-" + role: "true",
		}, rules)
	}
	view, edit, admin := rights.Aggregated(kinds.All())
	return writeYAML("manifests/deploy/roles.yaml", "Kubernetes adds view to edit, and edit to admin.",
		aggregated("view", view), aggregated("edit", edit), aggregated("admin", admin))
}

// writeMetacontroller gives each set of settings as values for Metacontroller's chart, and as a patch of its manifests.
func writeMetacontroller() error {
	const dir, least = "manifests/metacontroller/", "The rights that Metacontroller needs for davit's controllers, and for no others."
	rules := rights.Metacontroller(kinds.All())
	if err := writeYAML(dir+"least-rights/clusterrole.yaml", least, clusterRole("metacontroller", nil, rules)); err != nil {
		return err
	}
	if err := writeYAML(dir+"least-rights/values.yaml", least, map[string]map[string][]rbacv1.PolicyRule{"clusterRole": {"rules": rules}}); err != nil {
		return err
	}

	text, err := os.ReadFile(dir + "tuned/values.yaml")
	if err != nil {
		return err
	}
	var values struct {
		CommandArgs     []string
		Resources       corev1.ResourceRequirements
		SecurityContext *corev1.SecurityContext
	}
	if err := yaml.UnmarshalStrict(text, &values); err != nil {
		return err
	}
	// An appsv1.StatefulSet would write a null selector, which deletes it in a patch.
	var patch struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	patch.APIVersion, patch.Kind = "apps/v1", "StatefulSet"
	patch.Metadata = metav1.ObjectMeta{Name: "metacontroller", Namespace: "metacontroller"}
	patch.Spec.Template.Spec.Containers = []corev1.Container{
		{Name: "metacontroller", Args: values.CommandArgs, Resources: values.Resources, SecurityContext: values.SecurityContext},
	}
	return writeYAML(dir+"tuned/statefulset.yaml", "values.yaml gives the reasons.", patch)
}

// writeHealthChecks gives each kind its own key, since a ConfigMap's key can hold no wildcard.
func writeHealthChecks() error {
	script, err := os.ReadFile("manifests/argocd/health.lua")
	if err != nil {
		return err
	}
	patch := corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: "argocd-cm"},
		Data:       map[string]string{},
	}
	for _, kind := range kinds.All() {
		patch.Data["resource.customizations.health."+v1alpha1.Group+"_"+kind.Parent.Kind] = string(script)
	}
	return writeYAML("manifests/argocd/argocd-cm.yaml", "A patch of Argo CD's ConfigMap, not a replacement.", patch)
}
