package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestTheTableHasEveryReasonThatAFixtureShows(t *testing.T) {
	reasons, err := readReasons(root)
	require.NoError(t, err)
	var names []string
	for _, r := range reasons {
		names = append(names, r.name)
	}
	seen := 0
	for _, path := range glob(t, "hooks/internal/server/testdata/*/*/response.json") {
		for _, shown := range gjson.Get(readText(t, path), "[status.conditions.#.reason,status.history.#.reason].@flatten").Array() {
			assert.Contains(t, names, shown.Str, path)
			seen++
		}
	}
	assert.NotZero(t, seen)
}
