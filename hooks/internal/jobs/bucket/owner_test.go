package bucket

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// fromJob is the part of the input that only a Job has.
var fromJob plan.Input

func asJob(input plan.Input) plan.Input {
	input.Resource, input.Occasion = fromJob.Resource, fromJob.Occasion
	return input
}

// runAs makes the later runs of a test those of a Bucket's Job.
func runAs(t *testing.T, resource string, occasion plan.Occasion) {
	t.Helper()
	fromJob = plan.Input{Resource: resource, Occasion: occasion}
	t.Cleanup(func() { fromJob = plan.Input{} })
}

var public = v1alpha1.BucketSettings{AnonymousAccess: v1alpha1.AnonymousDownload}

// startTeamA has a private bucket that Bucket team-a/uploads created.
func startTeamA(t *testing.T) *fake {
	t.Helper()
	f := startFake(t)
	runAs(t, "team-a/uploads", plan.FirstRun)
	require.NoError(t, ensure(t, plan.Input{Owner: owner}))
	f.writes = nil
	return f
}

func TestBucketOfAnother(t *testing.T) {
	for name, c := range map[string]struct {
		resource string
		input    plan.Input
		want     task.Failure
		writes   []string
	}{
		"would change it":     {"team-b/uploads", plan.Input{Settings: everySetting()}, plan.OwnedByAnother, nil},
		"sets nothing":        {"team-b/uploads", plan.Input{}, plan.Shared, nil},
		"sets what it has":    {"team-b/uploads", plan.Input{Settings: clearedSettings()}, plan.Shared, nil},
		"adopts it":           {"team-b/uploads", plan.Input{Settings: public, Adopt: true}, plan.Shared, []string{"PUT policy"}},
		"same name, rebuilt":  {"team-a/uploads", plan.Input{Settings: public}, plan.UnknownOrigin, []string{"PUT policy"}},
		"same name elsewhere": {"team-a/other", plan.Input{Settings: public}, plan.OwnedByAnother, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := startTeamA(t)
			runAs(t, c.resource, plan.FirstRun)
			c.input.Owner = "another-uid"
			err := ensure(t, c.input)
			requireFailure(t, c.want, err)
			assert.Equal(t, c.writes, f.writes)
			if c.want != plan.UnknownOrigin {
				require.ErrorContains(t, err, "Bucket team-a/uploads")
			}
			requireFailure(t, plan.OtherOwner, remove(t, plan.Input{Owner: "another-uid"}))
		})
	}
}

func TestBucketOfTheFirstRelease(t *testing.T) {
	f := startOwned(t, 0)
	runAs(t, "team-b/uploads", plan.FirstRun)
	err := ensure(t, plan.Input{Owner: "another-uid", Settings: public})
	requireFailure(t, plan.OwnedByAnother, err)
	require.ErrorContains(t, err, "Bucket with UID "+owner)

	runAs(t, "team-a/uploads", plan.Verification)
	require.NoError(t, ensure(t, plan.Input{Owner: owner}), "adding the name is no repair")
	assert.Contains(t, f.settings["tagging"], "team-a/uploads")
	require.NoError(t, remove(t, plan.Input{Owner: owner}))
}

func TestLoserOfARaceWaitsForTheWinnersTag(t *testing.T) {
	f := startFake(t)
	f.exists = true
	f.refuse = func(request string) (int, string) {
		if request != "GET tagging" {
			return 0, ""
		}
		f.refuse, f.settings["tagging"] = nil, tagged(owner)
		return http.StatusNotFound, "NoSuchTagSet"
	}
	runAs(t, "team-b/uploads", plan.FirstRun)
	requireFailure(t, plan.OwnedByAnother, ensure(t, plan.Input{Owner: "another-uid", Settings: public}))
}

func TestAllTagsThatASpecMayHaveFit(t *testing.T) {
	f := startTeamA(t)
	settings := v1alpha1.BucketSettings{Tags: map[string]v1alpha1.BucketTagValue{}}
	for i := range 49 {
		settings.Tags[fmt.Sprint(i)] = ""
	}
	for range 2 {
		require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: settings}))
	}
	assert.Equal(t, []string{"PUT tagging"}, f.writes)
	assert.Contains(t, f.settings["tagging"], owner)
}

func TestNotices(t *testing.T) {
	f := startTeamA(t)
	input := plan.Input{Owner: owner, Settings: public}
	runAs(t, "team-a/uploads", plan.LaterRun)
	require.NoError(t, ensure(t, input), "a new setting is no repair")

	runAs(t, "team-a/uploads", plan.Verification)
	require.NoError(t, ensure(t, input))
	delete(f.settings, "policy")
	requireFailure(t, plan.Repaired, ensure(t, input))

	for _, occasion := range []plan.Occasion{plan.LaterRun, plan.Verification} {
		runAs(t, "team-a/uploads", occasion)
		f.exists, f.settings, f.refuse = false, map[string]string{}, nil
		requireFailure(t, plan.Recreated, ensure(t, input))
		f.exists, f.settings, f.refuse = false, map[string]string{}, refusing(http.StatusForbidden, "AccessDenied", "PUT policy")
		requireFailure(t, plan.RecreatedAndFailed, ensure(t, input))
	}

	runAs(t, "team-a/uploads", plan.FirstRun)
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "GET tagging")
	requireFailure(t, plan.UnknownOrigin, ensure(t, input))
	assert.NotEmpty(t, f.settings["policy"], "credentials that may not read tags still work")
}
