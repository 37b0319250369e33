package release

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// kustomize applies patches and images with kustomize itself, on a file system in memory.
func kustomize(documents []installcrds.Document, patches []v1alpha1.ReleasePatch, images []v1alpha1.ReleaseImage) ([]installcrds.Document, error) {
	if len(patches)+len(images) == 0 {
		return slices.Clone(documents), nil
	}
	// CRDs are nearly all of a release's text, and kustomize needs many times their size in memory.
	var spared, given []installcrds.Document
	for _, document := range documents {
		twin := func(other installcrds.Document) bool {
			return bytes.Equal(other.JSON, document.JSON) && other.Templated == document.Templated
		}
		targeted := func(patch v1alpha1.ReleasePatch) bool { return mayPatchCRD(patch, document.Name) }
		if document.Kind == crdKind && !slices.ContainsFunc(patches, targeted) {
			spared = append(spared, document)
		} else if !slices.ContainsFunc(given, twin) {
			given = append(given, document)
		}
	}
	built, err := buildAll(given, patches, images)
	if err == nil {
		return append(spared, built...), checkTargets(given, patches)
	}
	// kustomize quotes objects in its errors, so the words are taken from a run without the Secrets' values.
	if _, err := buildAll(withoutSecretValues(given), patches, images); err != nil {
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

// buildAll also takes documents that kustomize cannot tell apart, such as an object and its copy as a hook, or one that
// names no namespace and one in default. Each of those is built by itself.
func buildAll(documents []installcrds.Document, patches []v1alpha1.ReleasePatch, images []v1alpha1.ReleaseImage) ([]installcrds.Document, error) {
	var distinct, namesakes []installcrds.Document
	seen := resmap.New()
	for _, document := range documents {
		head, err := headOf(document)
		switch {
		case err != nil:
			return nil, err
		case seen.Append(head) == nil:
			distinct = append(distinct, document)
		default:
			namesakes = append(namesakes, document)
		}
	}
	built, err := build(distinct, patches, images)
	for i := 0; err == nil && i < len(namesakes); i++ {
		// kustomize refuses a patch that has no target and names another object.
		fitting := slices.DeleteFunc(slices.Clone(patches), func(patch v1alpha1.ReleasePatch) bool {
			_, err := build(namesakes[i:i+1], []v1alpha1.ReleasePatch{patch}, nil)
			return patch.Target == nil && err != nil
		})
		var more []installcrds.Document
		more, err = build(namesakes[i:i+1], fitting, images)
		built = append(built, more...)
	}
	return built, err
}

// headOf is a document with only what a patch can select it by.
func headOf(document installcrds.Document) (*resource.Resource, error) {
	var object struct{ Metadata map[string]any }
	if err := json.Unmarshal(document.JSON, &object); err != nil {
		return nil, fmt.Errorf("%s: metadata is not a mapping", document.Where)
	}
	return resource.NewFactory(nil).FromMap(map[string]any{"apiVersion": document.APIVersion, "kind": document.Kind, "metadata": object.Metadata})
}

// checkTargets refuses a patch whose target selects nothing, which kustomize passes over in silence.
func checkTargets(documents []installcrds.Document, patches []v1alpha1.ReleasePatch) error {
	for i, patch := range patches {
		if patch.Target == nil || selectsAny(*patch.Target, documents) {
			continue
		}
		// An earlier patch may have given an object the name or the label.
		if patched, err := buildAll(documents, patches[:i], nil); err == nil && selectsAny(*patch.Target, patched) {
			continue
		}
		target, _ := json.Marshal(patch.Target) // It has only strings.
		return fmt.Errorf("spec.patches[%d] matches no object; correct its target %s, or remove the patch", i, target)
	}
	return nil
}

func selectsAny(target v1alpha1.PatchTarget, documents []installcrds.Document) bool {
	selector := types.Selector{LabelSelector: target.LabelSelector, AnnotationSelector: target.AnnotationSelector}
	selector.Group, selector.Version, selector.Kind = target.Group, target.Version, target.Kind
	selector.Name, selector.Namespace = target.Name, target.Namespace
	return slices.ContainsFunc(documents, func(document installcrds.Document) bool {
		head, err := headOf(document)
		if err != nil {
			return false
		}
		selected, _ := resmap.NewFactory(nil).FromResource(head).Select(selector)
		return len(selected) > 0
	})
}

// indexAnnotation leads from a result back to its document. kustomize keeps annotations of this prefix through any patch.
const indexAnnotation = "internal.config.kubernetes.io/davit-index"

func build(documents []installcrds.Document, patches []v1alpha1.ReleasePatch, images []v1alpha1.ReleaseImage) ([]installcrds.Document, error) {
	if len(documents) == 0 && !slices.ContainsFunc(patches, func(patch v1alpha1.ReleasePatch) bool { return patch.Target == nil }) {
		return nil, nil
	}
	files := filesys.MakeFsInMemory()
	var names []string
	for i, document := range documents {
		names = append(names, fmt.Sprintf("%d.json", i))
		manifest, err := unmarshal(document)
		if err != nil {
			return nil, err
		}
		mapAt(manifest.Object, "metadata", "annotations")[indexAnnotation] = strconv.Itoa(i)
		text, _ := json.Marshal(manifest.Object) // What was decoded from JSON encodes again.
		if err := files.WriteFile("/"+names[i], text); err != nil {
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
	for _, object := range result.Resources() {
		document, annotations := installcrds.Document{Where: "the release"}, object.GetAnnotations()
		if i, err := strconv.Atoi(annotations[indexAnnotation]); err == nil && i >= 0 && i < len(documents) {
			document = documents[i]
		}
		delete(annotations, indexAnnotation)
		if err := object.SetAnnotations(annotations); err != nil {
			return nil, err
		}
		document.APIVersion, document.Kind = object.GetApiVersion(), object.GetKind()
		document.Namespace, document.Name = object.GetNamespace(), object.GetName()
		if document.JSON, err = object.MarshalJSON(); err != nil {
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
	spec, _ := podSpecOf(manifest)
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
func podSpecOf(manifest *unstructured.Unstructured) (spec map[string]any, path []string) {
	kind := manifest.GroupVersionKind().GroupKind().String()
	path = []string{"spec", "template", "spec"}
	switch {
	case phaseOfKind[kind] != workloads:
		return nil, nil
	case kind == podKind:
		path = []string{"spec"}
	case kind == "CronJob.batch":
		path = []string{"spec", "jobTemplate", "spec", "template", "spec"}
	}
	value, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...)
	spec, _ = value.(map[string]any)
	return spec, path
}
