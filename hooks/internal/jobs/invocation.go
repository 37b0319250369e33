// Package jobs is the frame of the workers below it, and the Job's side of the contract
// in sync/task: the input, the assignment and the report.
package jobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/task"
)

// Invocation is what a worker is started with.
type Invocation struct {
	// Input is the worker's JSON document, or nil when there is no such file.
	Input []byte
	// Job is the name of the Job that runs the worker; empty outside a cluster.
	Job string
	// Assignment is nil for a worker that someone starts by hand.
	Assignment *task.Assignment
	// Client, if set, is used in place of the pod's own connection.
	Client *kube.Client
}

// Load reads the invocation from the files that a Job mounts. Only the default
// input file may be absent: one that the user names must exist.
func Load(inputPath string) (Invocation, error) {
	input, err := os.ReadFile(inputPath)
	if err != nil && (inputPath != task.InputPath || !errors.Is(err, fs.ErrNotExist)) {
		return Invocation{}, task.InvalidInput.Errorf("reading --input: %w", err)
	}
	job, err := os.ReadFile(task.JobNamePath)
	if errors.Is(err, fs.ErrNotExist) {
		return Invocation{Input: input}, nil
	} else if err != nil {
		return Invocation{}, task.InvalidInput.Errorf("reading the Job's name: %w", err)
	}
	invocation := Invocation{Input: input, Job: strings.TrimSpace(string(job))}
	assignment, err := os.ReadFile(task.AssignmentPath)
	if err == nil {
		err = json.Unmarshal(assignment, &invocation.Assignment)
	}
	if err != nil {
		return Invocation{}, task.InvalidInput.Errorf("reading whom the Job works for (is davit's server older than this image?): %w", err)
	}
	return invocation, nil
}

// decode fills the worker's own input, and returns the name of the report.
// An unknown field is an error: an image older than the server must not skip a setting in silence.
func (i Invocation) decode(into any) (report string, err error) {
	if len(i.Input) == 0 {
		return "", nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(i.Input, &fields); err != nil {
		return "", err
	}
	if name, found := fields[task.ReportField]; found {
		if err := json.Unmarshal(name, &report); err != nil {
			return "", fmt.Errorf("%s: %w", task.ReportField, err)
		}
		delete(fields, task.ReportField)
	}
	own, err := json.Marshal(fields)
	if err != nil {
		return "", err
	}
	decoder := json.NewDecoder(bytes.NewReader(own))
	decoder.DisallowUnknownFields()
	return report, decoder.Decode(into)
}
