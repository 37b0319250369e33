package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/synctest"
)

type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

// against times the handler and json.Valid on the same bytes by turns, and reports the ratio.
func against(b *testing.B, f fixture, body []byte) {
	b.Helper()
	handler, writer := f.handler(), discard{http.Header{}}
	require.Equal(b, http.StatusOK, post(handler, f.route, body).Code)
	r := httptest.NewRequest(http.MethodPost, f.route, bytes.NewReader(body))
	reader := rewinder{bytes.NewReader(body)}
	r.Body = reader
	b.ReportAllocs()
	var sync, valid time.Duration
	for b.Loop() {
		reader.Reset(body)
		start := time.Now()
		handler.ServeHTTP(writer, r)
		middle := time.Now()
		if !json.Valid(body) {
			b.Fatal("the request is not JSON")
		}
		sync, valid = sync+middle.Sub(start), valid+time.Since(middle)
	}
	b.ReportMetric(float64(sync.Microseconds())/float64(b.N), "µs/sync")
	b.ReportMetric(float64(sync)/float64(valid), "×json.Valid")
	b.ReportMetric(float64(len(body))/1024, "KiB")
}

type rewinder struct{ *bytes.Reader }

func (rewinder) Close() error { return nil }

// BenchmarkSettledSync takes each kind's captured request through the whole handler.
func BenchmarkSettledSync(b *testing.B) {
	for _, dir := range fixtureDirs(b) {
		if filepath.Base(dir) != "settled" {
			continue
		}
		b.Run(filepath.Base(filepath.Dir(dir)), func(b *testing.B) {
			f := loadFixture(b, dir)
			var body bytes.Buffer
			require.NoError(b, json.Compact(&body, f.request))
			against(b, f, body.Bytes())
		})
	}
}

// BenchmarkGrowth multiplies the children of a parent that must keep them all, the
// dearest thing that a sync does. Cost is linear if the ratio stays level.
func BenchmarkGrowth(b *testing.B) {
	for _, times := range []int{1, 10, 100} {
		b.Run(fmt.Sprintf("x%d", times), func(b *testing.B) {
			f := loadFixture(b, "testdata/rolloutmanagers/settled")
			w := f.world(b)
			w.SetSpec(map[string]string{"not a label": ""}, "pod", "labels")
			w.Related = nil
			for _, child := range slices.Clone(w.Children) {
				for i := 1; i < times; i++ {
					more := child.DeepCopy()
					more.SetName(fmt.Sprint(child.GetName(), i))
					w.Children = append(w.Children, more)
				}
			}
			require.Len(b, w.Ask().Children, len(w.Children))
			require.NotEmpty(b, synctest.OfKind(w.Children, "Deployment"))
			against(b, f, w.Request())
		})
	}
}
