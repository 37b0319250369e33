package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// verification is the result for one backup.
type verification struct {
	Name string `json:"name"`
	// Result is verified, unverified or failed.
	Result string `json:"result"`
	// Time and Unsaved are those of the manifest.
	Time    time.Time      `json:"time,omitzero"`
	Unsaved []string       `json:"unsaved,omitempty"`
	Counts  map[string]int `json:"counts,omitempty"`
	Error   string         `json:"error,omitempty"`
}

func backupVerifyCommand(access *backupAccess) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify --key-file KEY FILE|FOLDER...",
		Short:   "Check that backups are whole and open with the key",
		Example: "  davit backup verify --key-file backup.key s3://backups/production/",
		Args:    someLocations,
	}
	output := bindOutput(cmd, "text", "json")
	maxAge := cmd.Flags().String("max-age", "", "fail if the newest good backup of a location is older than this, such as 26h or 2d")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		limit, valid := backup.ParseAge(*maxAge)
		if !valid && *maxAge != "" {
			return fmt.Errorf("--max-age %s is no time such as 26h or 2d", *maxAge)
		}
		key, err := access.key()
		if err != nil {
			return err
		}
		var results []verification
		var failures []error
		for _, location := range args {
			store, names, err := access.openAll(cmd.Context(), location)
			if err != nil {
				return err
			}
			var newest verification
			for _, name := range names {
				result := verifyBackup(cmd, store, name, key)
				if err := cmd.Context().Err(); err != nil {
					return err
				}
				results = append(results, result)
				if result.Time.After(newest.Time) && time.Until(result.Time) < backup.ClockSkew {
					newest = result
				}
				if output.value == "text" && result.Error == "" {
					fmt.Fprintln(cmd.OutOrStdout(), result.text())
				}
			}
			failures = append(failures, newest.shortcoming(location, limit))
		}
		if output.value == "json" {
			err = manifest.WriteJSON(cmd.OutOrStdout(), map[string]any{"backups": results})
		}
		return errors.Join(err, failedVerifications(results), errors.Join(failures...))
	}
	return cmd
}

func verifyBackup(cmd *cobra.Command, store storage.Store, name string, key archive.Key) verification {
	counts := map[string]int{}
	source, err := readBackup(cmd, store, name, key, func(document archive.Document) error {
		counts[document.Kind.Name]++
		return nil
	})
	switch {
	case err != nil:
		return verification{Name: name, Result: "failed", Error: err.Error()}
	case source.Manifest == nil:
		return verification{Name: name, Result: "unverified", Counts: counts}
	}
	return verification{Name: name, Result: "verified", Counts: counts, Time: source.Manifest.Created, Unsaved: source.Manifest.Unsaved}
}

// shortcoming says why the newest good backup of a location is not enough to recover from.
func (v verification) shortcoming(location string, maxAge time.Duration) error {
	switch {
	case len(v.Unsaved) > 0:
		return fmt.Errorf("%s is incomplete: it lacks the Applications of %s", v.Name, argocd.Enumerate(v.Unsaved))
	case maxAge > 0 && v.Time.IsZero():
		return fmt.Errorf("%s has no verified backup whose age is known", location)
	case maxAge > 0 && time.Since(v.Time) > maxAge:
		return fmt.Errorf("the newest good backup of %s was made at %s, which is more than %s ago", location, v.Time.Format(time.RFC3339), maxAge)
	}
	return nil
}

func (v verification) text() string {
	var counts []string
	for _, kind := range argocd.Kinds {
		counts = append(counts, fmt.Sprintf("%s %d", kind.Name, v.Counts[kind.Name]))
	}
	if v.Result == "unverified" {
		return fmt.Sprintf("%s: unverified, since it has no manifest; it decrypts to %s", printableLine(v.Name), strings.Join(counts, ", "))
	}
	return fmt.Sprintf("%s: verified; %s", printableLine(v.Name), strings.Join(counts, ", "))
}

func failedVerifications(results []verification) error {
	var failures []error
	for _, result := range results {
		if result.Error != "" {
			failures = append(failures, fmt.Errorf("%s: %s", result.Name, result.Error))
		}
	}
	if len(failures) > 0 && len(results) > 1 {
		return fmt.Errorf("%d of %d backups failed:\n%w", len(failures), len(results), errors.Join(failures...))
	}
	return errors.Join(failures...)
}
