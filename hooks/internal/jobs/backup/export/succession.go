package export

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
)

// findSuccession goes by the export's last manifest unless there has been a restore since: a predecessor that
// was seen alive stays out of the line, also once the backups that showed it are pruned.
func (e exporter) findSuccession(ctx context.Context, entries []archive.Entry) (archive.Succession, error) {
	claim, err := e.Succession(ctx)
	if err != nil {
		return claim, err
	}
	if last := e.newestOf(ctx, entries, e.origin.ID()); last != nil && !last.Succession.Since.Before(claim.Since) {
		claim = last.Succession
	}
	return claim.Standing(e.origin.Export, entries), nil
}

// newestOf returns the newest manifest of an origin, or nil if that cannot be proven.
func (e exporter) newestOf(ctx context.Context, entries []archive.Entry, originID string) *archive.Manifest {
	for _, entry := range slices.Backward(entries) {
		if entry.OriginID == originID && entry.HasManifest {
			found, _ := e.prove(ctx, entry)
			return found.manifest
		}
	}
	return nil
}

func (e exporter) schedule() string {
	if e.input.Schedule == "" {
		return ""
	}
	return "TZ=" + cmp.Or(e.input.TimeZone, "UTC") + " " + e.input.Schedule
}

// inherited returns the origins whose backups the export may prune. Those of a predecessor are not
// among them while another cluster claims them too, or while it may only be waiting for its next backup.
func (e exporter) inherited(ctx context.Context, entries []archive.Entry) ([]string, error) {
	own, former := e.line[:1], e.line[1:]
	if !slices.ContainsFunc(entries, func(entry archive.Entry) bool { return slices.Contains(former, entry.OriginID) }) {
		return own, nil
	}
	if e.now.Before(e.overdue(e.newestOf(ctx, entries, former[0]))) {
		return own, nil
	}
	lines, err := archive.Lines(ctx, e.store, e.key, entries)
	return slices.DeleteFunc(slices.Clone(e.line), func(id string) bool {
		return id != own[0] && slices.ContainsFunc(lines, func(line archive.Line) bool {
			return line.OriginIDs[0] != own[0] && slices.Contains(line.OriginIDs, id)
		})
	}), err
}

// unknownSchedule is long enough for a weekly one.
const unknownSchedule = 15 * 24 * time.Hour

// overdue is when a predecessor with this last manifest has missed two backups. The release b703f93
// recorded no schedule, so one that is missing counts as none only if this export has none either.
func (e exporter) overdue(last *archive.Manifest) time.Time {
	since := e.succession.Since
	if times, err := cron.ParseStandard(cmp.Or(last, &archive.Manifest{}).Schedule); err == nil {
		return times.Next(times.Next(since))
	}
	if e.input.Schedule != "" {
		return since.Add(unknownSchedule)
	}
	return since
}
