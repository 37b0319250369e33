package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/minio/minio-go/v7"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/s3"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// ensureBucket creates the bucket if it is missing, writes the settings that differ, and keeps the applications' keys.
func ensureBucket(ctx context.Context, run jobs.Run[plan.Report], input plan.Input) error {
	b, err := open(input, run.Log)
	if err != nil {
		return err
	}
	b.cluster, b.confirmOwner = run.Client, run.Confirm

	var lost *metav1.Time
	findings := func(report *plan.Report) {
		report.Creator = cmp.Or(b.creator, report.Creator)
		if lost != nil {
			report.LastLoss, report.LastRepair = lost, lost
		} else if b.repaired && input.Occasion == plan.Verification {
			report.LastRepair = new(metav1.Now())
		}
	}
	// A run that cannot report must not begin: it could create a lost bucket again, and nobody would learn of the loss.
	if err := run.Report(ctx, findings); err != nil {
		return err
	}
	if input.Occasion == plan.LaterRun || input.Occasion == plan.Verification {
		b.onCreated = func(ctx context.Context) {
			b.log.Warn("the bucket had vanished and was created again, empty")
			lost = new(metav1.Now())
			// At once, since no later run can tell. The report at the end tries again.
			run.TryReport(ctx, findings)
		}
	}
	err = b.ensure(ctx)
	return errors.Join(err, run.Report(ctx, findings))
}

func (b *bucket) ensure(ctx context.Context) error {
	settings, err := b.settings()
	if err != nil {
		return err
	}
	if err := b.persist(ctx, b.establish); err != nil {
		return err
	}
	// One setting that fails must not keep the others, such as closing the bucket, from being applied.
	var failed []error
	var conflict error
	if cluster := b.input.Cluster; cluster != nil && len(cluster.Access) > 0 {
		conflict = b.mayChange("access")
	}
	for _, setting := range settings {
		switch err := b.persist(ctx, func(ctx context.Context) error { return b.apply(ctx, setting) }); {
		case passing(err):
			return errors.Join(append(failed, err)...)
		case task.FailureOf(err) == task.Conflict:
			conflict = errors.Join(conflict, err)
		case err != nil:
			failed = append(failed, err)
		}
	}
	keysErr := b.persist(ctx, func(ctx context.Context) error { return b.syncKeys(ctx, conflict == nil) })
	// The first error decides the exit code.
	if err := errors.Join(conflict, errors.Join(failed...), keysErr); err != nil {
		return err
	}
	b.log.Info("the bucket is ready")
	return nil
}

// establish makes sure that the bucket exists, and finds out whose it is.
func (b *bucket) establish(ctx context.Context) error {
	created, err := b.create(ctx)
	if created && !b.created && b.onCreated != nil {
		b.onCreated(ctx)
	}
	b.created = b.created || created
	if err != nil {
		return err
	}
	if b.created {
		if err := b.claim(ctx); err != nil {
			return err
		}
	}
	if err := b.confirm(ctx); err != nil {
		return err
	}
	return b.readOrigin(ctx)
}

// create makes the bucket unless it is there, and tells whether this call is
// known to have made it.
func (b *bucket) create(ctx context.Context) (bool, error) {
	found, lookErr := b.exists(ctx)
	if found {
		return false, nil
	}
	// A bucket that we may not look at can be another account's, or one that we
	// may only create. Trying tells which.
	if lookErr != nil && task.FailureOf(lookErr) != task.AccessDenied {
		return false, lookErr
	}
	// Except in this region of AWS, where trying succeeds on a bucket of ours, and resets its ACL.
	if refusal, _ := errors.AsType[minio.ErrorResponse](lookErr); refusal.Server == "AmazonS3" && refusal.Region == defaultRegion {
		return false, fmt.Errorf("the bucket exists, but is another account's or the credentials lack s3:ListBucket: %w", lookErr)
	}
	locking := b.input.Settings.ObjectLock != nil
	err := b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{Region: b.input.Region, ObjectLocking: locking})
	switch code := s3.Code(err); {
	case err == nil:
		b.log.Info("created the bucket")
		// Some servers also answer 200 for a bucket that we had before.
		return lookErr == nil, nil
	case code == minio.BucketAlreadyOwnedByYou:
		return false, nil
	case code == minio.BucketAlreadyExists:
		// Some servers say this to the loser of a race within one account, too.
		if found, _ := b.exists(ctx); found {
			return false, nil
		}
	case locking && failureOf(err) == task.Unsupported:
		return false, unsupported("objectLock", objectLockAdvice, err)
	case lookErr != nil && failureOf(err) == task.AccessDenied:
		return false, s3.Error(err, "the credentials may neither see the bucket (s3:ListBucket) nor create it (s3:CreateBucket)")
	}
	return false, s3.Error(err, "creating the bucket (s3:CreateBucket)")
}

// confirm asks for the bucket once more, in a way that only an S3 server can answer.
func (b *bucket) confirm(ctx context.Context) error {
	found, err := b.exists(ctx)
	switch {
	case task.FailureOf(err) == task.AccessDenied:
		// The server's answer to creating it is all that these credentials can learn.
		return nil
	case err != nil:
		return err
	case !found:
		return fmt.Errorf("the bucket is not there after it was created: %w", errTryAgain)
	}
	// Credentials that may see the bucket but not list it are enough.
	if _, err = b.lists(ctx, false); failureOf(err) == task.InvalidInput {
		return s3.Error(err, "confirming the bucket")
	}
	return ctx.Err()
}
