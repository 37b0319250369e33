package storage

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

func TestAStalledTransferFails(t *testing.T) {
	patience := network.StallTimeout
	network.StallTimeout = 100 * time.Millisecond
	t.Cleanup(func() { network.StallTimeout = patience })

	for _, backend := range []backup.Backend{backup.AWS, backup.Azure, backup.GCP} {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			store := open(t, backup.Location{Backend: backend, Endpoint: serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
					w.Header().Set("Content-Length", "1000")
					_, _ = io.WriteString(w, "the first bytes")
					_ = http.NewResponseController(w).Flush()
				}
				<-t.Context().Done()
			})})
			requireStalled := func(err error) {
				require.ErrorContains(t, err, "the transfer stalled")
				assert.Equal(t, task.Unreachable, task.FailureOf(err))
			}

			download, err := store.Open(t.Context(), "backup")
			require.NoError(t, err)
			defer download.Close()
			_, err = io.ReadAll(download)
			requireStalled(err)

			content := bytes.NewReader(make([]byte, 16<<20))
			requireStalled(store.Put(t.Context(), "backup", content, content.Size()))
		})
	}
}
