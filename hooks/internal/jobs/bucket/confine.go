package bucket

import (
	"context"
	"errors"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/task"
)

// check confines a key where the bucket's policy can, and refuses one that stays unconfined.
func (b *bucket) check(ctx context.Context, issuer admin.Issuer, key admin.Key, grant admin.Grant) error {
	accepted := b.input.Cluster.AllowUnconfinedKeys
	err := issuer.Check(ctx, key, grant)
	if errors.Is(err, admin.ErrNeedsGuard) {
		err = b.guard(ctx, issuer, key, grant)
	}
	if errors.Is(err, admin.ErrDestroysVersions) && !accepted {
		if exposed, err := b.exposesVersions(ctx); !exposed || err != nil {
			return err
		}
	}
	switch {
	case !errors.Is(err, admin.ErrUnconfined):
		return err
	case accepted:
		b.log.Info("allowUnconfinedKeys accepts the keys", "finding", err)
		return nil
	}
	return unsupported("access", b.confinementAdvice(err), err)
}

func (b *bucket) confinementAdvice(finding error) string {
	accept := "set spec.allowUnconfinedKeys to true"
	if b.input.Claim != nil {
		accept = "ask your administrator to set allowUnconfinedKeys in the BucketClass"
	}
	switch {
	case errors.Is(finding, admin.ErrDestroysVersions):
		return " with the role ReadWrite on a bucket with versions (use an objectLock in the mode Compliance, or " + accept + ")"
	case errors.Is(finding, admin.ErrSharesAccount):
		return " with an account that has other access keys (use a BucketClass or credentials that may create users, or " + accept + ")"
	}
	return " with the role ReadWrite (upgrade the server, or " + accept + ")"
}

// maxVersionsRead bounds the search for old versions. A larger bucket is taken to have some.
const maxVersionsRead = 1000

// exposesVersions tells whether the bucket keeps old versions, and has no lock that even MinIO honours.
func (b *bucket) exposesVersions(ctx context.Context) (bool, error) {
	versioning, err := b.client.GetBucketVersioning(ctx, b.name)
	switch {
	case err != nil:
		return false, s3.Error(err, "asking whether the bucket has versions (s3:GetBucketVersioning)")
	case versioning.Enabled():
		lock, err := b.readLock(ctx)
		return lock.mode != minio.Compliance, s3.Error(err, "reading the bucket's lock (s3:GetBucketObjectLockConfiguration)")
	case !versioning.Suspended():
		return false, nil
	}
	read := 0
	for version := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		read++
		// A version with an ID becomes an old one at the next write.
		if version.Err != nil || version.VersionID != "null" || read > maxVersionsRead {
			return true, s3.Error(version.Err, "listing versions (s3:ListBucketVersions)")
		}
	}
	return false, ctx.Err()
}

// guard adds admin.Guard to the bucket's policy. It takes that back on a server which then denies all writes, as SeaweedFS 4.18 does.
func (b *bucket) guard(ctx context.Context, issuer admin.Issuer, key admin.Key, grant admin.Grant) error {
	const doing = "confining the keys with the bucket's policy (s3:GetBucketPolicy, s3:PutBucketPolicy)"
	client, err := b.clientOf(key)
	if err != nil {
		return err
	}
	have, err := b.client.GetBucketPolicy(ctx, b.name)
	rest, _ := withoutGuard(have)
	if err == nil {
		err = b.writePolicy(ctx, rest, true)
	}
	if err != nil {
		return s3.Error(err, doing)
	}
	unguarded := func(err error) bool { return errors.Is(err, admin.ErrNeedsGuard) }
	if err := retry.While(ctx, settling(), unguarded, func(ctx context.Context) error { return issuer.Check(ctx, key, grant) }); err != nil {
		return err
	}
	// A copy of nothing writes nothing.
	object := grant.AbsentObject()
	_, err = client.CopyObject(ctx, minio.CopyDestOptions{Bucket: b.name, Object: object + "-copy"}, minio.CopySrcOptions{Bucket: b.name, Object: object})
	if failureOf(err) != task.AccessDenied {
		return nil
	}
	if err := b.writePolicy(ctx, rest, false); err != nil {
		return s3.Error(err, doing)
	}
	return admin.ErrNeedsGuard
}
