package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/access"
	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// revokeKeys revokes all keys that were issued for the Bucket. The bucket itself may be gone.
func revokeKeys(ctx context.Context, run jobs.Run[task.NoReport], input plan.Input) error {
	b, err := open(input, run.Log)
	if err != nil {
		return err
	}
	if err := confirmClaim(ctx, run, input.Claim, v1alpha1.BucketRetain); err != nil {
		return err
	}
	// Under a new endpoint too, the keys have the marks that the record tells of.
	b.cluster, b.record = run.Client, input.Record
	b.releaseSpare(ctx)
	if err := b.readNamespace(ctx); err != nil {
		return err
	}
	// A later try may find that an earlier one has revoked them all.
	var believed bool
	return b.persist(ctx, func(ctx context.Context) error {
		issuer, ids, err := b.issuer(ctx)
		if err != nil {
			return err
		}
		if !believed {
			if err := b.checkList(ctx, ids); err != nil {
				return err
			}
			believed = true
		}
		var failed []error
		for _, id := range ids {
			if err := issuer.Revoke(ctx, id); errors.Is(err, admin.ErrRemains) && !passing(err) {
				b.log.Warn("delete the user yourself", "error", err)
			} else if err != nil {
				failed = append(failed, err)
			}
		}
		b.log.Info("revoked keys", "count", len(ids)-len(failed))
		if err := errors.Join(append(failed, b.checkReach(ctx, ids))...); err != nil {
			return err
		}
		if err := b.unmarkKeys(ctx); err != nil {
			b.log.Info("the bucket's tags are left as they are", "error", err)
		}
		return nil
	})
}

func (b *bucket) adminClient() (admin.Client, error) {
	transport, err := network.Transport(b.config.CAFile)
	endpoint := b.client.EndpointURL()
	return admin.Client{
		Endpoint:    endpoint.Scheme + "://" + endpoint.Host,
		Region:      cmp.Or(b.config.Region, defaultRegion),
		Transport:   transport,
		Credentials: b.client.GetCreds,
	}, err
}

// product tells the make of the server, for the faults that only one has.
func (b *bucket) product(ctx context.Context) (admin.Product, error) {
	client, err := b.adminClient()
	if err != nil || b.onAWS {
		return admin.OtherProduct, err
	}
	return admin.MinIO{Client: client}.Identify(ctx, b.name)
}

// issuer returns the server's way of issuing keys, and the IDs of the Bucket's keys.
func (b *bucket) issuer(ctx context.Context) (admin.Issuer, []string, error) {
	if b.input.Resource == "" {
		return nil, nil, task.InvalidInput.Errorf("the input must name the Bucket in resource, as namespace/name")
	}
	client, err := b.adminClient()
	if err != nil {
		return nil, nil, err
	}
	if !b.onAWS {
		// Trying a key's rights takes S3 requests, which must be signed for the server's region.
		located, _ := b.client.GetBucketLocation(ctx, b.name)
		client.Region = cmp.Or(located, client.Region)
	}
	issuer, ids, err := admin.Discover(ctx, client, b.onAWS, admin.Holder{
		Resource:         b.input.Resource,
		Bucket:           b.name,
		Cluster:          b.input.ClusterName,
		Namespace:        b.namespaceUID,
		EarlierNamespace: b.record.EarlierNamespace,
		Unmarked:         b.record.EarlierKeys || b.mayChange("access") == nil && !b.record.Guest,
		Apart:            b.input.Claim != nil,
		Unnamed:          b.input.Adopt && !b.record.Guest,
	})
	if errors.Is(err, admin.ErrNoAPI) {
		err = unsupported("access", ", since it has neither MinIO's admin API nor the IAM API", err)
	}
	return issuer, ids, err
}

// syncKeys revokes the keys that should be gone and, if it may, issues those that are missing.
func (b *bucket) syncKeys(ctx context.Context, mayIssue bool) error {
	input := *cmp.Or(b.input.Cluster, &plan.ClusterInput{})
	if len(input.Access)+len(input.Removed) == 0 && !slices.Contains(b.record.Applied, plan.AppliedAccess) {
		return nil
	}
	if b.cluster == nil {
		return task.InvalidInput.Errorf("only a Bucket's Job can issue keys; remove cluster from the input")
	}
	issuer, ids, err := b.issuer(ctx)
	if task.FailureOf(err) == task.Unsupported || task.FailureOf(err) == task.AccessDenied {
		b.noteResult(plan.AppliedAccess, err)
		if len(input.Access) == 0 && !input.Issued && !slices.Contains(b.record.Applied, plan.AppliedAccess) {
			// Taking back a spec.access that never worked must end the failure.
			return nil
		}
	}
	if err != nil {
		return err
	}
	reach := b.checkReach(ctx, ids)
	if b.record.Keys == nil {
		b.record.Keys = map[string]string{}
	}
	keys := access.Keys{
		Cluster: b.cluster, Input: input, Owner: types.UID(b.input.Owner), ConfirmOwner: b.confirmOwner, Connection: b.connection(ctx, input),
		Issuer: issuer, Live: ids, Known: b.record.Keys, Try: b.try, Works: b.works, Await: b.await, Now: time.Now, Log: b.log,
		Check: func(ctx context.Context, key admin.Key, grant admin.Grant) error {
			return b.check(ctx, issuer, key, grant)
		},
	}
	if err = errors.Join(reach, keys.Sync(ctx, mayIssue && reach == nil)); err == nil {
		b.noteResult(plan.AppliedAccess, nil)
	}
	if len(ids)+len(b.record.Keys) > 0 {
		b.record.KeysOf = b.input.Owner
	}
	b.repaired = b.repaired || keys.Changed
	return err
}

// followMove keeps the record if the endpoint is a new address of the same server. It refuses another server while there are keys.
func (b *bucket) followMove(ctx context.Context, earlier v1alpha1.BucketRecord) error {
	if b.cluster == nil || b.input.Cluster == nil {
		return nil
	}
	keys := access.Keys{Cluster: b.cluster, Input: *b.input.Cluster, Connection: map[string]string{plan.EndpointEntry: b.endpoint()}, Works: b.works}
	moved, err := keys.FollowMove(ctx)
	if moved {
		b.record = earlier
		b.record.Endpoint = b.endpoint()
	}
	return err
}

// connection adds the variables that AWS's SDKs read to those of the input.
func (b *bucket) connection(ctx context.Context, input plan.ClusterInput) map[string]string {
	// The client has the answer already. The SDKs need a region, also for a server that has none.
	located, _ := b.client.GetBucketLocation(ctx, b.name)
	region := cmp.Or(located, defaultRegion)
	endpoint := b.endpoint()
	values := map[string]string{plan.EndpointEntry: endpoint, "AWS_REGION": region, "AWS_DEFAULT_REGION": region}
	// On AWS the SDKs know the address best, and AWS_ENDPOINT_URL would redirect their other services.
	if !b.onAWS {
		values["AWS_ENDPOINT_URL"], values["AWS_ENDPOINT_URL_S3"] = endpoint, endpoint
	}
	return pod.Merge(input.Connection, values)
}

func (b *bucket) clientOf(key admin.Key) (*minio.Client, error) {
	config := b.config
	config.Credentials = s3.Credentials{AccessKey: key.AccessKey, SecretKey: key.SecretKey}
	return s3.NewClient(config)
}

// try lists the bucket as the application would.
func (b *bucket) try(ctx context.Context, key admin.Key, prefix string) error {
	client, err := b.clientOf(key)
	if err != nil {
		return err
	}
	for object := range client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: 1}) {
		return s3.Error(object.Err, "listing the bucket (s3:ListBucket)")
	}
	return ctx.Err()
}

func (b *bucket) works(ctx context.Context, key admin.Key, prefix string) (bool, error) {
	err := b.try(ctx, key, prefix)
	if failure := task.FailureOf(err); failure == task.InvalidCredentials || failure == task.AccessDenied || s3.Code(err) == minio.NoSuchBucket {
		return false, nil
	}
	return err == nil, err
}

// await gives a new key time: on AWS, it and its policy take some seconds to be known everywhere.
func (b *bucket) await(ctx context.Context, key admin.Key, prefix string) error {
	var last error
	_ = b.persist(ctx, func(ctx context.Context) error {
		last = b.try(ctx, key, prefix)
		if failure := task.FailureOf(last); failure == task.InvalidCredentials || failure == task.AccessDenied {
			return fmt.Errorf("%w: %w", errTryAgain, last)
		}
		return last
	})
	if task.FailureOf(last) == task.InvalidCredentials {
		// That reason would send the user to the Bucket's own credentials.
		return task.WorkerFailed.Errorf("the server does not accept the keys that it issued: %w", last)
	}
	return last
}
