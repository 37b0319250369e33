package bucket

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/sse"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

func (b *bucket) encryption(spec v1alpha1.BucketEncryption) setting {
	want := sse.ApplySSEByDefault{SSEAlgorithm: spec.Algorithm, KmsMasterKeyID: spec.KMSKeyID}
	empty := spec.Algorithm == ""
	tried := false
	return setting{
		name: "encryption", rights: "s3:GetEncryptionConfiguration, s3:PutEncryptionConfiguration",
		advice: ", or has no key service",
		empty:  empty,
		holds: func(ctx context.Context) (bool, error) {
			if !empty && !tried {
				if err := b.tryEncryption(ctx, spec); err != nil {
					return false, err
				}
				tried = true
			}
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

// tryEncryption is for SeaweedFS, which accepts the setting even if it has no key, and then fails every write.
// The trial is an upload that is never finished, so it leaves no object, version or lock.
func (b *bucket) tryEncryption(ctx context.Context, spec v1alpha1.BucketEncryption) error {
	if b.mayChange("encryption") != nil {
		return nil //nolint:nilerr // Nothing may be written to another's bucket, not even a trial.
	}
	if product, err := b.product(ctx); product != admin.ProductSeaweedFS {
		return err
	}
	method, err := encrypt.NewSSE(), error(nil)
	if spec.Algorithm == "aws:kms" {
		if method, err = encrypt.NewSSEKMS(spec.KMSKeyID, nil); err != nil {
			return err
		}
	}
	core, object := minio.Core{Client: b.client}, admin.Grant{}.AbsentObject()
	upload, err := core.NewMultipartUpload(ctx, b.name, object, minio.PutObjectOptions{ServerSideEncryption: method})
	if err == nil {
		_, err = core.PutObjectPart(ctx, b.name, object, upload, 1, strings.NewReader("x"), 1, minio.PutObjectPartOptions{})
	}
	// Even an upload that failed to begin is listed.
	err = cmp.Or(err, b.abortUploads(ctx, admin.TrialPrefix))
	if failureOf(err) == task.AccessDenied {
		b.log.Warn("the credentials may not write, so encryption is not tried", "error", err)
		return nil
	}
	if response, _ := errors.AsType[minio.ErrorResponse](err); response.StatusCode == http.StatusInternalServerError {
		return task.Unsupported.Errorf("it cannot store an encrypted object (%s); SeaweedFS needs WEED_S3_SSE_KEK for AES256, and a key service for aws:kms", response.Code)
	}
	return err
}
