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
	err := issuer.Check(ctx, key, grant)
	if errors.Is(err, admin.ErrNeedsGuard) {
		err = b.guard(ctx, issuer, key, grant)
	}
	switch {
	case !errors.Is(err, admin.ErrUnconfined):
		return err
	case b.input.Cluster.AllowUnconfinedKeys:
		b.log.Warn("spec.allowUnconfinedKeys accepts the keys", "error", err)
		return nil
	}
	return unsupported("access", " with the role ReadWrite (upgrade the server, or set spec.allowUnconfinedKeys to true)", err)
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
