package crds

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const gadgets = "gadgets.example.com"

// downloadOf asks for a Gadget that is served, and for a Widget at a path.
func downloadOf(t *testing.T, version, path, sha256 string) crds.Input {
	t.Helper()
	files := map[string]string{
		"/widget": crdtest.CRD("Widget", "first", "downloaded"),
		"/gadget": crdtest.CRD("Gadget"),
		"/both":   crdtest.CRD("Widget") + "---\n" + crdtest.CRD("Other"),
		"/login":  "<html>Please log in</html>",
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if files[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, files[r.URL.Path])
	}))
	t.Cleanup(mirror.Close)
	input := inputOf("boot")
	input.Download = &crds.Download{Version: version, Files: []crds.File{
		{Name: gadgets, URL: mirror.URL + "/gadget"}, {Name: widgets, URL: mirror.URL + path, SHA256: sha256},
	}}
	return input
}

// withStandIn returns a cluster whose Widget is marked as the release b703f93 marked a stand-in.
func withStandIn(t *testing.T) *crdtest.Cluster {
	t.Helper()
	cluster := crdtest.New(t)
	mustEnsure(t, cluster, inputOf("boot", crdtest.CRD("Widget", "first", "open"), crdtest.CRD("Gadget")))
	editWidgets(t, cluster, func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Annotations["davit.dev/placeholder"] = schemaHash(crd)
	})
	require.Equal(t, v1alpha1.CRDPlaceholder, OriginOf(liveWidgets(t, cluster)))
	return cluster
}

func TestAnUnknownVersionIsInstalledAndItsChecksumsAreReported(t *testing.T) {
	statuses, err := ensure(t, crdtest.New(t), downloadOf(t, "v9.0.0", "/widget", ""))
	require.NoError(t, err)
	assert.Equal(t, []v1alpha1.CRDStatus{
		{Name: gadgets, Origin: v1alpha1.CRDFromSource, SHA256: crds.Digest([]byte(crdtest.CRD("Gadget")))},
		{Name: widgets, Origin: v1alpha1.CRDFromSource, SHA256: crds.Digest([]byte(crdtest.CRD("Widget", "first", "downloaded")))},
	}, statuses)
}

func TestNothingIsWrittenUnlessEveryFileIsTheExpectedCRD(t *testing.T) {
	for _, c := range []struct{ path, sha256, why string }{
		{"/absent", "", "/absent answers 404"},
		{"/widget", "00", "/widget has the sha256"},
		{"/gadget", "", "/gadget is not the CRD widgets.example.com"},
		{"/both", "", "/both is not the CRD widgets.example.com"},
		{"/login", "", "/login"},
	} {
		cluster, input := crdtest.New(t), downloadOf(t, "v9.0.0", c.path, c.sha256)
		input.Namespace = "argocd"
		_, err := ensure(t, cluster, input)
		require.ErrorContains(t, err, c.why)
		assert.Equal(t, crds.Unavailable, task.FailureOf(err))
		assert.Empty(t, cluster.Writes)
	}
}

func TestOnlyWhatNoSourceHasIsDownloaded(t *testing.T) {
	cluster, input := crdtest.New(t), downloadOf(t, "v9.0.0", "/absent", "")
	input.Sources = []crds.Source{{Text: crdtest.CRD("Widget")}}
	mustEnsure(t, cluster, input)
	assert.ElementsMatch(t, []string{"create customresourcedefinitions/" + widgets, "create customresourcedefinitions/" + gadgets}, cluster.Writes)
}

func TestWhichCRDsServeWithoutADownload(t *testing.T) {
	downloaded := func(t *testing.T) *crdtest.Cluster {
		cluster := crdtest.New(t)
		mustEnsure(t, cluster, downloadOf(t, "v3.5.1", "/widget", ""))
		return cluster
	}
	fromFiles := func(t *testing.T) *crdtest.Cluster {
		cluster := crdtest.New(t)
		mustEnsure(t, cluster, inputOf("other", crdtest.CRD("Widget"), crdtest.CRD("Gadget")))
		return cluster
	}
	foreign := func(t *testing.T) *crdtest.Cluster {
		cluster := fromFiles(t)
		for _, name := range []string{widgets, gadgets} {
			crd, err := cluster.Resource(Resource).Get(t.Context(), name, metav1.GetOptions{})
			require.NoError(t, err)
			crd.SetLabels(nil)
			_, err = cluster.Resource(Resource).Update(t.Context(), crd, metav1.UpdateOptions{})
			require.NoError(t, err)
		}
		return cluster
	}
	for name, c := range map[string]struct {
		cluster                 func(*testing.T) *crdtest.Cluster
		running, version, fault string
	}{
		"the next patch":                     {downloaded, "v3.5.1", "v3.5.2", ""},
		"the next minor version":             {downloaded, "v3.5.1", "v3.6.0", "is that of v3.5.1"},
		"left by another minor version":      {downloaded, "", "v3.6.0", "is that of v3.5.1"},
		"installed by hand":                  {fromFiles, "", "v3.6.0", ""},
		"unmarked, and of the one that runs": {fromFiles, "v3.5.1", "v3.6.0", "is that of v3.5.1"},
		"someone else's":                     {foreign, "v3.5.1", "v3.6.0", ""},
		"a stand-in":                         {withStandIn, "v3.5.1", "v3.5.1", "is a stand-in"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, input := c.cluster(t), downloadOf(t, c.version, "/absent", "")
			input.Download.Running = c.running
			before := liveWidgets(t, cluster)
			result, err := Ensure(t.Context(), cluster, input, slog.New(slog.DiscardHandler))
			after := liveWidgets(t, cluster)
			assert.Equal(t, before.Spec, after.Spec)
			if c.fault != "" {
				require.ErrorContains(t, err, c.fault)
				return
			}
			require.NoError(t, err)
			assert.Contains(t, result.NotDownloaded, "answers 404")
			assert.Equal(t, OriginOf(after) == v1alpha1.CRDFromSource, UsedBy(after, *input.User))
		})
	}
}

func TestAStandInIsReplacedUnlessSomeoneElseHasDoneSo(t *testing.T) {
	cluster := withStandIn(t)
	mustEnsure(t, cluster, downloadOf(t, "v9.0.0", "/widget", ""))
	assert.Equal(t, v1alpha1.CRDFromSource, OriginOf(liveWidgets(t, cluster)))
	assert.Equal(t, "downloaded", description(liveWidgets(t, cluster)))

	cluster = withStandIn(t)
	editWidgets(t, cluster, func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = "from Git"
	})
	mustEnsure(t, cluster, downloadOf(t, "v9.0.0", "/widget", ""))
	assert.Equal(t, "from Git", description(liveWidgets(t, cluster)))
}
