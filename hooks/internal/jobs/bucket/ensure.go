package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/minio/minio-go/v7"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// ensureBucket creates the bucket if it is missing, writes the settings that differ, and keeps the applications' keys.
func ensureBucket(ctx context.Context, run jobs.Run[plan.Report], input plan.Input) error {
	b, err := open(input, run.Log)
	if err != nil {
		return err
	}
	b.cluster = run.Client
	b.confirmOwner = func(ctx context.Context) error { return confirmOwner(ctx, run, input.Claim) }

	// A run that cannot report must not begin: it could create a lost bucket again, and nobody would learn of the loss.
	var record v1alpha1.BucketRecord
	if err := run.Report(ctx, func(report *plan.Report) { record = *cmp.Or(report.Record, &input.Record) }); err != nil {
		return err
	}
	b.record = plan.RecordAt(record, b.endpoint())
	b.save = func(ctx context.Context) error { return run.Report(ctx, b.findings) }
	if err := b.readNamespace(ctx); err != nil {
		return err
	}
	// The record stays that of the earlier server until the keys are known to have come along.
	if err := b.persist(ctx, func(ctx context.Context) error { return b.followMove(ctx, record) }); err != nil {
		return err
	}
	if err := b.persist(ctx, b.checkSecretsServer); err != nil {
		return err
	}
	err = b.ensure(ctx)
	return errors.Join(err, b.save(ctx))
}

func (b *bucket) findings(report *plan.Report) {
	report.Creator, report.Record = cmp.Or(b.creator, report.Creator), &b.record
	if b.lost != nil {
		report.LastLoss, report.LastRepair = b.lost, b.lost
	} else if b.repaired && b.input.Occasion == plan.Verification {
		report.LastRepair = new(metav1.Now())
	}
}

func (b *bucket) ensure(ctx context.Context) error {
	settings, err := b.settings(b.input.Settings)
	if err != nil {
		return err
	}
	if err := b.persist(ctx, b.establish); err != nil {
		return err
	}
	reverts, err := b.reverts()
	if err != nil {
		return err
	}
	// One setting that fails must not keep the others, such as closing the bucket, from being applied.
	failed := []error{b.keepSpare(ctx)}
	var conflict error
	if b.wantsKeys() {
		conflict = b.mayChange("access")
	}
	if len(b.record.Applied) > 0 {
		if err := b.save(ctx); err != nil {
			return err
		}
	}
	intended := slices.Clone(b.record.Applied)
	for _, setting := range inOrder(append(reverts, settings...)) {
		err := b.persist(ctx, func(ctx context.Context) error { return b.apply(ctx, setting) })
		switch {
		case passing(err):
			return errors.Join(append(failed, err)...)
		case task.FailureOf(err) == task.Conflict:
			conflict = errors.Join(conflict, err)
		case err != nil:
			failed = append(failed, err)
		}
		b.noteResult(setting.entry, err)
	}
	// The first keys start the application's pods, which must not write to a bucket that still lacks its encryption or its lock.
	unfinished := b.input.Occasion == plan.FirstRun && errors.Join(failed...) != nil
	keysErr := b.persist(ctx, func(ctx context.Context) error { return b.syncKeys(ctx, conflict == nil && !unfinished) })
	if b.marks && !slices.Equal(intended, b.record.Applied) {
		failed = append(failed, b.persist(ctx, b.markAgain))
	}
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
	b.created = b.created || created
	if err != nil {
		return err
	}
	if err := b.identify(ctx); err != nil {
		return err
	}
	return b.confirm(ctx)
}

// lose notes that the bucket is not the one that the Bucket had.
func (b *bucket) lose() {
	b.log.Warn("the bucket had vanished")
	b.lost, b.record.Tag = new(metav1.Now()), ""
}

// announceCreation goes before the deed, since afterwards no run could tell that the bucket had been missing.
func (b *bucket) announceCreation(ctx context.Context) error {
	if b.existedBefore() && !b.record.Creating && !b.created {
		b.lose()
	}
	b.record.Creating = true
	return b.save(ctx)
}

func (b *bucket) existedBefore() bool {
	return b.input.Occasion == plan.LaterRun || b.input.Occasion == plan.Verification || b.record.Tag != ""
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
	if lookErr == nil {
		if err := b.announceCreation(ctx); err != nil {
			return false, err
		}
	}
	locking := b.input.Settings.ObjectLock != nil
	err := b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{Region: b.input.Region, ObjectLocking: locking})
	if refusal, _ := errors.AsType[minio.ErrorResponse](err); refusal.StatusCode/100 == http.StatusBadRequest/100 && !b.existedBefore() {
		// A bucket that appears after a clear refusal is someone else's.
		b.record.Creating = false
	}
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
