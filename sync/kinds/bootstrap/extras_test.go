package bootstrap_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
)

const setController = "Deployment/argocd-applicationset-controller"

func (w *world) variable(id, name string) corev1.EnvVar {
	for _, variable := range w.template(id).Spec.Containers[0].Env {
		if variable.Name == name {
			return variable
		}
	}
	return corev1.EnvVar{}
}

func TestTheApplicationSetController(t *testing.T) {
	w := readyWorld(t)
	assert.EqualValues(t, 1, w.replicas(setController))
	const clusterRole = "ClusterRole/argocd-applicationset-controller"
	assert.Nil(t, w.child(clusterRole))
	w.record.SetsInOtherNamespaces = true
	w.SetSpec(true, "suspend")
	w.settle()
	assert.NotNil(t, w.child(clusterRole))
	assert.Zero(t, w.replicas(setController))

	w.SetSpec(false, "suspend")
	w.SetSpec(false, "applicationSet", "enabled")
	assert.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	assert.NotContains(t, strings.Join(w.argoCD(), " "), "applicationset")

	w.others = append(w.others, synctest.Parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-applicationset-controller,
		namespace: argocd, annotations: {argocd.argoproj.io/tracking-id: "sets:apps/Deployment:argocd/a"}},
		status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}}`),
		w.child(controller))
	w.SetSpec(true, "applicationSet", "enabled")
	assert.Equal(t, v1alpha1.ReasonReady, w.wait(time.Minute).Reason(), "Git runs one already")
	assert.NotContains(t, strings.Join(w.argoCD(), " "), "applicationset")
	assert.Nil(t, w.status().Runs.HandOver)
}

func TestAParameterRestartsTheComponentThatReadsIt(t *testing.T) {
	w := readyWorld(t)
	assert.Equal(t, "server.insecure", w.variable(server, "ARGOCD_SERVER_INSECURE").ValueFrom.ConfigMapKeyRef.Key)
	before := map[string]corev1.PodTemplateSpec{server: w.template(server), controller: w.template(controller)}

	w.SetSpec(map[string]string{"server.insecure": "true", "server.insecur": "true"}, "cmdParams")
	w.settle()
	assert.Equal(t, before[server], w.template(server), "the ConfigMap goes first")
	w.finish("seed")
	assert.NotEqual(t, before[server], w.template(server))
	assert.Equal(t, before[controller], w.template(controller))
	assert.Contains(t, w.rollOut().Message(), "that davit runs reads them: server.insecur.")
}

func TestPodEnvIsForArgoCDAlone(t *testing.T) {
	w := newWorld(t)
	w.SetSpec([]map[string]any{
		{"name": "ARGOCD_SERVER_INSECURE", "value": "true"},
		{"name": "TOKEN", "valueFrom": map[string]any{"secretKeyRef": map[string]string{"name": "in-argocd", "key": "token"}}},
	}, "pod", "env")
	w.seed()
	w.rollOut()
	assert.Equal(t, corev1.EnvVar{Name: "ARGOCD_SERVER_INSECURE", Value: "true"}, w.variable(server, "ARGOCD_SERVER_INSECURE"))
	w.Delete()
	w.settle()
	jobs := synctest.OfKind(w.Children, "Job")
	assert.Len(t, jobs, 4)
	for _, job := range jobs {
		assert.Empty(t, w.variable("Job/"+job.GetName(), "TOKEN"), job.GetName())
	}
}

func TestBadExtrasNameTheirField(t *testing.T) {
	for field, change := range map[string]func(*world){
		"spec.extraConfig":               func(w *world) { w.SetSpec("a", "extraConfig", "not valid") },
		"64 KiB":                         func(w *world) { w.SetSpec(strings.Repeat("a", 64<<10), "cmdParams", "a") },
		"spec.repository.helm.values":    func(w *world) { w.SetSpec("a=b", "repository", "helm", "values") },
		"spec.repositories[0].secretRef": func(w *world) { w.SetSpec([]map[string]string{{"url": "git@example.com:a"}}, "repositories") },
	} {
		w := newWorld(t)
		change(w)
		answer := w.Ask()
		assert.Equal(t, v1alpha1.ReasonInvalidSpec, answer.Reason())
		assert.Contains(t, answer.Message(), field)
	}
}
