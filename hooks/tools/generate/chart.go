package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// copyIntoChart exists because a chart can read only its own folder.
// A symbolic link would not do: Flux leaves links out when it takes a chart from Git.
func copyIntoChart() error {
	const files = "manifests/chart/files"
	if err := os.RemoveAll(files); err != nil {
		return err
	}
	for pattern, folder := range map[string]string{
		"crds/*.yaml": "crds", "controllers/*.yaml": "controllers",
		"deploy/admission.yaml": "", "deploy/roles.yaml": "", "deploy/backup-role.yaml": "", "keep.yaml": "", "monitoring/rollouts-servicemonitor.yaml": "",
	} {
		sources, err := filepath.Glob(filepath.Join("manifests", pattern))
		if err != nil {
			return err
		}
		for _, source := range sources {
			text, err := os.ReadFile(source)
			if err != nil {
				return err
			}
			if !bytes.Contains(text, []byte(generated)) {
				text = fmt.Appendf(nil, "# %s\n%s", generated, bytes.TrimPrefix(text, []byte("---\n")))
			}
			if err := writeFile(filepath.Join(files, folder, filepath.Base(source)), text); err != nil {
				return err
			}
		}
	}
	return nil
}
