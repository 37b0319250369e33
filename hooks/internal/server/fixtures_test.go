package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/synctest"
)

var update = flag.Bool("update", false, "rewrite the fixtures' response.json")

// fixture is a folder testdata/<plural>/<case>. Its options.json, if it has one,
// sets the exported fields.
type fixture struct {
	// After is how long after the request's latest timestamp it is answered; 5s by default.
	After    string
	Settings *pod.Settings
	// Omit keeps changed fields whose path contains it out of response.json. A workload's hash still covers them.
	Omit string

	dir, route string
	request    []byte
	now        time.Time
}

// lastRelease is the case that holds the whole request for a settled parent of the latest release.
const lastRelease = "b703f93-settled"

var timestamp = regexp.MustCompile(`"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"`)

func loadFixture(t testing.TB, dir string) fixture {
	t.Helper()
	f := fixture{After: "5s", Settings: synctest.Settings(), dir: dir}
	options, err := os.ReadFile(filepath.Join(dir, "options.json"))
	if !errors.Is(err, fs.ErrNotExist) {
		decoder := json.NewDecoder(bytes.NewReader(options))
		decoder.DisallowUnknownFields()
		require.NoError(t, errors.Join(err, decoder.Decode(&f)))
	}
	f.request, err = os.ReadFile(filepath.Join(dir, "request.json"))
	require.NoError(t, err)

	hook := "sync"
	if strings.HasPrefix(filepath.Base(dir), "customize") {
		hook = "customize"
	} else if gjson.GetBytes(f.request, "finalizing").Bool() {
		hook = "finalize"
	}
	f.route = "/hooks/" + filepath.Base(filepath.Dir(dir)) + "/" + hook

	latest := slices.Max(append(timestamp.FindAllString(string(f.request), -1), `"2026-01-01T00:00:00Z"`))
	require.NoError(t, f.now.UnmarshalJSON([]byte(latest)))
	after, err := time.ParseDuration(f.After)
	require.NoError(t, err)
	f.now = f.now.Add(after)
	return f
}

func fixtureDirs(t testing.TB) []string {
	t.Helper()
	requests, err := filepath.Glob("testdata/*/*/request.json")
	require.NoError(t, err)
	for i := range requests {
		requests[i] = filepath.Dir(requests[i])
	}
	return requests
}

func (f fixture) handler() *Handler {
	return NewHandler(Config{
		Controllers: kinds.All(), Settings: f.Settings, Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return f.now },
	})
}

func post(handler http.Handler, route string, body []byte) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, route, bytes.NewReader(body)))
	return recorder
}

func TestFixtures(t *testing.T) {
	for _, dir := range fixtureDirs(t) {
		t.Run(strings.TrimPrefix(filepath.ToSlash(dir), "testdata/"), func(t *testing.T) {
			f := loadFixture(t, dir)
			handler := f.handler()
			got := post(handler, f.route, f.request)
			require.Equal(t, http.StatusOK, got.Code, got.Body.String())

			customize := strings.HasSuffix(f.route, "/customize")
			have := json.RawMessage(got.Body.Bytes())
			if !customize {
				have = synctest.As[json.RawMessage](t, effectOf(t, f.world(t).Children, synctest.As[synctest.Answer](t, have)).omitting(f.Omit))
			}
			golden := filepath.Join(dir, "response.json")
			if *update {
				require.NoError(t, os.WriteFile(golden, []byte(indent(gjson.ParseBytes(have), "")+"\n"), 0o600))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			assert.JSONEq(t, string(want), string(have))
			assert.Equal(t, got.Body.String(), post(handler, f.route, f.request).Body.String(), "the same request gets the same answer")

			if !customize {
				world := f.world(t)
				checkAnswer(t, world, synctest.As[synctest.Answer](t, json.RawMessage(got.Body.Bytes())))
				checkAnswer(t, world, world.Settle())
			}
		})
	}
}

// An upgrade may add children and update them. It must not run a Job again, or change what a workload's pods run.
func TestAnUpgradeFromTheLastReleaseRunsAndRestartsNothing(t *testing.T) {
	for _, controller := range kinds.All() {
		t.Run(controller.Parent.Kind, func(t *testing.T) {
			dir := filepath.Join("testdata", controller.Parent.Plural, lastRelease)
			if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
				t.Skip("the last release does not have this kind")
			}
			w := loadFixture(t, dir).world(t)
			if controller.Parent.Kind == "ClusterRolloutManager" {
				// It was recorded with stand-in CRDs, whose replacement the changelog names.
				w.Set(w.One("ConfigMap"), `{"job": "real", "crds": [{"name": "rollouts.argoproj.io", "origin": "Source"}]}`, "data", "report.json")
			}
			before := w.Children
			answer := w.Settle()
			assert.Equal(t, v1alpha1.ReasonReady, answer.Reason(), answer.Message())
			upgrade := effectOf(t, before, answer)
			assert.Empty(t, synctest.OfKind(upgrade.Created, "Job"))
			assert.Empty(t, upgrade.Deleted)
			for key := range upgrade.Changed {
				assert.NotRegexp(t, "^(Deployment|StatefulSet|Job)/", key)
			}
		})
	}
}

func (f fixture) world(t testing.TB) *synctest.World {
	t.Helper()
	var request struct {
		Parent            *synctest.Object
		Children, Related map[string]map[string]*synctest.Object
	}
	require.NoError(t, json.Unmarshal(f.request, &request))
	flatten := func(groups map[string]map[string]*synctest.Object) (objects []*synctest.Object) {
		for _, group := range groups {
			for _, object := range group {
				objects = append(objects, object)
			}
		}
		return objects
	}
	return &synctest.World{
		T: t, Controller: kinds.Find(request.Parent.GetKind()), Settings: f.Settings, Now: f.now,
		Parent: request.Parent, Children: flatten(request.Children), Related: flatten(request.Related),
	}
}
