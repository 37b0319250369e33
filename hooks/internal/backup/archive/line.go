package archive

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Succession is the claim of a restored Argo CD to carry on the backups of the one that it was restored from.
type Succession struct {
	// Since is when it was restored.
	Since time.Time `json:"since"`
	// Of are its predecessors, nearest first.
	Of []Predecessor `json:"of,omitempty"`
}

// Predecessor is the Argo CD of a former cluster.
type Predecessor struct {
	// NamespaceUID is empty for backups that davit did not write.
	NamespaceUID string `json:"namespaceUID"`
	// Until is when it was succeeded. A later backup of its own shows that it was only cloned.
	Until time.Time `json:"until"`
}

// OriginID is that of the predecessor's export with this name.
func (p Predecessor) OriginID(export string) string {
	if p.NamespaceUID == "" {
		return ""
	}
	return Origin{NamespaceUID: p.NamespaceUID, Export: export}.ID()
}

// Includes tells whether the Argo CD of a namespace is one of the predecessors.
func (s Succession) Includes(namespaceUID string) bool {
	return slices.ContainsFunc(s.Of, func(p Predecessor) bool { return p.NamespaceUID == namespaceUID })
}

// Standing ends the succession before the first predecessor that has gone on making backups.
func (s Succession) Standing(export string, entries []Entry) Succession {
	for i, predecessor := range s.Of {
		id := predecessor.OriginID(export)
		if slices.ContainsFunc(entries, func(e Entry) bool {
			// Both clocks must agree. Of the files that davit did not write, all others are copies that davit has made.
			later := e.Time.After(predecessor.Until) && e.Stored.After(predecessor.Until)
			return e.OriginID == id && e.CopyOf == "" && later && (id != "" || e.Name == ImportName)
		}) {
			return Succession{Since: s.Since, Of: s.Of[:i]}
		}
	}
	return s
}

// OriginIDs are those of an origin and of its predecessors.
func (s Succession) OriginIDs(origin Origin) []string {
	ids := []string{origin.ID()}
	for _, predecessor := range s.Of {
		ids = append(ids, predecessor.OriginID(origin.Export))
	}
	return ids
}

// Line is the backups of one export, in one cluster and in those that it succeeds.
type Line struct {
	// Head is the newest manifest of the latest cluster, or nil if the keys prove none. Its succession is the one that stands.
	Head *Manifest
	// OriginIDs begin with the latest cluster's.
	OriginIDs []string
	// Entries are the complete backups, newest first.
	Entries []Entry
}

// Lines groups the backups of a listing. Those that davit did not write count as one origin.
// An origin is in two lines if two clusters were restored from it.
func Lines(ctx context.Context, store storage.Store, key Key, entries []Entry) ([]Line, error) {
	complete := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.HasFile || e.CopyOf != "" || e.OriginID != "" && !e.HasManifest })
	slices.Reverse(complete)
	var lines []Line
	var succeeded []string
	for _, newest := range complete {
		if slices.ContainsFunc(lines, func(line Line) bool { return line.OriginIDs[0] == newest.OriginID }) {
			continue
		}
		line := Line{OriginIDs: []string{newest.OriginID}}
		head, err := newestManifest(ctx, store, key, complete, newest.OriginID)
		if err != nil {
			return nil, err
		}
		line.Head = head
		if head != nil {
			head.Succession = head.Succession.Standing(head.Origin.Export, entries)
			line.OriginIDs = head.Succession.OriginIDs(head.Origin)
			succeeded = append(succeeded, line.OriginIDs[1:]...)
		}
		line.Entries = slices.DeleteFunc(slices.Clone(complete), func(e Entry) bool { return !slices.Contains(line.OriginIDs, e.OriginID) })
		lines = append(lines, line)
	}
	heads := slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return slices.Contains(succeeded, line.OriginIDs[0]) })
	if len(heads) == 0 {
		return lines, nil // Wrong clocks can make two origins succeed each other.
	}
	return heads, nil
}

// newestManifest passes over damaged ones, and gives up at one of another key: in a shared folder, all of that origin's are.
func newestManifest(ctx context.Context, store storage.Store, key Key, newestFirst []Entry, originID string) (*Manifest, error) {
	for _, entry := range newestFirst {
		if entry.OriginID != originID || originID == "" {
			continue
		}
		manifest, err := ReadManifest(ctx, store, entry.Name)
		if err == nil {
			err = manifest.Check(key)
		}
		switch code := task.FailureOf(err).Code; {
		case err == nil && manifest.Origin.ID() == originID:
			return manifest, nil
		case ctx.Err() != nil, code == task.Unreachable.Code:
			return nil, cmp.Or(err, ctx.Err())
		case code == backup.WrongKey.Code:
			return nil, nil
		}
	}
	return nil, nil
}
