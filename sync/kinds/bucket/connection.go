package bucket

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// spelledName is spelled out wherever it fits, dots and all: people write it into their pods.
func spelledName(b *v1alpha1.Bucket, suffix string) string {
	if name := b.Name + "-" + suffix; len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	return composite.Name(b.Name, suffix)
}

func connectionName(b *v1alpha1.Bucket) string { return spelledName(b, "bucket-connection") }

// wasReady tells whether a run has ever succeeded on the present server.
func wasReady(r *composite.Request, b *v1alpha1.Bucket) bool {
	observed := r.Child(composite.ConfigMaps, b.Namespace, connectionName(b))
	if ofClass(b) {
		observed = r.Related(composite.ConfigMaps, b.Namespace, connectionName(b))
	}
	return observed != nil && observed.Data(EndpointEntry) == endpoint(b)
}

// connection tells an application where its bucket is, in ObjectBucketClaim's keys.
func connection(b *v1alpha1.Bucket) *corev1.ConfigMap {
	host, port, _ := hostAndPort(b.Spec.Endpoint)
	return &corev1.ConfigMap{
		ObjectMeta: composite.Meta(b.Namespace, connectionName(b)),
		Data: map[string]string{
			"BUCKET_NAME":   bucketName(b),
			"BUCKET_HOST":   host,
			"BUCKET_PORT":   port,
			"BUCKET_REGION": b.Spec.Region,
			EndpointEntry:   endpoint(b),
		},
	}
}
