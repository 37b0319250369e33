package bucket

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// ensure is the task that makes sure of the bucket.
func ensure(r *composite.Request, b *v1alpha1.Bucket) task.Task {
	spec, secret := b.Spec, b.Spec.Credentials.SecretRef.Name
	accessKey := cmp.Or(string(spec.Credentials.AccessKeyKey), "accesskey")
	secretKey := cmp.Or(string(spec.Credentials.SecretKeyKey), "secretkey")
	labels := map[string]string{"job-type": "minio-init"}
	image, pullPolicy := r.Settings.Worker(spec.Image, "", spec.ImagePullPolicy)

	workerPod := pod.Spec{
		Labels:    labels,
		Overrides: spec.Pod,
		Containers: []corev1.Container{{
			Name:            "init-minio",
			Image:           image,
			ImagePullPolicy: pullPolicy,
			Env: []corev1.EnvVar{
				pod.Literal("MINIO_BUCKET", bucketName(b)),
				pod.Literal("MINIO_ENDPOINT", endpoint(b)),
				pod.FromSecret("MINIO_ACCESS_KEY", secret, accessKey),
				pod.FromSecret("MINIO_SECRET_KEY", secret, secretKey),
			},
		}},
	}
	input := Input{Owner: string(b.UID), Region: spec.Region, Addressing: spec.Addressing, CAFile: workerPod.MountCA(spec.CABundle)}

	return task.Task{
		Name:   "bucket",
		Labels: labels,
		Inputs: []any{bucketName(b), endpoint(b), spec.Credentials, spec.Region, spec.Addressing, spec.CABundle, spec.Image, spec.ImagePullPolicy, spec.Pod},
		Worker: task.Worker{
			Command:  "bucket",
			Input:    input,
			Pod:      workerPod,
			Deadline: 10 * time.Minute,
			Failures: []task.Failure{
				task.Unreachable.WithFix("%s does not answer. Check spec.endpoint, and that the server runs and can be reached from this namespace.", endpoint(b)),
				task.InvalidCredentials.WithFix("%s does not accept the credentials. Correct the entries %s and %s of Secret %s.", endpoint(b), accessKey, secretKey, secret),
				task.AccessDenied.WithFix("The credentials in Secret %s may neither see nor create bucket %s. Grant them s3:ListBucket and s3:CreateBucket on it.", secret, bucketName(b)),
			},
		},
	}
}
