package bucket

import (
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func TestFourVariablesAreEnough(t *testing.T) {
	f := startFake(t)
	require.NoError(t, EnsureWorker.Run(t.Context(), jobs.Invocation{}, slog.New(slog.DiscardHandler)))
	assert.Equal(t, []string{"PUT bucket"}, f.writes)
}

func TestMissingVariableIsNamed(t *testing.T) {
	for _, variable := range []string{plan.BucketVariable, plan.EndpointVariable, plan.AccessKeyVariable, plan.SecretKeyVariable} {
		startFake(t)
		require.NoError(t, os.Unsetenv(variable))
		err := ensure(t, plan.Input{})
		requireFailure(t, task.InvalidInput, err)
		assert.ErrorContains(t, err, variable)
	}
}

func TestOnlyABucketThatThisRunCreatedIsTagged(t *testing.T) {
	t.Run("new", func(t *testing.T) {
		f := startFake(t)
		require.NoError(t, ensure(t, plan.Input{Owner: owner}))
		assert.Equal(t, tagged(owner), f.settings["tagging"])
	})
	t.Run("there before", func(t *testing.T) {
		f := startFake(t)
		f.exists = true
		require.NoError(t, ensure(t, plan.Input{Owner: owner}))
		assert.Empty(t, f.writes)
	})
	for _, code := range []string{"BucketAlreadyOwnedByYou", "BucketAlreadyExists", "OperationAborted"} {
		t.Run("race lost with "+code, func(t *testing.T) {
			f := startFake(t)
			f.refuse = func(request string) (int, string) {
				f.exists = f.exists || request == "PUT bucket"
				return refusing(http.StatusConflict, code, "PUT bucket")(request)
			}
			require.NoError(t, ensure(t, plan.Input{Owner: owner}))
			assert.Empty(t, f.writes)
		})
	}
	t.Run("race that both seem to win", func(t *testing.T) {
		f := startFake(t)
		f.settings["tagging"] = tagged("other")
		require.NoError(t, ensure(t, plan.Input{Owner: owner}))
		assert.Equal(t, tagged("other"), f.settings["tagging"])
	})
	t.Run("not allowed to look first", func(t *testing.T) {
		f := startFake(t)
		f.refuse = refusing(http.StatusForbidden, "AccessDenied", "GET location", "HEAD bucket", "GET bucket")
		require.NoError(t, ensure(t, plan.Input{Owner: owner}))
		assert.Equal(t, []string{"PUT bucket"}, f.writes)
	})
	t.Run("server busy between creating and tagging", func(t *testing.T) {
		f := startFake(t)
		f.refuse = func(request string) (int, string) {
			if request != "PUT tagging" {
				return 0, ""
			}
			f.refuse = nil
			return http.StatusServiceUnavailable, "SlowDown"
		}
		require.NoError(t, ensure(t, plan.Input{Owner: owner}))
		assert.Equal(t, tagged(owner), f.settings["tagging"])
	})
	t.Run("server without tags", func(t *testing.T) {
		f := startFake(t)
		f.refuse = refusing(http.StatusNotImplemented, "NotImplemented", "GET tagging", "PUT tagging")
		require.NoError(t, ensure(t, plan.Input{Owner: owner}))
		assert.True(t, f.exists)
	})
}

func TestTenTriesForAServerThatIsStarting(t *testing.T) {
	for _, refusals := range []int{9, 10} {
		f := startFake(t)
		var seen int
		f.refuse = func(request string) (int, string) {
			if request == "HEAD bucket" {
				seen++
			}
			if seen > refusals {
				return 0, ""
			}
			return http.StatusServiceUnavailable, "XMinioServerNotInitialized"
		}
		if err := ensure(t, plan.Input{Region: "us-east-1"}); refusals == 9 {
			require.NoError(t, err)
		} else {
			requireFailure(t, task.Unreachable, err)
		}
	}
}

func TestFailuresHaveTheirOwnReasons(t *testing.T) {
	for name, c := range map[string]struct {
		refuse func(string) (int, string)
		want   task.Failure
	}{
		"unknown key":  {refusing(403, "InvalidAccessKeyId", "*"), task.InvalidCredentials},
		"wrong secret": {refusing(403, "SignatureDoesNotMatch", "*"), task.InvalidCredentials},
		"no rights":    {refusing(403, "AccessDenied", "*"), task.AccessDenied},
		"region":       {refusing(400, "IllegalLocationConstraintException", "PUT bucket"), task.WrongRegion},
		"name taken": {func(request string) (int, string) {
			if request == "PUT bucket" {
				return 409, "BucketAlreadyExists"
			}
			return 403, "AccessDenied"
		}, task.NameTaken},
		"bucket never appears": {refusing(404, "NoSuchBucket", "HEAD bucket"), task.WorkerFailed},
	} {
		t.Run(name, func(t *testing.T) {
			startFake(t).refuse = c.refuse
			// With a region, the first request is a HEAD, whose answer has no error code.
			requireFailure(t, c.want, ensure(t, plan.Input{Region: "eu-west-1"}))
		})
	}
}

func TestWebPageIsNoBucket(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><html><head><meta charset=utf-8></head></html>")
	}))
	defer server.Close()
	for _, region := range []string{"", "us-east-1"} {
		point(t, server.URL, "harbor", "access", "secret")
		requireFailure(t, task.InvalidInput, ensure(t, plan.Input{Region: region}))
	}
}

func TestPrivateAuthority(t *testing.T) {
	f := &fake{}
	server := httptest.NewUnstartedServer(f)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	point(t, server.URL+"/", "harbor", "access", "secret")
	requireFailure(t, task.UntrustedCertificate, ensure(t, plan.Input{}))

	file := filepath.Join(t.TempDir(), "ca.crt")
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, ensure(t, plan.Input{CAFile: file}))
	assert.True(t, f.exists)
}
