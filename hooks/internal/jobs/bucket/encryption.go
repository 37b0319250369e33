package bucket

import (
	"context"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/sse"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

func (b *bucket) encryption(spec v1alpha1.BucketEncryption) setting {
	want := sse.ApplySSEByDefault{SSEAlgorithm: spec.Algorithm, KmsMasterKeyID: spec.KMSKeyID}
	empty := spec.Algorithm == ""
	return setting{
		name: "encryption", rights: "s3:GetEncryptionConfiguration, s3:PutEncryptionConfiguration",
		advice: ", or has no key service",
		empty:  empty,
		holds: func(ctx context.Context) (bool, error) {
			config, err := b.client.GetBucketEncryption(ctx, b.name)
			if s3.Code(err) == "ServerSideEncryptionConfigurationNotFoundError" || err == nil && len(config.Rules) == 0 {
				return empty, nil
			}
			if err != nil {
				return false, err
			}
			have := config.Rules[0].Apply
			if empty {
				// AWS encrypts every bucket: clearing leads back to its own key.
				return b.onAWS && have.SSEAlgorithm == "AES256", nil
			}
			// MinIO may show a key's name as an ARN.
			sameKey := strings.TrimPrefix(have.KmsMasterKeyID, "arn:aws:kms:") == strings.TrimPrefix(want.KmsMasterKeyID, "arn:aws:kms:")
			return have.SSEAlgorithm == want.SSEAlgorithm && sameKey, nil
		},
		write: func(ctx context.Context) error {
			if empty {
				return b.client.RemoveBucketEncryption(ctx, b.name)
			}
			err := b.client.SetBucketEncryption(ctx, b.name, &sse.Configuration{Rules: []sse.Rule{{Apply: want}}})
			// The document is well-formed, so MinIO means that it has no default key.
			if s3.Code(err) == minio.MalformedXML && spec.Algorithm == "aws:kms" && spec.KMSKeyID == "" {
				return task.InvalidInput.Errorf("this server needs spec.encryption.kmsKeyID with aws:kms: %s", err.Error())
			}
			return err
		},
	}
}
