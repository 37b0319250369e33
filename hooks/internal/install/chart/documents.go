package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	helmkube "helm.sh/helm/v4/pkg/kube"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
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

// keepingData marks the CRDs and claims in a revision's manifest, which is where `helm uninstall` looks for what it must keep.
// The other documents stay as they are.
func keepingData(manifest string) (string, error) {
	for _, part := range releaseutil.SplitManifests(manifest) {
		if !mayHoldData.MatchString(part) {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(part), &object.Object); err != nil {
			return "", err
		}
		annotations := object.GetAnnotations()
		if !release.HoldsData(object.GroupVersionKind().GroupKind()) || annotations[helmkube.ResourcePolicyAnno] != "" {
			continue
		}
		object.SetAnnotations(pod.Merge(annotations, map[string]string{helmkube.ResourcePolicyAnno: helmkube.KeepPolicy}))
		text, err := yaml.Marshal(object.Object)
		if err != nil {
			return "", err
		}
		manifest = strings.Replace(manifest, strings.TrimSpace(part), strings.TrimSpace(sourceComment.FindString(part)+"\n"+string(text)), 1)
	}
	return manifest, nil
}

// mayHoldData spares decoding the other documents. A Namespace has none of Helm's marks, so Helm leaves it anyway.
var mayHoldData = regexp.MustCompile(`kind["']?: *["']?(CustomResourceDefinition|PersistentVolume)`)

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
