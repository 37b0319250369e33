package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/cli/render"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/synctest"
)

const root = "../../../"

func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(root + pattern)
		require.NoError(t, err)
		paths = append(paths, found...)
	}
	require.NotEmpty(t, paths)
	return paths
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// yamlBlock matches a fenced block, which a list may indent, or a here-document in a shell block.
var yamlBlock = regexp.MustCompile("(?ms)^( *)```yaml\n(.*?)^ *```|^( *)[^\n]*-f - <<'?EOF'?\n(.*?)^ *EOF$")

// shellVariables are those that a page has its reader set before a here-document.
var shellVariables = strings.NewReplacer("$ENDPOINT", "https://s3.example.com", "$BACKUP", "argocd-backup.yaml", "$BUCKET", "backups")

// TestExamplesInTheDocsAreValid takes a block that has only a spec as part of the page's last resource.
func TestExamplesInTheDocsAreValid(t *testing.T) {
	renderer := render.Renderer{Settings: synctest.Settings(), Now: time.Unix(0, 0)}
	checked := 0
	for _, path := range glob(t, "*.md", "docs/*.md") {
		page := readText(t, path)
		var last manifest.Document
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(page, -1) {
			indent := string(yamlBlock.ExpandString(nil, "$1$3", page, at))
			block := strings.ReplaceAll("\n"+string(yamlBlock.ExpandString(nil, "$2$4", page, at)), "\n"+indent, "\n")
			block = shellVariables.Replace(block)
			values, err := manifest.ReadValues(path, strings.NewReader(strings.Repeat("\n", strings.Count(page[:at[0]], "\n"))+block))
			require.NoError(t, err)
			for _, value := range values {
				assert.NoError(t, value.Duplicates())
				value.APIVersion, value.Kind = gjson.GetBytes(value.JSON, "apiVersion").Str, gjson.GetBytes(value.JSON, "kind").Str
				switch {
				case value.IsDavit():
					last = value
					_, err := renderer.Preview([]manifest.Document{value})
					assert.NoError(t, err)
					checked++
				case value.Kind == "" && gjson.GetBytes(value.JSON, "spec").Exists():
					require.NotEmpty(t, last.Kind, "%s: a spec comes before any resource", value.Locate(""))
					value.APIVersion, value.Kind, value.JSON = last.APIVersion, last.Kind, withSpec(t, last.JSON, value.JSON)
					_, err := renderer.Preview([]manifest.Document{value})
					assert.NoError(t, err)
				}
			}
		}
	}
	assert.NotZero(t, checked)
}

// withSpec replaces the fields of a resource's spec that a fragment names.
func withSpec(t *testing.T, resource, fragment []byte) []byte {
	t.Helper()
	part := func(text []byte, path string) string { return gjson.GetBytes(text, path).Raw }
	spec := gjson.Get("["+part(resource, "spec")+","+part(fragment, "spec")+"]", "@join").Raw
	return []byte(gjson.Get("["+string(resource)+`,{"spec":`+spec+"}]", "@join").Raw)
}
