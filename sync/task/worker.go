// Package task runs a worker as a Job: its runs, retries and rights, and the
// contract between sync and the worker. Like all of sync, it does no I/O.
package task

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const (
	// InputPath is where a worker finds its input, a JSON object. It is a
	// file because the kubelet would expand $(…) in env and args.
	InputPath = inputDir + "/" + inputFile
	// InputAnnotation on the pod is the source of that file.
	InputAnnotation = v1alpha1.Group + "/input"
	// ReportField is the field that the frame adds to every input. It names the
	// report, a ConfigMap in the namespace that the worker runs in.
	ReportField = "report"
	// ReportKey is the entry of that ConfigMap that the worker writes.
	ReportKey = "report.json"
	// JobNamePath is where a worker finds the name of its Job.
	JobNamePath = inputDir + "/" + jobNameFile

	inputDir    = "/etc/davit/task"
	inputFile   = "input.json"
	jobNameFile = "job"
)

// Worker declares one `davit job` command. Sync and the worker's own code both use
// the declaration, so the compiler holds them to the same Input and Report.
type Worker[Input, Report any] struct {
	// Command is the word after `davit job`.
	Command string
	// Failures are the worker's own, and shared ones with advice of its own.
	Failures []Failure
	// Standalone lets the command also run with no input and no cluster.
	Standalone bool
}

// NoReport is the Report of a worker that reports only why it failed.
type NoReport struct{}

// Call is a worker with its input.
type Call struct {
	command  string
	input    any
	failures []Failure
}

// Call gives the worker an input. The advice replaces the Fix of failures with words that fit one parent.
func (w Worker[Input, Report]) Call(input Input, advice ...Failure) Call {
	return Call{command: w.Command, input: input, failures: slices.Concat(advice, w.Failures, sharedFailures)}
}

// Read returns what the worker has reported. A report that is missing or damaged is empty.
// Whoever may write ConfigMaps in the parent's home can forge one.
func (w Worker[Input, Report]) Read(r *composite.Request, report string) Report {
	return read[Report](r, report)
}

// document is the input as the worker gets it.
func (c Call) document(report string) string {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(mustMarshal(c.input), &fields); err != nil {
		panic(fmt.Sprintf("the input of worker %s is no JSON object: %v", c.command, err))
	}
	fields[ReportField] = mustMarshal(report)
	return string(mustMarshal(fields))
}

func mustMarshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T has no JSON form: %v", value, err))
	}
	return text
}
