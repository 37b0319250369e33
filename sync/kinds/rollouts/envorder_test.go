package rollouts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// envOf reads "A B=$(A)".
func envOf(text string) []corev1.EnvVar {
	var env []corev1.EnvVar
	for entry := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(entry, "=")
		env = append(env, corev1.EnvVar{Name: name, Value: value})
	}
	return env
}

func TestEnvIsMovedWhileNoPodCanStart(t *testing.T) {
	w := ready(managerWorld(t, `{env: [{name: URL, value: x}]}`))
	w.SetSpec(envOf("HOST=h URL=$(HOST)"), "env")
	liveEnv := func(text string) {
		container := containerOf(w)
		container.Env = envOf(text)
		w.Set(w.One("Deployment"), []corev1.Container{container}, "spec", "template", "spec", "containers")
	}
	expect := func(env string, paused bool) {
		t.Helper()
		require.Equal(t, envOf(env), containerOf(w).Env)
		require.Equal(t, paused, deploymentOf(w).Spec.Paused)
	}

	w.Step()
	expect("HOST=h URL=$(HOST)", true)
	liveEnv("URL=$(HOST) HOST=h")
	assert.Equal(t, v1alpha1.ReasonProgressing, w.Step().Reason())
	expect("HOST=h", true)

	// Someone else owns URL too, so it stayed.
	liveEnv("URL=$(HOST) HOST=h")
	stalled := w.Ask()
	assert.Equal(t, v1alpha1.ReasonEnvOutOfOrder, stalled.Reason())
	assert.Contains(t, stalled.Message(), "set env deployment/argo-rollouts -c argo-rollouts URL-")

	liveEnv("HOST=h")
	w.Step()
	expect("HOST=h URL=$(HOST)", false)
	assert.NotContains(t, deploymentOf(w).Annotations, "davit.dev/env-reorder")
}
