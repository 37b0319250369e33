package bucket

import (
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// These are the fields whose change runs a Job again. A new field counts only once it is listed.

// ensureInputs leaves out what is not set, so that Buckets of the first release keep their hash.
func ensureInputs(b *v1alpha1.Bucket, clusterName string) []any {
	inputs := append(connectionInputs(b), settingsInputs(b.Spec.BucketSettings))
	if b.Spec.Adopt {
		inputs = append(inputs, "adopt")
	}
	// A rebuilt cluster can carry on only if the name has reached the bucket's tags.
	if clusterName != "" {
		inputs = append(inputs, "cluster "+clusterName)
	}
	// A binding can outlast its Bucket, and the Secrets then need their new owner.
	if ofClass(b) {
		inputs = append(inputs, b.UID)
	}
	if b.Spec.AllowUnconfinedKeys {
		inputs = append(inputs, "allowUnconfinedKeys")
	}
	for _, entry := range b.Spec.Access {
		inputs = append(inputs, []any{entry.Name, entry.Role, entry.Prefix, entry.Revision, overlap(entry)})
	}
	return inputs
}

// connectionInputs say how a worker runs and reaches the bucket.
func connectionInputs(b *v1alpha1.Bucket) []any {
	spec := b.Spec
	credentials := v1alpha1.BucketCredentials{
		SecretRef:        spec.Credentials.SecretRef,
		AccessKeyKey:     spec.Credentials.AccessKeyKey,
		SecretKeyKey:     spec.Credentials.SecretKeyKey,
		SessionTokenKey:  spec.Credentials.SessionTokenKey,
		WorkloadIdentity: spec.Credentials.WorkloadIdentity,
	}
	return []any{
		bucketName(b), endpoint(b), credentials, spec.Region, spec.Addressing, pod.CAInputs(spec.CABundle),
		spec.Image, spec.ImagePullPolicy, pod.Inputs(spec.Pod),
	}
}

func settingsInputs(s v1alpha1.BucketSettings) v1alpha1.BucketSettings {
	inputs := v1alpha1.BucketSettings{Versioning: s.Versioning, AnonymousAccess: s.AnonymousAccess, Policy: s.Policy, Tags: s.Tags, Quota: s.Quota}
	if s.Encryption != nil {
		inputs.Encryption = &v1alpha1.BucketEncryption{Algorithm: s.Encryption.Algorithm, KMSKeyID: s.Encryption.KMSKeyID}
	}
	if s.CORS != nil {
		inputs.CORS = []v1alpha1.BucketCORSRule{}
	}
	for _, rule := range s.CORS {
		inputs.CORS = append(inputs.CORS, v1alpha1.BucketCORSRule{
			AllowedOrigins: rule.AllowedOrigins,
			AllowedMethods: rule.AllowedMethods,
			AllowedHeaders: rule.AllowedHeaders,
			ExposeHeaders:  rule.ExposeHeaders,
			MaxAgeSeconds:  rule.MaxAgeSeconds,
		})
	}
	if s.ObjectLock != nil {
		inputs.ObjectLock = &v1alpha1.BucketObjectLock{Mode: s.ObjectLock.Mode, Days: s.ObjectLock.Days}
	}
	if s.Lifecycle != nil {
		inputs.Lifecycle = []v1alpha1.BucketLifecycleRule{}
	}
	for _, rule := range s.Lifecycle {
		inputs.Lifecycle = append(inputs.Lifecycle, v1alpha1.BucketLifecycleRule{
			Prefix:                rule.Prefix,
			ExpireDays:            rule.ExpireDays,
			ExpireOldVersionsDays: rule.ExpireOldVersionsDays,
			AbortUploadsDays:      rule.AbortUploadsDays,
		})
	}
	return inputs
}
