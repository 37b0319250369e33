package chart

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

const (
	defaultValuesKey = "values.yaml"
	hidden           = "(secret)"
	// minHidden is the length from which a value is hidden. A shorter one is a part of too many words.
	minHidden = 4
)

var secrets = composite.Resource{APIVersion: "v1", Kind: "Secret", Plural: "secrets"}

// references reads the ConfigMaps and Secrets that a spec names.
type references struct {
	client    *kube.Client
	namespace string
	given     []manifest.Document
}

func (r references) entries(ctx context.Context, kind composite.Resource, name string) (map[string][]byte, error) {
	where := kind.Kind + " " + r.namespace + "/" + name
	var text []byte
	for _, doc := range r.given {
		if doc.Kind == kind.Kind && doc.Name == name && cmp.Or(doc.Namespace, r.namespace) == r.namespace {
			text = doc.JSON
		}
	}
	if text == nil {
		live, err := kube.Find[json.RawMessage](ctx, kube.Of(r.client, kind, r.namespace), name)
		if live == nil {
			return nil, cmp.Or(kube.Error(err, "reading "+where), crds.SourceUnavailable.Errorf("%s does not exist", where))
		}
		text = *live
	}
	var configMap corev1.ConfigMap
	var secret corev1.Secret
	switch {
	case kind != secrets && json.Unmarshal(text, &configMap) == nil:
		return crds.Files(&configMap), nil
	case kind != secrets || json.Unmarshal(text, &secret) != nil:
		return nil, crds.SourceUnavailable.Errorf("%s is malformed", where)
	}
	return crds.Files(&corev1.ConfigMap{BinaryData: secret.Data, Data: secret.StringData}), nil
}

// values are those of a spec, merged.
type values struct {
	merged map[string]any
	// secret are the texts that came from Secrets, the longest first.
	secret []string
}

func readValues(ctx context.Context, refs references, spec *v1alpha1.OperatorChart) (values, error) {
	all := values{merged: map[string]any{}}
	for i, from := range spec.ValuesFrom {
		where, key := fmt.Sprintf("spec.chart.valuesFrom[%d]", i), cmp.Or(string(from.Key), defaultValuesKey)
		kind := composite.ConfigMaps
		if from.SecretRef != nil {
			kind = secrets
		}
		name := cmp.Or(from.SecretRef, from.ConfigMapRef).Name
		entries, err := refs.entries(ctx, kind, name)
		if err != nil {
			return all, fmt.Errorf("%s: %w", where, err)
		}
		file, found := entries[key]
		if !found {
			return all, crds.SourceUnavailable.Errorf("%s: %s %s has no entry %s; set key to one of: %s",
				where, kind.Kind, name, key, composite.Some(slices.Sorted(maps.Keys(entries)), maxNamed))
		}
		read, err := loader.LoadValues(bytes.NewReader(file))
		switch {
		case err != nil && kind == secrets:
			// The parser's own words can quote the file.
			return all, operator.InvalidRelease.Errorf("%s: the entry %s of Secret %s is not a YAML mapping of values", where, key, name)
		case err != nil:
			return all, operator.InvalidRelease.Errorf("%s: the entry %s of ConfigMap %s: %w", where, key, name, err)
		case kind == secrets:
			all.secret = append(all.secret, textsIn(read)...)
		}
		all.merged = loader.MergeMaps(all.merged, read)
	}
	slices.SortFunc(all.secret, func(a, b string) int { return len(b) - len(a) })
	if spec.Values == nil {
		return all, nil
	}
	var inline map[string]any
	if err := json.Unmarshal(spec.Values.Raw, &inline); err != nil {
		return all, operator.InvalidRelease.Errorf("spec.chart.values: %w", err)
	}
	all.merged = loader.MergeMaps(all.merged, inline)
	return all, nil
}

// textsIn returns the forms in which the values within a value can appear in an object or an error.
func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case map[string]any:
		return textsIn(slices.Collect(maps.Values(value)))
	case []any:
		for _, inner := range value {
			texts = append(texts, textsIn(inner)...)
		}
	case float64:
		return textsIn([]any{fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64)})
	case string:
		quoted := strconv.Quote(value)
		texts = append(strings.Split(value, "\n"), quoted[1:len(quoted)-1], url.QueryEscape(value))
		if len(value) >= minHidden {
			texts = append(texts, base64.StdEncoding.EncodeToString([]byte(value)))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return len(strings.TrimSpace(text)) < minHidden })
}

func (v values) hide(text string) string {
	for _, secret := range v.secret {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	return text
}

func (v values) hideIn(err error) error {
	if err == nil || v.hide(err.Error()) == err.Error() {
		return err
	}
	return task.FailureOf(err).Errorf("%s", v.hide(err.Error()))
}

// hideInSteps drops both values of a field if either holds a secret, since the old one is likely the secret before.
func (v values) hideInSteps(steps []release.Step) []release.Step {
	for i, step := range steps {
		steps[i].Note = v.hide(step.Note)
		for j, change := range step.Changes {
			if text := fmt.Sprint(change.Old, " ", change.New); v.hide(text) != text {
				step.Changes[j].Old, step.Changes[j].New = nil, nil
			}
		}
	}
	return steps
}

// lacking returns the paths of a release's values that a spec does not set, and that would change with that.
// effective are the spec's values over the chart's defaults.
func lacking(had, given, effective map[string]any, prefix string) (paths []string) {
	for _, key := range slices.Sorted(maps.Keys(had)) {
		inner, isMap := had[key].(map[string]any)
		innerGiven, givenMap := given[key].(map[string]any)
		innerEffective, _ := effective[key].(map[string]any)
		switch _, set := given[key]; {
		case isMap && (givenMap || !set):
			paths = append(paths, lacking(inner, innerGiven, innerEffective, prefix+key+".")...)
		case !set && !reflect.DeepEqual(had[key], effective[key]):
			paths = append(paths, prefix+key)
		}
	}
	return paths
}
