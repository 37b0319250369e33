package server

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

var podSecurity, podSecurityErr = policy.NewEvaluator(policy.DefaultChecks(), nil)

// checkAnswer holds an answer to what is true of every answer of every kind.
func checkAnswer(t require.TestingT, w *synctest.World, answer synctest.Answer) {
	checkStatus(t, w, answer)
	seen := map[string]bool{}
	for _, child := range answer.Children {
		key := synctest.Key(child)
		assert.False(t, seen[key], "%s is answered twice", key)
		seen[key] = true
		assert.True(t, slices.ContainsFunc(w.Controller.Children, func(r composite.Resource) bool { return r.Kind == child.GetKind() }), "%s is not declared", key)
		assert.NotEqual(t, "Secret", child.GetKind())
		assert.NotContains(t, child.Object, "status", key)
		if !w.Controller.Parent.Cluster {
			assert.Equal(t, w.Parent.GetNamespace(), child.GetNamespace(), key)
			checkBinding(t, child)
		}
		checkMetadata(t, child)
		// What is only kept may be someone's hand edit, or adopted.
		if !slices.ContainsFunc(w.Children, func(o *synctest.Object) bool { return synctest.Key(o) == key }) || answer.Reason() == v1alpha1.ReasonReady {
			checkPod(t, w, child)
		}
	}
}

func checkStatus(t require.TestingT, w *synctest.World, answer synctest.Answer) {
	status := synctest.As[v1alpha1.Status](t, answer.Status)
	assert.Equal(t, w.Parent.GetGeneration(), status.ObservedGeneration)
	assert.Empty(t, metavalidation.ValidateConditions(status.Conditions, field.NewPath("conditions")))
	holding := 0
	for _, name := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		condition := answer.Condition(name)
		assert.Equal(t, w.Parent.GetGeneration(), condition.ObservedGeneration, name)
		if condition.Status == metav1.ConditionTrue {
			holding++
			assert.NotEmpty(t, condition.Message, name)
			assert.NotContains(t, condition.Message, "%!", name)
		}
	}
	assert.Equal(t, 1, holding, "exactly one of Ready, Reconciling and Stalled is true")
}

func checkMetadata(t require.TestingT, child *synctest.Object) {
	name, key := child.GetName(), synctest.Key(child)
	switch child.GetKind() {
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding":
		assert.LessOrEqual(t, len(name), 253, key)
	case "CronJob":
		assert.LessOrEqual(t, len(name), 52, key)
		fallthrough
	case "Job", "Service", "StatefulSet":
		assert.Empty(t, validation.IsDNS1123Label(name), key)
	default:
		assert.Empty(t, validation.IsDNS1123Subdomain(name), key)
	}
	assert.Empty(t, metavalidation.ValidateLabels(child.GetLabels(), field.NewPath("labels")), key)
}

func checkPod(t require.TestingT, w *synctest.World, child *synctest.Object) {
	key := synctest.Key(child)
	spec := gjson.ParseBytes(synctest.As[json.RawMessage](t, child)).Get("spec")
	if child.GetKind() == "CronJob" {
		spec = spec.Get("jobTemplate.spec")
	}
	if !spec.Get("template").Exists() {
		return
	}
	if child.GetKind() == "Job" || child.GetKind() == "CronJob" {
		assert.Positive(t, spec.Get("activeDeadlineSeconds").Int(), "%s needs a deadline", key)
		assert.False(t, spec.Get("ttlSecondsAfterFinished").Exists(), "%s must have no TTL", key)
	}
	template := synctest.As[corev1.PodTemplateSpec](t, json.RawMessage(spec.Get("template").Raw))
	require.NoError(t, podSecurityErr)
	restricted := podsecurity.LevelVersion{Level: podsecurity.LevelRestricted, Version: podsecurity.LatestVersion()}
	result := policy.AggregateCheckResults(podSecurity.EvaluatePod(restricted, &template.ObjectMeta, &template.Spec))
	assert.True(t, result.Allowed, "%s is not restricted: %s", key, result.ForbiddenDetail())
	assert.Empty(t, metavalidation.ValidateLabels(template.Labels, field.NewPath("labels")), key)
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		if template.Annotations[task.InputAnnotation] != "" {
			checkTextStaysText(t, w, container)
		}
		assert.Contains(t, container.Resources.Requests, corev1.ResourceCPU, key)
		assert.Contains(t, container.Resources.Requests, corev1.ResourceMemory, key)
	}
}

// checkBinding holds a namespaced parent to roles and accounts of its own namespace.
func checkBinding(t require.TestingT, child *synctest.Object) {
	binding := synctest.As[rbacv1.RoleBinding](t, child)
	assert.NotEqual(t, "ClusterRole", binding.RoleRef.Kind, synctest.Key(child))
	for _, subject := range binding.Subjects {
		assert.Equal(t, rbacv1.Subject{Kind: "ServiceAccount", Namespace: child.GetNamespace(), Name: subject.Name}, subject)
	}
}

// checkTextStaysText wants nothing in a worker's container that the kubelet would expand, but the user's own env.
func checkTextStaysText(t require.TestingT, w *synctest.World, container corev1.Container) {
	assert.Equal(t, []string{"/davit"}, container.Command)
	assert.Regexp(t, `^job [a-z-]+$`, strings.Join(container.Args, " "))
	own := gjson.GetBytes(synctest.As[json.RawMessage](t, w.Parent), "spec.pod.env.#.name").Array()
	for _, variable := range container.Env {
		if !slices.ContainsFunc(own, func(name gjson.Result) bool { return name.Str == variable.Name }) && w.Parent.GetGeneration() == 1 {
			assert.NotContains(t, strings.ReplaceAll(variable.Value, "$$", ""), "$(", variable.Name)
		}
	}
}
