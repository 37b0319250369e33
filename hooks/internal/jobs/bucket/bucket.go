// Package bucket holds the workers of a Bucket: one creates and configures a bucket and
// issues its keys, one revokes those, one deletes the bucket, and one the copy of its
// credentials. They talk to the storage server and, when a Job runs them, to the API server.
package bucket

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

const (
	tries = 10
	// defaultRegion is that of a server which names none.
	defaultRegion = "us-east-1"
)

// firstPause is the unit of all waiting. Tests shorten it.
var firstPause = 500 * time.Millisecond

// errTryAgain marks an answer that the server is expected to change by itself.
var errTryAgain = errors.New("the server has not finished an earlier change")

// bucket is one bucket on one server, and what this run has learnt of it.
type bucket struct {
	name  string
	input plan.Input

	config s3.Config
	client *minio.Client
	// cluster is nil outside a cluster.
	cluster *kube.Client
	// namespaceUID is that of the Bucket's namespace. It is empty outside a cluster.
	namespaceUID string
	// confirmOwner is the run's Confirm.
	confirmOwner func(context.Context) error
	log          *slog.Logger
	// onAWS says, among other things, that the server keeps every setting it accepts, but can take minutes to show it.
	onAWS bool

	created, repaired bool
	// creator is nil until this run has read the tags.
	creator *plan.Creator
	// lost is when this run found that the bucket was lost, or nil.
	lost *metav1.Time
	// record is what the Bucket has done on this server. An intention goes in before the deed, and save makes it last.
	record v1alpha1.BucketRecord
	save   func(context.Context) error
	// appliedBefore is the record's Applied without this run's intentions.
	appliedBefore []string
	// marks says that the bucket's tags are this Bucket's to keep up to date.
	marks bool
	// writtenTags is nil until this run has written the tags.
	writtenTags map[string]string
}

const environment = "\n\nIt reads MINIO_BUCKET, MINIO_ENDPOINT, MINIO_ACCESS_KEY, MINIO_SECRET_KEY and, if set, MINIO_SESSION_TOKEN."

// The workers of a Bucket.
var (
	EnsureWorker  = jobs.Implement(plan.EnsureWorker, "Create and configure an S3 bucket"+environment, ensureBucket)
	RevokeWorker  = jobs.Implement(plan.RevokeWorker, "Revoke the keys of the Bucket that the input names"+environment, revokeKeys)
	DeleteWorker  = jobs.Implement(plan.DeleteWorker, "Delete an S3 bucket that the input's owner created"+environment, deleteBucket)
	CleanupWorker = jobs.Implement(plan.CleanupWorker, "Delete the copy of a Bucket's credentials", cleanUp)
)

func open(input plan.Input, log *slog.Logger) (*bucket, error) {
	lookup, caFile := os.LookupEnv, input.CAFile
	if input.Spare != nil {
		lookup, caFile = withSpare(caFile)
	}
	getenv := func(variable string) string {
		value, _ := lookup(variable)
		return value
	}
	required := []string{plan.BucketVariable, plan.EndpointVariable}
	if !input.WorkloadIdentity {
		required = append(required, plan.AccessKeyVariable, plan.SecretKeyVariable)
	}
	for _, variable := range required {
		if _, set := lookup(variable); !set {
			if input.Spare != nil {
				return nil, task.InvalidCredentials.Errorf("their Secret is gone, and so is its copy %s; create the Secret again", input.Spare.Secret)
			}
			return nil, task.InvalidInput.Errorf("set %s in the environment", variable)
		}
	}
	name := strings.TrimSpace(os.Getenv(plan.BucketVariable))
	if err := s3utils.CheckValidBucketNameStrict(name); err != nil {
		return nil, task.InvalidInput.Errorf("%s is %q: %w", plan.BucketVariable, name, err)
	}
	config := s3.Config{
		Endpoint:   os.Getenv(plan.EndpointVariable),
		Region:     input.Region,
		Addressing: input.Addressing,
		CAFile:     caFile,
		Credentials: s3.Credentials{
			AccessKey:        getenv(plan.AccessKeyVariable),
			SecretKey:        getenv(plan.SecretKeyVariable),
			SessionToken:     getenv(plan.SessionTokenVariable),
			WorkloadIdentity: input.WorkloadIdentity,
		},
		Tries: 1, // persist repeats whole steps, which look before they act
	}
	client, err := s3.NewClient(config)
	if err != nil {
		return nil, err
	}
	b := &bucket{
		name:   name,
		input:  input,
		config: config,
		client: client,
		log:    log.With("bucket", name),
		onAWS:  s3utils.IsAmazonEndpoint(*client.EndpointURL()),
		save:   func(context.Context) error { return nil },
	}
	b.record = plan.RecordAt(input.Record, b.endpoint())
	return b, nil
}

func (b *bucket) endpoint() string {
	return strings.TrimSuffix(strings.TrimSpace(b.config.Endpoint), "/")
}

// persist repeats step, with growing pauses, while the server is starting or busy.
func (b *bucket) persist(ctx context.Context, step func(context.Context) error) error {
	pauses := wait.Backoff{Steps: tries, Duration: firstPause, Factor: 2, Cap: 16 * firstPause}
	return retry.While(ctx, pauses, passing, func(ctx context.Context) error {
		err := step(ctx)
		if passing(err) {
			b.log.Info("the server is not ready", "error", err)
		}
		return err
	})
}

func passing(err error) bool {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return task.FailureOf(err) == task.Unreachable || errors.Is(err, errTryAgain) ||
		response.Code == "OperationAborted" || response.StatusCode == http.StatusInternalServerError
}

// exists looks for the bucket.
func (b *bucket) exists(ctx context.Context) (bool, error) {
	found, err := b.client.BucketExists(ctx, b.name)
	if response, _ := errors.AsType[minio.ErrorResponse](err); response.Region != "" && b.config.Region == "" {
		// The client learns the region from s3:GetBucketLocation. AWS also tells it to those who lack that right.
		b.config.Region = response.Region
		if b.client, err = s3.NewClient(b.config); err != nil {
			return false, err
		}
		found, err = b.client.BucketExists(ctx, b.name)
	}
	if s3.Code(err) != "" {
		// The answer to HEAD has no body, so a wrong key looks like a missing right.
		if _, listErr := b.lists(ctx, false); s3.Code(listErr) != "" && s3.Code(listErr) != minio.NoSuchBucket {
			err = listErr
		}
	}
	return found, s3.Error(err, "looking for the bucket")
}

// lists tells whether a listing of objects, or of their versions, has any entry.
func (b *bucket) lists(ctx context.Context, versions bool) (bool, error) {
	options := minio.ListObjectsOptions{Recursive: true, WithVersions: versions, MaxKeys: 1}
	for object := range b.client.ListObjectsIter(ctx, b.name, options) {
		return object.Err == nil, object.Err
	}
	// A cancelled listing just ends, and must not pass for an empty one.
	return false, ctx.Err()
}

// failureOf names the failure behind an error that comes straight from the client.
func failureOf(err error) task.Failure {
	return task.FailureOf(s3.Error(err, ""))
}
