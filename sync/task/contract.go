// Package task runs a worker as a Job: its runs, retries and rights, and the
// contract between sync and the worker. Like all of sync, it does no I/O.
package task

import "github.com/davit-dev/davit/sync/api/v1alpha1"

const (
	// InputPath is where a worker finds its input, a JSON document. It is a
	// file because the kubelet would expand $(…) in env and args.
	InputPath = inputDir + "/" + inputFile
	// InputAnnotation on the pod is the source of that file.
	InputAnnotation = v1alpha1.Group + "/input"
	// JobNamePath is where a worker finds the name of its Job.
	JobNamePath = inputDir + "/" + jobNameFile
	// ReportKey is the entry of a report ConfigMap that the worker writes.
	ReportKey = "report.json"

	inputDir    = "/etc/davit/task"
	inputFile   = "input.json"
	jobNameFile = "job"
)
