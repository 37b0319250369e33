package bucket

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

func TestWhatLeavesTheSpecIsTakenBack(t *testing.T) {
	f, c := startFake(t), startTeam(t)
	c.input.Settings = everySetting()
	c.input.Settings.Encryption = &v1alpha1.BucketEncryption{Algorithm: "AES256"}
	c.input.Settings.CORS = []v1alpha1.BucketCORSRule{{AllowedOrigins: []string{"*"}, AllowedMethods: []string{"GET"}}}
	require.NoError(t, c.run())
	f.settings["tagging"] = strings.Replace(f.settings["tagging"], "<Tag>", "<Tag><Key>theirs</Key><Value>a</Value></Tag><Tag>", 1)
	f.settings["lifecycle"] = strings.Replace(f.settings["lifecycle"], "<Rule>",
		"<Rule><ID>theirs</ID><Status>Enabled</Status><Expiration><Days>99</Days></Expiration></Rule><Rule>", 1)

	c.input.Settings, f.writes = v1alpha1.BucketSettings{}, nil
	require.NoError(t, c.run())
	assert.Equal(t, []string{"PUT lifecycle", "DELETE policy", "PUT tagging", "DELETE cors", "PUT tagging"}, f.writes)
	assert.Equal(t, 1, strings.Count(f.settings["lifecycle"], "<Rule>"))
	assert.Contains(t, f.settings["lifecycle"], "<Days>99</Days>")
	assert.Contains(t, f.settings["tagging"], "theirs")
	assert.NotContains(t, f.settings["tagging"], "a b")

	f.settings["policy"], f.writes = "{}", nil
	require.NoError(t, c.run())
	assert.Empty(t, f.writes, "what someone sets afterwards is theirs")
}

func TestWhatDavitNeverSetIsLeftAlone(t *testing.T) {
	const theirs = `{"Statement":[]}`
	t.Run("after a refusal", func(t *testing.T) {
		f, c := startFake(t), startTeam(t)
		f.settings["policy"], c.input.Settings = theirs, public
		f.refuse = refusing(http.StatusForbidden, "AccessDenied", "PUT policy")
		requireFailure(t, task.AccessDenied, c.run())
		c.input.Settings = v1alpha1.BucketSettings{}
		require.NoError(t, c.run())
		assert.JSONEq(t, theirs, f.settings["policy"])
	})
	t.Run("that an adopter only agreed with", func(t *testing.T) {
		f, first := startFake(t), startCluster(t, "prod", "1")
		first.input.Settings, first.input.Cluster.Access = public, nil
		require.NoError(t, first.run())
		second := startCluster(t, "staging", "2")
		second.input.Cluster.Access, second.input.Adopt = nil, true
		for _, second.input.Settings = range []v1alpha1.BucketSettings{public, {}} {
			require.NoError(t, second.run())
		}
		assert.NotEmpty(t, f.settings["policy"])
	})
	t.Run("after a conflict", func(t *testing.T) {
		f, c := startFake(t), startTeam(t)
		f.exists, f.settings["policy"], c.input.Settings = true, theirs, public
		requireFailure(t, task.Conflict, c.run())
		c.input.Settings, c.input.Adopt = v1alpha1.BucketSettings{}, true
		require.NoError(t, c.run())
		assert.JSONEq(t, theirs, f.settings["policy"])
	})
}

func TestARevertNeedsNoAdoptAndIsTriedUntilItWorks(t *testing.T) {
	f, c := startTeamA(t), startTeam(t)
	c.input.Owner, c.input.Settings, c.input.Adopt = "another-uid", public, true
	require.NoError(t, c.run())

	c.input.Settings, c.input.Adopt = v1alpha1.BucketSettings{}, false
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "DELETE policy")
	requireFailure(t, task.AccessDenied, c.run())
	f.refuse = nil
	require.NoError(t, c.run())
	assert.Empty(t, f.settings["policy"])
}
