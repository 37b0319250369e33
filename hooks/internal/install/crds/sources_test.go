package crds

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

var both = []string{widgets, "gadgets.example.com"}

func gzipped(t testing.TB, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func asJSON(t testing.TB, text string) string {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return string(converted)
}

func loadNames(t *testing.T, source crds.Source, objects ...string) ([]string, error) {
	t.Helper()
	input := inputOf("shop")
	input.Sources = []crds.Source{source}
	found, err := load(t.Context(), crdtest.New(t, objects...), input)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, definition := range found.definitions {
		names = append(names, definition.name)
	}
	return names, nil
}

func TestFilesAsPeopleKeepThem(t *testing.T) {
	widget, gadget := crdtest.CRD("Widget"), crdtest.CRD("Gadget")
	two := widget + "---\n" + gadget
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(two)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"two documents":        two,
		"comments and blanks":  "# header\n---\n---\n" + widget + "--- # next\n# note\n" + gadget + "---\n",
		"CRLF and a BOM":       "\ufeff" + strings.ReplaceAll(two, "\n", "\r\n"),
		"an anchor":            crdtest.CRD("Widget", "group: ", "group: &group ", "first", "*group") + "---\n" + gadget,
		"UTF-16":               utf16,
		"gzip":                 gzipped(t, two),
		"a List":               `{"apiVersion":"v1","kind":"List","items":[` + asJSON(t, widget) + "," + asJSON(t, gadget) + "]}",
		"a stream of JSON":     asJSON(t, widget) + "\n" + asJSON(t, gadget),
		"JSON between dashes":  asJSON(t, widget) + "\n---\n" + gadget,
		"the same CRD twice":   two + "---\n" + widget,
		"a CRD above 256 KiB":  crdtest.CRD("Widget", "first", strings.Repeat("x", 1<<20)) + "---\n" + gadget,
		"a generator's status": widget + "status: {acceptedNames: {kind: '', plural: ''}, conditions: null, storedVersions: []}\n---\n" + gadget,
	} {
		t.Run(name, func(t *testing.T) {
			names, err := loadNames(t, crds.Source{Text: text})
			require.NoError(t, err)
			assert.Equal(t, both, names)
		})
	}
}

func TestBadSourcesAreRefusedByName(t *testing.T) {
	widget := crdtest.CRD("Widget")
	var many strings.Builder
	for i := range maxDefinitions + 1 {
		many.WriteString(crdtest.CRD("Widget"+strconv.Itoa(i)) + "---\n")
	}
	for problem, text := range map[string]string{
		"document 2 (ClusterRole admin) is not a CRD":    widget + "---\n{apiVersion: v1, kind: ClusterRole, metadata: {name: admin}}",
		"document 1, items[0] (Secret key) is not a CRD": "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: key}}]}",
		"document 1: not a Kubernetes object":            "<html>Sign in</html>",
		"crds[0] holds no CRD":                           "# nothing\n",
		"document 1: line 1":                             "a: [\n",
		`has apiVersion "apiextensions.k8s.io/v1beta1"`:  crdtest.CRD("Widget", "k8s.io/v1", "k8s.io/v1beta1"),
		"has no metadata.name":                           crdtest.CRD("Widget", "name: "+widgets, "labels: {}"),
		`unknown field "spec.scpoe"`:                     crdtest.CRD("Widget", "scope", "scpoe"),
		"differs from crds[0]:":                          widget + "---\n" + crdtest.CRD("Widget", "first", "second"),
		"crds[0]: unexpected EOF":                        gzipped(t, widget)[:40],
		"more than 32 MiB of text":                       gzipped(t, strings.Repeat("\n", maxText+1)),
		"larger than 4 MiB":                              crdtest.CRD("Widget", "first", strings.Repeat("x", maxDocument)),
		"aliases expand to too much text":                "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 1000) + "]",
		"more than 500 CRDs":                             many.String(),
	} {
		t.Run(problem, func(t *testing.T) {
			_, err := loadNames(t, crds.Source{Text: text})
			require.ErrorContains(t, err, problem)
			assert.Equal(t, crds.InvalidCRD, task.FailureOf(err))
		})
	}
}

// What a release lacks is pruned, so each of these must be read whole or be refused.
func TestNoPartOfAReleaseIsDroppedInSilence(t *testing.T) {
	const (
		secret  = "apiVersion: v1\nkind: Secret\nmetadata: {name: signing}\n"
		account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: operator}\n"
	)
	for name, c := range map[string]struct{ text, refusal string }{
		"an end marker":             {secret + "...\n" + account, ""},
		"CR line ends":              {strings.ReplaceAll(secret+"---\n"+account, "\n", "\r"), ""},
		"text after the separator":  {secret + "--- " + asJSON(t, account), ""},
		"a label given twice":       {strings.Replace(secret, "}", ", labels: {a: b, a: b}}", 1) + "---\n" + account, ""},
		"a kind that ends in List":  {"{apiVersion: v1, kind: AllowList, metadata: {name: signing}, items: []}\n---\n" + account, ""},
		"apiVersion given twice":    {"apiVersion: v1\n" + secret + "---\n" + account, ""},
		"a kind that is like List":  {"{apiVersion: v1, kind: Lint, metadata: {name: signing}, items: []}\n---\n" + account, ""},
		"a comment at a separator":  {secret + "---#next\n" + account, ""},
		"two spellings of a truth":  {secret + "data: {y: YQ==, on: Yg==}\n", "data.on: duplicate field"},
		"two spellings of a number": {secret + "data: {1: YQ==, 01: Yg==}\n", "data.01: duplicate field"},
		"an alias as a key":         {secret + "data: {&key a: YQ==, *key : Yg==}\n", "data.a: duplicate field"},
		"joined by cat":             {secret + account, "manifests[0]:4: document 1: apiVersion: duplicate field; keep one, or put a line with ---"},
		"two flow objects":          {"{apiVersion: v1, kind: A}\n{apiVersion: v1, kind: B}", "document 1: line"},
		"JSON and then YAML":        {asJSON(t, secret) + "\n" + account, "line 2: invalid JSON"},
		"data given twice":          {secret + "data: {a: YQ==}\ndata: {b: Yg==}\n", "manifests[0]:5: document 1 (Secret signing): data: duplicate field"},
		"a key twice in JSON":       {`{"apiVersion":"v1","kind":"A","spec":{"a":1,"a":2}}`, "spec.a: duplicate field"},
		"a key twice in an item":    {"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: A, a: 1, a: 2}]}", "items[0] (A): a: duplicate field"},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := ReadRelease(t.Context(), nil, nil, []crds.Source{{Text: c.text}}, task.InvalidInput)
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			require.Len(t, documents, 2)
			assert.Equal(t, []string{"signing", "operator"}, []string{documents[0].Name, documents[1].Name})
		})
	}
}

// kubectl reads it so too. Another value would change the digest of a release's Job, and run that again.
func TestABlockEndsWithALineEndAlsoWhereItsFileDoesNot(t *testing.T) {
	const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  script: |\n    one\n    two"
	documents, err := ReadRelease(t.Context(), nil, nil, []crds.Source{{Text: text}}, task.InvalidInput)
	require.NoError(t, err)
	assert.Contains(t, string(documents[0].JSON), `"script":"one\ntwo\n"`)
}

func TestConfigMapSource(t *testing.T) {
	widget, gadget := crdtest.CRD("Widget"), gzipped(t, crdtest.CRD("Gadget"))
	configMap := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: crds, namespace: davit}, data: {a.yaml: %q}, binaryData: {b.gz: %q}}",
		widget, base64.StdEncoding.EncodeToString([]byte(gadget)))
	source := crds.Source{
		ConfigMap: &crds.ConfigMap{Namespace: "davit", Name: "crds"},
		SHA256:    crds.DigestFiles(map[string][]byte{"a.yaml": []byte(widget), "b.gz": []byte(gadget)}),
	}
	names, err := loadNames(t, source, configMap)
	require.NoError(t, err)
	assert.Equal(t, both, names)

	_, err = loadNames(t, source, strings.Replace(configMap, "first", "second", 1))
	require.EqualError(t, err, "crds[0]: ConfigMap davit/crds has changed since this run began")

	_, err = loadNames(t, source)
	assert.Equal(t, crds.SourceUnavailable, task.FailureOf(err))
}

func TestInlineSourceIsReadFromTheSpec(t *testing.T) {
	widget := crdtest.CRD("Widget")
	install := crdtest.Install("shop", false) + fmt.Sprintf("spec: {crds: [{inline: %q}]}", widget)
	source := crds.Source{InSpec: true, SHA256: crds.Digest([]byte(widget))}
	names, err := loadNames(t, source, install)
	require.NoError(t, err)
	assert.Equal(t, []string{widgets}, names)

	_, err = loadNames(t, source, strings.Replace(install, "first", "second", 1))
	require.ErrorContains(t, err, "the spec has changed")
}

func TestDownloads(t *testing.T) {
	packed := []byte(gzipped(t, crdtest.CRD("Widget")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/crds.gz", http.StatusFound)
		case "/crds.gz":
			// As object stores do for a file that was uploaded gzipped.
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(packed)
		case "/other":
			_, _ = w.Write([]byte("other"))
		case "/huge":
			_, _ = w.Write(make([]byte, maxDownload+1))
		case "/busy":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/dropped":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	from := func(path string) crds.Source {
		return crds.Source{URL: server.URL + path + "?signature=secret", SHA256: strings.ToUpper(crds.Digest(packed))}
	}

	names, err := loadNames(t, from("/moved"))
	require.NoError(t, err)
	assert.Equal(t, []string{widgets}, names)

	for path, want := range map[string]struct {
		failure task.Failure
		problem string
	}{
		"/other":   {crds.ChecksumMismatch, "has the sha256 " + crds.Digest([]byte("other"))},
		"/huge":    {crds.SourceUnavailable, "larger than 16 MiB"},
		"/missing": {crds.SourceUnavailable, "answers 404"},
		"/busy":    {task.Unreachable, "answers 503"},
		"/dropped": {task.Unreachable, "downloading"},
	} {
		_, err := loadNames(t, from(path))
		require.ErrorContains(t, err, want.problem)
		assert.Equal(t, want.failure, task.FailureOf(err), path)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func FuzzSource(f *testing.F) {
	widget := crdtest.CRD("Widget")
	for _, seed := range []string{widget, gzipped(f, widget), asJSON(f, widget), "{kind: List, items: [null, 1]}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var found collection
		if found.addFile(newReader(), content, "fuzz") != nil {
			return
		}
		for _, definition := range found.definitions {
			crd, err := definition.decode()
			require.NoError(t, err)
			assert.Equal(t, crdKind, crd.Kind)
			assert.Equal(t, definition.name, crd.Name)
		}
	})
}
