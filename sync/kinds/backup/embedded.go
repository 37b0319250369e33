package backup

import (
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
)

// EmbeddedRestore is for another kind whose worker restores a backup. It returns a worker that lacks
// its command and its input, the way to the storage for that input, and what of the storage is a task's input.
func EmbeddedRestore(from v1alpha1.BackupStorage, labels map[string]string, overrides v1alpha1.Pod) (worker task.Worker, access Access, inputs any) {
	spec := workerPod("worker", labels, overrides)
	access = storageOf(from, "").mountWithSecret(&spec, true)
	return task.Worker{Pod: spec, Deadline: backupDeadline, Failures: slices.Clone(restoreFailures)}, access, storageInputs(from)
}

// ExportAccount is the ServiceAccount of an export that names none.
func ExportAccount(export string) string { return composite.Name(export, "export") }
