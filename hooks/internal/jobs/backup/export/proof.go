package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// These bound the report.
const (
	maxLosses   = 200
	maxUnlisted = 920
)

// proven is a backup of the export's line.
type proven struct {
	archive.Entry
	// manifest is nil unless one of the export's keys proves it.
	manifest *archive.Manifest
	// fault is empty for a backup that can be restored.
	fault backup.LossCause
	// expected is set if the run before has left it, or has found it lost.
	expected bool
}

func (p proven) whole() bool { return p.fault == "" }

// owns goes by the name alone.
func (e exporter) owns(entry archive.Entry) bool {
	return entry.OriginID != "" && entry.CopyOf == "" && slices.Contains(e.line, entry.OriginID)
}

// prove checks a backup against its manifest, without reading the file.
func (e exporter) prove(ctx context.Context, entry archive.Entry) (proven, error) {
	found := proven{Entry: entry, fault: backup.Damaged}
	if !entry.HasFile {
		found.fault = backup.Gone
	}
	if !entry.HasManifest {
		return found, nil
	}
	manifest, err := archive.ReadManifest(ctx, e.store, entry.Name)
	if err == nil {
		err = manifest.Check(e.key)
	}
	switch code := task.FailureOf(err).Code; {
	case code == backup.WrongKey.Code && entry.HasFile:
		found.fault = backup.OtherKey
	case errors.Is(err, fs.ErrNotExist), code == backup.WrongKey.Code, code == backup.BackupDamaged.Code, code == task.Unsupported.Code:
	case err != nil:
		return found, err
	case manifest.Name == entry.Name && manifest.Origin.ID() == entry.OriginID:
		found.manifest = manifest
		if entry.HasFile && entry.Size == manifest.Size {
			found.fault = ""
		}
	}
	return found, nil
}

// own returns the backups of the export's line, newest first, with those that have vanished. Retention counts and touches no others.
func (e exporter) own(ctx context.Context, entries []archive.Entry) (own []proven, err error) {
	expected := slices.Clone(e.before.Unlisted)
	for _, retained := range e.before.Backups {
		expected = append(expected, retained.Name)
	}
	for _, loss := range e.before.Lost {
		expected = append(expected, loss.Name)
	}
	entries = slices.Clone(entries)
	for _, name := range expected {
		if !slices.ContainsFunc(entries, func(entry archive.Entry) bool { return entry.Name == name }) {
			entries = append(entries, archive.Named(name))
		}
	}
	for _, entry := range entries {
		if !e.owns(entry) {
			continue
		}
		found, err := e.prove(ctx, entry)
		if err != nil {
			return nil, err
		}
		found.expected = slices.Contains(expected, entry.Name)
		own = append(own, found)
	}
	slices.SortFunc(own, func(a, b proven) int { return strings.Compare(b.Name, a.Name) })
	return own, nil
}

// verifyInTurn reads the next older backup in full, and so in time all of them. It reads again those
// that were damaged in spite of their size, since only that can show them mended.
func (e exporter) verifyInTurn(ctx context.Context, own []proven, newest *archive.Manifest) (verified, note string) {
	older := func(than string) int {
		return slices.IndexFunc(own, func(p proven) bool { return p.whole() && p.Name < than && p.Name != newest.Name })
	}
	turn := older(e.before.Verified)
	if turn < 0 {
		turn = older(newest.Name)
	}
	for i, candidate := range own {
		wasDamaged := slices.ContainsFunc(e.before.Lost, func(loss backup.Loss) bool { return loss.Name == candidate.Name && loss.Cause == backup.Damaged })
		if i != turn && (!wasDamaged || !candidate.whole()) {
			continue
		}
		stored, err := archive.Open(ctx, e.store, candidate.Name, e.key)
		if err == nil {
			err = stored.Decrypt(ctx, io.Discard)
		}
		switch {
		case err == nil:
			e.Log.Info("an older backup is whole", "name", candidate.Name)
		case wasDamaged || task.FailureOf(err).Code == backup.BackupDamaged.Code:
			own[i].fault = backup.Damaged
		default:
			note = fmt.Sprintf("%s could not be verified: %.300s.", candidate.Name, err)
		}
		if i == turn {
			verified = candidate.Name
		}
	}
	return verified, note
}

// losses returns the backups that cannot be restored although retention keeps them, and those that were lost before.
func (e exporter) losses(own []proven, surplus []string) (lost []backup.Loss) {
	for _, candidate := range own {
		loss := backup.Loss{Name: candidate.Name, Cause: candidate.fault, Found: time.Now().UTC().Truncate(time.Second)}
		known := slices.IndexFunc(e.before.Lost, func(loss backup.Loss) bool { return loss.Name == candidate.Name })
		unfinished := !candidate.HasManifest && !candidate.expected
		switch {
		case candidate.whole():
			continue
		case known >= 0:
			loss.Found = e.before.Lost[known].Found
		case candidate.fault == backup.OtherKey: // However old it is, the user's copy of the key may not open the new ones.
		case unfinished, slices.Contains(surplus, candidate.Name):
			continue
		}
		e.Log.Error("a backup "+string(loss.Cause), "name", loss.Name)
		lost = append(lost, loss)
	}
	return lost[:min(len(lost), maxLosses)]
}
