// Command compat keeps the promise that an object which was valid stays valid. It
// compares the CRDs with the record in released.json, fails if they could refuse or
// drop anything that the record allows, and otherwise brings the record up to date.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/davit-dev/davit/hooks/internal/manifest"
)

const recordPath = "hooks/tools/compat/released.json"

func main() {
	if err := ratchet(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\n\nIf you can show that no valid object is refused, as with a CEL rule that was only loosened, edit %s to match.\n", err, recordPath)
		os.Exit(1)
	}
}

func ratchet() error {
	crds, err := manifest.CRDs()
	if err != nil {
		return err
	}
	now := fields{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			now.add(fmt.Sprintf("%s/%s/%s", crd.Spec.Scope, version.Name, crd.Spec.Names.Kind), *version.Schema.OpenAPIV3Schema)
		}
	}
	text, err := os.ReadFile(recordPath)
	if err != nil {
		return err
	}
	var released fields
	if err := json.Unmarshal(text, &released); err != nil {
		return fmt.Errorf("%s: %w", recordPath, err)
	}
	if err := errors.Join(breaks(released, now)...); err != nil {
		return err
	}

	// One field a line, so that a change reads well in a diff.
	var lines [][]byte
	for _, path := range slices.Sorted(maps.Keys(now)) {
		line, err := json.Marshal(fields{path: now[path]})
		if err != nil {
			return err
		}
		lines = append(lines, line[1:len(line)-1])
	}
	return os.WriteFile(recordPath, fmt.Appendf(nil, "{\n%s\n}\n", bytes.Join(lines, []byte(",\n"))), 0o644) //nolint:gosec // a source file
}
