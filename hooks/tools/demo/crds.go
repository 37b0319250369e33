package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/upstream"
)

// smallCRDs have the names of a program's CRDs, and take the place of a download.
func smallCRDs(program upstream.Program) string {
	var text strings.Builder
	for _, crd := range program.CRDs {
		fmt.Fprintf(&text, `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
  spec: {group: argoproj.io, scope: Namespaced, names: {kind: %s, plural: %ss},
    versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
`, crd.Name(), crd.Kind, strings.ToLower(crd.Kind))
	}
	return text.String()
}

func (c *cluster) addSmallCRDs() {
	for _, program := range []upstream.Program{upstream.ArgoCD, upstream.Rollouts} {
		c.api.Add(synctest.Parse(fatal{}, fmt.Sprintf(
			`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: davit-system, name: %s}, data: {crds.yaml: %q}}`, program.ID, smallCRDs(program))))
	}
}

func (c *cluster) ensureRolloutsCRDs(ctx context.Context) error {
	file := filepath.Join(c.dir, "crds.yaml")
	if err := os.WriteFile(file, []byte(smallCRDs(upstream.Rollouts)), 0o600); err != nil {
		return err
	}
	fmt.Println("   $ davit crds ensure rollouts -f crds.yaml")
	_, err := c.davit(ctx, nil, "crds", "ensure", "rollouts", "-f", file)
	return err
}
