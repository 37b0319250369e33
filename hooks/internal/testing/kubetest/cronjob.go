package kubetest

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

// RunCronJob starts a Job from a CronJob, and waits for its end.
func RunCronJob(t testing.TB, namespace, cronJob string) (name, log string, failed bool) {
	t.Helper()
	name = "now-" + rand.String(8)
	var job batchv1.Job
	require.NoError(t, json.Unmarshal([]byte(Kubectl(t, "-n", namespace, "create", "job", name, "--from=cronjob/"+cronJob, "--dry-run=client", "-o", "json")), &job))
	// The CronJob keeps only its latest Job, so a scheduled one could take this one away before it is read.
	job.Finalizers = []string{"example.com/unread"}
	manifest, err := json.Marshal(job)
	require.NoError(t, err)
	_, err = Try(string(manifest), "-n", namespace, "create", "-f", "-")
	require.NoError(t, err)
	defer Kubectl(t, "-n", namespace, "patch", "job/"+name, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)

	Eventually(t, func() error {
		if job = Get[batchv1.Job](t, namespace, "jobs/"+name); job.Status.Succeeded+job.Status.Failed == 0 {
			return fmt.Errorf("the Job %s is running", name)
		}
		return nil
	})
	return name, Kubectl(t, "-n", namespace, "logs", "job/"+name), job.Status.Failed > 0
}
