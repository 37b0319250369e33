package bucket

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

const owner = "0f8fad5b-d9cb-469f-a165-70867728950e"

func TestMain(m *testing.M) {
	firstPause = time.Millisecond
	os.Exit(m.Run())
}

// fake is an S3 server with room for the one bucket "harbor". It stores each
// setting as the text that it was sent. Requests are named like "PUT tagging".
type fake struct {
	mu       sync.Mutex
	exists   bool
	objects  []string
	settings map[string]string
	writes   []string
	// refuse may answer a request with a status and an S3 error code.
	refuse func(request string) (int, string)
	// quirk may answer a request in any way, and returns true if it has.
	quirk func(request string, w http.ResponseWriter, r *http.Request) bool
}

var absent = map[string]string{
	"tagging": "NoSuchTagSet", "policy": "NoSuchBucketPolicy", "lifecycle": "NoSuchLifecycleConfiguration",
	"object-lock": "ObjectLockConfigurationNotFoundError", "cors": "NoSuchCORSConfiguration",
	"encryption": "ServerSideEncryptionConfigurationNotFoundError",
}

func startFake(t *testing.T) *fake {
	t.Helper()
	f := &fake{settings: map[string]string{"versioning": "<VersioningConfiguration/>"}}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	point(t, server.URL, "harbor", "access", "secret")
	return f
}

func point(t *testing.T, endpoint, name, accessKey, secretKey string) {
	t.Helper()
	t.Setenv(plan.EndpointVariable, endpoint)
	t.Setenv(plan.BucketVariable, name)
	t.Setenv(plan.AccessKeyVariable, accessKey)
	t.Setenv(plan.SecretKeyVariable, secretKey)
}

// refusing answers the named requests with one error.
func refusing(status int, code string, requests ...string) func(string) (int, string) {
	return func(request string) (int, string) {
		for _, refused := range requests {
			if refused == request || refused == "*" {
				return status, code
			}
		}
		return 0, ""
	}
}

func tagged(uid string) string {
	return "<Tagging><TagSet><Tag><Key>davit.dev/owner</Key><Value>" + uid + "</Value></Tag></TagSet></Tagging>"
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	part := "bucket"
	for _, name := range []string{"location", "tagging", "policy", "lifecycle", "object-lock", "versioning", "versions", "uploads", "delete", "cors", "encryption"} {
		if r.URL.Query().Has(name) {
			part = name
		}
	}
	request := r.Method + " " + part
	fail := func(status int, code string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
	}
	if f.quirk != nil && f.quirk(request, w, r) {
		return
	}
	if r.URL.Path == "/" || strings.HasPrefix(r.URL.Path, "/minio/") {
		fail(http.StatusNotFound, "NoSuchBucket")
		return
	}
	if f.refuse != nil {
		if status, code := f.refuse(request); status != 0 {
			fail(status, code)
			return
		}
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		f.writes = append(f.writes, request)
	}
	body, _ := io.ReadAll(r.Body)
	switch {
	case request == "PUT bucket" && f.exists:
		fail(http.StatusConflict, "BucketAlreadyOwnedByYou")
	case request == "PUT bucket":
		f.exists = true
	case !f.exists:
		fail(http.StatusNotFound, "NoSuchBucket")
	case request == "HEAD bucket":
	case request == "GET location":
		fmt.Fprint(w, "<LocationConstraint/>")
	case request == "GET uploads":
		fmt.Fprint(w, "<ListMultipartUploadsResult/>")
	case request == "GET bucket":
		f.list(w, "ListBucketResult", "Contents")
	case request == "GET versions":
		f.list(w, "ListVersionsResult", "Version")
	case request == "POST delete":
		f.objects = f.objects[strings.Count(string(body), "<Object>"):]
		fmt.Fprint(w, "<DeleteResult/>")
	case request == "DELETE bucket":
		f.exists = false
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPut:
		f.settings[part] = string(body)
	case r.Method == http.MethodDelete:
		delete(f.settings, part)
		w.WriteHeader(http.StatusNoContent)
	case f.settings[part] == "":
		fail(http.StatusNotFound, absent[part])
	default:
		fmt.Fprint(w, f.settings[part])
	}
}

func (f *fake) list(w io.Writer, root, entry string) {
	fmt.Fprintf(w, "<%s>", root)
	for _, key := range f.objects {
		fmt.Fprintf(w, "<%s><Key>%s</Key></%[1]s>", entry, key)
	}
	fmt.Fprintf(w, "</%s>", root)
}

func invocation(t *testing.T, input plan.Input) jobs.Invocation {
	t.Helper()
	text, err := json.Marshal(asJob(input))
	require.NoError(t, err)
	return jobs.Invocation{Input: text}
}

func ensure(t *testing.T, input plan.Input) error {
	t.Helper()
	return EnsureWorker.Run(t.Context(), invocation(t, input), slog.New(slog.NewTextHandler(t.Output(), nil)))
}

func remove(t *testing.T, input plan.Input) error {
	t.Helper()
	return DeleteWorker.Run(t.Context(), invocation(t, input), slog.New(slog.NewTextHandler(t.Output(), nil)))
}

func requireFailure(t *testing.T, want task.Failure, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, want, task.FailureOf(err), err.Error())
}

func requireUnsupported(t *testing.T, field string, err error) {
	t.Helper()
	requireFailure(t, task.Unsupported, err)
	require.ErrorContains(t, err, "does not support spec."+field)
}

// ensureInJob runs the worker with a new, empty report, and returns that too.
func ensureInJob(t *testing.T, input plan.Input) (report plan.Report, err error) {
	t.Helper()
	cluster := argocdtest.Start(t, "")
	err = EnsureWorker.Run(t.Context(), cluster.Invocation(asJob(input)), slog.New(slog.NewTextHandler(t.Output(), nil)))
	cluster.ReadReport(&report)
	return report, err
}
