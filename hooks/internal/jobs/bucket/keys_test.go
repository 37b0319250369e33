package bucket

import (
	"bytes"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// team is the namespace of the Bucket team/app.
type team struct {
	*argocdtest.Server
	t *testing.T
	// refuse, if set, picks the requests that the API server refuses.
	refuse func(*http.Request) bool
	input  plan.Input
	client *kube.Client
}

func writer() plan.Application {
	return plan.Application{Secret: "writer", Role: v1alpha1.BucketReadWrite, OverlapSeconds: 3600}
}

func reader() plan.Application {
	return plan.Application{Secret: "reader", Role: v1alpha1.BucketReadOnly, Prefix: "reports/", OverlapSeconds: 3600}
}

func startTeam(t *testing.T, applications ...plan.Application) *team {
	t.Helper()
	runAs(t, "team/app", plan.FirstRun)
	c := &team{t: t, Server: argocdtest.Start(t, "")}
	c.input = plan.Input{Owner: owner, Cluster: &plan.ClusterInput{
		Namespace: "team", Name: "app", Access: applications, Connection: map[string]string{"BUCKET_NAME": "harbor"},
	}}
	var err error
	c.client, err = kube.Connect()
	require.NoError(t, err)
	c.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case c.refuse != nil && c.refuse(r):
			return argocdtest.Refuse(w, http.StatusUnprocessableEntity, metav1.Status{Reason: metav1.StatusReasonInvalid})
		case r.Header.Get("Content-Type") == string(types.ApplyPatchType):
			applied, _ := io.ReadAll(r.Body)
			c.Put(string(applied))
			_, err := w.Write(applied)
			return err == nil
		case r.Method == http.MethodDelete:
			c.Remove(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/"))
			return json.NewEncoder(w).Encode(metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}) == nil
		}
		return false
	}
	return c
}

// run checks that no secret key, which is "canary" in the fake, leaves the Secret.
func (c *team) run() error {
	var log bytes.Buffer
	err := EnsureWorker.Run(c.t.Context(), c.invocation(c.input), slog.New(slog.NewTextHandler(&log, nil)))
	assert.NotContains(c.t, log.String()+c.Object("argocd/configmaps/report")+c.Object("team/configmaps/writer"), "canary")
	return err
}

func (c *team) secret(name string) corev1.Secret {
	var secret corev1.Secret
	require.NoError(c.t, json.Unmarshal([]byte(c.Object("team/secrets/"+name)), &secret))
	return secret
}

func (c *team) accessKey(name string) string { return string(c.secret(name).Data["AWS_ACCESS_KEY_ID"]) }

func (c *team) receipt(name string) (receipt plan.Receipt) {
	text := gjson.Get(c.Object("team/configmaps/"+name), `data.receipt\.json`).Str
	require.NoError(c.t, json.Unmarshal([]byte(text), &receipt))
	return receipt
}

func (c *team) revokeAll() error {
	input := plan.Input{Owner: c.input.Owner, ClusterName: c.input.ClusterName, Adopt: c.input.Adopt, Spare: c.input.Spare, Record: *c.report().Record}
	input.KeysInDoubt, input.WorkloadIdentity = c.input.KeysInDoubt, c.input.WorkloadIdentity
	return RevokeWorker.Run(c.t.Context(), c.invocation(input), slog.New(slog.DiscardHandler))
}

func (c *team) report() (report plan.Report) {
	c.ReadReport(&report)
	return report
}

// invocation has the team's own API server, of which a test can have several.
func (c *team) invocation(input plan.Input) jobs.Invocation {
	invocation := c.Invocation(asJob(input))
	invocation.Client = c.client
	return invocation
}

func TestKeysFromIssueToRevocation(t *testing.T) {
	for _, server := range []string{"AWS", "Ceph"} {
		t.Run(server, func(t *testing.T) {
			iam, c := addIAM(startFake(t)), startTeam(t, writer(), reader())
			if server == "Ceph" {
				iam.policies = nil
			}
			iam.users["davit-of-another-bucket"] = &fakeUser{key: "other"}
			require.NoError(t, c.run())
			assert.Equal(t, []string{"key1", "key2", "other"}, iam.keys())
			for _, user := range iam.users {
				policy := user.inline + iam.policies[user.attached]
				assert.Equal(t, user.key == "key1", strings.Contains(policy, "s3:PutObject"), policy)
				assert.Equal(t, user.key == "key2", strings.Contains(policy, "arn:aws:s3:::harbor/reports/*"), policy)
			}
			secret := c.secret("writer")
			assert.EqualValues(t, owner, secret.OwnerReferences[0].UID)
			for entry, want := range map[string]string{"AWS_ACCESS_KEY_ID": "key1", "AWS_SECRET_ACCESS_KEY": "canary", "AWS_REGION": "us-east-1", "BUCKET_NAME": "harbor"} {
				assert.Equal(t, want, string(secret.Data[entry]))
			}

			c.Writes()
			runAs(t, "team/app", plan.Verification)
			require.NoError(t, c.run())
			assert.Empty(t, c.Writes())

			c.input.Cluster.Access, c.input.Cluster.Removed = c.input.Cluster.Access[:1], []string{"reader"}
			require.NoError(t, c.run())
			assert.Equal(t, []string{"key1", "other"}, iam.keys())
			assert.Empty(t, c.Object("team/secrets/reader"))

			require.NoError(t, c.revokeAll())
			assert.Equal(t, []string{"other"}, iam.keys())
			assert.Len(t, iam.users, 1)
			assert.Empty(t, iam.policies)
		})
	}
}

func TestRotation(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	application := &c.input.Cluster.Access[0]

	application.Revision++
	require.NoError(t, c.run())
	assert.Equal(t, "key2", c.accessKey("writer"))
	receipt := c.receipt("writer")
	assert.Equal(t, time.Hour, receipt.OldKeysValidUntil.Sub(receipt.IssuedAt))

	application.Role = v1alpha1.BucketReadOnly
	require.NoError(t, c.run())
	assert.Equal(t, []string{"key1", "key2", "key3"}, iam.keys(), "a second rotation does not cut the first one short")

	// The first rotation was long ago.
	text := c.Object("team/secrets/writer")
	c.Put(strings.Replace(text, regexp.MustCompile(`at\\":\\"\d{4}`).FindString(text), `at\":\"2001`, 1))
	require.NoError(t, c.run())
	assert.Equal(t, []string{"key2", "key3"}, iam.keys())
	assert.True(t, c.receipt("writer").OldKeysValidUntil.After(time.Now()))

	application.Revision, application.OverlapSeconds = 9, 0
	require.NoError(t, c.run())
	assert.Equal(t, []string{"key4"}, iam.keys())
	assert.Zero(t, c.receipt("writer").OldKeysValidUntil)
}

func TestLostKeysAreReplaced(t *testing.T) {
	for name, lose := range map[string]func(*team, *fakeIAM){
		"the Secret":         func(c *team, _ *fakeIAM) { c.Remove("team/secrets/writer") },
		"the server's users": func(_ *team, iam *fakeIAM) { clear(iam.users) },
		"the user's key": func(_ *team, iam *fakeIAM) {
			for _, user := range iam.users {
				user.key = ""
			}
		},
		"the record": func(c *team, _ *fakeIAM) {
			c.Put(strings.Replace(c.Object("team/secrets/writer"), `{\"id`, "damaged", 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			iam, c := addIAM(startFake(t)), startTeam(t, writer())
			require.NoError(t, c.run())
			lose(c, iam)
			runAs(t, "team/app", plan.Verification)
			require.NoError(t, c.run())
			var report plan.Report
			c.ReadReport(&report)
			assert.NotNil(t, report.LastRepair)
			assert.Equal(t, []string{"key2"}, iam.keys())
			assert.Equal(t, "key2", c.accessKey("writer"))
		})
	}
}

func TestRunThatStopsHalfwayLeavesNothingBehind(t *testing.T) {
	for _, step := range []string{"CreatePolicy", "AttachUserPolicy", "CreateAccessKey", "/secrets", "/configmaps"} {
		t.Run(step, func(t *testing.T) {
			iam, c := addIAM(startFake(t)), startTeam(t, writer())
			iam.refuse, c.refuse = map[string]string{step: "AccessDenied"}, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, step) }
			for range 3 {
				require.Error(t, c.run())
				assert.Len(t, iam.users, 1, "retries do not pile up users")
			}
			iam.refuse, c.refuse = nil, nil
			require.NoError(t, c.run())
			assert.Equal(t, []string{c.accessKey("writer")}, iam.keys())
			assert.Len(t, iam.users, 1)
			assert.Len(t, iam.policies, 1)
		})
	}
}

func TestSecretThatCannotBeReadKeepsItsKeys(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	c.refuse = func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/secrets/") }
	require.Error(t, c.run())
	assert.Equal(t, []string{"key1"}, iam.keys())
}

func TestSomeoneElsesSecretIsLeftAlone(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer(), reader())
	c.Put("{apiVersion: v1, kind: Secret, metadata: {name: writer, namespace: team, annotations: {davit.dev/bucket: other}}, data: {mine: eWVz}}")
	theirs := c.Object("team/secrets/writer")
	requireFailure(t, task.Conflict, c.run())
	assert.Contains(t, c.Object("argocd/configmaps/report"), "Secret writer exists")
	assert.Equal(t, []string{c.accessKey("reader")}, iam.keys())

	c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
	require.NoError(t, c.run())
	assert.Equal(t, theirs, c.Object("team/secrets/writer"))
}

func TestKeysForAnothersBucketNeedAdopt(t *testing.T) {
	iam, c := addIAM(startTeamA(t)), startTeam(t, writer())
	c.input.Owner = "another-uid"
	requireFailure(t, task.Conflict, c.run())
	assert.Empty(t, iam.users)
	assert.Equal(t, "team-a/uploads", gjson.Get(c.Object("argocd/configmaps/report"), `data.report\.json|@fromstr|creator.owner`).Str)

	c.input.Adopt = true
	require.NoError(t, c.run())
	assert.Len(t, iam.keys(), 1)

	c.input.Adopt, c.input.Settings, c.input.Cluster.Access, c.input.Cluster.Removed = false, public, nil, []string{"writer"}
	requireFailure(t, task.Conflict, c.run())
	assert.Empty(t, iam.keys(), "a conflict does not keep removed keys alive")
}

func TestServerThatIssuesNoKeys(t *testing.T) {
	for want, arrange := range map[task.Failure]func(*fake){
		task.Unsupported:  func(*fake) {},
		task.AccessDenied: func(f *fake) { addIAM(f).refuse = map[string]string{"ListUsers": "AccessDenied"} },
	} {
		f, c := startFake(t), startTeam(t, writer())
		arrange(f)
		c.input.Settings = public
		requireFailure(t, want, c.run())
		assert.NotEmpty(t, f.settings["policy"])
		requireFailure(t, want, c.revokeAll())

		c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
		require.NoError(t, c.run(), "taking the entry back ends the failure")
		c.input.Cluster.Issued = true
		requireFailure(t, want, c.run())
	}
}

func TestBusyIAMIsNotUnsupported(t *testing.T) {
	addIAM(startFake(t)).refuse = map[string]string{"ListUsers": "Throttling"}
	requireFailure(t, task.Unreachable, startTeam(t, writer()).run())
}

func TestAUserThatCannotBeDeletedHoldsUpNoOther(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer(), reader())
	require.NoError(t, c.run())
	for _, user := range iam.users {
		user.quarantined = true
	}
	for i := range c.input.Cluster.Access {
		c.input.Cluster.Access[i].Revision, c.input.Cluster.Access[i].OverlapSeconds = 1, 0
	}
	require.ErrorContains(t, c.run(), "the keys are revoked, but their user")
	assert.Equal(t, []string{"key3", "key4"}, iam.keys())

	c.Remove("team/secrets/writer")
	require.Error(t, c.run())
	assert.Equal(t, []string{"key4", "key5"}, iam.keys())
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
}

func TestAPolicyThatCannotBeDeletedIsFoundAgain(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	c.input.Cluster.Access, c.input.Cluster.Removed = nil, []string{"writer"}
	iam.refuse = map[string]string{"DeletePolicy": "AccessDenied"}
	require.ErrorContains(t, c.run(), "iam:DeletePolicy")
	assert.Empty(t, iam.keys())

	iam.refuse = nil
	require.NoError(t, c.run())
	assert.Empty(t, iam.policies)
	assert.Empty(t, iam.users)
}

func TestUsersThatCannotBeDeletedDoNotPileUp(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	iam.refuse = map[string]string{"CreatePolicy": "AccessDenied", "DeleteUser": "AccessDenied"}
	for range 15 {
		require.Error(t, c.run())
	}
	assert.Len(t, iam.users, 11)
}

func TestKeysThatStatusHasForgottenAreRevoked(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	require.NoError(t, c.run())
	c.input.Cluster = nil
	c.Remove("argocd/configmaps/report")
	require.NoError(t, c.run())
	assert.Empty(t, iam.keys())
	assert.Empty(t, c.report().Record.Applied)
}

func TestTheSpareStandsInForADeletedSecret(t *testing.T) {
	iam, c := addIAM(startFake(t)), startTeam(t, writer())
	const key = "argocd/secrets/spare"
	c.input.Spare = &plan.Spare{Secret: "spare", Bucket: "app"}
	c.Put("{apiVersion: v1, kind: Secret, metadata: {name: spare}}")
	requireFailure(t, task.Conflict, c.run())
	c.Remove(key)
	require.NoError(t, c.run())
	assert.True(t, c.report().Record.Spare)

	c.input.Spare.Unwanted = true
	require.NoError(t, c.run())
	assert.Empty(t, c.Object(key))
	assert.False(t, c.report().Record.Spare)
	c.input.Spare.Unwanted = false
	require.NoError(t, c.run())

	var spare corev1.Secret
	require.NoError(t, json.Unmarshal([]byte(c.Object(key)), &spare))
	assert.Empty(t, spare.OwnerReferences, "a deletion in the foreground would take it")
	spareDir = t.TempDir()
	t.Cleanup(func() { spareDir = plan.SpareDir })
	for variable := range spare.Data {
		require.NoError(t, os.Unsetenv(variable))
	}
	requireFailure(t, task.InvalidCredentials, c.revokeAll())
	for variable, value := range spare.Data {
		require.NoError(t, os.WriteFile(filepath.Join(spareDir, variable), value, 0o600))
	}
	require.NoError(t, c.revokeAll())
	assert.Empty(t, iam.keys())
	assert.Equal(t, owner, gjson.Get(c.Object(key), "metadata.ownerReferences.0.uid").Str)
}

func TestCleanupDeletesOnlyTheBucketsOwnCopy(t *testing.T) {
	c := startTeam(t)
	for bucket, stays := range map[string]bool{"app": false, "another": true} {
		c.Put("{apiVersion: v1, kind: Secret, metadata: {name: spare, annotations: {davit.dev/bucket: " + bucket + "}}}")
		invocation := c.Invocation(plan.Spare{Secret: "spare", Bucket: "app"})
		require.NoError(t, CleanupWorker.Run(t.Context(), invocation, slog.New(slog.DiscardHandler)))
		assert.Equal(t, stays, c.Object("argocd/secrets/spare") != "", bucket)
	}
}
