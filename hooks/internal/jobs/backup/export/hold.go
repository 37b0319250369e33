package export

import (
	"context"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/sync/task"
)

// held returns the backups that retention must keep once next is written: the one before it, if next
// has lost most of its Applications, and those that were held already. Each manifest passes the
// list on to the next, so a hold needs neither status nor a file that a locked bucket would refuse to change.
func (e exporter) held(ctx context.Context, entries []archive.Entry, next *archive.Manifest) ([]string, error) {
	var held []string
	for _, entry := range slices.Backward(entries) {
		if !e.owns(entry) {
			continue
		}
		previous, err := e.prove(ctx, entry)
		switch {
		case err != nil && (ctx.Err() != nil || task.FailureOf(err).Code == task.Unreachable.Code):
			return nil, err
		case err != nil:
			// An archived manifest must not stop all new backups. It may describe the last good one.
			held = append(held, entry.Name)
			continue
		case previous.manifest == nil:
			continue
		}
		held = append(held, previous.manifest.Held...)
		if !previous.whole() || previous.InFuture(e.now) {
			continue
		}
		if next.LostMostOf(previous.manifest) {
			held = append(held, previous.Name)
		}
		break
	}
	slices.Sort(held)
	gone := func(name string) bool {
		return !slices.ContainsFunc(entries, func(entry archive.Entry) bool { return entry.Name == name && entry.HasFile })
	}
	return e.stillHeld(slices.DeleteFunc(slices.Compact(held), gone)), nil
}

func (e exporter) stillHeld(held []string) []string {
	return slices.DeleteFunc(slices.Clone(held), func(name string) bool { return slices.Contains(e.input.Unheld, name) })
}
