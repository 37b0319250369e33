package table

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/cli/render"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/synctest"
)

func TestEveryJobOfTheExamplesHasOneWorker(t *testing.T) {
	workers := map[string]int{}
	for _, worker := range Workers() {
		workers[worker.Command]++
	}
	examples, err := manifest.Read("../../../../manifests/examples", nil)
	require.NoError(t, err)
	rendered, err := render.Renderer{Settings: synctest.Settings(), Now: time.Now()}.Preview(examples)
	require.NoError(t, err)
	seen := 0
	for _, child := range rendered.Objects {
		if gjson.GetBytes(child.JSON, "kind").Str == "Job" {
			command := gjson.GetBytes(child.JSON, "spec.template.spec.containers.0.args.1").Str
			assert.Equal(t, 1, workers[command], command)
			seen++
		}
	}
	assert.NotZero(t, seen)
}
