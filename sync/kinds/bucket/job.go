package bucket

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	ensureTask = "bucket"
	revokeTask = "revoke"
	deleteTask = "delete"

	// uidLabel is on all Jobs of a Bucket, also those that are not its children.
	uidLabel = v1alpha1.Group + "/bucket-uid"
)

// podLabels are the same for every worker, so that one NetworkPolicy admits them all.
func podLabels() map[string]string { return map[string]string{"job-type": "minio-init"} }

func uidLabels(b *v1alpha1.Bucket) map[string]string {
	return map[string]string{uidLabel: string(b.UID)}
}

func jobLabels(b *v1alpha1.Bucket) map[string]string { return pod.Merge(podLabels(), uidLabels(b)) }

// ensure is the task that makes sure of the bucket, its settings and its keys.
func ensure(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	occasion := FirstRun
	if wasReady(r, b) {
		occasion = LaterRun
	}
	return task.Task{
		Name:    ensureTask,
		Labels:  jobLabels(b),
		Inputs:  ensureInputs(b),
		Worker:  ensureWorker(r, b, occasion),
		Account: account(b),
		Undone:  keysNeedRun(r, b) || ownerUnnamed(b),
	}
}

func ensureWorker(r *composite.Request, b *v1alpha1.Bucket, occasion Occasion) task.Worker {
	worker := newWorker(r, b, "bucket", Input{Occasion: occasion, Settings: b.Spec.BucketSettings, Adopt: b.Spec.Adopt, Cluster: clusterInput(b)})
	worker.Deadline = 10 * time.Minute
	if account := account(b); account != nil {
		worker.Pod.ServiceAccount, worker.Report = account.ServiceAccount(), new(report(b))
	}
	// Of the failures that share a reason, the first stands in while a retry runs and the exit code is not known.
	if hasKeys(b) && b.Status.Origin != v1alpha1.BucketOfAnother {
		worker.Failures = append(worker.Failures, task.Conflict)
	}
	worker.Failures = append(worker.Failures,
		task.AccessDenied.WithFix("%s lacks a right on bucket %s. Grant the one that the worker's log names.", identity(b), bucketName(b)),
		OwnedByAnother.WithFix("%s created bucket %s, so it is left as it is. Choose another bucketName, or set spec.adopt to true.",
			otherOwner(b), bucketName(b)),
		task.WorkerFailed, RecreatedAndFailed,
		task.Unsupported, VersioningUnsupported, ObjectLockUnsupported, LifecycleUnsupported, PolicyUnsupported, TagsUnsupported,
		QuotaUnsupported, EncryptionUnsupported, CORSUnsupported, AccessUnsupported,
		Recreated, Repaired, Shared, UnknownOrigin, ServerLacksTags)
	return worker
}

// revoke is the task that revokes all keys of a Bucket that is being deleted. It finds them on the server, and needs no token.
func revoke(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	worker := newWorker(r, b, "bucket-revoke", Input{})
	worker.Deadline = patience
	worker.Failures = append(worker.Failures, AccessUnsupported.WithFix("The keys cannot be revoked: the server no longer offers MinIO's admin API or the IAM API."))
	return task.Task{
		Name:     revokeTask,
		Labels:   uidLabels(b),
		Inputs:   connectionInputs(b),
		Worker:   worker,
		Deleting: "Revoking the keys.",
	}
}

// remove is the task that deletes the bucket.
func remove(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	worker := newWorker(r, b, "bucket-delete", Input{DeleteObjects: b.Spec.DeletionPolicy == v1alpha1.BucketDelete})
	// A run that passes its deadline is retried, and goes on where it stopped.
	worker.Deadline = 6 * time.Hour
	worker.Failures = append(worker.Failures,
		task.AccessDenied.WithFix("%s may not delete bucket %s. Grant the right that the worker's log names.", identity(b), bucketName(b)),
		NotEmpty, Locked, Untagged, OtherOwner)
	return task.Task{
		Name:   deleteTask,
		Labels: uidLabels(b),
		Inputs: append(connectionInputs(b), b.Spec.DeletionPolicy),
		Worker: worker,
		// Whoever changes the policy in mid-run wants the deleting to stop now.
		ReadOnly: true,
	}
}

func newWorker(r *composite.Request, b *v1alpha1.Bucket, command string, input Input) task.Worker {
	spec := b.Spec
	env := []corev1.EnvVar{pod.Literal(BucketVariable, bucketName(b)), pod.Literal(EndpointVariable, endpoint(b))}
	mend := "Check that pod.serviceAccountName names a ServiceAccount with a cloud identity, and that its role trusts it."
	if secret := spec.Credentials.SecretRef; secret != nil {
		accessKey := cmp.Or(string(spec.Credentials.AccessKeyKey), "accesskey")
		secretKey := cmp.Or(string(spec.Credentials.SecretKeyKey), "secretkey")
		env = append(env, pod.FromSecret(AccessKeyVariable, secret.Name, accessKey), pod.FromSecret(SecretKeyVariable, secret.Name, secretKey))
		mend = fmt.Sprintf("Correct the entries %s and %s of Secret %s.", accessKey, secretKey, secret.Name)
		if token := string(spec.Credentials.SessionTokenKey); token != "" {
			env = append(env, pod.FromSecret(SessionTokenVariable, secret.Name, token))
			mend += fmt.Sprintf(" The session token in %s may have expired.", token)
		}
	}
	image, pullPolicy := r.Settings.Worker(spec.Image, "", spec.ImagePullPolicy)
	workerPod := pod.Spec{
		Labels:     podLabels(),
		Overrides:  spec.Pod,
		Containers: []corev1.Container{{Name: "init-minio", Image: image, ImagePullPolicy: pullPolicy, Env: env}},
	}
	if hasKeys(b) {
		// Opening MinIO's list of keys takes 64 MiB.
		workerPod.Containers[0].Resources = pod.Requests("10m", "96Mi")
	}
	input.Owner, input.Resource = string(b.UID), resourceName(b)
	input.Region, input.Addressing = spec.Region, spec.Addressing
	input.WorkloadIdentity = spec.Credentials.WorkloadIdentity
	input.CAFile = workerPod.MountCA(spec.CABundle)

	return task.Worker{Command: command, Input: input, Pod: workerPod, Failures: []task.Failure{
		task.Unreachable.WithFix("%s does not answer. Check spec.endpoint, and that the server runs and can be reached from this namespace.", endpoint(b)),
		task.InvalidCredentials.WithFix("%s does not accept the credentials. %s", endpoint(b), mend),
		task.InvalidInput.WithFix("The worker cannot use an input, which its log names. "+
			"Check first that spec.endpoint (%s) has the scheme and port of the S3 API, and is not a web console or a redirect.", endpoint(b)),
	}}
}

// resourceName is how tags and keys on the server name a Bucket. Unlike its UID, it outlasts a rebuild of the cluster.
func resourceName(b *v1alpha1.Bucket) string {
	const maxTagValue = 256
	if name := b.Namespace + "/" + b.Name; len(name) <= maxTagValue {
		return name
	}
	return b.Namespace + "/" + composite.Name(b.Name)
}

// identity begins a sentence about who signs in.
func identity(b *v1alpha1.Bucket) string {
	if secret := b.Spec.Credentials.SecretRef; secret != nil {
		return "The user in Secret " + secret.Name
	}
	return "The identity of ServiceAccount " + cmp.Or(b.Spec.Pod.ServiceAccountName, "default")
}
