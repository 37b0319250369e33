package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// headStart is how long pods may take to turn ready before their webhooks are registered anyway.
const headStart = 15 * time.Second

var endpointSlices = composite.Resource{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice", Plural: "endpointslices"}

var errNoPod = errors.New("a workload has no pod")

// pollEvery is short, since a run waits for several things one after the other.
const pollEvery = 250 * time.Millisecond

// awaitPods lets the workloads go before a webhook that is new, or was opened. Their pods must exist first, or the webhook could
// block the pods that serve it. They need not be ready, since some turn ready only once it is registered.
func (p *Plan) awaitPods(ctx context.Context, deadline time.Time) error {
	blocks := func(o *object) bool {
		return o.action == installcrds.Create && failsClosed(o) || len(opened(o.live)) > 0
	}
	if !slices.ContainsFunc(p.writtenIn(webhooks), blocks) {
		return p.giveHeadStart(ctx)
	}
	created, err := retry.Until(ctx, deadline, pollEvery, func() (bool, error) { return p.eachWorkloadHas(ctx, "replicas", "currentNumberScheduled") })
	if !created {
		return cmp.Or(err, operator.WebhookNotReady.Errorf("%w, so new webhooks are not registered, and any that a run has opened stay open: "+
			"they could block the pods that serve them (look with: %s get events)", errNoPod, composite.Kubectl(p.input.Namespace)))
	}
	return p.giveHeadStart(ctx)
}

// giveHeadStart lets the pods turn ready before a new webhook is registered. Helm does not, and charts are made for that.
func (p *Plan) giveHeadStart(ctx context.Context) error {
	isNew := func(o *object) bool { return o.action == installcrds.Create || len(opened(o.live)) > 0 }
	if p.chart != nil || !slices.ContainsFunc(p.writtenIn(webhooks), isNew) {
		return nil
	}
	_, err := retry.Until(ctx, time.Now().Add(headStart), pollEvery, func() (bool, error) { return p.eachWorkloadHas(ctx, "readyReplicas", "numberReady") })
	return err
}

// failsClosed is false for a configuration whose webhooks all let a request pass while they are down.
func failsClosed(o *object) bool {
	all := mapsAt(o.manifest.Object, "webhooks")
	return len(all) == 0 || slices.ContainsFunc(all, isRequired)
}

func isRequired(webhook map[string]any) bool { return webhook["failurePolicy"] != "Ignore" }

// eachWorkloadHas tells whether every workload that wants pods counts one in a field of its status.
func (p *Plan) eachWorkloadHas(ctx context.Context, field, daemonSetField string) (bool, error) {
	for _, o := range p.objects {
		if !o.followed() || o.live == nil {
			continue
		}
		live, err := o.client().Get(ctx, o.Name, metav1.GetOptions{})
		if err != nil {
			return false, kube.Error(err, "reading "+o.String())
		}
		wanted, have := countPods(live, field, daemonSetField)
		if seen, _, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration"); seen == 0 || wanted > 0 && have == 0 {
			return false, nil
		}
	}
	return true, nil
}

// countPods returns how many pods a workload wants, and how many a field of its status counts.
func countPods(workload *unstructured.Unstructured, field, daemonSetField string) (wanted, have int64) {
	count := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(workload.Object, path...)
		return n
	}
	return count("spec", "replicas") + count("status", "desiredNumberScheduled"), count("status", field) + count("status", daemonSetField)
}

// awaitEndpoints fails unless each of the Services has a ready endpoint.
func (p *Plan) awaitEndpoints(ctx context.Context, callers map[types.NamespacedName]string, deadline time.Time) error {
	var problems []string
	ready, err := retry.Until(ctx, deadline, pollEvery, func() (bool, error) {
		problems = nil
		for _, service := range slices.Collect(maps.Keys(callers)) {
			problem, err := p.serviceProblem(ctx, service)
			if err != nil {
				return false, kube.Error(err, "reading the endpoints of Service "+service.String())
			}
			if problem != "" {
				problems = append(problems, fmt.Sprintf("%s calls Service %s, which %s (look with: %s get pods)",
					callers[service], service, problem, composite.Kubectl(service.Namespace)))
			}
		}
		return len(problems) == 0, nil
	})
	if ready || err != nil {
		return err
	}
	slices.Sort(problems)
	return operator.WebhookNotReady.Errorf("%s", strings.Join(problems, "; "))
}

// calledServices returns the Services that the API server needs for this release, each with one of its callers.
func (p *Plan) calledServices() map[types.NamespacedName]string {
	callers := map[types.NamespacedName]string{}
	add := func(caller ref, holder map[string]any, field string) {
		namespace, _, _ := unstructured.NestedString(holder, field, "service", "namespace")
		if name, _, _ := unstructured.NestedString(holder, field, "service", "name"); name != "" {
			callers[types.NamespacedName{Namespace: namespace, Name: name}] = caller.String()
		}
	}
	for _, crd := range p.crds {
		if service := crd.ConversionService(); service != nil {
			callers[types.NamespacedName{Namespace: service.Namespace, Name: service.Name}] = "the conversion webhook of CRD " + crd.Name
		}
	}
	for _, o := range p.writtenIn(webhooks) {
		add(o.ref, o.manifest.Object, "spec")
		for _, webhook := range mapsAt(o.manifest.Object, "webhooks") {
			if isRequired(webhook) {
				add(o.ref, webhook, "clientConfig")
			}
		}
	}
	return callers
}

// unservedServices returns those of calledServices that are part of the release, and that none of its workloads serves.
// Ready follows the pods behind the release's other Services anyway.
func (p *Plan) unservedServices() map[types.NamespacedName]string {
	callers := p.calledServices()
	maps.DeleteFunc(callers, func(name types.NamespacedName, _ string) bool {
		service := p.object(ref{Kind: composite.Services.Kind, Namespace: name.Namespace, Name: name.Name})
		if service == nil {
			return true
		}
		selector, _, _ := unstructured.NestedStringMap(service.manifest.Object, "spec", "selector")
		return slices.ContainsFunc(p.objects, func(o *object) bool {
			if !o.followed() || o.Namespace != name.Namespace {
				return false
			}
			podLabels, _, _ := unstructured.NestedStringMap(o.live.Object, "spec", "template", "metadata", "labels")
			return labels.SelectorFromSet(selector).Matches(labels.Set(podLabels))
		})
	})
	return callers
}

func (p *Plan) serviceProblem(ctx context.Context, name types.NamespacedName) (string, error) {
	service, err := kube.Find[corev1.Service](ctx, kube.Of(p.client, composite.Services, name.Namespace), name.Name)
	if service == nil {
		return "does not exist", err
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return "", nil
	}
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + name.Name}
	all, err := kube.List[discoveryv1.EndpointSlice](ctx, p.client, endpointSlices, name.Namespace, options)
	for _, slice := range all {
		if slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }) {
			return "", nil
		}
	}
	return "has no ready endpoint", err
}
