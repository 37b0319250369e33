package bucket

import (
	"maps"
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

func TestAnEditedSecretOfCredentialsLeavesNoKeysBehind(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	users := maps.Clone(iam.users)
	for _, user := range users {
		iam.users = map[string]*fakeUser{"of-another-account": user}
	}
	t.Setenv(plan.AccessKeyVariable, "access-of-another-account")
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())
	c.input.Cluster.Access = []plan.Application{reader(), writer()}
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.Empty(t, c.Object("team/secrets/reader"), "all keys stay in one account")
	requireFailure(t, plan.KeysOutOfReach, c.revokeAll())

	t.Log("new credentials of the first account")
	iam.users = users
	t.Setenv(plan.AccessKeyVariable, "access-rotated")
	require.NoError(t, c.run())
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
	require.NoError(t, c.revokeAll(), "a run that was killed at its end is repeated")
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

	for _, user := range iam.users {
		iam.users = map[string]*fakeUser{"of-another-account": user}
	}
	requireFailure(t, plan.KeysOutOfReach, c.run())
	assert.NotEmpty(t, c.Object("team/secrets/writer"))

	clear(iam.users)
	require.NoError(t, c.run())
	assert.Empty(t, c.Object("team/secrets/writer"))
}
