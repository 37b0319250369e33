package server

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/synctest"
)

func measure(b *testing.B, f fixture, body []byte) {
	b.Helper()
	handler := f.handler()
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		require.Equal(b, http.StatusOK, post(handler, f.route, body).Code)
	}
}

// BenchmarkSettledSync takes each kind's captured request through the whole handler.
func BenchmarkSettledSync(b *testing.B) {
	for _, dir := range fixtureDirs(b) {
		if filepath.Base(dir) != lastRelease {
			continue
		}
		b.Run(filepath.Base(filepath.Dir(dir)), func(b *testing.B) {
			f := loadFixture(b, dir)
			w := f.world(b)
			w.Settle()
			measure(b, f, w.Request())
		})
	}
}

// BenchmarkGrowth multiplies the children of a parent that must keep them all, the
// dearest thing that a sync does. Cost is linear if the bytes per second stay level.
func BenchmarkGrowth(b *testing.B) {
	for _, times := range []int{1, 10, 100} {
		b.Run(fmt.Sprintf("x%d", times), func(b *testing.B) {
			f := loadFixture(b, "testdata/rolloutmanagers/"+lastRelease)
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
			measure(b, f, w.Request())
		})
	}
}
