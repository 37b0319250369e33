package bucket

import (
	"fmt"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func teamsBucket(uid string) string {
	return `{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {namespace: team, name: app, uid: ` + uid + `}}`
}

// order runs the worker of a class for the team's Bucket of that UID.
func (c *team) order(uid, tenant string, adopt bool) error {
	c.input.Owner, c.input.Tenant, c.input.Adopt = uid, tenant, adopt
	c.input.Claim = &v1alpha1.BucketClaim{Namespace: "team", ObjectRef: v1alpha1.ObjectRef{Name: "app"}, UID: uid}
	c.Put(teamsBucket(uid))
	return c.run()
}

func TestABindingThatOutlastsItsBucketHandsOutNoKeys(t *testing.T) {
	addIAM(startFake(t))
	team := startCluster(t, "prod", "1")
	team.input.Claim = &v1alpha1.BucketClaim{Namespace: "team", ObjectRef: v1alpha1.ObjectRef{Name: "app"}, UID: team.input.Owner}
	requireFailure(t, task.ParentChanged, team.run())
	team.Put(teamsBucket("of-a-later-namespace"))
	requireFailure(t, task.ParentChanged, team.run())
	assert.Empty(t, team.Object("team/secrets/writer"))
}

func TestTheWorkerOfAClassAsksForTheTeamsBucket(t *testing.T) {
	const going = `uid: ` + owner + `, deletionTimestamp: "2026-01-01T00:00:00Z"`
	for name, c := range map[string]struct {
		metadata, policy, verb string
		revokes, deletes       bool
		failure                task.Failure
	}{
		"it is being deleted":  {going, "Delete", "create", true, true, task.Failure{}},
		"a cache has lost it":  {"uid: " + owner, "Delete", "create", false, false, task.ParentChanged},
		"it is gone":           {"uid: a-successor", "Delete", "create", true, false, task.ParentChanged},
		"it has a new policy":  {going, "DeleteIfEmpty", "create", true, false, task.ParentChanged},
		"it is being orphaned": {going + ", finalizers: [orphan]", "Delete", "create", true, false, task.ParentChanged},
		"its CRD is gone":      {"uid: none", "Delete", "", false, false, plan.Kept},
		"its CRD is going":     {going, "Delete", "get", false, false, plan.Kept},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFake(t)
			iam, team := addIAM(f), startCluster(t, "prod", "1")
			team.input.Owner = owner
			team.input.Claim = &v1alpha1.BucketClaim{Namespace: "team", ObjectRef: v1alpha1.ObjectRef{Name: "app"}, UID: owner}
			team.Put(teamsBucket(owner))
			require.NoError(t, team.run())
			team.Put(fmt.Sprintf(`{apiVersion: davit.dev/v1alpha1, kind: Bucket, metadata: {namespace: team, name: app, %s}, spec: {deletionPolicy: %s}}`, c.metadata, c.policy))
			others, orphaned := team.Intercept, false
			team.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
				orphaned = orphaned || r.Method == http.MethodDelete
				if r.URL.Path != "/apis/"+v1alpha1.APIVersion {
					return others(w, r)
				}
				if c.verb == "" {
					fmt.Fprint(w, `{"resources": []}`)
				} else {
					fmt.Fprintf(w, `{"resources": [{"name": "buckets", "verbs": [%q]}]}`, c.verb)
				}
				return true
			}

			input, log := plan.Input{Owner: owner, ClusterName: "prod", Claim: team.input.Claim, DeleteObjects: true}, slog.New(slog.DiscardHandler)
			assert.Equal(t, c.revokes, RevokeWorker.Run(t.Context(), team.invocation(input), log) == nil)
			if err := DeleteWorker.Run(t.Context(), team.invocation(input), log); !c.deletes {
				requireFailure(t, c.failure, err)
			}
			assert.Equal(t, c.revokes, len(iam.keys()) == 0)
			assert.Equal(t, c.deletes, !f.exists)
			assert.Equal(t, c.verb == "get", orphaned)
		})
	}
}

func TestAClassGivesABucketToNoLaterNamespace(t *testing.T) {
	for name, c := range map[string]struct {
		tenant       string
		adopt, finds bool
	}{
		"the same namespace":          {"cluster-1/namespace-1", false, true},
		"a rebuilt cluster":           {"cluster-2/namespace-2", false, true},
		"a later namespace":           {"cluster-1/namespace-2", false, false},
		"an unknown namespace":        {"", false, false},
		"the administrator's consent": {"cluster-1/namespace-2", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := startFake(t)
			iam := addIAM(f)
			first := startCluster(t, "prod", "1")
			first.input.Settings = public
			require.NoError(t, first.order("bucket-1", "cluster-1/namespace-1", false))
			record, keys := *first.report().Record, iam.keys()

			// The binding may have outlasted the first Bucket.
			for _, record := range []v1alpha1.BucketRecord{{}, record} {
				second := startCluster(t, "prod", "2")
				second.input.Record = record
				if err := second.order("bucket-2", c.tenant, c.adopt); !c.finds {
					requireFailure(t, task.Conflict, err)
					assert.Subset(t, keys, iam.keys())
					assert.NotEmpty(t, f.settings["policy"], "nothing is taken back")
				} else {
					require.NoError(t, err)
				}
			}
			if c.finds {
				require.NoError(t, startCluster(t, "prod", "3").order("bucket-3", c.tenant, false))
				requireFailure(t, task.Conflict, startCluster(t, "prod", "4").order("bucket-4", c.tenant+"0", false))
			}
		})
	}
}

func TestWithoutTagsTheRecordTellsALaterNamespace(t *testing.T) {
	f := startFake(t)
	addIAM(f)
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "GET tagging", "PUT tagging")
	var record v1alpha1.BucketRecord
	order := func(uid, tenant string, adopt bool) error {
		team := startCluster(t, "prod", uid)
		team.input.Record = record
		err := team.order(uid, tenant, adopt)
		record = *team.report().Record
		return err
	}
	require.NoError(t, order("bucket-1", "cluster/namespace-1", false))
	require.NoError(t, order("bucket-2", "cluster/namespace-1", false))
	for range 2 {
		requireFailure(t, task.Conflict, order("bucket-3", "cluster/namespace-2", false))
	}
	require.NoError(t, order("bucket-3", "cluster/namespace-2", true))
	require.NoError(t, order("bucket-3", "cluster/namespace-2", false))
}
