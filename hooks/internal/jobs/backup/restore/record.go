package restore

import (
	"context"
	"errors"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

const maxTriggers = 1000

// record is how far the restore of one spec has come.
type record struct {
	progress
	// Triggers are all values of davit.dev/run that were served. Git may put an
	// earlier one back, and that must not count as new.
	Triggers []string `json:"triggers,omitempty"`

	// store is nil for a dry run, which always runs afresh.
	store *kube.Record[record]
}

// progress is that of one run, over all its attempts.
type progress struct {
	// Backup is the one that was chosen, and SHA256 its checksum.
	Backup string `json:"backup"`
	SHA256 string `json:"sha256,omitempty"`
	// Attempts counts those that came as far as writing.
	Attempts int `json:"attempts,omitempty"`
	// SameArgoCD says that the Argo CD had the backup's signing key before the first write.
	SameArgoCD bool `json:"sameArgoCD,omitempty"`
	// Kinds are done, with these counts. A retry must not undo what was changed in them since.
	Kinds      []string               `json:"kinds,omitempty"`
	Counts     v1alpha1.RestoreResult `json:"counts,omitzero"`
	Rejections string                 `json:"rejections,omitempty"`
	Notes      []string               `json:"notes,omitempty"`
	// Request is that of the input which finished the run.
	Request string `json:"request,omitempty"`
	// Result is set once the run has finished.
	Result *v1alpha1.RestoreResult `json:"result,omitempty"`
}

// readRecord returns a fresh record for a new spec or a new trigger.
func readRecord(ctx context.Context, run *backuprun.Run, input backup.RestoreInput) (*record, error) {
	if input.DryRun {
		// It has no later attempt to be patient for.
		return &record{progress: progress{Attempts: patientAttempts}}, nil
	}
	store := kube.Record[record]{Client: run.Client, Namespace: input.Namespace, Name: input.Record, Entry: input.Spec}
	r, err := store.Read(ctx)
	if errors.Is(err, kube.ErrDamaged) {
		return nil, task.InvalidInput.Errorf("entry %s of %s is damaged, so it is not known whether this restore has run; delete the entry to run it", input.Spec, store)
	}
	if err != nil {
		return nil, err
	}
	r.store = &store
	if input.Trigger != "" && !slices.Contains(r.Triggers, input.Trigger) {
		r.progress = progress{}
		r.Triggers = append(r.Triggers[max(len(r.Triggers)-maxTriggers, 0):], input.Trigger)
	}
	return &r, nil
}

func (r *record) save(ctx context.Context) error {
	if r.store == nil {
		return nil
	}
	return r.store.Update(ctx, func(stored *record) { *stored = *r })
}
