package argocdtest

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Scope is the one that Run expects a worker's input to have.
var Scope = backup.Scope{Namespace: "argocd", Report: "report"}

// Access is a new, empty directory for backups, with a key.
func Access(t *testing.T, key string) backup.Access {
	t.Helper()
	secret := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(secret, backup.KeyEntry), []byte(key), 0o600))
	return backup.Access{SecretName: "nightly-export", SecretDir: secret, Storage: backup.Location{Backend: backup.Local, Directory: t.TempDir()}}
}

// Run runs a worker, and returns the report as it then is. The word "canary"
// stands for plain text, and must show in neither the log nor the error.
func (s *Server) Run(run jobs.Worker, input any) (backup.Report, error) {
	const key = "argocd/configmaps/report"
	if s.objects[key] == nil {
		s.Put("{apiVersion: v1, kind: ConfigMap, metadata: {name: report}}")
	}
	text, err := json.Marshal(input)
	require.NoError(s.t, err)
	var log bytes.Buffer
	if err = run(context.Background(), jobs.Invocation{Input: text, Job: "job"}, slog.New(slog.NewTextHandler(&log, nil))); err != nil {
		log.WriteString(err.Error())
	}
	assert.NotContains(s.t, log.String(), "canary")
	var report backup.Report
	if reported, found, _ := unstructured.NestedString(s.objects[key].Object, "data", task.ReportKey); found {
		require.NoError(s.t, json.Unmarshal([]byte(reported), &report))
	}
	return report, err
}
