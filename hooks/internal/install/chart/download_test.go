package chart

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	fakeregistry "github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const loginSecret = "{kind: Secret, name: login, json: {stringData: {username: user, password: \"pass\\n\"}}}"

// given are references that need no cluster.
func given(t *testing.T, objects ...string) (refs references) {
	t.Helper()
	for _, object := range objects {
		var parsed struct {
			Kind, Name string
			JSON       json.RawMessage
		}
		require.NoError(t, yaml.Unmarshal([]byte(object), &parsed))
		refs.given = append(refs.given, manifest.Document{Kind: parsed.Kind, Name: parsed.Name, JSON: parsed.JSON})
	}
	return refs
}

func specOf(t *testing.T, fields string) *v1alpha1.OperatorChart {
	t.Helper()
	var spec v1alpha1.OperatorChart
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &spec))
	return &spec
}

func private(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "user" || password != "pass" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestAChartComesFromARepository(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "first", r.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	server := private(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved/shop-2.tgz" {
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
			return
		}
		fmt.Fprint(w, map[string]string{
			"/moved/index.yaml": "apiVersion: v1\nentries:\n  shop:\n  - version: 2.0.0\n    urls: [shop-2.tgz]\n",
			"/charts/index.yaml": "apiVersion: v1\nentries:\n  shop:\n  - version: v2.0.0\n    urls: [shop-2.tgz]\n  - version: 1.0.0\n    urls:\n    - " +
				elsewhere.URL + "/shop-1.tgz\n  zoo:\n  - version: 3.0.0\n    urls: [zoo.tgz]\ngenerated: today\n",
			"/charts/shop-2.tgz": "second",
			"/site/index.yaml":   "<html>",
		}[r.URL.Path])
	}))
	const login = "secretRef: {name: login}, "
	for _, test := range []struct {
		path, fields, want string
		failure            task.Failure
	}{
		{"/charts", login + "name: shop, version: 2.0.0, digest: 'sha256:" + crds.Digest([]byte("second")) + "'", "second", task.Failure{}},
		{"/moved", login + "name: shop, version: 2.0.0", "first", task.Failure{}},
		{"/charts/", login + "name: shop, version: 1.0.0", "first", task.Failure{}},
		{"/charts", login + "name: shop, version: 2.0.0, digest: 'sha256:0'", "has the digest sha256:" + crds.Digest([]byte("second")), crds.ChecksumMismatch},
		{"/charts", login + "name: shop, version: 3.0.0", "has no version 3.0.0 of shop; it has v2.0.0, 1.0.0", crds.SourceUnavailable},
		{"/charts", login + "name: shpo, version: 1.0.0", "lists no chart shpo", crds.SourceUnavailable},
		{"/site", login + "name: shop, version: 1.0.0", "is not the index of a chart repository", crds.SourceUnavailable},
		{"/charts", "name: shop, version: 1.0.0", "the login in spec.chart.secretRef", task.InvalidCredentials},
	} {
		archive, err := download(t.Context(), given(t, loginSecret), specOf(t, "repository: '"+server.URL+test.path+"', "+test.fields))
		if test.failure.Code == 0 {
			require.NoError(t, err)
			assert.Equal(t, test.want, string(archive), "the login goes to the repository alone")
			continue
		}
		assert.ErrorContains(t, err, test.want)
		assert.Equal(t, test.failure, task.FailureOf(err), test.want)
	}
}

func TestAChartComesFromARegistry(t *testing.T) {
	host := strings.TrimPrefix(private(t, fakeregistry.New(fakeregistry.Logger(log.New(io.Discard, "", 0)))).URL, "http://")
	path, err := chartutil.Save(&chartv2.Chart{Metadata: &chartv2.Metadata{APIVersion: "v2", Name: "shop", Version: "1.0.0+up"}}, t.TempDir())
	require.NoError(t, err)
	archive, err := os.ReadFile(path)
	require.NoError(t, err)
	client, err := registry.NewClient(registry.ClientOptPlainHTTP(), registry.ClientOptBasicAuth("user", "pass"))
	require.NoError(t, err)
	pushed, err := client.Push(archive, host+"/charts/shop:1.0.0+up")
	require.NoError(t, err)

	config := fmt.Sprintf(`{"auths": {"https://%s/v1/": {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("user:pass")))
	refs := given(t, loginSecret, fmt.Sprintf("{kind: Secret, name: docker, json: {stringData: {.dockerconfigjson: %q}}}", config))
	pull := func(fields string) ([]byte, error) {
		return download(t.Context(), refs, specOf(t, "repository: 'oci://"+host+"/charts', name: shop, "+fields))
	}
	for secret, digest := range map[string]string{"login": pushed.Manifest.Digest, "docker": pushed.Chart.Digest} {
		pulled, err := pull("version: 1.0.0+up, plainHTTP: true, secretRef: {name: " + secret + "}, digest: '" + digest + "'")
		require.NoError(t, err)
		assert.Equal(t, archive, pulled)
	}
	for fields, refusal := range map[string]string{
		"version: 1.0.0+up, plainHTTP: true":                        "the login in spec.chart.secretRef",
		"version: 1.0.0+up, secretRef: {name: login}":               "set spec.chart.plainHTTP",
		"version: 2.0.0, plainHTTP: true, secretRef: {name: login}": "not found",
	} {
		_, err := pull(fields)
		assert.ErrorContains(t, err, refusal)
	}
}
