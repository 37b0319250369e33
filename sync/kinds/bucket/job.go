package bucket

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/rbac"
	"github.com/davit-dev/davit/sync/task"
)

const (
	ensureTask  = "bucket"
	revokeTask  = "revoke"
	deleteTask  = "delete"
	cleanupTask = "cleanup"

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
		Name:     ensureTask,
		Labels:   jobLabels(b),
		Inputs:   ensureInputs(b, r.Settings.ClusterName),
		Template: ensureTemplate(r, b, occasion),
	}
}

func ensureTemplate(r *composite.Request, b *v1alpha1.Bucket, occasion Occasion) task.Template {
	spec, input := workerPod(r, b)
	input.Occasion = occasion
	input.Settings = b.Spec.BucketSettings
	input.Spare = spare(b)
	input.Cluster = clusterInput(b)
	advice := append(connectionAdvice(b), reachAdvice(b),
		task.AccessDenied.WithFix("%s lacks a right on bucket %s. Grant the one that the worker's log names.", identity(b), bucketName(b)))
	if b.Status.Origin != "" && !recordOf(b).Manages && !b.Spec.Adopt {
		fix := "Choose another bucketName, or set spec.adopt to true."
		if ofClass(b) {
			fix = fmt.Sprintf("Give the Bucket another name. If the data is yours, ask your administrator to run: kubectl annotate --overwrite %s %s=%s",
				parentRef(b), v1alpha1.AdoptAnnotation, b.UID)
		}
		advice = append(advice, task.Conflict.WithFix("%s, so it is left as it is. %s", whose(b), fix))
	}
	return task.Template{Call: EnsureWorker.Call(input, advice...), Account: account(r, b), Pod: spec, Deadline: 10 * time.Minute}
}

// revoke is the task that revokes all keys of a Bucket that is being deleted. It finds them on the server.
func revoke(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	spec, input := deletionPod(r, b)
	input.KeysInDoubt = keysInDoubt(b)
	call := RevokeWorker.Call(input, append(connectionAdvice(b), reachAdvice(b))...)
	return task.Task{
		Name:         revokeTask,
		Labels:       uidLabels(b),
		Inputs:       connectionInputs(b),
		Template:     task.Template{Call: call, Account: account(r, b), Pod: spec, Deadline: giveUpAfter},
		WhileRunning: claimGrants(b, revokeTask),
		Deleting:     "Revoking the keys.",
	}
}

// remove is the task that deletes the bucket.
func remove(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	spec, input := deletionPod(r, b)
	input.DeleteObjects = b.Spec.DeletionPolicy == v1alpha1.BucketDelete
	advice := append(connectionAdvice(b),
		task.AccessDenied.WithFix("%s may not delete bucket %s. Grant the right that the worker's log names.", identity(b), bucketName(b)))
	return task.Task{
		Name:   deleteTask,
		Labels: uidLabels(b),
		Inputs: append(connectionInputs(b), b.Spec.DeletionPolicy),
		// A run that passes its deadline is retried, and goes on where it stopped.
		Template:     task.Template{Call: DeleteWorker.Call(input, advice...), Account: account(r, b), Pod: spec, Deadline: 6 * time.Hour},
		WhileRunning: claimGrants(b, deleteTask),
		// Whoever changes the policy in mid-run wants the deleting to stop now.
		Replaceable: true,
	}
}

// cleanUp is the task that deletes the copy of the credentials. It has an account of its own, since the Bucket's may be an orphan.
func cleanUp(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	name, copied := composite.Name(b.Name, "bucket-cleanup"), spare(b)
	return task.Task{
		Name:   cleanupTask,
		Inputs: connectionInputs(b),
		Template: task.Template{
			Call: CleanupWorker.Call(*copied),
			Account: task.Account{
				Name:     name,
				Existing: b.Spec.Pod.ServiceAccountName,
				Report:   name,
				Rules:    []rbacv1.PolicyRule{rbac.Rule("", "secrets", "get delete", copied.Secret)},
			},
			Pod:      barePod(r, b),
			Deadline: giveUpAfter,
		},
		Deleting:        "Deleting the copy of the credentials.",
		EvenIfOrphaning: true,
	}
}

// barePod has no way to the server.
func barePod(r *composite.Request, b *v1alpha1.Bucket) pod.Spec {
	image, pullPolicy := r.Settings.Worker(b.Spec.Image, "", b.Spec.ImagePullPolicy)
	return pod.Spec{
		Labels:     podLabels(),
		Overrides:  b.Spec.Pod,
		Containers: []corev1.Container{{Name: "init-minio", Image: image, ImagePullPolicy: pullPolicy}},
	}
}

func deletionPod(r *composite.Request, b *v1alpha1.Bucket) (pod.Spec, Input) {
	spec, input := workerPod(r, b)
	if recordOf(b).Spare {
		input.Spare = spare(b)
		mountSpare(&spec, input.Spare.Secret)
	}
	return spec, input
}

// workerPod returns the pod of the workers that talk to the server, and the part of the input that they share.
func workerPod(r *composite.Request, b *v1alpha1.Bucket) (pod.Spec, Input) {
	env := []corev1.EnvVar{pod.Literal(BucketVariable, bucketName(b)), pod.Literal(EndpointVariable, endpoint(b))}
	if secret := b.Spec.Credentials.SecretRef; secret != nil {
		accessKey, secretKey, token := secretEntries(b)
		env = append(env, pod.FromSecret(AccessKeyVariable, secret.Name, accessKey), pod.FromSecret(SecretKeyVariable, secret.Name, secretKey))
		if token != "" {
			env = append(env, pod.FromSecret(SessionTokenVariable, secret.Name, token))
		}
	}
	spec := barePod(r, b)
	spec.Containers[0].Env = env
	if mayHaveKeys(b) {
		// Opening MinIO's list of keys takes 64 MiB.
		spec.Containers[0].Resources = pod.Requests("10m", "96Mi")
	}
	input := Input{
		Owner:            string(b.UID),
		Resource:         resourceName(b),
		ClusterName:      r.Settings.ClusterName,
		Record:           recordOf(b),
		Adopt:            b.Spec.Adopt,
		Region:           b.Spec.Region,
		Addressing:       b.Spec.Addressing,
		WorkloadIdentity: b.Spec.Credentials.WorkloadIdentity,
		CAFile:           spec.MountCA(b.Spec.CABundle),
	}
	if ofClass(b) {
		input.Claim = &v1alpha1.BucketClaim{Namespace: b.Namespace, ObjectRef: v1alpha1.ObjectRef{Name: b.Name}, UID: string(b.UID)}
		input.Tenant = b.Annotations[tenantAnnotation]
	}
	return spec, input
}

func secretEntries(b *v1alpha1.Bucket) (accessKey, secretKey, token string) {
	c := b.Spec.Credentials
	return cmp.Or(string(c.AccessKeyKey), "accesskey"), cmp.Or(string(c.SecretKeyKey), "secretkey"), string(c.SessionTokenKey)
}

// resourceName is how tags and keys on the server name a Bucket. Unlike its UID, it outlasts a rebuild of the cluster.
func resourceName(b *v1alpha1.Bucket) string {
	const maxTagValue = 256
	if name := b.Namespace + "/" + b.Name; len(name) <= maxTagValue {
		return name
	}
	return b.Namespace + "/" + composite.Name(b.Name)
}
