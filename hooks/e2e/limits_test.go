//go:build cluster

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// podMemoryMiB is the limit in manifests/deploy.
const podMemoryMiB = 128

func TestFiftyHostileRequestsAtOnceStayUnderThePodsMemoryLimit(t *testing.T) {
	// The spec is refused, so every child must be kept: the dearest answer there is.
	request := func(spec, children string) string {
		return `{"parent":{"apiVersion":"davit.dev/v1alpha1","kind":"RolloutManager","metadata":{"name":"a","namespace":"ns"},"spec":{"namespaceScoped":false` +
			spec + `}},"children":{"ConfigMap.v1":{` + children + `}}}`
	}
	children := func(count int, data string) string {
		list := make([]string, count)
		for i := range list {
			list[i] = fmt.Sprintf(`"%[1]d":{"metadata":{"name":"c%[1]d","namespace":"ns"},"data":%[2]s}`, i, data)
		}
		return strings.Join(list, ",")
	}
	// Only a cluster-scoped parent's request is read past the limit.
	flooded := func(children string) string {
		return `{"parent":{"apiVersion":"davit.dev/v1alpha1","kind":"ClusterRolloutManager","metadata":{"name":"cluster"},"spec":{"namespaceScoped":true,"namespace":"ns"}},` +
			`"children":{"ConfigMap.v1":{` + children + `}}}`
	}
	ofATenant := strings.ReplaceAll(children(6, `{"a":"`+strings.Repeat(`\u0001`, 3<<19)+`"}`), `"ns"`, `"tenant"`)
	hooks := buildHostHooks(t)
	for name, c := range map[string]struct {
		body   string
		status int
	}{
		"over the limit":         {strings.Repeat(" ", 40<<20), http.StatusRequestEntityTooLarge},
		"nested":                 {strings.Repeat("[", 31<<20), http.StatusBadRequest},
		"too many values":        {request(`,"env":[{}`+strings.Repeat(",{}", 1<<20)+"]", ""), http.StatusBadRequest},
		"nearly too many values": {request(`,"pod":{"tolerations":[{}`+strings.Repeat(",{}", 19000)+"]}", ""), http.StatusOK},
		"too many children":      {request("", children(200000, "{}")), http.StatusBadRequest},
		"many children":          {request("", children(10000, `{"a":"`+strings.Repeat("x", 3000)+`"}`)), http.StatusOK},
		"the largest answer":     {request("", children(31, `{"a":"`+strings.Repeat("x", 1<<20)+`"}`)), http.StatusOK},
		"a tenant's objects":     {flooded(ofATenant), http.StatusOK},
		"lists of tiny items":    {request("", children(8, "[0"+strings.Repeat(",0", 19<<16)+"]")), http.StatusOK},
	} {
		t.Run(name, func(t *testing.T) {
			hooks.start(t)
			route := "/hooks/rolloutmanagers/sync"
			if strings.Contains(c.body[:100], "ClusterRolloutManager") {
				route = "/hooks/clusterrolloutmanagers/sync"
			}
			var (
				group    sync.WaitGroup
				lock     sync.Mutex
				statuses = map[int]int{}
			)
			for range 50 {
				group.Go(func() {
					// A reader of unknown length, so that the server cannot refuse by the header.
					r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+hooks.address+route, io.MultiReader(strings.NewReader(c.body)))
					assert.NoError(t, err)
					response, err := http.DefaultClient.Do(r)
					if err != nil {
						return // a refusal can close the connection while the body is still being sent
					}
					defer response.Body.Close()
					_, _ = io.Copy(io.Discard, response.Body)
					lock.Lock()
					defer lock.Unlock()
					statuses[response.StatusCode]++
				})
			}
			group.Wait()
			peak := hooks.MiB(t, "VmHWM")
			t.Logf("peak %.0f MiB, statuses %v", peak, statuses)
			assert.Less(t, peak, float64(podMemoryMiB))
			require.Positive(t, statuses[c.status])
			delete(statuses, c.status)
			delete(statuses, http.StatusTooManyRequests)
			delete(statuses, http.StatusRequestTimeout)
			assert.Empty(t, statuses)
		})
	}
}
