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
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

// Namespace is the one that workers run in.
const Namespace = "argocd"

// Report has the fields of the reports about backups.
type Report struct {
	backup.ExportReport
	backup.RestoreReport
	task.SharedReport
}

// Access is a new, empty directory for backups, with a key.
func Access(t *testing.T, key string) backup.Access {
	t.Helper()
	secret := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(secret, backup.KeyEntry), []byte(key), 0o600))
	return backup.Access{SecretName: "nightly-export", SecretDir: secret, Storage: backup.Location{Backend: backup.Local, Directory: t.TempDir()}}
}

// Run runs a worker, and returns the report as it then is. The word "canary"
// stands for plain text, and must show in neither the log nor the error.
func (s *Server) Run(worker jobs.Worker, input any) (Report, error) {
	var log bytes.Buffer
	err := worker.Run(context.Background(), s.Invocation(input), slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		log.WriteString(err.Error())
	}
	assert.NotContains(s.t, log.String(), "canary")
	var report Report
	s.ReadReport(&report)
	return report, err
}

const reportKey = Namespace + "/configmaps/report"

// Invocation is what a Job would give a worker. It creates the report if that is missing.
func (s *Server) Invocation(input any) jobs.Invocation {
	if s.objects[reportKey] == nil {
		s.Put("{apiVersion: v1, kind: ConfigMap, metadata: {name: report}}")
	}
	fields := synctest.As[map[string]any](s.t, input)
	fields[task.ReportField] = "report"
	return jobs.Invocation{Input: synctest.As[json.RawMessage](s.t, fields), Job: "job"}
}

// ReadReport decodes what workers have reported.
func (s *Server) ReadReport(into any) {
	if reported, found, _ := unstructured.NestedString(s.objects[reportKey].Object, "data", task.ReportKey); found {
		require.NoError(s.t, json.Unmarshal([]byte(reported), into))
	}
}
