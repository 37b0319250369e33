package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// setting is one part of a bucket's configuration.
type setting struct {
	// name is the field of the spec, and rights are the S3 actions that it takes.
	name, rights string
	// advice, if set, says more about a server that lacks the feature.
	advice string
	// entry begins the setting's entries in the record. It is empty for one that is never taken back.
	entry string
	// reverts says that the setting takes back what davit has set, which needs no spec.adopt.
	reverts bool
	// empty says that the setting asks for nothing, which a server without the feature fulfils.
	empty bool
	// holds tells whether the server has what is wanted. It is called before write.
	holds func(context.Context) (bool, error)
	write func(context.Context) error
}

// errIgnored is for a server that accepts a setting and then does not have it.
var errIgnored = errors.New("the server accepted the setting but did not keep it")

// order has each setting after those that it needs. The policy follows the first
// three, since SeaweedFS 4.18 writes those together with the policy that it has cached.
var order = []string{"versioning", "objectLock", "lifecycle", "anonymousAccess", "policy", "tags", "quota", "encryption", "cors"}

func inOrder(settings []setting) []setting {
	slices.SortFunc(settings, func(a, b setting) int { return slices.Index(order, a.name) - slices.Index(order, b.name) })
	return settings
}

// settings lists those that are wanted.
func (b *bucket) settings(want v1alpha1.BucketSettings) ([]setting, error) {
	var settings []setting
	if want.Versioning != nil {
		settings = append(settings, b.versioning(*want.Versioning))
	}
	if want.ObjectLock != nil {
		settings = append(settings, b.objectLock(*want.ObjectLock))
	}
	if want.Lifecycle != nil {
		settings = append(settings, b.lifecycle(want.Lifecycle))
	}
	if want.Policy != nil || want.AnonymousAccess != "" {
		policy, err := b.policy(want)
		if err != nil {
			return nil, err
		}
		settings = append(settings, policy)
	}
	if want.Tags != nil {
		settings = append(settings, b.tags(want.Tags))
	}
	if want.Quota != nil {
		quota, err := b.quota(*want.Quota)
		if err != nil {
			return nil, err
		}
		settings = append(settings, quota)
	}
	if want.Encryption != nil {
		settings = append(settings, b.encryption(*want.Encryption))
	}
	if want.CORS != nil {
		settings = append(settings, b.cors(want.CORS))
	}
	return settings, nil
}

// settling is how long a setting may take to show, as on a server with several nodes.
func settling() wait.Backoff { return wait.Backoff{Steps: 4, Duration: firstPause, Factor: 2} }

// apply writes a setting if it differs, and reads it back.
func (b *bucket) apply(ctx context.Context, s setting) error {
	holds, err := s.holds(ctx)
	switch {
	case err != nil && s.empty && lacksFeature(err):
		return nil
	case err != nil:
		return s.failed(err)
	case holds:
		return nil
	}
	if err := b.mayChange(s.name); err != nil && !s.reverts {
		return err
	}
	b.noteWrite(s.entry)
	if err := s.write(ctx); err != nil {
		return s.failed(err)
	}
	b.repaired = true
	ignored := func(err error) bool { return errors.Is(err, errIgnored) }
	err = retry.While(ctx, settling(), ignored, func(ctx context.Context) error {
		holds, err := s.holds(ctx)
		if err == nil && !holds && !b.onAWS {
			return errIgnored
		}
		return err
	})
	if err != nil {
		return cmp.Or(ctx.Err(), s.failed(err))
	}
	b.log.Info("wrote a setting", "setting", s.name)
	return nil
}

func (s setting) failed(err error) error {
	switch response, _ := errors.AsType[minio.ErrorResponse](err); {
	case lacksFeature(err):
		return unsupported(s.name, s.advice, err)
	case failureOf(err) == task.AccessDenied:
		return s3.Error(err, fmt.Sprintf("setting %s (%s)", s.name, s.rights))
	case response.StatusCode == http.StatusBadRequest && failureOf(err) == task.WorkerFailed:
		return task.InvalidInput.Errorf("the server refuses spec.%s: %w (%s)", s.name, err, response.Code)
	}
	return s3.Error(err, "setting "+s.name)
}

func unsupported(field, advice string, cause error) error {
	return task.Unsupported.Errorf("the server does not support spec.%s%s: %w", field, advice, cause)
}

func lacksFeature(err error) bool {
	return errors.Is(err, errIgnored) || errors.Is(err, admin.ErrNoAPI) ||
		failureOf(err) == task.Unsupported || s3.Code(err) == minio.MethodNotAllowed
}

func (b *bucket) versioning(enabled bool) setting {
	status := minio.Suspended
	if enabled {
		status = minio.Enabled
	}
	return setting{
		name: "versioning", rights: "s3:GetBucketVersioning, s3:PutBucketVersioning",
		empty: !enabled,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.client.GetBucketVersioning(ctx, b.name)
			return have.Enabled() == enabled, err
		},
		write: func(ctx context.Context) error {
			err := b.client.SetBucketVersioning(ctx, b.name, minio.BucketVersioningConfiguration{Status: status})
			if s3.Code(err) == "InvalidBucketState" {
				return task.InvalidInput.Errorf("a bucket with object lock or replication must keep versioning: %s", err.Error())
			}
			return err
		},
	}
}

// lock is a bucket's object lock. Without a mode, new objects are not locked.
type lock struct {
	enabled bool
	mode    minio.RetentionMode
	days    uint
}

func (b *bucket) readLock(ctx context.Context) (lock, error) {
	status, mode, validity, unit, err := b.client.GetObjectLockConfig(ctx, b.name)
	if s3.Code(err) == "ObjectLockConfigurationNotFoundError" {
		return lock{}, nil
	}
	have := lock{enabled: status == minio.Enabled}
	if mode != nil && validity != nil {
		have.mode, have.days = *mode, *validity
		if *unit == minio.Years {
			have.days *= 365
		}
	}
	return have, err
}

const objectLockAdvice = ", or only on a bucket that is created with it (for that, create a Bucket with a new bucketName)"

func (b *bucket) objectLock(spec v1alpha1.BucketObjectLock) setting {
	want := lock{enabled: true, mode: minio.RetentionMode(strings.ToUpper(spec.Mode)), days: uint(max(spec.Days, 0))}
	return setting{
		name: "objectLock", rights: "s3:GetBucketObjectLockConfiguration, s3:PutBucketObjectLockConfiguration",
		advice: objectLockAdvice,
		holds: func(ctx context.Context) (bool, error) {
			have, err := b.readLock(ctx)
			return have == want, err
		},
		write: func(ctx context.Context) (err error) {
			if want.mode == "" {
				err = b.client.SetObjectLockConfig(ctx, b.name, nil, nil, nil)
			} else {
				err = b.client.SetObjectLockConfig(ctx, b.name, &want.mode, &want.days, new(minio.Days))
			}
			if s3.Code(err) == "InvalidBucketState" {
				return task.Unsupported.Errorf("the bucket was created without it: %s", err.Error())
			}
			return err
		},
	}
}
