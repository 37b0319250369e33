package task

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/pod"
)

func TestWorkerReachesEKSPodIdentityWithoutTheProxy(t *testing.T) {
	worker := Template{Call: Call{input: struct{}{}}, Pod: pod.Spec{Containers: []corev1.Container{{Name: "worker"}}}}
	env := worker.jobSpec(&pod.Settings{HTTPProxy: "http://proxy"}, Assignment{}).Template.Spec.Containers[0].Env
	assert.Contains(t, env, corev1.EnvVar{Name: "NO_PROXY", Value: "localhost,127.0.0.1,.svc,.cluster.local,169.254.170.23,fd00:ec2::23"})
	assert.Equal(t, []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: "205MiB"}}, worker.jobSpec(&pod.Settings{}, Assignment{}).Template.Spec.Containers[0].Env)
}
