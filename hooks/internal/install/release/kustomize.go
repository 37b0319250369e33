package release

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// kustomize applies patches and images with kustomize itself, on a file system in memory.
func kustomize(documents []installcrds.Document, patches []v1alpha1.ReleasePatch, images []v1alpha1.ReleaseImage) ([]installcrds.Document, error) {
	if len(patches)+len(images) == 0 {
		return documents, nil
	}
	// CRDs are nearly all of a release's text, and kustomize needs many times their size in memory.
	var spared, given []installcrds.Document
	for _, document := range documents {
		twin := func(other installcrds.Document) bool { return bytes.Equal(other.JSON, document.JSON) }
		targeted := func(patch v1alpha1.ReleasePatch) bool { return mayPatchCRD(patch, document.Name) }
		if document.Kind == crdKind && !slices.ContainsFunc(patches, targeted) {
			spared = append(spared, document)
		} else if !slices.ContainsFunc(given, twin) {
			given = append(given, document)
		}
	}
	built, err := build(given, patches, images)
	if err == nil {
		return append(spared, built...), nil
	}
	// kustomize quotes objects in its errors, so the words are taken from a run without the Secrets' values.
	if _, err := build(withoutSecretValues(given), patches, images); err != nil {
		return nil, fmt.Errorf("applying spec.patches and spec.images: %w", err)
	}
	return nil, errors.New("one of spec.patches does not fit the values of a Secret")
}

func mayPatchCRD(patch v1alpha1.ReleasePatch, name string) bool {
	if patch.Target == nil {
		return strings.Contains(patch.Patch, name)
	}
	matches := func(pattern, text string) bool {
		matched, err := regexp.MatchString(pattern, text)
		return matched || err != nil
	}
	return matches(patch.Target.Kind, crdKind) && matches(patch.Target.Name, name)
}

func build(documents []installcrds.Document, patches []v1alpha1.ReleasePatch, images []v1alpha1.ReleaseImage) ([]installcrds.Document, error) {
	files := filesys.MakeFsInMemory()
	var names []string
	for i, document := range documents {
		names = append(names, fmt.Sprintf("%d.json", i))
		if err := files.WriteFile("/"+names[i], document.JSON); err != nil {
			return nil, err
		}
	}
	kustomization, err := json.Marshal(map[string]any{"resources": names, "patches": patches, "images": images})
	if err != nil {
		return nil, err
	}
	if err := files.WriteFile("/kustomization.yaml", kustomization); err != nil {
		return nil, err
	}
	result, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	if err != nil {
		return nil, err
	}
	var built []installcrds.Document
	for _, resource := range result.Resources() {
		document := installcrds.Document{Name: resource.GetName(), Where: "the manifests after spec.patches"}
		document.APIVersion, document.Kind = resource.GetApiVersion(), resource.GetKind()
		if document.JSON, err = resource.MarshalJSON(); err != nil {
			return nil, err
		}
		built = append(built, document)
	}
	return built, nil
}

func withoutSecretValues(documents []installcrds.Document) []installcrds.Document {
	documents = slices.Clone(documents)
	for i, document := range documents {
		var secret map[string]any
		if !isSecret(document) || json.Unmarshal(document.JSON, &secret) != nil {
			continue
		}
		for _, values := range []map[string]any{mapAt(secret, "data"), mapAt(secret, "stringData"), mapAt(secret, "metadata", "annotations")} {
			for key := range values {
				values[key] = ""
			}
		}
		documents[i].JSON, _ = json.Marshal(secret) // What was decoded from JSON encodes again.
	}
	return documents
}

// useServerSettings gives a workload's pods the registry mirror and the pull secrets of the input.
func useServerSettings(manifest *unstructured.Unstructured, input operator.ReleaseInput) {
	spec := podSpecOf(manifest)
	if spec == nil {
		return
	}
	settings := pod.Settings{RegistryMirror: input.RegistryMirror}
	for _, container := range slices.Concat(mapsAt(spec, "initContainers"), mapsAt(spec, "containers")) {
		image, _ := container["image"].(string)
		if image != "" && !slices.ContainsFunc(input.Images, func(chosen v1alpha1.ReleaseImage) bool { return hasName(image, string(chosen.NewName)) }) {
			container["image"] = settings.Mirrored(image)
		}
	}
	for _, name := range input.PullSecrets {
		if !slices.ContainsFunc(mapsAt(spec, "imagePullSecrets"), func(secret map[string]any) bool { return secret["name"] == name }) {
			secrets, _ := spec["imagePullSecrets"].([]any)
			spec["imagePullSecrets"] = append(secrets, map[string]any{"name": name})
		}
	}
}

func hasName(image, name string) bool {
	return image == name || strings.HasPrefix(image, name+":") || strings.HasPrefix(image, name+"@")
}

// podSpecOf returns nil for an object that is no workload.
func podSpecOf(manifest *unstructured.Unstructured) map[string]any {
	kind := manifest.GroupVersionKind().GroupKind().String()
	path := []string{"spec", "template", "spec"}
	switch {
	case phaseOfKind[kind] != workloads:
		return nil
	case kind == "Pod":
		path = []string{"spec"}
	case kind == "CronJob.batch":
		path = []string{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	value, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...)
	spec, _ := value.(map[string]any)
	return spec
}

// mapsAt returns the items of a list that are maps, not copies of them.
func mapsAt(object map[string]any, key string) (found []map[string]any) {
	items, _ := object[key].([]any)
	for _, item := range items {
		if inner, ok := item.(map[string]any); ok {
			found = append(found, inner)
		}
	}
	return found
}
