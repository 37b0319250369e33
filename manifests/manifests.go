// Package manifests holds the YAML that installs davit, for the programs that read it.
package manifests

import "embed"

// CRDs holds crds/*.yaml, one CustomResourceDefinition a file.
//
//go:embed crds/*.yaml
var CRDs embed.FS
