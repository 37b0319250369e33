package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRestoreFlagsMakeTheSpec(t *testing.T) {
	for args, want := range map[string]string{
		"argocdexports/nightly --include application/team/shop --include Secret --exclude applications:tier=db": `{"from": {"exportName": "nightly"},
			"include": [{"kind": "Application", "namespaces": ["team"], "names": ["shop"]}, {"kind": "Secret"}],
			"exclude": [{"kind": "Application", "selector": {"matchLabels": {"tier": "db"}}}]}`,
		"gs://backups/a/b --secret keys --drill --namespace-mapping team=copy": `{"drill": true, "namespaceMapping": {"team": "copy"},
			"from": {"storage": {"backend": "gcp", "bucket": "backups", "prefix": "a/b", "secretName": "keys"}}}`,
		"pvc://rescued --secret keys":  `{"from": {"storage": {"claimName": "rescued", "secretName": "keys"}}}`,
		"s3://backups":                 "give --secret",
		"ftp://backups --secret keys":  "is not s3://",
		"nightly --secret keys":        "an export brings its own storage",
		"nightly --include deployment": "--include deployment is not KIND",
	} {
		cmd := &cobra.Command{}
		flags := bindRestore(cmd)
		require.NoError(t, cmd.ParseFlags(strings.Fields(args)))
		spec, err := flags.specFor(cmd.Flags().Arg(0))
		if !strings.HasPrefix(want, "{") {
			require.ErrorContains(t, err, want)
			continue
		}
		require.NoError(t, err)
		text, err := json.Marshal(spec)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(text))
	}
}
