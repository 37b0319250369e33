package bucket

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/hooks/internal/s3"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

const (
	ownTags = v1alpha1.Group + "/"
	// ownerTag holds the UID of the Bucket that created the bucket. It decides who may delete it.
	ownerTag = ownTags + "owner"
	// ownerNameTag holds the namespace/name of the Bucket that created the bucket, or first adopted it.
	// Together with clusterTag, it decides who may configure it.
	ownerNameTag = ownTags + "owner-name"
	// clusterTag holds the name of that Bucket's cluster, a slash, and the UID of its namespace. Either may be empty.
	clusterTag = ownTags + "cluster"
	// tenantTag holds the input's Tenant, for a Bucket of a class.
	tenantTag = ownTags + "tenant"
	// appliedTag holds the record's Applied but for tags, so that it outlasts the Bucket.
	appliedTag = ownTags + "applied"
)

// claimant is the Bucket that a bucket's tags name.
type claimant struct{ uid, name, cluster, namespaceUID, tenant string }

func claimantOf(tags map[string]string) claimant {
	cluster, namespaceUID, _ := strings.Cut(tags[clusterTag], "/")
	return claimant{uid: tags[ownerTag], name: tags[ownerNameTag], cluster: cluster, namespaceUID: namespaceUID, tenant: tags[tenantTag]}
}

// id is empty for a bucket that no Bucket has tagged.
func (c claimant) id() string { return cmp.Or(c.uid, c.name) }

func (b *bucket) isNamesake(c claimant) bool { return c.name != "" && c.name == b.input.Resource }

func (b *bucket) sharesCluster(c claimant) bool {
	return c.cluster != "" && c.cluster == b.input.ClusterName || c.namespaceUID != "" && c.namespaceUID == b.namespaceUID
}

// succeedsTenant tells a Bucket of a class in a namespace that has only the name of the claimant's, and may be another team's.
// In a rebuilt cluster every namespace is new, so there the name has to do.
func (b *bucket) succeedsTenant(c claimant) bool {
	if b.input.Claim == nil || b.input.Adopt || c.tenant == "" || c.tenant == b.input.Tenant {
		return false
	}
	cluster, _, _ := strings.Cut(b.input.Tenant, "/")
	return strings.HasPrefix(c.tenant, cluster)
}

// describe completes "Bucket".
func (b *bucket) describe(c claimant) string {
	switch {
	case c.name == "":
		return "with UID " + c.uid
	case c.cluster != "" && c.cluster != b.input.ClusterName:
		return c.name + " of cluster " + c.cluster
	case b.isNamesake(c):
		return c.name + " of another cluster, or of an earlier namespace,"
	}
	return c.name
}

func (b *bucket) readNamespace(ctx context.Context) error {
	// The Bucket of a class always has a cluster's name.
	if b.cluster == nil || b.input.Resource == "" || b.input.Claim != nil {
		return nil
	}
	namespace, err := kube.Find[metav1.PartialObjectMetadata](ctx, kube.Of(b.cluster, composite.Namespaces, ""), b.cluster.Namespace)
	if namespace != nil {
		b.namespaceUID = string(namespace.UID)
	}
	return kube.Error(err, "reading namespace "+b.cluster.Namespace)
}

// identify finds out whose the bucket is, and tags it if it is this Bucket's.
func (b *bucket) identify(ctx context.Context) error {
	if b.input.Owner == "" {
		return nil
	}
	tags, tagsErr := b.readSettledTags(ctx)
	if err := b.passingTagError(ctx, tagsErr); err != nil {
		return err
	}
	found, record := claimantOf(tags), &b.record
	found.tenant = cmp.Or(found.tenant, record.Tenant)
	if tagsErr == nil && record.Tag != "" && found.id() != record.Tag && found.uid != b.input.Owner {
		b.lose()
		record.Creating = found.id() == ""
		if !record.Creating {
			b.disown()
		}
		// Before the bucket is tagged again, after which no run could tell.
		if err := b.save(ctx); err != nil {
			return err
		}
	}
	ours := found.uid == b.input.Owner || found.id() == "" && b.isNew(ctx)
	if !ours && b.succeedsTenant(found) {
		b.disown()
	}
	b.decide(found, ours)
	if b.marks {
		record.Applied = union(record.Applied, strings.Fields(tags[appliedTag]))
	}
	b.intend()

	if b.marks && tagsErr == nil {
		written, err := b.mark(ctx, tags, ours)
		if err != nil {
			return err
		}
		found = claimantOf(written)
	}
	record.Creating = false
	if record.Manages {
		record.Tenant = b.input.Tenant
		if tagsErr == nil {
			record.Tag = found.id()
		}
	}
	b.creator = b.creatorOf(found, tagsErr)
	return nil
}

// disown forgets all but the keys, so that no setting of another's bucket is taken back.
func (b *bucket) disown() {
	b.record.Manages = false
	b.record.Applied = slices.DeleteFunc(b.record.Applied, func(entry string) bool { return entry != plan.AppliedAccess })
}

// readSettledTags looks twice before it believes that there is no tag. Another Bucket's worker
// may be between creating the bucket and tagging it, and AWS can be slow to show a tag.
func (b *bucket) readSettledTags(ctx context.Context) (map[string]string, error) {
	tags, err := b.readTags(ctx)
	if err != nil || claimantOf(tags).id() != "" || b.created || b.input.Occasion != plan.FirstRun && b.record.Tag == "" {
		return tags, err
	}
	if err := retry.Pause(ctx, 2*firstPause); err != nil {
		return nil, err
	}
	return b.readTags(ctx)
}

// passingTagError returns nil for a server or credentials that do without tags. The bucket is usable all the same.
func (b *bucket) passingTagError(ctx context.Context, err error) error {
	err = s3.Error(err, "using the bucket's tags (s3:GetBucketTagging, s3:PutBucketTagging)")
	switch {
	case err == nil, passing(err), ctx.Err() != nil:
		return err
	case s3.Code(err) == minio.NoSuchBucket && b.created:
		return fmt.Errorf("%w: %w", err, errTryAgain)
	}
	b.log.Warn("no tag can show whose the bucket is", "error", err)
	return nil
}

// isNew tells whether an untagged bucket counts as created by this Bucket. One that an earlier run
// was about to create does so only while it is empty, since someone else may have been first.
func (b *bucket) isNew(ctx context.Context) bool {
	if b.created || !b.record.Creating {
		return b.created
	}
	if filled, err := b.lists(ctx, false); filled || err != nil {
		return false
	}
	versions, err := b.lists(ctx, true)
	return !versions && (err == nil || lacksFeature(err))
}

// decide says whether this Bucket may change the bucket without spec.adopt, and whether it keeps the tags.
func (b *bucket) decide(found claimant, ours bool) {
	namesake := b.isNamesake(found)
	successor := namesake && b.sharesCluster(found) && !b.succeedsTenant(found)
	carriesOn := b.record.Manages && (found.uid == "" || namesake)
	// A cluster that has a name keeps its tags from all others.
	vacant := found.id() == "" || namesake && found.cluster == ""
	b.marks = ours || successor || vacant && (carriesOn || b.input.Adopt)
	b.record.Manages = b.marks || carriesOn
	b.record.Guest = namesake && found.cluster != "" && !b.marks
	if successor && found.namespaceUID != b.namespaceUID {
		b.record.EarlierNamespace = found.namespaceUID
	}
}

func (b *bucket) creatorOf(found claimant, tagsErr error) *plan.Creator {
	switch {
	case lacksFeature(tagsErr):
		return &plan.Creator{Origin: v1alpha1.BucketWithoutTags}
	case found.uid == b.input.Owner:
		return &plan.Creator{}
	case found.id() == "", b.record.Manages:
		return &plan.Creator{Origin: v1alpha1.BucketOfUnknownOrigin}
	case found.uid == "":
		return &plan.Creator{Origin: v1alpha1.BucketOfUnknownOrigin, Owner: b.describe(found)}
	}
	return &plan.Creator{Origin: v1alpha1.BucketOfAnother, Owner: b.describe(found)}
}

// mark brings davit's tags up to date, and returns the tags that the bucket then has.
func (b *bucket) mark(ctx context.Context, have map[string]string, asCreator bool) (map[string]string, error) {
	want := maps.Clone(have)
	if asCreator {
		want[ownerTag] = b.input.Owner
	}
	if b.input.Tenant != "" {
		want[tenantTag] = b.input.Tenant
	}
	if b.input.Resource != "" {
		want[ownerNameTag], want[clusterTag] = b.input.Resource, b.input.ClusterName+"/"+b.namespaceUID
		setApplied(want, slices.DeleteFunc(slices.Clone(b.record.Applied), func(entry string) bool { return strings.HasPrefix(entry, plan.AppliedTag) }))
	}
	if fit(want); maps.Equal(have, want) {
		return have, nil
	}
	if err := b.writeTags(ctx, want); err != nil {
		return have, b.passingTagError(ctx, err)
	}
	return want, nil
}

// markAgain follows a change of the record.
func (b *bucket) markAgain(ctx context.Context) error {
	tags, err := b.readTags(ctx)
	if err != nil {
		return b.passingTagError(ctx, err)
	}
	_, err = b.mark(ctx, tags, false)
	return err
}

// unmarkKeys follows the revocation of all keys. Otherwise the next Bucket would need the right to look for them.
func (b *bucket) unmarkKeys(ctx context.Context) error {
	tags, err := b.readTags(ctx)
	found, applied := claimantOf(tags), strings.Fields(tags[appliedTag])
	if !b.record.Manages || !b.isNamesake(found) || !b.sharesCluster(found) || !slices.Contains(applied, plan.AppliedAccess) {
		return err
	}
	setApplied(tags, slices.DeleteFunc(applied, func(entry string) bool { return entry == plan.AppliedAccess }))
	return b.writeTags(ctx, tags)
}

func setApplied(tags map[string]string, applied []string) {
	if tags[appliedTag] = strings.Join(applied, " "); len(applied) == 0 {
		delete(tags, appliedTag)
	}
}

// mayChange refuses a change to a bucket that is not this Bucket's. A worker that runs for no Bucket may change any.
func (b *bucket) mayChange(field string) error {
	switch {
	case b.input.Owner == "" || b.record.Manages || b.input.Adopt:
		return nil
	case b.creator != nil && b.creator.Owner != "":
		return task.Conflict.Errorf("spec.%s is not applied, since Bucket %s has the bucket", field, b.creator.Owner)
	}
	return task.Conflict.Errorf("spec.%s is not applied, since no tag shows that this Bucket created the bucket", field)
}
