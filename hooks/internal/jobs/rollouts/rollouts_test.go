package rollouts

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/argocdtest"
	"github.com/davit-dev/davit/sync/kinds/rollouts"
	"github.com/davit-dev/davit/sync/task"
)

func TestOnlyRealCRDsPass(t *testing.T) {
	const strict, open = `{"properties": {"spec": {"type": "object"}}}`, `{"properties": {"kind": {}}, "x-kubernetes-preserve-unknown-fields": true}`
	for rollout, want := range map[string]string{strict: "", open: "any field: rollouts.argoproj.io", "": "any field: analysisruns.argoproj.io, "} {
		s := argocdtest.Start(t, "")
		s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			switch {
			case r.URL.Path != "/openapi/v3/apis/argoproj.io/v1alpha1":
				return false
			case rollout == "":
				return argocdtest.Refuse(w, http.StatusNotFound, metav1.Status{Reason: metav1.StatusReasonNotFound})
			}
			fmt.Fprintf(w, `{"components": {"schemas": {"%[1]sRollout": %[2]s, "%[1]sExperiment": %[3]s, "%[1]sAnalysisRun": %[3]s,
				"%[1]sAnalysisTemplate": %[3]s, "%[1]sClusterAnalysisTemplate": %[3]s}}}`, "io.argoproj.v1alpha1.", rollout, strict)
			return true
		}
		_, err := s.Run(Worker, struct{}{})
		if want == "" {
			require.NoError(t, err)
			continue
		}
		require.ErrorContains(t, err, want)
		assert.Equal(t, rollouts.CRDsMissing, task.FailureOf(err))
	}
}
