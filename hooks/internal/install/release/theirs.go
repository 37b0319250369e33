package release

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/managed"
	"github.com/davit-dev/davit/sync/composite"
)

var autoscalers = composite.Resource{APIVersion: "autoscaling/v1", Kind: "HorizontalPodAutoscaler", Plural: "horizontalpodautoscalers"}

// toSend returns the manifest as a run writes it over the live object.
func (p *Plan) toSend(o *object) *unstructured.Unstructured {
	manifest := o.withoutTheirFields(p.manager)
	if o.groupKind() == jobKind && !o.hasRun() {
		// The Job must stay until a run has seen how it ended.
		unstructured.RemoveNestedField(manifest.Object, "spec", "ttlSecondsAfterFinished")
	}
	if o.live != nil && p.chart != nil && p.chart.Repair {
		keepClosedWebhooks(manifest, o.live)
	}
	return manifest
}

// keepClosedWebhooks is for charts that register a webhook as Ignore, and leave it to a hook or the operator to make it Fail.
func keepClosedWebhooks(manifest, live *unstructured.Unstructured) {
	for _, webhook := range mapsAt(manifest.Object, "webhooks") {
		closed := func(other map[string]any) bool {
			return other["name"] == webhook["name"] && other["failurePolicy"] == "Fail"
		}
		if slices.ContainsFunc(mapsAt(live.Object, "webhooks"), closed) {
			webhook["failurePolicy"] = "Fail"
		}
	}
}

// withoutTheirFields returns the manifest to apply. Server-side apply keeps the fields that a manifest
// lacks; this also leaves out those for which it has only a stand-in, once someone else has filled them in.
func (o *object) withoutTheirFields(manager string) *unstructured.Unstructured {
	manifest := o.manifest.DeepCopy()
	if o.live == nil {
		return manifest
	}
	ours := managed.By(o.live, manager)
	others := managed.Fields(o.live, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != manager })
	theirs := func(path ...any) bool {
		field := fieldpath.MakePathOrDie(path...)
		return others.Has(field) && !ours.Has(field)
	}
	nameAccount(manifest, o.live, theirs)
	switch {
	case o.autoscaled:
		spec := mapAt(manifest.Object, "spec")
		delete(spec, "replicas")
		// Dropping a field that nobody else has set would reset it.
		if ours.Has(fieldpath.MakePathOrDie("spec", "replicas")) {
			spec["replicas"] = mapAt(o.live.Object, "spec")["replicas"]
		}
	case o.Phase == workloads:
	case o.groupKind() == secretKind:
		maps.DeleteFunc(dataOf(manifest), func(key string, value any) bool { return theirs("data", key) && value != dataOf(o.live)[key] })
	default:
		dropInjectedBundles(manifest.Object, theirs)
		dropBlanks(manifest.Object, nil, theirs)
	}
	return manifest
}

// nameAccount sets both fields that name a pod's account, if that changes. Kubernetes fills in each from the other,
// so an account would otherwise outlast its removal from the manifest.
func nameAccount(manifest, live *unstructured.Unstructured, theirs func(path ...any) bool) {
	spec, path := podSpecOf(manifest)
	liveSpec, _ := podSpecOf(live)
	if spec == nil || liveSpec == nil || manifest.GetKind() == podKind {
		return
	}
	name, _ := spec["serviceAccountName"].(string)
	oldStyle, _ := spec["serviceAccount"].(string)
	was, _ := liveSpec["serviceAccountName"].(string)
	var field []any
	for _, step := range append(path, "serviceAccountName") {
		field = append(field, step)
	}
	if wanted := cmp.Or(name, oldStyle); name == "" && wanted != was && (wanted != "" || !theirs(field...)) {
		spec["serviceAccountName"], spec["serviceAccount"] = wanted, wanted
	}
}

func dropInjectedBundles(manifest map[string]any, theirs func(path ...any) bool) {
	if theirs("spec", "caBundle") {
		unstructured.RemoveNestedField(manifest, "spec", "caBundle")
	}
	for _, webhook := range mapsAt(manifest, "webhooks") {
		if name, ok := webhook["name"].(string); ok && theirs("webhooks", fieldpath.KeyByFields("name", name), "clientConfig", "caBundle") {
			unstructured.RemoveNestedField(webhook, "clientConfig", "caBundle")
		}
	}
}

// dropBlanks removes empty values that have been filled in, such as the rules of an aggregated ClusterRole.
func dropBlanks(object map[string]any, path []any, theirs func(path ...any) bool) {
	for key, value := range object {
		field := append(slices.Clone(path), key)
		blank := value == nil
		switch value := value.(type) {
		case map[string]any:
			dropBlanks(value, field, theirs)
		case []any:
			blank = len(value) == 0
		case string:
			blank = value == ""
		}
		if blank && theirs(field...) {
			delete(object, key)
		}
	}
}

// hasAutoscaler tells whether something other than a person decides a live workload's replicas.
func (p *Plan) hasAutoscaler(ctx context.Context, o *object) (bool, error) {
	if o.live == nil || !o.followed() {
		return false, nil
	}
	scaled := func(entry metav1.ManagedFieldsEntry) bool {
		// A HorizontalPodAutoscaler counts only while it exists.
		return entry.Subresource == "scale" && !strings.HasPrefix(entry.Manager, "kubectl") && entry.Manager != "kube-controller-manager"
	}
	all, err := kube.List[autoscalingv1.HorizontalPodAutoscaler](ctx, p.client, autoscalers, o.Namespace, metav1.ListOptions{})
	targets := func(autoscaler autoscalingv1.HorizontalPodAutoscaler) bool {
		return autoscaler.Spec.ScaleTargetRef.Kind == o.Kind && autoscaler.Spec.ScaleTargetRef.Name == o.Name
	}
	return slices.ContainsFunc(all, targets) || slices.ContainsFunc(o.live.GetManagedFields(), scaled), err
}
