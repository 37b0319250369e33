package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/retry"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// A webhook that fails closed and is down can refuse the very writes that would mend or remove it.
// A run opens such a webhook of its own release, by the failure policy Ignore, and closes it once the pods exist.

const (
	// openedAnnotation on a webhook configuration lists, with commas, the webhooks that a run has opened.
	openedAnnotation = v1alpha1.Group + "/opened-webhooks"
	// deadAfter is how long a webhook must fail. A pod that restarts is no reason to pass it by.
	deadAfter = 5 * time.Second
	// maxTries is for the case that something closes the webhooks again.
	maxTries = 40
)

var failedWebhook = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// Run checks and applies a release. It first opens those webhooks of the release that are down and would refuse its writes.
func Run(ctx context.Context, client *kube.Client, input operator.ReleaseInput, source Source, log *slog.Logger, apply func(*Plan) error) error {
	c := newCluster(client, input.User.Name, input.Record, log)
	if source.Chart != nil {
		c.useHelm(input.Namespace, input.Chart.ReleaseName, source.Chart)
	}
	var plan *Plan
	var checkErr error
	err := c.despiteOwnWebhooks(ctx, func() error {
		if plan, checkErr = Check(ctx, client, input, source, log); checkErr != nil {
			return checkErr
		}
		return plan.blocker(ctx)
	})
	// Someone else's webhook may be back by the time of the write.
	if err = cmp.Or(checkErr, ignoreUnanswered(err)); err == nil {
		err = apply(plan)
	}
	// To close a webhook while its pods cannot be created would make that last for ever.
	if err != nil && !errors.Is(err, errNoPod) {
		return errors.Join(err, c.closeWebhooks(context.WithoutCancel(ctx)))
	}
	return err
}

// DespiteOwnWebhooks repeats the call of an uninstall, and opens the webhooks of the release that are down and make it fail.
func DespiteOwnWebhooks(ctx context.Context, client *kube.Client, input operator.UninstallInput, log *slog.Logger, call func() error) error {
	return newCluster(client, input.User.Name, *input.Record, log).despiteOwnWebhooks(ctx, call)
}

func (c cluster) despiteOwnWebhooks(ctx context.Context, call func() error) error {
	failedBefore := map[string]bool{}
	for tries := 0; ; tries++ {
		failure := call()
		match := failedWebhook.FindStringSubmatch(fmt.Sprint(failure))
		if match == nil || tries == maxTries {
			return failure
		}
		name := match[1]
		own, err := c.ownWebhooks(ctx)
		// A mutating and a validating webhook can share a name.
		own = slices.DeleteFunc(own, func(configuration webhookConfiguration) bool {
			return !slices.ContainsFunc(mapsAt(configuration.Object, "webhooks"), func(webhook map[string]any) bool { return webhook["name"] == name })
		})
		if len(own) == 0 {
			return cmp.Or(err, failure)
		}
		pause := deadAfter
		if failedBefore[name] {
			c.log.Warn("opening a webhook of the release that is down", "webhook", name, "error", failure)
			for _, configuration := range own {
				if err := configuration.setOpened(ctx, append(opened(configuration.Unstructured), name)); err != nil && !kube.Raced(err) {
					return kube.Error(err, "opening the webhook "+name)
				}
			}
			// The API server takes a moment to see the change.
			pause = pollEvery
		}
		failedBefore[name] = true
		if err := retry.Pause(ctx, pause); err != nil {
			return err
		}
	}
}

// webhookConfiguration is a live one, of either kind.
type webhookConfiguration struct {
	*unstructured.Unstructured
	client dynamic.ResourceInterface
}

func (c cluster) ownWebhooks(ctx context.Context) (own []webhookConfiguration, err error) {
	for _, kind := range operator.WebhookKinds() {
		client := kube.Of(c.client, kind, "")
		err := kube.Each(ctx, client, metav1.ListOptions{}, func(live *unstructured.Unstructured) error {
			if c.owns(entry{}, live) {
				own = append(own, webhookConfiguration{live, client})
			}
			return nil
		})
		if err != nil {
			return nil, kube.Error(err, "listing "+kind.Plural)
		}
	}
	return own, nil
}

func opened(configuration *unstructured.Unstructured) []string {
	if configuration == nil {
		return nil
	}
	return strings.FieldsFunc(configuration.GetAnnotations()[openedAnnotation], func(r rune) bool { return r == ',' })
}

// setOpened opens some webhooks, and closes the others that were opened.
func (w webhookConfiguration) setOpened(ctx context.Context, names []string) error {
	for _, webhook := range mapsAt(w.Object, "webhooks") {
		name, _ := webhook["name"].(string)
		if slices.Contains(names, name) {
			webhook["failurePolicy"] = "Ignore"
		} else if slices.Contains(opened(w.Unstructured), name) {
			webhook["failurePolicy"] = "Fail"
		}
	}
	annotations := pod.Merge(w.GetAnnotations(), map[string]string{openedAnnotation: strings.Join(slices.Compact(names), ",")})
	if len(names) == 0 {
		delete(annotations, openedAnnotation)
	}
	w.SetAnnotations(annotations)
	_, err := w.client.Update(ctx, w.Unstructured, metav1.UpdateOptions{FieldManager: kube.FieldManager})
	return err
}

// closeWebhooks undoes the openings, also those of a run that was killed, except in some configurations.
func (c cluster) closeWebhooks(ctx context.Context, except ...entry) error {
	return kube.RetryRaces(ctx, func() error {
		own, err := c.ownWebhooks(ctx)
		for _, w := range own {
			excepted := slices.ContainsFunc(except, func(e entry) bool { return e.Kind == w.GetKind() && e.Name == w.GetName() })
			if len(opened(w.Unstructured)) > 0 && !excepted {
				err = cmp.Or(err, kube.Error(w.setOpened(ctx, nil), "closing the webhooks of "+w.GetName()))
			}
		}
		return err
	})
}

// closeKeptWebhooks leaves open those that are about to be pruned. The manifests then have the last word on the others.
func (p *Plan) closeKeptWebhooks(ctx context.Context) error {
	reopened := slices.DeleteFunc(p.writtenIn(webhooks), func(o *object) bool { return len(opened(o.live)) == 0 })
	for _, o := range reopened {
		o.action = installcrds.Update
	}
	if len(reopened) == 0 {
		return nil
	}
	return p.closeWebhooks(ctx, p.stale...)
}

// blocker returns the error of a webhook that is down and refuses something that must be written before the webhooks are.
// An object that needs no change is no reason to open one.
func (p *Plan) blocker(ctx context.Context) error {
	registered := len(inPhase(p.stale, webhooks)) > 0 || slices.ContainsFunc(p.writtenIn(webhooks), func(o *object) bool { return o.live != nil })
	if !registered {
		return nil
	}
	for _, o := range p.objects {
		unchanged := o.action == installcrds.Leave || o.unanswered != nil && o.live != nil && equality.Semantic.DeepDerivative(o.manifest.Object, o.live.Object)
		if o.Phase == customResources || unchanged && !lacksPods(o) {
			continue
		}
		if err := cmp.Or(o.unanswered, p.tryPod(ctx, o)); err != nil {
			return err
		}
	}
	record := &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: composite.ConfigMaps.Kind}}
	return p.tryCreating(ctx, composite.ConfigMaps, p.store.Namespace, record)
}

func lacksPods(o *object) bool {
	if !o.followed() || o.live == nil {
		return false
	}
	wanted, have := countPods(o.live, "replicas", "currentNumberScheduled")
	return have < wanted
}

// tryPod makes a dry run of a workload's pod.
func (p *Plan) tryPod(ctx context.Context, o *object) error {
	if !o.followed() {
		return nil
	}
	workload, err := kube.As[struct {
		Spec struct{ Template corev1.Pod }
	}](o.manifest)
	if err != nil {
		return err
	}
	probe := &workload.Spec.Template
	probe.APIVersion, probe.Kind = kube.Pods.APIVersion, kube.Pods.Kind
	// A StatefulSet's pod would be invalid without its claims, and validating webhooks see only valid objects.
	for _, containers := range [][]corev1.Container{probe.Spec.InitContainers, probe.Spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts, containers[i].VolumeDevices = nil, nil
		}
	}
	return p.tryCreating(ctx, kube.Pods, o.Namespace, probe)
}

// tryCreating returns the error of a dry run only if a webhook that is down has caused it.
func (p *Plan) tryCreating(ctx context.Context, kind composite.Resource, namespace string, typed metav1.Object) error {
	typed.SetName("")
	typed.SetGenerateName("davit-")
	object, err := kube.Unstructured(typed)
	if err != nil {
		return err
	}
	if _, err := kube.Of(p.client, kind, namespace).Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); unanswered(err) {
		return err
	}
	return nil
}
