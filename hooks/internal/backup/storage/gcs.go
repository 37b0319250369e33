package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	gcs "google.golang.org/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

type gcsStore struct {
	service                         *gcs.Service
	bucket, prefix, project, region string
}

func openGCS(ctx context.Context, at backup.Location, secret Secret) (Store, error) {
	bucket, err := secret.bucket(at.Bucket, "gcp.bucket.name")
	if err != nil {
		return nil, err
	}
	client, err := gcsClient(ctx, at, secret)
	if err != nil {
		return nil, err
	}
	options := []option.ClientOption{option.WithHTTPClient(client)}
	if at.Endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(strings.TrimRight(at.Endpoint, "/"), "/storage/v1")+"/storage/v1/"))
	}
	service, err := gcs.NewService(ctx, options...)
	if err != nil {
		return nil, task.InvalidInput.Errorf("the Cloud Storage endpoint: %w", err)
	}
	return &gcsStore{service, bucket, at.Prefix, secret.text("gcp.project.id"), at.Region}, nil
}

func gcsClient(ctx context.Context, at backup.Location, secret Secret) (*http.Client, error) {
	transport, err := network.Transport(at.CAFile)
	if err != nil {
		return nil, err
	}
	plain := &http.Client{Transport: transport}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, plain)
	key := []byte(secret.text("gcp.key.file"))
	switch {
	case at.WorkloadIdentity:
		client, err := google.DefaultClient(ctx, gcs.DevstorageReadWriteScope)
		if err != nil {
			return nil, task.InvalidCredentials.Errorf("finding the workload's identity: %w", err)
		}
		return client, nil
	case len(key) > 0:
		// Only a service account's key: other credential files can name a program to run.
		account, err := google.JWTConfigFromJSON(key, gcs.DevstorageReadWriteScope)
		if err != nil {
			return nil, task.InvalidInput.Errorf("gcp.key.file is not the JSON key of a service account")
		}
		return account.Client(ctx), nil
	case at.Endpoint != "":
		return plain, nil
	}
	return nil, task.InvalidInput.Errorf("no credentials: give gcp.key.file in the Secret, or choose workload identity")
}

func (s *gcsStore) String() string { return "gs://" + s.bucket + "/" + s.prefix }

func (s *gcsStore) Create(ctx context.Context) error {
	if s.project == "" {
		return task.InvalidInput.Errorf("bucket %s does not exist: create it, or set gcp.project.id in the Secret", s.bucket)
	}
	return gcsCall(ctx, "creating bucket "+s.bucket, func() error {
		_, err := s.service.Buckets.Insert(s.project, &gcs.Bucket{
			Name: s.bucket, Location: s.region,
			IamConfiguration: &gcs.BucketIamConfiguration{
				PublicAccessPrevention:   "enforced",
				UniformBucketLevelAccess: &gcs.BucketIamConfigurationUniformBucketLevelAccess{Enabled: true},
			},
		}).Context(ctx).Do()
		if answer, ok := errors.AsType[*googleapi.Error](err); ok && answer.Code == http.StatusConflict {
			return nil // The first write shows whose it is.
		}
		return err
	})
}

func (s *gcsStore) List(ctx context.Context, prefix string) ([]File, error) {
	var files []File
	err := gcsCall(ctx, "listing "+s.String(), func() error {
		files = nil
		return s.service.Objects.List(s.bucket).Prefix(s.prefix+prefix).Delimiter("/").Pages(ctx, func(page *gcs.Objects) error {
			for _, object := range page.Items {
				// A time that cannot be read is only missing from `davit backup list`.
				modified, _ := time.Parse(time.RFC3339, object.Updated)
				files = append(files, File{strings.TrimPrefix(object.Name, s.prefix), int64(object.Size), modified})
			}
			return nil
		})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing %s: %w", s, ErrNoBucket)
	}
	return files, err
}

func (s *gcsStore) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	doing := "reading " + s.String() + name
	var body io.ReadCloser
	err := gcsCall(ctx, doing, func() error {
		response, err := s.service.Objects.Get(s.bucket, s.prefix+name).Context(ctx).Download() //nolint:bodyclose // the caller closes it
		if err == nil {
			body = download{response.Body, doing}
		}
		return err
	})
	return body, err
}

func (s *gcsStore) Put(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	return gcsCall(ctx, "writing "+s.String()+name, func() error {
		_, err := s.service.Objects.Insert(s.bucket, &gcs.Object{Name: s.prefix + name}).
			Media(io.NewSectionReader(content, 0, size), googleapi.ChunkSize(0), googleapi.ContentType("application/octet-stream")).
			Context(ctx).Do()
		return err
	})
}

func (s *gcsStore) Delete(ctx context.Context, name string) error {
	err := gcsCall(ctx, "deleting "+s.String()+name, func() error {
		return s.service.Objects.Delete(s.bucket, s.prefix+name).Context(ctx).Do()
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *gcsStore) Versioned(ctx context.Context, _ string) bool {
	bucket, err := s.service.Buckets.Get(s.bucket).Context(ctx).Do()
	return err == nil && bucket.Versioning != nil && bucket.Versioning.Enabled
}

// gcsCall retries, which this client, unlike the other two, leaves to its caller.
func gcsCall(ctx context.Context, doing string, call func() error) error {
	unreachable := func(err error) bool { return task.FailureOf(err).Code == task.Unreachable.Code }
	pauses := wait.Backoff{Steps: attempts, Duration: 200 * time.Millisecond, Factor: 2}
	return retry.While(ctx, pauses, unreachable, func(context.Context) error { return gcsError(call(), doing) })
}

func gcsError(err error, doing string) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return task.InvalidCredentials.Errorf("%s: %w", doing, refusal)
	}
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answerError(answer.Code, doing, fmt.Sprintf("%s (HTTP %d)", answer.Message, answer.Code))
	}
	return network.Error(err, doing)
}
