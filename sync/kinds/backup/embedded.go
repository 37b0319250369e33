package backup

import (
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/task"
)

// EmbeddedRestore is for another kind whose worker restores a backup. It returns a template that lacks its
// call and its account, the way to the storage for the worker's input, and what of the storage is a task's input.
func EmbeddedRestore(from v1alpha1.BackupStorage, labels map[string]string, overrides v1alpha1.Pod) (template task.Template, access Access, inputs any) {
	spec := workerPod("worker", labels, overrides)
	access = storageOf(from, "").mountWithSecret(&spec, true)
	return task.Template{Pod: spec, Deadline: backupDeadline}, access, storageInputs(from)
}
