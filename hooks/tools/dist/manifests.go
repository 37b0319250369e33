package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/guard"
)

// placeholder is the image that the manifests name.
const placeholder = "davit:dev"

// keptKinds come first in install.yaml, in this order: no resource may be admitted before its guard exists.
var keptKinds = []string{"Namespace", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "CustomResourceDefinition"}

// installYAML writes what `kustomize build manifests` gives, which a test confirms.
func (r *release) installYAML() error {
	var docs []manifest.Document
	for _, dir := range []string{"crds", "deploy", "controllers"} {
		found, err := manifest.Read(path.Join("manifests", dir), nil)
		if err != nil {
			return err
		}
		docs = append(docs, slices.DeleteFunc(found, func(doc manifest.Document) bool { return doc.Kind == "Kustomization" })...)
	}
	rank := func(doc manifest.Document) int { return slices.Index(append(keptKinds, doc.Kind), doc.Kind) }
	slices.SortStableFunc(docs, func(a, b manifest.Document) int { return rank(a) - rank(b) })

	text, err := os.ReadFile("manifests/keep.yaml")
	if err != nil {
		return err
	}
	var keep metav1.PartialObjectMetadata
	if err := yaml.Unmarshal(text, &keep); err != nil {
		return err
	}
	for i, doc := range docs {
		var object unstructured.Unstructured
		if err := object.UnmarshalJSON(bytes.ReplaceAll(doc.JSON, []byte(`"`+placeholder+`"`), []byte(`"`+r.image+`"`))); err != nil {
			return err
		}
		if slices.Contains(keptKinds, doc.Kind) || doc.Kind == "ClusterRole" && doc.Name == guard.Name {
			annotations := maps.Clone(keep.Annotations)
			maps.Copy(annotations, object.GetAnnotations())
			object.SetAnnotations(annotations)
		}
		data, err := json.Marshal(&object)
		if err != nil {
			return err
		}
		docs[i] = manifest.Document{JSON: data}
	}
	out := bytes.NewBufferString("# davit " + r.version + ". Metacontroller must be installed first.\n")
	if err := manifest.WriteYAML(out, docs); err != nil {
		return err
	}
	return r.write("install.yaml", out.Bytes())
}

func (r *release) chart() error {
	entries, err := readTree("manifests/chart", "davit", 0o644)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(entries, func(e entry) bool { return e.name == "davit/Chart.yaml" })
	entries[at].data = []byte(strings.NewReplacer(
		"version: 0.0.0-dev", "version: "+chartVersion(r.version),
		"appVersion: dev", `appVersion: "`+r.version+`"`,
		"# `make dist` sets the versions and the image.\n", "",
		placeholder, r.image,
	).Replace(string(entries[at].data)))
	return r.archive("davit-"+chartVersion(r.version)+".tgz", writeTar, entries)
}

// chartVersion gives the SemVer that Helm demands, also for a commit that has no tag.
func chartVersion(release string) string {
	if parsed, err := version.ParseSemantic(release); err == nil {
		return parsed.String()
	}
	return "0.0.0-g" + strings.NewReplacer("_", "-", ".", "-", "+", "-").Replace(release)
}

// manifests packs what the docs name beside the chart, for those who have no checkout.
func (r *release) manifests() error {
	entries, err := readTree("manifests", "manifests", 0o644)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return path.Ext(e.name) == ".go" || strings.HasPrefix(e.name, "manifests/chart/")
	})
	return r.archive("davit_"+r.version+"_manifests.tar.gz", writeTar, entries)
}
