//go:build cluster

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// figures collects each figure over the rounds, and reports the medians.
type figures map[string][]float64

// add also prints the figure, since a run takes many minutes.
func (f figures) add(name string, value float64) {
	f[name] = append(f[name], value)
	fmt.Printf("round %d: %s %.2f\n", len(f[name]), name, value)
}

func (f figures) median(name string) float64 {
	return slices.Sorted(slices.Values(f[name]))[len(f[name])/2]
}

func (f figures) report(b *testing.B) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	for _, name := range slices.Sorted(maps.Keys(f)) {
		b.ReportMetric(f.median(name), name)
	}
}

func benchSetting(b *testing.B, variable, fallback string) int {
	b.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), fallback))
	require.NoError(b, err, variable)
	return n
}
