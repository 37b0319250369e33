package bucket

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// passes bounds how often a bucket is emptied while someone keeps writing to it.
const passes = 5

const unfinishedUploads = "unfinished uploads"

// deleteBucket deletes the bucket if its tag shows that the input's owner created it.
func deleteBucket(ctx context.Context, run jobs.Run[task.NoReport], input plan.Input) error {
	b, err := open(input, run.Log)
	if err != nil {
		return err
	}
	if b.input.Owner == "" {
		return task.InvalidInput.Errorf("the input names no owner, and only a bucket's owner may delete it")
	}
	policy := v1alpha1.BucketDeleteIfEmpty
	if input.DeleteObjects {
		policy = v1alpha1.BucketDelete
	}
	if err := confirmClaim(ctx, run, input.Claim, policy); err != nil {
		return err
	}
	b.cluster = run.Client
	b.releaseSpare(ctx)
	return b.persist(ctx, b.delete)
}

func (b *bucket) delete(ctx context.Context) error {
	found, err := b.exists(ctx)
	if err != nil {
		return err
	}
	if !found {
		b.log.Info("the bucket is gone already")
		return nil
	}
	for pass := 0; ; pass++ {
		if err := b.checkOwner(ctx); err != nil {
			return err
		}
		// Not left to the server: SeaweedFS deletes a bucket with all that is in it.
		content, err := b.content(ctx)
		if err != nil {
			return err
		}
		// SeaweedFS lists some uploads under a name by which they cannot be aborted. They go with the bucket.
		if content == "" || content == unfinishedUploads && pass > 0 {
			break
		}
		if !b.input.DeleteObjects || pass == passes {
			return plan.NotEmpty.Errorf("the bucket holds %s", content)
		}
		if err := b.deleteObjects(ctx); err != nil {
			return err
		}
		if err := b.abortUploads(ctx, ""); err != nil {
			return err
		}
	}
	switch err := b.client.RemoveBucket(ctx, b.name); {
	case s3.Code(err) == "BucketNotEmpty":
		return plan.NotEmpty.Errorf("deleting the bucket: %w", err)
	case err != nil && s3.Code(err) != minio.NoSuchBucket:
		return s3.Error(err, "deleting the bucket (s3:DeleteBucket)")
	}
	b.log.Info("deleted the bucket")
	return nil
}

func (b *bucket) checkOwner(ctx context.Context) error {
	tags, err := b.readTags(ctx)
	switch owner := tags[ownerTag]; {
	case err != nil && !lacksFeature(err):
		return s3.Error(err, "reading who created the bucket (s3:GetBucketTagging)")
	case owner == "":
		return plan.Untagged.Errorf("the bucket has no tag %s", ownerTag)
	case owner != b.input.Owner:
		return plan.OtherOwner.Errorf("the bucket's tag %s is %s, not %s", ownerTag, owner, b.input.Owner)
	}
	return nil
}

// content names one sort of thing that the bucket holds, or is "" for an empty bucket.
func (b *bucket) content(ctx context.Context) (string, error) {
	if found, err := b.lists(ctx, false); found || err != nil {
		return "objects", s3.Error(err, "listing objects (s3:ListBucket)")
	}
	if found, err := b.lists(ctx, true); found || err != nil && !lacksFeature(err) {
		return "old versions", s3.Error(err, "listing versions (s3:ListBucketVersions)")
	}
	if page, err := b.uploads(ctx, "", "", ""); len(page.Uploads) > 0 || err != nil {
		return unfinishedUploads, err
	}
	return "", nil
}

// deleteObjects streams the listing into requests of 1,000 deletions, so that
// memory does not grow with the bucket. It stops at the first refusal.
func (b *bucket) deleteObjects(ctx context.Context) error {
	versions, err := b.lists(ctx, true)
	if err != nil && !lacksFeature(err) {
		return s3.Error(err, "listing versions (s3:ListBucketVersions)")
	}
	var listErr error
	objects := func(yield func(minio.ObjectInfo) bool) {
		for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Recursive: true, WithVersions: versions}) {
			if listErr = object.Err; listErr != nil || !yield(object) {
				return
			}
		}
	}
	results, err := b.client.RemoveObjectsWithIter(ctx, b.name, objects, minio.RemoveObjectsOptions{})
	if err != nil {
		return s3.Error(err, "deleting objects")
	}
	var deleted int
	for result := range results {
		if result.Err != nil {
			return b.refused(ctx, result)
		}
		if deleted++; deleted%10_000 == 0 {
			b.log.Info("deleting objects", "deleted", deleted)
		}
	}
	b.log.Info("deleted objects", "deleted", deleted)
	return s3.Error(listErr, "listing objects")
}

// refused tells a lock from a missing right by looking at the object, since
// most servers answer AccessDenied to both.
func (b *bucket) refused(ctx context.Context, result minio.RemoveObjectResult) error {
	key, version := result.ObjectName, result.ObjectVersionID
	err := s3.Error(result.Err, fmt.Sprintf("deleting %q (s3:DeleteObject, s3:DeleteObjectVersion)", key))
	if passing(err) {
		return err
	}
	if _, until, _ := b.client.GetObjectRetention(ctx, b.name, key, version); until != nil && until.After(time.Now()) {
		return plan.Locked.Errorf("%q is locked until %s", key, until.Format(time.RFC3339))
	}
	hold, _ := b.client.GetObjectLegalHold(ctx, b.name, key, minio.GetObjectLegalHoldOptions{VersionID: version})
	if hold != nil && *hold == minio.LegalHoldEnabled {
		return plan.Locked.Errorf("%q is under a legal hold", key)
	}
	return err
}

func (b *bucket) uploads(ctx context.Context, prefix, afterKey, afterID string) (minio.ListMultipartUploadsResult, error) {
	page, err := minio.Core{Client: b.client}.ListMultipartUploads(ctx, b.name, prefix, afterKey, afterID, "", 1000)
	if err != nil && lacksFeature(err) {
		return minio.ListMultipartUploadsResult{}, nil
	}
	return page, s3.Error(err, "listing unfinished uploads (s3:ListBucketMultipartUploads)")
}

func (b *bucket) abortUploads(ctx context.Context, prefix string) error {
	for afterKey, afterID := "", ""; ; {
		page, err := b.uploads(ctx, prefix, afterKey, afterID)
		if err != nil {
			return err
		}
		for _, upload := range page.Uploads {
			// A server that ignores the prefix must not cost an application its upload.
			if !strings.HasPrefix(upload.Key, prefix) {
				continue
			}
			err := minio.Core{Client: b.client}.AbortMultipartUpload(ctx, b.name, upload.Key, upload.UploadID)
			if err != nil && s3.Code(err) != minio.NoSuchUpload {
				return s3.Error(err, fmt.Sprintf("aborting the upload of %q (s3:AbortMultipartUpload)", upload.Key))
			}
		}
		if !page.IsTruncated || len(page.Uploads) == 0 {
			return nil
		}
		afterKey, afterID = page.NextKeyMarker, page.NextUploadIDMarker
	}
}
