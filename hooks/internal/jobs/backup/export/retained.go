package export

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// How many backups status lists. Many clusters can share one folder, so few of the others' manifests are read.
const (
	listedOwn    = 80
	listedOthers = 20
)

// listed returns the backups to choose from, newest first. In a rebuilt cluster, those of other origins are the ones that matter.
func (e exporter) listed(ctx context.Context, entries []archive.Entry, own []proven, held []string) (listed []v1alpha1.RetainedBackup) {
	add := func(found proven) {
		if found.whole() {
			origin := ""
			if found.manifest.Origin != e.origin {
				origin = found.manifest.Origin.String()
			}
			listed = append(listed, v1alpha1.RetainedBackup{
				Name:   found.Name,
				Time:   metav1.NewTime(found.manifest.Created),
				Counts: found.manifest.Counts,
				Origin: origin,
				Held:   slices.Contains(held, found.Name),
			})
		}
	}
	for i, found := range slices.DeleteFunc(slices.Clone(own), func(p proven) bool { return !p.whole() }) {
		if i < listedOwn-len(held) || slices.Contains(held, found.Name) {
			add(found)
		}
	}
	others := slices.DeleteFunc(slices.Clone(entries), func(entry archive.Entry) bool { return !entry.HasManifest || e.owns(entry) })
	for _, entry := range others[max(len(others)-listedOthers, 0):] {
		// One that cannot be read cannot be restored either.
		found, _ := e.prove(ctx, entry)
		add(found)
	}
	slices.SortStableFunc(listed, func(a, b v1alpha1.RetainedBackup) int { return b.Time.Compare(a.Time.Time) })
	return listed
}
