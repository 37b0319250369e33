package bucket

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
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
	before := fromJob
	fromJob = plan.Input{Resource: resource, Occasion: occasion}
	t.Cleanup(func() { fromJob = before })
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
	teamA := plan.Creator{Origin: v1alpha1.BucketOfAnother, Owner: "team-a/uploads"}
	for name, c := range map[string]struct {
		resource string
		input    plan.Input
		creator  plan.Creator
		refused  bool
		writes   []string
	}{
		"would change it":     {"team-b/uploads", plan.Input{Settings: everySetting()}, teamA, true, nil},
		"sets nothing":        {"team-b/uploads", plan.Input{}, teamA, false, nil},
		"sets what it has":    {"team-b/uploads", plan.Input{Settings: clearedSettings()}, teamA, false, nil},
		"adopts it":           {"team-b/uploads", plan.Input{Settings: public, Adopt: true}, teamA, false, []string{"PUT policy"}},
		"same name elsewhere": {"team-a/other", plan.Input{Settings: public}, teamA, true, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := startTeamA(t)
			runAs(t, c.resource, plan.FirstRun)
			c.input.Owner = "another-uid"
			report, err := ensureInJob(t, c.input)
			if c.refused {
				requireFailure(t, task.Conflict, err)
				require.ErrorContains(t, err, "Bucket team-a/uploads")
			} else {
				require.NoError(t, err)
			}
			assert.Equal(t, &c.creator, report.Creator)
			assert.Equal(t, c.writes, f.writes)
			requireFailure(t, plan.OtherOwner, remove(t, plan.Input{Owner: "another-uid"}))
		})
	}
}

func TestBucketOfTheFirstRelease(t *testing.T) {
	f := startOwned(t, 0)
	runAs(t, "team-b/uploads", plan.FirstRun)
	err := ensure(t, plan.Input{Owner: "another-uid", Settings: public})
	requireFailure(t, task.Conflict, err)
	require.ErrorContains(t, err, "Bucket with UID "+owner)

	runAs(t, "team-a/uploads", plan.Verification)
	report, err := ensureInJob(t, plan.Input{Owner: owner})
	require.NoError(t, err)
	assert.Nil(t, report.LastRepair, "adding the name is no repair")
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
	requireFailure(t, task.Conflict, ensure(t, plan.Input{Owner: "another-uid", Settings: public}))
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

func TestARepairIsReportedAndIsNoFailure(t *testing.T) {
	f := startTeamA(t)
	repairs := func(occasion plan.Occasion) bool {
		runAs(t, "team-a/uploads", occasion)
		report, err := ensureInJob(t, plan.Input{Owner: owner, Settings: public})
		require.NoError(t, err)
		assert.Nil(t, report.LastLoss)
		return report.LastRepair != nil
	}
	assert.False(t, repairs(plan.LaterRun), "a new setting is no repair")
	assert.False(t, repairs(plan.Verification))
	delete(f.settings, "policy")
	assert.True(t, repairs(plan.Verification))
}

func TestALossIsReportedEvenIfTheRunThenFails(t *testing.T) {
	for occasion, isLoss := range map[plan.Occasion]bool{plan.FirstRun: false, plan.LaterRun: true, plan.Verification: true} {
		runAs(t, "team-a/uploads", occasion)
		startFake(t)
		report, err := ensureInJob(t, plan.Input{Owner: owner, Settings: public})
		require.NoError(t, err)
		assert.Equal(t, isLoss, report.LastLoss != nil, occasion)

		startFake(t).refuse = refusing(http.StatusForbidden, "AccessDenied", "PUT policy")
		report, err = ensureInJob(t, plan.Input{Owner: owner, Settings: public})
		requireFailure(t, task.AccessDenied, err)
		assert.Equal(t, isLoss, report.LastLoss != nil, occasion)
	}
}

func TestALossIsReportedBeforeTheBucketIsCreatedAgain(t *testing.T) {
	f, cluster := startFake(t), argocdtest.Start(t, "")
	var report plan.Report
	f.quirk = func(request string, _ http.ResponseWriter, _ *http.Request) bool {
		if request == "PUT bucket" {
			cluster.ReadReport(&report)
		}
		return false
	}
	invocation := cluster.Invocation(plan.Input{Owner: owner, Occasion: plan.Verification})
	require.NoError(t, EnsureWorker.Run(t.Context(), invocation, slog.New(slog.DiscardHandler)))
	assert.NotNil(t, report.LastLoss)
}

func TestARunThatCannotReportCreatesNothing(t *testing.T) {
	f, cluster := startFake(t), argocdtest.Start(t, "")
	invocation := cluster.Invocation(plan.Input{Owner: owner, Occasion: plan.Verification})
	closed := httptest.NewServer(nil)
	closed.Close()
	require.NoError(t, os.WriteFile(os.Getenv("KUBECONFIG"), argocdtest.Kubeconfig(closed.URL, "team-a"), 0o600))
	requireFailure(t, task.APIServerUnreachable, EnsureWorker.Run(t.Context(), invocation, slog.New(slog.DiscardHandler)))
	assert.Empty(t, f.writes)
}

func TestCredentialsThatMayNotReadTagsStillWork(t *testing.T) {
	f := startTeamA(t)
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "GET tagging")
	requireFailure(t, task.Conflict, ensure(t, plan.Input{Owner: owner, Settings: public}))

	f.exists = false
	c := startTeam(t)
	for _, c.input.Settings = range []v1alpha1.BucketSettings{{}, public} {
		require.NoError(t, c.run(), "the record shows that this Bucket created it")
	}
	assert.Equal(t, v1alpha1.BucketOfUnknownOrigin, c.report().Creator.Origin)
	assert.NotEmpty(t, f.settings["policy"])
}
