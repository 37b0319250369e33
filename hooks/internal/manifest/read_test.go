package manifest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	plainYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    grüß\n    --- dich\n"
	plainJSON = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"text":"grüß\n--- dich\n"}}`
)

func inUTF16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

var spellings = map[string]struct {
	text  string
	count int
}{
	"plain":               {plainYAML, 1},
	"several":             {plainYAML + "---\n" + plainYAML + "--- # last\n" + plainYAML, 3},
	"empty documents":     {"---\n---\n# only a comment\n---\nnull\n---\n" + plainYAML + "---\n", 1},
	"end markers":         {"%YAML 1.2\n---\n" + plainYAML + "...\n" + plainYAML + "...\n", 2},
	"CRLF":                {strings.ReplaceAll(plainYAML+"---\n"+plainYAML, "\n", "\r\n"), 2},
	"concatenated BOMs":   {"\ufeff" + plainYAML + "\ufeff---\n" + plainYAML, 2},
	"PowerShell":          {inUTF16(strings.ReplaceAll(plainYAML, "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM), 1},
	"UTF-16BE":            {inUTF16(plainYAML, unicode.BigEndian, unicode.UseBOM), 1},
	"CR":                  {strings.ReplaceAll(plainYAML+"---\n"+plainYAML, "\n", "\r"), 2},
	"JSON with tabs":      {"\ufeff" + strings.ReplaceAll(plainJSON, ",", ",\n\t"), 1},
	"JSON stream":         {plainJSON + "\n" + plainJSON, 2},
	"JSON among YAML":     {plainJSON + "\n---\n" + plainYAML + "--- " + plainJSON, 3},
	"List":                {`{"apiVersion":"v1","kind":"List","items":[` + plainJSON + "," + plainJSON + `]}`, 2},
	"List with an anchor": {"apiVersion: v1\nkind: List\nitems:\n- &a " + plainJSON + "\n- *a\n- {<<: *a, kind: ConfigMap}\n", 3},
	"empty List":          {"apiVersion: v1\nkind: List\nitems: []\n", 0},
	"nothing":             {"", 0},
}

func TestReadGivesTheSameObjectForEverySpelling(t *testing.T) {
	for name, spelling := range spellings {
		t.Run(name, func(t *testing.T) {
			docs, err := Read("-", strings.NewReader(spelling.text))
			require.NoError(t, err)
			require.Len(t, docs, spelling.count)
			for _, doc := range docs {
				assert.JSONEq(t, plainJSON, string(doc.JSON))
				assert.Equal(t, []string{"v1", "ConfigMap", "a"}, []string{doc.APIVersion, doc.Kind, doc.Name})
				assert.NoError(t, doc.Duplicates())
			}
		})
	}
}

func TestReadSaysWhereAFileIsFaulty(t *testing.T) {
	bomb := "a: &a [x,x,x,x,x,x,x,x,x]\n"
	for name := 'b'; name < 'l'; name++ {
		bomb += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
	}
	for text, want := range map[string]string{
		plainYAML + "---\nkind: a\n\tb: c\n":                     "document 2: line 11: found a tab character that violates indentation (YAML is indented with spaces",
		"{\n\"kind\": \"a\"\n\"b\": 1}":                          "document 1: line 3: invalid JSON",
		"apiversion: v1\nkind: A\n":                              `<stdin>:1: document 1: apiversion: unknown field; did you mean "apiVersion"?`,
		"apiVersion: v1\n":                                       "kind: every object needs this field",
		"- a\n- b\n":                                             "not a Kubernetes object",
		"kind: A\n# gr\xfc\xdf\n":                                "line 2 is not text in UTF-8",
		inUTF16(plainYAML, unicode.BigEndian, unicode.IgnoreBOM): "line 1 is not text in UTF-8, or in UTF-16 with a byte order mark",
		"kind: Secret\ndata: {a: *hunter22}":                     "document 1: the Secret is not valid YAML",
		"kind: {{ .Values.kind }}\n":                             "render it first",
		"  kind: A\n  apiVersion: v1\nspec: {}\n":                "did not find expected <document start>",
		"{apiVersion: v1, kind: List, items: [{kind: A}]}":       "document 1, items[0]: apiVersion: every object needs",
		"apiVersion: v1\nkind: List\nitems: []\nitems: []":       "items: duplicate field",
		bucket + plainYAML:                                       "<stdin>:9: document 1: apiVersion: duplicate field; keep one, or put a line with --- between two objects",
		"```yaml\n" + plainYAML + "```":                          "remove Markdown's",
		"kind:\u00a0A\napiVersion: v1":                           "no-break spaces",
		"// ours\n{\n\"kind\": \"A\"}":                           "a comment starts with #",
		bomb:                                                     "its aliases expand to too much text",
	} {
		_, err := Read("-", strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestReadRefusesASmallFileThatStandsForAHugeValue(t *testing.T) {
	const start = "apiVersion: v1\nkind: A\n"
	aliases := func(count int) string {
		return start + "a: &a " + strings.Repeat("x", 20000) + "\nb: [" + strings.Repeat("*a,", count) + "]\n"
	}
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for name, c := range map[string]struct{ text, want string }{
		"a few aliases":               {aliases(40), ""},
		"many aliases":                {aliases(6000), "aliases expand to too much text (over 1 MiB"},
		"a few in many documents":     {strings.Repeat(aliases(40)+"---\n", 3), "aliases expand to too much text"},
		"nesting as in a large CRD":   {start + "a: " + nested(150), ""},
		"deep YAML":                   {start + "a: " + nested(9000), "nested more than 200 levels deep"},
		"deep JSON":                   {`{"apiVersion":"v1","kind":"A","a":` + nested(9000) + "}", "nested more than 200 levels deep"},
		"an alias that is its parent": {start + "a: &a [*a]", "nested more than 200 levels deep"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Read("-", strings.NewReader(c.text)); c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}

func TestReadRefusesTooManyDocuments(t *testing.T) {
	const object = `{"apiVersion":"v1","kind":"A"}`
	for name, text := range map[string]string{
		"YAML":     strings.Repeat("{apiVersion: v1, kind: A}\n---\n", maxDocuments+1),
		"comments": strings.Repeat("#\n---\n", maxDocuments+1),
		"JSON":     strings.Repeat(object, maxDocuments+1),
		"items":    `{"apiVersion":"v1","kind":"List","items":[` + strings.Repeat(object+",", maxDocuments) + object + "]}",
	} {
		_, err := Read("-", strings.NewReader(text))
		assert.ErrorContains(t, err, "more than 50000 documents", name)
	}
}

func TestReadDirectory(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"b.YML": plainYAML, "a.json": plainJSON, "sub/c.yaml": plainYAML, ".git/d.yaml": plainYAML,
		"kustomization.yaml": "resources: [a.json]\n", "README.md": "# :\n\t{", "._b.yaml": "\x00\x05\x16",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	files := func(docs []Document, err error) (names []string) {
		require.NoError(t, err)
		for _, doc := range docs {
			names = append(names, filepath.Base(doc.File))
		}
		return names
	}
	assert.Equal(t, []string{"a.json", "b.YML"}, files(Read(dir, nil)))
	assert.Equal(t, []string{"a.json", "b.YML", "c.yaml"}, files(ReadRecursive(dir, nil)))
}

func FuzzRead(f *testing.F) {
	for _, spelling := range spellings {
		f.Add([]byte(spelling.text))
	}
	f.Add([]byte(bucket))
	f.Fuzz(func(t *testing.T, data []byte) {
		docs, err := Read("-", bytes.NewReader(data))
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "<stdin>"), "%v does not name the file", err)
			return
		}
		for _, doc := range docs {
			require.True(t, json.Valid(doc.JSON))
			stored, err := Admit(doc)
			if err != nil {
				continue
			}
			again, err := admit(t, string(stored))
			require.NoError(t, err)
			require.JSONEq(t, string(stored), string(again))
		}
	})
}
