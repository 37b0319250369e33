package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// How much of a storage a refusal lists.
const (
	shownLines   = 6
	shownPerLine = 3
)

// shelf is a storage as a restore finds it.
type shelf struct {
	store   storage.Store
	entries []archive.Entry
	lines   []archive.Line
}

func readShelf(ctx context.Context, store storage.Store, key archive.Key) (s shelf, err error) {
	s.store = store
	if s.entries, err = archive.List(ctx, store); errors.Is(err, storage.ErrNoBucket) {
		return s, backup.BackupNotFound.Errorf("%w", err)
	}
	if err == nil {
		s.lines, err = archive.Lines(ctx, store, key, s.entries)
	}
	return s, err
}

// ErrEmpty says that the storage was listed, and holds nothing of any backup.
var ErrEmpty = errors.New("there is no backup")

// choose returns the backup that the spec names, or the latest where that is beyond doubt. The notes say what it passed over.
// own has the IDs of the export's origin and of its predecessors, if the spec names an export.
func (s shelf) choose(ctx context.Context, input backup.RestoreInput, own []string) (name string, notes []string, err error) {
	lines := s.lines
	if input.Export != "" && input.Backup == "" {
		lines = s.linesOf(input.Export, own)
	}
	copied := slices.IndexFunc(s.entries, func(e archive.Entry) bool { return e.CopyOf != "" })
	switch {
	case input.Backup != "" && (input.Backup != archive.ImportName || copied < 0):
		return input.Backup, nil, nil
	case input.Backup != "" && len(lines) == 1:
		// The next export overwrites that file, so the backup behind it is what gets pinned.
		// With several lines, an export may have replaced the file that the user means.
		return s.entries[copied].CopyOf, nil, nil
	case len(s.entries) == 0:
		return "", nil, backup.BackupNotFound.Errorf("%w in %s", ErrEmpty, s.store)
	case len(lines) == 0:
		return "", nil, backup.BackupNotFound.Errorf("%s holds no complete backup%s.%s", s.store, ofExport(input.Export), s.choices(ctx, s.lines))
	case len(lines) > 1:
		return "", nil, backup.BackupAmbiguous.Errorf("%s holds backups of %d exports or clusters, of which none succeeds another.%s", s.store, len(lines), s.choices(ctx, lines))
	case input.Prune:
		return "", nil, backup.BackupAmbiguous.Errorf("prune deletes what the backup lacks, so the backup must be named.%s", s.choices(ctx, lines))
	}
	return s.latest(ctx, lines[0])
}

func ofExport(export string) string {
	if export == "" {
		return ""
	}
	return " of export " + export
}

// linesOf returns an export's own line. Before it has one, the lines of its name are candidates, and those that name no export.
func (s shelf) linesOf(export string, own []string) []archive.Line {
	for _, id := range own {
		if i := slices.IndexFunc(s.lines, func(line archive.Line) bool { return line.OriginIDs[0] == id }); i >= 0 {
			return s.lines[i : i+1]
		}
	}
	// A clone takes the export for lost until its next backup.
	for _, line := range s.lines {
		if i := slices.Index(line.OriginIDs, own[0]); i >= 0 {
			line.OriginIDs, line.Head = line.OriginIDs[i:], nil
			line.Entries = slices.DeleteFunc(slices.Clone(line.Entries), func(e archive.Entry) bool { return !slices.Contains(line.OriginIDs, e.OriginID) })
			return []archive.Line{line}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.lines), func(line archive.Line) bool { return line.Head != nil && line.Head.Origin.Export != export })
}

// succession is the claim of the Argo CD that a backup is restored into. It takes over the backup's whole line, also the clusters that came after it.
func (s shelf) succession(source *archive.Backup, identity string) archive.Succession {
	now := time.Now().UTC()
	claim := archive.Succession{Since: now, Of: []archive.Predecessor{{Until: now}}}
	head := source.Manifest
	holding := slices.DeleteFunc(slices.Clone(s.lines), func(line archive.Line) bool {
		return !slices.ContainsFunc(line.Entries, func(e archive.Entry) bool { return e.Name == source.Name })
	})
	// A clone that takes this Argo CD for lost is not its predecessor.
	if len(holding) == 1 && (head == nil || head.Origin.NamespaceUID != identity) {
		head = cmp.Or(holding[0].Head, head)
	}
	if head != nil {
		claim.Of[0].NamespaceUID = head.Origin.NamespaceUID
		claim.Of = append(claim.Of, head.Succession.Of...)
	}
	if claim.Of[0].NamespaceUID == identity {
		return archive.Succession{}
	}
	claim.Of = slices.DeleteFunc(claim.Of, func(p archive.Predecessor) bool { return p.NamespaceUID == identity })
	return claim
}

func (s shelf) latest(ctx context.Context, line archive.Line) (name string, notes []string, err error) {
	var future []string
	// Of a predecessor's files, the copy that davit has made of argocd-operator's can be the youngest.
	entries := slices.Clone(line.Entries)
	slices.SortStableFunc(entries, func(a, b archive.Entry) int {
		return slices.Index(line.OriginIDs, a.OriginID) - slices.Index(line.OriginIDs, b.OriginID)
	})
	for _, entry := range entries {
		if entry.InFuture(time.Now()) {
			future = append(future, entry.Name)
			continue
		}
		if len(future) > 0 {
			notes = []string{fmt.Sprintf("These backups were ignored, since they are dated in the future: %s.", argocd.Enumerate(future))}
		}
		return entry.Name, notes, s.requireNoLoss(ctx, line, entry.Name)
	}
	return "", nil, backup.BackupAmbiguous.Errorf("every backup is dated in the future, so a clock is wrong.%s", s.choices(ctx, []archive.Line{line}))
}

// requireNoLoss keeps the backup of a wiped Argo CD from being restored unasked, and that of a rebuilt cluster
// whose export ran before its restore. A manifest that cannot be read is for the loading to report.
func (s shelf) requireNoLoss(ctx context.Context, line archive.Line, name string) error {
	newest, err := archive.ReadManifest(ctx, s.store, name)
	if err != nil {
		return nil
	}
	earlier := slices.Clone(newest.Held)
	for _, other := range s.lines {
		if other.Head != nil && other.Head.Origin.Export == newest.Origin.Export && other.Head.Created.Before(line.Entries[len(line.Entries)-1].Time) {
			earlier = append(earlier, other.Head.Name)
		}
	}
	for _, candidate := range slices.Backward(earlier) {
		if fuller, err := archive.ReadManifest(ctx, s.store, candidate); err == nil && newest.LostMostOf(fuller) {
			return backup.BackupAmbiguous.Errorf("the latest backup has less than half the Applications of an earlier backup:\n  %s\n  %s",
				describe(name, newest), describe(candidate, fuller))
		}
	}
	return nil
}

func describe(name string, manifest *archive.Manifest) string {
	return fmt.Sprintf("%s (Applications: %d), by export %.100s", name, manifest.Applications(), manifest.Origin)
}

func (s shelf) choices(ctx context.Context, lines []archive.Line) string {
	if len(lines) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(" The newest of each export and cluster (`davit backup list` shows all):")
	for _, line := range lines[:min(len(lines), shownLines)] {
		for _, entry := range line.Entries[:min(len(line.Entries), shownPerLine)] {
			choice := entry.Name
			if !entry.HasManifest {
				choice += " (no manifest)"
			} else if manifest, err := archive.ReadManifest(ctx, s.store, entry.Name); err == nil {
				choice = describe(entry.Name, manifest)
			}
			text.WriteString("\n  " + choice)
		}
	}
	return text.String()
}

// withChoices adds the other backups to an error that another backup would avoid.
func (s shelf) withChoices(ctx context.Context, cause error) error {
	if len(s.lines) == 0 || !slices.Contains([]task.Failure{backup.BackupNotFound, backup.BackupDamaged, backup.NothingMatched}, task.FailureOf(cause)) {
		return cause
	}
	return fmt.Errorf("%w.%s", cause, s.choices(ctx, s.lines))
}
