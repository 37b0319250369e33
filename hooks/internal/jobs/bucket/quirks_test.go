package bucket

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// Each fake here answers as the documentation or the source of a server says that it does.

// ensureOnAWS treats the fake as AWS, which the worker otherwise knows by its host name.
func ensureOnAWS(t *testing.T, input plan.Input) error {
	t.Helper()
	b, err := open(asJob(input), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	b.onAWS = true
	return b.ensure(t.Context())
}

func TestAWSShowsNewTagsLate(t *testing.T) {
	f := startFake(t)
	f.refuse = refusing(http.StatusNotFound, "NoSuchTagSet", "GET tagging")
	runAs(t, "team-a/uploads", plan.FirstRun)
	require.NoError(t, ensureOnAWS(t, plan.Input{Owner: owner, Settings: v1alpha1.BucketSettings{Tags: map[string]v1alpha1.BucketTagValue{"cost": "42"}}}))
	for _, value := range []string{owner, "team-a/uploads", "42"} {
		assert.Contains(t, f.settings["tagging"], "<Value>"+value+"</Value>")
	}
}

func TestAWSTellsTheRegionWithoutGetBucketLocation(t *testing.T) {
	f := startFake(t)
	f.exists = true
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "GET location")
	f.quirk = func(request string, w http.ResponseWriter, r *http.Request) bool {
		if request == "GET location" || strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			return false
		}
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		w.WriteHeader(http.StatusMovedPermanently)
		return true
	}
	require.NoError(t, ensure(t, plan.Input{Settings: public}))
	assert.Equal(t, []string{"PUT policy"}, f.writes)
	requireFailure(t, task.WrongRegion, ensure(t, plan.Input{Region: "us-west-2"}))
}

func TestAWSIsNotAskedToCreateWhatExistsInUSEast1(t *testing.T) {
	f := startFake(t)
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "GET location", "HEAD bucket", "GET bucket")
	f.quirk = func(request string, w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Server", "AmazonS3")
		if strings.HasSuffix(request, " bucket") {
			w.Header().Set("X-Amz-Bucket-Region", "us-east-1")
		}
		return false
	}
	err := ensure(t, plan.Input{})
	requireFailure(t, task.AccessDenied, err)
	require.ErrorContains(t, err, "s3:ListBucket")
	assert.Empty(t, f.writes)
}

func TestAWSEncryptsEveryBucket(t *testing.T) {
	f := startFake(t)
	f.exists = true
	f.settings["encryption"] = `<ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>
		<SSEAlgorithm>AES256</SSEAlgorithm></ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>`
	require.NoError(t, ensureOnAWS(t, plan.Input{Settings: v1alpha1.BucketSettings{Encryption: &v1alpha1.BucketEncryption{}}}))
	assert.Empty(t, f.writes)
}

func TestGarageHasAnEmpty404ForNoLifecycle(t *testing.T) {
	f := startFake(t)
	f.quirk = func(request string, w http.ResponseWriter, _ *http.Request) bool {
		none := request == "GET lifecycle" && f.settings["lifecycle"] == ""
		if none {
			w.WriteHeader(http.StatusNotFound)
		}
		return none
	}
	require.NoError(t, ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Lifecycle: []v1alpha1.BucketLifecycleRule{{ExpireDays: 3}}}}))
	assert.Contains(t, f.settings["lifecycle"], "<Days>3</Days>")
}

func TestOlderCephHasItsOwnCodeForNoTags(t *testing.T) {
	f := startFake(t)
	f.refuse = func(request string) (int, string) {
		if request == "GET tagging" && f.settings["tagging"] == "" {
			return http.StatusNotFound, "NoSuchTagSetError"
		}
		return 0, ""
	}
	require.NoError(t, ensure(t, plan.Input{Owner: owner}))
	assert.Equal(t, tagged(owner), f.settings["tagging"])
	delete(f.settings, "tagging")
	requireFailure(t, plan.Untagged, remove(t, plan.Input{Owner: owner}))
}

func TestR2AndGarageHaveNoTags(t *testing.T) {
	f := startFake(t)
	f.refuse = refusing(http.StatusNotImplemented, "NotImplemented", "GET tagging", "PUT tagging")
	runAs(t, "team-a/uploads", plan.FirstRun)
	report, err := ensureInJob(t, plan.Input{Owner: owner})
	require.NoError(t, err)
	assert.Equal(t, v1alpha1.BucketWithoutTags, report.Creator.Origin)
}

func TestB2ShowsOneRuleAsSeveral(t *testing.T) {
	rule := func(prefix, action string) string {
		return fmt.Sprintf("<Rule><ID>any</ID><Filter><Prefix>%s</Prefix></Filter><Status>Enabled</Status>%s</Rule>", prefix, action)
	}
	const markers = "<Expiration><ExpiredObjectDeleteMarker>true</ExpiredObjectDeleteMarker></Expiration>"
	shown := rule("tmp/", "<Expiration><Days>7</Days></Expiration>") + rule("tmp/", markers) +
		rule("tmp/", "<NoncurrentVersionExpiration><NoncurrentDays>2</NoncurrentDays></NoncurrentVersionExpiration>")
	for more, writes := range map[string][]string{
		"":                     nil,
		rule("logs/", markers): {"PUT lifecycle"},
		rule("tmp/", "<Transition><Days>1</Days><StorageClass>GLACIER</StorageClass></Transition>"): {"PUT lifecycle"},
	} {
		f := startFake(t)
		f.exists, f.settings["lifecycle"] = true, "<LifecycleConfiguration>"+shown+more+"</LifecycleConfiguration>"
		rules := []v1alpha1.BucketLifecycleRule{{Prefix: "tmp/", ExpireDays: 7, ExpireOldVersionsDays: 2}}
		require.NoError(t, ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Lifecycle: rules}}))
		assert.Equal(t, writes, f.writes, more)
	}
}
