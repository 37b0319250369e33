package crds

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

// atOnce is small because large CRDs are costly to validate. With more, a busy API server times out on all of them.
const atOnce = 2

// inParallel calls work for every index below count, and returns the error of the lowest that fails.
func inParallel(count int, work func(i int) error) error {
	errs := make([]error, count)
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error {
			errs[i] = work(i)
			return nil
		})
	}
	return cmp.Or(group.Wait(), cmp.Or(errs...))
}
