package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const crdKind = "CustomResourceDefinition"

var sourceComment = regexp.MustCompile(`^# Source: (.+)`)

// documentsIn reads YAML as Helm does, where the last of two equal keys wins. file names it, unless Helm has noted each template.
func documentsIn(text, file string, templated bool) (documents []installcrds.Document, err error) {
	parts := releaseutil.SplitManifests(text)
	keys := slices.Collect(maps.Keys(parts))
	sort.Sort(releaseutil.BySplitManifestsOrder(keys))
	for _, key := range keys {
		if match := sourceComment.FindStringSubmatch(parts[key]); match != nil && templated {
			file = match[1]
		}
		content, err := yaml.YAMLToJSON([]byte(parts[key]))
		if err == nil {
			documents, err = appendObjects(documents, installcrds.Document{JSON: content, Where: file, Templated: templated})
		}
		if err != nil {
			return nil, operator.InvalidRelease.Errorf("%s: %w", file, err)
		}
	}
	return documents, nil
}

// appendObjects names a document, or the items of a List. It passes over an empty one.
func appendObjects(documents []installcrds.Document, document installcrds.Document) ([]installcrds.Document, error) {
	var head *struct {
		metav1.TypeMeta
		Metadata struct{ Name, Namespace string }
		Items    json.RawMessage
	}
	if err := json.Unmarshal(document.JSON, &head); err != nil || head == nil {
		return documents, err
	}
	if head.Kind == "List" || strings.HasSuffix(head.Kind, "List") && head.Items != nil {
		var items []json.RawMessage
		err := json.Unmarshal(orNull(head.Items), &items)
		for i := 0; err == nil && i < len(items); i++ {
			document.JSON = items[i]
			documents, err = appendObjects(documents, document)
		}
		return documents, err
	}
	if head.Kind == "" || head.APIVersion == "" {
		return nil, fmt.Errorf("an object lacks its apiVersion or its kind")
	}
	document.TypeMeta, document.Name, document.Namespace = head.TypeMeta, head.Metadata.Name, head.Metadata.Namespace
	return append(documents, document), nil
}

func orNull(text json.RawMessage) json.RawMessage {
	if text == nil {
		return json.RawMessage("null")
	}
	return text
}

// manifestOf writes documents in the form of a revision's manifest.
func manifestOf(documents []installcrds.Document) (string, error) {
	var manifest strings.Builder
	for _, document := range documents {
		text, err := yaml.JSONToYAML(document.JSON)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&manifest, "---\n# Source: %s\n%s", document.Where, text)
	}
	return manifest.String(), nil
}

func isCRD(document installcrds.Document) bool { return document.Kind == crdKind }

// withoutRepeatedCRDs keeps the first of each name, as Helm does when several subcharts bring one CRD.
func withoutRepeatedCRDs(documents []installcrds.Document) []installcrds.Document {
	seen := map[string]bool{}
	return slices.DeleteFunc(documents, func(document installcrds.Document) bool {
		repeated := isCRD(document) && seen[document.Name]
		seen[document.Name] = seen[document.Name] || isCRD(document)
		return repeated
	})
}
