package kinds_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds"
)

// The mark of a kind that the list lacks would stay on a CRD for ever, and keep others from deleting it.
func TestEveryClusterScopedKindCanUseCRDs(t *testing.T) {
	var plurals []string
	for _, controller := range kinds.All() {
		if controller.Parent.Cluster {
			plurals = append(plurals, controller.Parent.Plural)
		}
	}
	assert.ElementsMatch(t, plurals, crds.UserResources(), "A is the catalog's cluster-scoped kinds, B is crds.UserResources")
}
