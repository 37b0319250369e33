package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

type s3Store struct {
	client                 minio.Core
	bucket, prefix, region string
	encryption             encrypt.ServerSide
}

func openS3(at backup.Location, secret Secret) (Store, error) {
	bucket, err := secret.bucket(cmp.Or(at.Bucket, secret.text("aws.bucket.name"), secret.text(bucketName)), "aws.bucket.name")
	if err != nil {
		return nil, err
	}
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, task.InvalidInput.Errorf("bucket %q: %w", bucket, err)
	}
	identity := s3.Credentials{WorkloadIdentity: at.WorkloadIdentity}
	if identity.AccessKey, identity.SecretKey = secret.text(backup.AWSAccessKeyEntry), secret.text(backup.AWSSecretKeyEntry); identity.AccessKey == "" {
		identity.AccessKey, identity.SecretKey = secret.text(bucketAccessKey), secret.text(bucketSecretKey)
	}
	if identity.AccessKey == "" {
		identity.AccessKey, identity.SecretKey = os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
		identity.SessionToken = os.Getenv("AWS_SESSION_TOKEN")
	}
	if !at.WorkloadIdentity && (identity.AccessKey == "" || identity.SecretKey == "") {
		return nil, task.InvalidInput.Errorf("no credentials: give %s and %s in the Secret (or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY), or choose workload identity",
			backup.AWSAccessKeyEntry, backup.AWSSecretKeyEntry)
	}
	region := cmp.Or(at.Region, secret.text("aws.bucket.region"), secret.text(bucketRegion))
	client, err := s3.NewClient(s3.Config{
		Endpoint: cmp.Or(at.Endpoint, secret.text(bucketEndpoint), "https://s3.amazonaws.com"), Region: region, CAFile: at.CAFile, Credentials: identity, Tries: attempts,
	})
	if err != nil {
		return nil, err
	}
	encryption, err := s3Encryption(at.ServerSideEncryption)
	if err != nil {
		return nil, task.InvalidInput.Errorf("serverSideEncryption: %w", err)
	}
	return &s3Store{minio.Core{Client: client}, bucket, at.Prefix, region, encryption}, nil
}

func s3Encryption(spec *v1alpha1.ServerSideEncryption) (encrypt.ServerSide, error) {
	switch {
	case spec == nil:
		return nil, nil
	case spec.Type == "KMS":
		return encrypt.NewSSEKMS(spec.KMSKeyID, nil)
	}
	return encrypt.NewSSE(), nil
}

func (s *s3Store) String() string { return "s3://" + s.bucket + "/" + s.prefix }

func (s *s3Store) Create(ctx context.Context) error {
	err := s.client.MakeBucket(ctx, s.bucket, minio.MakeBucketOptions{Region: s.region})
	if s3.Code(err) == "BucketAlreadyOwnedByYou" {
		return nil
	}
	return s3Error(err, "creating bucket "+s.bucket)
}

func (s *s3Store) List(ctx context.Context, prefix string) ([]File, error) {
	var files []File
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: s.prefix + prefix}) {
		if object.Err != nil {
			return nil, s3Error(object.Err, "listing "+s.String())
		}
		if !strings.HasSuffix(object.Key, "/") {
			files = append(files, File{strings.TrimPrefix(object.Key, s.prefix), object.Size, object.LastModified})
		}
	}
	// The iterator ends in silence when the context does.
	return files, ctx.Err()
}

func (s *s3Store) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	doing := "reading " + s.String() + name
	body, _, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+name, minio.GetObjectOptions{})
	if err != nil {
		return nil, s3Error(err, doing)
	}
	return download{body, doing}, nil
}

func (s *s3Store) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	// One request leaves no parts behind when the worker is killed. Buckets with
	// Object Lock demand the MD5, and every server understands the plain body.
	_, err := s.client.Client.PutObject(ctx, s.bucket, s.prefix+name, io.NewSectionReader(content, 0, size), size,
		minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true, DisableContentSha256: true, ServerSideEncryption: s.encryption})
	return s3Error(err, "writing "+s.String()+name)
}

func (s *s3Store) Delete(ctx context.Context, name string) error {
	err := s3Error(s.client.RemoveObject(ctx, s.bucket, s.prefix+name, minio.RemoveObjectOptions{}), "deleting "+s.String()+name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Versioned asks the file, since that takes no right beyond reading it.
func (s *s3Store) Versioned(ctx context.Context, name string) bool {
	object, err := s.client.StatObject(ctx, s.bucket, s.prefix+name, minio.StatObjectOptions{})
	return err == nil && object.VersionID != "" && object.VersionID != "null"
}

func s3Error(err error, doing string) error {
	switch code := s3.Code(err); code {
	case "NoSuchBucket":
		return fmt.Errorf("%s: %w", doing, ErrNoBucket)
	case "NoSuchKey":
		return fmt.Errorf("%s: %w", doing, fs.ErrNotExist)
	case "QuotaExceeded", "XMinioAdminBucketQuotaExceeded", "XMinioStorageFull":
		return backup.StorageFull.Errorf("%s: %w (%s)", doing, err, code)
	}
	return s3.Error(err, doing)
}
