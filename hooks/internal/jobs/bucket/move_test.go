package bucket

import (
	"encoding/json"
	"encoding/xml"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func TestAMoveLeavesNoKeysBehind(t *testing.T) {
	first, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	earlier, secret := os.Getenv(plan.EndpointVariable), c.Object("team/secrets/writer")
	second := addIAM(startFake(t))
	later := os.Getenv(plan.EndpointVariable)

	require.ErrorContains(t, c.run(), "Secret writer has keys of "+earlier)
	c.input.KeysInDoubt = true
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
	c.Remove("argocd/configmaps/report")
	requireFailure(t, plan.KeysOutOfReach, c.run())
	c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.Equal(t, secret, c.Object("team/secrets/writer"))
	assert.Empty(t, second.users)

	t.Setenv(plan.EndpointVariable, earlier)
	require.NoError(t, c.run())
	assert.Empty(t, first.keys())
	t.Setenv(plan.EndpointVariable, later)
	c.input.Cluster.Access, c.input.Cluster.Removed = []plan.Application{writer()}, nil
	require.NoError(t, c.run())
	assert.Len(t, second.keys(), 1)

	t.Log("a move from a server that is gone")
	third := addIAM(startFake(t))
	requireFailure(t, plan.KeysOutOfReach, c.run())
	c.Remove("team/secrets/writer")
	require.NoError(t, c.run())
	assert.Len(t, third.keys(), 1)
}

// takeOver puts an empty server behind the fake's address. It returns what puts the first one back.
func takeOver(f *fake, iam *fakeIAM) func() {
	users, settings := iam.users, f.settings
	f.exists, f.settings, f.writes, iam.users = false, map[string]string{}, nil, map[string]*fakeUser{}
	return func() { f.exists, f.settings, iam.users = true, settings, users }
}

func TestAnotherServerBehindTheAddressLeavesNoKeysBehind(t *testing.T) {
	for name, fill := range map[string]func(*fake){
		"an empty one":               func(*fake) {},
		"with a copy of the objects": func(f *fake) { f.exists, f.objects = true, []string{"copied"} },
		"with another's bucket":      func(f *fake) { f.exists, f.settings["tagging"] = true, tagged("another-uid") },
	} {
		t.Run(name, func(t *testing.T) {
			f := startFake(t)
			iam, c := addIAM(f), startTeam(t, writer())
			require.NoError(t, c.run())
			putBack := takeOver(f, iam)
			fill(f)

			requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
			requireFailure(t, plan.KeysOutOfReach, c.run())
			c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
			requireFailure(t, plan.KeysOutOfReach, c.run())
			requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
			assert.Empty(t, f.writes)
			assert.Empty(t, iam.users)
			assert.Equal(t, "key1", c.accessKey("writer"))

			putBack()
			require.NoError(t, c.run())
			assert.Empty(t, iam.keys())
			assert.Nil(t, c.report().LastLoss)
		})
	}
}

func TestAWipedServerIsRepairedOnceTheSecretsAreDeleted(t *testing.T) {
	f := startFake(t)
	iam, c := addIAM(f), startTeam(t, writer())
	require.NoError(t, c.run())
	takeOver(f, iam)
	requireFailure(t, plan.KeysOutOfReach, c.run())
	c.Remove("team/secrets/writer")
	require.NoError(t, c.run())
	assert.NotNil(t, c.report().LastLoss)
	assert.Equal(t, []string{c.accessKey("writer")}, iam.keys())
	require.NoError(t, c.revokeAll())
}

func TestRestoredSecretsNeedTheirServer(t *testing.T) {
	f := startFake(t)
	iam, c := addIAM(f), startTeam(t, writer())
	require.NoError(t, c.run())
	takeOver(f, iam)
	c.Remove("argocd/configmaps/report")
	requireFailure(t, plan.KeysOutOfReach, c.run())
}

func TestAStaleKeyDoesNotVouchForTheServer(t *testing.T) {
	f := startFake(t)
	iam, c := addIAM(f), startTeam(t, writer())
	require.NoError(t, c.run())
	stale := map[string]*fakeUser{}
	for name, user := range iam.users {
		stale[name] = new(*user)
	}
	c.Remove("team/secrets/writer")
	require.NoError(t, c.run())
	takeOver(f, iam)
	iam.users = stale
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
}

func TestAServerThatAcceptsAnyKeyIsNotTheSame(t *testing.T) {
	f := startFake(t)
	iam, c := addIAM(f), startTeam(t, writer())
	require.NoError(t, c.run())
	takeOver(f, iam)
	f.quirk = func(_ string, w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/" && xml.NewEncoder(w).Encode(struct {
			XMLName xml.Name `xml:"ListAllMyBucketsResult"`
		}{}) == nil
	}
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.Empty(t, f.writes)
}

func TestCredentialsThatEndWithTheirKeysAreNamed(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	clear(iam.users)
	t.Setenv(plan.AccessKeyVariable, "deleted")
	requireFailure(t, task.InvalidCredentials, c.run())
}

func TestKeysOnTheBucketOfAnotherCanBeRevokedByHand(t *testing.T) {
	f := startFake(t)
	f.exists, f.settings["tagging"] = true, tagged("another-uid")
	iam, c := addIAM(f), startTeam(t, writer())
	c.input.Adopt = true
	require.NoError(t, c.run())
	clear(iam.users)
	require.NoError(t, c.run())
	assert.Equal(t, []string{"key2"}, iam.keys())
	require.NoError(t, c.revokeAll())
	require.NoError(t, c.revokeAll(), "a run that was killed at its end is repeated")
}

func TestListedKeysAreRevokedThoughTheBucketCannotBeAsked(t *testing.T) {
	f := startFake(t)
	iam, c := addIAM(f), startTeam(t, writer())
	require.NoError(t, c.run())
	f.refuse = refusing(http.StatusBadRequest, "AuthorizationHeaderMalformed", "*")
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
}

func TestAKeyShowsThatTheServerIsTheSame(t *testing.T) {
	f := startFake(t)
	iam, c := addIAM(f), startTeam(t, writer(), reader())
	require.NoError(t, c.run())
	f.exists, f.settings = false, map[string]string{}
	maps.DeleteFunc(iam.users, func(_ string, user *fakeUser) bool { return user.key == c.accessKey("writer") })
	require.NoError(t, c.run())
	assert.NotNil(t, c.report().LastLoss)
	assert.Len(t, iam.keys(), 2)

	f.exists = false
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
}

// hideUsers leaves the keys working, as they are for the credentials of another account. It returns the users.
func hideUsers(iam *fakeIAM) map[string]*fakeUser {
	users := iam.users
	for _, user := range users {
		iam.users = map[string]*fakeUser{"of-another-account": user}
	}
	return users
}

func TestCredentialsOfAnotherAccountLeaveNoKeysBehind(t *testing.T) {
	for name, identity := range map[string]bool{"an edited Secret": false, "a workload identity with another role": true} {
		t.Run(name, func(t *testing.T) {
			iam, c := addIAM(startFake(t)), startTeam(t, writer())
			lender := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.NoError(t, json.NewEncoder(w).Encode(map[string]string{"AccessKeyId": r.Header.Get("Authorization"), "SecretAccessKey": "secret"}))
			}))
			defer lender.Close()
			t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "")
			t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", lender.URL)
			c.input.WorkloadIdentity = identity
			variable := plan.AccessKeyVariable
			if identity {
				variable = "AWS_CONTAINER_AUTHORIZATION_TOKEN"
			}
			t.Setenv(variable, "access")
			require.NoError(t, c.run())

			users := hideUsers(iam)
			t.Setenv(variable, "access-of-another-account")
			requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
			c.input.Cluster.Access = []plan.Application{reader(), writer()}
			requireFailure(t, plan.KeysOutOfReach, c.run())
			assert.Empty(t, c.Object("team/secrets/reader"), "all keys stay in one account")
			requireFailure(t, plan.KeysOutOfReach, c.revokeAll())

			c.Remove("team/secrets/writer")
			requireFailure(t, plan.KeysOutOfReach, c.run())

			t.Log("new credentials of the first account")
			iam.users = users
			t.Setenv(variable, "access-rotated")
			require.NoError(t, c.revokeAll())
			assert.Empty(t, iam.keys())
			t.Setenv(variable, "access-rotated-again")
			require.NoError(t, c.revokeAll(), "a run that was killed at its end is repeated")
		})
	}
}

func TestABucketWithoutItsRecordKeepsAllKeysInOneAccount(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	c.Remove("argocd/configmaps/report")
	hideUsers(iam)
	c.input.Cluster.Access = []plan.Application{reader(), writer()}
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.Empty(t, c.Object("team/secrets/reader"))
}

func TestACopyInAnotherClusterLetsGoOfTheOriginalsKeys(t *testing.T) {
	iam, production := addIAM(startFake(t)), startCluster(t, "prod", "1")
	require.NoError(t, production.run())
	staging := startCluster(t, "staging", "2")
	staging.input.Adopt = true
	staging.Put(production.Object("argocd/configmaps/report"))
	staging.Put(production.Object("team/secrets/writer"))
	requireFailure(t, plan.KeysOutOfReach, staging.run())

	staging.Remove("team/secrets/writer")
	require.NoError(t, staging.run())
	require.NoError(t, staging.revokeAll())
	assert.Equal(t, []string{"key1"}, iam.keys())
}

func TestTheRecordSaysWhenItKnowsAllKeys(t *testing.T) {
	addIAM(startFake(t))
	c := startTeam(t, writer())
	require.NoError(t, c.run())
	c.Remove("argocd/configmaps/report")
	c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
	require.NoError(t, c.run())
	assert.Equal(t, owner, c.report().Record.KeysOf, "this run has revoked the last one")

	c.Remove("argocd/configmaps/report")
	require.NoError(t, c.run())
	assert.Empty(t, c.report().Record.KeysOf, "an empty list shows nothing")
}

func TestAnotherAddressOfTheServerKeepsTheKeys(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	report := c.Object("argocd/configmaps/report")
	c.Put(strings.Replace(report, `\"manages\":true`, `\"manages\":true,\"earlierKeys\":true`, 1))
	address := strings.Replace(os.Getenv(plan.EndpointVariable), "127.0.0.1", "localhost", 1)
	t.Setenv(plan.EndpointVariable, address)
	require.NoError(t, c.run())
	assert.Equal(t, []string{"key1"}, iam.keys())
	assert.Equal(t, address, string(c.secret("writer").Data["AWS_ENDPOINT_URL"]))
	assert.True(t, c.report().Record.EarlierKeys, "the record comes along")
}

func TestARemovedEntryKeepsKeysThatCannotBeRevoked(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
	iam.refuse = map[string]string{"DeleteAccessKey": "AccessDenied"}
	requireFailure(t, task.AccessDenied, c.run())
	assert.NotEmpty(t, c.Object("team/secrets/writer"))

	hideUsers(iam)
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.NotEmpty(t, c.Object("team/secrets/writer"))

	clear(iam.users)
	require.NoError(t, c.run())
	assert.Empty(t, c.Object("team/secrets/writer"))
}
