package bucket

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// startCluster has the Bucket team/app with keys, under new UIDs.
func startCluster(t *testing.T, name, uid string) *team {
	t.Helper()
	c := startTeam(t, writer())
	c.UID, c.input.Owner, c.input.ClusterName = "namespace-"+uid, "bucket-"+uid, name
	return c
}

func TestABucketOfTheSameNameInAnotherCluster(t *testing.T) {
	for name, c := range map[string]struct {
		first, second string
		adopt         bool
		// keys are those that exist afterwards.
		keys []string
	}{
		"no names":                   {"", "", false, nil},
		"two names":                  {"prod", "staging", false, nil},
		"only the first has a name":  {"prod", "", false, nil},
		"only the second has a name": {"", "staging", false, nil},
		"rebuilt under its name":     {"prod", "prod", false, []string{"key2"}},
		"rebuilt and adopted":        {"", "", true, []string{"key2"}},
		"adopted from a named one":   {"prod", "staging", true, []string{"key1", "key2"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFake(t)
			iam, first := addIAM(f), startCluster(t, c.first, "1")
			require.NoError(t, first.run())
			f.writes = nil

			second := startCluster(t, c.second, "2")
			second.input.Settings, second.input.Adopt = public, c.adopt
			if c.keys != nil {
				require.NoError(t, second.run())
				assert.Equal(t, c.keys, iam.keys())
				assert.NotEmpty(t, f.settings["policy"])
				return
			}
			requireFailure(t, task.Conflict, second.run())
			assert.Contains(t, second.report().Creator.Owner, "team/app of ")
			require.NoError(t, second.revokeAll())
			assert.Empty(t, f.writes)
			assert.Equal(t, []string{"key1"}, iam.keys())
		})
	}
}

func TestAClusterThatGetsItsNameLater(t *testing.T) {
	iam, first := addIAM(startFake(t)), startCluster(t, "", "1")
	require.NoError(t, first.run())
	first.input.ClusterName = "prod"
	require.NoError(t, first.run())
	assert.Equal(t, []string{"key1"}, iam.keys())

	require.NoError(t, startCluster(t, "prod", "2").run())
	assert.Equal(t, []string{"key2"}, iam.keys())
}

func TestABucketThatIsCreatedAgainInItsNamespaceCarriesOn(t *testing.T) {
	f := startFake(t)
	iam, first := addIAM(f), startCluster(t, "", "1")
	first.input.Settings = public
	require.NoError(t, first.run())

	again := startCluster(t, "", "1")
	again.input.Owner = "another-uid"
	require.NoError(t, again.run())
	assert.Equal(t, []string{"key2"}, iam.keys())
	assert.Empty(t, f.settings["policy"], "it takes back what the earlier one had set")
}

func TestKeysOfTheLastRelease(t *testing.T) {
	f := startOwned(t, 0)
	iam, c := addIAM(f), startTeam(t, writer())
	sum := sha256.Sum256([]byte("team/app/harbor"))
	user := fmt.Sprintf("davit-%x-abcdefghij", sum[:10])
	iam.users[user] = &fakeUser{key: "old", known: true}
	c.Put(`{apiVersion: v1, kind: Secret, data: {AWS_ACCESS_KEY_ID: b2xk, AWS_SECRET_ACCESS_KEY: b2xk}, metadata: {name: writer, namespace: team,
		annotations: {davit.dev/bucket: app, davit.dev/keys: '{"id":"` + user + `","terms":{"role":"ReadWrite"}}'}}}`)
	f.settings["tagging"] = strings.Replace(tagged(owner), "<Tag>", "<Tag><Key>davit.dev/owner-name</Key><Value>team/app</Value></Tag><Tag>", 1)

	staging := startCluster(t, "", "2")
	requireFailure(t, task.Conflict, staging.run())
	require.NoError(t, staging.revokeAll())
	require.NoError(t, c.run())
	assert.Equal(t, []string{"old"}, iam.keys())
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
}

func TestABucketThatWasMadeByHand(t *testing.T) {
	f := startFake(t)
	f.exists = true
	iam, c := addIAM(f), startTeam(t)
	require.NoError(t, c.run(), "using it is fine")
	c.input.Settings = public
	requireFailure(t, task.Conflict, c.run())
	c.input.Settings, c.input.Cluster.Access = v1alpha1.BucketSettings{}, []plan.Application{writer()}
	requireFailure(t, task.Conflict, c.run())
	assert.Empty(t, f.writes)
	assert.Empty(t, iam.users)

	for _, c.input.Adopt = range []bool{true, false} {
		require.NoError(t, c.run(), "once adopted, it stays so")
	}
	assert.Equal(t, []string{"key1"}, iam.keys())
	requireFailure(t, plan.Untagged, remove(t, plan.Input{Owner: owner}))
	requireFailure(t, task.Conflict, startCluster(t, "", "2").run())

	earlier := startCluster(t, "", "3")
	earlier.input.Record = v1alpha1.BucketRecord{Endpoint: os.Getenv(plan.EndpointVariable), Manages: true}
	require.NoError(t, earlier.run(), "a Bucket that managed it under an earlier release carries on")
	assert.Equal(t, []string{"key1", "key2"}, iam.keys())
}

func TestAGuestLeavesTheKeysFromBeforeTheOwnerHadAName(t *testing.T) {
	iam, production := addIAM(startFake(t)), startCluster(t, "", "1")
	require.NoError(t, production.run())
	production.input.ClusterName = "prod"
	require.NoError(t, production.run())

	staging := startCluster(t, "staging", "2")
	staging.input.Adopt = true
	require.NoError(t, staging.run())
	assert.Equal(t, []string{"key1", "key2"}, iam.keys())
	require.NoError(t, staging.revokeAll())
	assert.Equal(t, []string{"key1"}, iam.keys())
}

func TestKeysOfTheLastReleaseAreRevokedWhoeverHasTheBucket(t *testing.T) {
	iam, c := addIAM(startTeamA(t)), startTeam(t)
	sum := sha256.Sum256([]byte("team/app/harbor"))
	iam.users[fmt.Sprintf("davit-%x-abcdefghij", sum[:10])] = &fakeUser{key: "old", known: true}
	c.input.Owner, c.input.Record = "another-uid", v1alpha1.BucketRecord{Endpoint: os.Getenv(plan.EndpointVariable), EarlierKeys: true}
	require.NoError(t, c.run())
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
}

func TestKeysThatADeletionRevokedAskNothingOfTheNextBucket(t *testing.T) {
	f := startFake(t)
	iam, first := addIAM(f), startCluster(t, "prod", "1")
	first.input.Settings = public
	require.NoError(t, first.run())

	guest := startCluster(t, "test", "2")
	guest.input.Adopt = true
	require.NoError(t, guest.run())
	require.NoError(t, guest.revokeAll())
	assert.Contains(t, f.settings["tagging"], "<Value>access policy</Value>", "the first Bucket still has keys")

	require.NoError(t, first.revokeAll())
	assert.Contains(t, f.settings["tagging"], "<Value>policy</Value>")
	iam.refuse = map[string]string{"ListUsers": "AccessDenied"}
	next := startCluster(t, "prod", "3")
	next.input.Cluster.Access = nil
	require.NoError(t, next.run())
}
