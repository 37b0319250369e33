package server

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
)

const (
	syncRoute = "/hooks/rolloutmanagers/sync"
	parent    = `{"apiVersion":"davit.dev/v1alpha1","kind":"RolloutManager","metadata":{"name":"a","namespace":"ns","uid":"u"}}`
	request   = `{"parent":` + parent + `}`
)

func testHandler(log io.Writer, controllers ...*composite.Controller) *Handler {
	if controllers == nil {
		controllers = kinds.All()
	}
	return NewHandler(Config{
		Controllers: controllers, Settings: synctest.Settings(), Now: time.Now,
		Log: slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
}

func get(handler http.Handler, route string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, route, nil))
	return recorder
}

func TestBadRequestsGetAReasonAndStayOutOfTheLog(t *testing.T) {
	with := func(rest string) string { return `{"parent":` + parent + `,` + rest + `}` }
	for name, c := range map[string][2]string{
		"empty":             {"", "not JSON"},
		"truncated":         {request[:40], "not JSON"},
		"trailing text":     {request + "hunter2", "not JSON"},
		"nested too deeply": {strings.Repeat("[", 20000) + strings.Repeat("]", 20000), "max depth"},
		"a list":            {"[]", "must be a JSON object"},
		"no parent":         {"{}", "parent is missing"},
		"wrong kind":        {strings.Replace(request, "RolloutManager", "hunter2", 1), "serves davit.dev/v1alpha1 RolloutManager"},
		"upstream's group":  {strings.Replace(request, "davit.dev", "argoproj.io", 1), "serves davit.dev/v1alpha1"},
		"no name":           {strings.Replace(request, `"name":"a",`, "", 1), "parent.metadata.name"},
		"no namespace":      {strings.Replace(request, `"namespace":"ns",`, "", 1), "parent.metadata.namespace"},
		"wrong type":        {strings.Replace(request, `"metadata"`, `"spec":{"env":"hunter2"},"metadata"`, 1), "spec.env"},
		"huge parent":       {strings.Replace(request, `"u"`, `"`+strings.Repeat("u", 5<<20)+`"`, 1), "larger than 4 MiB"},
		"crowded parent":    {strings.Replace(request, `"metadata"`, `"spec":{"env":[{}`+strings.Repeat(",{}", 20001)+`]},"metadata"`, 1), "more than 20000 values"},
		"children a list":   {with(`"children":[]`), "children must be an object"},
		"related a list":    {with(`"related":[]`), "related must be an object"},
		"nameless child":    {with(`"children":{"Job.batch/v1":{"ns/a":{}}}`), "metadata.name"},
		"nameless related":  {with(`"related":{"Job.batch/v1":{"ns/a":7}}`), "metadata.name"},
		"finalizing a word": {with(`"finalizing":"yes"`), "true or false"},
		"damaged child": {
			with(`"children":{"Deployment.apps/v1":{"ns/x":{"metadata":{"name":"argo-rollouts","namespace":"ns"},"spec":{"selector":"one"}}}}`),
			"Deployment ns/argo-rollouts is not valid",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			got := post(testHandler(&log), syncRoute, []byte(c[0]))
			assert.Equal(t, http.StatusBadRequest, got.Code)
			assert.Contains(t, gjson.Get(got.Body.String(), "error").Str, c[1])
			assert.Contains(t, log.String(), `"outcome":"refused"`)
			assert.NotContains(t, log.String(), "hunter2")
		})
	}
}

func TestRoutes(t *testing.T) {
	var log bytes.Buffer
	handler := testHandler(&log)
	assert.Equal(t, http.StatusOK, get(handler, "/healthz").Code)
	assert.Equal(t, http.StatusOK, get(handler, "/readyz").Code)
	assert.Equal(t, http.StatusMethodNotAllowed, get(handler, syncRoute).Code)
	assert.Equal(t, http.StatusNotFound, post(handler, "/hooks/things/sync", []byte(request)).Code)

	finalized := post(handler, "/hooks/rolloutmanagers/finalize", []byte(request)).Body.String()
	assert.True(t, gjson.Get(finalized, "finalized").Bool(), "a kind with no finalizer has nothing to wait for")
	assert.Contains(t, log.String(), `"msg":"finalized","kind":"RolloutManager","namespace":"ns","name":"a","message":"Nothing is left`)
	post(handler, syncRoute, []byte(request))
	post(handler, syncRoute, nil)
	metrics := get(handler, "/metrics").Body.String()
	for _, line := range []string{
		`davit_hook_requests_total{hook="sync",kind="RolloutManager",outcome="reconciling"} 1`,
		`davit_hook_requests_total{hook="sync",kind="RolloutManager",outcome="refused"} 1`,
		`davit_hook_requests_total{hook="finalize",kind="RolloutManager",outcome="finalized"} 1`,
		`davit_hook_duration_seconds_count{hook="sync",kind="RolloutManager"} 2`,
		`davit_build_info{version=`,
	} {
		assert.Contains(t, metrics, line)
	}
}

func TestAPanicIsA500AndFreesItsSlot(t *testing.T) {
	var log bytes.Buffer
	handler := testHandler(&log, composite.New(composite.Definition[*v1alpha1.RolloutManager]{
		Parent: composite.Namespaced("RolloutManager", "rolloutmanagers"),
		Status: func(m *v1alpha1.RolloutManager) composite.Status { return &m.Status },
		Sync:   func(*composite.Request, *v1alpha1.RolloutManager) composite.Plan { panic("boom") },
	}))
	for range maxInFlight + 1 {
		require.Equal(t, http.StatusInternalServerError, post(handler, syncRoute, []byte(request)).Code)
	}
	assert.Contains(t, log.String(), "panic: boom")
}

func TestTheBodyLimitIsExact(t *testing.T) {
	handler := testHandler(io.Discard)
	padded := request + strings.Repeat(" ", maxBody+1-len(request))
	for size, want := range map[int]int{
		smallBody: http.StatusOK, smallBody + 1: http.StatusOK, maxBody: http.StatusOK, maxBody + 1: http.StatusRequestEntityTooLarge,
	} {
		for _, declared := range []int64{int64(size), -1} {
			r := httptest.NewRequest(http.MethodPost, syncRoute, strings.NewReader(padded[:size]))
			r.ContentLength = declared
			got := httptest.NewRecorder()
			handler.ServeHTTP(got, r)
			assert.Equal(t, want, got.Code, "%d bytes, declared as %d", size, declared)
		}
	}
}

// stall starts a request that sends some bytes and then nothing, until the test ends.
func stall(t *testing.T, handler http.Handler, sent int) {
	t.Helper()
	body, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.CloseWithError(io.ErrUnexpectedEOF) })
	go handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, syncRoute, body))
	_, err := writer.Write(make([]byte, sent))
	require.NoError(t, err)
}

func TestClientsThatStall(t *testing.T) {
	handler := testHandler(io.Discard)
	stall(t, handler, 2*smallBody)
	for range 50 {
		stall(t, handler, 1)
	}
	assert.Equal(t, http.StatusOK, post(handler, syncRoute, []byte(request)).Code, "usual requests pass them")

	for range maxInFlight - 51 {
		stall(t, handler, 1)
	}
	busy := post(handler, syncRoute, []byte(request))
	assert.Equal(t, http.StatusTooManyRequests, busy.Code)
	assert.NotEmpty(t, busy.Header().Get("Retry-After"))
	assert.Equal(t, http.StatusOK, get(handler, "/healthz").Code)
}

func FuzzSync(f *testing.F) {
	controllers := kinds.All()
	f.Add([]byte(request))
	for _, dir := range fixtureDirs(f) {
		body, err := os.ReadFile(filepath.Join(dir, "request.json"))
		require.NoError(f, err)
		f.Add([]byte(gjson.GetBytes(body, "{parent,children,related,finalizing}|@ugly").Raw))
	}
	var log bytes.Buffer
	handler := testHandler(&log)
	f.Fuzz(func(t *testing.T, body []byte) {
		log.Reset()
		controller := kinds.Find(gjson.GetBytes(body, "parent.kind").Str)
		if controller == nil {
			controller = controllers[0]
		}
		got := post(handler, kinds.Route(controller, "sync"), body)
		require.Contains(t, []int{http.StatusOK, http.StatusBadRequest}, got.Code, log.String())
		require.True(t, gjson.ValidBytes(got.Body.Bytes()), got.Body.String())
	})
}
