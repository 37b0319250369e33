//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

// fault is one kind of harm.
type fault struct {
	name   string
	weight int
	// cause reports whether it found something to hit.
	cause func() bool
	// end is set for a fault that lasts.
	end     func()
	lasting bool
}

func (c *chaos) armFaults() {
	overlay, _ := davitOverlay(c.T)
	c.faults = []*fault{
		{name: "kill a pod of davit", weight: 17, cause: func() bool { return c.killPod("davit-system", "!"+batchv1.JobNameLabel) }},
		{name: "kill Metacontroller", weight: 10, cause: c.killMetacontroller},
		{name: "restart the API server", weight: 3, cause: c.restartAPIServer},
		{name: "kill a Job's pod", weight: 24, cause: func() bool { return c.killPod("", batchv1.JobNameLabel) }},
		{name: "delete a running Job", weight: 15, cause: func() bool { return c.deleteJobs(false, 1) }},
		{name: "delete a finished Job", weight: 5, cause: func() bool { return c.deleteJobs(true, 1) }},
		{name: "run a Job cleaner", weight: 6, cause: func() bool { return c.deleteJobs(true, 100) }},
		{name: "refuse creates and updates", weight: 5, cause: c.refuseWrites, end: c.allowWrites},
		{name: "stop MinIO", weight: 3, cause: func() bool { c.scaleMinIO(0); return true }, end: func() { c.scaleMinIO(1) }},
		{name: "stall S3 transfers", weight: 5, cause: func() bool { return c.signalMinIO("STOP") == nil }, end: c.resumeMinIO},
		{name: "fill the backup volume", weight: 5, cause: c.fillVolume, end: func() { c.onVolume("rm -f /small/filler") }},
		{name: "delete a parent with --cascade=orphan", weight: 4, cause: c.orphan},
		{name: "lose a release's record", weight: 4, cause: c.loseRecord},
		{name: "reinstall davit", weight: 2, cause: c.uninstall, end: func() { c.install(overlay) }},
	}
	c.Cleanup(c.allowWrites)
}

// strike ends some of the faults that last, causes one, and reports whether that hit anything.
func (c *chaos) strike() bool {
	c.endFaults(8)
	var lots []*fault
	for _, f := range c.faults {
		lots = append(lots, slices.Repeat([]*fault{f}, f.weight)...)
	}
	f := lots[c.random.IntN(len(lots))]
	if f.lasting || !f.cause() {
		return false
	}
	f.lasting = f.end != nil
	c.counts["fault: "+f.name]++
	return true
}

// endFaults ends each lasting fault with a chance in percent.
func (c *chaos) endFaults(chance int) {
	for _, f := range c.faults {
		if c.random.IntN(100) < chance && f.lasting {
			f.end()
			f.lasting = false
		}
	}
}

func (c *chaos) killPod(namespace, selector string) bool {
	pods := slices.DeleteFunc(kubetest.List[corev1.Pod](c, namespace, "pods", selector), func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
	if len(pods) == 0 {
		return false
	}
	pod := pods[c.random.IntN(len(pods))]
	c.kubectl("-n", pod.Namespace, "delete", "pod", pod.Name, "--ignore-not-found", "--wait=false", "--grace-period=0", "--force")
	return true
}

func (c *chaos) deleteJobs(finished bool, most int) bool {
	jobs := slices.DeleteFunc(kubetest.List[batchv1.Job](c, "", "jobs.batch", "app.kubernetes.io/managed-by=davit"), func(job batchv1.Job) bool {
		return finished != (job.Status.Active == 0 && len(job.Status.Conditions) > 0)
	})
	c.random.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	for _, job := range jobs[:min(most, len(jobs))] {
		c.kubectl("-n", job.Namespace, "delete", "job", job.Name, "--ignore-not-found", "--wait=false")
	}
	return len(jobs) > 0
}

// orphan spares the one-shot parents, which would rightly run again, or refuse to.
func (c *chaos) orphan() bool {
	p := c.places[c.random.IntN(len(c.places))]
	if p.member == nil || p.deleting || p.orphaned || p.changes == 0 {
		return false
	}
	c.kubectl("delete", "--wait=false", "--cascade=orphan", "--namespace="+p.member.namespace, p.member.ref())
	c.counts[p.member.kind+" orphaned"]++
	p.orphaned = true
	return true
}

func (c *chaos) loseRecord() bool {
	record := "configmap/" + c.argocd + []string{"-release", "-chart"}[c.random.IntN(2)] + "-release-record"
	_, err := kubetest.Try("", "-n", "davit-system", "delete", record)
	return err == nil
}

// uninstall does what `make undeploy` does.
func (c *chaos) uninstall() bool {
	c.kubectl("delete", "--ignore-not-found", "-f", "../../manifests/controllers")
	c.kubectl("delete", "--ignore-not-found", "-k", "../../manifests/deploy", "-l", "app.kubernetes.io/component notin (namespace,admission)")
	return true
}

// install first ends the fault that would refuse it.
func (c *chaos) install(overlay string) {
	c.allowWrites()
	c.kubectl("apply", "--server-side", "--force-conflicts", "-k", overlay)
}

func (c *chaos) killMetacontroller() bool {
	if metacontroller == nil {
		return c.killPod("metacontroller", "")
	}
	metacontroller.Kill()
	var err error
	metacontroller, err = kubetest.StartMetacontroller()
	require.NoError(c, err)
	return true
}

func (c *chaos) restartAPIServer() bool {
	command := os.Getenv("RESTART_APISERVER")
	if command == "" {
		return false
	}
	out, err := exec.CommandContext(c.Context(), "sh", "-c", command).CombinedOutput()
	require.NoError(c, err, "%s", out)
	c.kubectl("get", "--raw", "/readyz")
	c.kubectl("get", "davit", "--all-namespaces")
	return true
}

// chaosRefusal refuses what Metacontroller and the workers write. Kubernetes' own controllers go on.
const chaosRefusal = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: davit-chaos}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ["", apps, batch, rbac.authorization.k8s.io, argoproj.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [configmaps, secrets, serviceaccounts, services, deployments, statefulsets, jobs, cronjobs,
          roles, rolebindings, clusterroles, clusterrolebindings, applications, appprojects]
  validations:
    - expression: request.userInfo.username.matches('^system:(serviceaccount:)?kube-')
      message: refused by the chaos test
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: davit-chaos}
spec: {policyName: davit-chaos, validationActions: [Deny]}`

func (c *chaos) refuseWrites() bool {
	kubetest.Apply(c, "", chaosRefusal)
	return true
}

func (c *chaos) allowWrites() {
	c.kubectl("delete", "--ignore-not-found", "validatingadmissionpolicybinding/davit-chaos", "validatingadmissionpolicy/davit-chaos")
}

func (c *chaos) scaleMinIO(replicas int) {
	c.kubectl("-n", c.minio.Namespace, "scale", "deployment/minio", fmt.Sprint("--replicas=", replicas))
}

// signalMinIO signals the server inside its pod. A stopped server keeps its connections open, and answers nothing.
func (c *chaos) signalMinIO(signal string) error {
	script := `for p in /proc/[0-9]*; do read -r name <$p/comm && [ "$name" = minio ] && kill -$0 ${p#/proc/} && exit; done; exit 1`
	_, err := kubetest.Try("", "-n", c.minio.Namespace, "exec", "--pod-running-timeout=1s", "deployment/minio", "--", "sh", "-c", script, signal)
	return err
}

func (c *chaos) resumeMinIO() {
	if c.signalMinIO("CONT") != nil {
		c.kubectl("-n", c.minio.Namespace, "delete", "pods", "-l", "app=minio", "--wait=false")
	}
}

func (c *chaos) fillVolume() bool {
	c.onVolume("cat /dev/zero >/small/filler; test -s /small/filler")
	return true
}

func (c *chaos) onVolume(script string) {
	c.kubectl("-n", c.argocd, "exec", "volume", "--", "sh", "-c", script)
}
