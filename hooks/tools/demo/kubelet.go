package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/task"
)

// runJob runs a Job's worker as a process. Folders take the place of its volumes.
func (c *cluster) runJob(ctx context.Context, job batchv1.Job) error {
	pod := job.Spec.Template
	container, input := pod.Spec.Containers[0], pod.Annotations[task.InputAnnotation]
	for _, mount := range container.VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		dir, err := c.mount(job.Namespace, volume)
		if err != nil {
			return err
		}
		input = strings.ReplaceAll(input, `"`+mount.MountPath+`"`, fmt.Sprintf("%q", dir))
	}
	var env []string
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			variable.Value = string(c.secret(job.Namespace, from.SecretKeyRef.Name)[from.SecretKeyRef.Key])
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	file := filepath.Join(c.dir, "input.json")
	if err := os.WriteFile(file, []byte(input), 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(c.kubeconfig(), argocdtest.Kubeconfig(c.kube.URL, job.Namespace), 0o600); err != nil {
		return err
	}
	_, err := c.davit(ctx, env, append(container.Args, "--input="+file)...)
	return err
}

// davit passes on nothing of the caller's environment, such as a kubeconfig, a proxy or a cloud's keys.
func (c *cluster) davit(ctx context.Context, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, "davit"), args...)
	cmd.Env = slices.Concat(env, []string{"KUBECONFIG=" + c.kubeconfig(), "HOME=" + c.dir})
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("davit %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}

func (c *cluster) mount(namespace string, volume corev1.Volume) (string, error) {
	if volume.Secret != nil {
		return c.mountSecret(namespace, volume.Secret.SecretName)
	}
	return os.MkdirTemp(c.dir, "volume")
}

func (c *cluster) mountSecret(namespace, name string) (string, error) {
	dir, err := os.MkdirTemp(c.dir, "secret")
	for entry, value := range c.secret(namespace, name) {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, entry), value, 0o600)
		}
	}
	return dir, err
}

func (c *cluster) secret(namespace, name string) map[string][]byte {
	var secret corev1.Secret
	_ = json.Unmarshal([]byte(c.api.Object(namespace+"/secrets/"+name)), &secret) // the worker names what is missing
	return secret.Data
}
