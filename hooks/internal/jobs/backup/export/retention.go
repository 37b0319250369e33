package export

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// tidy refreshes argocd-backup.yaml, checks the older backups, prunes, and lists what is left. What goes wrong
// is only noted: the backup is good, a bucket may forbid changes on purpose, and each retry would add
// a backup that pushes an older one out.
func (e exporter) tidy(ctx context.Context, newest *archive.Manifest) (retained *backup.Retained, notes []string) {
	entries, err := archive.List(ctx, e.store)
	var own []proven
	var prunable []string
	if err == nil {
		own, err = e.own(ctx, entries)
	}
	if err == nil {
		prunable, err = e.inherited(ctx, entries)
	}
	if err != nil {
		return nil, []string{fmt.Sprintf("%s was not refreshed, and old backups were not pruned: %.500s.", archive.ImportName, err)}
	}

	held := e.stillHeld(newest.Held)
	spared := slices.Clone(held)
	note, err := archive.RefreshImport(ctx, e.store, entries, newest, e.input.Storage.Directory)
	if err != nil {
		note = fmt.Sprintf("%s was not refreshed: %.500s.", archive.ImportName, err)
	}
	if note != "" {
		// Without the backup that it is a copy of, it could not be verified.
		for _, entry := range entries {
			spared = append(spared, entry.CopyOf)
		}
	}
	verified, unread := e.verifyInTurn(ctx, own, newest)
	surplus := slices.DeleteFunc(e.surplus(own, newest), func(name string) bool { return slices.Contains(spared, name) })
	lost := e.losses(own, surplus)

	var expired []string
	for _, older := range own {
		// A manifest that the keys do not prove may be that of another export.
		ours := older.manifest != nil || older.HasFile && !older.HasManifest
		// Only those older than the one just made count, so two runs at once cannot remove each other's.
		if slices.Contains(surplus, older.Name) && ours && older.Name < newest.Name && slices.Contains(prunable, older.OriginID) {
			expired = append(expired, older.Name)
		}
	}
	left, refusal := e.prune(ctx, own, expired)
	notes = []string{note, unread, refusal, e.futureNote(own)}
	if len(left) < len(own) && e.store.Versioned(ctx, newest.Name) {
		notes = append(notes, "The bucket keeps versions, so pruning frees no space unless a lifecycle rule expires old versions.")
	}
	retained = &backup.Retained{Backups: e.listed(ctx, entries, left, held), Lost: lost, Verified: verified}
	for _, kept := range left {
		listed := slices.ContainsFunc(retained.Backups, func(b v1alpha1.RetainedBackup) bool { return b.Name == kept.Name })
		if kept.whole() && !listed && len(retained.Unlisted) < maxUnlisted {
			retained.Unlisted = append(retained.Unlisted, kept.Name)
		}
	}
	return retained, slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// rule keeps the newest backup of each of some periods.
type rule struct {
	count  int
	period func(time.Time) string
	last   string
}

func (e exporter) rules() []*rule {
	zone, err := time.LoadLocation(e.input.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	by := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return t.In(zone).Format(layout) }
	}
	rules := []*rule{
		{count: e.input.KeepLast, period: by(time.RFC3339Nano)},
		{count: e.input.KeepDaily, period: by(time.DateOnly)},
		{count: e.input.KeepWeekly, period: func(t time.Time) string { return fmt.Sprint(t.In(zone).ISOWeek()) }},
		{count: e.input.KeepMonthly, period: by("2006-01")},
	}
	return slices.DeleteFunc(rules, func(r *rule) bool { return r.count == 0 })
}

// surplus returns the backups that retention does not keep. One that is not whole is judged like any other,
// but uses up no place. As in restic, a rule that has places left keeps the oldest backup too.
func (e exporter) surplus(own []proven, newest *archive.Manifest) (names []string) {
	// A clock that is far ahead must not make every backup look old, so the storage's clock counts too.
	now := newest.Created
	if i := slices.IndexFunc(own, func(p proven) bool { return p.Name == newest.Name }); i >= 0 && own[i].InFuture(own[i].Stored) && !own[i].Stored.IsZero() {
		now = own[i].Stored
	}
	rules := e.rules()
	for i, candidate := range own {
		if candidate.InFuture(e.now) {
			continue
		}
		// One that was whole at the last run was kept as the oldest, too.
		oldest := (candidate.whole() || candidate.expected) && !slices.ContainsFunc(own[i+1:], proven.whole)
		kept := len(rules) == 0
		for _, r := range rules {
			if period := r.period(candidate.Time); r.count > 0 && (period != r.last || oldest) {
				if kept = true; candidate.whole() {
					r.count, r.last = r.count-1, period
				}
			}
		}
		if !kept || e.input.MaxAge > 0 && now.Sub(candidate.Time) > e.input.MaxAge {
			names = append(names, candidate.Name)
		}
	}
	return names
}

// prune goes on past a backup that it may not delete: under a lock, the newer ones are refused and the older ones are not.
func (e exporter) prune(ctx context.Context, own []proven, expired []string) (left []proven, note string) {
	var failure error
	failed := 0
	for _, candidate := range own {
		if !slices.Contains(expired, candidate.Name) {
			left = append(left, candidate)
			continue
		}
		if down := task.FailureOf(failure).Code == task.Unreachable.Code; !down {
			err := archive.Remove(ctx, e.store, candidate.Name)
			if err == nil {
				e.Log.Info("pruned", "name", candidate.Name)
				continue
			}
			failure = err
		}
		left, failed = append(left, candidate), failed+1
	}
	if failure != nil {
		note = fmt.Sprintf("%d of %d old backups were not pruned, and the next run tries again: %.500s.", failed, len(expired), failure)
	}
	return left, note
}

func (e exporter) futureNote(own []proven) string {
	var names []string
	for _, found := range own {
		if found.InFuture(e.now) {
			names = append(names, found.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("These backups are dated in the future, so they are neither used as the latest nor pruned: %s.", argocd.Enumerate(names))
}
