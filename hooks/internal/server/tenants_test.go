package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
)

// Metacontroller sends whatever a tenant has labelled, and to a ClusterRolloutManager all RolloutManagers.
func TestTenantsCannotFillTheRequestOfAClusterScopedParent(t *testing.T) {
	object := func(apiVersion, kind string, i int, padding string) *synctest.Object {
		return &synctest.Object{Object: map[string]any{
			"apiVersion": apiVersion, "kind": kind, "data": map[string]any{"a": padding},
			"metadata": map[string]any{"namespace": "tenant", "name": fmt.Sprint("flood-", i), "creationTimestamp": "2100-01-01T00:00:00Z"},
		}}
	}
	for name, flood := range map[string]struct {
		count   int
		padding string
	}{
		"many large objects":    {12, strings.Repeat("x", 1<<20)},
		"a host of small ones":  {10001, ""},
		"one with many escapes": {1, strings.Repeat("\x01", 1<<20)},
	} {
		for _, plural := range kinds.ClusterScoped() {
			t.Run(name+"/"+plural, func(t *testing.T) {
				dir := filepath.Join("testdata", plural, lastRelease)
				if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
					dir = filepath.Join("testdata", plural, "settled")
				}
				f := loadFixture(t, dir)
				w := f.world(t)
				want := post(f.handler(), f.route, w.Request())
				for i := range flood.count {
					w.Children = append(w.Children, object("v1", "ConfigMap", i, flood.padding))
					w.Related = append(w.Related, object("apps/v1", "Deployment", i, flood.padding), object("davit.dev/v1alpha1", "RolloutManager", i, flood.padding))
				}
				have := post(f.handler(), f.route, w.Request())
				require.Equal(t, http.StatusOK, have.Code, "%.300s", have.Body)
				assert.JSONEq(t, want.Body.String(), have.Body.String())
			})
		}
	}
}

func TestTrimmingKeepsAllThatAParentUses(t *testing.T) {
	for _, dir := range fixtureDirs(t) {
		f := loadFixture(t, dir)
		if f.world(t).Controller.Parent.Cluster {
			large := append(f.world(t).Request(), strings.Repeat(" ", untrimmedBody)...)
			assert.Equal(t, post(f.handler(), f.route, f.world(t).Request()).Body.String(), post(f.handler(), f.route, large).Body.String(), dir)
		}
	}
}

func TestATeamCannotFillTheRequestOfItsClass(t *testing.T) {
	f := loadFixture(t, filepath.Join("testdata", "bucketclasses", "settled"))
	for name, flood := range map[string]struct {
		count int
		path  []string
		size  int
	}{
		"large annotations": {160, []string{"metadata", "annotations", "a"}, 250 << 10},
		"large specs":       {40, []string{"spec", "policy"}, 1 << 20},
		"a host of Buckets": {10001, []string{"spec", "quota"}, 0},
	} {
		w := f.world(t)
		for i := range flood.count {
			bucket := synctest.Parse(t, fmt.Sprintf(
				`{"apiVersion": "davit.dev/v1alpha1", "kind": "Bucket", "metadata": {"namespace": "a-tenant", "name": "flood-%d"}, "spec": {"className": "standard"}}`, i))
			w.Set(bucket, strings.Repeat("x", flood.size), flood.path...)
			w.Related = append(w.Related, bucket)
		}
		have := post(f.handler(), f.route, w.Request())
		require.Equal(t, http.StatusOK, have.Code, "%s: %.300s", name, have.Body)
		answer := synctest.As[synctest.Answer](t, json.RawMessage(have.Body.Bytes()))
		assert.Equal(t, v1alpha1.ReasonReady, answer.Reason(), name)
		assert.Equal(t, "shop.uploads", synctest.OfKind(answer.Children, "BucketBinding")[0].GetName(), name)
	}
}
