package bucket

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// loseAnswer creates the bucket, and answers that and the next requests as a proxy would that has lost its server.
func loseAnswer(f *fake, requests int) {
	var begun bool
	f.refuse = func(request string) (int, string) {
		if begun = begun || request == "PUT bucket"; !begun || requests == 0 {
			return 0, ""
		}
		f.exists = true
		requests--
		return http.StatusBadGateway, "BadGateway"
	}
}

func TestAMissingTagIsALoss(t *testing.T) {
	for name, c := range map[string]struct {
		lose    func(*testing.T, *fake, *team)
		deletes bool
	}{
		"the answer to creating it is lost": {func(_ *testing.T, f *fake, _ *team) { f.exists = false; loseAnswer(f, 1) }, true},
		"the run ends after creating it": {func(t *testing.T, f *fake, c *team) {
			f.exists = false
			loseAnswer(f, -1)
			requireFailure(t, task.Unreachable, c.run())
			f.refuse = nil
		}, true},
		"an application creates it first":             {func(*testing.T, *fake, *team) {}, true},
		"an application creates it first, and writes": {func(_ *testing.T, f *fake, _ *team) { f.objects = []string{"theirs"} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f, team := startFake(t), startTeam(t)
			team.input.Settings = public
			require.NoError(t, team.run())
			require.Nil(t, team.report().LastLoss)

			runAs(t, "team/app", plan.Verification)
			clear(f.settings)
			c.lose(t, f, team)
			require.NoError(t, team.run())
			assert.NotNil(t, team.report().LastLoss)
			assert.NotEmpty(t, f.settings["policy"])
			assert.Equal(t, c.deletes, team.report().Creator.Origin == "")

			team.input.Record = *team.report().Record
			team.Remove("argocd/configmaps/report")
			require.NoError(t, team.run())
			assert.Nil(t, team.report().LastLoss, "one loss is reported once")
			clear(f.settings)
			require.NoError(t, team.run())
			assert.NotNil(t, team.report().LastLoss, "and so is the next")
		})
	}
}

func TestAnotherBucketCreatesALostBucketFirst(t *testing.T) {
	f, c := startFake(t), startTeam(t)
	c.input.Settings = public
	require.NoError(t, c.run())
	f.settings, f.writes = map[string]string{"tagging": tagged("another-uid")}, nil
	requireFailure(t, task.Conflict, c.run())
	assert.NotNil(t, c.report().LastLoss)
	assert.Empty(t, f.writes)
}

func TestAFirstRunThatEndsAfterCreatingTheBucket(t *testing.T) {
	f, c := startFake(t), startTeam(t)
	c.input.Settings = public
	loseAnswer(f, -1)
	requireFailure(t, task.Unreachable, c.run())
	f.refuse = nil
	require.NoError(t, c.run())
	assert.Contains(t, f.settings["tagging"], owner)
	assert.Nil(t, c.report().LastLoss)
}

func TestABucketThatIsMadeByHandAfterARefusalIsNotClaimed(t *testing.T) {
	f, c := startFake(t), startTeam(t)
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "PUT bucket")
	requireFailure(t, task.AccessDenied, c.run())
	f.exists = true
	require.NoError(t, c.run())
	assert.Empty(t, f.writes)
}
