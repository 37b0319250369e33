package crds

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
)

func TestStandInsServeUnlessEveryFileIsDownloaded(t *testing.T) {
	files := map[string]string{"/widget": crdtest.CRD("Widget"), "/gadget": crdtest.CRD("Gadget"), "/altered": "kind: Other"}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if files[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, files[r.URL.Path])
	}))
	defer mirror.Close()

	for second, want := range map[string]struct {
		origin v1alpha1.CRDOrigin
		why    string
	}{
		"/gadget":  {v1alpha1.CRDFromSource, "^$"},
		"/absent":  {v1alpha1.CRDPlaceholder, "/absent answers 404"},
		"/altered": {v1alpha1.CRDPlaceholder, "/altered has the sha256"},
	} {
		input := crds.Input{Placeholders: crdtest.CRD("Widget", "first", "open"), Download: &crds.Download{Files: []crds.Source{
			{URL: mirror.URL + "/widget", SHA256: crds.Digest([]byte(files["/widget"]))},
			{URL: mirror.URL + second, SHA256: crds.Digest([]byte(files["/gadget"]))},
		}}}
		log := slog.New(slog.DiscardHandler)
		assert.Regexp(t, want.why, Download(t.Context(), &input, log))
		statuses, err := Ensure(t.Context(), crdtest.New(t), input, log)
		require.NoError(t, err)
		assert.Equal(t, want.origin, statuses[0].Origin, second)
	}
}
