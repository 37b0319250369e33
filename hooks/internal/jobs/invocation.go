// Package jobs is the frame of the workers below it, and the Job's side of the contract
// in sync/task: the input and the report.
package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/davit-dev/davit/sync/task"
)

// Worker is one `davit job` command.
type Worker func(context.Context, Invocation, *slog.Logger) error

// Invocation is what a worker is started with.
type Invocation struct {
	// Input is the worker's JSON document, or nil when there is no such file.
	Input []byte
	// Job is the name of the Job that runs the worker; empty outside a cluster.
	Job string
}

// Load reads the invocation from the files that a Job mounts. Only the default
// input file may be absent: one that the user names must exist.
func Load(inputPath string) (Invocation, error) {
	input, err := os.ReadFile(inputPath)
	if err != nil && (inputPath != task.InputPath || !errors.Is(err, fs.ErrNotExist)) {
		return Invocation{}, task.InvalidInput.Errorf("reading --input: %w", err)
	}
	job, err := os.ReadFile(task.JobNamePath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Invocation{}, task.InvalidInput.Errorf("reading the Job's name: %w", err)
	}
	return Invocation{Input: input, Job: strings.TrimSpace(string(job))}, nil
}

// Decode fills into from the input, and leaves it as it is when there is none.
// An unknown field is an error: an image older than the server must not skip a
// setting in silence.
func (i Invocation) Decode(into any) error {
	if len(i.Input) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(i.Input))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return task.InvalidInput.Errorf("the input does not fit this worker (is its image older than davit?): %w", err)
	}
	return nil
}
