package bucket

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// connectionName is spelled out wherever it fits, dots and all: people write it into their pods.
func connectionName(b *v1alpha1.Bucket) string {
	const suffix = "bucket-connection"
	if name := b.Name + "-" + suffix; len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	return composite.Name(b.Name, suffix)
}

// connection tells an application where its bucket is, in ObjectBucketClaim's keys.
func connection(b *v1alpha1.Bucket) *corev1.ConfigMap {
	host, port, _ := hostAndPort(b.Spec.Endpoint)
	return &corev1.ConfigMap{
		ObjectMeta: composite.Meta(b.Namespace, connectionName(b)),
		Data: map[string]string{
			"BUCKET_NAME":     bucketName(b),
			"BUCKET_HOST":     host,
			"BUCKET_PORT":     port,
			"BUCKET_REGION":   b.Spec.Region,
			"BUCKET_ENDPOINT": endpoint(b),
		},
	}
}
